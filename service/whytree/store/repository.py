"""The model folder: NAME/VERSION/model.onnx, and NAME/live with the version that answers."""

import errno
import re
from pathlib import Path

from whytree.errors import ModelFileError, NotFoundError, WhytreeError, quoted
from whytree.store.writing import (
    draft_of,
    flush_to_disk,
    move_into_place,
    whole_file,
    write_whole,
    writing,
)

MODEL_FILE = "model.onnx"
LIVE_FILE = "live"
HISTORY_FILE = ".promoted"  # each version that went live, in order
_VERSION = re.compile(r"[1-9][0-9]{0,17}")


def versions(folder: Path) -> dict[int, Path]:
    """Each version's model file, oldest first. A bare model.onnx is version 1."""
    paths = {number: folder / str(number) / MODEL_FILE for number in _numbered(folder)}
    found = {number: path for number, path in paths.items() if not _is_absent(path)}
    if not found and not _is_absent(folder / MODEL_FILE):
        return {1: folder / MODEL_FILE}
    return found


def live_version(folder: Path) -> int | None:
    """The version that `live` names, if there is such a file."""
    path = folder / LIVE_FILE
    try:
        text = path.read_text("utf-8-sig", "replace").strip()
    except FileNotFoundError:
        return None
    if not _VERSION.fullmatch(text):
        raise ModelFileError(
            f"{path} must hold one version number. Run whytree promote to rewrite it."
        )
    return int(text)


def once_live(folder: Path) -> list[int]:
    """Versions that were live and not rolled back, latest first: the only safe stand-ins."""
    standing: list[int] = []
    for version in _history(folder):
        if version in standing:  # a rollback, which rejects the versions since
            del standing[standing.index(version) :]
        standing.append(version)
    return standing[::-1]


def locate(model: Path) -> Path:
    """The file meant by a model.onnx, a version's folder or a model's folder."""
    if model.is_file():
        return model
    found = versions(model)
    if not found:
        raise NotFoundError(
            f"No model at {model}. Name a model.onnx or its folder, such as models/credit."
        )
    return version_file(model, live_version(model) or max(found))


def version_file(folder: Path, version: int) -> Path:
    found = versions(folder)
    if not found:
        raise NotFoundError(f"No model at {folder}.")
    if version not in found:
        known = ", ".join(map(str, found))
        raise NotFoundError(f"{folder} has no version {version}. It has {known}.")
    return found[version]


def model_folder(models: Path, name: str) -> Path:
    if not name or name[0] == "." or name != name.strip() or re.search(r"[/\\\x00-\x1f]", name):
        raise WhytreeError(
            f"{quoted(name)} cannot name a model: use --name without slashes or a leading dot."
        )
    return models / name


def publish(folder: Path, files: dict[str, bytes]) -> int:
    """Adds the next version, whole or not at all. It is live only if it is the first."""
    if (folder / MODEL_FILE).exists():
        raise WhytreeError(
            f"{folder} holds a bare {MODEL_FILE}. Move it into {folder / '1'} before adding versions."
        )
    with writing(folder):
        if not folder.exists() and _create_model(folder, files):
            return 1
        return _add_version(folder, files)


def promote(folder: Path, version: int) -> None:
    """Makes a version live. Both files are drafted before either is replaced."""
    history = _history_after(folder, [*_outgoing(folder), version])
    with whole_file(folder / HISTORY_FILE) as draft:
        with writing(folder / HISTORY_FILE):
            draft.write_bytes(history)
            flush_to_disk(draft)
        write_whole(folder / LIVE_FILE, b"%d\n" % version)


def _create_model(folder: Path, files: dict[str, bytes]) -> bool:
    """Makes a model's folder, with version 1 live, in one rename. False if it is taken."""
    first_version = {f"1/{name}": content for name, content in files.items()}
    with draft_of(folder) as draft:
        _fill(draft, first_version | {LIVE_FILE: b"1\n", HISTORY_FILE: b"1\n"})
        return _claim(draft, folder)


def _add_version(folder: Path, files: dict[str, bytes]) -> int:
    with draft_of(folder / str(_next_version(folder))) as draft:
        _fill(draft, files)
        _pin_live_version(folder)
        while True:
            version = _next_version(folder)
            if _claim(draft, folder / str(version)):
                return version


def _pin_live_version(folder: Path) -> None:
    """Writes `live` if there is none, or the version about to be added would take over."""
    # Chosen before looking for `live`. No run adds a version until that file exists, so all
    # that find it absent have chosen alike, and it does not matter which of them writes last.
    version = max(versions(folder), default=0) or _next_version(folder)
    live = folder / LIVE_FILE
    if live.exists():
        return
    history = _history_after(folder, [version])
    with draft_of(live) as draft:
        _fill(draft, {LIVE_FILE: b"%d\n" % version, HISTORY_FILE: history})
        if not live.exists():  # writing took time, in which someone may have promoted
            move_into_place(draft / LIVE_FILE, live)
            move_into_place(draft / HISTORY_FILE, folder / HISTORY_FILE)


def _fill(draft: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        path = draft / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        flush_to_disk(path)


def _claim(draft: Path, folder: Path) -> bool:
    """Moves a draft into place. False if another run has taken that name."""
    try:
        move_into_place(draft, folder)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST) and folder.is_dir():
            return False
        raise
    return True


def _outgoing(folder: Path) -> list[int]:
    """The version that `live` names, if any. An edit by hand may have kept it from the history."""
    try:
        version = live_version(folder)
    except (ModelFileError, OSError):
        return []
    return [version] if version in versions(folder) else []


def _history(folder: Path) -> list[int]:
    try:
        entries = (folder / HISTORY_FILE).read_text("ascii", "replace").split()
    except FileNotFoundError:
        return []
    return [int(entry) for entry in entries if _VERSION.fullmatch(entry)]


def _history_after(folder: Path, gone_live: list[int]) -> bytes:
    """The history file's content with these versions added."""
    history = _history(folder)
    for version in gone_live:
        if history[-1:] != [version]:
            history.append(version)
    return b"".join(b"%d\n" % version for version in history)


def _next_version(folder: Path) -> int:
    return max(_numbered(folder), default=0) + 1


def _numbered(folder: Path) -> list[int]:
    try:
        names = [path.name for path in folder.iterdir()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(int(name) for name in names if _VERSION.fullmatch(name))


def _is_absent(path: Path) -> bool:
    """Unlike `Path.exists`, never takes a read error for absence."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
