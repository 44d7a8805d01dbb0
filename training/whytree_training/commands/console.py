"""Progress and notices go to standard error. Users' text is never read as markup or as terminal codes."""

from rich.console import Console

from whytree.render.rules.notation import printable

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def notify(*lines: str) -> None:
    for line in lines:
        console.print(printable(line))
