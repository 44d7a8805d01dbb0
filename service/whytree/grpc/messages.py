"""Reads and writes the protocol's inference messages, with raw or typed contents."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from open_inference.grpc.protocol import ModelInferRequest, ModelInferResponse

from whytree.encoding.floats import as_written
from whytree.errors import LimitError, MalformedError, quoted
from whytree.results.predictions import Predictions
from whytree.serving.call import Call
from whytree.serving.served_model import ServedModel
from whytree.tensors.inputs import FEW_ROWS, Elements, InputTensor, read_binary, wrong_length
from whytree.tensors.outputs import Outputs

# The field of a tensor's typed contents that holds each datatype. FP16 has none.
_CONTENTS = {
    "BOOL": "bool_contents",
    **dict.fromkeys(("INT8", "INT16", "INT32"), "int_contents"),
    "INT64": "int64_contents",
    **dict.fromkeys(("UINT8", "UINT16", "UINT32"), "uint_contents"),
    "UINT64": "uint64_contents",
    "FP32": "fp32_contents",
    "FP64": "fp64_contents",
    "BYTES": "bytes_contents",
}
_MOST_TENSORS = 100_000  # an empty one is two bytes to send, and hundreds to hold
_MOST_DIMENSIONS = 3  # one more than any input may have


def parse_request(message: bytes) -> ModelInferRequest:
    """Returns the request in a message's bytes."""
    try:
        request: ModelInferRequest = ModelInferRequest.FromString(message)
    except DecodeError:
        raise MalformedError("The message is not a ModelInferRequest.") from None
    if len(request.inputs) + len(request.outputs) > _MOST_TENSORS:
        raise LimitError(f"A request may have at most {_MOST_TENSORS:,} inputs and outputs.")
    return request


def input_tensors(request: ModelInferRequest) -> list[InputTensor]:
    """Returns a request's tensors. Either all have raw contents, or none has."""
    raw_contents = request.raw_input_contents
    if raw_contents and len(raw_contents) != len(request.inputs):
        raise MalformedError("raw_input_contents must have one entry for each input, or none.")
    tensors = []
    for place, tensor in enumerate(request.inputs):
        name = tensor.name
        datatype = tensor.datatype
        if raw_contents:
            read = partial(read_binary, name, datatype, raw_contents[place])
        else:
            read = partial(_read_typed, name, datatype, tensor.contents)
        tensors.append(InputTensor(name, datatype, tensor.shape[:_MOST_DIMENSIONS], read))
    return tensors


def write_response(
    served: ServedModel, request: ModelInferRequest, call: Call, batches: Sequence[Predictions]
) -> bytes:
    """Returns the response, with raw contents if the request had them and otherwise typed ones."""
    outputs = served.adapter(Outputs)
    response = ModelInferResponse(
        model_name=served.name,
        model_version=str(served.version),
        id=request.id or call.id.decode(errors="replace"),
    )
    row_count = sum(map(len, batches))
    asked_for = dict.fromkeys(output.name for output in request.outputs)
    for name in asked_for or outputs.types:
        datatype, row_shape = outputs.types[name]
        tensor = response.outputs.add(name=name, datatype=datatype, shape=[row_count, *row_shape])
        if request.raw_input_contents:
            pieces = [outputs.raw(name, run) for run in batches]
            response.raw_output_contents.append(b"".join(pieces))
            continue
        contents = getattr(tensor.contents, _CONTENTS[datatype])
        for run in batches:
            values = outputs.values(name, run).tolist()
            contents.extend(map(str.encode, values) if datatype == "BYTES" else values)
    return bytes(response.SerializeToString())


def _read_typed(
    name: str, datatype: str, contents: Any, count: int, _are_numbers: bool
) -> Elements:
    """Reads a tensor's typed contents."""
    if datatype not in _CONTENTS:
        raise MalformedError(f"Input {quoted(name)} is {datatype}, so it must have raw contents.")
    values = getattr(contents, _CONTENTS[datatype])
    if len(values) != count:
        raise wrong_length(name, count)
    if datatype == "BYTES":
        try:
            return [value.decode() for value in values]
        except UnicodeError:
            raise MalformedError(f"Input {quoted(name)} is not UTF-8 text.") from None
    if datatype == "FP32":
        return as_written(np.array(values[:], np.float32))
    return list(values) if count <= FEW_ROWS else np.array(values[:])
