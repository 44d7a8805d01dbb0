"""`whytree study`: prints each comparison as it is made, and saves them all as a page."""

from pathlib import Path

from whytree.errors import WhytreeError
from whytree.templates import render
from whytree_training.commands.console import notify
from whytree_training.commands.output import (
    print_lines,
    print_table,
    refuse_to_overwrite,
    write_page,
)
from whytree_training.commands.steps import showing_steps
from whytree_training.dataset.dataset import load
from whytree_training.dataset.separate_test import read_test
from whytree_training.evaluation.study import MOST_ROWS, Study
from whytree_training.options import Options
from whytree_training.progress import step
from whytree_training.wording import counted

FEWEST_ROWS = 5


@showing_steps()
def run(table: Path, options: Options, name: str, output: Path) -> None:
    """Studies the file, and writes the page to `output`."""
    if options.is_ensemble:
        raise WhytreeError(
            f"A study compares single trees, so --algorithm {options.algorithm} does not apply. "
            "Leave it out."
        )
    refuse_to_overwrite(output, [path for path in (table, options.test, options.config) if path])
    with step("Reading the table"):
        data = load(table, options)
        test = read_test(options.test, data, options) if options.test else None
    row_count = len(data.y)
    if row_count < FEWEST_ROWS:
        rows = counted(row_count, "row")
        raise WhytreeError(f"{table} has {rows}; a study needs at least {FEWEST_ROWS}.")
    notices = data.overview() + data.notices + (test.notices if test else [])
    if row_count > MOST_ROWS:
        notices.append(f"The study uses a random {MOST_ROWS:,} of the rows.")
    notify(*notices)

    with step("Preparing the rows"):
        experiments = Study(data, options, test).experiments()
    sections = []
    for number, (activity, experiment) in enumerate(experiments, start=1):
        with step(f"{activity} ({number} of {len(experiments)})"):
            section = experiment()
        print_table(section.title, section.note, section.headings, section.cells())
        sections.append(section)

    page = render("study.html", "whytree_training", name=name, notices=notices, sections=sections)
    write_page(output, page.encode())
    print_lines(f"Wrote {output}")
