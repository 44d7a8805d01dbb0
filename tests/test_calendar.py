"""Conditions on a date's weekday, month and hour, held to Python's own calendar."""

from datetime import UTC, datetime, timedelta

import numpy as np
import onnxruntime
import pytest

from tests.support import ask, predictions, rules, satisfies, train

START = datetime(2022, 1, 1)


def outcome(moment):
    is_summer = 6 <= moment.month <= 8
    return f"{moment.isoweekday() > 5} {is_summer} {9 <= moment.hour < 18}"


def moments(count, seed, first=START, days=1100):
    seconds = np.random.default_rng(seed).integers(days * 86_400, size=count)
    return [first + timedelta(seconds=int(second)) for second in seconds]


def table(zone=""):
    return [{"at": moment.isoformat() + zone, "y": outcome(moment)} for moment in moments(1500, 0)]


@pytest.fixture(scope="module")
def trained():
    blanks = [{"at": None, "y": "unknown"}] * 20
    return train(table() + blanks, prune="none")


@pytest.mark.parametrize("algorithm", ["auto", "cart", "c45", "id3"])
def test_every_learner_carries_a_weekly_pattern_into_the_future(algorithm):
    days = [START.date() + timedelta(number) for number in range(400)]
    rows = [{"day": str(day), "y": day.isoweekday() in (3, 6, 7)} for day in days]
    model = train(rows[:300], algorithm=algorithm).model
    assert predictions(model, rows[300:]) == [row["y"] for row in rows[300:]]


def test_the_service_the_rules_and_the_graph_agree_over_centuries(trained):
    month_starts = [
        datetime(year, month, 1) for year in (1900, 2000, 2024) for month in range(1, 13)
    ]
    edges = month_starts + [moment - timedelta(seconds=1) for moment in month_starts]
    asked = edges + moments(400, 1, datetime(1600, 1, 1), 300_000)
    rows = [{"at": moment.isoformat()} for moment in asked] + [{"at": None}]
    expected = [*map(outcome, asked), "unknown"]

    printed = rules(trained.model)
    answers = ask(trained.model, rows, explain=True)
    assert [answer["prediction"] for answer in answers] == expected
    for row, answer in zip(rows, answers, strict=True):
        (rule,) = (rule for rule in printed if all(satisfies(c, row) for c in rule["conditions"]))
        assert rule["rule"] == answer["rule"]
        assert {reason["value"] for reason in answer["reasons"]} == {row["at"]}

    seconds = [moment.replace(tzinfo=UTC).timestamp() for moment in asked] + [np.nan]
    session = onnxruntime.InferenceSession(trained.file)
    assert session.run(None, {"at": np.c_[seconds]})[0].tolist() == expected


def test_there_is_a_reason_for_each_part_and_converted_times_say_utc():
    model = train(table("+00:00"), prune="none").model
    (answer,) = ask(model, [{"at": "2024-07-05T23:30:00-11:00"}], explain=True)
    assert sorted(reason["text"] for reason in answer["reasons"]) == [
        "at is 2024-07-06T10:30:00 UTC, which is in June to August UTC.",
        "at is 2024-07-06T10:30:00 UTC, which is in the hours 09:00 to 17:59 UTC.",
        "at is 2024-07-06T10:30:00 UTC, which is on Saturday or Sunday UTC.",
    ]
    weekend = {"kind": "calendar", "column": "at", "part": "weekday", "values": [6, 7]}
    assert weekend | {"or_missing": False} in [reason["condition"] for reason in answer["reasons"]]
    assert "weekday(at in UTC) in {Saturday, Sunday}" in rules(model, "text")
    assert "on Saturday or Sunday" in rules(model, "dot")


@pytest.mark.parametrize("towards", ["True True True", "False False True", "True False False"])
def test_a_change_is_the_nearest_moment_that_works(trained, towards):
    hours = [START + timedelta(hours=hour) for hour in range(24, 1090 * 24)]
    ends = hours + [hour - timedelta(seconds=1) for hour in hours]
    working = [moment for moment in ends if outcome(moment) == towards]
    for moment in moments(12, 2, START + timedelta(30), 1000):
        (answer,) = ask(trained.model, [{"at": str(moment)}], True, towards=towards, vary=("at",))
        nearest = min(working, key=lambda other: abs(other - moment))
        expected = [] if outcome(moment) == towards else [{"at": nearest.isoformat()}]
        assert [change["set"] for change in answer["changes"]] == expected


def test_a_short_table_has_no_months_and_untested_parts_are_not_kept():
    days = [START.date() + timedelta(number) for number in range(120)]
    model = train([{"day": str(day), "y": day.month > 2} for day in days], max_depth=1).model
    assert (model.description.columns[0].parts, "day <= 2022-02-28" in model.rules()) == ((), True)
