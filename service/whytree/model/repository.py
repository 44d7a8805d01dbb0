"""The model folder: NAME/VERSION/model.onnx, and NAME/live with the number of the version that answers."""

import errno
import os
import re
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from whytree.errors import ModelFileError, NotFoundError, WhytreeError, quoted

MODEL_FILE = "model.onnx"
_VERSION = re.compile(r"[1-9][0-9]{0,17}")


def versions(folder: Path) -> dict[int, Path]:
    """Each version's model file, oldest first. A bare model.onnx is version 1."""
    found = {number: folder / str(number) / MODEL_FILE for number in _numbered(folder)}
    found = {number: path for number, path in found.items() if path.exists()}
    return found or ({1: folder / MODEL_FILE} if (folder / MODEL_FILE).exists() else {})


def live_version(folder: Path) -> int | None:
    """The version that `live` names, if there is such a file."""
    try:
        text = (folder / "live").read_text("utf-8-sig", "replace").strip()
    except FileNotFoundError:
        return None
    if not _VERSION.fullmatch(text):
        raise ModelFileError(f"{folder / 'live'} must hold one version number. Run whytree promote to rewrite it.")
    return int(text)


def once_live(folder: Path) -> list[int]:
    """Versions that were live and not rolled back, latest first: the only safe stand-ins for a damaged one."""
    try:
        entries = (folder / ".promoted").read_text("ascii", "replace").split()
    except OSError:
        return []
    standing: list[int] = []
    for version in (int(entry) for entry in entries if _VERSION.fullmatch(entry)):
        standing = standing[: standing.index(version)] if version in standing else standing  # a rollback rejects
        standing.append(version)
    return standing[::-1]


def locate(model: Path) -> Path:
    """The file meant by a model.onnx, a version's folder or a model's folder."""
    if model.is_file():
        return model
    if not (found := versions(model)):
        raise NotFoundError(f"No model at {model}. Name a model.onnx or its folder, such as models/credit.")
    return version_file(model, live_version(model) or max(found))


def version_file(folder: Path, version: int) -> Path:
    if not (found := versions(folder)):
        raise NotFoundError(f"No model at {folder}.")
    if version not in found:
        raise NotFoundError(f"{folder} has no version {version}. It has {', '.join(map(str, found))}.")
    return found[version]


def model_folder(models: Path, name: str) -> Path:
    if not name or name[0] == "." or name != name.strip() or re.search(r"[/\\\x00-\x1f]", name):
        raise WhytreeError(f"{quoted(name)} cannot name a model: use --name without slashes or a leading dot.")
    return models / name


def publish(folder: Path, files: dict[str, bytes]) -> int:
    """Adds the next version, whole or not at all. It is live only if it is the first."""
    if (folder / MODEL_FILE).exists():
        raise WhytreeError(f"{folder} holds a bare {MODEL_FILE}. Move it into {folder / '1'} before adding versions.")
    draft = folder / f".draft-{uuid.uuid4().hex}"
    draft.mkdir(parents=True)
    try:
        for name, content in files.items():
            _write(draft / name, content)
        if not (folder / "live").exists():  # or the newest version would take over by itself
            with suppress(FileExistsError):  # another run got there first
                promote(folder, max(versions(folder), default=0) or max(_numbered(folder), default=0) + 1, first=True)
        while True:
            version = max(_numbered(folder), default=0) + 1
            try:
                draft.rename(folder / str(version))
                return version
            except OSError as error:  # another run took that number
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def promote(folder: Path, version: int, first: bool = False) -> None:
    draft = folder / f".live-{uuid.uuid4().hex}"
    _write(draft, b"%d\n" % version)
    try:
        (os.link if first else os.replace)(draft, folder / "live")  # both are atomic, and a link never overwrites
    finally:
        draft.unlink(missing_ok=True)
    with (folder / ".promoted").open("a") as history:
        history.write(f"{version}\n")


def _numbered(folder: Path) -> list[int]:
    return sorted(int(p.name) for p in folder.iterdir() if _VERSION.fullmatch(p.name)) if folder.is_dir() else []


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
