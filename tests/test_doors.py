"""Python, JSON, V2 and the scored file give every row the same answer."""

import json
from itertools import count

import msgspec
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whytree
from tests import generated
from tests.support import publish, serving, train, wait_until
from whytree.inference.predictor import ExplainOptions
from whytree_training.commands import predict as predict_command
from whytree_training.options import Reading

NAMES = (f"m{number}" for number in count())


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    with serving(models) as server:
        server.models = models
        yield server


def random_model(seed, regression):
    records = generated.table(seed, regression)
    trained = train(records, categorical=generated.categorical(records), max_depth=6)
    return trained, generated.awkward_rows(trained.model, records, seed, 60)


def as_json(results):
    return json.loads(msgspec.json.encode(list(results)))


@settings(max_examples=12)
@given(seed=st.integers(0, 2**31), regression=st.booleans())
def test_every_door_gives_the_same_answer(service, seed, regression):
    trained, rows = random_model(seed, regression)
    name = next(NAMES)
    publish(service.models, name, trained)
    model = whytree.load(service.models / name)
    wait_until(lambda: service.get(f"/models/{name}").is_success)
    predictions = service.predict(name, rows).json()["predictions"]
    explanations = service.predict(name, rows, "explain").json()["explanations"]

    columns = {name: [row[name] for row in rows] for name in rows[0]}
    frames = [pd.DataFrame(columns), pl.DataFrame(columns, strict=False)]
    for form in (rows, *frames):
        assert as_json(model.predict(form)) == predictions
        assert as_json(model.explain(form)) == explanations

    expected = {
        "prediction": [row["prediction"] for row in predictions],
        **{
            f"probability_{key}": [row["probabilities"][key] for row in predictions]
            for key in predictions[0].get("probabilities", ())
        },
        "rule": [row["rule"] for row in predictions],
        "reasons": [" ".join(reason["text"] for reason in row["reasons"]) for row in explanations],
        "summary": [row["summary"] for row in explanations],
        "whytree_model": [f"{name}/1"] * len(rows),
    }
    table, scored = service.models / "rows.json", service.models / "scored.parquet"
    table.write_text(json.dumps(rows))
    predict_command.run(service.models / name, table, Reading(), True, scored)
    for frame in (pl.read_parquet(scored), *(model.predict_frame(f, explain=True) for f in frames)):
        assert {name: frame[name].to_list() for name in frame.columns[len(columns) :]} == expected

    metadata = service.get(f"/v2/models/{name}").json()
    inputs = [i | {"shape": [len(rows)], "data": columns[i["name"]]} for i in metadata["inputs"]]
    answer = service.post(f"/v2/models/{name}/infer", json={"inputs": inputs}).json()
    outputs = {output["name"]: output["data"] for output in answer["outputs"]}
    assert (outputs["prediction"], outputs["rule"]) == (expected["prediction"], expected["rule"])
    chances = [chance for row in predictions for chance in row.get("probabilities", {}).values()]
    assert outputs.get("probabilities", []) == chances


@given(
    seed=st.integers(0, 2**31),
    regression=st.booleans(),
    lang=st.sampled_from(["en", "ar"]),
    number=st.sampled_from([-0.0, 1e-7, 999.5, -1000.0, 2.0**53, 1e16, 1e300]),
    text=st.text(max_size=8),
)
def test_the_cached_json_is_the_typed_result_encoded(seed, regression, lang, number, text):
    trained, rows = random_model(seed, regression)
    model = trained.model
    odd_values = {"number": number, "category": f'%b"{text}', "date": None}
    rows.append({column.name: odd_values[column.kind] for column in model.description.columns})
    towards, vary = "0.." if regression else "class 1", list(rows[0])[:2]
    predictions = model.predict(rows)
    explanations = model.explain(rows, lang=lang, towards=towards, vary=vary, paths=True)

    assert model.predictor.json(predictions) == list(map(msgspec.json.encode, predictions))
    explainer = model.explainer(lang, ExplainOptions(towards, tuple(vary), paths=True))
    assert explainer.json(predictions) == list(map(msgspec.json.encode, explanations))
