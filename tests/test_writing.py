"""What the commands leave behind on a full disk or a signal, and what they print."""

import os
import signal
import stat
import subprocess
import sys

import pytest

from tests.support import DATA, WHYTREE, publish, train, whytree

TRAIN = f"train {DATA / 'steps.csv'} --target y --algorithm cart"
# No file may grow past a size. It is set after the imports, which try out temporary files.
FULL_DISK = """
import resource, sys, joblib, whytree.cli
size = int(sys.argv.pop(1))
resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
whytree.cli.main()
"""
# The signal arrives when a draft is written but not yet in its place.
SIGNALLED = """
import os, signal, sys, whytree.cli
number = int(sys.argv.pop(1))
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
def stop(event, arguments):
    if event == "os.rename" and str(arguments[0]).startswith((os.getcwd(), "m", ".")):
        signal.raise_signal(number)
sys.addaudithook(stop)
whytree.cli.main()
"""


@pytest.fixture(scope="module")
def trained():
    return train("x,y\n1,низкий\n2,низкий\n3,高\n", max_depth=1)


@pytest.fixture
def folder(tmp_path, trained):
    folder = tmp_path / "work"
    publish(folder, "m", trained)
    publish(folder, "m", trained)
    (folder / "in.csv").write_text("x\n" + "".join(f"{n}\n" for n in range(2000)))
    for name in ("out.csv", "out.parquet"):
        (folder / name).write_text("before")
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def run(script, number, command, folder, stdout=subprocess.PIPE, **environment):
    return subprocess.run(
        [sys.executable, "-B", "-c", script, str(number), *command.split()],
        cwd=folder,
        env=os.environ | environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


@pytest.mark.parametrize(
    ("command", "size", "named"),
    [
        (TRAIN, 100, "models/steps"),
        ("promote m 2 --models .", 0, "m/.promoted"),
        ("promote m 2 --models .", 3, "m/.promoted"),  # room for `live` alone
        ("predict m in.csv --output out.csv", 100, "out.csv"),
        ("predict m in.csv --output new.tsv", 0, "new.tsv"),
        ("predict m in.csv --output out.parquet", 100, "out.parquet"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_full_disk_is_one_message_and_changes_nothing(folder, command, size, named):
    before = contents(folder)
    result = run(FULL_DISK, size, command, folder)
    assert result.returncode == 1
    assert result.stderr.endswith(f"whytree: Cannot write {named}: File too large.\n")
    assert "Traceback" not in result.stderr
    assert contents(folder) == before


@pytest.mark.slow
def test_a_full_disk_keeps_the_last_study(folder):
    command = f"study {DATA / 'steps.csv'} --target y --output new/page.html"
    assert whytree(*command.split(), cwd=folder).returncode == 0
    before = contents(folder)
    result = run(FULL_DISK, 100, command, folder)
    assert result.returncode == 1
    assert result.stderr.endswith("whytree: Cannot write new/page.html: File too large.\n")
    assert contents(folder) == before


def test_a_disk_that_fills_while_parquet_parts_are_joined(folder):
    script = """
import resource, polars, pathlib, whytree.errors
from whytree_training.files.output import write_frames
def frames():
    yield polars.DataFrame({"x": range(1000)})
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
try:
    write_frames(frames(), pathlib.Path("out.parquet"))
except whytree.errors.WhytreeError as error:
    print(error)
"""
    before = contents(folder)
    result = run(script, 0, "", folder)
    assert (result.stdout, result.stderr) == ("Cannot write out.parquet: File too large.\n", "")
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("command", "unbuffered"),
    [("predict m in.csv", ""), ("rules m", ""), ("rules m", "1"), ("--version", "")],
)
def test_a_full_standard_output_is_one_message(folder, command, unbuffered):
    with (folder / "redirected").open("wb") as file:
        result = run(FULL_DISK, 2, command, folder, file, PYTHONUNBUFFERED=unbuffered)
    assert result.returncode == 1
    assert result.stderr == "whytree: Cannot write standard output: File too large.\n"


@pytest.mark.parametrize(
    ("command", "number"),
    [
        (f"{TRAIN} --name m --models .", signal.SIGTERM),
        ("predict m in.csv --output out.parquet", signal.SIGTERM),
        ("predict m in.csv --output out.csv", signal.SIGINT),
        ("promote m 2 --models .", signal.SIGHUP),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_signal_leaves_no_draft(folder, command, number):
    before = contents(folder)
    result = run(SIGNALLED, int(number), command, folder)
    assert result.returncode in (-number, 128 + number)
    assert "Traceback" not in result.stderr
    assert contents(folder) == before


def test_importing_whytree_sets_no_signal_handler():
    script = "import signal, whytree.cli; assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_an_output_keeps_its_link_and_its_permissions(folder):
    (folder / "out.csv").chmod(0o600)
    (folder / "link.csv").symlink_to("out.csv")
    whytree("predict", "m", "in.csv", "--output", "link.csv", cwd=folder)
    assert (folder / "out.csv").read_text("utf-8").startswith("x,prediction")
    assert stat.S_IMODE((folder / "out.csv").stat().st_mode) == 0o600


@pytest.mark.slow
def test_cp1252_output_escapes_messages_but_never_data(folder):
    def output(*arguments):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        command = [*WHYTREE, *arguments]
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    (folder / "高.csv").write_text("高,y\n" + "1,a\n2,b\n" * 4, "utf-8")
    assert rb"\u9ad8" in output("train", "高.csv", "--target", "y", "--algorithm", "cart")
    assert rb"Version 1 of \u9ad8 is live." in output("promote", "高", "1")
    assert rb"Wrote \u9ad8-study.html" in output("study", "高.csv", "--target", "y")
    assert b"--target" in output("train", "--help")
    assert "низкий".encode() in output("rules", "m")
    assert ",高,".encode() in output("predict", "m", "in.csv")
