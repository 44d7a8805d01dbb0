"""Runs the application on uvicorn, with gRPC beside it if asked, in one process or several."""

import errno
import gc
import multiprocessing
import os
import secrets
import socket
import sys
import tempfile
import threading
from contextlib import ExitStack
from importlib.util import find_spec
from multiprocessing.process import BaseProcess

import msgspec
import uvicorn
from litestar import Litestar

from whytree.errors import MissingExtraError, WhytreeError, how_to_install
from whytree.http.access import is_loopback
from whytree.http.app import create_app
from whytree.http.pages.receipts import SHARED_SECRET
from whytree.http.transport.connection import Connection
from whytree.serving import logs
from whytree.serving.limits import GRACE_SECONDS, STREAMING_BYTES
from whytree.serving.metrics import SHARED_FOLDER
from whytree.serving.settings import Settings

KEEP_ALIVE_SECONDS = 75  # at least: longer than proxies keep theirs, so that they close first
_SETTINGS_VARIABLE = "_WHYTREE_SETTINGS"  # how workers get them


def serve(
    settings: Settings, host: str, port: int, no_auth: bool, drain: int, grpc_port: int | None
) -> None:
    """Serves until the process is stopped."""
    addresses = _addresses(host, port)
    is_local = all(map(is_loopback, addresses))
    if not settings.api_key and not no_auth:
        if not is_local:
            raise WhytreeError(
                f"Listening on {host} would let other machines in without a key. "
                "Set WHYTREE_API_KEY, or pass --no-auth if something else guards the port."
            )
        # Only the Host check keeps web pages out of a keyless service, and any name switches it on.
        settings = msgspec.structs.replace(settings, allowed_hosts=[host, *settings.allowed_hosts])
    if grpc_port is not None:
        grpc_addresses = _grpc_addresses(addresses, grpc_port, port)
        settings = msgspec.structs.replace(settings, grpc_addresses=grpc_addresses)
    os.environ[_SETTINGS_VARIABLE] = msgspec.json.encode(settings).decode()

    with ExitStack() as stack:
        if settings.workers > 1:
            gc.enable()
            shared_folder = tempfile.TemporaryDirectory(prefix="whytree-workers-")
            os.environ[SHARED_FOLDER] = stack.enter_context(shared_folder)
            os.environ[SHARED_SECRET] = secrets.token_hex()
        uvicorn.run(
            f"{__name__}:start_worker",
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
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_lame_duck=drain,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )


def start_worker() -> Litestar:
    """Tunes this process for serving, and returns its application."""
    parent = multiprocessing.parent_process()
    if parent:
        threading.Thread(target=_end_with_parent, args=[parent], daemon=True).start()
    settings = msgspec.json.decode(os.environ[_SETTINGS_VARIABLE], type=Settings)
    other_doors = []
    if settings.grpc_addresses:
        from whytree.grpc.server import serving_grpc

        other_doors.append(serving_grpc)
    gc.freeze()  # what was imported stays; models come after, so that a replaced one can be freed
    sys.setswitchinterval(0.001)  # a small request gets the GIL back from a large one sooner
    gc.set_threshold(20_000)  # requests leave no cycles, so most collections would find nothing
    gc.enable()
    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise it hands
    # each answer's memory back to the system, and the next answer faults it in again.
    bytes(STREAMING_BYTES)
    return create_app(settings, other_doors)


def _addresses(host: str, port: int) -> set[str]:
    """Returns the addresses that listening on a host would bind."""
    try:
        return {str(address[0]) for *_, address in socket.getaddrinfo(host, port)}
    except (OSError, UnicodeError):
        problem = f"--host {host} is not an address or name that this machine knows."
        raise WhytreeError(problem) from None


def _grpc_addresses(addresses: set[str], port: int, http_port: int) -> list[str]:
    """Returns where gRPC listens, once it is sure that it can."""
    if not all(map(find_spec, ("grpc", "grpc_health", "open_inference"))):
        raise MissingExtraError(f"--grpc-port needs the grpc extra. {how_to_install('grpc')}")
    if port == http_port:
        raise WhytreeError("--grpc-port must differ from --port.")
    usable = []
    for address in sorted(addresses):
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        try:
            # Workers share the port, so they would share it with a stranger's service too.
            socket.create_server((address, port), family=family).close()
        except OSError as error:
            if error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT) and len(addresses) > 1:
                continue  # such as localhost's ::1 on a machine without IPv6
            problem = os.strerror(error.errno or 0)
            raise WhytreeError(f"Cannot listen on --grpc-port {port}: {problem}.") from None
        usable.append(f"[{address}]:{port}" if family == socket.AF_INET6 else f"{address}:{port}")
    return usable


def _end_with_parent(parent: BaseProcess) -> None:
    """Ends this worker once its parent has been killed, or it would hold the port for ever."""
    parent.join()
    os._exit(1)  # without draining, which would keep a new service from starting
