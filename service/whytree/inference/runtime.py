"""Opens a model's graphs in onnxruntime."""

from collections.abc import Iterator
from contextlib import contextmanager

import onnx
import onnxruntime
from onnx import helper

from whytree.errors import ModelFileError
from whytree.store import model_file


@contextmanager
def loading_graph() -> Iterator[None]:
    """Reports a failure in the block as the file's fault, unless it is the machine's."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:  # onnxruntime's errors share no other base
        model_file.raise_if_out_of_memory(error)
        raise ModelFileError(f"its graph does not run: {error}") from None


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """Returns a session that uses one thread and keeps no memory between runs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the default pool ignores a container's limits
    options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # an arena keeps a large batch's memory
    options.enable_mem_pattern = False  # and this keeps a plan for every batch size
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def open_operator(operator: onnx.NodeProto, width: int) -> onnxruntime.InferenceSession:
    """Returns a session of a tree operator alone, from encoded `rows` to its `output`."""
    rows = helper.make_tensor_value_info("rows", onnx.TensorProto.DOUBLE, [None, width])
    output = helper.make_tensor_value_info("output", onnx.TensorProto.DOUBLE, [None, None])
    model = as_model(helper.make_graph([], "trees", [rows], [output]))
    node = model.graph.node.add(
        op_type="TreeEnsemble", input=["rows"], output=["output"], domain="ai.onnx.ml"
    )
    node.attribute.extend(operator.attribute)
    return open_session(model.SerializeToString())


def as_model(graph: onnx.GraphProto) -> onnx.ModelProto:
    """Returns a copy of a graph as a model, with the same operator sets as a model file."""
    opsets = [helper.make_opsetid(*opset) for opset in model_file.OPSETS.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=model_file.IR_VERSION)
