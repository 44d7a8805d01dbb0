"""Reads a request's body within the limits on size and time."""

import asyncio
import time
import zlib
from typing import Any

from litestar.types import Receive

from whytree.errors import LimitError, MalformedError, StalledError, quoted
from whytree.http.settings import INLINE_BODY, MAX_BODY, STALL_SECONDS, UPLOAD_SECONDS
from whytree.http.workload import Workload

_TOO_LARGE = f"A body may be at most {MAX_BODY >> 20} MB, after decompression too. Send the rows in several requests."


class Body:
    """`release` must follow `read`, to give a large body's room in the queue back."""

    __slots__ = ("_held", "_workload")

    def __init__(self, workload: Workload) -> None:
        self._workload, self._held = workload, 0

    async def read(self, headers: dict[bytes, bytes], receive: Receive) -> bytes:
        if int(headers.get(b"content-length", 0)) > MAX_BODY:
            raise LimitError(_TOO_LARGE)
        chunks, size, deadline = [], 0, time.monotonic() + UPLOAD_SECONDS
        while True:
            try:
                async with asyncio.timeout(min(STALL_SECONDS, deadline - time.monotonic())):
                    message: Any = await receive()
            except TimeoutError:
                raise StalledError("The upload stalled or took too long.") from None
            if message["type"] != "http.request":
                raise StalledError("The connection closed during the upload.")
            chunks.append(chunk := message.get("body", b""))
            if (size := size + len(chunk)) > INLINE_BODY:
                self._hold(size)
            if not message.get("more_body"):
                break
        data = b"".join(chunks)
        if (coding := headers.get(b"content-encoding")) and coding.lower() != b"identity":
            data = await self._workload.run(_inflate, data, coding.lower())
            self._hold(len(data))
        return data

    def release(self) -> None:
        if self._held:
            self._workload.release(self._held)

    def _hold(self, size: int) -> None:
        if size > MAX_BODY:
            raise LimitError(_TOO_LARGE)
        self._workload.hold(size - self._held)
        self._held = size


def _inflate(data: bytes, coding: bytes) -> bytes:
    if coding not in (b"gzip", b"deflate"):
        raise MalformedError(f"Content-Encoding must be gzip or deflate, got {quoted(coding.decode('latin-1'))}.")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either header
    try:
        data = inflater.decompress(data, MAX_BODY + 1)
    except zlib.error:
        raise MalformedError(f"The body is not valid {coding.decode()} data.") from None
    if len(data) > MAX_BODY:
        raise LimitError(_TOO_LARGE)
    if not inflater.eof or inflater.unused_data:
        raise MalformedError(f"The body is not one whole {coding.decode()} stream.")
    return data
