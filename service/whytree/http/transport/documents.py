"""Sends the answers that have no rows, such as rules and pages, within the memory budget."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from litestar.types import ASGIApp

from whytree.http.transport.answer import Answer
from whytree.http.transport.responses import Stream
from whytree.http.transport.uploads import Uploads
from whytree.serving.limits import MAX_ROW_BYTES, STREAMING_BYTES
from whytree.serving.resources import Resources


class Documents:
    """Makes one document at a time, since its size is known only once it is made."""

    def __init__(self, resources: Resources, uploads: Uploads) -> None:
        self._resources = resources
        self._uploads = uploads
        self._turn = asyncio.Lock()

    def response(self, make: Callable[[bytes], Answer]) -> ASGIApp:
        """Returns a Litestar response that sends what `make` makes of the request's body."""
        return partial(self._respond, make)

    async def read_body(self, scope: Any, receive: Any, limit: int) -> bytes:
        """Returns a body that is too small to count in the budget."""
        with self._resources.reservation() as reservation:
            return await self._uploads.read(dict(scope["headers"]), receive, reservation, limit)

    async def _respond(
        self, make: Callable[[bytes], Answer], scope: Any, receive: Any, send: Any
    ) -> None:
        with self._resources.reservation() as reservation:
            body = await self._uploads.read(
                dict(scope["headers"]), receive, reservation, MAX_ROW_BYTES
            )
            async with self._turn:
                await reservation.grow(len(body) + STREAMING_BYTES)
                stream = await Stream.prepare(
                    partial(make, body), self._resources.interactive, reservation
                )
            await stream.send(scope, receive, send, [])
