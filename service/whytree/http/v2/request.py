"""Reads an inference request: its JSON, and any binary tensors that follow."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, Raw, Struct

from whytree.encoding.cells import ColumnCells, FactorizedCells
from whytree.errors import InputError, MalformedError, quoted
from whytree.http.transport.failures import UNREADABLE, malformed
from whytree.http.v2.inputs import check_datatype, outside_strings, read_binary, read_json
from whytree.http.v2.tensors import output_types
from whytree.model.columns import Floats
from whytree.model.values import tidy
from whytree.serving.served_model import ServedModel, too_many_rows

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

    cells: ColumnCells
    outputs: dict[str, bool]  # those wanted, and whether each is wanted as binary
    id: str | None
    body_bytes: int


def read_request(served: ServedModel, body: bytes, json_length: bytes | None) -> TensorRequest:
    """Reads a body. `json_length` is the header that says where binary tensors start, if any."""
    json_end = _json_end(body, json_length)
    try:
        message = _read_message(body[:json_end])
        cells = _read_inputs(served, message.inputs, memoryview(body)[json_end:])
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
        if b"NaN" not in text:
            raise
    marked = np.frombuffer(text, np.uint8).copy()
    marked[outside_strings(text, "N")] = 1  # a byte that JSON never has
    return _decode_message(marked.tobytes().replace(b"\1a\1", b"null"))


def _read_inputs(served: ServedModel, inputs: list[_Input], binary: memoryview) -> ColumnCells:
    """Returns the model's columns. Inputs of other names are ignored."""
    columns = served.description.by_name
    given: dict[str, Floats | FactorizedCells] = {}
    row_count = None
    for tensor, data in _with_binary_data(inputs, binary):
        column = columns.get(tensor.name) or columns.get(tidy(tensor.name))
        if not column:
            continue
        name = column.name
        rows = _count_rows(name, tensor.shape, served.max_rows)
        if name in given:
            raise InputError(f"{name} is given twice.", column=name)
        if row_count not in (None, rows):
            problem = f"{name} has {rows} rows, but the inputs before it have {row_count}."
            raise InputError(problem, column=name)
        row_count = rows
        check_datatype(column, tensor.datatype)
        if data is None:
            given[name] = read_json(column, tensor.datatype, bytes(tensor.data), rows)
        else:
            given[name] = read_binary(column, tensor.datatype, data, rows)

    for name, column in columns.items():
        if name not in given and not (column.optional and given):
            raise InputError(f"{name} is absent. Send one input for each column.", column=name)
    assert row_count is not None
    blank = FactorizedCells.blank(row_count)
    return ColumnCells([given.get(name, blank) for name in columns], row_count)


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


def _count_rows(name: str, raw_shape: Raw, max_rows: int) -> int:
    """Returns the rows in a column's shape."""
    shape = _decode_shape(raw_shape) if len(raw_shape) < _LONGEST_SHAPE else []
    if not shape or shape[1:] not in ([], [1]):
        raise InputError(f"{name} must have the shape [n] or [n, 1].", column=name)
    if shape[0] > max_rows:
        raise too_many_rows(max_rows)
    return shape[0]


def _wanted_outputs(served: ServedModel, message: _Message) -> dict[str, bool]:
    """Returns the outputs that are asked for, or all, and whether each is wanted as binary."""
    known = output_types(served.description)
    binary_by_default = bool(message.parameters and message.parameters.binary_data_output)
    wanted = {}
    for output in message.outputs or ():
        if output.name not in known:
            listed = ", ".join(known)
            raise InputError(f"There is no output {quoted(output.name)}. The outputs are {listed}.")
        binary = output.parameters.binary_data if output.parameters else None
        wanted[output.name] = binary_by_default if binary is None else binary
    return wanted or dict.fromkeys(known, binary_by_default)
