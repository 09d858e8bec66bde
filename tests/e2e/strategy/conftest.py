"""A server of each release of Bazel, with the lines of `spinney bazelrc`."""

import subprocess

import pytest
from harness import SPINNEY
from package import Package
from varied_workspace import FILES

from bazel import VERSIONS, Bazel


@pytest.fixture(scope="module", params=VERSIONS)
def bazel(request, shared_scratch):
    root = shared_scratch / request.param
    base = root / ("base" + "-long" * 20)  # too long for a socket's path
    with Bazel(root / "ws", base, request.param, bzlmod=True) as server:
        lines = subprocess.check_output([SPINNEY, "bazelrc"], text=True)
        server.write(FILES | {".bazelrc": lines + "build --experimental_output_paths=strip"})
        yield server


@pytest.fixture
def package(bazel):
    return Package(bazel)
