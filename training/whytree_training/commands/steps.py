"""Shows a command's steps on standard error: as spinners in a terminal, and as lines in a log."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn

from whytree_training import progress
from whytree_training.commands.console import console, notify

LONG_STEP_SECONDS = 2.0  # a log is spared the shorter steps


@contextmanager
def showing_steps() -> Iterator[None]:
    """Shows the steps that start within a block, or within the function that it decorates."""
    display = _Spinners() if console.is_interactive else _LogLines()
    with progress.displayed_by(display.show):
        yield


class _Spinners:
    """A spinner and a clock for each open step. Several threads on one step share them."""

    def __init__(self) -> None:
        columns = (SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
        self._spinners = Progress(*columns, console=console, transient=True, redirect_stdout=False)
        self._tasks: dict[str, TaskID] = {}
        self._open_counts = Counter[str]()
        self._lock = threading.Lock()

    @contextmanager
    def show(self, description: str) -> Iterator[None]:
        self._open(description)
        try:
            yield
        finally:
            self._close(description)

    def _open(self, description: str) -> None:
        with self._lock:
            self._open_counts[description] += 1
            if description not in self._tasks:
                self._tasks[description] = self._spinners.add_task(description, total=None)
            self._spinners.start()

    def _close(self, description: str) -> None:
        with self._lock:
            self._open_counts[description] -= 1
            if not self._open_counts[description]:
                self._spinners.remove_task(self._tasks.pop(description))
            if not self._tasks:  # results are printed between the steps
                self._spinners.stop()


class _LogLines:
    """A line for each step, the first time that it turns out to be long."""

    def __init__(self) -> None:
        self._written: set[str] = set()
        self._lock = threading.Lock()

    @contextmanager
    def show(self, description: str) -> Iterator[None]:
        timer = threading.Timer(LONG_STEP_SECONDS, self._write, [description])
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _write(self, description: str) -> None:
        with self._lock:
            if description not in self._written:
                self._written.add(description)
                notify(f"{description}...")
