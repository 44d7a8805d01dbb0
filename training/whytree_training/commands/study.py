"""`whytree study`: prints each comparison as it is made, and saves them all as a page."""

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from whytree.errors import WhytreeError
from whytree.render.rules.notation import printable
from whytree.store.writing import STANDARD_OUTPUT, through_link, write_whole, writing
from whytree.templates import render
from whytree_training.commands.console import notify
from whytree_training.dataset.dataset import load
from whytree_training.dataset.separate_test import read_test
from whytree_training.evaluation.study import MOST_ROWS, Section, Study
from whytree_training.options import Options

FEWEST_ROWS = 5


def run(table: Path, options: Options, name: str, output: Path) -> None:
    """Studies the file, and writes the page to `output`."""
    data = load(table, options)
    row_count = len(data.y)
    if row_count < FEWEST_ROWS:
        raise WhytreeError(f"{table} has {row_count} rows; a study needs at least {FEWEST_ROWS}.")
    test = read_test(options.test, data, options) if options.test else None
    notices = data.overview() + data.notices + (test.notices if test else [])
    if row_count > MOST_ROWS:
        notices.append(f"The study uses a random {MOST_ROWS:,} of the rows.")
    notify(*notices)

    standard_output = Console(markup=False, highlight=False, emoji=False)
    sections = []
    for section in Study(data, options, test).sections():
        _print_section(standard_output, section)
        sections.append(section)

    page = render("study.html", "whytree_training", name=name, notices=notices, sections=sections)
    _write_page(output, page.encode())
    print(printable(f"Wrote {output}"))


def _print_section(console: Console, section: Section) -> None:
    """Prints one comparison: its title, its note and its table."""
    columns = [Column(heading, overflow="fold") for heading in section.headings]
    grid = Table(*columns, box=box.SIMPLE_HEAD)
    for row in section.cells():
        grid.add_row(*map(printable, row))
    with writing(STANDARD_OUTPUT):
        console.print(section.title, style="bold")
        console.print(section.note, grid)


def _write_page(output: Path, page: bytes) -> None:
    """Writes a file whole or not at all; a pipe or a device is written to, not replaced."""
    if output.exists() and not output.is_file():
        with writing(output):
            output.write_bytes(page)
    else:
        write_whole(through_link(output), page)
