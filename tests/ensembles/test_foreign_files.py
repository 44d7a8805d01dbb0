"""Other libraries' files are named for what they are, and a damaged one gets a clear error."""

import json
import logging
import pickle
import random
import re

import joblib
import lightgbm
import pytest
import xgboost

import whytree
from tests.ensembles.boosters import table
from whytree.errors import LimitError, MalformedError, ModelFileError, WhytreeError
from whytree.serving.live.registry import Registry
from whytree.serving.metrics import Metrics
from whytree_training.importers import from_file

FRAME, TARGETS = table()
FRAME = FRAME.drop(columns="size")
CATBOOST = {
    "features_info": {"float_features": [{"feature_id": "a", "nan_value_treatment": "AsIs"}]},
    "model_info": {"params": {"loss_function": {"type": "RMSE"}}},
    "oblivious_trees": [
        {
            "leaf_values": [1, 2],
            "leaf_weights": [3, 4],
            "splits": [{"border": 0.5, "float_feature_index": 0}],
        }
    ],
    "scale_and_bias": [1, [0]],
}


@pytest.fixture(scope="module")
def files():
    """The content of a small file of each kind."""
    light = lightgbm.LGBMClassifier(n_estimators=2, num_leaves=4, n_jobs=1, verbose=-1)
    light.set_params(zero_as_missing=True).fit(FRAME, TARGETS["two"])
    extreme = xgboost.XGBClassifier(n_estimators=2, max_depth=2, n_jobs=1, enable_categorical=True)
    booster = extreme.fit(FRAME, TARGETS["two"]).get_booster()
    return {
        "LightGBM model": light.booster_.model_to_string().encode(),
        "XGBoost model in JSON": bytes(booster.save_raw("json")),
        "XGBoost model in UBJ": bytes(booster.save_raw("ubj")),
        "CatBoost model in JSON": json.dumps(CATBOOST).encode(),
        "LightGBM dump": json.dumps(light.booster_.dump_model()).encode(),
        "XGBoost dump": f"[{booster.get_dump(dump_format='json')[0]}]".encode(),
        "CatBoost model in its binary format": b"CBM1\xf0\x19\x00\x00",
        "pickle": pickle.dumps(light),
    }


@pytest.fixture
def read(tmp_path):
    def read(content, trust_pickle=False):
        path = tmp_path / "model"
        path.write_bytes(content)
        kind = from_file.importable_kind(path, trust_pickle=trust_pickle)
        return from_file.read_model(path, kind, {})

    return read


def test_loading_one_as_a_model_names_it(files, tmp_path):
    path = tmp_path / "model.onnx"
    for name, content in files.items():
        path.write_bytes(content)
        with pytest.raises(ModelFileError, match=f"it is an? {name}.*whytree import"):
            whytree.load(path)
    joblib.dump([1], path, compress=3)
    with pytest.raises(ModelFileError, match=r"joblib.*whytree import"):
        whytree.load(path)


def test_one_in_a_model_folder_is_named(files, tmp_path, caplog):
    (tmp_path / "loans" / "1").mkdir(parents=True)
    (tmp_path / "loans" / "1" / "model.bst").write_bytes(files["XGBoost model in UBJ"])
    with pytest.raises(WhytreeError, match=r"model.bst is an XGBoost model.*whytree import"):
        whytree.load(tmp_path / "loans")
    logging.getLogger("whytree").addHandler(caplog.handler)
    Registry(tmp_path, Metrics()).log_foreign_files()
    logging.getLogger("whytree").removeHandler(caplog.handler)
    assert "model.bst is an XGBoost model" in caplog.text


@pytest.mark.parametrize(
    "name", ["LightGBM dump", "XGBoost dump", "CatBoost model in its binary format"]
)
def test_a_format_that_is_not_read_says_how_to_save(files, read, name):
    with pytest.raises(WhytreeError, match=f"{name}.*save_model"):
        read(files[name])


def test_a_pickle_runs_only_when_trusted(read, tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    with pytest.raises(WhytreeError, match=r"runs any code.*--trust-pickle"):
        read(pickle.dumps(Marker()))
    assert not (tmp_path / "ran").exists()
    read(pickle.dumps(Marker()), trust_pickle=True)
    assert (tmp_path / "ran").exists()


def test_a_pickle_that_cannot_load_says_why(files, read):
    with pytest.raises(WhytreeError, match="cannot be unpickled"):
        read(files["pickle"][:500], trust_pickle=True)
    with pytest.raises(WhytreeError, match="needs the module lightgbx"):
        read(files["pickle"].replace(b"lightgbm.sklearn", b"lightgbx.sklearn"), trust_pickle=True)


READ = ["LightGBM model", "XGBoost model in JSON", "XGBoost model in UBJ", "CatBoost model in JSON"]


@pytest.mark.parametrize("name", READ)
def test_a_truncated_file_is_refused(files, read, name):
    content = files[name]
    assert read(content).trees
    for end in [*range(30, len(content) - 2, len(content) // 25), len(content) - 3]:
        with pytest.raises(MalformedError, match="damaged or incomplete"):
            read(content[:end])


@pytest.mark.parametrize("name", READ)
def test_a_changed_file_is_read_or_refused_clearly(files, read, name):
    chance = random.Random(0)
    content = files[name]
    places = [match.span() for match in re.finditer(rb"-?[0-9.]+|[\x01-\x09]", content[:2500])]
    wrong = [b"-1", b"0", b"1", b"99", b"nan", b"NaN", b"1e999", b"9" * 30, b"", b"[]", b"\xff"]
    refusals = 0
    for start, end in chance.choices(places, k=150):
        try:
            read(content[:start] + chance.choice(wrong) + content[end:])
        except WhytreeError:
            refusals += 1
    assert refusals > 30


def test_a_loop_and_endless_nesting_are_refused(files, read):
    looped = re.sub(rb"left_child=\S+", b"left_child=0", files["LightGBM model"])
    with pytest.raises(MalformedError, match="do not join up"):
        read(looped)
    for start in (b'{"learner":', b"{i\x07learner", b'{"features_info":'):
        with pytest.raises(MalformedError):
            read(start + b"[" * 100_000)


def test_sizes_past_the_limits_are_refused(files, read, monkeypatch):
    content = files["XGBoost model in JSON"]
    with pytest.raises(LimitError, match="features"):
        read(content.replace(b'"num_feature":"5"', b'"num_feature":"5000000000"'))
    monkeypatch.setattr(from_file, "MAX_BYTES", 100)
    with pytest.raises(LimitError, match="the limit"):
        read(content)
