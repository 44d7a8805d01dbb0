"""Writes the file, and proves that it is the fitted tree before anyone can serve it."""

from collections.abc import Sequence

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.errors import InputError, WhytreeError, quoted
from whytree.inference.model import Model, open_session
from whytree.model.columns import CategoryColumn, Floats, Indexes, NumberColumn, TextColumn
from whytree.model.description import ModelDescription
from whytree.model.values import Cell
from whytree.store.model_file import serialize
from whytree_training.dataset.kinds import Cells, take
from whytree_training.dataset.originals import Original
from whytree_training.publish.graph import to_graph

CELLS_AT_ONCE = 5_000_000


def checked_file(
    description: ModelDescription, checks: Sequence[tuple[Sequence[Cells], Indexes]]
) -> tuple[bytes, Model]:
    """Each check is some rows' cells and their leaves in the fitted tree.

    They are run through the whole graph as plain onnxruntime would, and through the service's own way in.
    """
    data = serialize(to_graph(description), description)
    model, session = Model(data), open_session(data)
    leaf = session.get_outputs()[-1].name
    step = 1 + CELLS_AT_ONCE // len(description.features)
    for all_cells, all_leaves in checks:
        for start in range(0, len(all_leaves), step):
            rows = np.arange(start, min(start + step, len(all_leaves)))
            cells, expected = [take(column, rows) for column in all_cells], all_leaves[rows]
            plain = session.run([leaf], graph_inputs(description, cells))[0]
            served = model.leaves(model.encoder.encode_columns(cells, len(rows)).matrix)
            if len(wrong := np.flatnonzero((plain != expected) | (served != expected))):
                raise WhytreeError(
                    f"The exported model puts checked row {start + wrong[0]} in another leaf than the fitted tree, "
                    "so nothing was published."
                )
    return data, model


def check_reading(model: Model, originals: Sequence[Original]) -> None:
    """Proves that the table's own cells mean in a request what they meant in training."""
    description = model.description
    size = max(len(original.written) for original in originals)
    step = 1 + CELLS_AT_ONCE // len(description.features)
    for start in range(0, size, step):
        rows = np.arange(start, min(start + step, size))
        part = [original.take(rows % len(original.written)) for original in originals]
        cells = [original.cells for original in part]
        trained = model.encoder.encode_columns(cells, len(rows)).matrix
        served = _as_request(model, part)
        differences = np.argwhere((trained != served) & ~(np.isnan(trained) & np.isnan(served)))
        if len(differences):
            row, feature = differences[0].tolist()
            name, _ = list(description.features)[feature]
            original = part[description.features[name, None]]
            raise WhytreeError(
                f"Row {original.rows[row]}, column {quoted(name)}: the service would read "
                f"{quoted(original.written[row])} otherwise than training did, "
                "so nothing was published. Write the column another way, or --ignore it."
            )


def _as_request(model: Model, originals: Sequence[Original]) -> Floats:
    columns: list[Sequence[Cell]] = []
    try:
        for column, original in zip(model.description.columns, originals, strict=True):
            if isinstance(column, NumberColumn):
                columns.append([column.read(cell) for cell in original.written])
            else:
                columns.append(original.written)
        rows = zip(*columns, strict=True)
        return model.encoder.encode_rows([cell for row in rows for cell in row]).matrix
    except InputError as error:
        refusal = "The service would refuse a cell that training read, so nothing was published"
        raise WhytreeError(f"{refusal}: {error.problem}") from None


def graph_inputs(description: ModelDescription, cells: Sequence[Cells]) -> dict[str, np.ndarray]:
    inputs = {}
    for column, values in zip(description.columns, cells, strict=True):
        if not isinstance(values, FactorizedCells):
            inputs[column.name] = values.reshape(-1, 1)
        elif isinstance(column, CategoryColumn):
            inputs[column.name] = np.array(values.distinct, object)[values.positions, None]
        elif isinstance(column, TextColumn):
            rows, terms, counts, lengths = column.count(values.cells())
            inputs[column.name] = matrix = np.zeros((len(lengths), len(column.terms) + 1))
            matrix[rows, terms], matrix[:, -1] = counts, lengths
    return inputs
