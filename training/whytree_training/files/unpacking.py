"""Opens a file, or the one table that is packed in it, within a limit on what it expands to."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, TextIO

from whytree.errors import LimitError, WhytreeError, quoted

# Real tables pack up to about 30 times smaller, and a small file may expand by any amount.
MOST_EXPANSION = 200
ALWAYS_ALLOWED_BYTES = 256 * 2**20
ALWAYS_ALLOWED_CELLS = 50_000_000

UNPACKING_ERRORS = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError)
_COMPRESSIONS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_UNREAD_ARCHIVES = (".zst", ".tar", ".tgz", ".7z", ".rar")
_DATA_SUFFIXES = (
    *(".csv", ".tsv", ".arff", ".json", ".jsonl", ".ndjson", ".parquet", ".pq"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
)
_MOST_MEMBERS_LISTED = 5


@dataclass(frozen=True)
class Content:
    """A table's bytes, whether or not the file is packed."""

    path: Path
    """The user's file."""
    suffix: str
    """That of the table itself, such as .csv for loans.csv.gz."""
    size: int
    open: Callable[[], IO[bytes]]
    is_packed: bool = False

    def open_text(self, encoding: str) -> TextIO:
        """Opens the table as text, with its line endings kept. A byte-order mark decides first."""
        with self.open() as file:
            detected = json.detect_encoding(file.read(4))
        is_marked = detected in ("utf-8-sig", "utf-16", "utf-32")
        return io.TextIOWrapper(self.open(), detected if is_marked else encoding, newline="")

    def read(self) -> bytes:
        """Returns the whole table."""
        with self.open() as file:
            return file.read()


def unpack(path: Path) -> Content:
    """Returns a file's content. Raises LimitError before keeping any of one that is too large."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        content = _zipped_table(path)
    elif suffix in _COMPRESSIONS:
        open_content = partial(_COMPRESSIONS[suffix], path)
        with open_content() as file:
            size = file.seek(_most_bytes(path) + 1)  # only unpacking it tells its size
        content = Content(path, Path(path.stem).suffix.lower(), size, open_content, is_packed=True)
    else:
        content = Content(path, suffix, path.stat().st_size, lambda: path.open("rb"))

    if content.suffix in (*_UNREAD_ARCHIVES, *_COMPRESSIONS, ".zip"):
        raise WhytreeError(f"{path} holds a {content.suffix} archive. Unpack it first.")
    check_unpacked_size(path, content.size)
    return content


def check_unpacked_size(path: Path, size: int) -> None:
    """Raises LimitError if a file unpacks to too many bytes."""
    limit = _most_bytes(path)
    if size > limit:
        raise LimitError(
            f"{path} unpacks to more than {limit // 2**20:,} MB, the limit for a file of its size. "
            "If it really is one table, save it as plain CSV."
        )


def check_cell_count(path: Path, cells: int) -> None:
    """Raises LimitError if a file that need not store each of its cells expands to too many."""
    limit = max(ALWAYS_ALLOWED_CELLS, MOST_EXPANSION * path.stat().st_size)
    if cells > limit:
        raise LimitError(
            f"{path} expands to more than {limit:,} cells, the limit for a file of its size. "
            "If it really is one table, save it as CSV."
        )


def check_encoding(encoding: str) -> None:
    """Raises an error unless --encoding names a codec for text."""
    try:
        "".encode(encoding)  # refuses those that are not for text, such as base64
    except LookupError:
        raise WhytreeError(
            f"--encoding {encoding} is not known. Try cp1252, gbk, cp949, cp1256 or utf-16."
        ) from None


def _most_bytes(path: Path) -> int:
    return max(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * path.stat().st_size)


def _zipped_table(path: Path) -> Content:
    """Returns a zip's one table, passing over a read-me and what macOS adds."""
    with zipfile.ZipFile(path) as archive:
        files = [member for member in archive.infolist() if _is_own_file(member)]
    tables = [member for member in files if member.filename.lower().endswith(_DATA_SUFFIXES)]
    tables = tables or files
    if len(tables) != 1:
        names = ", ".join(quoted(member.filename) for member in tables[:_MOST_MEMBERS_LISTED])
        found = f"{len(tables):,} files that could be the table ({names})" if tables else "no file"
        raise WhytreeError(f"{path} holds {found}. Unpack it, and name the table.")
    (member,) = tables

    def open_member() -> IO[bytes]:
        try:
            with zipfile.ZipFile(path) as archive:  # the member keeps the file open
                return archive.open(member)
        except RuntimeError:  # NotImplementedError is one too
            raise WhytreeError(
                f"{path} has a password, or is packed by an unusual method. Unpack it first."
            ) from None

    suffix = PurePosixPath(member.filename).suffix.lower()
    return Content(path, suffix, member.file_size, open_member, is_packed=True)


def _is_own_file(member: zipfile.ZipInfo) -> bool:
    """Returns whether a member is neither a folder nor hidden."""
    parts = PurePosixPath(member.filename).parts
    is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
    return not member.is_dir() and not is_hidden
