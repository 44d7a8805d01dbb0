"""Decodes Universal Binary JSON, as XGBoost writes it."""

import struct
from typing import Any

_NUMBER_FORMATS = {"i": "b", "U": "B", "I": "h", "l": "i", "L": "q", "d": "f", "D": "d"}
_CONSTANTS = {"Z": None, "T": True, "F": False}


def decode(content: bytes) -> Any:
    """Returns the document as Python's lists and dicts. Raises ValueError if it is malformed."""
    return _Decoder(content).value()


class _Decoder:
    """A position in a document."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._position = 0

    def value(self) -> Any:
        """Reads a marker, and the value that it announces."""
        marker = self._marker()
        if marker in _NUMBER_FORMATS:
            return self._numbers(marker, 1)[0]
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        if marker == "S":
            return self._text()
        if marker == "[":
            return self._array()
        if marker == "{":
            return self._object()
        raise ValueError(f"byte {self._position:,} starts no value")

    def _array(self) -> list[Any]:
        number_marker = self._marker() if self._skip("$") else None
        if self._skip("#"):
            count = self._length()
            if number_marker:
                return self._numbers(number_marker, count)
            return [self.value() for _ in range(count)]
        values = []
        while not self._skip("]"):
            values.append(self.value())
        return values

    def _object(self) -> dict[str, Any]:
        members = {}
        while not self._skip("}"):
            key = self._text()
            members[key] = self.value()
        return members

    def _text(self) -> str:
        return self._take(self._length()).decode()

    def _length(self) -> int:
        length = self.value()
        if not isinstance(length, int) or length < 0:
            raise ValueError(f"byte {self._position:,} ends no length")
        return length

    def _numbers(self, marker: str, count: int) -> list[Any]:
        if marker not in _NUMBER_FORMATS:
            raise ValueError(f"the list at byte {self._position:,} is not of numbers")
        code = _NUMBER_FORMATS[marker]
        packed = self._take(count * struct.calcsize(f">{code}"))
        return list(struct.unpack(f">{count}{code}", packed))

    def _marker(self) -> str:
        return chr(self._take(1)[0])

    def _skip(self, marker: str) -> bool:
        """Passes a marker if it comes next, and returns whether it did."""
        is_next = self._content.startswith(marker.encode(), self._position)
        if is_next:
            self._position += 1
        return is_next

    def _take(self, size: int) -> bytes:
        start = self._position
        self._position += size
        if self._position > len(self._content):
            raise ValueError("it stops in the middle of a value")
        return self._content[start : self._position]
