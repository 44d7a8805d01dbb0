"""Which version answers when the model folder is damaged. Each Registry stands for one worker."""

import asyncio
import errno
import os
import shutil
import signal
from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace
from onnx import ModelProto

from tests.live import live, numbered
from tests.support import serving, wait_until
from whytree.errors import NotFoundError, OverloadedError
from whytree.inference import runtime
from whytree.serving.live.registry import Registry
from whytree.serving.metrics import SHARED_FOLDER, Metrics
from whytree.store import repository
from whytree.store.model_file import deserialize, serialize


@cache
def model_file(number):
    return numbered(number).file


@pytest.fixture
def folder(tmp_path):
    """A model whose version 2 is live after version 1. Version 3 has never been live."""
    folder = tmp_path / "models" / "m"
    for number in (1, 2, 3):
        repository.publish(folder, {"model.onnx": model_file(number)})
    repository.promote(folder, 2)
    return folder


@pytest.fixture
def one_service(tmp_path, monkeypatch):
    """Gives the workers a shared folder, as their parent does."""
    (tmp_path / "shared").mkdir()
    monkeypatch.setenv(SHARED_FOLDER, str(tmp_path / "shared"))


def start(folder):
    worker = Registry(folder.parent, Metrics())
    worker.refresh()
    return worker


def answering(worker, polls=2):
    """The version that the worker claims, and the number of the model that it really holds."""
    for _ in range(polls):
        worker.refresh()
    if "m" not in worker.live:
        return None
    served = worker.live["m"]
    return served.version, int(served.description.target.keys[0].split(":")[0])


def change(folder, changes):
    for name, content in changes.items():
        if content is None:
            (folder / name).unlink()
        else:
            (folder / name).write_bytes(content)


def fail_reads(monkeypatch, version, error):
    """Makes reading one version's file fail, and returns the list of attempts."""
    read_bytes, attempts = Path.read_bytes, []

    def failing(path):
        if path.parts[-2:] == (str(version), "model.onnx"):
            attempts.append(path)
            if error:
                raise error
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", failing)
    return attempts


def errors(caplog):
    return [record.message for record in caplog.records if record.levelname == "ERROR"]


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ({"live": b"\xff garbage"}, 2),
        ({"live": b""}, 2),
        ({"live": b"9"}, 2),
        ({"live": b"3", "3/model.onnx": b"junk"}, 2),
        ({"live": None}, 3),  # the documented way to follow the newest
        ({"live": None, "3/model.onnx": b"junk"}, 2),
    ],
    ids=str,
)
def test_running_and_restarted_replicas_agree(folder, damage, expected):
    running = start(folder)
    change(folder, damage)
    assert answering(start(folder), polls=0) == (expected, expected)
    assert answering(running) == (expected, expected)


def test_a_live_version_overwritten_in_place_is_reloaded(folder):
    running = start(folder)
    change(folder, {"2/model.onnx": model_file(3)})
    assert answering(running) == answering(start(folder)) == (2, 3)


@pytest.mark.parametrize("damage", [{"live": None}, {"2/model.onnx": b""}], ids=str)
def test_a_file_caught_while_it_is_replaced_changes_nothing(folder, damage):
    running = start(folder)
    change(folder, damage)
    assert answering(running, polls=1) == (2, 2)
    change(folder, {"live": b"2", "2/model.onnx": model_file(2)})
    assert answering(running, polls=1) == (2, 2)


@pytest.mark.parametrize(
    "damage",
    [{"2/model.onnx": b"junk"}, {"2/model.onnx": None}, {".promoted": b"1\n", "live": b""}],
    ids=str,
)
def test_damage_rolls_back_only_a_newly_started_service(folder, one_service, monkeypatch, damage):
    running = start(folder)
    change(folder, damage)
    assert answering(start(folder), polls=0) == answering(running) == (2, 2)
    monkeypatch.delenv(SHARED_FOLDER)
    assert answering(start(folder), polls=0) == (1, 1)


@pytest.mark.parametrize("by_hand", [1, 3])
def test_a_version_made_live_by_hand_outlasts_a_damaged_live_file(folder, one_service, by_hand):
    running = start(folder)
    change(folder, {"live": b"%d" % by_hand})
    running.refresh()
    change(folder, {"live": b"garbage"})
    assert answering(running) == answering(start(folder)) == (by_hand, by_hand)


UNDECIDED = [
    {".promoted": None, "live": b"garbage"},
    {".promoted": None, "2/model.onnx": b"junk"},
    {"1/model.onnx": b"junk", "2/model.onnx": None},
]


@pytest.mark.parametrize("damage", UNDECIDED, ids=str)
def test_workers_keep_the_last_good_version_if_the_folder_has_none(folder, one_service, damage):
    running = start(folder)
    change(folder, damage)
    assert answering(start(folder), polls=0) == answering(running) == (2, 2)
    change(folder, {"live": b"3"})
    assert answering(running) == (3, 3)


@pytest.mark.parametrize("damage", UNDECIDED, ids=str)
def test_a_version_that_was_never_live_is_no_stand_in(folder, damage):
    running = start(folder)
    change(folder, damage)
    assert answering(start(folder)) is None
    assert answering(running) == (2, 2)


def test_a_worker_that_missed_a_promotion_catches_up(folder, one_service):
    quick, slow = start(folder), start(folder)
    repository.promote(folder, 3)
    quick.refresh()
    change(folder, {".promoted": None, "live": b""})
    assert answering(slow) == answering(quick) == (3, 3)


def test_a_removed_model_does_not_come_back(folder, one_service):
    running = start(folder)
    shutil.rmtree(folder)
    assert answering(running) is None
    repository.publish(folder, {"model.onnx": b"junk"})
    assert answering(running) is None


@pytest.mark.slow
def test_a_restarted_worker_process_answers_as_the_other_does(folder):
    def serving_lines():
        return [entry for entry in server.logs() if entry["message"] == "Serving a version."]

    def workers():
        messages = [entry["message"] for entry in server.logs()]
        started = [text for text in messages if text.startswith("Started server process")]
        return [int(text.split("[")[1][:-1]) for text in started]

    with serving(folder.parent, "--workers", "2") as server:
        wait_until(lambda: len(workers()) == 2, 60)
        change(folder, {"1/model.onnx": b"junk", "2/model.onnx": b"junk"})
        for pid in workers():
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: len(workers()) == 4, 60)
        assert wait_until(lambda: live(server)) == 2
        assert {entry["version"] for entry in serving_lines()} == {2}


PASSING = [OSError(code, os.strerror(code)) for code in (errno.EIO, errno.EMFILE, errno.EACCES)]


@pytest.mark.parametrize("error", [*PASSING, MemoryError()], ids=repr)
def test_a_passing_read_error_is_logged_once_and_retried(folder, caplog, error):
    running = start(folder)
    change(folder, {"live": b"1"})
    with pytest.MonkeyPatch.context() as patch:
        fail_reads(patch, 1, error)
        assert answering(running, polls=5) == (2, 2)
        with pytest.raises(OverloadedError):
            asyncio.run(running.find("m", 1))
    assert len(errors(caplog)) == 1
    assert answering(running, polls=1) == (1, 1)


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("std::bad_alloc")], ids=repr)
def test_running_out_of_memory_in_onnxruntime_is_retried(folder, error):
    def exhausted(_):
        raise error

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "open_session", exhausted)
        worker = start(folder)
    assert answering(worker, polls=1) == (2, 2)


def test_a_read_error_does_not_roll_a_worker_back(folder, one_service, monkeypatch):
    running = start(folder)
    (folder / "2" / "model.onnx").touch()
    fail_reads(monkeypatch, 2, PASSING[0])
    assert answering(start(folder), polls=0) == answering(running) == (2, 2)


def test_a_bad_file_is_judged_once(folder, monkeypatch, caplog):
    change(folder, {"live": b"3", "3/model.onnx": b"junk"})
    attempts = fail_reads(monkeypatch, 3, None)
    worker = start(folder)
    assert answering(worker, polls=5) == (2, 2)
    with pytest.raises(NotFoundError):
        asyncio.run(worker.find("m", 3))
    assert (len(attempts), len(errors(caplog)), worker.versions("m")) == (1, 1, [1, 2])


def test_a_version_waits_for_its_language_file(folder):
    description = replace(deserialize(model_file(3))[0], language="eo")
    change(
        folder,
        {
            "live": b"3",
            "3/model.onnx": serialize(ModelProto.FromString(model_file(3)), description),
        },
    )
    running = start(folder)
    assert answering(running) == (2, 2)
    (folder.parent / "languages").mkdir()
    (folder.parent / "languages" / "eo.toml").write_text('name = "Esperanto"\n[phrases]\n')
    assert answering(running) == answering(start(folder)) == (3, 3)
