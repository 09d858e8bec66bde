"""`spinney strategy`, spoken to as Bazel's side does, in ways that Bazel cannot be made to."""

import os
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from harness import SPINNEY, processes_with, wait_until
from tracing import fields

OUT = "bazel-out/bin/tree"


def field(number, value):
    head, length = bytearray([number << 3 | 2]), len(value)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + value


# Field 17 has a tag of two bytes.
RELEASE = b"\x8a\x01" + field(1, subprocess.check_output([SPINNEY, "--version"]).split()[1])[1:]


def number(tag, value):
    return bytes([tag << 3, value])


def flag(tag):
    return number(tag, 1)


def request_to_run(root, script, inputs=(), more=b"", output=b""):
    action = b"".join(field(4, word.encode()) for word in ("/bin/sh", "-c", script))
    action += field(6, bytes(root / "ws")) + field(7, bytes(root / "base/execroot/_main"))
    action += field(8, bytes(root / "base")) + output
    action += b"".join(field(9, field(1, name.encode())) for name in inputs)
    log = bytes(root / "log")
    request = field(2, b"--tracer=none") + field(4, action) + field(5, log) + field(6, log) + more
    request += RELEASE
    return struct.pack(">I", len(request)) + request


@pytest.fixture
def helper(scratch):
    (scratch / "ws").mkdir()
    (scratch / "base/execroot/_main").mkdir(parents=True)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([SPINNEY, "strategy"], **pipes) as process:
        yield process
        process.kill()


def send(helper, request):
    os.write(helper.stdin.fileno(), request)


def read_reply(helper):
    (length,) = struct.unpack(">I", helper.stdout.read(4))
    return fields(helper.stdout.read(length))


@pytest.mark.parametrize(("resumed", "delivered"), [(True, ["a", "b", "c"]), (False, [])])
def test_a_late_cancellation_leaves_all_outputs_or_none(helper, scratch, resumed, delivered):
    folder, pause = field(10, field(1, OUT.encode()) + flag(2)), flag(8)
    script = f"cd {OUT}; /usr/bin/touch a b c"
    send(helper, request_to_run(scratch, script, more=pause, output=folder))
    assert not read_reply(helper)[2], "it failed"
    helper.terminate()
    helper.communicate(b"\n" if resumed else b"")

    assert helper.returncode == 0
    outputs = (scratch / "base/execroot/_main" / OUT).glob("*")
    assert sorted(path.name for path in outputs) == delivered
    assert not list((scratch / "base/spinney/sandbox").iterdir())


@pytest.mark.parametrize("request_", [bytes([5 << 3 | 5, 0, 0, 0, 0]), field(4, field(4, b"true"))])
def test_the_request_of_another_release_is_answered_with_the_way_out(request_):
    sent = struct.pack(">I", len(request_)) + request_
    done = subprocess.run([SPINNEY, "strategy"], input=sent, capture_output=True)
    assert done.returncode == 125 and b"run `bazel shutdown`" in done.stderr


def test_a_request_may_leave_out_inputs_that_the_helper_remembers(helper, scratch):
    for inputs, more in [
        ("abcd", flag(13)),
        ("x", number(14, 2) + number(15, 1)),
        ("y", b""),
        ("", number(15, 4)),
        ("pq", flag(13)),
        ("z", number(14, 1)),
    ]:
        send(helper, request_to_run(scratch, "echo *", inputs, more))
        assert not read_reply(helper)[2], "it failed"
    seen = (scratch / "log").read_text().replace(" ", "").split()
    assert seen == ["abcd", "abdx", "y", "abcd", "pq", "pz"]

    _, said = helper.communicate(request_to_run(scratch, "true", more=number(14, 3)))
    assert helper.returncode == 125 and b"inputs that were never sent" in said
    assert not list((scratch / "base/spinney/sandbox").iterdir())


@pytest.mark.parametrize("victim", ["server", "child"])
def test_a_killed_helper_ends_its_action_and_its_output(helper, scratch, victim):
    mark = f"600.{os.getpid()}"
    send(helper, request_to_run(scratch, f"/bin/sleep {mark}"))
    wait_until(lambda: processes_with(f"sleep\0{mark}"))
    child = Path(f"/proc/{helper.pid}/task/{helper.pid}/children").read_text()
    os.kill(helper.pid if victim == "server" else int(child), signal.SIGKILL)
    helper.stdout.read()
    assert helper.wait() != 0
    wait_until(lambda: not processes_with(f"sleep\0{mark}"))


@pytest.mark.parametrize("millis", [0, 1, 2, 4, 8, 16])
def test_a_cancellation_at_any_moment_leaves_nothing(helper, scratch, millis):
    send(helper, request_to_run(scratch, "true"))
    read_reply(helper)
    send(helper, request_to_run(scratch, "/bin/sleep 30", map(str, range(200)), number(7, 127)))
    time.sleep(millis / 1000)
    helper.terminate()
    helper.communicate(timeout=20)
    assert not list((scratch / "base/spinney/sandbox").iterdir())
