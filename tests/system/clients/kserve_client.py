"""Asks through KServe's clients. Takes the two addresses, and rows on standard input."""

import asyncio
import json
import sys

import numpy as np
from kserve import InferenceGRPCClient, InferenceRESTClient, InferInput, InferRequest, RESTConfig

url, grpc_address = sys.argv[1:]
rows = json.load(sys.stdin)


def request(binary):
    inputs = []
    for name in rows[0]:
        cells = [row[name] for row in rows]
        is_text = any(isinstance(cell, str) for cell in cells)
        array = (
            np.array([each or "" for each in cells], object) if is_text else np.array(cells, float)
        )
        inputs.append(InferInput(name, [len(rows)], "BYTES" if is_text else "FP64"))
        inputs[-1].set_data_from_numpy(array, binary_data=binary)
    return InferRequest("credit", inputs)


def labels(response):
    found = response.get_output_by_name("prediction").as_numpy().tolist()
    return [label.decode() if isinstance(label, bytes) else label for label in found]


async def main():
    v1 = InferenceRESTClient()
    v2 = InferenceRESTClient(RESTConfig(protocol="v2"))
    grpc = InferenceGRPCClient(grpc_address)
    assert await v1.is_model_ready(url, "credit")
    assert await v1.is_server_live(url, headers={"Accept": "application/json"})
    assert await v2.is_server_live(url)
    assert await v2.is_server_ready(url)
    assert await v2.is_model_ready(url, "credit")
    assert await grpc.is_server_live()
    assert await grpc.is_server_ready()
    assert await grpc.is_model_ready("credit")
    return {
        "v1": (await v1.infer(url, {"instances": rows}, "credit"))["predictions"],
        "v1 explain": (await v1.explain(url, "credit", {"instances": rows}))["predictions"],
        "v2": labels(await v2.infer(url, request(binary=False), "credit")),
        "v2 binary": labels(await v2.infer(url, request(binary=True), "credit")),
        "grpc": labels(await grpc.infer(request(binary=False))),
        "grpc raw": labels(await grpc.infer(request(binary=True))),
    }


print(json.dumps(asyncio.run(main())))
