"""The model folder: NAME/VERSION/model.onnx, and NAME/live with the version that answers.

Several runs may write to one folder at once, and any may be killed. So every change is drafted
in a hidden place first, and takes effect by a rename.
"""

import errno
import re
from collections.abc import Iterable
from pathlib import Path

from whytree.errors import ModelFileError, NotFoundError, WhytreeError, quoted
from whytree.store import foreign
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
_SLASH_OR_CONTROL = re.compile(r"[/\\\x00-\x1f]")


def versions(folder: Path) -> dict[int, Path]:
    """Returns each version's model file, oldest first. A bare model.onnx is version 1."""
    paths = {number: folder / str(number) / MODEL_FILE for number in _numbers_in(folder)}
    found = {number: path for number, path in paths.items() if not _is_absent(path)}
    if not found and not _is_absent(folder / MODEL_FILE):
        return {1: folder / MODEL_FILE}
    return found


def live_version(folder: Path) -> int | None:
    """Returns the version that the `live` file names, or None if there is no such file."""
    path = folder / LIVE_FILE
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except FileNotFoundError:
        return None
    if not _VERSION.fullmatch(text):
        raise ModelFileError(
            f"{path} must hold one version number. Run whytree promote to rewrite it."
        )
    return int(text)


def fallback_versions(folder: Path) -> list[int]:
    """Returns the versions that were live and not rolled back, latest first.

    Only these can safely stand in for a live version that fails to load.
    """
    approved: list[int] = []
    for version in _read_history(folder):
        if version in approved:  # a rollback, which rejects the versions since
            del approved[approved.index(version) :]
        approved.append(version)
    approved.reverse()
    return approved


def locate(model: Path) -> Path:
    """Returns the file meant by the path of a model.onnx, a version's folder or a model's."""
    if model.is_file():
        return model
    found = versions(model)
    if not found:
        usual_advice = "Name a model.onnx or its folder, such as models/credit."
        advice = foreign.notices(model) or [usual_advice]
        raise NotFoundError(f"No model at {model}. {advice[0]}")
    version = live_version(model) or max(found)
    return version_file(model, version)


def version_file(folder: Path, version: int) -> Path:
    """Returns the model file of one version. Raises NotFoundError if there is none."""
    found = versions(folder)
    if not found:
        raise NotFoundError(f"No model at {folder}.")
    if version not in found:
        known = ", ".join(map(str, found))
        raise NotFoundError(f"{folder} has no version {version}. It has {known}.")
    return found[version]


def model_folder(models: Path, name: str) -> Path:
    """Returns the folder of the model with this name. Refuses a name that is unsafe as a path."""
    if not name or name.startswith(".") or name != name.strip() or _SLASH_OR_CONTROL.search(name):
        raise WhytreeError(
            f"{quoted(name)} cannot name a model: use --name without slashes or a leading dot."
        )
    return models / name


def publish(folder: Path, files: dict[str, bytes]) -> int:
    """Adds the files as the next version, whole or not at all, and returns its number.

    The new version is live only if it is the first.
    """
    if (folder / MODEL_FILE).exists():
        raise WhytreeError(
            f"{folder} holds a bare {MODEL_FILE}. "
            f"Move it into {folder / '1'} before adding versions."
        )
    with writing(folder):
        if not folder.exists() and _try_to_create_model(folder, files):
            return 1
        return _add_version(folder, files)


def promote(folder: Path, version: int) -> None:
    """Makes a version live, and records that in the history."""
    # If `live` was edited by hand, the version that it names is not in the history yet.
    outgoing = _valid_live_version(folder)
    gone_live = [version] if outgoing is None else [outgoing, version]
    history = _history_after(folder, gone_live)

    # Both files are drafted before either is replaced.
    with whole_file(folder / HISTORY_FILE) as draft:
        with writing(folder / HISTORY_FILE):
            draft.write_bytes(history)
            flush_to_disk(draft)
        write_whole(folder / LIVE_FILE, _as_lines([version]))


def _try_to_create_model(folder: Path, files: dict[str, bytes]) -> bool:
    """Makes a model's folder, with version 1 live. Returns False if another run did so first."""
    contents = {f"1/{name}": content for name, content in files.items()}
    contents[LIVE_FILE] = _as_lines([1])
    contents[HISTORY_FILE] = _as_lines([1])
    with draft_of(folder) as draft:
        _write_files(draft, contents)
        return _try_to_move(draft, folder)


def _add_version(folder: Path, files: dict[str, bytes]) -> int:
    """Adds a version to an existing folder under the next free number, and returns that."""
    with draft_of(folder / str(_next_version(folder))) as draft:
        _write_files(draft, files)
        _pin_live_version(folder)
        while True:
            version = _next_version(folder)
            if _try_to_move(draft, folder / str(version)):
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
        _write_files(draft, {LIVE_FILE: _as_lines([version]), HISTORY_FILE: history})
        if not live.exists():  # writing took time, in which someone may have promoted
            move_into_place(draft / LIVE_FILE, live)
            move_into_place(draft / HISTORY_FILE, folder / HISTORY_FILE)


def _write_files(draft: Path, files: dict[str, bytes]) -> None:
    """Writes files into a draft folder, and flushes them to the disk."""
    for name, content in files.items():
        path = draft / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        flush_to_disk(path)


def _try_to_move(draft: Path, folder: Path) -> bool:
    """Moves a draft folder into place. Returns False if another run has taken that name."""
    try:
        move_into_place(draft, folder)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST) and folder.is_dir():
            return False
        raise
    return True


def _valid_live_version(folder: Path) -> int | None:
    """Returns the version that `live` names, or None if it is unreadable or names none here."""
    try:
        version = live_version(folder)
    except (ModelFileError, OSError):
        return None
    return version if version in versions(folder) else None


def _read_history(folder: Path) -> list[int]:
    """Returns the versions that went live, in order, skipping damaged entries."""
    try:
        text = (folder / HISTORY_FILE).read_text(encoding="ascii", errors="replace")
    except FileNotFoundError:
        return []
    return [int(entry) for entry in text.split() if _VERSION.fullmatch(entry)]


def _history_after(folder: Path, gone_live: list[int]) -> bytes:
    """Returns the history file's content with these versions added."""
    history = _read_history(folder)
    for version in gone_live:
        if not history or history[-1] != version:
            history.append(version)
    return _as_lines(history)


def _as_lines(numbers: Iterable[int]) -> bytes:
    """Returns the content of a file with a version number on each line."""
    return "".join(f"{number}\n" for number in numbers).encode()


def _next_version(folder: Path) -> int:
    """Returns the number after the highest one in use."""
    return max(_numbers_in(folder), default=0) + 1


def _numbers_in(folder: Path) -> list[int]:
    """Returns the version numbers that name something in a folder, in order."""
    try:
        names = [path.name for path in folder.iterdir()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(int(name) for name in names if _VERSION.fullmatch(name))


def _is_absent(path: Path) -> bool:
    """Returns whether a path surely does not exist. `Path.exists` says so of read errors too."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
