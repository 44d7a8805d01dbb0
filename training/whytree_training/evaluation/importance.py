"""Lists the columns by how much a model relies on them."""

from whytree.model.ensemble import SCALES, AnyDescription, EnsembleDescription
from whytree_training.evaluation.panels import Bar, Panel, named
from whytree_training.evaluation.permutation import Permutation, permutation_metric
from whytree_training.publish.facts import MOST_IMPORTANCE_ROWS
from whytree_training.scores import METRIC_TITLES
from whytree_training.wording import figure


def importance_table(description: AnyDescription, permutation: Permutation | None) -> Panel:
    """Returns each used column's stored importance, and the score lost by shuffling it."""
    notes = []
    if isinstance(description, EnsembleDescription):
        measure = f"Mean absolute contribution ({SCALES[description.ensemble.link]})"
        notes.append(
            "A contribution is how far a column moves a row's answer from the average. The means "
            f"are over a sample of at most {MOST_IMPORTANCE_ROWS:,} rows."
        )
    else:
        measure = "Share of impurity removed"
    headings = ["Column", measure]
    if permutation:
        metric = METRIC_TITLES[permutation_metric(description.target)]
        headings.append(f"Loss of {metric} when shuffled")
        notes.append(f"Columns were shuffled in {permutation.rows}.")

    used = {name: share for name, share in description.importance.items() if share}
    lines: list[list[str | Bar]] = []
    for name, share in used.items():
        column = description.by_name[name]
        title = name if column.title == name else f"{named(name)} ({named(column.title)})"
        text = figure(share) if share >= 1 else f"{share:.3f}"
        line: list[str | Bar] = [title, Bar(text, share / max(used.values()))]
        if permutation:
            loss = permutation.losses[name]
            largest = max(permutation.losses.values())
            line.append(Bar(f"{loss:.3f}", loss / largest if loss > 0 else 0))
        lines.append(line)
    unused = [named(name) for name in description.importance if name not in used]
    if unused:
        notes.append(f"Of no importance: {', '.join(unused)}.")
    return Panel("Importance of each column", " ".join(notes), headings, lines)
