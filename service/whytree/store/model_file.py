"""The model file: an ONNX graph whose metadata holds the card, a format version and a checksum."""

import hashlib
import stat
from pathlib import Path

import msgspec
import numpy as np
import onnx
from google.protobuf.message import DecodeError

from whytree.errors import ModelFileError
from whytree.model.description import ModelDescription
from whytree.model.tree import MAX_DEPTH

FORMAT = 1
OPSETS = {"": 21, "ai.onnx.ml": 5}
IR_VERSION = 10
_MAX_BYTES = 2**31  # protobuf's own limit


def serialize(model: onnx.ModelProto, description: ModelDescription) -> bytes:
    text = msgspec.json.encode(description).decode()
    metadata = {
        "whytree.format": str(FORMAT),
        "whytree.card": text,
        "whytree.sha256": _checksum(model, text),
    }
    onnx.helper.set_model_props(model, metadata)
    return bytes(model.SerializeToString())


def read(path: Path) -> bytes:
    """A model file's content. An OSError passes through, since it is no verdict on the file."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_BYTES:
        raise ModelFileError("it is not an ordinary file under 2 GB")
    return path.read_bytes()


def raise_if_out_of_memory(error: Exception) -> None:
    """Raises MemoryError for one, which protobuf and onnxruntime report as errors of their own."""
    signs = ("Arena alloc failed", "bad_alloc", "Failed to allocate memory")
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in signs):
        raise MemoryError from error


def deserialize(data: bytes) -> tuple[ModelDescription, onnx.NodeProto]:
    """The card and the graph's tree operator: the only part of a file that the service ever runs."""
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError as error:
        raise_if_out_of_memory(error)
        raise ModelFileError(
            "it is not a complete ONNX file; it may be damaged or half copied"
        ) from None
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if "whytree.format" not in metadata:
        raise ModelFileError(
            "it has no whytree metadata; it is half copied or was written by another tool"
        )
    if metadata["whytree.format"] != str(FORMAT):
        found = metadata["whytree.format"][:20]
        raise ModelFileError(
            f"it has format {found}, newer than the format {FORMAT} known here; upgrade whytree"
        )
    text = metadata.get("whytree.card", "")
    if not isinstance(text, str) or metadata.get("whytree.sha256") != _checksum(model, text):
        raise ModelFileError("its checksum does not match; it was damaged or edited after training")
    try:
        description = msgspec.json.decode(text, type=ModelDescription)
        (operator,) = (node for node in model.graph.node if node.op_type == "TreeEnsemble")
        _check_card(description)
        _check_operator(operator)
    except (ValueError, KeyError) as error:
        raise ModelFileError(f"it does not describe a tree: {error}") from None
    return description, operator


def _checksum(model: onnx.ModelProto, description: str) -> str:
    return hashlib.sha256(model.graph.SerializeToString() + description.encode()).hexdigest()


def _check_card(description: ModelDescription) -> None:
    nodes, width = description.tree.nodes, len(description.target.classes) or 1
    children = [
        b.child if b.child > number else 0
        for number, node in enumerate(nodes)
        for b in node.branches
    ]
    if (
        not nodes
        or sorted(children) != list(range(1, len(nodes)))
        or max(description.tree.depths) > MAX_DEPTH
    ):
        raise ValueError("its nodes do not join up")
    if any(len(node.value) != width or not 0 <= node.outcome < width for node in nodes):
        raise ValueError("its nodes do not match its classes")


def _check_operator(operator: onnx.NodeProto) -> None:
    """Anyone can compute a checksum, so what reaches onnxruntime must be harmless by itself."""
    for attribute in operator.attribute:
        if attribute.type not in (attribute.INT, attribute.INTS, attribute.TENSOR):
            raise ValueError(f"{attribute.name} is not a number")
        if attribute.t.data_location or attribute.t.external_data:
            raise ValueError(f"{attribute.name} points at another file")
    lists = {a.name: np.array(a.ints, np.int64) for a in operator.attribute if a.type == a.INTS}
    size = len(lists["nodes_featureids"])
    parent = np.zeros(size, np.int64)
    seen = []
    for side in ("true", "false"):
        forks = np.flatnonzero(lists[f"nodes_{side}leafs"] == 0)
        children = lists[f"nodes_{side}nodeids"][forks]
        if ((children <= forks) | (children >= size)).any():
            raise ValueError("its graph has a loop")
        parent[children] = forks
        seen.append(children)
    if list(lists["tree_roots"]) != [0] or not np.array_equal(
        np.sort(np.concatenate(seen)), np.arange(1, size)
    ):
        raise ValueError("its graph is not one tree")
    for _ in range(MAX_DEPTH.bit_length() + 1):  # each round doubles the distance climbed
        parent = parent[parent]
    if parent.any():
        raise ValueError("its graph is too deep")
