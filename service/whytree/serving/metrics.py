"""Prometheus metrics. A request only leaves a note; notes are counted in bulk a moment later."""

import asyncio
import collections
import os

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from whytree.model.description import ModelDescription
from whytree.results.predictions import Predictions

DELAY_SECONDS = 0.05  # until notes are counted
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"  # the variable that names the workers' common folder
_LARGEST_NOTED_CELLS = 5_000
_DURATION_BUCKETS = (0.0002, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    """A worker's counters, each by model and version."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._with_notes: set[ModelMetrics] = set()
        self.requests = self._counter("requests", "Inference requests, failed ones too.", "route")
        self.errors = self._counter("errors", "Refused or failed requests, on any route.", "status")
        self.rows = self._counter("rows", "Rows answered.")
        self.predictions = self._counter(
            "predictions", "Rows answered, by predicted class.", "class"
        )
        self.missing = self._counter("missing_values", "Missing values in answered rows.", "column")
        self.unseen = self._counter(
            "unseen_values", "Categories never seen in training, in answered rows.", "column"
        )
        self.durations = Histogram(
            "whytree_request_duration_seconds",
            "Time from a request's headers to its answer.",
            ("model", "version", "route"),
            buckets=_DURATION_BUCKETS,
            registry=self._registry,
        )

    def count_soon(self, model: "ModelMetrics") -> None:
        """Makes sure that a model's notes are counted within DELAY_SECONDS."""
        if not self._with_notes:
            asyncio.get_running_loop().call_later(DELAY_SECONDS, self.count_now)
        self._with_notes.add(model)

    def count_now(self) -> None:
        """Counts every waiting note."""
        while self._with_notes:
            self._with_notes.pop().count_notes()

    async def expose(self) -> bytes:
        """Returns the totals of all workers, in Prometheus' text format."""
        self.count_now()
        registry = self._registry
        if SHARED_FOLDER in os.environ:
            await asyncio.sleep(2 * DELAY_SECONDS)  # so that the other workers' notes are in
            registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return await asyncio.to_thread(generate_latest, registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        all_labels = ("model", "version", *labels)
        return Counter(f"whytree_{name}", meaning, all_labels, registry=self._registry)


class ModelMetrics:
    """One model version's notes of requests and rows."""

    def __init__(
        self, metrics: Metrics, description: ModelDescription, name: str, version: int
    ) -> None:
        self.labels = (name, str(version))
        self._metrics = metrics
        self._description = description
        self._durations: dict[str, list[float]] = {}  # by route
        self._batches: collections.deque[Predictions] = collections.deque()

    def note_request(self, route: str, seconds: float) -> None:
        """Notes a finished request. Call it on the event loop."""
        if not self._durations:
            self._metrics.count_soon(self)
        self._durations.setdefault(route, []).append(seconds)

    def note_rows(self, predictions: Predictions) -> None:
        """Notes answered rows, from any thread. They are counted with the next request."""
        if predictions.rows.matrix.size > _LARGEST_NOTED_CELLS:
            self._count_rows([predictions])  # now, so that its memory is not kept
        else:
            self._batches.append(predictions)

    def count_notes(self) -> None:
        """Adds the notes to the counters."""
        by_route = self._durations
        self._durations = {}
        for route, durations in by_route.items():
            self._metrics.requests.labels(*self.labels, route).inc(len(durations))
            observe = self._metrics.durations.labels(*self.labels, route).observe
            for seconds in durations:
                observe(seconds)
        if self._batches:
            self._count_rows([self._batches.popleft() for _ in range(len(self._batches))])

    def _count_rows(self, batches: list[Predictions]) -> None:
        metrics = self._metrics
        answered = Predictions.joined(batches)
        metrics.rows.labels(*self.labels).inc(len(answered))

        class_counts = np.bincount(answered.outcomes).tolist()
        classes = self._description.target.keys
        self._add(metrics.predictions, dict(zip(classes, class_counts, strict=False)))

        blank = np.isnan(answered.rows.matrix)
        if blank.any():
            blank_counts = blank.sum(axis=0).tolist()
            columns = self._description.by_name
            self._add(metrics.missing, dict(zip(columns, blank_counts, strict=False)))

        self._add(metrics.unseen, answered.rows.count_unseen())

    def _add(self, counter: Counter, counts: dict[str, int]) -> None:
        for label, count in counts.items():
            if count:
                counter.labels(*self.labels, label).inc(count)
