"""One request for predictions, whichever door it came through: what it asks, and its id."""

import re
import secrets
from itertools import count
from typing import Any, NamedTuple

from msgspec import Struct

from whytree.errors import InputError, quoted
from whytree.inference.predictor import ExplainOptions
from whytree.serving.decision_log.folder import LogFolder

LONGEST_ID = 256  # bytes

# Unique among workers and replicas, and far quicker to make than a UUID.
_ID_FORMAT = secrets.token_hex(10).encode() + b"-%x"
_id_numbers = count(1)


class RequestOptions(NamedTuple):
    """What a request asks, apart from its rows."""

    explain: bool = False
    strict: bool = False
    language: str | None = None
    extras: ExplainOptions = ExplainOptions()


class Call(Struct, gc=False):
    """A request that is being answered."""

    options: RequestOptions = RequestOptions()
    id: bytes = b""
    has_own_id: bool = False  # whether the client chose it
    log: LogFolder | None = None  # where it must be recorded before it is answered
    inference_id: str | None = None  # the id in its body, if it has another in a header

    def note_inference_id(self, text: str | None) -> None:
        """Takes the id in an Open Inference Protocol request, unless a header gave one."""
        if not text:
            return
        printable = "".join(each if each.isprintable() else "\ufffd" for each in text[:LONGEST_ID])
        if self.has_own_id:
            self.inference_id = printable
        else:
            self.id = request_id(printable.strip().encode())


class FewRows(Struct, gc=False):
    """A small request's cells, laid row after row."""

    cells: list[Any]
    call: Call


def request_id(given: bytes | None) -> bytes:
    """Returns the id that a client sent, cut to LONGEST_ID, or else a new one."""
    if not given:
        return _ID_FORMAT % next(_id_numbers)
    if len(given) <= LONGEST_ID:
        return given
    return given[:LONGEST_ID].decode(errors="ignore").strip().encode()


def read_whole_number(name: str, text: str | None) -> int | None:
    """Reads a whole number from a query or a path, if it is given."""
    if text is not None and not re.fullmatch(r"-?[0-9]{1,100}", text):
        raise InputError(f"{name} must be a whole number, got {quoted(text)}.")
    return None if text is None else int(text)
