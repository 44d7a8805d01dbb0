import re

import pandas as pd
import pytest

import whytree
from tests.support import DEMO_TABLE, ROOT

pytestmark = pytest.mark.system


def test_the_documented_recipe_on_a_local_cluster(tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    (recipe,) = (block for block in blocks if "map_partitions" in block)
    frame = pd.read_csv(DEMO_TABLE)
    (tmp_path / "applications").mkdir()
    for start in range(0, len(frame), 1500):
        frame[start : start + 1500].to_parquet(tmp_path / "applications" / f"{start}.parquet")
    (tmp_path / "models").symlink_to(ROOT / "models")
    monkeypatch.chdir(tmp_path)

    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster):
        exec(recipe, {})

    scored = pd.read_parquet("scored")
    expected = whytree.load("models/credit").explain(scored)
    assert len(scored) == len(frame)
    assert scored["summary"].tolist() == [row.summary for row in expected]
