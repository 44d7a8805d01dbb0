"""Prints a command's lines and tables, and writes its page."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from whytree.errors import WhytreeError
from whytree.render.printable import printable
from whytree.store.writing import STANDARD_OUTPUT, through_link, write_whole, writing

WIDTH_OF_A_LOG = 160  # in characters, where there is no terminal to fit


def print_lines(*lines: str) -> None:
    """Prints each line, with any terminal codes in it made harmless."""
    for line in lines:
        print(printable(line))


def print_table(
    title: str, note: str, headings: Sequence[str], lines: Iterable[Sequence[str]]
) -> None:
    """Prints a table under its title and note, with any terminal codes made harmless."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = WIDTH_OF_A_LOG
    columns = [Column(printable(heading), overflow="fold") for heading in headings]
    grid = Table(*columns, box=box.SIMPLE_HEAD)
    for line in lines:
        grid.add_row(*map(printable, line))
    with console.capture() as captured:  # or a closed pipe would make Rich exit with status 1
        console.print(printable(title), style="bold")
        if note:
            console.print(printable(note))
        console.print(grid if grid.row_count else "")
    with writing(STANDARD_OUTPUT):
        for text in captured.get().splitlines():
            print(text.rstrip())


def refuse_to_overwrite(output: Path, inputs: list[Path]) -> None:
    """Raises if the output would replace one of the files that it is made from."""
    for path in inputs:
        if output.exists() and path.exists() and output.samefile(path):
            raise WhytreeError(f"--output would overwrite {path}. Name another file.")


def write_page(output: Path, page: bytes) -> None:
    """Writes a file whole or not at all; a pipe or a device is written to, not replaced."""
    if output.exists() and not output.is_file():
        with writing(output):
            output.write_bytes(page)
    else:
        write_whole(through_link(output), page)
