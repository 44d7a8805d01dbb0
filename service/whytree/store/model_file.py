"""Reads and writes the model file.

It is an ONNX graph whose metadata holds the model's description, a format version and a checksum.
"""

import hashlib
import stat
from pathlib import Path

import msgspec
import onnx
from google.protobuf.message import DecodeError

from whytree.errors import ModelFileError
from whytree.model.description import TreeDescription
from whytree.model.ensemble import AnyDescription, Ensemble, EnsembleDescription, Link
from whytree.store import foreign
from whytree.store.ensemble_operator import read_trees
from whytree.store.ensemble_validation import check_ensemble
from whytree.store.shifted_codes import unshift_codes
from whytree.store.validation import check_description, check_operator

FORMAT = 2
_READABLE_FORMATS = ("1", "2")  # format 2 only adds to format 1
OPSETS = {"": 21, "ai.onnx.ml": 5}
IR_VERSION = 10

_FORMAT_KEY = "whytree.format"
_DESCRIPTION_KEY = "whytree.card"
_CHECKSUM_KEY = "whytree.sha256"

_MAX_BYTES = 2**31  # protobuf's own limit
_LONGEST_FORMAT_SHOWN = 20
_OUT_OF_MEMORY_MESSAGES = ("Arena alloc failed", "bad_alloc", "Failed to allocate memory")


class _EnsembleHeader(msgspec.Struct):
    """The part of an `Ensemble` that is stored as JSON."""

    link: Link
    base: tuple[float, ...]
    divisor: float


class _Kind(msgspec.Struct):
    """Just enough of a description to tell which kind of model it is."""

    ensemble: _EnsembleHeader | None = None


def serialize(model: onnx.ModelProto, description: AnyDescription) -> bytes:
    """Adds the metadata to an ONNX model, and returns the content of its file."""
    description_json = msgspec.json.encode(_without_arrays(description)).decode()
    metadata = {
        _FORMAT_KEY: str(FORMAT),
        _DESCRIPTION_KEY: description_json,
        _CHECKSUM_KEY: _checksum(model, description_json),
    }
    onnx.helper.set_model_props(model, metadata)
    return bytes(model.SerializeToString())


def read(path: Path) -> bytes:
    """Returns a model file's content. An OSError passes through: it is no verdict on the file."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_BYTES:
        raise ModelFileError("it is not an ordinary file under 2 GB")
    return path.read_bytes()


def deserialize(data: bytes) -> tuple[AnyDescription, onnx.NodeProto]:
    """Checks a model file's content, and returns its description and its tree operator.

    The service never runs anything else of a file's.
    """
    model = _parse_onnx(data)
    description_json = _verified_description_json(model)
    try:
        (operator,) = (node for node in model.graph.node if node.op_type == "TreeEnsemble")
        unshift_codes(model.graph, operator)
        header = msgspec.json.decode(description_json, type=_Kind).ensemble
        if header:
            return _read_ensemble(description_json, header, operator, model.graph), operator
        description = msgspec.json.decode(description_json, type=TreeDescription)
        check_description(description)
        check_operator(operator)
    except (ValueError, LookupError, TypeError) as error:
        raise ModelFileError(f"it does not describe a tree: {error}") from None
    return description, operator


def _without_arrays(description: AnyDescription) -> object:
    """Returns a description's JSON fields. An ensemble's trees are in the graph alone."""
    if isinstance(description, TreeDescription):
        return description
    ensemble = description.ensemble
    header = _EnsembleHeader(ensemble.link, ensemble.base, ensemble.divisor)
    return msgspec.structs.asdict(description) | {"ensemble": header}


def _read_ensemble(
    description_json: str, header: _EnsembleHeader, operator: onnx.NodeProto, graph: onnx.GraphProto
) -> EnsembleDescription:
    """Returns a checked ensemble, from its JSON and the trees in the graph."""
    trees = read_trees(operator, {tensor.name: tensor for tensor in graph.initializer})
    ensemble = Ensemble(trees, header.link, header.base, header.divisor)
    decoder = msgspec.json.Decoder(EnsembleDescription, dec_hook=lambda *_: ensemble)
    description = decoder.decode(description_json)
    check_ensemble(description)
    return description


def raise_if_out_of_memory(error: Exception) -> None:
    """Raises MemoryError if `error` is how protobuf or onnxruntime reports a lack of memory."""
    says_so = any(message in str(error) for message in _OUT_OF_MEMORY_MESSAGES)
    if says_so or isinstance(error, MemoryError):
        raise MemoryError from error


def _parse_onnx(data: bytes) -> onnx.ModelProto:
    """Parses a file's content as an ONNX model."""
    kind = foreign.foreign_kind(data)
    if kind:
        raise ModelFileError(f"it is {kind.value}, not a whytree model; {foreign.REMEDY}")
    try:
        model: onnx.ModelProto = onnx.ModelProto.FromString(data)
    except DecodeError as error:
        raise_if_out_of_memory(error)
        problem = "it is not a complete ONNX file; it may be damaged or half copied"
        raise ModelFileError(problem) from None
    return model


def _verified_description_json(model: onnx.ModelProto) -> str:
    """Returns the description from the metadata, once the format and the checksum are right."""
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if _FORMAT_KEY not in metadata:
        raise ModelFileError(
            "it has no whytree metadata; it is half copied or was written by another tool"
        )
    if metadata[_FORMAT_KEY] not in _READABLE_FORMATS:
        found = metadata[_FORMAT_KEY][:_LONGEST_FORMAT_SHOWN]
        raise ModelFileError(
            f"it has format {found}, newer than the format {FORMAT} known here; upgrade whytree"
        )

    text = metadata.get(_DESCRIPTION_KEY, "")  # protobuf gives bytes if it is not valid UTF-8
    if not isinstance(text, str) or metadata.get(_CHECKSUM_KEY) != _checksum(model, text):
        raise ModelFileError("its checksum does not match; it was damaged or edited after training")
    return text


def _checksum(model: onnx.ModelProto, description_json: str) -> str:
    """Returns the SHA-256 of the graph and the description together."""
    content = model.graph.SerializeToString() + description_json.encode()
    return hashlib.sha256(content).hexdigest()
