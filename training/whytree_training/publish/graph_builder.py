"""Adds operators to the graph that skl2onnx is building."""

from typing import Any

import numpy as np
from onnx.numpy_helper import from_array

from whytree.store.model_file import OPSETS

ML_DOMAIN = "ai.onnx.ml"
ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")
# skl2onnx refuses ai.onnx.ml 5, which its own converters do not use. So it is told an older
# version, and the true one is set afterwards.
CLAIMED_OPSETS = OPSETS | {ML_DOMAIN: 3}


class GraphBuilder:
    """Adds operators by name, and names their outputs."""

    def __init__(self, scope: Any, container: Any) -> None:
        self._scope = scope
        self._container = container

    def add(
        self, operator: str, *inputs: str | np.ndarray, output: str | None = None, **attributes: Any
    ) -> str:
        """Adds one operator and returns its output's name. An input is a name or a constant."""
        input_names = [self._tensor_name(tensor) for tensor in inputs]
        domain = ML_DOMAIN if operator in ML_OPERATORS else ""
        opset = CLAIMED_OPSETS[domain]
        output_name: str = output or self._scope.get_unique_variable_name(operator)
        node_name = self._scope.get_unique_operator_name(operator)
        self._container.add_node(
            operator, input_names, [output_name], domain, opset, node_name, **attributes
        )
        return output_name

    def _tensor_name(self, tensor: str | np.ndarray) -> str:
        """Returns an input's name, after adding it to the graph if it is a constant."""
        if isinstance(tensor, str):
            return tensor
        return self.add("Constant", value=from_array(tensor))
