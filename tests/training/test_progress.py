"""The commands say what they are doing while a step is long."""

import io
import threading

import pytest
from rich.console import Console

from whytree.compiled import compiled
from whytree_training import progress
from whytree_training.commands import steps
from whytree_training.learners import compilation


def test_a_log_gets_one_line_for_a_long_step_and_none_for_a_short_one(monkeypatch):
    lines = []
    was_written = threading.Event()

    def notify(line):
        lines.append(line)
        was_written.set()

    monkeypatch.setattr(steps, "notify", notify)
    monkeypatch.setattr(steps, "console", Console(file=io.StringIO(), force_interactive=False))
    with steps.showing_steps():
        monkeypatch.setattr(steps, "LONG_STEP_SECONDS", 3600)
        with progress.step("Short"):
            pass
        monkeypatch.setattr(steps, "LONG_STEP_SECONDS", 0)
        with progress.step("Long"), progress.step("Long"):
            was_written.wait(60)
    assert lines == ["Long..."]
    assert not progress.is_displayed()


def test_a_terminal_shows_nested_steps_and_gets_its_cursor_back_after_an_error(monkeypatch):
    terminal = io.StringIO()
    console = Console(file=terminal, force_terminal=True, force_interactive=True, _environ={})
    monkeypatch.setattr(steps, "console", console)
    with (
        pytest.raises(ZeroDivisionError),
        steps.showing_steps(),
        progress.step("Outer"),
        progress.step("Inner"),
    ):
        raise ZeroDivisionError
    shown, _, after_last_hiding = terminal.getvalue().rpartition("\x1b[?25l")
    assert "Outer" in shown + after_last_hiding
    assert "Inner" in shown + after_last_hiding
    assert "\x1b[?25h" in after_last_hiding


def test_compiling_is_a_step_but_running_compiled_code_is_not():
    shown = []

    def display(description):
        shown.append(description)
        return io.StringIO()  # any context

    double = compiled(eval("lambda x: 2 * x"))  # without a file, it is never cached
    with progress.displayed_by(display):
        compilation.show_compiling()
        assert (double(1), double(2)) == (2, 4)
    assert shown == [compilation.DESCRIPTION]
