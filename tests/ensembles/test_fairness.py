"""Costly requests take turns with others, and a single tree pays nothing for ensembles."""

import re
from functools import partial
from unittest import mock

import numpy as np
import pytest
from msgspec.structs import replace

from tests.ensembles.random_ensembles import random_ensemble, random_rows, random_tree
from tests.support import ROOT, serving
from whytree.encoding.records import read_records
from whytree.errors import InputError
from whytree.model.ensemble import Ensemble
from whytree.model.tree_builder import build_trees
from whytree.serving import served_model
from whytree.serving.call import Call, RequestOptions
from whytree.serving.metrics import Metrics
from whytree.serving.served_model import Part, ServedModel
from whytree.store import repository
from whytree_training.publish.ensembles import checked_ensemble_file


def test_single_rows_are_answered_during_a_small_but_costly_explain(tmp_path):
    model, _, _ = random_ensemble(0, "regression")
    random = np.random.default_rng(0)
    trees = build_trees([random_tree(random, "identity", 1, 0) for _ in range(20)] * 100, {1: 4})
    description = replace(model.description, ensemble=Ensemble(trees, "identity", [0]))
    repository.publish(tmp_path / "m", {"model.onnx": checked_ensemble_file(description, [])[0]})
    row = {"x": 1, "c": "a", "z": 2, "w": 3}
    # Its size alone would let this body stay on the event loop. Its paths take many seconds.
    costly = {"json": {"instances": [row] * 1_500}, "params": {"paths": "true"}}

    with serving(tmp_path) as server, server.stream("POST", "/models/m/explain", **costly) as large:
        assert large.is_success
        assert server.predict("m", [row]).is_success
        assert server.predict("m", [row], "explain").is_success
        assert server.predict("m", [row] * 200, "explain").is_success
        finished = r'whytree_requests_total\{.*route="explain".*\} (\S+)'
        assert re.findall(finished, server.get("/metrics").text) == ["2.0"]


def test_slow_parts_are_all_checked_first_but_predicted_as_they_are_taken(monkeypatch):
    model, _, _ = random_ensemble(0, "boosted")
    rows = [row | {"c": "a"} for row in random_rows(0, 30)]
    expected = list(model.predict(rows))
    model.predictor.row_seconds = served_model.PART_SECONDS / 10.5
    monkeypatch.setattr(model.predictor, "predict", mock.Mock(wraps=model.predictor.predict))
    served = ServedModel(model, "m", 1, Metrics())
    assert served.part_rows == 10

    def predict_in_parts():
        read = partial(read_records, model.description.columns)
        parts = [Part(start, partial(read, rows[start : start + 10])) for start in (0, 10, 20)]
        return served.predict_in_parts(parts, Call(RequestOptions(strict=True)), 0)[0]

    batches = predict_in_parts()
    assert model.predictor.predict.call_count == 1
    assert [prediction for batch in batches for prediction in batch] == expected
    rows[25]["c"] = "new"
    with pytest.raises(InputError) as refusal:
        predict_in_parts()
    assert refusal.value.row == 25


def test_a_service_of_single_trees_never_imports_numba(applicant):
    with serving(ROOT / "models", env={"PYTHONPROFILEIMPORTTIME": "1"}) as server:
        assert server.predict("credit", [applicant]).is_success
        assert server.predict("credit", [applicant], "explain", paths="true").is_success
        for path in ("/", "/models/credit", "/models/credit/rules", "/openapi.json"):
            assert server.get(path).is_success
        imported = set(re.findall(r"^import time:.*\| +(\w+)", server.log.read_text(), re.M))
    assert "onnxruntime" in imported
    assert imported.isdisjoint({"numba", "llvmlite"})
