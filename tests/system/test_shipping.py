"""Installs as users do, and checks the container and the manifests without a cluster."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import DATA, ROOT, serving

pytestmark = pytest.mark.system
DOCKERFILE = (ROOT / "service" / "Dockerfile").read_text()


def documents(path):
    import yaml

    return list(yaml.safe_load_all((ROOT / path).read_text()))


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, source, applicant):
    where, whytree = f"git+{ROOT.as_uri()}", tmp_path / "env" / "bin" / "whytree"
    if source == "wheel":
        run("uv", "build", "--wheel", "--out-dir", tmp_path, ROOT, check=True)
        where = next(tmp_path.glob("*.whl")).as_uri()
    run("uv", "venv", "--python", sys.executable, tmp_path / "env", check=True)
    training = [whytree, "train", DATA / "steps.csv", "--target", "y"]

    def install(package):
        command = ["uv", "pip", "install", "--python", tmp_path / "env", f"{package} @ {where}"]
        run(*command, check=True, cwd=tmp_path)

    install("whytree")
    assert "whytree[train]" in run(*training, cwd=tmp_path).stderr
    with serving(None, command=[whytree, "serve"], cwd=tmp_path) as server:
        assert server.predict("credit", [applicant], "explain", lang="ko").is_success
        assert server.get("/").is_success

    install("whytree[train]")
    run(*training, cwd=tmp_path, check=True)
    with serving(None, command=[whytree, "serve"], cwd=tmp_path) as server:
        assert server.predict("steps", [{"x": 1}]).is_success


def test_the_dockerfile_replayed_with_the_compose_files_command(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "whytree"
    for *inputs, destination in map(str.split, re.findall(r"^COPY (?!--)(.*)", DOCKERFILE, re.M)):
        for name in inputs:
            assert f"!{name}\n" in (ROOT / ".dockerignore").read_text()
            (source / destination).parent.mkdir(parents=True, exist_ok=True)
            source.mkdir(exist_ok=True)
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
                ROOT / name, source / destination
            )
    install = re.findall(r"^RUN (.*)", DOCKERFILE, re.M)[-1].replace("/opt/whytree", str(installed))
    run("sh", "-c", install, cwd=source, check=True)
    shutil.rmtree(source)
    assert not list(installed.glob("lib/*/site-packages/sklearn"))
    assert "--no-auth" not in json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.M)[1])

    service = documents("docker-compose.yml")[0]["services"]["whytree"]
    assert (
        f"AS {service['build']['target']}\n" in (ROOT / service["build"]["dockerfile"]).read_text()
    )
    assert (service["ports"], service["volumes"]) == (
        ["127.0.0.1:8080:8080"],
        ["./models:/app/models:ro"],
    )
    command = [word.replace("/app", str(ROOT)) for word in service["command"]]
    command = [word.replace("${WHYTREE_ALLOWED_HOSTS:-}", "") for word in command]
    assert command[command.index("--allowed-hosts") + 1] == "localhost,127.0.0.1,whytree,"
    assert service["environment"] == ["WHYTREE_API_KEY"]
    with serving(None, command=[installed / "bin" / "whytree", *command], cwd=tmp_path) as server:
        _, program, *check = (
            word.replace("8080", str(server.port)) for word in service["healthcheck"]["test"]
        )
        run(installed / "bin" / program, *check, check=True)


def test_the_manifests_are_valid(tmp_path):
    # There is no offline schema for an InferenceService, but its predictor is a pod's spec.
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "predictor"}}
    pod["spec"] = documents("service/deploy/kserve.yaml")[0]["spec"]["predictor"]
    (tmp_path / "pod.yaml").write_text(json.dumps(pod))
    validate = Path(sys.executable).with_name("kubernetes-validate")
    result = run(
        validate, "--strict", ROOT / "service/deploy/kubernetes.yaml", tmp_path / "pod.yaml"
    )
    assert (result.returncode, result.stdout.count("INFO")) == (0, 4), result.stdout
