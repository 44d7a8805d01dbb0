"""One onnxruntime run for all the small requests of an event-loop tick. Nobody waits for a batch to fill."""

import asyncio
from collections.abc import Callable
from typing import Any


class TickBatcher:
    def __init__(self, answer: Callable[[list[Any]], list[bytes]], cells_per_row: int) -> None:
        self._answer, self._cells_per_row = answer, cells_per_row
        self._waiting: list[tuple[list[Any], asyncio.Future[list[bytes]]]] = []

    def submit(self, cells: list[Any]) -> asyncio.Future[list[bytes]]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._flush)
        future = loop.create_future()
        self._waiting.append((cells, future))
        return future

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._run(waiting)

    def _run(self, waiting: list[tuple[list[Any], asyncio.Future[list[bytes]]]]) -> None:
        joined: list[Any] = []
        for cells, _ in waiting:
            joined += cells
        try:
            answers = self._answer(joined)
        except Exception as error:
            if len(waiting) > 1:  # whoever caused it must fail alone
                for request in waiting:
                    self._run([request])
            elif not waiting[0][1].done():
                waiting[0][1].set_exception(error)
            return
        stop = 0
        for cells, future in waiting:
            start, stop = stop, stop + len(cells) // self._cells_per_row
            if not future.done():
                future.set_result(answers[start:stop])
