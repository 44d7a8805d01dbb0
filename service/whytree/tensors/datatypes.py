"""The Open Inference Protocol's datatypes, and which of them a model takes and gives."""

from typing import NamedTuple

import numpy as np

from whytree.model.columns import Column, NumberColumn
from whytree.model.description import ModelDescription

NUMERIC = {
    "BOOL": np.dtype("?"),
    **{f"INT{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
}
NARROW = ("FP16", "FP32")
_LABEL_DATATYPES = {str: "BYTES", bool: "BOOL", int: "INT64", float: "FP64"}


class OutputType(NamedTuple):
    """An output's datatype, and its shape for one row."""

    datatype: str
    row_shape: tuple[int, ...] = ()


def input_datatype(column: Column) -> str:
    """Returns the datatype that a column's metadata asks for. Others are taken too."""
    return "FP64" if isinstance(column, NumberColumn) else "BYTES"


def output_types(description: ModelDescription) -> dict[str, OutputType]:
    """Returns the model's outputs by name."""
    classes = description.target.classes
    outputs = {"prediction": OutputType(_LABEL_DATATYPES[type(classes[0]) if classes else float])}
    if classes:
        outputs["probabilities"] = OutputType("FP64", (len(classes),))
    if description.has_rules:
        outputs["rule"] = OutputType("INT64")
    return outputs
