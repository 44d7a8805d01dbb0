"""The README's examples are run, and the docs' links are followed."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lightgbm
import pandas as pd
import pytest

from tests.support import DEMO_MODEL, DEMO_TABLE, ROOT
from whytree.inference.model import Model

README = (ROOT / "README.md").read_text("utf-8")


def run_block(page, folder, beginning="rm|whytree train"):
    """Runs the page's block of whytree commands in a folder that has the demo's table."""
    shutil.copytree(ROOT / "training" / "demo", folder / "training" / "demo")
    (folder / "models" / "credit").mkdir(parents=True)
    (block,) = re.findall(rf"```sh\n((?:{beginning}) .*?)```", page, re.S)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["sh", "-ec", block],
        cwd=folder,
        env=os.environ | {"PATH": path},
        check=True,
        capture_output=True,
    )


def test_the_request_gives_the_printed_answer(demo):
    path, body, answer = re.search(
        r"\$ curl -s http://127.0.0.1:8080(\S+) -d '(.*?)'\n(.*?)\n```", README, re.S
    ).groups()
    assert demo.post(path, content=body).json() == json.loads(answer)
    (explanation,) = demo.post("/models/credit/explain?towards=good", content=body).json()[
        "explanations"
    ]
    quoted = " ".join(re.findall(r"^> (.*)", README, re.M))
    assert quoted == f"{explanation['summary']} {explanation['changes'][0]['text']}"


@pytest.mark.slow
def test_the_commands_for_your_own_table(tmp_path):
    run_block(README, tmp_path)
    assert len((tmp_path / "scored.csv").read_text("utf-8").splitlines()) == 4455


@pytest.mark.slow
def test_the_commands_for_a_lightgbm_model(tmp_path):
    frame = pd.read_csv(DEMO_TABLE)
    status = frame.pop("Status")
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    fitted = lightgbm.LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1).fit(frame, status)
    fitted.booster_.save_model(tmp_path / "loans.txt")
    run_block(README, tmp_path, "whytree import")
    explained = pd.read_csv(tmp_path / "explained.csv")
    assert explained["probability_bad"].tolist() == pytest.approx(fitted.predict_proba(frame)[:, 0])


@pytest.mark.slow
def test_the_documented_command_rebuilds_the_demo(tmp_path):
    run_block((ROOT / "training/demo/README.md").read_text("utf-8"), tmp_path)
    rebuilt, shipped = (
        Model.open(path).description
        for path in (tmp_path / "models/credit/1/model.onnx", DEMO_MODEL)
    )
    assert (rebuilt.target, rebuilt.columns) == (shipped.target, shipped.columns)
    # Another processor's rounding can move a split.
    assert rebuilt.scores["held_out"]["accuracy"] == pytest.approx(
        shipped.scores["held_out"]["accuracy"], abs=0.02
    )


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
