"""An answer that is made piece by piece, so that its size costs no memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from time import monotonic

from whytree.serving.limits import CHUNK_BYTES, TURN_SECONDS

Headers = list[tuple[bytes, bytes]]
JSON = (b"content-type", b"application/json")
REQUEST_ID = b"x-request-id"


@dataclass
class Answer:
    """The answer to a request that has passed every check, so that no piece can be a refusal."""

    pieces: Iterator[bytes]
    held_bytes: int  # what the pieces are made from
    headers: Headers = field(default_factory=lambda: [JSON])
    length: int | None = None  # where it is known beforehand
    status: int = 200

    @classmethod
    def of(cls, content: bytes, headers: Headers, status: int = 200) -> "Answer":
        """Returns an answer that is already made."""
        starts = range(0, len(content), CHUNK_BYTES)
        pieces = (content[start : start + CHUNK_BYTES] for start in starts)
        return cls(pieces, len(content), headers, len(content), status)

    def next_chunk(self) -> tuple[bytes, bool]:
        """Returns a chunk's or a turn's worth of the answer, and whether more may follow."""
        deadline = monotonic() + TURN_SECONDS
        pieces = []
        size = 0
        for piece in self.pieces:
            pieces.append(piece)
            size += len(piece)
            if size >= CHUNK_BYTES or monotonic() > deadline:
                return b"".join(pieces), True
        return b"".join(pieces), False
