"""What an operator sets."""

from msgspec import Struct


class Settings(Struct, frozen=True, kw_only=True):
    """The options of `whytree serve` that each worker needs."""

    models: str
    api_key: str = ""
    cors_origins: list[str] = []
    allowed_hosts: list[str] = []  # beside local names; with none, any host is answered
    workers: int = 1
