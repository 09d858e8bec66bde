"""A finding about a port or a socket of the host names the program that listens there."""

import contextlib
import os
import socket
from pathlib import Path

import pytest
from harness import needs_root

OURS = f"{Path('/proc/self/comm').read_text().strip()} (process {os.getpid()}) listens there"


@contextlib.contextmanager
def server(family, kind, address):
    with socket.socket(family, kind) as listener:
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        yield listener.getsockname()


def via_of(project, family, kind, call, address):
    client = f"import socket; socket.socket({family:d}, {kind:d}).{call}({address!r})"
    result = project.run(f'python3 -c "{client}" || true', flags=["--network=shared"])
    (finding,) = (f for f in result.report["findings"] if f["level"] != "note")
    return finding["via"]


@pytest.mark.parametrize(
    ("kind", "call"),
    [(socket.SOCK_STREAM, "connect"), (socket.SOCK_DGRAM, "connect"), (socket.SOCK_STREAM, "bind")],
)
def test_a_port(project, kind, call):
    with server(socket.AF_INET, kind, ("127.0.0.1", 0)) as address:
        assert OURS in via_of(project, socket.AF_INET, kind, call, address)


@pytest.mark.parametrize("abstract", [False, True])
def test_a_unix_socket(project, abstract):
    name = ("\0" if abstract else "") + str(project.root / "socket")
    with server(socket.AF_UNIX, socket.SOCK_STREAM, name):
        assert OURS in via_of(project, socket.AF_UNIX, socket.SOCK_STREAM, "connect", name)


@needs_root
def test_another_users_server_is_named_by_its_user(unprivileged):
    with server(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)) as address:
        via = via_of(unprivileged, socket.AF_INET, socket.SOCK_STREAM, "connect", address)
    assert via == "a program of user 0 listens there on this host"
