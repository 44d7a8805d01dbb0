import msgspec
import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ensembles.random_ensembles import KINDS, expected_values, random_ensemble, random_rows
from tests.support import satisfies
from whytree.errors import ModelFileError
from whytree.inference.model import Model
from whytree.store.model_file import serialize

seeds = st.integers(0, 2**31)
kinds = st.sampled_from(list(KINDS))


@given(seeds, kinds, st.booleans())
def test_the_service_and_the_plain_graph_give_the_sum_of_the_leaves(seed, kind, has_cut_off):
    cut_off = {"positive": 0, "threshold": 0.3} if has_cut_off and KINDS[kind][1] == 2 else {}
    model, file, trees = random_ensemble(seed, kind, **cut_off)
    rows = random_rows(seed)
    expected = np.array([expected_values(model, trees, row) for row in rows])
    predictions = model.predict(rows)
    np.testing.assert_allclose(predictions.values, expected, 1e-9, 1e-12)
    if KINDS[kind][1]:
        outcomes = np.where(expected[:, 0] >= 0.3, 0, 1) if cut_off else expected.argmax(axis=1)
        assert predictions.outcomes.tolist() == outcomes.tolist()
    assert model.predictor.json(predictions) == list(map(msgspec.json.encode, predictions))
    assert (model.predict([]), model.predictor.json(model.predict([]))) == ([], [])

    onnx.checker.check_model(onnx.load_from_string(file), full_check=True)
    feed = {name: np.array([[row[name]] for row in rows], float) for name in "xzw"}
    feed["c"] = np.array([[row["c"] or ""] for row in rows], object)
    labels, *chances = onnxruntime.InferenceSession(file).run(None, feed)
    assert labels.tolist() == pytest.approx(predictions.labels.tolist())
    np.testing.assert_allclose(chances[0] if chances else labels[:, None], expected, 1e-9, 1e-12)


@given(seeds, kinds)
def test_each_trees_path_is_true_of_the_row(seed, kind):
    model, _, _ = random_ensemble(seed, kind)
    rows = random_rows(seed, 10)
    for row, paths in zip(rows, model.predictor.paths.find(model.predict(rows)), strict=True):
        assert [path.tree for path in paths] == list(range(6))
        conditions = [msgspec.to_builtins(step.condition) for path in paths for step in path.path]
        assert all(satisfies(condition, row) for condition in conditions)


@given(seeds, kinds)
def test_a_file_with_altered_trees_is_refused_or_still_sound(seed, kind):
    model, file, _ = random_ensemble(seed, kind)
    random = np.random.default_rng(seed)
    proto = onnx.load_from_string(file)
    (operator,) = (node for node in proto.graph.node if node.op_type == "TreeEnsemble")
    lists = [attribute.ints for attribute in operator.attribute if attribute.ints]
    altered = lists[random.integers(len(lists))]
    if random.random() < 0.2:
        altered.pop()
    else:
        altered[random.integers(len(altered))] = random.choice([-1, 0, 1, 3, 10**6, 2**40])
    try:
        loaded = Model(serialize(proto, model.description))
    except ModelFileError:
        return
    assert np.isfinite(loaded.predict(random_rows(seed)).values).all()
