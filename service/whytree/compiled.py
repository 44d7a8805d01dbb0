"""Compiles inner loops with Numba, and caches the machine code where the disk allows."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):
    """Numba's cache on disk, except that failing to save, as on a full disk, is no error."""

    def save_overload(self, signature: Any, compiled_code: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled_code)  # type: ignore[no-untyped-call]


def compiled(function: _Function) -> _Function:
    """Returns the function compiled on first use, and free to run beside other threads."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    # This is what `cache=True` does, but that stops the program if the cache cannot be written.
    with suppress(RuntimeError):  # no folder is writable
        dispatcher._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
    return cast(_Function, dispatcher)


def compiled_helper(function: _Function) -> _Function:
    """Returns a compiled function for other compiled functions to call. It may make no arrays.

    That lets Numba skip counting references to its arguments (`_nrt=False`), which would otherwise
    take longer than scanning a rare word does.
    """
    options: dict[str, Any] = {"error_model": "numpy", "forceinline": True, "_nrt": False}
    return cast(_Function, numba.njit(**options)(function))


def compiled_step(function: _Function) -> _Function:
    """Returns a function that only compiled functions call, which makes it quicker to compile."""
    return register_jitable(error_model="numpy")(function)
