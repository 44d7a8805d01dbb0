"""Binary BYTES tensors, in which each element is a uint32 length and that many bytes of UTF-8."""

import struct
from collections.abc import Sequence

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.errors import MalformedError, quoted
from whytree.model.columns import Indexes

_LENGTH = struct.Struct("<I")
_BULK_FROM_ROWS = 300
_LONGEST_BULK = 64  # bytes in an element
_LOW_BYTES = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)  # masks, by size
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)

_Factorized = tuple[list[bytes], Indexes]


def read_strings(name: str, data: memoryview, rows: int) -> FactorizedCells:
    """Returns the elements of the input called `name`."""
    try:
        in_bulk = _factorize_in_bulk(data, rows) if rows > _BULK_FROM_ROWS else None
        distinct, positions = in_bulk or _factorize(bytes(data), rows)
        return FactorizedCells([element.decode() for element in distinct], positions)
    except struct.error:
        problem = f"The bytes of input {quoted(name)} are not {rows} length-prefixed elements."
        raise MalformedError(problem) from None
    except UnicodeError:
        raise MalformedError(f"Input {quoted(name)} is not UTF-8 text.") from None


def write_strings(texts: Sequence[str]) -> list[bytes]:
    """Returns each text as an element."""
    return [_LENGTH.pack(len(data)) + data for data in map(str.encode, texts)]


def _factorize(data: bytes, rows: int) -> _Factorized:
    """Walks the elements one by one. Raises struct.error unless they fill the data exactly."""
    position_of: dict[bytes, int] = {}
    positions = []
    stop = 0
    for _ in range(rows):
        start = stop + _LENGTH.size
        stop = start + _LENGTH.unpack_from(data, stop)[0]
        positions.append(position_of.setdefault(data[start:stop], len(position_of)))
    if stop != len(data):
        raise struct.error
    return list(position_of), np.array(positions, np.intp)


def _factorize_in_bulk(data: memoryview, rows: int) -> _Factorized | None:
    """Does `_factorize` without a Python loop, if the elements are short and none is empty."""
    if not _LENGTH.size * rows <= len(data) <= (_LENGTH.size + _LONGEST_BULK) * rows:
        return None
    padded = np.frombuffer(bytes(data) + b"\1" * (_LONGEST_BULK + 8), np.uint8)
    spans = _guess_spans(padded, len(data), rows)
    if spans is None:
        return None
    starts, lengths = spans

    # Each element as 8-byte words, which are hashed together into one key.
    word_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    words = [
        word_at[starts + offset] & _LOW_BYTES[(lengths - offset).clip(0, 8)]
        for offset in range(0, lengths.max(), 8)
    ]
    keys = lengths.astype(np.uint64)
    for word in words:
        keys = (keys + word) * _HASH_FACTOR
    distinct_keys, positions = np.unique(keys, return_inverse=True)

    example_rows = np.empty(len(distinct_keys), np.intp)
    example_rows[positions] = np.arange(rows)
    if any((part[example_rows][positions] != part).any() for part in [lengths, *words]):
        return None  # two different elements share a key
    examples = zip(starts[example_rows].tolist(), lengths[example_rows].tolist(), strict=True)
    return [bytes(data[start : start + length]) for start, length in examples], positions


def _guess_spans(padded: np.ndarray, size: int, rows: int) -> tuple[Indexes, Indexes] | None:
    """Returns where each element's text starts and its length, if the guess proves right.

    A short length is one byte and three zeros, and text seldom has three zeros in a row.
    """
    zero = padded[: size + 3] == 0
    prefixes = np.flatnonzero(zero[1:-2] & zero[2:-1] & zero[3:])
    if len(prefixes) != rows or prefixes[0] != 0:
        return None
    starts = prefixes + _LENGTH.size
    lengths = padded[prefixes].astype(np.intp)
    joins_up = np.array_equal(starts + lengths, np.append(prefixes[1:], size))
    return (starts, lengths) if joins_up and lengths.max() <= _LONGEST_BULK else None
