"""The suite itself: it ends, however it was started and whatever hangs."""

import signal
import subprocess
import sys

from tests.support.children import SIGNALS

INNER_TESTS = f"""
import subprocess, sys, pytest

@pytest.mark.parametrize("number", {[int(signal.SIGINT), int(signal.SIGHUP), int(signal.SIGTERM)]})
def test_a_signal_ends_a_child(number):
    with subprocess.Popen(["sleep", "600"]) as child:
        child.send_signal(number)
    assert child.returncode == -number

@pytest.mark.timeout(0.5, func_only=True)
def test_that_hangs():
    with subprocess.Popen(["sleep", "600"]) as child:
        child.wait()
"""


def test_every_test_has_a_time_limit(pytestconfig):
    assert float(pytestconfig.getini("timeout")) > 0


def test_children_hear_signals_that_pytest_ignores_and_one_that_hangs_is_killed(tmp_path, pytestconfig):
    def as_a_background_job():
        for number in SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    (tmp_path / "test_inner.py").write_text(INNER_TESTS)
    plugins = "--disable-plugin-autoload", "-p", "pytest_timeout", "-p", "tests.support.children"
    command = [sys.executable, "-m", "pytest", "-q", *plugins, tmp_path / "test_inner.py"]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=pytestconfig.rootpath, preexec_fn=as_a_background_job
    )
    assert "1 failed, 3 passed" in done.stdout and "Timeout" in done.stdout
