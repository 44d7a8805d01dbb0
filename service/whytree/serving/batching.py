"""One onnxruntime run for all the small requests of an event-loop tick. Nobody waits for a batch to fill."""

import asyncio
from collections.abc import Callable
from typing import Any


class _Tick:
    __slots__ = ("answers", "cells")

    def __init__(self) -> None:
        self.cells: list[Any] = []
        self.answers: list[bytes] | None = None


class TickBatcher:
    def __init__(self, answer: Callable[[list[Any]], list[bytes]], cells_per_row: int) -> None:
        self._answer, self._cells_per_row = answer, cells_per_row
        self._tick = _Tick()

    async def answer(self, cells: list[Any], alone: bool) -> list[bytes]:
        if alone:
            return self._answer(cells)
        tick = self._tick
        start = len(tick.cells) // self._cells_per_row
        tick.cells += cells
        await asyncio.sleep(
            0
        )  # lets the tick's other requests join; the first to wake runs them all
        if tick is self._tick:
            self._tick = _Tick()
            try:
                tick.answers = self._answer(tick.cells)
            except Exception:
                tick.answers = None
        if tick.answers is None:  # each tries alone, so that only the one at fault fails
            return self._answer(cells)
        return tick.answers[start : start + len(cells) // self._cells_per_row]
