"""Keeps scikit-learn's warnings about the learners' inner models from the user.

A teacher that has not quite converged, or a tree that meets many classes, is no concern of theirs.

A filter is not enough. Filters belong to the whole process, and scikit-learn clears and rebuilds
them around each tree of a forest, so threads lose each other's filters. Warnings are therefore
recorded, and sorted out once the last thread has finished.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def _dropping_user_warnings() -> Iterator[None]:
    """Records warnings, then restores the filters and raises again all but the `UserWarning`s."""
    with warnings.catch_warnings(record=True) as recorded:
        warnings.resetwarnings()
        warnings.simplefilter("default")
        warnings.simplefilter("ignore", UserWarning)
        yield
    for warning in recorded:
        if not issubclass(warning.category, UserWarning):
            warnings.warn_explicit(
                warning.message, warning.category, warning.filename, warning.lineno
            )


_lock = threading.Lock()
_recording = ExitStack()
_open_blocks = 0


@contextmanager
def quietly() -> Iterator[None]:
    """Drops `UserWarning`s within a block. Blocks may nest, and may overlap between threads."""
    global _open_blocks
    with _lock:
        if _open_blocks == 0:
            _recording.enter_context(_dropping_user_warnings())
        _open_blocks += 1
    try:
        yield
    finally:
        with _lock:
            _open_blocks -= 1
            if _open_blocks == 0:
                _recording.close()
