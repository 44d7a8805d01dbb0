"""Trains trees and writes model files. Needs the `train` extra."""

from typing import TYPE_CHECKING, Any

import whytree  # noqa: F401  switches onnxruntime's telemetry off before skl2onnx can import it

if TYPE_CHECKING:
    from whytree_training.importers.scikit_learn.pipeline import export

__all__ = ["export"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that scoring a file does not wait for scikit-learn.
    if name != "export":
        raise AttributeError(name)
    from whytree_training.importers.scikit_learn.pipeline import export

    return export
