"""Sends answers over ASGI: small ones whole, and large ones at the pace of their reader."""

import asyncio
from collections.abc import Callable
from typing import Any

from whytree.http.transport.answer import Answer, Headers
from whytree.http.transport.connection import DROP_CLIENT
from whytree.serving.budget import Reservation, Stall
from whytree.serving.limits import STREAMING_BYTES
from whytree.serving.resources import Lane


async def send_whole(send: Any, headers: Headers, content: bytes, status: int = 200) -> None:
    """Sends a small answer in one piece."""
    headers.append((b"content-length", b"%d" % len(content)))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": content})


class Stream:
    """An answer on its way to a client. Each chunk is made once the one before has been taken."""

    def __init__(self, answer: Answer, lane: Lane, reservation: Reservation) -> None:
        self._answer = answer
        self._lane = lane
        self._reservation = reservation
        self._chunk, self._more = answer.next_chunk()

    @classmethod
    async def prepare(
        cls, make: Callable[[], Answer], lane: Lane, reservation: Reservation
    ) -> "Stream":
        """Makes the answer and its first chunk on the lane, and gives back unused memory."""
        stream = await lane.run(lambda: cls(make(), lane, reservation))
        # A single row's explanation can be longer than a chunk.
        streaming_bytes = max(STREAMING_BYTES, 2 * len(stream._chunk))
        reservation.resize(stream._answer.held_bytes + streaming_bytes)
        return stream

    async def send(self, scope: Any, receive: Any, send: Any, more_headers: Headers) -> None:
        """Sends the answer, until it ends or the client leaves."""
        headers = self._answer.headers + more_headers
        length = self._answer.length if self._more else len(self._chunk)
        if length is not None:
            headers.append((b"content-length", b"%d" % length))
        drop_client = scope.get("state", {}).get(DROP_CLIENT)

        async def send_patiently(message: dict[str, Any]) -> None:
            """Sends a message. While it waits, the budget may drop the client."""
            self._reservation.stall = drop_client and Stall(drop_client)
            await send(message)
            self._reservation.stall = None

        await send_patiently(
            {"type": "http.response.start", "status": self._answer.status, "headers": headers}
        )
        await send_patiently(self._body())
        if not self._more:
            return
        client_left = asyncio.ensure_future(_disconnection(receive))
        try:
            while self._more and not client_left.done():
                self._chunk, self._more = await self._lane.run(self._answer.next_chunk)
                await send_patiently(self._body())
        finally:
            client_left.cancel()

    def _body(self) -> dict[str, Any]:
        return {"type": "http.response.body", "body": self._chunk, "more_body": self._more}


async def _disconnection(receive: Any) -> None:
    """Returns once the client has gone."""
    while (await receive())["type"] != "http.disconnect":
        pass
