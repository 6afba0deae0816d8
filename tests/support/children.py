"""The processes that tests start behave the same however pytest was started, and never hold it up."""

import signal
import subprocess

import pytest

SIGNALS = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM, signal.SIGTSTP)


def give_children_default_signals():
    """A background job ignores SIGINT and nohup ignores SIGHUP, and children inherit that.

    They do not inherit a handler, so one that does nothing leaves only this process as it was.
    """
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
    for number in SIGNALS:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session", autouse=True)
def _known_children():
    """`with Popen(...)` waits for its child, even when the test has failed or run out of time."""
    wait_at_exit = subprocess.Popen.__exit__

    def kill_on_failure(process, kind, *rest):
        if kind is not None:
            process.kill()
        return wait_at_exit(process, kind, *rest)

    give_children_default_signals()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subprocess.Popen, "__exit__", kill_on_failure)
        yield
