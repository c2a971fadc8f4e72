import io
import sys

import toolkit as tk
from toolkit.core.parallel import run_tasks
from toolkit.core.progress import Step, run_steps


def run():
    batch = lambda: run_tasks(abs, [(i,) for i in range(5)], "tasks")  # noqa: E731
    with tk.progress():
        run_steps([Step("First", 1, batch), Step("First", 1, batch), Step("Second", 2, batch)])


def test_a_log_gets_a_line_for_each_main_step(capsys):
    run()
    assert capsys.readouterr().err == "First\nSecond\n"


def test_a_terminal_gets_one_bar_with_the_time_left(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    run()
    shown = terminal.getvalue()
    assert "\n" not in shown
    assert "Second" in shown and " 50%" in shown and "left" in shown
