"""Loads model files for the service, and remembers which ones are bad."""

import logging
from pathlib import Path
from typing import NamedTuple

from whytree.errors import ModelFileError, WhytreeError
from whytree.explain.language import Languages
from whytree.inference.model import Model
from whytree.serving.metrics import Metrics
from whytree.serving.served_model import ServedModel
from whytree.store import model_file

log = logging.getLogger("whytree")


class UnreadableError(WhytreeError):
    """A failure to load that says nothing about the file's content, so a retry may succeed."""


class File(NamedTuple):
    """A file as it was at one moment. Two are equal until the file changes."""

    path: Path
    stamp: tuple[int, ...]

    @classmethod
    def at(cls, path: Path) -> "File":
        try:
            status = path.stat()
        except OSError:  # reading it will say why
            return cls(path, ())
        return cls(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


class Loader:
    """Turns files into served models, judging each state of a file once."""

    def __init__(self, root: Path, metrics: Metrics) -> None:
        self._root = root
        self._metrics = metrics
        self._language_files = self._list_language_files()
        self.languages = Languages(root)
        self._verdicts: dict[Path, tuple[File, bool]] = {}  # whether that state of a file is good
        self._read_errors: dict[Path, str] = {}

    def is_judged(self, file: File) -> bool:
        return self._verdicts.get(file.path) in ((file, True), (file, False))

    def is_bad(self, file: File) -> bool:
        return self._verdicts.get(file.path) == (file, False)

    def notice_new_languages(self) -> None:
        """Forgets the verdicts when a language file changes: a model may have lacked only that."""
        language_files = self._list_language_files()
        if language_files != self._language_files:
            self._language_files = language_files
            self._verdicts = {}

    def load(self, file: File, name: str | None, version: int) -> tuple[ServedModel, bytes]:
        """Returns the version and its file's content. Raises ModelFileError or UnreadableError.

        Without a name, the model has the one that it was trained under.
        """
        if self.is_bad(file):
            raise ModelFileError(f"{file.path} has not changed since it failed to load.")
        fields = {"fields": {"model": name, "version": version}}
        try:
            content = model_file.read(file.path)
            served = self.build(content, name, version)
        except (OSError, MemoryError) as error:
            cause = error.strerror if isinstance(error, OSError) else "Out of memory"
            message = f"Cannot load {file.path} for now: {cause}."
            if self._read_errors.get(file.path) != message:
                self._read_errors[file.path] = message
                log.error(message, extra=fields)
            raise UnreadableError(message) from None
        except Exception as error:  # whatever a file holds, the other models go on
            message = f"Cannot load {file.path}: {str(error).rstrip('.')}."
            self._verdicts[file.path] = (file, False)
            log.error(message, extra=fields)
            raise ModelFileError(message) from None
        self._read_errors.pop(file.path, None)
        self._verdicts[file.path] = (file, True)
        return served, content

    def build(self, content: bytes, name: str | None, version: int) -> ServedModel:
        """Makes a model file's content ready to answer."""
        model = Model(content, self.languages)
        if model.description.language not in self.languages:
            self.languages.update(Languages(self._root))
        self.languages.choose(model.description.language)
        return ServedModel(model, name or model.description.name, version, self._metrics)

    def _list_language_files(self) -> set[File]:
        return {File.at(path) for path in self._root.glob("languages/*.toml")}
