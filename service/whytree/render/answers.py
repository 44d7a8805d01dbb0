"""Each row's answer as JSON. A leaf's answer is encoded once; a row only fills in its own values."""

import re
import uuid
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec import Raw
from msgspec.json import encode

from whytree.encoding.encoder import EncodedRows
from whytree.explain.language import Language
from whytree.explain.reasons import State, clauses, ranked_reasons, summary
from whytree.explain.wording import Wording, is_grouped, show_number
from whytree.model.columns import UNSEEN, CategoryColumn, DateColumn, Floats
from whytree.model.conditions import Condition, as_json, subject
from whytree.model.description import ModelDescription

_Speller = Callable[[float], bytes]
_HOLE = uuid.uuid4().hex  # random, so that no label or category can pass for it
_HOLES = re.compile(rf"{_HOLE}(\d+);".encode())
_BLANK = -np.inf  # NaN cannot be looked up
_KEPT_BYTES = 2**25  # of templates, for each model and language


def prediction(description: ModelDescription, leaf: int) -> dict[str, Any]:
    node, target = description.tree.nodes[leaf], description.target
    chances = (
        {"probabilities": dict(zip(target.keys, node.value, strict=True))} if target.classes else {}
    )
    return {"prediction": target.prediction(node), **chances, "rule": leaf}


def longest_prediction(description: ModelDescription) -> int:
    """Returns about how many bytes a row's prediction can take."""
    return 50 + sum(len(key) + 24 for key in description.target.keys)


def longest_explanation(description: ModelDescription) -> int:
    """Returns about how many bytes a row's explanation can take, apart from the row's own text."""
    sizes = [500 + longest_prediction(description)] * len(description.tree.nodes)
    for number, node in enumerate(description.tree.nodes):
        for branch in node.branches:
            listed = getattr(branch.condition, "values", ())
            list_bytes = sum(map(len, listed)) + 3 * len(listed)
            sizes[branch.child] = sizes[number] + 300 + 2 * list_bytes  # as a step, and as a reason
    return max(sizes)


def with_field(answer: bytes, name: str, value: object) -> bytes:
    return b'%b,"%b":%b}' % (answer[:-1], name.encode(), encode(value))


class Predictions:
    def __init__(self, description: ModelDescription) -> None:
        self._answer = lru_cache(_KEPT_BYTES // (100 + 30 * len(description.target.classes)))(
            lambda leaf: encode(prediction(description, leaf))
        )

    def __call__(self, batch: EncodedRows, leaves: list[int]) -> list[bytes]:
        return _flag_unseen(list(map(self._answer, leaves)), batch)


class _Template(NamedTuple):
    text: bytes
    pick: Callable[[Sequence[bytes]], tuple[bytes, ...]]  # the row's cells that fill its holes
    tested: list[int]


class _Templates(dict[Any, _Template]):
    """By leaf, or by leaf and which of its values are blank or unseen. It starts afresh when it is full."""

    def __init__(self, make: Callable[..., _Template]) -> None:
        self._make, self._bytes = make, 0

    def __missing__(self, key: int | tuple[int, tuple[int, ...]]) -> _Template:
        if self._bytes > _KEPT_BYTES:
            self.clear()
            self._bytes = 0
        self[key] = template = self._make(*key) if isinstance(key, tuple) else self._make(key)
        self._bytes += len(template.text)
        return template


class _Spellings(dict[float, bytes]):
    """Remembers how a column's values are written, up to a bound, since dates have no end."""

    def __init__(self, spell: Callable[[float], bytes]) -> None:
        self[_BLANK], self._spell = b"null", spell

    def __missing__(self, number: float) -> bytes:
        return (
            self._spell(number)
            if len(self) > 20_000
            else self.setdefault(number, self._spell(number))
        )


class Explanations:
    """A row's cells are, for each feature that the tree tests, its value as JSON and then as a reader sees it."""

    def __init__(self, description: ModelDescription, language: Language) -> None:
        self._description, self.wording = description, Wording(description, language)
        tested = {
            subject(node.branches[0].condition) for node in description.tree.nodes if node.branches
        }
        named = (CategoryColumn, DateColumn)
        subjects = sorted(
            tested,
            key=lambda s: (isinstance(description.by_name[s[0]], named), description.features[s]),
        )
        self._places = {subject: place for place, subject in enumerate(subjects)}
        self._features = np.array([description.features[subject] for subject in subjects], np.intp)
        columns = [description.by_name[name] for name, _ in subjects]
        self._named = [
            (column, *self._spellers(column)) for column in columns if isinstance(column, named)
        ]
        numbers = columns[: len(columns) - len(self._named)]
        self._grouped_from = np.array(
            [1000 if is_grouped(column) else np.inf for column in numbers]
        )
        self._unseen_codes = np.array(
            [UNSEEN if isinstance(c, CategoryColumn) else np.nan for c in columns]
        )
        self._template = _Templates(self._make_template).__getitem__

    def __call__(self, batch: EncodedRows, leaves: list[int]) -> list[bytes]:
        matrix = batch.matrix[:, self._features]
        templates = list(map(self._template, leaves))
        blank = np.isnan(matrix)
        if batch.unseen or blank.any():
            states = blank + State.UNSEEN.value * (matrix == self._unseen_codes)
            odd = np.flatnonzero(states.any(axis=1))
            for row, own in zip(odd.tolist(), states[odd].tolist(), strict=True):
                if any(pattern := tuple(map(own.__getitem__, templates[row].tested))):
                    templates[row] = self._template((leaves[row], pattern))
        rows = self._cells(matrix, batch)
        return _flag_unseen(
            [text % pick(row) for (text, pick, _), row in zip(templates, rows, strict=False)], batch
        )

    def _cells(self, matrix: Floats, batch: EncodedRows) -> Any:
        size, count = len(matrix), len(self._grouped_from)
        columns: list[Sequence[bytes]] = []
        if count and size:
            numbers = matrix[:, :count].T
            flat = numbers.ravel().tolist()
            exact = shown = (encode(flat)[1:-1] + b",").replace(b".0,", b",").split(b",")
            if grouped := np.flatnonzero(np.abs(numbers) >= self._grouped_from[:, None]).tolist():
                shown = exact.copy()
            for place in grouped:
                shown[place] = show_number(flat[place]).encode()
            for start in range(0, count * size, size):
                columns += exact[start : start + size], shown[start : start + size]
        named = np.fmax(matrix[:, count:], _BLANK).T.tolist()
        for (column, exact_of, shown_of), values in zip(self._named, named, strict=True):
            exact, shown = list(map(exact_of, values)), list(map(shown_of, values))
            for row, cells in batch.unseen.items():
                if (text := cells.get(column.name)) is not None:
                    exact[row], shown[row] = encode(text), encode(self.wording.isolate(text))[1:-1]
            columns += exact, shown
        return zip(*columns, strict=True) if columns else [()] * size

    def _spellers(self, column: CategoryColumn | DateColumn) -> tuple[_Speller, _Speller]:
        exact = _Spellings(lambda number: encode(column.write(number)))
        shown = _Spellings(lambda number: encode(self.wording.value(column, number))[1:-1])
        return exact.__getitem__, shown.__getitem__

    def _make_template(self, leaf: int, states: tuple[int, ...] = ()) -> _Template:
        description, node = self._description, self._description.tree.nodes[leaf]
        reasons, briefs, tested = [], [], []
        for position, (condition, effect) in enumerate(ranked_reasons(description, leaf)):
            tested.append(place := self._places[subject(condition)])
            state = states[position] if states else State.KNOWN
            full, brief = clauses(self.wording, condition, state, f"{_HOLE}{2 * place + 1};")
            value, text = Raw(f"{_HOLE}{2 * place};"), self.wording.say("sentence", text=full)
            effect = float(f"{effect:.4g}")
            reasons.append(
                {"condition": self._json(condition), "value": value, "text": text, "effect": effect}
            )
            briefs += [brief] * (effect > 0)
        answer = prediction(description, leaf) | {"samples": node.samples}
        if node.spread:
            answer["range"] = node.spread
        answer["path"] = [
            {"node": at, "condition": self._json(b.condition)}
            for at, b in description.tree.path(leaf)
        ]
        answer |= {"reasons": reasons, "summary": summary(self.wording, node, briefs)}
        pieces = _HOLES.split(encode(answer).replace(b"%", b"%%"))
        holes = list(map(int, pieces[1::2]))
        return _Template(
            b"%b".join(pieces[::2]), itemgetter(*holes) if holes else lambda _: (), tested
        )

    def _json(self, condition: Condition) -> dict[str, Any]:
        return as_json(condition, self._description.by_name[condition.column])


def _flag_unseen(answers: list[bytes], batch: EncodedRows) -> list[bytes]:
    for row, cells in batch.unseen.items():
        answers[row] = with_field(answers[row], "unseen", list(cells))
    return answers
