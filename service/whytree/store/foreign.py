"""Recognises other libraries' model files by their first bytes, without parsing or running them."""

import re
from contextlib import suppress
from enum import Enum
from pathlib import Path

HEAD_BYTES = 4096  # enough to tell any of them
REMEDY = "make one of it with whytree import FILE --sample TABLE"

_SUFFIXES = (
    ".bst",
    ".cbm",
    ".joblib",
    ".json",
    ".lgb",
    ".model",
    ".pickle",
    ".pkl",
    ".txt",
    ".ubj",
)


class ForeignKind(Enum):
    """A kind of file that holds another library's model. Its value names it in a sentence."""

    LIGHTGBM = "a LightGBM model"
    LIGHTGBM_DUMP = "a LightGBM dump"
    XGBOOST_JSON = "an XGBoost model in JSON"
    XGBOOST_UBJ = "an XGBoost model in UBJ"
    XGBOOST_DUMP = "an XGBoost dump"
    CATBOOST_JSON = "a CatBoost model in JSON"
    CATBOOST_BINARY = "a CatBoost model in its binary format"
    PICKLE = "a pickle or joblib file"
    COMPRESSED = "a compressed file, such as joblib writes from a pickle"


_SIGNATURES = {
    ForeignKind.LIGHTGBM: rb"tree\r?\nversion=",
    ForeignKind.LIGHTGBM_DUMP: rb'\{\s*"name":\s*"tree"',
    ForeignKind.XGBOOST_JSON: rb'\{\s*("version":[^"]*)?"learner"',
    ForeignKind.XGBOOST_UBJ: rb"\{(L\x00{7}|[iU])\x07learner",
    ForeignKind.XGBOOST_DUMP: rb'booster\[0\]|\[\s*\{\s*"nodeid"',
    ForeignKind.CATBOOST_JSON: rb'\{\s*"(ctr_data|features_info|model_info|oblivious_trees)"',
    ForeignKind.CATBOOST_BINARY: rb"CBM1",
    ForeignKind.PICKLE: rb"\x80[\x02-\x05]|ccopy_reg\n",
    # zlib, gzip, bzip2, xz, lzma and LZ4
    ForeignKind.COMPRESSED: rb"x[\x01\x5e\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|\]\x00\x00|\x04\x22M\x18",
}


def foreign_kind(content: bytes) -> ForeignKind | None:
    """Returns the kind of file that starts like this, or None if it is none of them."""
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, content[:HEAD_BYTES]):
            return kind
    return None


def kind_at(path: Path) -> ForeignKind | None:
    """Returns the kind of an ordinary file, or None if it is none of them."""
    with path.open("rb") as file:
        return foreign_kind(file.read(HEAD_BYTES))


def notices(place: Path) -> list[str]:
    """Returns a sentence for each foreign model at a path, or in that folder or its versions'."""
    sentences = []
    with suppress(OSError):  # this only adds advice to a failure
        inside = [*place.glob("*"), *place.glob("[0-9]*/*")]
        for path in [place, *sorted(path for path in inside if path.suffix in _SUFFIXES)]:
            kind = kind_at(path) if path.is_file() else None
            if kind:
                sentences.append(f"{path} is {kind.value}, not a whytree model; {REMEDY}.")
    return sentences
