"""Asks through tritonclient's gRPC client. Takes the address, and rows on standard input."""

import json
import sys

import numpy as np
import tritonclient.grpc as triton

rows = json.load(sys.stdin)
client = triton.InferenceServerClient(sys.argv[1])
assert client.is_server_live()
assert client.is_server_ready()
assert client.is_model_ready("credit", "1")
assert client.get_server_metadata().name == "whytree"

inputs = []
for tensor in client.get_model_metadata("credit").inputs:
    cells = [row[tensor.name] for row in rows]
    is_text = tensor.datatype == "BYTES"
    array = np.array([cell or "" for cell in cells], object) if is_text else np.array(cells, float)
    inputs.append(triton.InferInput(tensor.name, [len(rows)], tensor.datatype))
    inputs[-1].set_data_from_numpy(array)
result = client.infer("credit", inputs)
assert result.as_numpy("probabilities").shape == (len(rows), 2)
print(json.dumps([label.decode() for label in result.as_numpy("prediction")]))
