"""The yardstick for ensembles: FastAPI and the model's own library, tuned, answering bare numbers.

python -m tests.benchmarks.ensembles_peer serve FOLDER lightgbm|xgboost PORT
"""

import sys
from operator import itemgetter
from pathlib import Path

import lightgbm
import numpy as np
import orjson
import uvicorn
import xgboost
from fastapi import FastAPI, Request, Response
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from tests.benchmarks.baseline import NUMBERS, SIZES

TYPES = dict.fromkeys(NUMBERS, float) | dict.fromkeys(SIZES, str)
# In pandas' order, which the models were fitted with.
CATEGORIES = {name: sorted(f"{name}_v{n}" for n in range(size)) for name, size in SIZES.items()}


class LightGBM:
    def __init__(self, folder):
        self.booster = lightgbm.Booster(model_file=folder / "lightgbm.txt")

    def predict(self, matrix):
        return self.booster.predict(matrix, num_threads=1)

    def explain(self, matrix):
        return self.booster.predict(matrix, num_threads=1, pred_contrib=True)


class XGBoost:
    def __init__(self, folder):
        self.booster = xgboost.Booster({"nthread": 1}, model_file=folder / "xgboost.json")
        self.types = self.booster.feature_types

    def predict(self, matrix):
        return self.booster.inplace_predict(matrix, validate_features=False)

    def explain(self, matrix):
        rows = xgboost.DMatrix(matrix, nthread=1, enable_categorical=True, feature_types=self.types)
        return self.booster.predict(rows, pred_contribs=True, validate_features=False)


class RowReader:
    """Checks a request's JSON with pydantic alone, and encodes it without pandas."""

    def __init__(self):
        body = TypedDict("Body", {"instances": list[TypedDict("Row", TYPES)]})  # noqa: UP013
        self.validate = TypeAdapter(body).validate_json
        self.cells = itemgetter(*TYPES)
        self.coders = {
            list(TYPES).index(name): {text: code for code, text in enumerate(texts)}.__getitem__
            for name, texts in CATEGORIES.items()
        }

    def read(self, body):
        columns = list(zip(*map(self.cells, self.validate(body)["instances"]), strict=False))
        for place, code_of in self.coders.items():
            columns[place] = list(map(code_of, columns[place]))
        return np.array(columns, float).T.copy()


def application(model):
    app = FastAPI(telemetry=dict.fromkeys(["tracing", "metrics", "logs", "auto_configure"], False))
    read = RowReader().read

    def add_route(path, field, work):
        @app.post(path)
        async def answer(request: Request):
            numbers = work(read(await request.body()))
            content = orjson.dumps({field: numbers}, option=orjson.OPT_SERIALIZE_NUMPY)
            return Response(content, media_type="application/json")

    add_route("/predict", "probabilities", model.predict)
    add_route("/explain", "contributions", model.explain)
    return app


if __name__ == "__main__":
    _, folder, library, port = sys.argv[1:]
    model = {"lightgbm": LightGBM, "xgboost": XGBoost}[library](Path(folder))
    uvicorn.run(
        application(model), host="127.0.0.1", port=int(port), access_log=False, log_level="warning"
    )
