from tests.support import ROOT, serving, whytree

ORIGIN = {"origin": "https://app.example"}


def test_the_key_guards_everything_but_the_probes(applicant):
    paths = [
        "/",
        "/docs",
        "/openapi.json",
        "/metrics",
        "/models",
        "/models/credit/rules",
        "/v2",
        "/v2/models/credit/ready",
    ]
    with serving(ROOT / "models", env={"WHYTREE_API_KEY": "sesame"}) as server:

        def statuses():
            return {
                server.predict("credit", [applicant]).status_code,
                *(server.get(path).status_code for path in paths),
            }

        assert server.get("/v2/health/ready").json() == {"ready": True}
        assert statuses() == {401}
        server.headers["authorization"] = "Bearer wrong"
        assert statuses() == {401}
        server.headers["authorization"] = "Bearer sesame"
        assert statuses() == {200}

        del server.headers["authorization"]
        assert 'type="password"' in server.get("/", headers={"accept": "text/html"}).text
        assert server.post("/sign-in", data={"key": "wrong"}).status_code == 401
        assert server.post("/sign-in", data={"key": "x" * 10_000}).status_code == 413
        assert "sesame" not in server.post("/sign-in", data={"key": "sesame"}).headers["set-cookie"]
        assert statuses() == {200}


def test_listening_beyond_loopback_needs_a_key_or_no_auth():
    result = whytree("serve", ROOT / "models", "--host", "0.0.0.0", timeout=30)
    assert (result.returncode, "--no-auth" in result.stderr) == (1, True)


def test_cors_is_off_unless_origins_are_named(demo, applicant):
    def allowed(server, headers):
        response = server.post("/models/credit/predict", json={"instances": [applicant]}, headers=headers)
        assert response.status_code == 200
        return response.headers.get("access-control-allow-origin")

    assert allowed(demo, ORIGIN) is None
    with serving(ROOT / "models", "--cors-origins", ORIGIN["origin"]) as server:
        assert (allowed(server, ORIGIN), allowed(server, {"origin": "https://other.example"})) == (
            ORIGIN["origin"],
            None,
        )
