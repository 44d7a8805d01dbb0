"""One version of a model, with everything that answering for it needs."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

from msgspec.json import encode

from whytree.encoding.encoder import EncodedRows
from whytree.errors import InputError
from whytree.explain.changes import Changes
from whytree.explain.language import Language, Languages
from whytree.http.json_api.instances import InstanceReader
from whytree.http.settings import MAX_CELLS, MAX_ROWS
from whytree.http.transport.answer import CHUNK_BYTES, STREAMING_BYTES, Answer
from whytree.inference.model import Model
from whytree.model.columns import Indexes
from whytree.render.answers import (
    Explanations,
    Predictions,
    longest_explanation,
    longest_prediction,
    with_field,
)
from whytree.serving.batching import TickBatcher
from whytree.serving.metrics import Metrics, Tally

Render = Callable[[EncodedRows, list[int]], list[bytes]]
INLINE_WORK = 20_000  # cells and path steps: a few milliseconds
PART_CELLS = 2_000_000  # a request with more is encoded a part at a time


class Part(NamedTuple):
    """Some of a request's rows, not yet encoded."""

    first_row: int
    encode: Callable[[], EncodedRows]


class Question(NamedTuple):
    """What a request asks, apart from its rows."""

    explain: bool = False
    strict: bool = False
    language: str | None = None
    towards: str | None = None
    vary: tuple[str, ...] = ()


class ServedModel:
    def __init__(
        self, model: Model, name: str, version: int, languages: Languages, metrics: Metrics
    ) -> None:
        self.model, self.description, self.name, self.version = (
            model,
            model.description,
            name,
            version,
        )
        self._languages = languages
        self.tally = Tally(metrics, model, name, version)
        width = max(model.encoder.width, len(self.description.target.classes))
        self.max_rows = min(MAX_ROWS, MAX_CELLS // width)
        inline_rows = max(1, INLINE_WORK // (width + max(self.description.tree.depths)))
        self.part_rows = max(1, PART_CELLS // model.encoder.width)
        # By whether the question is to explain.
        self.chunk_rows = [
            max(1, CHUNK_BYTES // size(self.description))
            for size in (longest_prediction, longest_explanation)
        ]
        self.light_rows = [min(inline_rows, rows) for rows in self.chunk_rows]
        self.reader = InstanceReader(self.description.columns, self.max_rows)
        start = encode({"model": name, "version": version})[:-1]
        self.openings = start + b',"predictions":[', start + b',"explanations":['
        self.batcher = lru_cache(16)(self._make_batcher)
        self._explanations = cache(partial(Explanations, self.description))
        self._changes = lru_cache(16)(partial(Changes, self.description))

    def language(self, code: str | None) -> Language:
        return self._languages.choose(code or self.description.language)

    def leaves(self, batch: EncodedRows, strict: bool) -> Indexes:
        leaves = self._find_leaves(batch, strict)
        self.tally.answered(batch, leaves)
        return leaves

    def planned_bytes(self, body_bytes: int, rows: int) -> int:
        """Returns the most memory that working on a request can take."""
        matrix_bytes = 8 * min(rows, 2 * self.part_rows) * self.model.encoder.width
        return 8 * body_bytes + matrix_bytes + STREAMING_BYTES  # a short cell is 8 times its JSON

    def leaves_in_parts(
        self, parts: Sequence[Part], question: Question, body_bytes: int
    ) -> tuple[Iterator[tuple[EncodedRows, Indexes]], int]:
        """Returns each part's rows and leaves, and the memory held until they have been taken.

        Every part is checked first, so that a refusal comes before any of the answer. Encoded rows
        can be far larger than their request, and those past an allowance are encoded again later.
        """
        kept: deque[tuple[EncodedRows, Indexes]] = deque()
        kept_bytes = largest = 0
        put_off: list[Part] = []
        for part in parts:
            batch, leaves = self._predict_part(part, question)
            size = batch.nbytes + leaves.nbytes
            largest = max(largest, size)
            if kept and (put_off or kept_bytes + size > 8 * PART_CELLS + 2 * body_bytes):
                put_off.append(part)
            else:
                kept.append((batch, leaves))
                kept_bytes += size
        held_bytes = max(kept_bytes, largest) + (body_bytes if put_off else 0)
        return self._in_turn(kept, put_off, question), held_bytes

    def _in_turn(
        self, kept: deque[tuple[EncodedRows, Indexes]], put_off: list[Part], question: Question
    ) -> Iterator[tuple[EncodedRows, Indexes]]:
        ready = (kept.popleft() for _ in range(len(kept)))
        later = (self._predict_part(part, question) for part in put_off)
        for batch, leaves in chain(ready, later):
            self.tally.answered(batch, leaves)
            yield batch, leaves

    def _predict_part(self, part: Part, question: Question) -> tuple[EncodedRows, Indexes]:
        try:
            batch = part.encode()
            leaves = self._find_leaves(batch, question.strict)
        except InputError as error:
            raise error if error.row is None else error.at(part.first_row + error.row) from None
        columns = len(self.description.columns)
        if (
            not question.explain and self.model.encoder.width > columns
        ):  # only reasons need the words
            batch = EncodedRows(batch.matrix[:, :columns].copy(), batch.unseen)
        return batch, leaves

    def _find_leaves(self, batch: EncodedRows, strict: bool) -> Indexes:
        if strict:
            batch.refuse_unseen()
        return self.model.leaves(batch.matrix)

    def renderer(self, question: Question) -> Render:
        if not question.explain:
            return self._predictions
        explanations = self._explanations(self.language(question.language))
        if question.towards is None:
            return explanations
        changes = self._changes(question.towards, question.vary)

        def with_changes(batch: EncodedRows, leaves: list[int]) -> list[bytes]:
            answers = explanations(batch, leaves)
            for row, (values, leaf) in enumerate(zip(batch.matrix.tolist(), leaves, strict=True)):
                found = changes.describe(
                    values, leaf, batch.unseen.get(row, {}), explanations.wording
                )
                answers[row] = with_field(answers[row], "changes", found)
            return answers

        return with_changes

    def answer(self, body: bytes, question: Question) -> Answer:
        """Returns the answer to a JSON request of any size."""
        render = self.renderer(question)
        parts = [
            Part(first_row, partial(self._encode_json, text, first_row))
            for first_row, text in self.reader.split(body, self.part_rows)
        ]
        found, held_bytes = self.leaves_in_parts(parts, question, len(body))
        return Answer(self._json_pieces(found, render, question), held_bytes)

    def _encode_json(self, body: bytes, first_row: int) -> EncodedRows:
        return self.model.encoder.encode_rows(self.reader.read(body, first_row))

    def _json_pieces(
        self, found: Iterator[tuple[EncodedRows, Indexes]], render: Render, question: Question
    ) -> Iterator[bytes]:
        step = self.chunk_rows[question.explain]
        yield self.openings[question.explain]
        separator = b""
        for batch, leaves in found:
            for start in range(0, len(leaves), step):
                yield separator
                yield b",".join(
                    render(batch.part(start, start + step), leaves[start : start + step].tolist())
                )
                separator = b","
        yield b"]}"

    @cached_property
    def _predictions(self) -> Predictions:
        return Predictions(self.description)

    def _make_batcher(self, question: Question) -> TickBatcher:
        render, encode_rows = self.renderer(question), self.model.encoder.encode_rows

        def answer(cells: list[Any]) -> list[bytes]:
            batch = encode_rows(cells)
            return render(batch, self.leaves(batch, question.strict).tolist())

        return TickBatcher(answer, len(self.description.columns))
