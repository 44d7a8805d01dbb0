"""Writes files that appear whole or not at all, and reports a write that fails."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whytree.errors import WriteError

STANDARD_OUTPUT = "standard output"


@contextmanager
def writing(destination: Path | str) -> Iterator[None]:
    """Reports an OSError in the block as a failure to write `destination`."""
    try:
        yield
    except (WriteError, BrokenPipeError):  # a reader that left early, as `head` does, is no fault
        raise
    except OSError as error:
        raise WriteError(f"Cannot write {destination}: {error.strerror or error}.") from error


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yields a hidden path at which to build the file or folder that will become `path`.

    The draft is removed unless it is moved away. It is in a folder of its own, which may hold
    scratch files too.
    """
    with writing(path):
        # A rename stays on one file system, and a failure must leave no new folders.
        nearest_folder = next(parent for parent in path.absolute().parents if parent.exists())
        folder = tempfile.TemporaryDirectory(
            prefix=".draft-",
            dir=nearest_folder,
            ignore_cleanup_errors=True,
        )
    with folder:
        yield Path(folder.name, "draft")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields a draft that replaces the file at `path` if the block ends without an error."""
    with draft_of(path) as draft:
        yield draft
        with writing(path):
            flush_to_disk(draft)
            if path.is_file():
                shutil.copymode(path, draft)
            move_into_place(draft, path)


def write_whole(path: Path, content: bytes) -> None:
    """Writes a file so that a reader sees its old content or all of the new, never a part."""
    with whole_file(path) as draft, writing(path):
        draft.write_bytes(content)


def move_into_place(draft: Path, path: Path) -> None:
    """Renames a finished file or folder. A file is replaced, but not a folder that has content."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(path)


def through_link(path: Path) -> Path:
    """Returns the file that a symbolic link stands for, so that replacing it keeps the link."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def write_standard_output(content: bytes) -> None:
    """Writes exact bytes, whatever the encoding of standard output."""
    unwritten = memoryview(content)
    with writing(STANDARD_OUTPUT):
        while unwritten:  # with PYTHONUNBUFFERED, a write may take only a part
            written = sys.stdout.buffer.write(unwritten)
            unwritten = unwritten[written:]
        sys.stdout.buffer.flush()


def flush_to_disk(path: Path) -> None:
    """Makes a file's content outlast a power cut. Some disks report being full only here."""
    with path.open("ab") as file:
        os.fsync(file.fileno())
