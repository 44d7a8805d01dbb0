"""Installs as users do, and checks the container and the manifests without a cluster."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import DATA, ROOT, serving
from whytree.serving.limits import GRACE_SECONDS

pytestmark = pytest.mark.system
DOCKERFILE = (ROOT / "service" / "Dockerfile").read_text()
MANIFESTS = ["service/deploy/kubernetes.yaml", "service/deploy/kserve.yaml"]


def documents(path, switched_on=False):
    """A YAML file's documents; if `switched_on`, with the list items that are commented out."""
    import yaml

    text = (ROOT / path).read_text()
    if switched_on:
        text = re.sub(r"^( *)# - ", r"\1- ", text, flags=re.M)
    return list(yaml.safe_load_all(text))


def pod_of(manifest, switched_on=False):
    """A manifest's pod, its one container, and that container's plain variables."""
    spec = documents(manifest, switched_on)[0]["spec"]
    pod = spec.get("predictor") or spec["template"]["spec"]
    (container,) = pod["containers"]
    return pod, container, {entry["name"]: entry.get("value") for entry in container["env"]}


def mounted_at(path, pod, container):
    """The mount at a path, together with its volume."""
    (mount,) = (each for each in container.get("volumeMounts", []) if each["mountPath"] == path)
    (volume,) = (each for each in pod["volumes"] if each["name"] == mount["name"])
    return mount | volume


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
        ["./models:/app/models:ro", "decisions:/mnt/decisions"],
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


@pytest.mark.parametrize("switched_on", [False, True])
def test_the_manifests_are_valid(tmp_path, switched_on):
    plain, (inference_service, claim) = (documents(path, switched_on) for path in MANIFESTS)
    # There is no offline schema for an InferenceService, but its predictor is a pod's spec.
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "predictor"}}
    pod["spec"] = inference_service["spec"]["predictor"]
    (tmp_path / "all.yaml").write_text("\n---\n".join(map(json.dumps, [*plain, pod, claim])))
    validate = Path(sys.executable).with_name("kubernetes-validate")
    result = run(validate, "--strict", tmp_path / "all.yaml")
    assert (result.returncode, result.stdout.count("INFO")) == (0, 6), result.stdout


def test_kserve_is_asked_for_a_plain_deployment():
    # Knative refuses a grace period and a second port, and by default fsGroup and claims.
    annotations = documents("service/deploy/kserve.yaml")[0]["metadata"]["annotations"]
    assert annotations["serving.kserve.io/deploymentMode"] in ("RawDeployment", "Standard")


@pytest.mark.parametrize("manifest", MANIFESTS)
def test_a_pod_has_time_to_drain_and_finish(manifest):
    pod, container, _ = pod_of(manifest)
    drain = float(container["args"][container["args"].index("--drain") + 1])
    assert pod.get("terminationGracePeriodSeconds", 30) > drain + GRACE_SECONDS


@pytest.mark.parametrize("manifest", MANIFESTS)
def test_a_pod_can_write_temporary_files(manifest):
    pod, container, _ = pod_of(manifest)
    temporary = mounted_at("/tmp", pod, container)
    assert "emptyDir" in temporary
    assert not temporary.get("readOnly")


@pytest.mark.parametrize("manifest", MANIFESTS)
def test_a_pod_finds_its_models_and_languages_and_passes_its_probes(manifest, tmp_path, applicant):
    claim = tmp_path / "whytree-models"
    shutil.copytree(ROOT / "models" / "credit", claim / "credit")
    (claim / "languages").mkdir()
    shutil.copy(ROOT / "service/whytree/explain/languages/en.toml", claim / "languages/eo.toml")

    pod, container, variables = pod_of(manifest)
    if "STORAGE_URI" in variables:  # KServe mounts pvc://CLAIM/PATH at /mnt/models
        mounted = tmp_path / variables["STORAGE_URI"].removeprefix("pvc://")
    else:
        models = mounted_at("/mnt/models", pod, container)
        mounted = tmp_path / models["persistentVolumeClaim"]["claimName"]
        mounted /= models.get("subPath", "")
    assert container["args"][:2] == ["serve", "/mnt/models"]
    with serving(mounted) as server:
        assert server.predict("credit", [applicant], "explain", lang="eo").is_success
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert server.get(container[probe]["httpGet"]["path"]).is_success


@pytest.mark.parametrize("manifest", MANIFESTS)
def test_a_pods_decision_log_is_off_and_has_a_shared_volume(manifest):
    assert "WHYTREE_LOG_DECISIONS" not in pod_of(manifest)[2]
    pod, container, variables = pod_of(manifest, switched_on=True)
    log = mounted_at(variables["WHYTREE_LOG_DECISIONS"], pod, container)
    (claim,) = (each for each in documents(manifest) if each["kind"] == "PersistentVolumeClaim")
    assert log["persistentVolumeClaim"] == {"claimName": claim["metadata"]["name"]}
    assert not log.get("readOnly")
    assert claim["spec"]["accessModes"] == ["ReadWriteMany"]
    security = pod["securityContext"]
    assert (security["fsGroup"], security["fsGroupChangePolicy"]) == (1000, "OnRootMismatch")


@pytest.mark.parametrize("manifest", MANIFESTS)
def test_a_pods_grpc_port_is_declared_once_switched_on(manifest):
    _, container, variables = pod_of(manifest, switched_on=True)
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert ports == {"http": 8080, "grpc": int(variables["WHYTREE_GRPC_PORT"])}
    for document in documents(manifest, switched_on=True):
        if document["kind"] == "Service":
            assert [port["targetPort"] for port in document["spec"]["ports"]] == list(ports)


def test_the_compose_files_log_and_grpc_once_switched_on():
    (compose,) = documents("docker-compose.yml", switched_on=True)
    service = compose["services"]["whytree"]
    variables = dict(entry.partition("=")[::2] for entry in service["environment"])
    port, folder = variables["WHYTREE_GRPC_PORT"], variables["WHYTREE_LOG_DECISIONS"]
    assert f"127.0.0.1:{port}:{port}" in service["ports"]

    (preparation,) = (compose["services"][name] for name in service["depends_on"])
    assert "decisions" in compose["volumes"]
    assert f"decisions:{folder}" in set(service["volumes"]) & set(preparation["volumes"])
    user = re.search(r"^USER (.*)", DOCKERFILE, re.M)[1]
    assert preparation["command"] == ["chown", user, folder]
