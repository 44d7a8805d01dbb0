"""One client's connection: uvicorn's HTTP protocol, mended where it fails ordinary clients."""

import asyncio
from time import monotonic
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from whytree.http.transport.uploads import STALL_SECONDS

# Keys in a request's ASGI state. Other servers do not set them.
IN_FLIGHT = "whytree.in_flight"  # the server's unanswered requests
DROP_CLIENT = "whytree.drop_client"  # closes the connection at once, freeing what is unsent
SEND_AT_ONCE = "whytree.send_at_once"  # `Connection._send_at_once`

WATCH_SECONDS = 2 * STALL_SECONDS
_JSON_HEAD = (
    b"HTTP/1.1 200 OK\r\ndate: %b\r\ncontent-type: application/json\r\n"
    b"x-request-id: %b\r\ncontent-length: %d\r\n\r\n"
)


class Connection(HttpToolsProtocol):
    """Declines upgrades, notices a lost pipeline, and drops a client that has stopped."""

    _running: RequestResponseCycle | None = None
    _idle_since: float | None = None  # when the last answer ended, if nothing has come since

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        own_state = {
            IN_FLIGHT: self.tasks,
            DROP_CLIENT: self._drop,
            SEND_AT_ONCE: self._send_at_once,
        }
        self.app_state = self.app_state | own_state
        self._watch(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self.app_state = {}
        # uvicorn tells only the last of several pipelined requests, not the one being answered.
        if self._running and not self._running.response_complete:
            self._running.disconnected = True
            self._running.message_event.set()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._idle_since = None
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                data = self._decline_upgrade(data[upgrade.args[0] :])
            except httptools.HttpParserError:
                self._refuse()
                return

    def on_response_complete(self) -> None:
        """Leaves idle clients to `_watch`: uvicorn's timer for each answer is slow to set."""
        if self.transport.is_closing():
            return
        self.flow.resume_reading()
        if self.pipeline:
            self._start_asgi_task(*self.pipeline.pop())
        else:
            self._idle_since = monotonic()

    def _send_at_once(self, request_id: bytes, content: bytes) -> bool:
        """Sends a JSON answer in one write, and returns True; or returns False if it cannot.

        ASGI takes two writes, and checks each header. That costs more than predicting a row.
        """
        cycle = self._running
        if not cycle or cycle.disconnected or not cycle.keep_alive or self.flow.write_paused:
            return False
        ((_, date),) = self.server_state.default_headers
        self.transport.writelines((_JSON_HEAD % (date, request_id, len(content)), content))
        cycle.response_started = cycle.response_complete = True
        self.on_response_complete()
        return True

    def _should_upgrade(self) -> bool:
        """Keeps uvicorn from starting a request that asks to upgrade, since it has no body yet."""
        return True

    def _decline_upgrade(self, rest: bytes) -> bytes:
        """Returns the request without its Upgrade header, for a new parser.

        Java's client and `curl --http2` ask for HTTP/2, and httptools then stops at the headers.
        """
        method = self.parser.get_method()
        if method == b"CONNECT":
            self._refuse()
            return b""
        version = self.parser.get_http_version().encode()
        lines = [b"%b %b HTTP/%b" % (method, self.url, version)]
        lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn's own
        return b"\r\n".join([*lines, b"", rest])

    def _refuse(self) -> None:
        message = "Invalid HTTP request received."
        self.logger.warning(message)
        self.send_400_response(message)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._running = cycle
        HttpToolsProtocol._start_asgi_task(self, cycle, app)

    def _watch(self, before: tuple[object, int] | None) -> None:
        """Closes a connection that has long been idle, and drops one stuck twice at one point."""
        if self._idle_since and monotonic() - self._idle_since > self.timeout_keep_alive:
            self.transport.close()  # once all has been sent, so the watch goes on
        unsent = self.transport.get_write_buffer_size()
        between_requests = self.cycle is None or self.cycle.response_complete
        in_headers = between_requests and self._idle_since is None
        now = (self.cycle, unsent) if unsent or in_headers else None
        if now and now == before:
            self._drop()
        else:
            self._timer = self.loop.call_later(WATCH_SECONDS, self._watch, now)

    def _drop(self) -> None:
        self.logger.warning(
            "Dropped a client that stopped sending its headers or reading its answer."
        )
        self.transport.abort()
