"""The tracers, and programs to watch with them."""

import os

import pytest
import tracing
from tracing import traced


@pytest.fixture(scope="module")
def programs(shared_scratch):
    return tracing.build_programs(shared_scratch)


@pytest.fixture(scope="module")
def ebpf(shared_scratch):
    """The flags that choose the service."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to load BPF")
    with tracing.service(shared_scratch / "socket"):
        yield ["--tracer=ebpf", f"--tracer-socket={shared_scratch}/socket"]


@pytest.fixture(params=["ebpf", "seccomp"])
def tracer(request):
    return request.getfixturevalue("ebpf") if request.param == "ebpf" else ["--tracer=seccomp"]


@pytest.fixture
def run(unprivileged, tracer):
    def run_command(command, *flags, status=0, **options):
        result = traced(unprivileged, command, *tracer, *flags, **options)
        assert result.status == status, result.stderr
        return result

    return run_command
