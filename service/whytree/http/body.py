"""Reads requests' bodies within the limits on size and time."""

import asyncio
import zlib
from functools import partial
from time import monotonic
from typing import Any

from whytree.errors import LimitError, MalformedError, StalledError, quoted
from whytree.http.settings import INLINE_BODY, MAX_BODY, STALL_SECONDS, UPLOAD_SECONDS
from whytree.http.workload import Workload


class Uploads:
    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        self._deadlines: dict[Any, float] = {}  # by the task that waits for bytes

    async def read(self, headers: dict[bytes, bytes], receive: Any, limit: int = MAX_BODY) -> bytes:
        if int(headers.get(b"content-length", 0)) > limit:
            raise _too_large(limit)
        task: Any = asyncio.current_task()
        chunks, size, held, started = [], 0, 0, monotonic()
        try:
            self._deadlines[task] = started + STALL_SECONDS
            while (message := await receive())["type"] == "http.request":
                chunks.append(chunk := message["body"])
                if (size := size + len(chunk)) > limit:
                    raise _too_large(limit)
                if size > INLINE_BODY:
                    self._workload.hold(size - held)
                    held = size
                if not message["more_body"]:
                    break
                self._deadlines[task] = min(monotonic() + STALL_SECONDS, started + UPLOAD_SECONDS)
            else:
                raise StalledError("The connection closed during the upload.")
        except asyncio.CancelledError:
            if task in self._deadlines:
                raise
            task.uncancel()
            raise StalledError("The upload stalled or took too long.") from None
        finally:
            self._deadlines.pop(task, None)
            if held:
                self._workload.release(held)
        data = b"".join(chunks)
        if (coding := headers.get(b"content-encoding")) and coding.lower() != b"identity":
            return await self._workload.run(partial(_inflate, data, coding.lower(), limit), len(data))
        return data

    async def watch(self) -> None:
        """One sweep for all uploads: a timer for each would cost a tenth of a small request."""
        while True:
            await asyncio.sleep(STALL_SECONDS / 10)
            for task in [task for task, deadline in self._deadlines.items() if deadline < monotonic()]:
                del self._deadlines[task]
                task.cancel()


def _too_large(limit: int) -> LimitError:
    size = f"{limit >> 20} MB" if limit >> 20 else f"{limit >> 10} KB"
    return LimitError(f"This body may be at most {size}, after decompression too. Send less in each request.")


def _inflate(data: bytes, coding: bytes, limit: int) -> bytes:
    if coding not in (b"gzip", b"deflate"):
        raise MalformedError(f"Content-Encoding must be gzip or deflate, got {quoted(coding.decode('latin-1'))}.")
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
