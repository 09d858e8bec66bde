"""Bazel's own program, the tracer service, and the users who compare them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import tracing
from compared import User
from harness import NOBODY

from bazel import linux_sandbox_of_newest


@pytest.fixture(scope="module")
def linux_sandbox(shared_scratch):
    """The newest Bazel's program, copied with its libraries to where anybody can run it."""
    program = linux_sandbox_of_newest(shared_scratch)
    folder = shared_scratch / "program"
    folder.mkdir()
    needed = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", program], text=True))
    for path in map(Path, [program, *needed]):
        shutil.copyfile(path, folder / path.name)
        (folder / path.name).chmod(0o755)
    loader = next(path for path in needed if Path(path).name.startswith("ld-"))
    return [loader, "--library-path", folder, folder / program.name]


@pytest.fixture(scope="module")
def ebpf(shared_scratch):
    """The flags that choose the service, or None without the privilege to start it."""
    if os.geteuid() != 0:
        yield None
        return
    with tracing.service(shared_scratch / "socket"):
        yield ["--tracer=ebpf", f"--tracer-socket={shared_scratch}/socket"]


@pytest.fixture(scope="module", params=["root", "user"])
def user(request, shared_scratch):
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("needs root; so does the comparison under eBPF")
    uid = 0 if request.param == "root" else os.geteuid() or NOBODY
    user = User(shared_scratch / request.param, uid)
    yield user
    subprocess.run(["rm", "-rf", user.cache], check=True)
