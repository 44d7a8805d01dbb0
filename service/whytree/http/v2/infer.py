"""Answers the Open Inference Protocol's `infer`."""

from functools import partial

from whytree.encoding.cells import ColumnCells
from whytree.http.transport.answer import Answer
from whytree.http.transport.request import RowsRequest
from whytree.http.transport.responses import Stream
from whytree.http.v2.request import TensorRequest, read_request
from whytree.http.v2.response import TensorResponse
from whytree.serving.call import Call
from whytree.serving.limits import INLINE_BODY
from whytree.serving.served_model import ServedModel
from whytree.tensors.outputs import is_quick, predict


async def answer_tensors(request: RowsRequest) -> Stream:
    """Answers a small request on the event loop, and a large one on a thread."""
    served = request.served
    call = request.call
    json_length = request.headers.get(b"inference-header-content-length")
    read = partial(read_request, served, request.body, json_length)
    most_rows = len(request.body)  # each takes a byte at least
    if len(request.body) > INLINE_BODY:
        return await request.answer_off_loop(lambda: infer(served, read(), call), most_rows)

    tensors = read()
    if is_quick(served, tensors.cells):
        return request.answer_inline(infer(served, tensors, call))
    assert isinstance(tensors.cells, ColumnCells)
    rows = tensors.cells.row_count
    return await request.answer_off_loop(partial(infer, served, tensors, call), rows)


def infer(served: ServedModel, request: TensorRequest, call: Call) -> Answer:
    """Returns the answer to a request that has been read."""
    call.note_inference_id(request.id)
    batches = predict(served, request.cells, call, request.body_bytes)
    return TensorResponse(served, batches, request.outputs, request.id).answer()
