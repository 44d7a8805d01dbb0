"""A request with rows, as it is handed to a door."""

from collections.abc import Callable
from typing import Any

from litestar import Request
from msgspec import Struct

from whytree.http.transport.answer import Answer
from whytree.http.transport.responses import Stream
from whytree.serving.budget import Reservation
from whytree.serving.call import Call
from whytree.serving.limits import INLINE_BODY
from whytree.serving.resources import Resources
from whytree.serving.served_model import ServedModel

AnyRequest = Request[Any, Any, Any]


class RowsRequest(Struct, gc=False):
    """A request that has passed the guard, found its model and finished uploading."""

    served: ServedModel
    call: Call
    headers: dict[bytes, bytes]
    body: bytes
    is_alone: bool  # no other request is in flight, so there is nobody to batch with
    resources: Resources
    reservation: Reservation

    def answer_inline(self, answer: Answer) -> Stream:
        """Starts a small answer on the event loop."""
        return Stream(answer, self.resources.interactive, self.reservation)

    async def answer_off_loop(self, make: Callable[[], Answer], most_rows: int) -> Stream:
        """Waits for the memory that the request will take, and starts its answer on a thread."""
        await self.reservation.grow(self.served.planned_bytes(len(self.body), most_rows))
        is_lone_row = most_rows <= 1 and len(self.body) <= INLINE_BODY
        lane = self.resources.interactive if is_lone_row else self.resources.batches
        return await Stream.prepare(make, lane, self.reservation)
