"""What an operator sets, and the limits that they do not."""

from msgspec import Struct

MAX_BODY = 32 * 2**20  # after decompression too
MAX_ROWS = 100_000
MAX_CELLS = 25_000_000  # lowers the row limit for models with over 250 features or classes
MAX_ROW_BYTES = 4 * 2**20
INLINE_BODY = 2**16  # larger requests leave the event loop
STALL_SECONDS = 10  # without a byte
UPLOAD_SECONDS = 120  # in all


class Settings(Struct, frozen=True, kw_only=True):
    models: str
    api_key: str = ""
    cors_origins: list[str] = []
    allowed_hosts: list[str] = []  # beside local names; with none, any host is answered
    workers: int = 1
