"""An ensemble through a real server: the JSON routes, the tensor protocol and the page."""

import re
import sys
from html import unescape
from xml.etree import ElementTree

import msgspec
import pytest

from tests.ensembles.random_ensembles import KINDS, random_ensemble, random_rows, raw_outputs
from tests.support import serving
from whytree.explain.language import english
from whytree.explain.wording import Wording
from whytree.model.columns import NumberColumn
from whytree.model.description import ModelDescription, Target
from whytree.render.bars import waterfall_svg
from whytree.results.types import Contributions
from whytree.store import repository

ROW = {"x": 3, "c": "b", "z": None, "w": 7}


@pytest.fixture(scope="module")
def ensembles():
    """Each kind's model, file and trees, by the name that it is served under."""
    two_classes = {kind: {"positive": 1} for kind in ("boosted", "forest")}
    return {
        kind.replace(" ", "-"): random_ensemble(1, kind, **two_classes.get(kind, {}))
        for kind in KINDS
    }


@pytest.fixture(scope="module")
def server(ensembles, tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    for name, (_, file, _) in ensembles.items():
        repository.publish(models / name, {"model.onnx": file})
    with serving(models) as server:
        yield server


def figures(picture):
    """Each bar's title and figure."""
    groups = ElementTree.fromstring(picture).findall("{*}g")
    return {group[0].text: float(group[-1].text.replace(",", "")) for group in groups}


def test_contributions_add_up_to_the_raw_output_and_python_agrees(server, ensembles):
    rows = random_rows(2)
    for name, (model, _, trees) in ensembles.items():
        answers = server.predict(name, rows, "explain", paths="true").json()["explanations"]
        assert answers == msgspec.to_builtins(list(model.explain(rows, paths=True)))
        for row, answer in zip(rows, answers, strict=True):
            raw = raw_outputs(model, trees, row)
            contributions = answer["contributions"]
            output = "pqr".index(contributions["of"]) if len(raw) > 1 else 0
            total = contributions["base"] + sum(contributions["values"].values())
            assert total == pytest.approx(raw[output], abs=1e-12)
            assert "rule" not in answer


def test_tensors_give_the_json_routes_answers(server, ensembles):
    inputs = [
        {"name": name, "shape": [1], "datatype": "BYTES" if name == "c" else "FP64", "data": [cell]}
        for name, cell in ROW.items()
    ]
    for name in ensembles:
        outputs = server.post(f"/v2/models/{name}/infer", json={"inputs": inputs}).json()["outputs"]
        (answer,) = server.predict(name, [ROW]).json()["predictions"]
        expected = {"prediction": [answer["prediction"]]}
        if "probabilities" in answer:
            expected["probabilities"] = list(answer["probabilities"].values())
        assert {output["name"]: output["data"] for output in outputs} == expected
        assert server.get(f"/models/{name}").json()["kind"] == "ensemble"


def test_without_the_extra_it_predicts_and_says_what_to_install(ensembles, tmp_path):
    repository.publish(tmp_path / "boosted", {"model.onnx": ensembles["boosted"][1]})
    program = "import sys, whytree.cli; sys.modules['numba'] = None; whytree.cli.main()"
    with serving(tmp_path, command=(sys.executable, "-c", program, "serve")) as plain:
        assert plain.post("/models/boosted/predict", json={"instances": [ROW]}).is_success
        explained = plain.post("/models/boosted/explain", json={"instances": [ROW]})
        page = plain.get("/")
    for answer in (explained, page):
        assert answer.status_code == 501
        assert "whytree[ensembles]" in answer.text
    assert '<select name="whytree:model"' in page.text


def test_the_page_draws_the_contributions(server, ensembles):
    for name in ensembles:
        page = server.post(f"/?model={name}", data=ROW).text
        (answer,) = server.predict(name, [ROW], "explain").json()["explanations"]
        base, values = answer["contributions"]["base"], answer["contributions"]["values"]
        expected = values | {"Starting point": base, "This case": base + sum(values.values())}
        picture = re.search(r'<svg[^>]*class="bars".*?</svg>', page, re.S).group()
        assert figures(picture) == pytest.approx(expected, abs=6e-4)
        assert answer["summary"] in unescape(page)
        assert "None" not in page


def test_a_waterfall_of_many_columns_adds_up_and_keeps_names_as_text():
    values = {f"<b>{number}</b>": float(number) for number in range(20)}
    description = ModelDescription(
        name="m",
        target=Target(name="<i>"),
        columns=tuple(NumberColumn(name=name) for name in values),
        algorithm="random",
    )
    contributions = Contributions(scale="value", base=1.0, values=values)
    drawn = figures(waterfall_svg(Wording(description, english()), contributions))
    assert (drawn["<b>19</b>"], drawn["8 other columns"], drawn["This case"]) == (19, 28, 191)


def test_a_waterfall_does_not_round_a_probability_to_certainty():
    target = Target(name="y", classes=("a", "b"))
    columns = (NumberColumn(name="x"),)
    description = ModelDescription(name="m", target=target, columns=columns, algorithm="random")
    contributions = Contributions(of="a", scale="probability", base=0.0002, values={"x": 0.9996})
    drawn = figures(waterfall_svg(Wording(description, english()), contributions))
    assert (drawn["Starting point"], drawn["This case"]) == (0.0002, 0.9998)
