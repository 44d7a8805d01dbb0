"""The Open Inference Protocol's tensor encodings."""

import struct
from collections.abc import Sequence

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.encoding.floats import as_written
from whytree.errors import MalformedError, quoted

NUMERIC = {
    "BOOL": np.dtype("?"),
    **{f"INT{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
}
NARROW = ("FP16", "FP32")
_LENGTH = struct.Struct("<I")
_LONGEST_BULK = 64  # bytes
_MASKS = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)


def read_numbers(name: str, datatype: str, data: memoryview, rows: int) -> np.ndarray:
    if len(data) != (size := rows * NUMERIC[datatype].itemsize):
        raise MalformedError(
            f"Input {quoted(name)} needs {size} bytes for its shape and type, but has {len(data)}."
        )
    numbers = np.frombuffer(data, NUMERIC[datatype])
    return as_written(numbers) if datatype in NARROW else numbers


def read_strings(name: str, data: memoryview, rows: int) -> FactorizedCells:
    """Each element is a uint32 length and that many bytes of UTF-8."""
    try:
        distinct, positions = (rows > 300 and _split_in_bulk(data, rows)) or _split(
            bytes(data), rows
        )
        return FactorizedCells([element.decode() for element in distinct], positions)
    except struct.error:
        raise MalformedError(
            f"The bytes of input {quoted(name)} are not {rows} length-prefixed elements."
        ) from None
    except UnicodeError:
        raise MalformedError(f"Input {quoted(name)} is not UTF-8 text.") from None


def write_strings(texts: Sequence[str]) -> list[bytes]:
    return [_LENGTH.pack(len(data)) + data for data in map(str.encode, texts)]


def _split(data: bytes, rows: int) -> tuple[list[bytes], np.ndarray]:
    seen: dict[bytes, int] = {}
    positions, stop, length_at = [], 0, _LENGTH.unpack_from
    for _ in range(rows):
        start, stop = stop + 4, stop + 4 + length_at(data, stop)[0]
        positions.append(seen.setdefault(data[start:stop], len(seen)))
    if stop != len(data):
        raise struct.error
    return list(seen), np.array(positions, np.intp)


def _split_in_bulk(data: memoryview, rows: int) -> tuple[list[bytes], np.ndarray] | None:
    """`_split` without a Python loop, for short, non-empty elements. It guesses, then checks the guess."""
    if not 4 * rows <= len(data) <= (4 + _LONGEST_BULK) * rows:
        return None
    padded = np.frombuffer(bytes(data) + b"\1" * (_LONGEST_BULK + 8), np.uint8)
    zero = padded[: len(data) + 3] == 0
    starts = np.flatnonzero(zero[1:-2] & zero[2:-1] & zero[3:])
    if len(starts) != rows or starts[0] != 0:
        return None
    lengths = padded[starts].astype(np.intp)
    if lengths.max() > _LONGEST_BULK or not np.array_equal(
        starts + 4 + lengths, np.append(starts[1:], len(data))
    ):
        return None

    eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    parts = [
        eights[starts + 4 + at] & _MASKS[(lengths - at).clip(0, 8)]
        for at in range(0, lengths.max(), 8)
    ]
    key = lengths.astype(np.uint64)
    for part in parts:
        key = (key + part) * np.uint64(0x9E3779B97F4A7C15)
    keys, positions = np.unique(key, return_inverse=True)
    example = np.empty(len(keys), np.intp)
    example[positions] = np.arange(rows)
    if any(
        (part[example][positions] != part).any() for part in [lengths, *parts]
    ):  # two elements share a key
        return None
    spans = zip(starts[example].tolist(), lengths[example].tolist(), strict=True)
    return [bytes(data[start + 4 : start + 4 + length]) for start, length in spans], positions
