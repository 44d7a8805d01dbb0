"""Prometheus metrics. Requests only jot things down; they are counted up in bulk a moment later."""

import asyncio
import os
from collections import deque

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from whytree.encoding.encoder import EncodedRows
from whytree.inference.model import Model
from whytree.model.columns import Indexes

DELAY = 0.05  # seconds until jottings are counted
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.0002, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._due: set[Tally] = set()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(
                f"whytree_{name}", meaning, ("model", "version", *labels), registry=self._registry
            )

        self.requests = counter("requests", "Inference requests, failed ones too.", "route")
        self.errors = counter("errors", "Refused or failed requests, on any route.", "status")
        self.rows = counter("rows", "Rows answered.")
        self.predictions = counter("predictions", "Rows answered, by predicted class.", "class")
        self.missing = counter("missing_values", "Missing values in answered rows.", "column")
        self.unseen = counter(
            "unseen_values", "Categories never seen in training, in answered rows.", "column"
        )
        self.seconds = Histogram(
            "whytree_request_duration_seconds",
            "Time from a request's headers to its answer.",
            ("model", "version", "route"),
            buckets=_BUCKETS,
            registry=self._registry,
        )

    def count_soon(self, tally: "Tally") -> None:
        if not self._due:
            asyncio.get_running_loop().call_later(DELAY, self.count_now)
        self._due.add(tally)

    def count_now(self) -> None:
        while self._due:
            self._due.pop().count()

    async def expose(self) -> bytes:
        self.count_now()
        if SHARED_FOLDER not in os.environ:
            return await asyncio.to_thread(generate_latest, self._registry)
        await asyncio.sleep(2 * DELAY)  # so that the other workers' jottings are in
        multiprocess.MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
        return await asyncio.to_thread(generate_latest, registry)


class Tally:
    """One model version's jottings."""

    def __init__(self, metrics: Metrics, model: Model, name: str, version: int) -> None:
        self._metrics, self._model, self.labels = metrics, model, (name, str(version))
        self._requests: dict[str, list[float]] = {}
        self._batches: deque[tuple[EncodedRows, Indexes]] = deque()

    def request(self, route: str, seconds: float) -> None:
        if not self._requests:
            self._metrics.count_soon(self)
        self._requests.setdefault(route, []).append(seconds)

    def answered(self, batch: EncodedRows, leaves: Indexes) -> None:
        """A large batch is counted at once, on its own thread, so that it is not kept."""
        if batch.matrix.size > 5_000:
            self._count_rows([(batch, leaves)])
        else:
            self._batches.append((batch, leaves))

    def count(self) -> None:
        requests, self._requests = self._requests, {}
        for route, durations in requests.items():
            self._metrics.requests.labels(*self.labels, route).inc(len(durations))
            observe = self._metrics.seconds.labels(*self.labels, route).observe
            for seconds in durations:
                observe(seconds)
        if self._batches:
            self._count_rows([self._batches.popleft() for _ in range(len(self._batches))])

    def _count_rows(self, batches: list[tuple[EncodedRows, Indexes]]) -> None:
        metrics, description = self._metrics, self._model.description
        leaves = np.concatenate([leaves for _, leaves in batches])
        metrics.rows.labels(*self.labels).inc(len(leaves))
        blank = np.isnan(
            np.concatenate([b.matrix for b, _ in batches])
            if len(batches) > 1
            else batches[0][0].matrix
        )
        unseen: dict[str, int] = {}
        for batch, _ in batches:
            for cells in batch.unseen.values():
                for name in cells:
                    unseen[name] = unseen.get(name, 0) + 1
        for counter, counts in (
            (
                metrics.predictions,
                zip(
                    description.target.keys, np.bincount(self._model.outcomes[leaves]), strict=False
                ),
            ),
            (
                metrics.missing,
                zip(description.by_name, blank.sum(axis=0) if blank.any() else (), strict=False),
            ),
            (metrics.unseen, unseen.items()),
        ):
            for label, count in counts:
                if count:
                    counter.labels(*self.labels, label).inc(int(count))
