"""One version of a model, with everything that answering for it needs."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache, partial
from typing import Any, NamedTuple

from msgspec.json import encode

from whytree.explain.answers import Explanations, Predictions, with_field
from whytree.explain.changes import Changes
from whytree.explain.language import Language, Languages
from whytree.http.batching import TickBatcher
from whytree.http.instances import InstanceReader
from whytree.http.metrics import Metrics, Tally
from whytree.http.settings import MAX_CELLS, MAX_ROWS
from whytree.model.columns import Indexes
from whytree.model.encoder import Batch
from whytree.model.runtime import Model

Render = Callable[[Batch, list[int]], list[bytes]]
CHUNK_BYTES = 2**21
INLINE_WORK = 20_000  # cells and path steps: a few milliseconds


class Question(NamedTuple):
    """What a request asks, apart from its rows."""

    explain: bool = False
    strict: bool = False
    language: str | None = None
    towards: str | None = None
    vary: tuple[str, ...] = ()


class Served:
    def __init__(self, model: Model, name: str, version: int, languages: Languages, metrics: Metrics) -> None:
        self.model, self.card, self.name, self.version = model, model.card, name, version
        self._languages = languages
        self.tally = Tally(metrics, model, name, version)
        width = max(model.encoder.width, len(self.card.target.classes))
        self.max_rows = min(MAX_ROWS, MAX_CELLS // width)
        self.inline_rows = max(1, INLINE_WORK // (width + max(self.card.tree.depths)))
        self.reader = InstanceReader(self.card.columns, self.max_rows)
        start = encode({"model": name, "version": version})[:-1]
        self.openings = start + b',"predictions":[', start + b',"explanations":['
        self.batcher = lru_cache(16)(self._make_batcher)
        self._explanations = cache(partial(Explanations, self.card))
        self._changes = lru_cache(16)(partial(Changes, self.card))

    def language(self, code: str | None) -> Language:
        return self._languages.choose(code or self.card.language)

    def leaves(self, batch: Batch, strict: bool) -> Indexes:
        if strict:
            batch.refuse_unseen()
        leaves = self.model.leaves(batch.matrix)
        self.tally.answered(batch, leaves)
        return leaves

    def renderer(self, question: Question) -> Render:
        if not question.explain:
            return self._predictions
        explanations = self._explanations(self.language(question.language))
        if question.towards is None:
            return explanations
        changes = self._changes(question.towards, question.vary)

        def with_changes(batch: Batch, leaves: list[int]) -> list[bytes]:
            answers = explanations(batch, leaves)
            for row, (values, leaf) in enumerate(zip(batch.matrix.tolist(), leaves, strict=True)):
                found = changes.describe(values, leaf, batch.unseen.get(row, {}), explanations.wording)
                answers[row] = with_field(answers[row], "changes", found)
            return answers

        return with_changes

    def stream(self, body: bytes, question: Question) -> Iterator[tuple[bytes, bool]]:
        """The answer in chunks, each with whether more follow. Any refusal comes before the first."""
        render = self.renderer(question)
        batch = self.model.encoder.encode_rows(self.reader.read(body))
        leaves = self.leaves(batch, question.strict).tolist()
        pieces, held, start, step = [self.openings[question.explain]], 0, 0, 64
        while start < len(leaves):
            text = b",".join(render(batch.part(start, start + step), leaves[start : start + step]))
            pieces += b"," if start else b"", text
            held, start, step = held + len(text), start + step, 1 + CHUNK_BYTES * step // len(text)
            if held >= CHUNK_BYTES and start < len(leaves):
                yield b"".join(pieces), True
                pieces, held = [], 0
        yield b"".join([*pieces, b"]}"]), False

    @cached_property
    def _predictions(self) -> Predictions:
        return Predictions(self.card)

    def _make_batcher(self, question: Question) -> TickBatcher:
        render, encode_rows = self.renderer(question), self.model.encoder.encode_rows

        def answer(cells: list[Any]) -> list[bytes]:
            batch = encode_rows(cells)
            return render(batch, self.leaves(batch, question.strict).tolist())

        return TickBatcher(answer, len(self.card.columns))
