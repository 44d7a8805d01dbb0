import subprocess
from contextlib import ExitStack

import pytest

from tests.live import live, numbered, steady_load
from tests.support import Server, free_port, publish, serving, wait_until
from whytree.store import repository

pytestmark = pytest.mark.system
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}
http {
  access_log off; client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  upstream whytree {
    server 127.0.0.1:%d max_fails=0; server 127.0.0.1:%d max_fails=0; keepalive 8;
  }
  server {
    listen 127.0.0.1:%d;
    location / {
      proxy_pass http://whytree; proxy_http_version 1.1; proxy_set_header Connection "";
      proxy_set_header Host $host; proxy_next_upstream error timeout non_idempotent;
    }
  }
}
"""


def test_no_request_fails_through_swaps_a_corrupt_version_and_a_rolling_restart(tmp_path):
    models, ports, front = tmp_path / "models", [free_port(), free_port()], free_port()
    publish(models, "m", numbered(1))
    (tmp_path / "nginx.conf").write_text(NGINX % (*ports, front))
    with ExitStack() as stack:

        def replica(port):
            return stack.enter_context(serving(models, "--drain", "1", port=port))

        replicas = list(map(replica, ports))
        nginx = stack.enter_context(
            subprocess.Popen(["nginx", "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"])
        )
        stack.callback(nginx.terminate)
        proxy = stack.enter_context(Server(base_url=f"http://127.0.0.1:{front}", trust_env=False))
        wait_until(lambda: live(proxy) == 1)

        with steady_load(proxy) as seen:
            for version in range(2, 22):
                repository.promote(models / "m", publish(models, "m", numbered(version)))
                wait_until(
                    lambda version=version: all(live(server) == version for server in replicas)
                )
            repository.promote(
                models / "m", repository.publish(models / "m", {"model.onnx": b"corrupt"})
            )
            for server in replicas:
                server.process.terminate()
                server.process.wait(30)
                assert live(replica(server.port)) == 21
    assert seen == set(range(1, 22))
