"""Builds and reads the protocol's gRPC messages, with the published stubs."""

import struct

import numpy as np
from open_inference.grpc.protocol import ModelInferRequest


def infer_request(model, rows, raw=False, datatype="FP64", **fields):
    """A request with a tensor for each key: of numbers if it has no text, and else of bytes."""
    request = ModelInferRequest(model_name=model, **fields)
    for name in rows[0]:
        cells = [row[name] for row in rows]
        is_text = any(isinstance(cell, str) for cell in cells)
        tensor = request.inputs.add(
            name=name, datatype="BYTES" if is_text else datatype, shape=[len(rows)]
        )
        if is_text:
            values = [(cell or "").encode() for cell in cells]
            content = b"".join(struct.pack("<I", len(value)) + value for value in values)
        else:
            values = np.array(cells, f"f{int(datatype[2:]) // 8}")
            content = values.tobytes()
        if raw:
            request.raw_input_contents.append(content)
        else:
            getattr(tensor.contents, f"{tensor.datatype.lower()}_contents").extend(list(values))
    return request


def rules_in(response):
    if response.raw_output_contents:
        return np.frombuffer(response.raw_output_contents[-1], "<i8").tolist()
    return list(response.outputs[-1].contents.int64_contents)
