"""The log's folder and files.

Each thread of each worker appends to a file of its own, so no lock is needed, on any file system.
"""

import asyncio
import logging
import os
import secrets
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from whytree.errors import OverloadedError
from whytree.model.calendar import DAY

LARGEST_FILE = 64 * 2**20  # a line that starts below this may end above it
CHECK_SECONDS = 0.5
PROBE_BYTES = 2**16

log = logging.getLogger("whytree")


class LogFolder:
    """Where a worker writes its decisions, and whether it can."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._files: dict[int, _LogFile] = {}  # by thread
        self._closed: list[_LogFile] = []  # since the last check
        self.problem: str | None = None
        self.check()

    def write(self, pieces: Iterable[bytes]) -> None:
        """Appends whole lines, or else raises OverloadedError and leaves none of them."""
        try:
            self._own_file().append(pieces)
        except OSError as error:
            self._close_own_file()
            raise OverloadedError(self._note_failure(error)) from None

    async def watch(self) -> None:
        """Checks until it is cancelled."""
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            await asyncio.to_thread(self.check)

    def check(self) -> None:
        """Flushes the files to disk, and finds out whether there is room for more."""
        try:
            while self._closed:
                self._closed.pop().sync()
            for file in list(self._files.values()):
                file.sync()
            self._path.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self._path, prefix=".") as probe:
                probe.write(bytes(PROBE_BYTES))
        except OSError as error:
            self._note_failure(error)
            return
        if self.problem:
            log.info("The decision log can be written again.")
        self.problem = None

    def _own_file(self) -> "_LogFile":
        """Returns this thread's file, or a new one if that is full, old or gone."""
        file = self._files.get(threading.get_ident())
        if file and file.takes_more():
            return file
        self._close_own_file()
        file = self._files[threading.get_ident()] = _LogFile(self._path)
        return file

    def _close_own_file(self) -> None:
        file = self._files.pop(threading.get_ident(), None)
        if file:
            file.close()
            self._closed.append(file)

    def _note_failure(self, error: OSError) -> str:
        """Logs the start of a failure, and returns what clients are told of it."""
        problem = f"The decision log cannot be written ({error.strerror}), so nothing is decided."
        if self.problem is None:
            log.error(problem, extra={"fields": {"path": str(self._path)}})
        self.problem = problem
        return problem


class _LogFile:
    """A new file that only its owner can read. One thread writes it, and any may sync it."""

    def __init__(self, folder: Path) -> None:
        now = time.time()
        started = time.strftime("%Y-%m-%dT%H%M%SZ", time.gmtime(now))
        self._path = folder / f"{started}-{secrets.token_hex(6)}.jsonl"
        self._midnight = (now // DAY + 1) * DAY
        self._size = 0
        self._synced_size = 0
        self._is_gone = False
        self._file = open(self._path, "xb", buffering=0, opener=_for_owner_only)  # noqa: SIM115

    def takes_more(self) -> bool:
        return self._size < LARGEST_FILE and time.time() < self._midnight and not self._is_gone

    def append(self, pieces: Iterable[bytes]) -> None:
        """Writes all the pieces, or cuts the file back to where it was."""
        size = self._size
        try:
            for piece in pieces:
                written = self._file.write(piece)
                while written < len(piece):  # the disk is nearly full, and this will say so
                    written += self._file.write(piece[written:])
                size += written
        except BaseException:
            self._file.truncate(self._size)
            self._file.seek(self._size)
            raise
        self._size = size

    def sync(self) -> None:
        """Flushes what is new to the disk. Notices if the file has been moved away or deleted."""
        size = self._size
        try:
            descriptor = os.open(self._path, os.O_WRONLY)
        except (FileNotFoundError, NotADirectoryError):
            self._is_gone = True
            return
        try:
            if size > self._synced_size:
                os.fsync(descriptor)
            self._synced_size = size
        finally:
            os.close(descriptor)

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()
            if not self._size:
                self._path.unlink()


def _for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
