import csv
import os
import re

import polars as pl
import pytest

from tests.support import (
    DATA,
    DEMO_MODEL,
    DEMO_TABLE,
    ROOT,
    as_csv,
    ask,
    publish,
    serving,
    train,
    whytree,
)
from whytree.inference.model import Model


@pytest.mark.slow
def test_train_says_what_it_did_and_what_to_run_next(tmp_path):
    command = ["train", DATA / "weather.numeric.csv", "--target", "play", "--name", "golf"]
    first, second, third = (
        whytree(*command, *more, cwd=tmp_path) for more in ([], [], ["--promote"])
    )
    assert all(
        text in first.stderr
        for text in ("classification", "Number columns: temperature, humidity", "trained whole")
    )
    assert first.stdout.endswith("Version 1 is live.\nNext: whytree serve\n")
    assert second.stdout.endswith("Version 1 is still live.\nNext: whytree promote golf 2\n")
    assert "Version 3 is live." in third.stdout
    assert sorted(path.name for path in (tmp_path / "models/golf/2").iterdir()) == [
        "model.onnx",
        "report.html",
    ]


@pytest.mark.slow
def test_the_report_points_out_ids_leaks_and_memorising(tmp_path):
    rows = [
        {"ref": n, "noise": n * 7919 % 101, "paid": "ny"[n * n % 7 > 1], "y": "ab"[n * n % 7 > 1]}
        for n in range(300)
    ]
    (tmp_path / "t.csv").write_text(as_csv(rows))
    command = [
        "train",
        "t.csv",
        "--target",
        "y",
        "--algorithm",
        "id3",
        "--promote",
        "--keep",
        "ref",
    ]
    whytree(*command, cwd=tmp_path), whytree(*command, "--ignore", "paid", cwd=tmp_path)
    leaky, memorised = (
        (tmp_path / f"models/t/{version}/report.html").read_text("utf-8") for version in (1, 2)
    )
    assert all(
        text in leaky
        for text in (
            "ref looks like a row id",
            "paid alone gives the target away",
            "Linear model",
            "Confusion",
        )
    )
    assert ("memorised" in leaky, "memorised" in memorised) == (False, True)
    assert not re.search(r"(src|href)=\"(?!data:|#)", leaky)


def test_a_study_does_not_overwrite_its_table(tmp_path):
    content = (DATA / "vegetation.csv").read_bytes()
    (tmp_path / "t.csv").write_bytes(content)
    result = whytree("study", "t.csv", "--target", "vegetation", "--output", "t.csv", cwd=tmp_path)
    assert "--output would overwrite t.csv" in result.stderr
    assert (tmp_path / "t.csv").read_bytes() == content


@pytest.mark.slow
def test_study(tmp_path):
    result = whytree("study", DATA / "vegetation.csv", "--target", "vegetation", cwd=tmp_path)
    assert re.search(r"elevation <= 4175\s+0.8631", result.stdout)
    page = (tmp_path / "vegetation-study.html").read_text("utf-8")
    assert (page.count("<h2>"), page.count('class="plot"')) == (7, 3)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train nothing.csv --target y", "does not exist"),
        (f"train {DEMO_TABLE} --target Status --max-depth -1", "--max-depth must be at least 0"),
        (f"train {DEMO_TABLE} --target Status --encoding klingon", "--encoding"),
        (f"train {DEMO_TABLE} --target Status --config {DEMO_TABLE}", "not a valid config"),
        (f"train {DEMO_TABLE}", "--target"),
        (f"predict {DEMO_MODEL} {DATA / 'steps.csv'}", 'no column "Seniority"'),
        (f"rules {DEMO_TABLE}", "not a complete ONNX file"),
        (f"promote credit 9 --models {ROOT / 'models'}", "no version 9"),
        (f"rules {DEMO_MODEL} --format sql --dialect klingon", "dialect must be one of"),
        ("serve nowhere", "not a folder"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_is_one_message(tmp_path, command, message):
    result = whytree(*command.split(), cwd=tmp_path)
    assert (result.returncode > 0, result.stdout) == (True, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_serve_without_a_folder_serves_the_demo(tmp_path):
    with serving(None, cwd=tmp_path) as server:
        assert server.get("/models/credit").is_success
        assert "demo" in server.log.read_text()


def test_predict_keeps_the_input_and_gives_the_services_answers():
    rows = list(csv.DictReader(DEMO_TABLE.read_text().splitlines()))
    scored = list(
        csv.DictReader(whytree("predict", DEMO_MODEL, DEMO_TABLE, "--explain").stdout.splitlines())
    )
    assert list(scored[0])[len(rows[0]) :] == [
        "prediction",
        "probability_bad",
        "probability_good",
        "rule",
        "reasons",
        "summary",
        "whytree_model",
    ]
    for row, out, answer in zip(
        rows, scored, ask(Model.open(DEMO_MODEL), rows, explain=True), strict=True
    ):
        assert row.items() <= out.items()
        assert (out["prediction"], int(out["rule"]), out["summary"]) == (
            answer["prediction"],
            answer["rule"],
            answer["summary"],
        )
        assert float(out["probability_bad"]) == answer["probabilities"]["bad"]


@pytest.fixture
def folder(tmp_path):
    publish(tmp_path, "m", train("x,y\n1,=low\n2,=low\n3,high\n", max_depth=1))
    return tmp_path


def test_predict_escapes_formulas_but_never_numbers(folder):
    (folder / "in.csv").write_text("X;rule;@note\n-1,5;007;=1+1\n;;\n\n2,5;-3;-\n")
    assert whytree("predict", "m", "in.csv", cwd=folder).stdout.splitlines() == [
        "X,rule,'@note,whytree_prediction,whytree_probability_=low,whytree_probability_high,"
        "whytree_rule,whytree_model",
        "\"-1,5\",007,'=1+1,'=low,1.0,0.0,1,m/1",
        ",,,'=low,1.0,0.0,1,m/1",
        '"2,5",-3,-,high,0.0,1.0,2,m/1',
    ]


def test_predict_to_parquet_keeps_types_and_text(folder):
    pl.DataFrame({"x": [1, 3], "note": ["=1", None], "tags": [[1], []]}).write_parquet(
        folder / "in.parquet"
    )
    whytree("predict", "m", "in.parquet", "--output", "out.parquet", cwd=folder)
    assert pl.read_parquet(folder / "out.parquet").rows() == [
        (1, "=1", [1], "=low", 1, 0, 1, "m/1"),
        (3, None, [], "high", 0, 1, 2, "m/1"),
    ]


def test_a_failed_predict_leaves_the_output_as_it_was(folder):
    (folder / "in.csv").write_text("x,pad\n" + f"1,{'p' * 100}\n" * 100_000 + "lots,p\n")
    (folder / "out.csv").write_text("before")
    assert (
        'row 100002, column "x"'
        in whytree("predict", "m", "in.csv", "--output", "out.csv", cwd=folder).stderr
    )
    assert (folder / "out.csv").read_text() == "before"
    assert sorted(path.name for path in folder.iterdir()) == ["in.csv", "m", "out.csv"]


def test_predict_asks_when_the_file_and_the_training_table_disagree(tmp_path):
    publish(
        tmp_path,
        "m",
        train("d;x;y\n1/13/2024;0,5;lo\n1/14/2024;2.000,5;hi\n1/15/2024;1,5;lo\n", max_depth=1),
    )

    def score(name, text):
        (tmp_path / name).write_text(text)
        result = whytree("predict", "m", name, cwd=tmp_path)
        return result.stdout or result.stderr

    assert ",hi," in score("a.csv", "d;x\n1/2/2024;6.500\n")
    assert ",hi," in score("b.jsonl", '{"d": null, "x": "6.500"}')
    assert "--decimal" in score("c.csv", "d,x\n,6.500\n")
    assert "--date-order" in score("d.csv", "d,x\n1/2/2024,1\n13/1/2024,1\n")


def test_predict_reads_one_column_with_commas_in_it(folder):
    (folder / "in.csv").write_text("x\n1,5\n2,5\n")
    assert [
        line[:11] for line in whytree("predict", "m", "in.csv", cwd=folder).stdout.splitlines()[1:]
    ] == [
        '"1,5",\'=low',
        '"2,5",high,',
    ]


@pytest.mark.parametrize(("key", "options"), [("", []), (" \n", ["--no-auth"])])
def test_serve_refuses_a_key_that_is_set_but_empty(key, options):
    command = ["serve", ROOT / "models", "--port", "0", *options]
    result = whytree(*command, env=os.environ | {"WHYTREE_API_KEY": key}, timeout=20)
    assert result.returncode == 1
    assert "WHYTREE_API_KEY is set but empty. Unset it, or give it a value." in result.stderr
