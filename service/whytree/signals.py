"""Lets a command clean up before a signal ends it. Only the command line uses this."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Ctrl-C already raises KeyboardInterrupt. Windows has no SIGHUP.
_ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
_SIGNAL_EXIT_BASE = 128  # shells report death by a signal as this plus its number


class _Stopped(BaseException):
    """Unwinds the stack after a signal, as KeyboardInterrupt does."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Turns SIGTERM and SIGHUP into an exception, and then ends the process by that signal."""
    # A signal that is ignored, as under nohup, stays so.
    handled = [number for number in _ENDING_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in handled:
            signal.signal(number, _raise_stopped)
        yield
    except _Stopped as stopped:
        _end_process_by(stopped.signal_number)
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def _raise_stopped(signal_number: int, _frame: object) -> None:
    """Handles a signal by raising _Stopped, unless that would cut a clean-up short."""
    if not isinstance(sys.exception(), _Stopped):
        raise _Stopped(signal_number)


def _end_process_by(signal_number: int) -> None:
    """Ends the process as the signal would have without a handler."""
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)
    # A container's first process outlives its own signals.
    sys.exit(_SIGNAL_EXIT_BASE + signal_number)
