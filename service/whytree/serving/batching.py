"""Answers the small requests of one event-loop tick together. None waits for a batch to fill."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from whytree.serving.call import FewRows


class _Tick:
    """The requests that have arrived in one tick, and then their rows' answers."""

    __slots__ = ("answers", "requests", "row_count")

    def __init__(self) -> None:
        self.requests: list[FewRows] = []
        self.row_count = 0
        self.answers: list[bytes] | None = None


class TickBatcher:
    """Shares one call of `answer_rows` among requests that ask the same of the same model."""

    def __init__(
        self, answer_rows: Callable[[Sequence[FewRows]], list[bytes]], columns: int
    ) -> None:
        self._answer_rows = answer_rows
        self._columns = columns
        self._tick = _Tick()

    async def answer(self, request: FewRows) -> list[bytes]:
        """Returns the answers to one request's rows."""
        tick = self._tick
        start = tick.row_count
        stop = start + len(request.cells) // self._columns
        tick.requests.append(request)
        tick.row_count = stop
        await asyncio.sleep(0)  # lets the tick's other requests join
        if tick is self._tick:  # the first to wake answers them all
            self._tick = _Tick()
            with suppress(Exception):
                tick.answers = self._answer_rows(tick.requests)
        if tick.answers is None:  # each tries alone, so that only the one at fault fails
            return self._answer_rows([request])
        return tick.answers[start:stop]
