"""The console for progress and notices, which is standard error."""

from rich.console import Console

from whytree.render.printable import printable

# Users' text is never read as markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def notify(*lines: str) -> None:
    """Prints each line on standard error, with any terminal codes in it made harmless."""
    for line in lines:
        console.print(printable(line))
