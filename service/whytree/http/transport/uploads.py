"""Reads requests' bodies within the limits on size and time."""

import asyncio
import zlib
from functools import partial
from time import monotonic
from typing import Any

from whytree.errors import LimitError, MalformedError, StalledError, quoted
from whytree.serving.budget import Reservation
from whytree.serving.limits import INLINE_BODY, MAX_BODY
from whytree.serving.resources import Resources

STALL_SECONDS = 10  # without a byte
UPLOAD_SECONDS = 120  # in all
_MOST_INFLATION = 1_032  # the highest ratio that deflate can reach


class Uploads:
    """The bodies that are arriving."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._deadlines: dict[Any, float] = {}  # by the task that waits for bytes

    async def read(
        self,
        headers: dict[bytes, bytes],
        receive: Any,
        reservation: Reservation,
        limit: int = MAX_BODY,
    ) -> bytes:
        """Returns the body, decompressed. A large one is counted in the reservation."""
        if int(headers.get(b"content-length", 0)) > limit:
            raise _too_large(limit)
        task: Any = asyncio.current_task()
        chunks = []
        size = 0
        last_deadline = monotonic() + UPLOAD_SECONDS
        try:
            while True:
                self._deadlines[task] = min(monotonic() + STALL_SECONDS, last_deadline)
                message = await receive()
                if message["type"] != "http.request":
                    raise StalledError("The connection closed during the upload.")
                chunks.append(message.get("body", b""))
                size += len(chunks[-1])
                if size > limit:
                    raise _too_large(limit)
                if size > INLINE_BODY:
                    # Bytes count as they arrive, so a stalled upload reserves nothing unused.
                    self._deadlines[task] = last_deadline
                    await reservation.grow(size)
                if not message.get("more_body"):
                    break
        except asyncio.CancelledError:
            if task in self._deadlines:
                raise
            task.uncancel()
            raise StalledError("The upload stalled or took too long.") from None
        finally:
            self._deadlines.pop(task, None)
        body = b"".join(chunks)
        if b"content-encoding" in headers:
            return await self._decompress(
                body, headers[b"content-encoding"].lower(), reservation, limit
            )
        return body

    async def watch(self) -> None:
        """Ends overdue uploads in sweeps: a timer each would cost a tenth of a small request."""
        while True:
            await asyncio.sleep(STALL_SECONDS / 10)
            overdue = [task for task, deadline in self._deadlines.items() if deadline < monotonic()]
            for task in overdue:
                del self._deadlines[task]
                task.cancel()

    async def _decompress(
        self, body: bytes, coding: bytes, reservation: Reservation, limit: int
    ) -> bytes:
        if coding in (b"", b"identity"):
            return body
        await reservation.grow(len(body) + min(limit, _MOST_INFLATION * len(body)))
        lane = self._resources.batches if len(body) > INLINE_BODY else self._resources.interactive
        body = await lane.run(partial(_inflate, body, coding, limit))
        reservation.resize(len(body))
        return body


def _too_large(limit: int) -> LimitError:
    size = f"{limit >> 20} MB" if limit >> 20 else f"{limit >> 10} KB"
    return LimitError(
        f"This body may be at most {size}, after decompression too. Send less in each request."
    )


def _inflate(data: bytes, coding: bytes, limit: int) -> bytes:
    """Decompresses a gzip or deflate stream, stopping at the limit."""
    if coding not in (b"gzip", b"deflate"):
        raise MalformedError(
            f"Content-Encoding must be gzip or deflate, got {quoted(coding.decode('latin-1'))}."
        )
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either header
    try:
        data = inflater.decompress(data, limit + 1)
    except zlib.error:
        raise MalformedError(f"The body is not valid {coding.decode()} data.") from None
    if len(data) > limit:
        raise _too_large(limit)
    if not inflater.eof or inflater.unused_data:
        raise MalformedError(f"The body is not one whole {coding.decode()} stream.")
    return data
