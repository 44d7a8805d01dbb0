"""A copy of each model's last good version, which the workers of one service share."""

import hashlib
import logging
import os
from pathlib import Path

from whytree.errors import WriteError
from whytree.serving.metrics import SHARED_FOLDER
from whytree.store.writing import write_whole

log = logging.getLogger("whytree")


class LastGoodCopy:
    """One file: the version's number on a line, and then its model file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, model_folder: Path) -> "LastGoodCopy | None":
        """Returns a model's copy, or None for a lone worker, which has nobody to agree with."""
        if SHARED_FOLDER not in os.environ:
            return None
        key = hashlib.sha256(bytes(model_folder.absolute())).hexdigest()
        return cls(Path(os.environ[SHARED_FOLDER], f"{key}.last-good"))

    def save(self, version: int, content: bytes) -> None:
        try:
            write_whole(self.path, b"%d\n" % version + content)
        except WriteError as error:
            log.warning(f"Cannot share the live version with other workers. {error}")
            self.remove()  # or an older copy could take over

    def read(self) -> tuple[int, bytes]:
        version, _, content = self.path.read_bytes().partition(b"\n")
        return int(version), content

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
