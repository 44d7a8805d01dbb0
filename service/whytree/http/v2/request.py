"""Reads an inference request: its JSON, and any binary tensors that follow."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Raw, Struct

from whytree.encoding.cells import Cells
from whytree.errors import MalformedError
from whytree.http.transport.bare_constants import without_bare_constants
from whytree.http.transport.failures import UNREADABLE, malformed
from whytree.http.v2.json_data import read_json
from whytree.serving.served_model import ServedModel
from whytree.tensors.inputs import InputTensor, read_binary, read_tensors
from whytree.tensors.outputs import Outputs

_Size = Annotated[int, Meta(ge=0)]
_SHAPE = (
    'Send {"inputs": [{"name", "shape", "datatype", "data"}, ...]}, with one input for each column.'
)
_LONGEST_SHAPE = 200  # bytes of JSON


class _Parameters(Struct, frozen=True):
    binary_data_size: _Size | None = None
    binary_data: bool | None = None
    binary_data_output: bool = False


class _Input(Struct):
    name: str
    shape: Raw
    datatype: str
    data: Raw = Raw(b"null")
    parameters: _Parameters | None = None


class _Output(Struct):
    name: str
    parameters: _Parameters | None = None


class _Message(Struct):
    inputs: list[_Input]
    outputs: list[_Output] | None = None
    id: str | None = None
    parameters: _Parameters | None = None


_decode_message = msgspec.json.Decoder(_Message).decode
_decode_shape = msgspec.json.Decoder(list[_Size]).decode


class TensorRequest(NamedTuple):
    """An inference request, read and checked."""

    cells: Cells
    outputs: dict[str, bool]  # those wanted, and whether each is wanted as binary
    id: str | None
    body_bytes: int


def read_request(served: ServedModel, body: bytes, json_length: bytes | None) -> TensorRequest:
    """Reads a body. `json_length` is the header that says where binary tensors start, if any."""
    json_end = _json_end(body, json_length)
    try:
        message = _read_message(body[:json_end])
        inputs = _with_binary_data(message.inputs, memoryview(body)[json_end:])
        cells = read_tensors(served, [_as_tensor(tensor, data) for tensor, data in inputs])
    except UNREADABLE as error:
        raise malformed(error, _SHAPE) from None
    return TensorRequest(cells, _wanted_outputs(served, message), message.id, len(body))


def _json_end(body: bytes, header: bytes | None) -> int:
    if header is None:
        return len(body)
    if header.isdigit() and len(header) < 12 and int(header) <= len(body):
        return int(header)
    raise MalformedError(
        "Inference-Header-Content-Length must be the length of the JSON that starts the body."
    )


def _read_message(text: bytes) -> _Message:
    """Decodes the JSON, in which tritonclient writes a missing number as a bare NaN."""
    try:
        return _decode_message(text)
    except msgspec.DecodeError:
        return _decode_message(without_bare_constants(text))


def _as_tensor(tensor: _Input, data: memoryview | None) -> InputTensor:
    shape = _decode_shape(tensor.shape) if len(tensor.shape) < _LONGEST_SHAPE else []
    if data is None:
        read = partial(read_json, tensor.name, tensor.datatype, tensor.data)
    else:
        read = partial(read_binary, tensor.name, tensor.datatype, data)
    return InputTensor(tensor.name, tensor.datatype, shape, read)


def _with_binary_data(
    inputs: list[_Input], binary: memoryview
) -> Iterator[tuple[_Input, memoryview | None]]:
    """Yields each input with its share of the bytes after the JSON, if it has one."""
    sizes = [tensor.parameters.binary_data_size if tensor.parameters else None for tensor in inputs]
    if sum(filter(None, sizes)) != len(binary):
        raise MalformedError(
            f"The inputs' binary_data_size do not add up to the {len(binary)} bytes after the JSON."
        )
    offset = 0
    for tensor, size in zip(inputs, sizes, strict=True):
        yield tensor, None if size is None else binary[offset : offset + size]
        offset += size or 0


def _wanted_outputs(served: ServedModel, message: _Message) -> dict[str, bool]:
    """Returns the outputs that are asked for, or all, and whether each is wanted as binary."""
    outputs = served.adapter(Outputs)
    outputs.check_names(output.name for output in message.outputs or ())
    binary_by_default = bool(message.parameters and message.parameters.binary_data_output)
    wanted = {}
    for output in message.outputs or ():
        binary = output.parameters.binary_data if output.parameters else None
        wanted[output.name] = binary_by_default if binary is None else binary
    return wanted or dict.fromkeys(outputs.types, binary_by_default)
