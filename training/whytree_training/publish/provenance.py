"""Records where a model came from."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from whytree.model.description import Provenance
from whytree_training.options import Options


def provenance(table: Path | None, rows: int, options: Mapping[str, Any]) -> Provenance:
    """Returns the provenance of a model that is made now, from a file or else from a frame.

    Model files are passed around, so of any path only the file's name is kept.
    """
    return Provenance(
        created=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        table=None if table is None else _file_name(table),
        sha256=None if table is None else _sha256(table),
        rows=rows,
        options={
            name: _file_name(value) if isinstance(value, Path) else value
            for name, value in options.items()
        },
        whytree=version("whytree"),
    )


def given_options(options: Options) -> dict[str, Any]:
    """Returns the target, and the options that differ from their defaults."""
    defaults = asdict(Options(target=""))
    return {name: value for name, value in asdict(options).items() if value != defaults[name]}


def _file_name(path: Path) -> str:
    """Returns a file's name as text that JSON can hold, even if its bytes are not UTF-8."""
    return path.name.encode(errors="replace").decode()


def _sha256(path: Path) -> str:
    """Returns the SHA-256 of a file's bytes, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
