"""Builds a model file, and proves that it is the fitted tree before anyone can serve it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from whytree.encoding.bulk import read_cells
from whytree.encoding.cells import ColumnCells, FactorizedCells
from whytree.errors import InputError, WhytreeError, quoted
from whytree.inference.model import Model
from whytree.inference.runtime import open_session
from whytree.model.columns import CategoryColumn, Floats, Indexes, NumberColumn, TextColumn
from whytree.model.description import ModelDescription, TreeDescription
from whytree.model.values import Cell
from whytree.store.model_file import serialize
from whytree_training.dataset.cells import Cells, take
from whytree_training.dataset.originals import Original
from whytree_training.publish.graph import to_graph

CELLS_PER_BATCH = 5_000_000
CHECKING_STEP = "Exporting the model, and checking it against the rows"


class ExpectedLeaves(NamedTuple):
    """Some rows, as each column's cells, and the leaf that the fitted tree gives each row."""

    cells: Sequence[Cells]
    leaves: Indexes
    # Each node's number in the fitted tree, where that is numbered otherwise than the file's.
    fitted_numbers: Indexes | None = None


def checked_file(
    description: TreeDescription, checks: Sequence[ExpectedLeaves]
) -> tuple[bytes, Model]:
    """Returns the model file and the loaded model, once both give the expected leaves.

    The rows go through the whole graph, as plain onnxruntime would run it, and also through the
    service's own encoder.
    """
    file = serialize(to_graph(description), description)
    model = Model(file)
    session = open_session(file)
    leaf_output = session.get_outputs()[-1].name
    for check in checks:
        for rows in _batches(len(check.leaves), description):
            cells = [take(column, rows) for column in check.cells]
            expected = check.leaves[rows]
            from_graph = session.run([leaf_output], graph_inputs(description, cells))[0]
            from_service = model.predict(ColumnCells(cells, len(rows))).leaves
            reached = from_service
            if check.fitted_numbers is not None:
                reached = check.fitted_numbers[from_service]
            wrong_rows = rows[(from_graph != from_service) | (reached != expected)]
            if len(wrong_rows):
                raise WhytreeError(
                    f"The exported model puts checked row {wrong_rows[0]} in another leaf than "
                    "the fitted tree, so nothing was published."
                )
    return file, model


def check_reading(model: Model, originals: Sequence[Original]) -> None:
    """Raises unless the table's own cells mean in a request what they meant in training."""
    description = model.description
    longest = max(len(original.written) for original in originals)
    for rows in _batches(longest, description):
        # A column with fewer sampled cells repeats them, to make whole rows.
        batch = [original.take(rows % len(original.written)) for original in originals]
        cells = [original.cells for original in batch]
        trained = model.encoder.encode_columns(cells, len(rows)).matrix
        served = _encode_as_request(model, batch)
        both_missing = np.isnan(trained) & np.isnan(served)
        differences = np.argwhere((trained != served) & ~both_missing)
        if len(differences):
            row, feature = differences[0].tolist()
            name, _ = list(description.features)[feature]
            original = batch[description.features[name, None]]
            raise WhytreeError(
                f"Row {original.rows[row]}, column {quoted(name)}: the service would read "
                f"{quoted(original.written[row])} otherwise than training did, "
                "so nothing was published. Write the column another way, or --ignore it."
            )


def graph_inputs(description: ModelDescription, cells: Sequence[Cells]) -> dict[str, np.ndarray]:
    """Returns the tensors that the whole graph takes for these rows, by column name."""
    inputs = {}
    for column, values in zip(description.columns, cells, strict=True):
        if not isinstance(values, FactorizedCells):
            inputs[column.name] = values.reshape(-1, 1)
        elif isinstance(column, CategoryColumn):
            inputs[column.name] = np.array(values.distinct, object)[values.positions, None]
        elif isinstance(column, TextColumn):
            inputs[column.name] = _word_counts(column, values)
    return inputs


def _word_counts(column: TextColumn, texts: FactorizedCells) -> Floats:
    """Returns a row for each text: each term's count, then the text's length in words."""
    rows, terms, counts, lengths = column.count(texts.cells())
    matrix = np.zeros((len(lengths), len(column.terms) + 1))
    matrix[rows, terms] = counts
    matrix[:, -1] = lengths
    return matrix


def _batches(row_count: int, description: ModelDescription) -> Iterator[Indexes]:
    """Yields the row numbers in batches whose encoded matrix is of bounded size."""
    batch_size = 1 + CELLS_PER_BATCH // len(description.features)
    for start in range(0, row_count, batch_size):
        yield np.arange(start, min(start + batch_size, row_count))


def _encode_as_request(model: Model, originals: Sequence[Original]) -> Floats:
    """Returns the matrix that the service would make of these cells, sent as JSON."""
    columns: list[Sequence[Cell]] = []
    try:
        for column, original in zip(model.description.columns, originals, strict=True):
            if isinstance(column, NumberColumn):
                columns.append(read_cells(column, original.written))
            else:
                columns.append(original.written)
        rows = zip(*columns, strict=True)
        return model.encoder.encode_rows([cell for row in rows for cell in row]).matrix
    except InputError as error:
        refusal = "The service would refuse a cell that training read, so nothing was published"
        raise WhytreeError(f"{refusal}: {error.problem}") from None
