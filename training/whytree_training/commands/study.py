"""whytree study."""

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
from whytree_training.evaluation.study import MOST_ROWS, Study
from whytree_training.options import Options


def run(table: Path, options: Options, name: str, output: Path) -> None:
    data = load(table, options)
    if len(data.y) < 5:
        raise WhytreeError(f"{table} has {len(data.y)} rows; a study needs at least 5.")
    notices = data.overview() + data.notices
    if len(data.y) > MOST_ROWS:
        notices.append(f"The study uses a random {MOST_ROWS:,} of the rows.")
    notify(*notices)
    out = Console(markup=False, highlight=False, emoji=False)
    sections = []
    for section in Study(data, options).sections():
        sections.append(section)
        grid = Table(
            *(Column(heading, overflow="fold") for heading in section.headings), box=box.SIMPLE_HEAD
        )
        for row in section.cells():
            grid.add_row(*map(printable, row))
        with writing(STANDARD_OUTPUT):
            out.print(section.title, style="bold")
            out.print(section.note, grid)
    page = render("study.html", "whytree_training", name=name, notices=notices, sections=sections)
    _write_page(output, page.encode())
    print(printable(f"Wrote {output}"))


def _write_page(output: Path, page: bytes) -> None:
    if output.exists() and not output.is_file():  # a pipe or a device must not be replaced
        with writing(output):
            output.write_bytes(page)
    else:
        write_whole(through_link(output), page)
