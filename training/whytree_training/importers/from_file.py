"""Opens a file that holds another library's model."""

from pathlib import Path
from typing import Any

import joblib

from whytree.errors import LimitError, WhytreeError
from whytree.store.foreign import ForeignKind, kind_at
from whytree_training.files.reading import require_file
from whytree_training.importers.boosters.catboost import read_catboost
from whytree_training.importers.boosters.lightgbm import read_lightgbm
from whytree_training.importers.boosters.shared import SampleColumns
from whytree_training.importers.boosters.xgboost import read_xgboost

MAX_BYTES = 2**30  # of a booster's file; a pickle is trusted with more than memory

_PICKLES = (ForeignKind.PICKLE, ForeignKind.COMPRESSED)
_HOW_TO_SAVE = {
    ForeignKind.LIGHTGBM_DUMP: 'booster.save_model("model.txt")',
    ForeignKind.XGBOOST_DUMP: 'model.save_model("model.json")',
    ForeignKind.CATBOOST_BINARY: 'model.save_model("model.json", format="json")',
}


def importable_kind(path: Path, *, trust_pickle: bool) -> ForeignKind:
    """Returns a file's kind from its first bytes. Raises an error unless it can be imported."""
    require_file(path)
    kind = kind_at(path)
    if kind is None:
        raise WhytreeError(
            f"{path} is not a model that whytree can import. It reads what save_model writes in "
            "LightGBM (text), XGBoost (JSON or UBJ) and CatBoost (JSON), and pickles."
        )
    if kind in _HOW_TO_SAVE:
        raise WhytreeError(
            f"{path} is {kind.value}, which whytree does not read. "
            f"Save the model with {_HOW_TO_SAVE[kind]}, and import that."
        )
    if kind in _PICKLES and not trust_pickle:
        raise WhytreeError(
            f"{path} is {kind.value}. Loading a pickle runs any code that is in it, so it was not "
            "loaded. If you trust whoever made it, add --trust-pickle. For LightGBM, XGBoost or "
            "CatBoost, import the file that save_model writes instead, which runs nothing."
        )
    if kind not in _PICKLES and path.stat().st_size > MAX_BYTES:
        raise LimitError(f"{path} is over {MAX_BYTES // 2**30} GB, the limit for {kind.value}.")
    return kind


def read_model(path: Path, kind: ForeignKind, sample: SampleColumns) -> Any:
    """Returns what `export` takes, from a file whose kind `importable_kind` gave."""
    if kind in _PICKLES:
        return _unpickle(path)
    content = path.read_bytes()
    if kind is ForeignKind.LIGHTGBM:
        return read_lightgbm(content, sample)
    if kind is ForeignKind.CATBOOST_JSON:
        return read_catboost(content)
    return read_xgboost(content)


def _unpickle(path: Path) -> Any:
    """Returns the object in a joblib or pickle file, running whatever code that takes."""
    try:
        return joblib.load(path)
    except ModuleNotFoundError as error:
        raise WhytreeError(
            f"{path} needs the module {error.name}, which is not installed here. Install it, or "
            "call whytree_training.export where the model was fitted."
        ) from None
    except Exception as error:  # a pickle's own code may raise anything
        raise WhytreeError(
            f"{path} cannot be unpickled ({type(error).__name__}: {error!s:.200}). It may be "
            "damaged, or saved by other versions of its libraries than those installed here."
        ) from None
