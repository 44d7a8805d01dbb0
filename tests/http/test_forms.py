"""The decision page, as a browser without JavaScript talks to it."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from html import unescape
from urllib.parse import urljoin

import pytest
from litestar.testing import TestClient
from msgspec.structs import replace

from tests.support import ROOT, logged, publish, serving, train
from whytree.explain.language import english
from whytree.explain.wording import Wording
from whytree.http.app import create_app
from whytree.model.columns import UNSEEN, CategoryColumn
from whytree.model.conditions import In
from whytree.serving.settings import Settings

BROWSER = {"accept": "text/html,application/xhtml+xml"}
CONFIG = """
[columns.weight]
min = 0
max = 50
code = "R12"
change = "any"
[columns.grade]
names = { A = "express" }
"""
TABLE = "weight;day;wait;grade;y\n" + "".join(
    f"{1 + n},125 kg;{13 + n % 3}/02/2024;0:1{n % 3}:00;{'AB'[n % 2]};{y}\n"
    for n, y in enumerate(["light"] * 4 + ["heavy"] * 5)
)
PARCEL = {"weight": "7,5", "day": "2024-02-14", "wait": "600", "grade": "A"}


@pytest.fixture(scope="module")
def parcels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parcels")
    for depth in (1, 2):
        publish(
            folder / "models", "m", train(TABLE, config=CONFIG, max_depth=depth, decimal="comma")
        )
    with serving(folder / "models", "--log-decisions", folder / "log") as server:
        server.folder = folder / "log"
        yield server


def value_of(page, name):
    return unescape(re.search(rf'name="{name}"[^>]* value="([^"]*)"', page.text)[1])


def beside(page, number):
    about = re.search(rf'id="c{number}-about">(.*?)</div>', page.text, re.S)[1]
    return unescape(" ".join(re.sub("<.*?>", " ", about).split()))


def outcome(page):
    return "".join(re.findall("<h1>(.*?)</h1>", page.text))


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("weight", "12O0", "Enter a number, such as 5,125."),
        ("weight", "7 lb", "Enter a number"),
        ("weight", "-1", "Enter at least 0."),
        ("weight", "1.125", "Enter at most 50. Read as 1125."),
        ("day", "30/02/2024", "Enter a date"),
    ],
)
def test_a_wrong_value_is_kept_beside_its_error_and_nothing_is_decided(parcels, name, typed, said):
    before = logged(parcels.folder)
    page = parcels.post("/", data=PARCEL | {name: typed})
    assert (page.status_code, outcome(page), value_of(page, name)) == (422, "", typed)
    assert beside(page, list(PARCEL).index(name) + 1).startswith(said)
    assert logged(parcels.folder) == before


def test_typed_values_mean_what_they_mean_in_a_request(parcels):
    typed = {"weight": "٢,٥ kg", "day": "01/03/2024", "wait": "1h 30m", "grade": "Express"}
    page = parcels.post("/", data=typed)
    (answer,) = parcels.predict("m", [typed], "explain").json()["explanations"]
    assert (outcome(page), "unseen" in answer) == ("light", False)
    assert answer["summary"] in unescape(page.text)
    for number, read in enumerate(["2,5", "2024-03-01", "5400"], 1):
        assert beside(page, number).startswith(f"Read as {read}.")
    assert '<option value="A" selected>' in page.text


def test_unusual_values_and_reason_codes_are_shown(parcels):
    page = parcels.post("/", data=PARCEL | {"weight": "40", "grade": "Z"})
    assert "Outside the range" in beside(page, 1)
    assert beside(page, 4) == "Never seen in training."
    assert ">R12<" in page.text


@pytest.mark.parametrize("form", [{}, {"weight": " ", "day": "n/a"}])
def test_an_empty_form_gets_no_decision(parcels, form):
    page = parcels.post("/", data=form)
    assert (page.status_code, outcome(page)) == (422, "")
    assert "Fill in at least one field." in page.text


def test_the_example_and_a_change_keep_their_meaning_with_a_decimal_comma(parcels):
    assert value_of(parcels.get("/"), "weight") == "5,125"
    form = PARCEL | {"whytree:vary": "weight"}
    change = value_of(parcels.post("/", data=form), "whytree:apply")
    changed = parcels.post("/", data=form | {"whytree:apply": change})
    (answer,) = parcels.predict("m", [PARCEL], "explain", towards="light").json()["explanations"]
    wanted = answer["changes"][0]["set"]["weight"]
    assert json.loads(change) == {"weight": str(wanted).replace(".", ",")}
    assert outcome(changed) == "light"
    entries = {entry["id"]: entry for entry in logged(parcels.folder)}
    assert entries[changed.headers["x-request-id"]]["instances"][0]["weight"] == wanted


def show(server, receipt, form, **menus):
    controls = {"receipt": receipt, "button": "show", "model": "m"}
    form = form | {f"whytree:{name}": text for name, text in (controls | menus).items()}
    return server.post("/", data=form, follow_redirects=True)


def receipt_of(page):
    return value_of(page, "whytree:receipt")


def reference(page):
    return re.findall('id="reference">(.*?)<', page.text)


def test_a_decision_is_logged_once_under_its_reference(parcels):
    before = logged(parcels.folder)
    example = parcels.get("/")
    values = {name: value_of(example, name) for name in ("weight", "day", "wait")} | {"grade": "A"}
    assert 'id="example"' in show(parcels, receipt_of(example), values, lang="ko").text

    first = parcels.post("/", data=PARCEL)
    in_korean = show(parcels, receipt_of(first), PARCEL, lang="ko")
    assert (in_korean.url.query, outcome(in_korean)) == (b"model=m&lang=ko", "heavy")
    assert outcome(show(parcels, receipt_of(first), PARCEL | {"weight": "2"}, lang="ko")) == ""
    newer = show(parcels, receipt_of(first), PARCEL, version="2")
    assert reference(first) == reference(in_korean)
    entries = [entry for entry in logged(parcels.folder) if entry not in before]
    assert sorted((entry["version"], [entry["id"]]) for entry in entries) == [
        (1, reference(first)),
        (2, reference(newer)),
    ]


@pytest.mark.parametrize("field", ["reference", "is_example", "decided", "signature"])
def test_a_decision_with_an_altered_receipt_is_logged_under_a_new_reference(parcels, field):
    first = parcels.post("/", data=PARCEL)
    form = PARCEL | {"weight": "2"} if field == "decided" else PARCEL
    genuine = json.loads(receipt_of(parcels.post("/", data=form)))
    altered = genuine | {"reference": "another", "is_example": True, "signature": "é"}
    receipt = json.loads(receipt_of(first)) | {field: altered[field]}
    before = logged(parcels.folder)
    page = show(parcels, json.dumps(receipt), form)
    (entry,) = [entry for entry in logged(parcels.folder) if entry not in before]
    assert reference(page) == [entry["id"]]
    assert 'id="example"' not in page.text


def test_replicas_with_one_key_accept_the_receipts_of_logged_decisions(parcels, tmp_path):
    @contextmanager
    def replica(log):
        models = parcels.folder.parent / "models"
        settings = Settings(models=str(models), api_key="k", log_decisions=log)
        with TestClient(create_app(settings)) as client:
            client.headers["authorization"] = "Bearer k"
            yield client

    with replica("") as unlogging, replica(str(tmp_path)) as one, replica(str(tmp_path)) as other:
        first = one.post("/", data=PARCEL)
        assert reference(show(other, receipt_of(first), PARCEL)) == reference(first)
        later = show(other, receipt_of(unlogging.post("/", data=PARCEL)), PARCEL)
    references = reference(first) + reference(later)
    assert sorted(entry["id"] for entry in logged(tmp_path)) == sorted(references)
    assert len(references) == 2


def test_workers_without_a_key_accept_each_others_receipts(parcels, tmp_path):
    models = parcels.folder.parent / "models"
    with serving(models, "--workers", "2", "--log-decisions", tmp_path) as server:
        server.headers["connection"] = "close"  # so that either worker may take each request
        receipt = receipt_of(server.post("/", data=PARCEL))
        with ThreadPoolExecutor(4) as threads:
            pages = list(threads.map(lambda _: show(server, receipt, PARCEL), range(20)))
    (entry,) = logged(tmp_path)
    assert [reference(page) for page in pages] == [[entry["id"]]] * 20


@pytest.mark.parametrize("path", ["/?model=gone", "/?version=9", "/models/gone/rules"])
def test_a_link_to_what_is_gone_leads_to_what_is_there(demo, path):
    page = demo.get(path, headers=BROWSER)
    (link,) = re.findall('<a href="(.*?)"', page.text)
    assert page.status_code == 404
    assert urljoin(str(page.url), link) == f"{demo.base_url}/?model=credit"
    assert "error" in demo.get(path).json()


def test_a_java_program_still_gets_json(demo):
    accept = "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"
    assert "error" in demo.get("/models/gone", headers={"accept": accept}).json()


def test_signing_in_leads_on_only_within_the_service():
    with serving(ROOT / "models", "--root-path", "/p", env={"WHYTREE_API_KEY": "k"}) as server:
        assert "credit" not in server.get("/p/nowhere", headers=BROWSER).text
        for path in ("/p/?model=credit&lang=ar", "/p/docs", "/p/models/a%20b/rules?format=svg"):
            destination = value_of(server.get(path, headers=BROWSER), "next")
            retry = server.post("/p/sign-in", data={"key": "wrong", "next": destination})
            answer = server.post("/p/sign-in", data={"key": "k", "next": value_of(retry, "next")})
            assert answer.headers["location"] == path
            assert server.get("/p/").status_code == 200
            server.post("/p/sign-out")
            assert server.get("/p/").status_code == 401
        for other in ("//a.test", "https://a.test", "\\a.test", "docs/%2e%2e/../a", "\r\na: b"):
            answer = server.post("/p/sign-in", data={"key": "k", "next": other})
            assert answer.headers["location"] == "/p/"


def test_one_other_category_is_singular():
    trained = train([{"x": x, "y": x == "a"} for x in "abcdef"] * 6, max_depth=1).model.description
    description = replace(trained, columns=(replace(trained.columns[0], rare=("b",)),))
    said = Wording(description, english()).choices(In("x", ("a", "b"), False))
    assert said == "one of “a” and one other"


def test_a_label_is_read_unless_a_category_or_another_label_is_spelt_so():
    names = {"a": "Top grade", "b": "A", "c": "shared", "d": "Shared", "gone": "old"}
    column = CategoryColumn(name="x", categories=("a", "b", "c", "d"), names=names)
    typed = ["Top grade", " top  GRADE", "A", "b", "shared", "old"]
    assert list(map(column.read, typed)) == [0, 0, 0, 1, UNSEEN, UNSEEN]
