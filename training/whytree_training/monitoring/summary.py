"""An evaluation as tables of text, which the terminal and the page both show."""

from typing import NamedTuple

from whytree_training.monitoring.comparison import Comparison
from whytree_training.monitoring.evaluation import Evaluation
from whytree_training.monitoring.unusual import rows_in_words
from whytree_training.scores import METRIC_TITLES, RESULT_TITLES, GroupResults, result_text
from whytree_training.wording import counted, figure, percent

MOST_LINES = 25  # in one table
SOME_DRIFT = 0.1  # the customary limits of the population stability index
MUCH_DRIFT = 0.25
FEWEST_ROWS_FOR_DRIFT = 200  # with fewer, chance alone often passes the first limit


class Section(NamedTuple):
    """One table, with a title and a note above it."""

    title: str
    note: str
    headings: list[str]
    lines: list[list[str]]


def sections(evaluation: Evaluation) -> list[Section]:
    """Returns a section for each part that the evaluation has."""
    found = []
    if evaluation.scores:
        found.append(_scores(evaluation))
    if evaluation.against:
        found.append(_changes(evaluation.against, evaluation.rows))
    if evaluation.drift:
        found.append(_drift(evaluation))
    for column, results in evaluation.groups.items():
        found.append(_groups(column, results, evaluation.positive))
    return found


def _scores(evaluation: Evaluation) -> Section:
    """Returns the scores and their intervals, beside the other version's."""
    versions: list[Evaluation | Comparison] = [evaluation]
    headings = ["score", "this version", "95% interval"]
    note = _positive_note(evaluation.positive)
    if evaluation.against:
        versions.append(evaluation.against)
        headings += ["other", "95% interval"]
        note += f"The other version is {evaluation.against.model}. "
    note += "The intervals take the rows as independent."

    lines = []
    for metric, title in METRIC_TITLES.items():
        if not any(metric in version.scores for version in versions):
            continue
        line = [title]
        for version in versions:
            line.append(figure(version.scores.get(metric)))
            line.append(" to ".join(map(figure, version.intervals.get(metric, ()))))
        lines.append(line)

    scored_rows = rows_in_words(evaluation.rows - evaluation.rows_without_target)
    return Section(f"Scores on {scored_rows}", note, headings, lines)


def _changes(comparison: Comparison, row_count: int) -> Section:
    """Returns how many decisions differ from the other version's, and in which direction."""
    title = f"Changes from {comparison.model}"
    noun = "estimate" if comparison.changes is None else "decision"
    verb = "changes" if comparison.changed == 1 else "change"
    changed = f"{comparison.changed:,} of {counted(row_count, noun)} {verb}"
    share = percent(comparison.changed, row_count)
    if comparison.changes is None:
        note = f"{changed} ({share}). "
        note += f"The mean change over all rows is {figure(comparison.mean_change)}."
        lines = [["up", f"{comparison.up:,}"], ["down", f"{comparison.down:,}"]]
        return Section(title, note, ["direction", "rows"], lines)
    lines = [[change.before, change.after, f"{change.rows:,}"] for change in comparison.changes]
    note = f"{changed} ({share}).{_cut_note(len(lines))}"
    return Section(title, note, ["from", "to", "rows"], lines[:MOST_LINES])


def _drift(evaluation: Evaluation) -> Section:
    """Returns the columns that have drifted most."""
    lines = [[name, f"{index:.3f}", _drift_size(index)] for name, index in evaluation.drift.items()]
    note = "The population stability index of each column, against the training rows."
    if evaluation.rows < FEWEST_ROWS_FOR_DRIFT:
        note += " In so few rows, chance alone can look like drift."
    note += _cut_note(len(lines))
    return Section("Drift", note, ["column", "index", "drift"], lines[:MOST_LINES])


def _groups(column: str, results: GroupResults, positive: str | None) -> Section:
    """Returns the results of a column's largest groups, in the groups' own order."""
    largest = sorted(results, key=lambda group: -results[group]["rows"])[:MOST_LINES]
    shown = [name for name in RESULT_TITLES if any(name in found for found in results.values())]
    lines = [
        [group, *(result_text(name, found.get(name)) for name in shown)]
        for group, found in results.items()
        if group in largest
    ]
    headings = [column, *(RESULT_TITLES[name] for name in shown)]
    note = _positive_note(positive).strip() + _cut_note(len(results))
    return Section(f"Results by {column}", note.strip(), headings, lines)


def _positive_note(positive: str | None) -> str:
    """Returns the sentence that names the positive class, if there is one."""
    return "" if positive is None else f"The positive class is {positive}. "


def _cut_note(line_count: int) -> str:
    """Returns the sentence that says that a table is cut short, if it is."""
    if line_count <= MOST_LINES:
        return ""
    return f" These are the {MOST_LINES} largest of {line_count:,}; --json gives them all."


def _drift_size(index: float) -> str:
    """Returns the customary word for a population stability index."""
    if index >= MUCH_DRIFT:
        return "large"
    return "moderate" if index >= SOME_DRIFT else "little"
