"""A loaded model. `Model.predict` is the one place where rows become answers."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from whytree.encoding.cells import Cells
from whytree.encoding.encoder import Encoder
from whytree.encoding.records import as_cell, read_records
from whytree.errors import InputError, ModelFileError
from whytree.explain.language import Languages
from whytree.inference.ensemble import ManyTrees
from whytree.inference.predictor import ExplainOptions, Predictor
from whytree.inference.single_tree import SingleTree
from whytree.model.description import Label
from whytree.model.ensemble import EnsembleDescription
from whytree.model.values import as_text
from whytree.results.explanations import Explainer, Explanations
from whytree.results.predictions import Predictions
from whytree.store import model_file

if TYPE_CHECKING:
    from narwhals.typing import IntoDataFrame

    Rows = Iterable[Mapping[str, Any]] | IntoDataFrame | Cells


_Frame = TypeVar("_Frame")

_PLAIN = ExplainOptions()


class Model:
    """One version of a model. It can be shared between threads, and pickled."""

    def __init__(
        self, content: bytes, languages: Languages | Path | None = None, id: str | None = None
    ) -> None:
        """Loads a model file's content. `languages` may be the model folder that has them."""
        self.description, operator = model_file.deserialize(content)
        self.id = id or self.description.name  # with its version if known, such as "credit/3"
        self.encoder = Encoder(self.description)
        self.predictor: Predictor
        if isinstance(self.description, EnsembleDescription):
            self.predictor = ManyTrees(self.description)
        else:
            self.predictor = SingleTree(self.description, operator)
        self._content = content
        self._language_source = languages
        make_explainer: Callable[..., Explainer] = self.predictor.explainer
        self._explainer = lru_cache(16)(make_explainer)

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
        return self.predictor.predict(self.encoder.encode(cells, strict))

    def explain(
        self,
        rows: "Rows",
        *,
        towards: Label | None = None,
        vary: str | Sequence[str] = (),
        lang: str | None = None,
        paths: bool = False,
        contributions: bool = False,
        strict: bool = False,
    ) -> Explanations:
        """Returns each row's prediction with its path, reasons and summary.

        `towards` is a class, or a range such as "10..20". With it, each explanation also has the
        nearest changes that lead there, to the columns in `vary` or those that the owner marked.
        `paths` adds each tree's path, and `contributions` gives a single tree's too.
        """
        goal = None if towards is None else as_text(as_cell("towards", towards))
        columns = (vary,) if isinstance(vary, str) else tuple(vary)
        explainer = self.explainer(lang, ExplainOptions(goal, columns, paths, contributions))
        return Explanations(self.predict(rows, strict=strict), explainer)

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

    def rules(
        self, format: str = "text", dialect: str | None = None, tree: int | None = None
    ) -> str:
        """Returns the rules as text, tree, json, sql, dot or svg: of all trees, or of one."""
        return "".join(self.predictor.rules(format, dialect, tree))

    @cached_property
    def sha256(self) -> str:
        """The SHA-256 of the model's file, in hexadecimal."""
        return hashlib.sha256(self._content).hexdigest()

    @cached_property
    def languages(self) -> Languages:
        """The languages that explanations can be in, by code."""
        source = self._language_source
        return source if isinstance(source, Languages) else Languages(source)

    def explainer(self, lang: str | None = None, options: ExplainOptions = _PLAIN) -> Explainer:
        """Returns the explainer for a language's code, or for the model's own language."""
        if options.vary and options.towards is None:
            raise InputError("vary needs towards, the outcome to look for.")
        return self._explainer(self.languages.choose(lang or self.description.language), options)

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
        shape = self.predictor.shape()
        leaves = "1 leaf" if shape["leaves"] == 1 else f"{shape['leaves']:,} leaves"
        size = f"{shape['kind']} of {leaves}"
        return f"<whytree model {self.id!r}: predicts {self.description.target.name}, {size}>"

    def _repr_html_(self) -> str:
        """Shows the model in a notebook."""
        picture = self.predictor.picture()
        return f'<div style="max-height:640px;overflow:auto;background:#fff">{picture}</div>'
