"""One worker's service: all that its doors share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from whytree.errors import OverloadedError
from whytree.serving.call import Call, request_id
from whytree.serving.decision_log.folder import LogFolder
from whytree.serving.key import Key
from whytree.serving.live.registry import Registry
from whytree.serving.metrics import Metrics
from whytree.serving.resources import Resources
from whytree.serving.settings import Settings
from whytree.serving.tracing import tracer_if_asked


class Service:
    """The models, the key, the memory budget, and the observers."""

    def __init__(self, settings: Settings) -> None:
        """Loads the folder's models."""
        self.settings = settings
        self.key = Key(settings.api_key) if settings.api_key else None
        self.metrics = Metrics()
        self.resources = Resources()
        self.tracer = tracer_if_asked()
        self.log = LogFolder(Path(settings.log_decisions)) if settings.log_decisions else None
        self.registry = Registry(Path(settings.models), self.metrics)
        self.registry.refresh()
        self.registry.log_foreign_files()

    def new_call(self, given_id: bytes | None) -> Call:
        """Returns a request's call, with the id that the client sent or else a new one."""
        return Call(id=request_id(given_id), has_own_id=bool(given_id), log=self.log)

    def why_not_ready(self) -> str | None:
        """Returns why requests would be refused now, or None if they would not."""
        if not self.registry.live:
            return "No model is loaded."
        return self.log.problem if self.log else None

    def check_ready(self) -> None:
        """Raises OverloadedError if requests would be refused now."""
        problem = self.why_not_ready()
        if problem:
            raise OverloadedError(problem)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Keeps watch on the folders while the context lasts, and then leaves nothing unsent."""
        watchers = [asyncio.create_task(self.registry.watch())]
        if self.log:
            watchers.append(asyncio.create_task(self.log.watch()))
        yield
        for watcher in watchers:
            watcher.cancel()
        self.metrics.count_now()
        if self.log:
            self.log.check()
        if self.tracer:
            self.tracer.close()
