"""What a worker shares among its requests: memory, and threads for slow work."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from whytree.serving.budget import MemoryBudget, Reservation

_Result = TypeVar("_Result")


class Lane:
    """One thread, which takes jobs in turn."""

    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(1, f"whytree-{name}")

    def run(self, job: Callable[[], _Result]) -> asyncio.Future[_Result]:
        return asyncio.get_running_loop().run_in_executor(self._thread, job)


class Resources:
    """A worker's memory budget and its two lanes. More threads would only fight for the GIL."""

    def __init__(self) -> None:
        self._budget = MemoryBudget()
        self.batches = Lane("batches")
        # So that pages, rules and single rows never queue behind a batch.
        self.interactive = Lane("interactive")

    def reservation(self) -> Reservation:
        return Reservation(self._budget)
