"""Makes JSON of the bare NaN and Infinity that Python's clients write for a pandas frame."""

import numpy as np

from whytree.model.values import INFINITE

_MARK = 1  # a byte that JSON never has
_REPLACEMENTS = {b"\1a\1": b"null", b"\1nfinity": repr(INFINITE).encode()}


def without_bare_constants(text: bytes) -> bytes:
    """Returns the text with null for NaN, and the largest float for Infinity, outside strings."""
    if b"NaN" not in text and b"Infinity" not in text:
        return text
    marked = np.frombuffer(text, np.uint8).copy()
    marked[outside_strings(text, b"NI")] = _MARK
    text = marked.tobytes()
    for constant, replacement in _REPLACEMENTS.items():
        text = text.replace(constant, replacement)
    return text


def outside_strings(text: bytes, characters: bytes) -> np.ndarray:
    """Marks each place where JSON text has one of these characters, other than inside a string."""
    without_escapes = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(without_escapes, np.uint8)
    is_wanted = np.zeros(len(codes), bool)
    for character in characters:
        is_wanted |= codes == character
    return np.asarray(is_wanted & ~np.logical_xor.accumulate(codes == ord('"')))
