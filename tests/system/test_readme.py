"""Follows the README as a new user does: an unlocked install, then serve, train and explain.

README_PYTHONS lists folders that each hold a `python3`, in the manner of PATH.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, serving, wait_until

pytestmark = pytest.mark.system
README = (ROOT / "README.md").read_text("utf-8")
PYTHONS = os.environ.get("README_PYTHONS", str(Path(sys.executable).parent)).split(os.pathsep)


def shell_block(containing):
    blocks = re.findall(r"```sh\n(.*?)\n```", README, re.S)
    return next(block for block in blocks if containing in block)


def copy_checkout(destination):
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    for name in filter(None, names.split("\0")):
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, destination / name)


def shell(command, folder):
    result = subprocess.run(["bash", "-ec", command], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.mark.parametrize("python", PYTHONS, ids=lambda folder: Path(folder).parent.name)
def test_install_serve_train_and_explain(tmp_path, monkeypatch, python):
    assert Path(python, "python3").exists()
    monkeypatch.setenv("PATH", python, prepend=os.pathsep)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    copy_checkout(tmp_path)
    install, _, serve = shell_block("whytree serve").rpartition(" && ")
    activate = re.search(r"`(source \S+/activate)`", README)[1]
    request, answer = re.search(r"\$ (curl .*?')\n(\{.*?)\n```", README, re.S).groups()

    shell(install, tmp_path)
    with serving(None, command=serve.split(), cwd=tmp_path) as server:
        request = request.replace(":8080", f":{server.port}")
        assert json.loads(shell(request, tmp_path).stdout) == json.loads(answer)

        explain = request.replace("/predict", "/explain?towards=good")
        (explanation,) = json.loads(shell(explain, tmp_path).stdout)["explanations"]
        assert explanation["summary"] in " ".join(re.findall(r"^> (.*)", README, re.M))

        training = shell(f"{activate}\n{shell_block('whytree train')}", tmp_path)
        assert "Warning:" not in training.stderr
        assert len((tmp_path / "scored.csv").read_text("utf-8").splitlines()) == 4455

        example = wait_until(lambda: server.get("/models/loans").json().get("example"))
        response = server.predict("loans", example["instances"], "explain")
        (explanation,) = response.json()["explanations"]
        assert explanation["prediction"] in ("bad", "good")
        assert explanation["path"]
