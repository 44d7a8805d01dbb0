"""Renders results as JSON: each row's typed result, encoded, but from a cache for each leaf."""

from msgspec.json import encode

from whytree.encoding.encoder import EncodedRows
from whytree.explain.cache import SizedCache
from whytree.explain.changes import ChangeFinder
from whytree.explain.explanations import Explainer
from whytree.render.templates import TemplateRenderer
from whytree.results.predictions import LeafAnswers, Predictions


class PredictionsJson:
    """Renders each row's `Prediction`."""

    def __init__(self, answers: LeafAnswers) -> None:
        by_leaf = SizedCache[int, bytes](lambda leaf: encode(answers.prediction(leaf)), len)
        self._leaf_json = by_leaf.__getitem__

    def render(self, predictions: Predictions) -> list[bytes]:
        """Returns each row's JSON."""
        texts = list(map(self._leaf_json, predictions.leaves.tolist()))
        for number, outside in predictions.outside.items():
            texts[number] = _with_field(texts[number], b"outside", outside)
        _add_unseen(texts, predictions.rows)
        return texts


class ExplanationsJson:
    """Renders each row's `Explanation`, in the explainer's language."""

    def __init__(self, explainer: Explainer) -> None:
        self._wording = explainer.wording
        self._templates = TemplateRenderer(explainer, encode, _inside_string)

    def render(self, predictions: Predictions, changes: ChangeFinder | None = None) -> list[bytes]:
        """Returns each row's JSON."""
        rows = predictions.rows
        texts = self._templates.render(predictions)
        _add_unseen(texts, rows)
        if changes:
            for number, leaf in enumerate(predictions.leaves.tolist()):
                unseen = rows.unseen.get(number, {})
                found = changes.find(rows.matrix[number].tolist(), leaf, unseen, self._wording)
                texts[number] = _with_field(texts[number], b"changes", found)
        return texts


def _add_unseen(texts: list[bytes], rows: EncodedRows) -> None:
    """Adds the field that names the columns with a category never seen in training."""
    for number, unseen in rows.unseen.items():
        texts[number] = _with_field(texts[number], b"unseen", list(unseen))


def _with_field(json_object: bytes, name: bytes, value: object) -> bytes:
    return b'%b,"%b":%b}' % (json_object[:-1], name, encode(value))


def _inside_string(text: str) -> bytes:
    return encode(text)[1:-1]
