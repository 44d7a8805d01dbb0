"""What the protocol says of the server and of a model."""

from importlib.metadata import version as installed_version
from typing import Any

from whytree.serving.live.registry import Registry
from whytree.serving.served_model import ServedModel
from whytree.tensors.datatypes import input_datatype, output_types


def server_metadata() -> dict[str, Any]:
    """Returns the server's name, version and extensions."""
    version = installed_version("whytree")
    return {"name": "whytree", "version": version, "extensions": ["binary_tensor_data"]}


def model_metadata(registry: Registry, served: ServedModel) -> dict[str, Any]:
    """Returns a model's versions, inputs and outputs."""
    inputs = [
        {"name": column.name, "datatype": input_datatype(column), "shape": [-1]}
        for column in served.description.columns
    ]
    outputs = [
        {"name": name, "datatype": datatype, "shape": [-1, *row_shape]}
        for name, (datatype, row_shape) in output_types(served.description).items()
    ]
    return {
        "name": served.name,
        "versions": list(map(str, registry.versions(served.name))),
        "platform": "onnx_onnxv1",
        "inputs": inputs,
        "outputs": outputs,
    }
