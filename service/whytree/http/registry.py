"""The models being served, kept in step with their folder."""

import asyncio
import gc
import logging
import threading
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from whytree.errors import ModelFileError, NotFoundError, WhytreeError, quoted
from whytree.explain.language import Languages
from whytree.http.metrics import Metrics
from whytree.http.served import Served
from whytree.model import repository
from whytree.model.runtime import Model

# Polling, because file events get lost across symlink swaps, network volumes and container mounts.
POLL_SECONDS = 0.4
KEPT_VERSIONS = 16  # loaded on request, beside the live ones

log = logging.getLogger("whytree")


class _File(NamedTuple):
    path: Path
    stamp: tuple[int, ...]  # changes when the file does

    @classmethod
    def at(cls, path: Path) -> "_File":
        status = path.stat()
        return cls(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


class _Entry(NamedTuple):
    live: Served
    source: _File
    files: dict[int, _File]
    pinned: bool = False  # by a live file


class Registry:
    def __init__(self, root: Path, metrics: Metrics) -> None:
        self._root, self._metrics = root, metrics
        self.languages = Languages(root)
        self.live: dict[str, Served] = {}  # replaced whole, never changed, so that any thread may read it
        self._entries: dict[Path, _Entry] = {}
        self._by_name: dict[str, _Entry] = {}
        self._absent: set[Path] = set()
        self._verdicts: dict[Path, tuple[_File, str | None]] = {}
        self._complaints: dict[Path, str] = {}
        self._loading = threading.Lock()
        self._load_kept = lru_cache(KEPT_VERSIONS)(self._load)

    def versions(self, name: str) -> list[int]:
        entry = self._entry(name)
        return sorted({entry.live.version, *(v for v, file in entry.files.items() if not self._fault(file))})

    async def find(self, name: str, version: int | None) -> Served:
        entry = self._entry(name)
        if version is None or version == entry.live.version:
            return entry.live
        if version not in entry.files:
            known = ", ".join(map(str, self.versions(name)))
            raise NotFoundError(f"The model {quoted(name)} has no version {version}. It has {known}.")

        def load() -> Served:
            with self._loading:
                return self._load_kept(entry.files[version], name, version)

        try:
            return await asyncio.to_thread(load)
        except ModelFileError:
            raise NotFoundError(f"Version {version} of {quoted(name)} cannot be loaded. The log says why.") from None

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                before = set(map(id, self.live.values()))
                await asyncio.to_thread(self.refresh)
                if before - set(map(id, self.live.values())):
                    gc.collect()  # a replaced model is a cycle, and collections are otherwise rare here
            except Exception:
                log.exception("Could not read the model folder.")

    def refresh(self) -> None:
        try:
            folders = sorted(path for path in self._root.iterdir() if not path.name.startswith(".") and path.is_dir())
            if repository.versions(self._root):  # one model mounted by itself, as KServe does
                folders = [self._root, *(folder for folder in folders if not folder.name.isdigit())]
        except OSError as error:  # such as halfway through a symlink swap
            self._complain(self._root, f"Cannot read {self._root}: {error.strerror}.")
            return
        before = self._entries
        entries = {folder: entry for folder in folders if (entry := self._read(folder, before.get(folder)))}
        # A model goes only when it is absent twice running, since a swap may not be atomic.
        self._absent = before.keys() - entries.keys() - self._absent
        self._entries = entries | {folder: before[folder] for folder in self._absent}
        self._by_name = {entry.live.name: entry for entry in self._entries.values()}
        was, self.live = set(self.live.values()), {name: entry.live for name, entry in self._by_name.items()}
        for served in was.symmetric_difference(self.live.values()):
            message = "Stopped serving a version." if served in was else "Serving a version."
            log.info(message, extra={"fields": {"model": served.name, "version": served.version}})

    def _entry(self, name: str) -> _Entry:
        if not (entry := self._by_name.get(name)):
            raise NotFoundError(f"There is no model named {quoted(name)}. GET /models lists them.")
        return entry

    def _read(self, folder: Path, current: _Entry | None) -> _Entry | None:
        files = current.files if current else {}
        try:
            if not (files := {version: _File.at(path) for version, path in repository.versions(folder).items()}):
                return None
            named = repository.live_version(folder)
            if named is not None and named not in files:
                raise ModelFileError(f"{folder / 'live'} names version {named}, which is not there.")
            self._complaints.pop(folder, None)
            if named is None and current and current.pinned:  # the same grace, before the newest takes over
                return current._replace(files=files, pinned=False)
            wanted = [named] if named else list(reversed(files))
        except (WhytreeError, OSError) as error:
            self._complain(folder, str(error))
            named, wanted = 0, []
        for version in [*wanted, *([] if current else repository.once_live(folder))]:
            if current and (current.live.version, current.source) == (version, files[version]):
                break
            if version in files and (served := self._try(folder, files[version], version)):
                current = _Entry(served, files[version], files)
                break
            if current and current.live.version == version:  # overwritten by something bad
                break
        if files and self._verdicts.get((newest := files[max(files)]).path, (None,))[0] != newest:
            self._try(folder, newest, max(files))  # so that a bad upload is logged before anyone promotes it
        return current and current._replace(files=files, pinned=named is not None)

    def _try(self, folder: Path, file: _File, version: int) -> Served | None:
        try:
            return self._load(file, None if folder == self._root else folder.name, version)
        except ModelFileError:
            return None

    def _load(self, file: _File, name: str | None, version: int) -> Served:
        if fault := self._fault(file):
            raise ModelFileError(fault)
        try:
            model = Model.open(file.path)
            served = Served(model, name or model.card.name, version, self.languages, self._metrics)
            if model.card.language not in self.languages:
                self.languages.update(Languages(self._root))
            served.language(None)
        except Exception as error:  # whatever a file holds, the other models go on
            fault = str(error) if isinstance(error, ModelFileError) else f"Cannot load {file.path}: {error}"
            self._verdicts[file.path] = file, fault
            log.error(fault, extra={"fields": {"model": name, "version": version}})
            raise ModelFileError(fault) from None
        self._verdicts[file.path] = file, None
        return served

    def _fault(self, file: _File) -> str | None:
        judged, fault = self._verdicts.get(file.path, (None, None))
        return fault if judged == file else None

    def _complain(self, folder: Path, complaint: str) -> None:
        if self._complaints.get(folder) != complaint:
            self._complaints[folder] = complaint
            log.error(complaint)
