"""Fixtures of the end-to-end tests. `tools/test` installs Spinney and sets SPINNEY_PREFIX."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import NOBODY, Project


@pytest.fixture
def scratch():
    """An empty folder outside /tmp, which another user can reach."""
    folder = Path(tempfile.mkdtemp(prefix="spinney-test-", dir="/var/tmp"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # Bazel leaves read-only folders.
        subprocess.run(["chmod", "-R", "u+rwx", folder], check=False)
        subprocess.run(["rm", "-rf", folder], check=True)


@pytest.fixture
def project(scratch):
    """A workspace, an execroot and a home folder, used by whoever runs the tests."""
    return Project(scratch)


@pytest.fixture
def unprivileged(scratch):
    """The same, used by somebody without any privilege."""
    return Project(scratch, uid=NOBODY if os.geteuid() == 0 else None)
