"""Shows Numba's compiling as a step. It takes seconds on a first run, and is then cached."""

from contextlib import ExitStack
from functools import cache

from numba.core import event

from whytree_training import progress

DESCRIPTION = "Compiling the inner loops, which is done only once"


class _CompilingStep(event.Listener):
    """Holds a step open while Numba compiles. It compiles on one thread at a time."""

    def __init__(self) -> None:
        self._open_steps: list[ExitStack] = []  # a function's callees are compiled within it

    def on_start(self, event: object) -> None:
        self._open_steps.append(ExitStack())
        self._open_steps[-1].enter_context(progress.step(DESCRIPTION))

    def on_end(self, event: object) -> None:
        if self._open_steps:  # it may have begun listening midway
            self._open_steps.pop().close()


def show_compiling() -> None:
    """Makes any compiling from now on a step, if steps are being shown."""
    if progress.is_displayed():
        _listen()


@cache
def _listen() -> None:
    event.register("numba:compile", _CompilingStep())  # type: ignore[no-untyped-call]
