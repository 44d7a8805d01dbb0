"""The memory that large requests may hold between them."""

import asyncio
from collections.abc import Callable
from time import monotonic

from whytree.errors import OverloadedError

BUDGET_BYTES = 160 * 2**20
MOST_WAITING = 256  # requests
WAIT_SECONDS = 30
PATIENCE_SECONDS = 3  # for a client to take a chunk of its answer, while others wait for memory
_POLL_SECONDS = 0.02


class MemoryBudget:
    """Shares out memory, and makes a request wait until there is room for it.

    One request at a time may go over the budget. Without that, requests that each hold a part of
    what they need could wait for each other for ever.
    """

    def __init__(self) -> None:
        self._reservations: set[Reservation] = set()
        self._overdrawn: Reservation | None = None
        self._waiting = 0

    async def grow(self, reservation: "Reservation", size: int) -> None:
        """Raises a reservation to `size` once there is room, or refuses the request."""
        if not self._admit(reservation, size):
            await self._wait_for_room(reservation, size)
        self.resize(reservation, size)

    def resize(self, reservation: "Reservation", size: int) -> None:
        """Records what a request now holds, without waiting."""
        reservation.size = size
        if size:
            self._reservations.add(reservation)
        else:
            self._reservations.discard(reservation)
        if reservation is self._overdrawn and self._fits(reservation, size):
            self._overdrawn = None

    async def _wait_for_room(self, reservation: "Reservation", size: int) -> None:
        deadline = monotonic() + WAIT_SECONDS
        self._waiting += 1
        try:
            while not self._admit(reservation, size):
                if self._waiting > MOST_WAITING or monotonic() > deadline:
                    raise OverloadedError(
                        "The server is busy with large requests. Try again shortly."
                    )
                self._drop_stalled_clients()
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._waiting -= 1

    def _admit(self, reservation: "Reservation", size: int) -> bool:
        if self._fits(reservation, size):
            return True
        self._overdrawn = self._overdrawn or reservation
        return self._overdrawn is reservation

    def _fits(self, reservation: "Reservation", size: int) -> bool:
        # A request takes at most half of what is free, which leaves room for smaller ones.
        others = self._reservations - {reservation, self._overdrawn}
        free = BUDGET_BYTES - sum(other.size for other in others)
        return size == 0 or size <= free / 2

    def _drop_stalled_clients(self) -> None:
        for reservation in list(self._reservations):
            if reservation.stall and monotonic() - reservation.stall.since > PATIENCE_SECONDS:
                reservation.stall.drop_client()
                reservation.stall = None


class Stall:
    """A wait for a client to read, and the way to end it."""

    def __init__(self, drop_client: Callable[[], None]) -> None:
        self.since = monotonic()
        self.drop_client = drop_client


class Reservation:
    """One request's share of the budget, in bytes."""

    __slots__ = ("_budget", "size", "stall")

    def __init__(self, budget: MemoryBudget) -> None:
        self._budget = budget
        self.size = 0
        self.stall: Stall | None = None

    async def grow(self, size: int) -> None:
        await self._budget.grow(self, size)

    def resize(self, size: int) -> None:
        self._budget.resize(self, size)

    def __enter__(self) -> "Reservation":
        return self

    def __exit__(self, *_: object) -> None:
        if self.size:
            self.resize(0)
