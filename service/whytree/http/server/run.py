"""Runs the application on uvicorn."""

import gc
import multiprocessing
import os
import socket
import sys
import tempfile
import threading
from contextlib import ExitStack
from multiprocessing.process import BaseProcess

import msgspec
import uvicorn
from litestar import Litestar

from whytree.errors import WhytreeError
from whytree.http.access import is_loopback
from whytree.http.app import create_app
from whytree.http.server import logs
from whytree.http.server.connection import Connection
from whytree.http.settings import Settings
from whytree.serving.metrics import SHARED_FOLDER

_SETTINGS = "_WHYTREE_SETTINGS"  # how workers get them
GRACE_SECONDS = 25  # for requests in flight, within Kubernetes' default of 30


def serve(settings: Settings, host: str, port: int, no_auth: bool, drain: int) -> None:
    try:
        addresses = {str(info[4][0]) for info in socket.getaddrinfo(host, port)}
    except (OSError, UnicodeError):
        raise WhytreeError(
            f"--host {host} is not an address or name that this machine knows."
        ) from None
    if not settings.api_key and not no_auth:
        if not all(map(is_loopback, addresses)):
            raise WhytreeError(
                f"Listening on {host} would let other machines in without a key. "
                "Set WHYTREE_API_KEY, or pass --no-auth if something else guards the port."
            )
        # Only the Host check keeps web pages out of a keyless service, and any name switches it on.
        settings = msgspec.structs.replace(settings, allowed_hosts=[host, *settings.allowed_hosts])
    os.environ[_SETTINGS] = msgspec.json.encode(settings).decode()
    with ExitStack() as stack:
        if settings.workers > 1:
            gc.enable()
            os.environ[SHARED_FOLDER] = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="whytree-metrics-")
            )
        uvicorn.run(
            f"{__name__}:worker_app",
            factory=True,
            host=host,
            port=port,
            workers=settings.workers,
            http=Connection,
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
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_with_parent, args=[parent], daemon=True).start()
    gc.freeze()  # what was imported stays; models come after, so that a replaced one can be freed
    sys.setswitchinterval(0.001)  # a small request gets the GIL back from a large one sooner
    gc.set_threshold(20_000)  # requests leave no cycles, so most collections would find nothing
    gc.enable()
    return create_app(msgspec.json.decode(os.environ[_SETTINGS], type=Settings))


def _stop_with_parent(parent: BaseProcess) -> None:
    """Stops this worker once its parent is gone. After a kill it would otherwise hold the port for ever."""
    parent.join()
    os._exit(1)  # without draining, which would keep a new service from starting
