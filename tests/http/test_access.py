import re
import time

import pytest

from tests.support import ROOT, serving, whytree
from whytree.errors import UnauthorizedError
from whytree.http.access import Guard, new_token
from whytree.http.app import create_app
from whytree.serving.key import Key
from whytree.serving.settings import Settings

ORIGIN = {"origin": "https://app.example"}
PROBES = {"/v2/health/live", "/v2/health/ready"}


def every_route():
    """Each method and path that the application has, so that a new route is tested unasked."""
    for route in create_app(Settings(models=str(ROOT / "models"))).routes:
        path = re.sub(r"\{version.*?\}", "1", re.sub(r"\{name.*?\}", "credit", route.path))
        for method in sorted(route.methods - {"OPTIONS"}):
            yield method, f"{path}:predict" if (method, path[:4]) == ("POST", "/v1/") else path
            if method == "GET":
                yield "HEAD", path


def statuses(server, applicant, **headers):
    inputs = [
        {
            "name": name,
            "shape": [1],
            "datatype": "BYTES" if isinstance(value, str) else "FP64",
            "data": [value],
        }
        for name, value in applicant.items()
    ]
    bodies = {"POST": {"instances": [applicant], "inputs": inputs}}
    forms = {("POST", "/"): applicant}
    return {
        (method, path): server.request(
            method, path, data=forms.get((method, path)), json=bodies.get(method), headers=headers
        ).status_code
        for method, path in every_route()
        if path not in ("/sign-in", "/sign-out")
    }


def answered(found):
    return {path for (_, path), status in found.items() if status == 200}


@pytest.mark.parametrize(
    "options", [[], ["--cors-origins", ORIGIN["origin"]]], ids=["direct", "routed"]
)
def test_the_key_guards_every_route_but_the_probes(applicant, options):
    with serving(ROOT / "models", *options, env={"WHYTREE_API_KEY": "sesame"}) as server:
        for headers in (
            {},
            {"authorization": "Bearer wrong"},
            {"cookie": f"whytree=9999999999.{'0' * 64}"},
        ):
            found = statuses(server, applicant, **headers)
            assert (answered(found), set(found.values())) == (PROBES, {200, 401})
        found = statuses(server, applicant, authorization="Bearer sesame")
        assert set(found.values()) == {200}
        assert answered(found) > {
            "/",
            "/models/credit/explain",
            "/v2/models/credit/versions/1/infer",
        }

        assert 'type="password"' in server.get("/", headers={"accept": "text/html"}).text
        assert server.post("/sign-in", data={"key": "wrong"}).status_code == 401
        assert server.post("/sign-in", data={"key": "x" * 10_000}).status_code == 413
        cookie = server.post("/sign-in", data={"key": "sesame"}).headers["set-cookie"]
        assert ("sesame" in cookie, "Max-Age=43200" in cookie) == (False, True)
        assert set(statuses(server, applicant).values()) == {200}


def test_a_cookie_stops_working_after_twelve_hours_even_if_it_is_kept(monkeypatch):
    key, now = Key("sesame"), time.time()
    token = new_token(key)
    monkeypatch.setattr(time, "time", lambda: now + 11 * 3600)
    Guard(key, []).check("/", {b"cookie": f"a=b; whytree={token}".encode()})
    monkeypatch.setattr(time, "time", lambda: now + 13 * 3600)
    for stale in (token, "9" + token[1:]):
        with pytest.raises(UnauthorizedError):
            Guard(key, []).check("/", {b"cookie": f"whytree={stale}".encode()})


def test_a_keyless_service_answers_only_to_local_names(demo, applicant):
    found = statuses(demo, applicant, host="rebound.example:8080")
    assert (answered(found), set(found.values())) == (PROBES, {200, 400})
    for host in ("localhost", "LOCALHOST.:80", "app.localhost", "127.0.0.1:1", "[::1]:8080"):
        assert demo.get("/models", headers={"host": host}).is_success
    for host in ("localhost.example", "127.0.0.1.example", "notlocalhost", ""):
        assert "--allowed-hosts" in demo.get("/models", headers={"host": host}).json()["error"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--allowed-hosts Risk.example:443,*.corp.example", [200, 200, 200, 400]),
        ("--no-auth --allowed-hosts risk.example", [200, 200, 400, 400]),
        ("--no-auth", [200, 200, 200, 200]),
    ],
)
def test_allowed_hosts(options, expected):
    hosts = ["localhost", "risk.example", "a.corp.example:81", "other.example"]
    with serving(ROOT / "models", *options.split()) as server:
        assert [
            server.get("/models", headers={"host": host}).status_code for host in hosts
        ] == expected


def test_listening_beyond_loopback_needs_a_key_or_no_auth():
    result = whytree("serve", ROOT / "models", "--host", "0.0.0.0", timeout=30)
    assert (result.returncode, "--no-auth" in result.stderr) == (1, True)


def test_cors_is_off_unless_origins_are_named(demo, applicant):
    def allowed(server, headers):
        response = server.post(
            "/models/credit/predict", json={"instances": [applicant]}, headers=headers
        )
        assert response.status_code == 200
        return response.headers.get("access-control-allow-origin")

    assert allowed(demo, ORIGIN) is None
    with serving(ROOT / "models", "--cors-origins", ORIGIN["origin"]) as server:
        assert (allowed(server, ORIGIN), allowed(server, {"origin": "https://other.example"})) == (
            ORIGIN["origin"],
            None,
        )
