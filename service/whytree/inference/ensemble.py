"""A forest or a boosted model: onnxruntime adds up the leaves, and TreeSHAP shares the sum out."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, partial

from msgspec.json import encode

from whytree.encoding.encoder import EncodedRows
from whytree.errors import MissingExtraError
from whytree.explain.contributions import Contributor
from whytree.explain.ensembles.changes import EnsembleChangeFinder
from whytree.explain.ensembles.paths import PathFinder
from whytree.explain.ensembles.reasons import ContributionExplainer
from whytree.explain.language import Language, english
from whytree.inference.leaf_summer import LeafSummer
from whytree.inference.predictor import ExplainOptions
from whytree.model.columns import Floats
from whytree.model.ensemble import EnsembleDescription
from whytree.render.bars import importance_svg, waterfall_svg
from whytree.render.json import ValuesJson
from whytree.render.rules.ensembles import stream_ensemble_rules
from whytree.render.sizes import longest_contributions, longest_prediction
from whytree.results.answers import EnsembleAnswers
from whytree.results.explanations import Sentences, reason_codes
from whytree.results.predictions import Predictions
from whytree.results.types import Explanation

_STEP_SECONDS = 5e-9  # through one split
_SLOW_STEP_SECONDS = 1.5e-8  # where the trees do not fit in the processor's cache
_CACHED_LEAVES = 100_000
_WORDING_SECONDS = 2e-5
_CONTRIBUTION_SECONDS = 3e-7  # to rank and write each column's
_PATH_STEP_SECONDS = 1e-6
_PATH_STEP_BYTES = 150
_SENTENCES_BYTES = 1500


class ManyTrees:
    """The `Predictor` for an ensemble."""

    def __init__(self, description: EnsembleDescription) -> None:
        trees = description.ensemble.trees
        self.description = description
        self.answers = EnsembleAnswers(description)
        self.most_steps = len(trees) * trees.depth
        step_seconds = _STEP_SECONDS if len(trees.values) <= _CACHED_LEAVES else _SLOW_STEP_SECONDS
        self.row_seconds = step_seconds * self.most_steps
        self.json = ValuesJson(description.target).render
        self.paths = PathFinder(description)
        self._leaf_summer = LeafSummer(description)
        self._reasons = cache(partial(ContributionExplainer, description))

    def predict(self, rows: EncodedRows) -> Predictions:
        return Predictions(self.answers, rows, self.values(rows.matrix))

    def values(self, matrix: Floats) -> Floats:
        """Returns each encoded row's probabilities, or its number alone."""
        return self.description.ensemble.values(self._leaf_summer.sum(matrix))

    def explainer(self, language: Language, options: ExplainOptions) -> "EnsembleExplainer":
        return EnsembleExplainer(self, self._reasons(language), options)

    def rules(self, format: str, dialect: str | None, tree: int | None) -> Iterator[str]:
        return stream_ensemble_rules(self.description, format, dialect, tree)

    def shape(self) -> dict[str, object]:
        trees = self.description.ensemble.trees
        return {
            "kind": "ensemble",
            "rows": self.description.rows,
            "trees": len(trees),
            "leaves": len(trees.values),
            "depth": trees.depth,
        }

    def picture(self) -> str:
        return importance_svg(self.description, english())

    def warm_up(self) -> None:
        with suppress(MissingExtraError):  # it can still predict, and `explain` will say why not
            self.contributor  # noqa: B018

    @cached_property
    def contributor(self) -> Contributor:
        """Made on first use, since it needs Numba and a program may only want predictions."""
        return Contributor(self.description)


class EnsembleExplainer:
    """The `Explainer` for an ensemble: contributions in words, and any fields asked for."""

    may_block = False

    def __init__(
        self, model: ManyTrees, reasons: ContributionExplainer, options: ExplainOptions
    ) -> None:
        description = model.description
        self._model = model
        self._contributor = model.contributor
        self._reasons = reasons
        self._wants_paths = options.paths
        self._changes = None
        self.wording = reasons.wording
        self.row_bytes = longest_prediction(description) + _SENTENCES_BYTES
        self.row_bytes += longest_contributions(description)
        self.row_seconds = model.row_seconds + self._contributor.row_seconds + _WORDING_SECONDS
        self.row_seconds += _CONTRIBUTION_SECONDS * len(description.columns)
        if options.paths:
            self.row_bytes += _PATH_STEP_BYTES * model.most_steps
            self.row_seconds += _PATH_STEP_SECONDS * model.most_steps
        if options.towards is not None:
            changes = EnsembleChangeFinder(description, model.values, options.towards, options.vary)
            self._changes = changes
            self.row_seconds += changes.most_predictions * model.row_seconds + changes.own_seconds

    def explain(self, predictions: Predictions) -> list[Explanation]:
        rows = predictions.rows
        contributions = self._contributor.describe(predictions)
        paths = self._model.paths.find(predictions) if self._wants_paths else None
        changes = None
        if self._changes:
            changes = [
                self._changes.find(row, rows.unseen.get(number, {}), self.wording)
                for number, row in enumerate(rows.matrix)
            ]
        return self._reasons.explain(predictions, contributions, paths, changes)

    def json(self, predictions: Predictions) -> list[bytes]:
        return list(map(encode, self.explain(predictions)))

    def sentences(self, predictions: Predictions) -> Sentences:
        explanations = self.explain(predictions)
        reasons = [" ".join([reason.text for reason in row.reasons]) for row in explanations]
        codes = [reason_codes(row.reasons) for row in explanations]
        return Sentences(reasons, [row.summary for row in explanations], codes)

    def picture(self, explanation: Explanation) -> str:
        assert explanation.contributions
        return waterfall_svg(self.wording, explanation.contributions)
