"""Answers that are made whole, such as the rules and the pages, sent within the memory budget."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from litestar.types import ASGIApp

from whytree.http.answer import STREAMING_BYTES, Answer
from whytree.http.body import Uploads
from whytree.http.responses import Stream
from whytree.http.settings import MAX_ROW_BYTES
from whytree.http.workload import Workload


class Documents:
    """Makes one document at a time, since its size is known only once it is made."""

    def __init__(self, workload: Workload, uploads: Uploads) -> None:
        self._workload = workload
        self._uploads = uploads
        self._turn = asyncio.Lock()

    def response(self, make: Callable[[bytes], Answer]) -> ASGIApp:
        """Returns a Litestar response that sends what `make` makes of the request's body."""
        return partial(self._respond, make)

    async def read_body(self, scope: Any, receive: Any, limit: int) -> bytes:
        """Returns a body that is too small to count in the budget."""
        with self._workload.reservation() as reservation:
            return await self._uploads.read(dict(scope["headers"]), receive, reservation, limit)

    async def _respond(self, make: Callable[[bytes], Answer], scope: Any, receive: Any, send: Any) -> None:
        with self._workload.reservation() as reservation:
            body = await self._uploads.read(dict(scope["headers"]), receive, reservation, MAX_ROW_BYTES)
            async with self._turn:
                await reservation.grow(len(body) + STREAMING_BYTES)
                stream = await Stream.prepare(partial(make, body), self._workload.interactive, reservation)
            await stream.send(scope, receive, send)
