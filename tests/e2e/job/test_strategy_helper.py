"""`spinney strategy`, spoken to as Bazel's side does, in ways that Bazel cannot be made to."""

import os
import struct
import subprocess

import pytest
from harness import SPINNEY
from tracing import fields

OUT = "bazel-out/bin/tree"


def field(number, value):
    head, length = bytearray([number << 3 | 2]), len(value)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + value


def flag(number):
    return bytes([number << 3, 1])


def paused_request(root):
    """A StrategyRequest for an action that fills a folder, whose collection waits for a byte."""
    script = f"cd {OUT}; /usr/bin/touch a b c"
    action = b"".join(field(4, word.encode()) for word in ("/bin/sh", "-c", script))
    action += field(6, bytes(root / "ws")) + field(7, bytes(root / "base/execroot/_main"))
    action += field(8, bytes(root / "base")) + field(10, field(1, OUT.encode()) + flag(2))
    log = bytes(root / "log")
    return field(2, b"--tracer=none") + field(4, action) + field(5, log) + field(6, log) + flag(8)


def read_reply(helper):
    (length,) = struct.unpack(">I", helper.stdout.read(4))
    return fields(helper.stdout.read(length))


@pytest.mark.parametrize(("resumed", "delivered"), [(True, ["a", "b", "c"]), (False, [])])
def test_a_late_cancellation_leaves_all_outputs_or_none(scratch, resumed, delivered):
    (scratch / "ws").mkdir()
    (scratch / "base/execroot/_main").mkdir(parents=True)
    request = paused_request(scratch)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([SPINNEY, "strategy"], **pipes) as helper:
        os.write(helper.stdin.fileno(), struct.pack(">I", len(request)) + request)
        assert not read_reply(helper)[2], "it failed"
        helper.terminate()
        helper.communicate(b"\n" if resumed else b"")

    assert helper.returncode == 0
    outputs = (scratch / "base/execroot/_main" / OUT).glob("*")
    assert sorted(path.name for path in outputs) == delivered
    assert not list((scratch / "base/spinney/sandbox").iterdir())


def test_the_request_of_another_release_is_answered_with_the_way_out():
    request = bytes([5 << 3 | 5, 0, 0, 0, 0])
    sent = struct.pack(">I", len(request)) + request
    done = subprocess.run([SPINNEY, "strategy"], input=sent, capture_output=True)
    assert done.returncode == 125 and b"run `bazel shutdown`" in done.stderr
