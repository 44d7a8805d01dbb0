"""What a model's owner sets, and what training decides, reaches every place that shows it."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import whytree_training
from tests.support import ask, publish, serving, train
from whytree_training.evaluation.leaks import gives_target_away

CODES = "[columns.income]\ncode = 'R1'\n[columns.debt]\ncode = 'R2'\n[columns.age]\nmax = 99"


def loans(count=300):
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(count):
        income, debt, age = rng.integers(20, 80, 3).tolist()
        is_bad = debt - income + (age - 50) / 2 + rng.normal(0, 5) > 10
        rows.append({"income": income, "debt": debt, "age": age, "y": "bad" if is_bad else "good"})
    return rows


@pytest.mark.parametrize("algorithm", ["cart", "forest"])
def test_a_scored_table_has_the_codes_of_the_reasons_for_its_outcome(algorithm):
    rows = loans(120)
    model = train(rows, config=CODES, algorithm=algorithm, max_leaves=8, threshold=0.2).model
    scored = model.predict_frame(pl.DataFrame(rows), explain=True)
    expected = []
    for answer in ask(model, rows, explain=True):
        toward = [reason for reason in answer["reasons"] if reason["effect"] > 0]
        expected.append("; ".join(reason["code"] for reason in toward if "code" in reason))
    assert scored["reason_codes"].to_list() == expected
    assert {"R1; R2", "R2; R1"} & set(expected)


def test_the_notice_of_a_cut_off_names_its_class():
    rng = np.random.default_rng(0)
    chances = {"fixed": 0.01, "temp": 0.3}
    jobs = ["fixed", "fixed", "temp"] * 100
    rows = [{"job": job, "y": "bad" if rng.random() < chances[job] else "good"} for job in jobs]
    trained = train(rows, algorithm="auto", min_samples_leaf=5)
    threshold = trained.model.description.target.threshold
    assert f'So "bad" is predicted from a probability of {threshold:g},' in trained.notices[0]
    assert train(rows, algorithm="auto", min_samples_leaf=5, threshold=0.1).notices == []


def visits():
    start = datetime(2024, 1, 1)
    return [
        {"at": f"{start + timedelta(hours=7 * n):%Y-%m-%dT%H:%M}+02:00", "who": n % 9, "y": n // 4}
        for n in range(100)
    ]


@pytest.mark.parametrize("group", [None, "who"])
def test_the_latest_rows_say_utc_and_advise_only_an_option_that_applies(tmp_path, group):
    frame = pl.DataFrame(visits())
    path = whytree_training.train(
        frame, target="y", name="m", models=tmp_path, algorithm="cart", max_leaves=4, group=group
    )
    report = path.with_name("report.html").read_text("utf-8")
    assert "These have at from 2024-01-24T06:00:00 UTC," in report
    assert ("train with --time" in report) == (group is None)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_copied_rows_do_not_make_noise_look_like_a_leak(task):
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(300):
        y = int(rng.random() < 0.3) if task == "classification" else round(rng.normal(), 3)
        noise, other = rng.normal(size=2).round(3).tolist()
        rows += [{"noise": noise, "other": other, "leak": 2 * y, "y": y}] * 6
    data = train(rows, max_leaves=2, task=task).training.data
    assert data.groups is not None
    assert not gives_target_away(data, 0)
    assert gives_target_away(data, 2)


def test_the_page_says_that_a_time_is_in_utc(tmp_path):
    publish(tmp_path, "m", train(visits(), max_leaves=2))
    with serving(tmp_path) as server:
        page = server.get("/").text
    assert "<bdi>at</bdi> <bdi>(UTC)</bdi>" in page
    assert page.count("(UTC)") == 1
