"""Runs the application on uvicorn."""

import asyncio
import gc
import ipaddress
import os
import socket
import sys
import tempfile
from contextlib import ExitStack

import msgspec
import uvicorn
from litestar import Litestar
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from whytree.errors import WhytreeError
from whytree.http import logs
from whytree.http.app import create_app
from whytree.http.batching import IN_FLIGHT
from whytree.http.metrics import SHARED_FOLDER
from whytree.http.settings import STALL_SECONDS, Settings

_SETTINGS = "_WHYTREE_SETTINGS"  # how workers get them
GRACE_SECONDS = 25  # for requests in flight, within Kubernetes' default of 30


def serve(settings: Settings, host: str, port: int, no_auth: bool, drain: int) -> None:
    try:
        addresses = {str(info[4][0]) for info in socket.getaddrinfo(host, port)}
    except (OSError, UnicodeError):
        raise WhytreeError(f"--host {host} is not an address or name that this machine knows.") from None
    if not (settings.api_key or no_auth or all(ipaddress.ip_address(a).is_loopback for a in addresses)):
        raise WhytreeError(
            f"Listening on {host} would let other machines in without a key. "
            "Set WHYTREE_API_KEY, or pass --no-auth if something else guards the port."
        )
    os.environ[_SETTINGS] = msgspec.json.encode(settings).decode()
    with ExitStack() as stack:
        if settings.workers > 1:
            gc.enable()
            os.environ[SHARED_FOLDER] = stack.enter_context(tempfile.TemporaryDirectory(prefix="whytree-metrics-"))
        uvicorn.run(
            f"{__name__}:worker_app",
            factory=True,
            host=host,
            port=port,
            workers=settings.workers,
            http=WatchedConnection,
            ws="none",
            log_config=logs.CONFIG,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than proxies keep theirs, so that they close first
            timeout_lame_duck=drain,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )


def worker_app() -> Litestar:
    gc.freeze()  # what was imported stays; models come after, so that a replaced one can be freed
    sys.setswitchinterval(0.001)  # a small request gets the GIL back from a large one sooner
    gc.set_threshold(20_000)  # requests leave no cycles, so most collections would find nothing
    gc.enable()
    return create_app(msgspec.json.decode(os.environ[_SETTINGS], type=Settings))


class WatchedConnection(HttpToolsProtocol):
    """Drops a client that never finishes its headers or stops reading its answer. uvicorn would wait for ever."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app_state[IN_FLIGHT] = self.tasks
        self._watch(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _watch(self, before: tuple[object, int] | None) -> None:
        unsent = self.transport.get_write_buffer_size()
        between_requests = self.cycle is None or self.cycle.response_complete
        stuck = unsent > 0 or (between_requests and self.timeout_keep_alive_task is None)
        now = (self.cycle, unsent) if stuck else None
        if now and now == before:
            self.logger.warning("Dropped a client that stopped sending its headers or reading its answer.")
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(2 * STALL_SECONDS, self._watch, now)
