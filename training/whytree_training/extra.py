"""Checks that the `train` extra is installed."""

from importlib.util import find_spec

from whytree.errors import MissingExtraError, how_to_install

_PACKAGES = ("polars", "python_calamine", "arff", "sklearn", "skl2onnx", "numba")


class MissingTrainExtraError(MissingExtraError, ImportError):
    """Training was used, or imported, without the packages that it needs."""


def require_train_extra(feature: str) -> None:
    """Raises an error that says how to install the extra, if any of its packages is missing."""
    if not all(find_spec(package) for package in _PACKAGES):
        raise MissingTrainExtraError(f"{feature} needs the train extra. {how_to_install('train')}")
