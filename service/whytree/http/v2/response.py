"""Writes an inference response: its JSON, and any binary tensors that follow."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np
from msgspec.json import encode

from whytree.http.transport.answer import Answer
from whytree.results.predictions import Predictions
from whytree.serving.served_model import ServedModel
from whytree.tensors.datatypes import NUMERIC
from whytree.tensors.outputs import Outputs


class TensorResponse:
    """A request's predictions as the outputs that it wanted, a chunk's worth of rows at a time."""

    def __init__(
        self,
        served: ServedModel,
        batches: list[Predictions],
        outputs: dict[str, bool],
        request_id: str | None,
    ) -> None:
        self._served = served
        self._outputs = outputs
        self._request_id = request_id
        self._tensors = served.adapter(Outputs)
        self._types = self._tensors.types
        self._row_count = sum(map(len, batches))
        step = served.predict_rows.chunk
        self._runs = [
            batch[start : start + step] for batch in batches for start in range(0, len(batch), step)
        ]

    def answer(self) -> Answer:
        """Returns the response, still to be made."""
        held_bytes = sum(run.nbytes for run in self._runs) + 2 * len(self._request_id or "")
        binary_outputs = [name for name, is_binary in self._outputs.items() if is_binary]
        if not binary_outputs:
            return Answer(self._json_pieces(), held_bytes)
        json_length = sum(map(len, self._json_pieces()))
        headers = [
            (b"content-type", b"application/octet-stream"),
            (b"inference-header-content-length", b"%d" % json_length),
        ]
        tensors = (self._tensors.raw(name, run) for name in binary_outputs for run in self._runs)
        length = json_length + sum(map(self._binary_size, binary_outputs))
        return Answer(chain(self._json_pieces(), tensors), held_bytes, headers, length)

    def _json_pieces(self) -> Iterator[bytes]:
        head = {"model_name": self._served.name, "model_version": str(self._served.version)}
        yield encode(head)[:-1] + b',"outputs":['
        for place, name in enumerate(self._outputs):
            if place:
                yield b","
            yield from self._output_pieces(name)
        yield b"]}" if self._request_id is None else b'],"id":%b}' % encode(self._request_id)

    def _output_pieces(self, name: str) -> Iterator[bytes]:
        """Yields one output's JSON: with its data, or with the size of its binary data."""
        datatype, row_shape = self._types[name]
        output = {"name": name, "datatype": datatype, "shape": [self._row_count, *row_shape]}
        if self._outputs[name]:
            yield encode(output | {"parameters": {"binary_data_size": self._binary_size(name)}})
            return
        yield encode(output)[:-1] + b',"data":['
        for place, run in enumerate(self._runs):
            if place:
                yield b","
            yield encode(self._tensors.values(name, run).tolist())[1:-1]
        yield b"]}"

    def _binary_size(self, name: str) -> int:
        datatype, row_shape = self._types[name]
        if datatype != "BYTES":
            return self._row_count * math.prod(row_shape) * NUMERIC[datatype].itemsize
        sizes = np.array(list(map(len, self._tensors.class_elements)))
        return sum(int(sizes[run.outcomes].sum()) for run in self._runs)
