"""Reads a decision log, while it is being written or long after."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from whytree.errors import NotFoundError, WhytreeError
from whytree.serving.decision_log.entries import Entry

_decode_entry = msgspec.json.Decoder(Entry).decode


class LogReader:
    """The entries in a folder's files, and in those of the folders inside it."""

    def __init__(self, folder: Path) -> None:
        """Raises NotFoundError if the folder holds no log."""
        if not folder.is_dir():
            raise NotFoundError(f"{folder} is not a folder. Name the one given to --log-decisions.")
        self._files = sorted([*folder.rglob("*.jsonl"), *folder.rglob("*.jsonl.gz")])
        if not self._files:
            raise NotFoundError(f"{folder} holds no decision log: it has no .jsonl file.")
        self._unreadable: set[tuple[Path, int]] = set()

    def entries(self, mentioning: str) -> Iterator[Entry]:
        """Yields the entries, oldest file first. Those without this exact string may be skipped."""
        # Another program may have rewritten the lines, with other escapes.
        is_plain = mentioning.isascii() and mentioning.replace("-", "").isalnum()
        needle = f'"{mentioning}"'.encode() if is_plain else b""
        for path in self._files:
            for number, line in enumerate(_lines(path), 1):
                if needle not in line or line.isspace():
                    continue
                try:
                    yield _decode_entry(line)
                except (msgspec.DecodeError, UnicodeError):
                    if line.endswith(b"\n"):  # a torn last line is of a request never answered
                        self._unreadable.add((path, number))

    def notices(self) -> list[str]:
        """Returns the notice that lines have been skipped, if any have."""
        if not self._unreadable:
            return []
        path, number = min(self._unreadable)
        others = f", and {len(self._unreadable) - 1:,} more" if len(self._unreadable) > 1 else ""
        return [f"Skipped what is not a decision: {path}, line {number}{others}."]


def _lines(path: Path) -> Iterator[bytes]:
    """Yields a file's lines, unless it has been shipped away since the folder was listed."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            yield from file
    except FileNotFoundError:
        return
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise WhytreeError(f"{path} cannot be unpacked: {error}.") from None
