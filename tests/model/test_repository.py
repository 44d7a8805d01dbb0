import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import DEMO_MODEL
from whytree.errors import WhytreeError
from whytree.store import repository


def add(folder, content=b"x"):
    return repository.publish(folder, {"model.onnx": content})


def test_only_the_first_version_goes_live_by_itself(tmp_path):
    assert [add(tmp_path), add(tmp_path)] == [1, 2]
    assert repository.locate(tmp_path).parent.name == "1"
    repository.promote(tmp_path, 2)
    assert repository.locate(tmp_path).parent.name == "2"


def test_without_a_live_file_the_newest_is_live_and_stays_so(tmp_path):
    add(tmp_path), add(tmp_path)
    (tmp_path / "live").unlink()
    assert repository.locate(tmp_path).parent.name == "2"
    assert add(tmp_path) == 3
    assert repository.locate(tmp_path).parent.name == "2"


@pytest.mark.parametrize("place", [".", "models/new"])
def test_runs_at_once_get_different_versions_without_hard_links(tmp_path, monkeypatch, place):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    folder = tmp_path / place
    with ThreadPoolExecutor(8) as pool:
        versions = list(pool.map(lambda n: add(folder, b"%d" % n), range(24)))
    assert sorted(versions) == list(range(1, 25))
    contents = [repository.version_file(folder, version).read_bytes() for version in versions]
    assert contents == [b"%d" % n for n in range(24)]
    assert (repository.live_version(folder), repository.fallback_versions(folder)) == (1, [1])
    assert not list(tmp_path.rglob(".draft-*"))


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_kill_at_any_step_leaves_whole_versions_only(tmp_path, earlier):
    script = (
        "import itertools, os, sys, pathlib\nfrom whytree.store import repository\n"
        "data, steps = pathlib.Path(sys.argv[3]).read_bytes(), itertools.count()\n"
        "sys.addaudithook(lambda *_: next(steps) == int(sys.argv[2]) and os._exit(9))\n"
        "repository.publish(pathlib.Path(sys.argv[1]), {'model.onnx': data, 'report.html': b''})\n"
        "os._exit(0)"
    )
    for step in range(100):
        folder, data = tmp_path / str(step), DEMO_MODEL.read_bytes()
        if earlier:
            add(folder, data)
        finished = not subprocess.call(
            [sys.executable, "-c", script, folder, str(step), DEMO_MODEL]
        )
        assert repository.versions(folder) or not folder.exists()
        assert all(path.read_bytes() == data for path in repository.versions(folder).values())
        add(folder, data)
        assert repository.locate(folder).parent.name == "1"
        if finished:
            break
    assert 3 < step < 99


@pytest.mark.parametrize("name", ["", "../x", "a/b", ".hidden", "a\nb"])
def test_names_stay_inside_the_folder(tmp_path, name):
    with pytest.raises(WhytreeError, match="cannot name a model"):
        repository.model_folder(tmp_path, name)


def test_a_version_that_was_rolled_back_is_no_stand_in(tmp_path):
    for version in (1, 2, 3, 2, 4):
        repository.promote(tmp_path, version)
    assert repository.fallback_versions(tmp_path) == [4, 2, 1]


def test_a_rollback_by_hand_is_recorded_at_the_next_promotion(tmp_path):
    for _ in range(3):
        repository.promote(tmp_path, add(tmp_path))
    (tmp_path / "live").write_text("1")
    repository.promote(tmp_path, add(tmp_path))
    assert repository.fallback_versions(tmp_path) == [4, 1]
