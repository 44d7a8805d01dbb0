"""whytree train."""

import shlex
from pathlib import Path

from whytree.explain.language import Languages
from whytree.render.rules.notation import printable
from whytree.store import repository
from whytree_training.commands.console import console, notify
from whytree_training.dataset.dataset import load
from whytree_training.evaluation.findings import warnings_about
from whytree_training.evaluation.report import training_report
from whytree_training.options import Options
from whytree_training.publish.trained import train_model


def run(table: Path, options: Options, name: str, models: Path, promote: bool) -> None:
    folder = repository.model_folder(models, name)
    with console.status("Reading the table"):
        data = load(table, options)
    Languages(models).choose(data.language)
    notify(*data.overview(), *data.notices, f"Training with --algorithm {options.algorithm}...")
    with console.status("Growing, pruning and checking the tree"):
        trained = train_model(data, options, name)
    with console.status("Writing the report"):
        notices = warnings_about(trained)
        if options.holdout and not trained.held_out:
            notices.append(
                "The table is too small to hold that share of its rows out, so it was trained whole."
            )
        report = training_report(trained, data.notices + notices)
    notify(*notices)
    version = repository.publish(
        folder, {repository.MODEL_FILE: trained.file, "report.html": report}
    )
    if promote:
        repository.promote(folder, version)

    description = trained.model.description
    part, scored = (
        ("held_out", trained.held_out) if trained.held_out else ("training", trained.training)
    )
    scores = ", ".join(
        f"{metric} {score:.4g}" for metric, score in description.scores[part].items()
    )
    live, elsewhere = (
        repository.live_version(folder),
        [] if models == Path("models") else [str(models)],
    )
    to_promote = [
        "whytree",
        "promote",
        name,
        str(version),
        *["--models"] * len(elsewhere),
        *elsewhere,
    ]
    for line in (
        f"{part.replace('_', '-').capitalize()} score on {len(scored.data.y):,} rows: {scores}",
        f"Tree: {len(description.tree.leaves):,} leaves, depth {max(description.tree.depths)} ({description.algorithm})",
        f"Wrote {folder / str(version) / repository.MODEL_FILE} and report.html",
        f"Version {version} is live." if live == version else f"Version {live} is still live.",
        f"Next: {shlex.join(['whytree', 'serve', *elsewhere] if live == version else to_promote)}",
    ):
        print(printable(line))
