import re
import tomllib

import pytest

from tests.support import ROOT, ask, train
from whytree.errors import WhytreeError
from whytree.explain.language import Languages, english

CONFIG = """
target = { label = "Decision", names = { no = "refused" } }
columns.amount = { label = "Amount requested", unit = "EUR" }
columns.job = { label = "Job", names = { temp = "temporary" } }
"""
LOANS = (
    "amount,job,y\n"
    + "500,temp,yes\n" * 30
    + "1300,temp,no\n" * 27
    + "1300,temp,yes\n" * 3
    + "1300,fixed,yes\n" * 90
)


@pytest.fixture(scope="module")
def model():
    return train(LOANS, config=CONFIG, max_depth=2).model


def explain(model, language=None, **row):
    return ask(model, [row], explain=True, language=language)[0]


def test_reasons_use_the_owners_words_and_are_ranked(model):
    answer = explain(model, amount=1200.5, job=" Temp")
    assert [(reason["text"], reason["effect"]) for reason in answer["reasons"]] == [
        ("Amount requested is 1,200.5 EUR, which is more than 900 EUR.", 0.45),
        ("Job is temporary.", 0.27),
    ]
    assert answer["summary"] == (
        "Decision: refused. Main reasons: Amount requested is more than 900 EUR; Job is temporary. "
        "Of 30 similar past cases, 27 ended this way."
    )


def test_the_summary_leaves_out_reasons_that_point_the_other_way(model):
    assert "Job" not in explain(model, amount=900, job="temp")["summary"]


def test_blank_and_unseen_values_are_called_that(model):
    assert explain(model, amount=1, job=None)["reasons"][0]["text"] == "Job was left blank."
    text = explain(model, amount=1, job='%b "x"')["reasons"][0]["text"]
    assert text == 'Job is %b "x", which was never seen in training.'


def test_a_close_call_on_few_cases_says_so():
    summary = explain(train("x,y\n1,a\n1,b\n", max_depth=1).model, x=1)["summary"]
    assert summary.endswith("This is a close call. It rests on few cases.")


def test_regression_gives_the_typical_range():
    answer = explain(train([{"x": 1, "y": n} for n in range(101)], max_depth=1).model, x=1)
    assert (
        answer["summary"]
        == "y is estimated at 50. Most of the 101 similar past cases were from 10 to 90."
    )


def test_long_lists_are_shortened_or_turned_round():
    def reason(chosen):
        rows = [{"c": f"c{n:02}", "y": n < chosen} for n in range(30)] * 6
        return explain(train(rows, max_depth=1).model, c="c00")["reasons"][0]["text"]

    assert reason(12) == "c is c00, which is one of “c00”, “c01”, “c02” and 9 others."
    assert reason(29) == "c is c00, which is not “c29”."


def test_years_have_no_separator():
    assert (
        "2021, which is more than 2010"
        in explain(train("x,y\n2000,a\n2020,b\n", max_depth=1).model, x=2021)["reasons"][0]["text"]
    )


@pytest.mark.parametrize("code", ["ar", "zh", "ko", "uz"])
def test_each_language_is_whole_and_marked_as_machine_translated(model, code):
    catalogue = tomllib.loads(
        (ROOT / "service/whytree/explain/languages" / f"{code}.toml").read_text("utf-8")
    )
    assert (catalogue["phrases"].keys(), catalogue["machine_translated"]) == (
        english().phrases.keys(),
        True,
    )
    text = explain(model, code, amount=1400, job="temp")["reasons"][0]["text"]
    assert re.findall(r"\d[\d,]*\d", text) == ["1,400", "900"]
    assert "which" not in text


def test_one_file_adds_a_language(tmp_path):
    (tmp_path / "languages").mkdir()
    (path := tmp_path / "languages" / "de.toml").write_text(
        'name = "Deutsch"\nphrases.blank = "{column} blieb leer"'
    )
    assert Languages(tmp_path).choose("de-AT").say("blank", column="Job") == "Job blieb leer"
    path.write_text('name = "Deutsch"\nphrases.blank = "{spalte} blieb leer"')
    with pytest.raises(WhytreeError, match="slots"):
        Languages(tmp_path)
