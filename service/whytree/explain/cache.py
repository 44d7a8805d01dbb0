"""A cache that is bounded by the size of what it holds."""

from collections.abc import Callable
from typing import TypeVar

KEPT_BYTES = 2**25

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class SizedCache(dict[_Key, _Value]):
    """Makes a missing value, and starts afresh when it is full. A hit is a plain dict look-up."""

    def __init__(self, make: Callable[[_Key], _Value], size_of: Callable[[_Value], int]) -> None:
        self._make = make
        self._size_of = size_of
        self._bytes = 0

    def __missing__(self, key: _Key) -> _Value:
        if self._bytes > KEPT_BYTES:
            self.clear()
            self._bytes = 0
        value = self._make(key)
        self[key] = value
        self._bytes += self._size_of(value)
        return value
