"""Serves one readable decision tree: predictions, decision paths, reasons and rules.

>>> model = whytree.load("models/credit")
>>> model.explain(rows)[0].summary
"""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

# onnxruntime reads this on its first import, and every whytree module passes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from whytree.errors import InputError, WhytreeError
    from whytree.inference.model import Model
    from whytree.results.explanations import Explanations
    from whytree.results.predictions import Predictions
    from whytree.results.types import (
        Change,
        Contributions,
        Explanation,
        Prediction,
        Reason,
        StatedCondition,
        Step,
        TreePath,
    )

__all__ = [
    "Change",
    "Contributions",
    "Explanation",
    "Explanations",
    "InputError",
    "Model",
    "Prediction",
    "Predictions",
    "Reason",
    "StatedCondition",
    "Step",
    "TreePath",
    "WhytreeError",
    "load",
]
# The types are imported on first use, so that `whytree --help` does not wait for onnxruntime.
_PUBLIC_MODULES = (
    "whytree.errors",
    "whytree.results.types",
    "whytree.results.predictions",
    "whytree.results.explanations",
    "whytree.inference.model",
)


def load(model: str | os.PathLike[str]) -> "Model":
    """Opens a model.onnx, a version's folder, or the live version in a model's folder."""
    from whytree.inference.model import Model
    from whytree.store import repository

    return Model.open(repository.locate(Path(model)))


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in map(import_module, _PUBLIC_MODULES):
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'whytree' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
