"""--verify runs a tool as a live worker, and names the ordinary inputs that it keeps."""

import base64

import pytest
from harness import OUT

WORKER = """#!/usr/bin/python3 -I
import io, json, os, sys
protocol, habit = sys.argv[1:3]
kept = {}

def varint(read):
    value = shift = 0
    while (byte := read(1)[0]) & 128:
        value, shift = value | (byte & 127) << shift, shift + 7
    return value | byte << shift

def fields(data):
    stream = io.BytesIO(data)
    while tag := stream.read(1):
        yield tag[0] >> 3, stream.read(varint(stream.read))

def receive():
    if protocol == "json":
        request = json.loads(input())
        return request["arguments"], {i["path"]: i["digest"] for i in request["inputs"]}
    all = list(fields(sys.stdin.buffer.read(varint(sys.stdin.buffer.read))))
    inputs = [dict(fields(value)) for number, value in all if number == 2]
    return [v.decode() for n, v in all if n == 1], {i[1].decode(): i[2] for i in inputs}

def work(arguments, digests):
    key = {"once": 0, "digest": digests.get("prelude"), "time": os.stat("prelude").st_mtime}[habit]
    if key not in kept:
        kept[key] = open("prelude").read()
    with open(arguments[1], "x") as out:
        out.write(kept[key] + open(arguments[0]).read())

if sys.argv[-1] != "--persistent_worker":
    sys.exit(work(open(sys.argv[-1][1:]).read().split(), {}))
while protocol != "broken":
    work(*receive())
    os.write(1, b'{\\n"exitCode": 0}' if protocol == "json" else b"\\0")
"""


def verify(project, protocol, habit, as_tool=False):
    project.write({"worker": WORKER, "prelude": "first\n", "page": "body\n"})
    flag_file = base64.b64encode(f"page\n{OUT}\n".encode()).decode()
    inputs = ["page", {"path": "worker", "tool": True}, {"path": "prelude", "tool": as_tool}]
    return project.run(
        "",
        [*inputs, {"path": "flags", "content": flag_file}],
        [OUT],
        ["--verify"],
        args=["./worker", protocol, habit, "@flags"],
        executionInfo={"supports-workers": "1", "requires-worker-protocol": protocol},
    )


@pytest.mark.parametrize("protocol", ["json", "proto"])
def test_an_input_that_is_read_only_once_is_to_become_a_tool(project, protocol):
    result = verify(project, protocol, "once")
    assert result.findings() == {("kept-by-worker", "prelude")}, result.stderr
    assert "tools" in result.report["findings"][0]["fix"]
    assert project.leftovers() == []


@pytest.mark.parametrize(("habit", "as_tool"), [("once", True), ("digest", False), ("time", False)])
def test_a_worker_that_would_notice_an_edit_is_not_blamed(project, habit, as_tool):
    result = verify(project, "json", habit, as_tool)
    assert result.findings() == set()
    assert "not tested" not in result.stderr


def test_a_worker_that_does_not_answer_is_said_to_be_untested(project):
    result = verify(project, "broken", "once")
    assert result.findings() == set()
    assert "not tested as a live worker: the worker gave no response" in result.stderr
