"""Words a trained model's scores as lines of text."""

from whytree.model.description import ModelDescription, Target
from whytree.model.ensemble import AnyDescription, EnsembleDescription
from whytree_training.evaluation.protected import group_table
from whytree_training.publish.facts import SAMPLE_PART, SampleFacts
from whytree_training.publish.trained import LatestRows, Trained
from whytree_training.wording import counted

RANKING_METRICS = ("auc", "average-precision", "log-loss")
CLASS_METRICS = ("precision", "recall")
SAMPLE_WARNING = (
    "The sample may be the model's training data, and then these scores flatter it. "
    "whytree evaluate scores it on other rows."
)


def score_lines(trained: Trained) -> list[str]:
    """Returns the scores on the held-out rows, or else the training rows, and those by group."""
    description = trained.model.description
    scored = trained.held_out or trained.training
    part, title = ("held_out", "Held-out") if trained.held_out else ("training", "Training")
    rows = counted(len(scored.data.y), "row")
    lines = [
        f"{title} score on {rows}: {_main_scores(description, part)}",
        *_interval_lines(description, part),
        *(f"  {sentence}" for sentence in scoring_notes(trained)),
    ]
    if trained.latest:
        lines.append(f"{latest_title(trained.latest)}: {_main_scores(description, 'latest')}")
        lines += _interval_lines(description, "latest")
        lines.append(f"  {latest_note(trained.latest, trained)}")
    for column, groups in scored.data.protected.items():
        lines.append(f"Results by {column}, on the {title.lower()} rows:")
        lines += _aligned(group_table(scored.answers, groups))
    return lines


def size_line(description: AnyDescription) -> str:
    """Returns a line on a model's size, and on what learned it."""
    if isinstance(description, EnsembleDescription):
        trees = description.ensemble.trees
        leaves = counted(len(trees.covers), "leaf", "leaves")
        size = f"{counted(len(trees), 'tree')}, {leaves}, depth {trees.depth}"
        return f"Ensemble: {size} ({description.algorithm})"
    leaves = counted(len(description.tree.leaves), "leaf", "leaves")
    return f"Tree: {leaves}, depth {max(description.tree.depths)} ({description.algorithm})"


def imported_score_lines(facts: SampleFacts) -> list[str]:
    """Returns an imported model's scores on its sample, if that had the target."""
    if facts.answers is None:
        return []
    description = facts.description
    rows = counted(len(facts.answers.y), "row")
    return [
        f"Score on the sample's {rows}: {_main_scores(description, SAMPLE_PART)}",
        *_interval_lines(description, SAMPLE_PART),
        *(f"  {sentence}" for sentence in [*positive_notes(description.target), SAMPLE_WARNING]),
    ]


def scoring_notes(trained: Trained) -> list[str]:
    """Returns sentences on which rows were scored, how they count, and which class is positive."""
    options = trained.options
    notes = []
    if trained.is_tested_apart:
        notes.append("The held-out rows are those of the test table.")
    elif trained.held_out and options.time:
        notes.append(f"The held-out rows are the latest by {options.time}.")
    elif trained.held_out and options.group:
        notes.append(f"No {options.group} has both training and held-out rows.")
    if options.weight:
        notes.append(f"Scores and rates are weighted by {options.weight}.")
    return notes + positive_notes(trained.model.description.target)


def latest_title(latest: LatestRows) -> str:
    """Returns the heading of the scores on the latest rows."""
    return f"Score on the latest {counted(len(latest.answers.y), 'row')}"


def latest_note(latest: LatestRows, trained: Trained) -> str:
    """Returns what the scores on the latest rows are, and what to do about them."""
    # --time cannot go with --group, and does not choose the scored rows where --test does.
    advice = "" if trained.options.group or trained.is_tested_apart else ", and train with --time"
    return (
        f"These have {latest.column} from {latest.start}, and were answered by a model trained on "
        f"earlier rows. To predict later rows, trust this score{advice}."
    )


def positive_notes(target: Target) -> list[str]:
    """Returns a sentence on the positive class and its cut-off, if there are two classes."""
    if target.positive is None:
        return []
    positive = f"The positive class is {target.keys[target.positive]}"
    if target.threshold is None:
        return [f"{positive}, predicted where it is the likelier."]
    return [f"{positive}, predicted at a probability of {cutoff_text(target.threshold)} or more."]


def cutoff_text(threshold: float) -> str:
    """Writes a cut-off in a few digits, and says so if it has more."""
    rounded = f"{threshold:.4g}"
    return rounded if float(rounded) == threshold else f"about {rounded}"


def _main_scores(description: ModelDescription, part: str) -> str:
    """Returns the scores of a part's decisions, without intervals."""
    scores = description.scores[part]
    shown = [metric for metric in scores if metric not in RANKING_METRICS + CLASS_METRICS]
    return ", ".join(f"{metric} {scores[metric]:.4g}" for metric in shown)


def _interval_lines(description: ModelDescription, part: str) -> list[str]:
    """Returns a line for each of a part's scores, with its 95% interval if it has one."""
    intervals = description.intervals.get(part, {})
    rows = [["", "score", "95% interval"]]
    for metric, score in description.scores[part].items():
        span = " to ".join(f"{end:.3g}" for end in intervals.get(metric, ()))
        rows.append([metric, f"{score:.4g}", span])
    return _aligned(rows)


def _aligned(rows: list[list[str]]) -> list[str]:
    """Returns a table's rows as indented lines, with each column padded to one width."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = [map(str.ljust, row, widths) for row in rows]
    return ["  " + "  ".join(cells).rstrip() for cells in padded]
