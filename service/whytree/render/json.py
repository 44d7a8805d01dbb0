"""Renders predictions as JSON: each row's typed result, encoded, but without building it."""

from msgspec.json import encode

from whytree.encoding.encoder import EncodedRows
from whytree.explain.cache import SizedCache
from whytree.model.description import Target
from whytree.results.answers import LeafAnswers
from whytree.results.predictions import Predictions


class LeafJson:
    """Renders a tree's predictions from a cache for each leaf."""

    def __init__(self, answers: LeafAnswers) -> None:
        by_leaf = SizedCache[int, bytes](lambda leaf: encode(answers.prediction(leaf)), len)
        self._leaf_json = by_leaf.__getitem__

    def render(self, predictions: Predictions) -> list[bytes]:
        """Returns each row's JSON."""
        texts = list(map(self._leaf_json, predictions.leaves.tolist()))
        _add_flags(texts, predictions)
        return texts


class ValuesJson:
    """Renders an ensemble's predictions, by filling a template for each class with numbers."""

    def __init__(self, target: Target) -> None:
        def literal(value: object) -> bytes:
            return encode(value).replace(b"%", b"%%")

        chances = b",".join(literal(key) + b":%b" for key in target.keys)
        self._templates = [
            b'{"prediction":' + literal(label) + b',"probabilities":{' + chances + b"}}"
            for label in target.classes
        ] or [b'{"prediction":%b}']

    def render(self, predictions: Predictions) -> list[bytes]:
        """Returns each row's JSON."""
        values = predictions.values
        numbers = iter(encode(values.ravel().tolist())[1:-1].split(b","))
        rows = zip(*[numbers] * values.shape[1], strict=False)  # takes a row's numbers at a time
        templates = map(self._templates.__getitem__, predictions.outcomes.tolist())
        texts = [template % row for template, row in zip(templates, rows, strict=False)]
        _add_flags(texts, predictions)
        return texts


def add_unseen(texts: list[bytes], rows: EncodedRows) -> None:
    """Adds the field that names the columns with a category never seen in training."""
    for number, unseen in rows.unseen.items():
        texts[number] = with_field(texts[number], b"unseen", list(unseen))


def with_field(json_object: bytes, name: bytes, value: object) -> bytes:
    """Returns an encoded object with one more field at its end."""
    return b'%b,"%b":%b}' % (json_object[:-1], name, encode(value))


def _add_flags(texts: list[bytes], predictions: Predictions) -> None:
    """Adds the fields that only an unusual row has."""
    for number, outside in predictions.outside.items():
        texts[number] = with_field(texts[number], b"outside", outside)
    if predictions.rows.unseen:
        add_unseen(texts, predictions.rows)
