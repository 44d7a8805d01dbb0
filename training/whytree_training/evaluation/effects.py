"""Shows what moves a model's answers, by changing one column or word in real rows."""

from typing import NamedTuple

import numpy as np

from whytree.encoding.encoder import EncodedRows
from whytree.inference.model import Model
from whytree.model.columns import CategoryColumn, Column, DateColumn, Floats, TextColumn
from whytree.model.description import ModelDescription
from whytree.model.ensemble import EnsembleDescription
from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.distribution import band_edges
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW
from whytree_training.evaluation.panels import Bar, Panel, named
from whytree_training.evaluation.plots import Axis, Plot, Series, number_axis, share_axis
from whytree_training.evaluation.sampling import rows_used, sample_of, sample_rows, weights_of
from whytree_training.wording import figure, percent

SECONDS = 0.25  # of estimated work, for the curves and again for the words
MOST_CURVES = 6
CURVE_BANDS = 16
MOST_CATEGORIES = 10
PLOTTED_CLASSES = 3
CURVE_ROWS = (50, 500)  # the fewest and the most
TEXT_ROWS = (200, 4_000)
TESTED_WORDS_PER_TEXT = 8  # about; it only bounds the work
MOST_TEXT_CELLS = 4_000_000
LISTED_WORDS = 20


class Effects(NamedTuple):
    """The main columns' curves, and a note on them all."""

    note: str
    panels: list[Panel]


class _WordEffect(NamedTuple):
    """How the answers of the rows that have a word differ from those without it."""

    column: str
    word: str
    rows: int
    output: int  # the class whose probability is meant, or 0 for an estimate
    change: float  # the mean over those rows


def effect_curves(model: Model, description: ModelDescription, data: Dataset, kind: str) -> Effects:
    """Returns the partial dependence on each main column. `kind` says which rows `data` has."""
    affordable = SECONDS / (MOST_CURVES * CURVE_BANDS * model.predictor.row_seconds or SECONDS)
    sample = sample_of(data, int(np.clip(affordable, *CURVE_ROWS)))
    matrix = _encoded(model, sample)
    panels = []
    for name, importance in description.importance.items():
        column = description.by_name[name]
        grid = _grid(column, description, data) if importance else np.empty(0)
        if len(grid) > 1:
            means = partial_dependence(model, matrix, weights_of(sample), column, grid)
            panels.append(_effect_panel(description, column, grid, means))
        if len(panels) == MOST_CURVES:
            break
    note = (
        "The model's mean answer when one column is set to each value and the others stay as they "
        f"are, over {rows_used(len(matrix), len(data.y), kind)}. It shows what the model does, "
        f"not what causes what. Of categories, it shows up to {MOST_CATEGORIES} common ones."
    )
    if len(description.target.classes) > PLOTTED_CLASSES:
        note += f" The classes are the {PLOTTED_CLASSES} likeliest on average."
    return Effects(note, panels)


def partial_dependence(
    model: Model, matrix: Floats, weights: Floats, column: Column, grid: Floats
) -> Floats:
    """Returns the mean answer of encoded rows, with a column set to each value of the grid."""
    features = model.description.features
    changed = matrix.copy()
    means = []
    for value in grid:
        changed[:, features[column.name, None]] = value
        if isinstance(column, DateColumn):
            for part in column.parts:
                changed[:, features[column.name, part]] = column.part(np.array([value]), part)
        means.append(np.average(_values(model, changed), axis=0, weights=weights))
    return np.array(means)


def words_that_matter(model: Model, data: Dataset, kind: str) -> Panel | None:
    """Lists the words that move the answers most in all, if the model tests any."""
    description = model.description
    texts = [column for column in description.columns if isinstance(column, TextColumn)]
    if not any(column.terms for column in texts):
        return None
    row_seconds = TESTED_WORDS_PER_TEXT * model.predictor.row_seconds
    affordable = min(SECONDS / row_seconds, MOST_TEXT_CELLS / len(description.features))
    sample = sample_of(data, int(np.clip(affordable, *TEXT_ROWS)))
    effects = _word_effects(model, sample, texts)
    effects.sort(key=lambda effect: -effect.rows * abs(effect.change))
    effects = effects[:LISTED_WORDS]

    target = description.target
    largest = max((abs(effect.change) for effect in effects), default=1)
    lines: list[list[str | Bar]] = []
    for effect in effects:
        if target.classes:
            text = f"{100 * effect.change:+.1f} points of {named(target.display(effect.output))}"
        else:
            text = ("+" if effect.change > 0 else "") + figure(effect.change)
        bar = Bar(text, abs(effect.change) / largest)
        lines.append([effect.word, effect.column, f"{effect.rows:,}", bar])
    note = (
        f"How far a word moves the {'probability' if target.classes else 'estimate'} in the rows "
        "that have it, against the same rows with the word unseen. Ordered by rows times effect, "
        f"in {rows_used(len(sample.y), len(data.y), kind)}. "
        f"Words of under {FEWEST_ROWS_TO_SHOW} rows are left out."
    )
    return Panel("The words that matter", note, ["Word", "Column", "Rows", "Mean effect"], lines)


def _word_effects(model: Model, sample: Dataset, texts: list[TextColumn]) -> list[_WordEffect]:
    """Returns the effect of each word that has one, and that enough of the rows have."""
    description = model.description
    positive = description.target.positive
    matrix = _encoded(model, sample)
    values = _values(model, matrix)
    weights = weights_of(sample)
    effects = []
    for column in texts:
        for word in column.terms:
            feature = description.features[column.name, word]
            rows = np.flatnonzero(matrix[:, feature])
            if len(rows) < FEWEST_ROWS_TO_SHOW:
                continue
            without = matrix[rows]
            without[:, feature] = 0
            changes = np.average(values[rows] - _values(model, without), 0, weights[rows])
            output = int(changes.argmax()) if positive is None else positive
            if changes[output]:
                effects.append(_WordEffect(column.title, word, len(rows), output, changes[output]))
    return effects


def _grid(column: Column, description: ModelDescription, data: Dataset) -> Floats:
    """Returns the encoded values to try. None is rare, or taken from one row."""
    if isinstance(column, TextColumn):
        return np.empty(0)
    if isinstance(column, CategoryColumn):
        commonest = description.distributions[column.name].categories[:MOST_CATEGORIES]
        codes = np.array([column.codes[category] for category in commonest])
        return np.sort(codes) if column.ordered else codes
    cells = data.cells[description.features[column.name, None]]
    assert isinstance(cells, np.ndarray)
    values = cells[sample_rows(len(cells))]
    values = values[(values >= column.low) & (values <= column.high)]
    return np.unique([round(edge, column.decimals) for edge in band_edges(values, CURVE_BANDS)])


def _effect_panel(
    description: ModelDescription, column: Column, grid: Floats, means: Floats
) -> Panel:
    """Returns a column's curve, or for categories a table."""
    target = description.target
    outputs = [target.positive or 0]
    if len(target.classes) > 2:
        assert isinstance(description, EnsembleDescription)
        outputs = np.argsort(description.averages)[::-1][:PLOTTED_CLASSES].tolist()
    names = [target.display(output) if target.classes else target.title for output in outputs]
    shown = means[:, outputs]

    if isinstance(column, CategoryColumn):
        write = percent if target.classes else figure
        largest = np.abs(shown).max() or 1
        lines: list[list[str | Bar]] = []
        for code, row in zip(grid, shown, strict=True):
            category = column.display(column.categories[int(code)])
            lines.append([category, *(Bar(write(mean), abs(mean) / largest) for mean in row)])
        kind = "Probability of" if target.classes else "Estimate of"
        headings = ["Value", *(f"{kind} {named(name)}" for name in names)]
        return Panel(column.title, headings=headings, lines=lines)

    if target.classes:
        y_axis = share_axis("mean probability", shown.max())
    else:
        y_axis = number_axis("mean estimate", shown.ravel())
    series = [Series(name, grid, curve) for name, curve in zip(names, shown.T, strict=True)]
    return Panel(column.title, plot=Plot(_column_axis(column, grid), y_axis, series))


def _column_axis(column: Column, grid: Floats) -> Axis:
    """Returns the axis of a column of numbers or dates."""
    if not isinstance(column, DateColumn):
        return number_axis(column.title, grid)
    ticks = np.linspace(grid[0], grid[-1], 3).round()
    days = [str(column.write(tick)).partition("T")[0] for tick in ticks]
    return Axis(column.title, ticks, days)


def _encoded(model: Model, data: Dataset) -> Floats:
    """Returns the rows as the model reads them."""
    return model.encoder.encode_columns(data.cells, len(data.y)).matrix


def _values(model: Model, matrix: Floats) -> Floats:
    """Returns each encoded row's probabilities, or its estimate alone."""
    return model.predictor.predict(EncodedRows(matrix, unseen={})).values
