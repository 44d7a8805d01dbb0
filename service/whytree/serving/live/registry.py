"""The models being served, kept in step with their folder."""

import asyncio
import gc
import logging
import threading
from functools import lru_cache
from pathlib import Path

from whytree.errors import ModelFileError, NotFoundError, OverloadedError, quoted
from whytree.serving.live.loader import File, Loader, UnreadableError
from whytree.serving.live.watched_model import WatchedModel
from whytree.serving.metrics import Metrics
from whytree.serving.served_model import ServedModel
from whytree.store import foreign, repository

# Polling, because file events get lost across symlink swaps, network volumes and container mounts.
POLL_SECONDS = 0.4
KEPT_VERSIONS = 16  # loaded on request, beside the live ones

log = logging.getLogger("whytree")


class Registry:
    """Every model's live version by name, and its other versions on request."""

    def __init__(self, root: Path, metrics: Metrics) -> None:
        self._root = root
        self._loader = Loader(root, metrics)
        self.languages = self._loader.languages
        # These two are replaced whole, never changed, so that any thread may read them.
        self.live: dict[str, ServedModel] = {}
        self._by_name: dict[str, tuple[ServedModel, dict[int, File]]] = {}
        self._watched: dict[Path, WatchedModel] = {}
        self._absent: set[Path] = set()
        self._root_error: str | None = None
        self._loading = threading.Lock()
        self._kept = lru_cache(KEPT_VERSIONS)(self._load)

    def versions(self, name: str) -> list[int]:
        """Returns a model's versions, but for those known to be bad."""
        live, files = self._model(name)
        usable = {version for version, file in files.items() if not self._loader.is_bad(file)}
        return sorted(usable | {live.version})

    async def find(self, name: str, version: int | None) -> ServedModel:
        """Returns that version of a model, or its live one."""
        live, files = self._model(name)
        if version is None or version == live.version:
            return live
        if version not in files:
            known = ", ".join(map(str, self.versions(name)))
            problem = f"The model {quoted(name)} has no version {version}."
            raise NotFoundError(f"{problem} It has {known}.")
        wanted = f"Version {version} of {quoted(name)}"
        try:
            return await asyncio.to_thread(self._load_in_turn, files[version], name, version)
        except ModelFileError:
            raise NotFoundError(f"{wanted} cannot be loaded. The log says why.") from None
        except UnreadableError:
            raise OverloadedError(f"{wanted} cannot be read now. Try again shortly.") from None

    async def watch(self) -> None:
        """Refreshes until it is cancelled."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                before = set(map(id, self.live.values()))
                await asyncio.to_thread(self.refresh)
                if before - set(map(id, self.live.values())):
                    gc.collect()  # a replaced model is a cycle, and collections are otherwise rare
            except Exception:
                log.exception("Could not read the model folder.")

    def refresh(self) -> None:
        """Looks at the folder once, and serves what it asks for."""
        try:
            folders = self._model_folders()
            self._loader.notice_new_languages()
        except OSError as error:  # such as halfway through a symlink swap
            if error.strerror != self._root_error:
                log.error(f"Cannot read {self._root}: {error.strerror}.")
            self._root_error = error.strerror
            return
        self._root_error = None

        present = set()
        for folder in folders:
            model = self._watched.get(folder) or self._new_model(folder)
            if model.refresh():
                self._watched[folder] = model
                present.add(folder)
        self._drop_absent(self._watched.keys() - present)
        self._publish()

    def log_foreign_files(self) -> None:
        """Logs other libraries' models that lie where nothing is served, and what to do."""
        if self._root_error:
            return
        places = {self._root, *self._root.glob("*/")} - self._watched.keys()
        for notice in sorted({notice for place in places for notice in foreign.notices(place)}):
            log.warning(notice)

    def _model_folders(self) -> list[Path]:
        paths = sorted(path for path in self._root.iterdir() if not path.name.startswith("."))
        if repository.versions(self._root):  # one model mounted by itself, as KServe does
            return [self._root, *(path for path in paths if not path.name.isdigit())]
        return paths

    def _new_model(self, folder: Path) -> WatchedModel:
        name = None if folder == self._root else folder.name
        return WatchedModel(folder, name, self._loader)

    def _drop_absent(self, absent: set[Path]) -> None:
        """Drops a model only when it is absent twice running, since a swap may not be atomic."""
        gone = absent & self._absent
        self._absent = absent - gone
        for folder in gone:
            self._watched.pop(folder).forget()

    def _publish(self) -> None:
        """Hands the live versions to requests, and logs what changed."""
        before = set(self.live.values())
        by_name = {}
        for _, model in sorted(self._watched.items()):
            if model.live:
                by_name[model.live.name] = (model.live, model.files)
        self._by_name = by_name
        self.live = {name: live for name, (live, _) in by_name.items()}
        for served in before.symmetric_difference(self.live.values()):
            message = "Stopped serving a version." if served in before else "Serving a version."
            log.info(message, extra={"fields": {"model": served.name, "version": served.version}})

    def _model(self, name: str) -> tuple[ServedModel, dict[int, File]]:
        """A model's live version, and every version's file."""
        found = self._by_name.get(name)
        if not found:
            raise NotFoundError(f"There is no model named {quoted(name)}. GET /models lists them.")
        return found

    def _load_in_turn(self, file: File, name: str, version: int) -> ServedModel:
        with self._loading:
            return self._kept(file, name, version)

    def _load(self, file: File, name: str, version: int) -> ServedModel:
        served, _ = self._loader.load(file, name, version)
        return served
