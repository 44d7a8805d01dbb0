"""A list of results that are built only when they are asked for."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Self, TypeVar, overload

_Result = TypeVar("_Result")

BUILT_AT_ONCE = 256  # rows, while iterating
SHOWN_RESULTS = 3


class LazyResults(Sequence[_Result]):
    """A batch that is cheap to slice, and that builds a typed result for each row on demand."""

    __slots__ = ()

    @abstractmethod
    def take(self, rows: slice) -> Self:
        """Returns a slice of the batch."""

    @abstractmethod
    def build(self) -> list[_Result]:
        """Returns every row's result."""

    @overload
    def __getitem__(self, index: int) -> _Result: ...

    @overload
    def __getitem__(self, index: slice) -> Self: ...

    def __getitem__(self, index: int | slice) -> _Result | Self:
        if isinstance(index, slice):
            return self.take(index)
        row = range(len(self))[index]
        return self.take(slice(row, row + 1)).build()[0]

    def __iter__(self) -> Iterator[_Result]:
        for start in range(0, len(self), BUILT_AT_ONCE):
            yield from self.take(slice(start, start + BUILT_AT_ONCE)).build()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # so that results cross processes without their model

    def __repr__(self) -> str:
        shown = [repr(result) for result in self[:SHOWN_RESULTS]]
        if len(self) > SHOWN_RESULTS:
            shown.append(f"... {len(self) - SHOWN_RESULTS:,} more")
        return "[" + ",\n ".join(shown) + "]"
