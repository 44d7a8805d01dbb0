"""Reads a workbook's sheets as rows of Python values, within a limit on the memory that takes."""

import io
import pickle
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from whytree.errors import LimitError, WhytreeError, quoted
from whytree_training.files import sheet_process
from whytree_training.files.sheet_process import Merge, Rows
from whytree_training.files.unpacking import MOST_EXPANSION, Content, check_unpacked_size

ALWAYS_ALLOWED_MEMORY = 384 * 2**20


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook."""

    name: str
    rows: Rows
    merges: list[Merge]


def read_sheets(content: Content, only: str | None) -> Iterator[Sheet]:
    """Yields the named sheet, or else every one."""
    path = content.path
    workbook = content.read()
    check_unpacked_size(path, _unpacked_size(workbook))
    cap = ALWAYS_ALLOWED_MEMORY + MOST_EXPANSION * path.stat().st_size
    command = [sys.executable, "-P", sheet_process.__file__, str(cap), *([only] if only else [])]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        assert process.stdin
        assert process.stdout
        try:
            with suppress(BrokenPipeError), process.stdin:  # if it has ended, reading will say so
                process.stdin.write(workbook)
            names = _receive(process.stdout, path, cap, sheet=None)
            if only and only not in names:
                listed = ", ".join(map(quoted, names))
                raise WhytreeError(f"{path} has no sheet {quoted(only)}. Its sheets are {listed}.")
            for name in [only] if only else names:
                yield Sheet(name, *_receive(process.stdout, path, cap, name))
        finally:
            process.kill()


def _unpacked_size(workbook: bytes) -> int:
    """Returns the size of a workbook's parts. All but the old .xls are zips."""
    try:
        with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:
        return len(workbook)


def _receive(output: IO[bytes], path: Path, cap: int, sheet: str | None) -> Any:
    """Returns the reading process's next message, or raises the reason that there is none."""
    try:
        message = pickle.load(output)  # written by our own process, not by the file's author
    except (EOFError, pickle.UnpicklingError):
        message = None
    if message is None or _may_be_cell_limit(path, message):
        place = f"{path}, sheet {quoted(sheet)}," if sheet else path
        raise LimitError(
            f"{place} expands to more than {cap // 2**20:,} MB, the limit for a file of its size, "
            "or is damaged. The usual cause is a stray cell far from the table, which Ctrl+End "
            "finds. Delete it, name another sheet with --sheet, or save the table as CSV."
        )
    if isinstance(message, str):
        raise WhytreeError(f"{path} cannot be read as a workbook: {message}")
    return message


def _may_be_cell_limit(path: Path, message: object) -> bool:
    """Returns whether the library may have found too many cells. Of an .ods, it never says why."""
    if not isinstance(message, str):
        return False
    is_unopened_ods = path.suffix.lower() == ".ods" and message.startswith("Cannot detect")
    return is_unopened_ods or message.startswith("Cell limit")
