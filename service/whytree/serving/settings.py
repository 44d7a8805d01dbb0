"""What an operator sets."""

from urllib.parse import quote

from msgspec import Struct


class Settings(Struct, frozen=True, kw_only=True):
    """The options of `whytree serve` that each worker needs."""

    models: str
    api_key: str = ""
    cors_origins: list[str] = []
    allowed_hosts: list[str] = []  # beside local names; with none, any host is answered
    workers: int = 1
    root_path: str = ""  # with a slash at its start, and none at its end
    log_decisions: str = ""
    grpc_addresses: list[str] = []

    @property
    def home(self) -> str:
        """What the pages' links start with. Without a root path they are relative."""
        return f"{quote(self.root_path)}/" if self.root_path else "./"
