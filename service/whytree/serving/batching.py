"""Answers the small requests of one event-loop tick together. None waits for a batch to fill."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from whytree.encoding.cells import RowCells

_Answer = TypeVar("_Answer")


class _Tick(Generic[_Answer]):
    """The rows that have arrived in one tick, and then their answers."""

    __slots__ = ("answers", "cells")

    def __init__(self) -> None:
        self.cells: list[Any] = []
        self.answers: list[_Answer] | None = None


class TickBatcher(Generic[_Answer]):
    """Shares one call of `answer_rows` among requests that ask the same of the same model."""

    def __init__(self, answer_rows: Callable[[RowCells], list[_Answer]], columns: int) -> None:
        self._answer_rows = answer_rows
        self._columns = columns
        self._tick = _Tick[_Answer]()

    async def answer(self, rows: RowCells) -> list[_Answer]:
        """Returns the answers to one request's rows."""
        tick = self._tick
        first_row = len(tick.cells) // self._columns
        tick.cells += rows.cells
        await asyncio.sleep(0)  # lets the tick's other requests join
        if tick is self._tick:  # the first to wake answers them all
            self._tick = _Tick()
            with suppress(Exception):
                tick.answers = self._answer_rows(RowCells(tick.cells))
        if tick.answers is None:  # each tries alone, so that only the one at fault fails
            return self._answer_rows(rows)
        return tick.answers[first_row : first_row + len(rows.cells) // self._columns]
