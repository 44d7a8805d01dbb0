"""A loaded model. `Model.predict` is the one place where rows become answers."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from whytree.encoding.cells import Cells
from whytree.encoding.encoder import EncodedRows, Encoder
from whytree.encoding.records import as_cell, read_records
from whytree.errors import InputError, ModelFileError
from whytree.explain.changes import ChangeFinder
from whytree.explain.explanations import Explainer, Explanations
from whytree.explain.language import Languages
from whytree.inference.runtime import LeafFinder
from whytree.model.description import Label
from whytree.model.values import as_text
from whytree.render.rules.formats import render_rules
from whytree.render.rules.picture import as_svg
from whytree.results.predictions import LeafAnswers, Predictions
from whytree.store import model_file

if TYPE_CHECKING:
    from narwhals.typing import IntoDataFrame

    Rows = Iterable[Mapping[str, Any]] | IntoDataFrame | Cells


_Frame = TypeVar("_Frame")

NOTEBOOK_LEAVES = 64  # smaller branches are folded


class Model:
    """One version of a model. It can be shared between threads, and pickled."""

    def __init__(
        self, content: bytes, languages: Languages | Path | None = None, id: str | None = None
    ) -> None:
        """Loads a model file's content. `languages` may be the model folder that has them."""
        self.description, operator = model_file.deserialize(content)
        self.id = id or self.description.name  # with its version if known, such as "credit/3"
        self.encoder = Encoder(self.description)
        self.answers = LeafAnswers(self.description)
        self._content = content
        self._language_source = languages
        self._leaf_finder = LeafFinder(self.description, operator)
        self._explainer = cache(partial(Explainer, self.answers))
        self._change_finder = lru_cache(16)(partial(ChangeFinder, self.description))

    @classmethod
    def open(cls, path: Path) -> "Model":
        """Loads a model file, with the languages of the model folder that it is in."""
        version_folder = Path(os.path.normpath(path.absolute())).parent  # MODELS/NAME/VERSION
        model_folder = version_folder.parent
        is_version = version_folder.name.isdigit()
        id = f"{model_folder.name}/{version_folder.name}" if is_version else None
        try:
            return cls(model_file.read(path), model_folder.parent, id)
        except ModelFileError as error:
            raise ModelFileError(f"Cannot load {path}: {error}.") from None
        except OSError as error:
            raise ModelFileError(f"Cannot load {path}: {error.strerror}.") from None

    def predict(self, rows: "Rows", *, strict: bool = False) -> Predictions:
        """Returns a prediction for each row, given as dicts or as a pandas or Polars frame.

        A category never seen in training is flagged, or with `strict` refused.
        """
        cells = rows if isinstance(rows, Cells) else self._read(rows)
        encoded = self.encoder.encode(cells)
        if strict:
            encoded.refuse_unseen()
        return self.predict_encoded(encoded)

    def predict_encoded(self, rows: EncodedRows) -> Predictions:
        """Does the last step of `predict`, for a caller that alters encoded rows."""
        return Predictions(self.answers, rows, self._leaf_finder.find(rows.matrix))

    def explain(
        self,
        rows: "Rows",
        *,
        towards: Label | None = None,
        vary: str | Sequence[str] = (),
        lang: str | None = None,
        strict: bool = False,
    ) -> Explanations:
        """Returns each row's prediction with its path, reasons and summary.

        `towards` is a class, or a range such as "10..20". With it, each explanation also has the
        nearest changes that lead there, to the columns in `vary` or those that the owner marked.
        """
        explainer = self.explainer(lang)
        changes = self.change_finder(towards, vary)
        return Explanations(self.predict(rows, strict=strict), explainer, changes)

    def predict_frame(
        self, frame: _Frame, *, explain: bool = False, lang: str | None = None, strict: bool = False
    ) -> _Frame:
        """Returns a pandas or Polars frame with the columns that `whytree predict` adds."""
        # Imported here because the service never needs Narwhals.
        from whytree.inference.frames import predict_frame
        from whytree.render.table import ResultColumns

        explainer = self.explainer(lang) if explain else None
        results = ResultColumns(self.description, self.id, explainer)
        return predict_frame(frame, partial(self.predict, strict=strict), self.description, results)

    def rules(self, format: str = "text", dialect: str | None = None) -> str:
        """Returns the rules as text, tree, json, sql, dot or svg."""
        return render_rules(self.description, format, dialect)

    @cached_property
    def languages(self) -> Languages:
        """The languages that explanations can be in, by code."""
        source = self._language_source
        return source if isinstance(source, Languages) else Languages(source)

    def explainer(self, lang: str | None = None) -> Explainer:
        """Returns the explainer for a language's code, or for the model's own language."""
        return self._explainer(self.languages.choose(lang or self.description.language))

    def change_finder(
        self, towards: Label | None, vary: str | Sequence[str]
    ) -> ChangeFinder | None:
        """Returns the search for changes that lead to an outcome, if one is asked for."""
        columns = (vary,) if isinstance(vary, str) else tuple(vary)
        if towards is not None:
            return self._change_finder(as_text(as_cell("towards", towards)), columns)
        if columns:
            raise InputError("vary needs towards, the outcome to look for.")
        return None

    def _read(self, rows: Any) -> Cells:
        """Reads a Python caller's dicts or frame."""
        columns = self.description.columns
        if isinstance(rows, list | tuple | Iterator):
            return read_records(columns, rows)
        from whytree.encoding.frames import as_frame, read_frame  # the service never needs Narwhals

        return read_frame(columns, as_frame(rows))

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self._content, self.languages, self.id)

    def __repr__(self) -> str:
        description = self.description
        rule_count = len(description.tree.leaves)
        return (
            f"<whytree model {description.name!r}: {description.target.name}, {rule_count} rules>"
        )

    def _repr_html_(self) -> str:
        """Shows the tree in a notebook."""
        picture = as_svg(self.description, most_leaves=NOTEBOOK_LEAVES)
        return f'<div style="max-height:640px;overflow:auto;background:#fff">{picture}</div>'
