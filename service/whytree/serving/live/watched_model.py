"""Decides which version of one model answers.

It is the first of these that loads, so that running and restarted workers agree:

1. the version that `live` names; without that file, the newest;
2. the last good version that any worker of this service had;
3. the latest version that was live and not rolled back; without `live`, the newest good one.
"""

import logging
from contextlib import suppress
from pathlib import Path

from whytree.errors import ModelFileError, WhytreeError
from whytree.serving.live.last_good import LastGoodCopy
from whytree.serving.live.loader import File, Loader, UnreadableError
from whytree.serving.served_model import ServedModel
from whytree.store import repository

log = logging.getLogger("whytree")


class WatchedModel:
    """A model's folder, and the version of it that answers."""

    def __init__(self, folder: Path, name: str | None, loader: Loader) -> None:
        self.live: ServedModel | None = None
        self.files: dict[int, File] = {}
        self._folder = folder
        self._name = name
        self._loader = loader
        self._last_good = LastGoodCopy.of(folder)
        self._source: File | None = None  # what `live` was loaded from
        self._had_live_file = False
        self._complaints: set[str] = set()
        self._earlier_complaints: set[str] = set()

    def refresh(self) -> bool:
        """Looks at the folder once. Returns whether it still holds a model."""
        self._earlier_complaints = self._complaints
        self._complaints = set()
        try:
            paths = repository.versions(self._folder)
            if not paths:
                return False
            self.files = {version: File.at(path) for version, path in paths.items()}
            self._choose_version()
            self._check_newest()
        except OSError as error:
            self._complain_of(error)
            self._serve_last_good()
        return True

    def forget(self) -> None:
        """Drops the shared copy, so that it cannot stand in for a later model of this name."""
        if self._last_good:
            self._last_good.remove()

    def _choose_version(self) -> None:
        has_live_file, wanted = self._first_choice()
        live_file_vanished = self._had_live_file and not has_live_file
        self._had_live_file = has_live_file
        if live_file_vanished:  # one look can catch the file while it is replaced
            return
        if wanted and self._settle_on(wanted):
            return
        if not self._serve_last_good():
            self._serve_stand_in(has_live_file)

    def _first_choice(self) -> tuple[bool, int | None]:
        """Whether there is a live file, and the version that the folder asks for, if it has it."""
        try:
            named = repository.live_version(self._folder)
        except ModelFileError as error:
            self._complain(str(error))
            return True, None
        except OSError as error:
            self._complain_of(error)
            return True, None
        if named is None:
            return False, max(self.files)
        if named not in self.files:
            live_file = self._folder / repository.LIVE_FILE
            self._complain(f"{live_file} names version {named}, which is not there.")
            return True, None
        return True, named

    def _serve_stand_in(self, has_live_file: bool) -> None:
        newest_first = sorted(self.files, reverse=True)
        stand_ins = repository.fallback_versions(self._folder) if has_live_file else newest_first
        for version in stand_ins:
            if version in self.files and self._settle_on(version):
                return

    def _settle_on(self, version: int) -> bool:
        """Tries to serve a version. Returns False if the next candidate should be tried."""
        if self._is_serving(version):
            return True
        try:
            self.live, content = self._loader.load(self.files[version], self._name, version)
        except ModelFileError:
            return False
        except UnreadableError:  # other workers may read it well, so it is no reason to roll back
            return self._serve_last_good()
        self._source = self.files[version]
        if self._last_good:
            self._last_good.save(version, content)
        return True

    def _is_serving(self, version: int) -> bool:
        return self._source == self.files[version]

    def _serve_last_good(self) -> bool:
        """Takes the workers' shared copy, or else keeps what it has. False if there is neither."""
        if self._last_good:
            copy = File.at(self._last_good.path)
            if copy != self._source:
                with suppress(OSError, MemoryError, WhytreeError):  # most often, there is no copy
                    version, content = self._last_good.read()
                    self.live = self._loader.build(content, self._name, version)
                    self._source = copy
        return self.live is not None

    def _check_newest(self) -> None:
        """Loads a new upload once, so that a bad one is logged before anyone promotes it."""
        version = max(self.files)
        if not self._loader.is_judged(self.files[version]):
            with suppress(ModelFileError, UnreadableError):
                self._loader.load(self.files[version], self._name, version)

    def _complain_of(self, error: OSError) -> None:
        self._complain(f"Cannot read {error.filename or self._folder}: {error.strerror}.")

    def _complain(self, complaint: str) -> None:
        """Logs a fault when it appears, and not at every look."""
        self._complaints.add(complaint)
        if complaint not in self._earlier_complaints:
            log.error(complaint)
