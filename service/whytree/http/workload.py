"""Heavy work, kept off the event loop in a queue that is bounded in jobs and in bytes."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from whytree.errors import OverloadedError
from whytree.http.settings import QUEUE_BYTES, QUEUE_JOBS

_Result = TypeVar("_Result")
_BUSY = "The server is busy with other large requests. Try again shortly."


class Workload:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "whytree-heavy")  # a second would only fight the first for the GIL
        self._jobs = self._bytes = 0

    async def run(self, work: Callable[[], _Result], size: int = 0) -> _Result:
        with self.place(size):
            return await self.step(work)

    @contextmanager
    def place(self, size: int) -> Iterator[None]:
        """Holds a place in the queue, for a job that takes one `step` or several."""
        if self._jobs >= QUEUE_JOBS:
            raise OverloadedError(_BUSY)
        self.hold(size)
        self._jobs += 1
        try:
            yield
        finally:
            self._jobs -= 1
            self.release(size)

    def step(self, work: Callable[[], _Result]) -> asyncio.Future[_Result]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    def hold(self, size: int) -> None:
        """Uploads count their bytes as they arrive, so that a stalled one cannot reserve room that it never uses."""
        if self._bytes + size > QUEUE_BYTES:
            raise OverloadedError(_BUSY)
        self._bytes += size

    def release(self, size: int) -> None:
        self._bytes -= size
