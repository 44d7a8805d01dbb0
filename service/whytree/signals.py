"""Lets a command clean up before a signal ends it. Only the command line uses this."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Ctrl-C already raises KeyboardInterrupt. Windows has no SIGHUP.
_ENDING = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


class _Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Turns SIGTERM and SIGHUP into an exception, and then ends the process by that signal."""
    # A signal that is ignored, as under nohup, stays so.
    handled = [number for number in _ENDING if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in handled:
            signal.signal(number, _stop)
        yield
    except _Stopped as stopped:
        signal.signal(stopped.number, signal.SIG_DFL)
        signal.raise_signal(stopped.number)
        sys.exit(128 + stopped.number)  # a container's first process outlives its own signals
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def _stop(number: int, _frame: object) -> None:
    if not isinstance(sys.exception(), _Stopped):  # a second signal must not cut the clean-up short
        raise _Stopped(number)
