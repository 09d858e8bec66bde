"""Fixtures of the end-to-end tests. `tools/test` installs Spinney and sets SPINNEY_PREFIX."""

import os
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
from harness import NOBODY, Project

LONGEST_TEST_SECONDS = 1200


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call():
    """Fails a test that hangs, such as on a pipe, with a traceback that shows where."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hangs"))
        signal.alarm(LONGEST_TEST_SECONDS)
    yield
    signal.alarm(0)


def empty_folder():
    """An empty folder outside /tmp, which another user can reach."""
    folder = Path(tempfile.mkdtemp(prefix="spinney-test-", dir="/var/tmp"))
    folder.chmod(0o755)
    yield folder
    subprocess.run(["chmod", "-fR", "u+rwx", folder], check=False)  # Bazel leaves read-only ones.
    subprocess.run(["rm", "-rf", folder], check=True)


scratch = pytest.fixture(empty_folder, name="scratch")
shared_scratch = pytest.fixture(empty_folder, name="shared_scratch", scope="module")


@pytest.fixture
def project(scratch):
    """A workspace, an execroot and a home folder, used by whoever runs the tests."""
    return Project(scratch)


@pytest.fixture
def unprivileged(scratch):
    """The same, used by somebody without any privilege."""
    return Project(scratch, uid=NOBODY if os.geteuid() == 0 else None)
