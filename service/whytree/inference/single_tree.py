"""A model of one tree: onnxruntime finds the leaf, and everything else is a look-up."""

from collections.abc import Iterator
from functools import cache, cached_property, partial

import onnx
from msgspec.structs import replace

from whytree.encoding.encoder import EncodedRows
from whytree.errors import InputError
from whytree.explain.changes import ChangeFinder
from whytree.explain.contributions import Contributor
from whytree.explain.language import Language
from whytree.explain.leaves import LeafExplainer
from whytree.inference.leaf_finder import LeafFinder
from whytree.inference.predictor import ExplainOptions
from whytree.model.description import TreeDescription
from whytree.model.tree import ROOT
from whytree.render.json import LeafJson, add_unseen, with_field
from whytree.render.leaf_templates import LeafTemplates
from whytree.render.rules.formats import stream_rules
from whytree.render.rules.picture import stream_svg
from whytree.render.sizes import longest_contributions, longest_explanation
from whytree.render.viewer import tree_viewer
from whytree.results.answers import LeafAnswers
from whytree.results.explanations import Sentences
from whytree.results.predictions import Predictions
from whytree.results.types import Explanation, Step, TreePath

NOTEBOOK_LEAVES = 64  # smaller branches are folded
_STEP_SECONDS = 2e-7
_SEARCH_SECONDS = 4e-6  # for each node, at worst


class SingleTree:
    """The `Predictor` for one tree."""

    def __init__(self, description: TreeDescription, operator: onnx.NodeProto) -> None:
        self.description = description
        self.answers = LeafAnswers(description)
        self.row_seconds = _STEP_SECONDS * max(description.tree.depths)
        self.json = LeafJson(self.answers).render
        self._leaf_finder = LeafFinder(description, operator)
        self._templates = cache(self._make_templates)

    def predict(self, rows: EncodedRows) -> Predictions:
        return Predictions(self.answers, rows, self._leaf_finder.find(rows.matrix))

    def explainer(self, language: Language, options: ExplainOptions) -> "TreeExplainer":
        return TreeExplainer(self, self._templates(language), options)

    def rules(self, format: str, dialect: str | None, tree: int | None) -> Iterator[str]:
        if tree not in (None, 0):
            raise InputError(f"This model is a single tree, so tree can only be 0; got {tree}.")
        return stream_rules(self.description, format, dialect)

    def shape(self) -> dict[str, object]:
        tree = self.description.tree
        return {
            "kind": "tree",
            "rows": tree.nodes[ROOT].samples,
            "leaves": len(tree.leaves),
            "depth": max(tree.depths),
        }

    def picture(self) -> str:
        return "".join(stream_svg(self.description, NOTEBOOK_LEAVES))

    def warm_up(self) -> None:
        self.explanation_bytes  # noqa: B018

    @cached_property
    def explanation_bytes(self) -> int:
        """About how long a row's explanation can be."""
        return longest_explanation(self.description)

    @cached_property
    def contributor(self) -> Contributor:
        """Made on first use, since it needs Numba and few who serve one tree ask for it."""
        return Contributor(self.description)

    def _make_templates(self, language: Language) -> LeafTemplates:
        return LeafTemplates(LeafExplainer(self.answers, language))


class TreeExplainer:
    """The `Explainer` for one tree: each leaf's outline, and any fields that were asked for."""

    def __init__(self, tree: SingleTree, templates: LeafTemplates, options: ExplainOptions) -> None:
        description = tree.description
        self._tree = tree
        self._templates = templates
        self._leaves = templates.explainer
        self._options = options
        self._changes = None
        self.wording = self._leaves.wording
        self.row_bytes = tree.explanation_bytes
        self.row_seconds = tree.row_seconds
        if options.towards is not None:
            self._changes = ChangeFinder(description, options.towards, options.vary)
            self.row_seconds += _SEARCH_SECONDS * len(description.tree.nodes)
        if options.paths:
            self.row_bytes *= 2
        if options.contributions:
            self.row_bytes += longest_contributions(description)
        # The first contributions wait for the compiler.
        self.may_block = options.contributions
        self._has_extras = bool(self._changes or options.paths or options.contributions)

    def explain(self, predictions: Predictions) -> list[Explanation]:
        explanations = self._leaves.explain_all(predictions)
        if not self._has_extras:
            return explanations
        pairs = zip(explanations, self._extra_fields(predictions), strict=True)
        return [replace(explanation, **fields) for explanation, fields in pairs]

    def json(self, predictions: Predictions) -> list[bytes]:
        texts = self._templates.json.render(predictions)
        add_unseen(texts, predictions.rows)
        if self._has_extras:
            for row, fields in enumerate(self._extra_fields(predictions)):
                for name, value in fields.items():
                    texts[row] = with_field(texts[row], name.encode(), value)
        return texts

    def sentences(self, predictions: Predictions) -> Sentences:
        decode = partial(map, bytes.decode)
        reasons = list(decode(self._templates.reasons.render(predictions)))
        summaries = list(decode(self._templates.summary.render(predictions)))
        leaves = predictions.leaves.tolist()
        codes = {leaf: self._leaves.codes(leaf) for leaf in set(leaves)}
        return Sentences(reasons, summaries, [codes[leaf] for leaf in leaves])

    def picture(self, explanation: Explanation) -> str:
        return tree_viewer(self._tree.description, self.wording.language, explanation.rule)

    def _extra_fields(self, predictions: Predictions) -> list[dict[str, object]]:
        """Returns each row's optional fields, in the order that `Explanation` has them."""
        rows = predictions.rows
        leaves = predictions.leaves.tolist()
        extras: list[dict[str, object]] = [{} for _ in leaves]
        if self._options.contributions:
            all_contributions = self._tree.contributor.describe(predictions)
            for fields, contributions in zip(extras, all_contributions, strict=True):
                fields["contributions"] = contributions
        if self._options.paths:
            explanations = self._leaves.explain_all(predictions)
            for fields, leaf, explanation in zip(extras, leaves, explanations, strict=True):
                fields["trees"] = [self._path(leaf, explanation.path or [])]
        if self._changes:
            for number, (fields, leaf) in enumerate(zip(extras, leaves, strict=True)):
                row = rows.matrix[number].tolist()
                unseen = rows.unseen.get(number, {})
                fields["changes"] = self._changes.find(row, leaf, unseen, self.wording)
        return extras

    def _path(self, leaf: int, steps: list[Step]) -> TreePath:
        """Returns the tree's path as an ensemble would give it."""
        target = self._tree.description.target
        node = self._tree.description.tree.nodes[leaf]
        value = node.value[target.class_explained(node.outcome)]
        return TreePath(0, leaf, value, steps)
