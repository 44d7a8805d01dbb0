"""The baseline's pipeline behind each peer's usual interface, run in that peer's environment."""

import os
import pickle
import sys
from pathlib import Path

import pandas as pd

PIPELINE = pickle.loads(Path("pipeline.pickle").read_bytes())

if os.environ["PEER"] == "bentoml":
    import bentoml

    @bentoml.service(logging={"access": {"enabled": False}})
    class Tree:
        @bentoml.api
        def predict(self, instances: list[dict]) -> list[int]:
            return PIPELINE.predict(pd.DataFrame(instances)).tolist()

else:
    import kserve
    import uvicorn

    class Loopback(uvicorn.Config):
        """KServe has no setting for its host."""

        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options | {"host": "127.0.0.1", "access_log": False})

    class Tree(kserve.Model):
        def predict(self, payload, headers=None):
            return {"predictions": PIPELINE.predict(pd.DataFrame(payload["instances"])).tolist()}

    uvicorn.Config, model = Loopback, Tree("tree")
    model.ready = True
    kserve.ModelServer(
        http_port=int(sys.argv[-1]), enable_grpc=False, enable_latency_logging=False
    ).start([model])
