"""Writes the file, and proves that it is the fitted tree before anyone can serve it."""

from collections.abc import Sequence

import numpy as np

from whytree.errors import WhytreeError
from whytree.model.card import Card
from whytree.model.columns import CategoryColumn, Indexes, TextColumn
from whytree.model.encoder import Repeated
from whytree.model.file import seal
from whytree.model.runtime import Model, open_session
from whytree_training.publish.graph import to_graph
from whytree_training.tables.kinds import Cells, take

CELLS_AT_ONCE = 5_000_000


def checked_file(card: Card, checks: Sequence[tuple[Sequence[Cells], Indexes]]) -> tuple[bytes, Model]:
    """Each check is some rows' cells and their leaves in the fitted tree.

    They are run through the whole graph as plain onnxruntime would, and through the service's own way in.
    """
    data = seal(to_graph(card), card)
    model, session = Model(data), open_session(data)
    leaf = session.get_outputs()[-1].name
    step = 1 + CELLS_AT_ONCE // len(card.features)
    for all_cells, all_leaves in checks:
        for start in range(0, len(all_leaves), step):
            rows = np.arange(start, min(start + step, len(all_leaves)))
            cells, expected = [take(column, rows) for column in all_cells], all_leaves[rows]
            plain = session.run([leaf], graph_inputs(card, cells))[0]
            served = model.leaves(model.encoder.encode_columns(cells, len(rows)).matrix)
            if len(wrong := np.flatnonzero((plain != expected) | (served != expected))):
                raise WhytreeError(
                    f"The exported model puts checked row {start + wrong[0]} in another leaf than the fitted tree, "
                    "so nothing was published."
                )
    return data, model


def graph_inputs(card: Card, cells: Sequence[Cells]) -> dict[str, np.ndarray]:
    inputs = {}
    for column, values in zip(card.columns, cells, strict=True):
        if not isinstance(values, Repeated):
            inputs[column.name] = values.reshape(-1, 1)
        elif isinstance(column, CategoryColumn):
            inputs[column.name] = np.array(values.distinct, object)[values.positions, None]
        elif isinstance(column, TextColumn):
            rows, terms, counts, lengths = column.count(values.cells())
            inputs[column.name] = matrix = np.zeros((len(lengths), len(column.terms) + 1))
            matrix[rows, terms], matrix[:, -1] = counts, lengths
    return inputs
