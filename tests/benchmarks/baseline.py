"""The yardstick: FastAPI and onnxruntime, tuned, answering bare predictions.

Also makes the benchmarks' table.

python -m tests.benchmarks.baseline FOLDER PORT
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import sys
from operator import itemgetter
from pathlib import Path

import numpy as np

NUMBERS = [f"n{n}" for n in range(8)]
SIZES = {"c0": 3, "c1": 5, "c2": 8, "c3": 12}


def frame(rows, seed):
    import pandas as pd

    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(50, 20, (rows, 8)).round(3), columns=NUMBERS)
    for name, size in SIZES.items():
        table[name] = np.array([f"{name}_v{n}" for n in range(size)], object)[
            random.integers(size, size=rows)
        ]
    return table


def training_table():
    x = frame(50_000, 0)
    odds = (x[NUMBERS] - 50) @ np.array([1, -0.8, 0.7, 0.6, -0.5, 0.5, 0.4, 0.3]) / 20
    for place, (name, weight) in enumerate(zip(SIZES, (1.5, -1.5, 2, -2), strict=True), 1):
        odds += weight * (x[name] == f"{name}_v{place}")
    y = (odds > np.random.default_rng(1).logistic(size=len(x))).astype(int)
    return x.assign(y=y)


def fit(folder):
    """Writes train.csv and baseline.onnx, and returns the scikit-learn pipeline."""
    from skl2onnx import to_onnx
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder
    from sklearn.tree import DecisionTreeClassifier

    x = training_table()
    x.to_csv(folder / "train.csv", index=False)
    y = x.pop("y")
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = ColumnTransformer(
        [("numbers", "passthrough", NUMBERS), ("categories", one_hot, list(SIZES))]
    )
    pipeline = make_pipeline(encoder, DecisionTreeClassifier(max_depth=8, random_state=0)).fit(x, y)
    sample = x[:1].astype(dict.fromkeys(NUMBERS, np.float32) | dict.fromkeys(SIZES, object))
    (folder / "baseline.onnx").write_bytes(
        to_onnx(pipeline, sample, options={"zipmap": False}).SerializeToString()
    )
    return pipeline


def application(folder):
    import onnxruntime
    import orjson
    from fastapi import FastAPI, Request, Response
    from pydantic import TypeAdapter
    from typing_extensions import TypedDict

    types = dict.fromkeys(NUMBERS, float) | dict.fromkeys(SIZES, str)
    validate = TypeAdapter(
        TypedDict("Body", {"instances": list[TypedDict("Row", types)]})
    ).validate_json
    dtypes, cells = (
        {name: np.float32 if kind is float else object for name, kind in types.items()},
        itemgetter(*types),
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    run = onnxruntime.InferenceSession(folder / "baseline.onnx", options).run
    app = FastAPI(telemetry=dict.fromkeys(["tracing", "metrics", "logs", "auto_configure"], False))

    @app.post("/predict")
    async def predict(request: Request):
        columns = zip(*map(cells, validate(await request.body())["instances"]), strict=False)
        feed = {
            n: np.array(c, dtype).reshape(-1, 1)
            for (n, dtype), c in zip(dtypes.items(), columns, strict=False)
        }
        labels, probabilities = run(None, feed)
        answer = orjson.dumps(
            {"labels": labels, "probabilities": probabilities}, option=orjson.OPT_SERIALIZE_NUMPY
        )
        return Response(answer, media_type="application/json")

    return app


async def constant(scope, receive, send):
    """The ceiling: uvicorn with nothing to do."""
    await receive()
    await send(
        {"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"2")]}
    )
    await send({"type": "http.response.body", "body": b"{}"})


if __name__ == "__main__":
    import uvicorn

    folder, port = sys.argv[1:]
    app = constant if folder == "constant" else application(Path(folder))
    uvicorn.run(app, port=int(port), access_log=False, log_level="warning", lifespan="off")
