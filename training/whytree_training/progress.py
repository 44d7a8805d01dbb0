"""Marks the steps that may take long. Nothing is shown unless a command sets a display.

So any code, on any thread, may mark a step, and the Python API stays silent.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

# Takes a step's description, and shows it for as long as the returned context lasts.
Display = Callable[[str], AbstractContextManager[object]]

_display: Display | None = None


def step(description: str) -> AbstractContextManager[object]:
    """Returns a context that lasts as long as one step of the work. Steps may nest."""
    return _display(description) if _display else nullcontext()


@contextmanager
def displayed_by(display: Display) -> Iterator[None]:
    """Shows every step that starts within the block."""
    global _display
    _display = display
    try:
        yield
    finally:
        _display = None


def is_displayed() -> bool:
    """Whether steps are being shown."""
    return _display is not None
