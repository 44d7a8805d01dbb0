"""`whytree --help` describes every command, and loads none of their libraries."""

import re
import subprocess
import sys

SHOW_HELP = """
import sys, whytree.cli
try:
    whytree.cli.main()
finally:
    print(*sys.modules, file=sys.stderr)
"""


def test_every_command_is_described_without_loading_its_libraries():
    command = [sys.executable, "-c", SHOW_HELP, "--help"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    for name in ("evaluate", "import", "predict", "promote", "rules", "serve", "study", "train"):
        assert re.search(rf"\b{name}  +[A-Z]\w+ ", result.stdout), name
    loaded = set(result.stderr.split())
    assert loaded.isdisjoint({"litestar", "numba", "onnxruntime", "polars", "sklearn"})
