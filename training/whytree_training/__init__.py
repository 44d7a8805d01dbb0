"""Trains trees and writes model files. Needs the `train` extra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import whytree  # noqa: F401  switches onnxruntime's telemetry off before skl2onnx can import it
from whytree_training.extra import require_train_extra

if TYPE_CHECKING:
    from whytree_training.api import train
    from whytree_training.estimators import TreeClassifier, TreeRegressor
    from whytree_training.importers.export import export

__all__ = ["TreeClassifier", "TreeRegressor", "export", "train"]

# Each is imported on first use, so that --help and scoring a file do not wait for scikit-learn.
_MODULES = {
    "TreeClassifier": "whytree_training.estimators",
    "TreeRegressor": "whytree_training.estimators",
    "export": "whytree_training.importers.export",
    "train": "whytree_training.api",
}


def __getattr__(name: str) -> Any:
    """Imports a public name when it is first used."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_train_extra(name)
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    """Lists the public names for completion, whether or not they have been imported."""
    return sorted({*globals(), *__all__})
