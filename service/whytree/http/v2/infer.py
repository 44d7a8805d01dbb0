"""Answers the Open Inference Protocol's `infer`."""

from functools import partial

from whytree.http.transport.answer import Answer
from whytree.http.transport.request import RowsRequest
from whytree.http.transport.responses import Stream
from whytree.http.v2.request import TensorRequest, read_request
from whytree.http.v2.response import TensorResponse
from whytree.serving.limits import INLINE_BODY
from whytree.serving.served_model import Part, RequestOptions, ServedModel


async def answer_tensors(request: RowsRequest) -> Stream:
    """Answers a small request on the event loop, and a large one on a thread."""
    served = request.served
    options = request.options
    json_length = request.headers.get(b"inference-header-content-length")
    read = partial(read_request, served, request.body, json_length)
    if len(request.body) > INLINE_BODY:
        most_rows = len(request.body)  # each takes a byte at least
        return await request.answer_off_loop(lambda: infer(served, read(), options), most_rows)

    tensors = read()
    rows = tensors.cells.row_count
    if rows <= served.predict_rows.inline:
        return request.answer_inline(infer(served, tensors, options))
    return await request.answer_off_loop(partial(infer, served, tensors, options), rows)


def infer(served: ServedModel, request: TensorRequest, options: RequestOptions) -> Answer:
    """Returns the answer to a request that has been read."""
    parts = [
        Part(start, partial(request.cells.part, start, start + served.part_rows))
        for start in range(0, request.cells.row_count, served.part_rows)
    ]
    batches, _ = served.predict_in_parts(parts, options, request.body_bytes)
    answers = [predictions.without_rows() for predictions in batches]
    return TensorResponse(served, answers, request.outputs, request.id).answer()
