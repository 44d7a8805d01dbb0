"""The Open Inference Protocol's messages: model metadata, and inference on JSON or binary tensors."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, Raw, Struct

from whytree.encoding.cells import FactorizedCells
from whytree.encoding.encoder import EncodedRows
from whytree.encoding.floats import as_written
from whytree.errors import InputError, MalformedError, quoted
from whytree.http.json_api.instances import UNREADABLE, malformed, too_many_rows
from whytree.http.transport.answer import Answer
from whytree.http.v2.tensors import NARROW, NUMERIC, read_numbers, read_strings, write_strings
from whytree.model.columns import Column, Floats, Indexes, NumberColumn
from whytree.model.description import ModelDescription
from whytree.model.values import Cell, tidy
from whytree.serving.served_model import Part, Question, ServedModel

_Size = Annotated[int, Meta(ge=0)]
_SHAPE = (
    'Send {"inputs": [{"name", "shape", "datatype", "data"}, ...]}, with one input for each column.'
)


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


class _Request(Struct):
    inputs: list[_Input]
    outputs: list[_Output] | None = None
    id: str | None = None
    parameters: _Parameters | None = None


class TensorRequest(NamedTuple):
    """An inference request, read and checked."""

    columns: list[Floats | FactorizedCells]  # in the model's order
    rows: int
    outputs: dict[str, bool]  # those wanted, and whether each is wanted as binary
    id: str | None
    body_bytes: int


_decode_request = msgspec.json.Decoder(_Request).decode
_decode_shape = msgspec.json.Decoder(list[_Size]).decode
_decode_cells = msgspec.json.Decoder(list[Cell | tuple[Cell]]).decode
_decode_numbers = msgspec.json.Decoder(list[float | None]).decode


def metadata(served: ServedModel, versions: list[int]) -> dict[str, Any]:
    return {
        "name": served.name,
        "versions": list(map(str, versions)),
        "platform": "onnx_onnxv1",
        "inputs": [
            {"name": c.name, "datatype": input_type(c), "shape": [-1]}
            for c in served.description.columns
        ],
        "outputs": [
            {"name": name, "datatype": datatype, "shape": [-1, *shape]}
            for name, (datatype, shape) in _output_types(served.description).items()
        ],
    }


def input_type(column: Column) -> str:
    return "FP64" if isinstance(column, NumberColumn) else "BYTES"


def read_request(served: ServedModel, body: bytes, json_length: bytes | None) -> TensorRequest:
    """Reads a body of JSON, which binary tensors follow if `json_length` says where it ends."""
    if json_length is not None and not (
        json_length.isdigit() and len(json_length) < 12 and int(json_length) <= len(body)
    ):
        raise MalformedError(
            "Inference-Header-Content-Length must be the length of the JSON that starts the body."
        )
    split = len(body) if json_length is None else int(json_length)
    try:
        request = _read_request(body[:split])
        columns, rows = _read_inputs(served, request, memoryview(body)[split:])
    except UNREADABLE as error:
        raise malformed(error, _SHAPE) from None

    types = _output_types(served.description)
    wanted = {output.name: output.parameters for output in request.outputs or ()} or dict.fromkeys(
        types
    )
    if unknown := wanted.keys() - types.keys():
        raise InputError(
            f"There is no output {quoted(min(unknown))}. The outputs are {', '.join(types)}."
        )
    binary_by_default = bool(request.parameters and request.parameters.binary_data_output)
    outputs = {}
    for name, parameters in wanted.items():
        binary = parameters.binary_data if parameters else None
        outputs[name] = binary_by_default if binary is None else binary
    return TensorRequest(columns, rows, outputs, request.id, len(body))


def infer(served: ServedModel, request: TensorRequest, question: Question) -> Answer:
    """Returns the answer: JSON, followed by any outputs that are wanted as binary."""
    starts = range(0, max(request.rows, 1), served.part_rows)
    parts = [Part(start, partial(_encode_part, served, request, start)) for start in starts]
    found, _ = served.leaves_in_parts(parts, question, request.body_bytes)
    leaves = np.concatenate([leaves for _, leaves in found])

    json_pieces = partial(_json_pieces, served, request.outputs, request.id, leaves)
    held_bytes = leaves.nbytes + 2 * len(request.id or "")
    binary = [name for name, is_binary in request.outputs.items() if is_binary]
    if not binary:
        return Answer(json_pieces(), held_bytes)
    json_length = sum(map(len, json_pieces()))
    blobs = (_as_bytes(served, name, run) for name in binary for run in _runs(served, leaves))
    headers = [
        (b"content-type", b"application/octet-stream"),
        (b"inference-header-content-length", b"%d" % json_length),
    ]
    length = json_length + sum(_binary_size(served, name, leaves) for name in binary)
    return Answer(chain(json_pieces(), blobs), held_bytes, headers, length)


def _encode_part(served: ServedModel, request: TensorRequest, start: int) -> EncodedRows:
    stop = min(start + served.part_rows, request.rows)
    columns = request.columns
    if stop - start < request.rows:
        columns = [
            c.part(start, stop) if isinstance(c, FactorizedCells) else c[start:stop]
            for c in columns
        ]
    return served.model.encoder.encode_columns(columns, stop - start)


def _json_pieces(
    served: ServedModel, outputs: dict[str, bool], id: str | None, leaves: Indexes
) -> Iterator[bytes]:
    encode = msgspec.json.encode
    types = _output_types(served.description)
    yield (
        encode({"model_name": served.name, "model_version": str(served.version)})[:-1]
        + b',"outputs":['
    )
    for place, (name, binary) in enumerate(outputs.items()):
        datatype, shape = types[name]
        output = {"name": name, "datatype": datatype, "shape": [len(leaves), *shape]}
        yield b"," if place else b""
        if binary:
            yield encode(
                output | {"parameters": {"binary_data_size": _binary_size(served, name, leaves)}}
            )
            continue
        yield encode(output)[:-1] + b',"data":['
        for number, run in enumerate(_runs(served, leaves)):
            yield b"," if number else b""
            yield encode(_values(served, name, run).ravel().tolist())[1:-1]
        yield b"]}"
    yield b"]}" if id is None else b'],"id":%b}' % encode(id)


def _runs(served: ServedModel, leaves: Indexes) -> Iterator[Indexes]:
    """Yields the leaves in runs whose outputs fit a chunk."""
    step = served.chunk_rows[False]
    for start in range(0, len(leaves), step):
        yield leaves[start : start + step]


def _read_request(text: bytes) -> _Request:
    try:
        return _decode_request(text)
    except msgspec.DecodeError:
        if b"NaN" not in text:
            raise
    # tritonclient writes a missing number as a bare NaN, which JSON does not have.
    marked = np.frombuffer(text, np.uint8).copy()
    marked[_outside_strings(text, "N")] = 1
    return _decode_request(marked.tobytes().replace(b"\1a\1", b"null"))


def _outside_strings(text: bytes, character: str) -> np.ndarray:
    """Marks each place where JSON text has this character, other than inside a string."""
    codes = np.frombuffer(text.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    return np.asarray(~np.logical_xor.accumulate(codes == ord('"')) & (codes == ord(character)))


def _read_inputs(
    served: ServedModel, request: _Request, binary: memoryview
) -> tuple[list[Floats | FactorizedCells], int]:
    given: dict[str, Floats | FactorizedCells] = {}
    rows, offset = None, 0
    for tensor in request.inputs:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        data = None if size is None else binary[offset : (offset := offset + size)]
        if offset > len(binary):
            break
        if not (
            column := served.description.by_name.get(tensor.name)
            or served.description.by_name.get(tidy(tensor.name))
        ):
            continue
        name, shape = column.name, _decode_shape(tensor.shape) if len(tensor.shape) < 200 else []
        if not shape or shape[1:] not in ([], [1]):
            raise InputError(f"{name} must have the shape [n] or [n, 1].", column=name)
        if shape[0] > served.max_rows:
            raise too_many_rows(served.max_rows)
        if name in given:
            raise InputError(f"{name} is given twice.", column=name)
        if rows not in (None, shape[0]):
            raise InputError(
                f"{name} has {shape[0]} rows, but the inputs before it have {rows}.", column=name
            )
        rows = shape[0]
        given[name] = _read_tensor(column, tensor, data, rows)
    if offset != len(binary):
        raise MalformedError(
            f"The inputs' binary_data_size do not add up to the {len(binary)} bytes after the JSON."
        )
    for column in served.description.columns:
        if column.name not in given and (not column.optional or rows is None):
            raise InputError(
                f"{column.name} is absent. Send one input for each column.", column=column.name
            )
    blank = FactorizedCells([None], np.zeros(rows or 0, np.intp))
    return [given.get(column.name, blank) for column in served.description.columns], rows or 0


def _read_tensor(
    column: Column, tensor: _Input, data: memoryview | None, rows: int
) -> Floats | FactorizedCells:
    name = column.name
    if tensor.datatype != "BYTES" and tensor.datatype not in NUMERIC:
        raise InputError(
            f"{name} has the unknown datatype {quoted(tensor.datatype)}. Use {input_type(column)}.",
            column=name,
        )
    if data is None:
        return _read_json(column, tensor.datatype, bytes(tensor.data), rows)
    if tensor.datatype == "BYTES":
        return read_strings(name, data, rows)
    numbers = read_numbers(name, tensor.datatype, data, rows)
    if (
        isinstance(column, NumberColumn)
        and tensor.datatype != "BOOL"
        and not np.isinf(numbers).any()
    ):
        return numbers
    distinct, positions = np.unique(numbers, return_inverse=True)
    return FactorizedCells(distinct.tolist(), positions)


def _read_json(column: Column, datatype: str, text: bytes, rows: int) -> Floats | FactorizedCells:
    # Commas outside strings bound the number of elements, before any memory is spent on them.
    fits = text.count(b",") <= rows or np.count_nonzero(_outside_strings(text, ",")) <= rows
    if fits and isinstance(column, NumberColumn):
        with suppress(msgspec.ValidationError):
            if len(numbers := _decode_numbers(text)) == rows:
                return _unwiden(np.array(numbers, float), datatype)
    if not fits or len(cells := _decode_cells(text)) != rows:
        raise MalformedError(
            f"The data of {column.name} does not have the {rows} elements that its shape says."
        )
    flat = [cell[0] if isinstance(cell, tuple) else cell for cell in cells]
    if datatype in NARROW:
        places = [place for place, cell in enumerate(flat) if type(cell) is float]
        numbers_meant = _unwiden(np.array([flat[place] for place in places], float), datatype)
        for place, number in zip(places, numbers_meant.tolist(), strict=True):
            flat[place] = number
    return FactorizedCells.of(flat)


def _unwiden(numbers: Floats, datatype: str) -> Floats:
    """Undoes a client's widening of narrow floats for JSON. Other numbers stand as they are written."""
    if datatype not in NARROW:
        return numbers
    with np.errstate(over="ignore"):
        narrow = numbers.astype(NUMERIC[datatype])
    return np.where(narrow == numbers, as_written(narrow), numbers)


def _output_types(description: ModelDescription) -> dict[str, tuple[str, list[int]]]:
    classes = description.target.classes
    if not classes:
        return {"prediction": ("FP64", []), "rule": ("INT64", [])}
    datatype = {str: "BYTES", bool: "BOOL", int: "INT64", float: "FP64"}[type(classes[0])]
    return {
        "prediction": (datatype, []),
        "probabilities": ("FP64", [len(classes)]),
        "rule": ("INT64", []),
    }


def _values(served: ServedModel, name: str, leaves: Indexes) -> np.ndarray:
    if name == "rule":
        return leaves
    if name == "prediction" and (classes := served.description.target.classes):
        return np.array(classes, object if isinstance(classes[0], str) else None)[
            served.model.outcomes[leaves]
        ]
    return served.model.values.take(leaves, axis=0)


def _as_bytes(served: ServedModel, name: str, leaves: Indexes) -> bytes:
    datatype, _ = _output_types(served.description)[name]
    if datatype != "BYTES":
        return _values(served, name, leaves).astype(NUMERIC[datatype], copy=False).tobytes()
    return b"".join(
        np.array(write_strings(served.description.target.keys), object)[
            served.model.outcomes[leaves]
        ].tolist()
    )


def _binary_size(served: ServedModel, name: str, leaves: Indexes) -> int:
    datatype, shape = _output_types(served.description)[name]
    if datatype != "BYTES":
        return len(leaves) * math.prod(shape) * NUMERIC[datatype].itemsize
    sizes = np.array(list(map(len, write_strings(served.description.target.keys))))
    return int(sizes[served.model.outcomes[leaves]].sum())
