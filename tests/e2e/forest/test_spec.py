"""Specs as people and programs write them, and specs that must be refused."""

import json
import subprocess

import pytest
from harness import CHECKOUT

GOOD = '{"args": ["/bin/cat", "note"], "inputs": [{"path": "note", "content": "aGk="}]}'
CAPPED = ["prlimit", f"--as={256 << 20}"]


def run(project, contents, **options):
    path = project.workspace / "spec"
    path.write_bytes(contents)
    return project.spinney("run", path, **options)


def encode(text):
    command = ["protoc", "--encode=spinney.Action", "proto/action.proto"]
    return subprocess.check_output(command, input=text.encode(), cwd=CHECKOUT)


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        "\ufeff\r\n  " + json.dumps(json.loads(GOOD), indent="\t").replace("\n", "\r\n") + "\r\n",
        GOOD[:-1] + ', "timeout_millis": "60000", "execution_info": {"a": null}, "label": null}',
        GOOD.replace("}]", '}, {"path": "note", "content": "aGk"}]'),
    ],
)
def test_json_as_people_save_it(project, text):
    result = run(project, text.encode())
    assert (result.status, result.stdout) == (0, "hi"), result.stderr


def test_what_protoc_encodes_is_read_from_a_pipe(project):
    spec = encode('args: "/bin/cat" args: "note" inputs {path: "note" content: "hi"}')
    with project.start("run", "-", stdin=subprocess.PIPE, text=False, errors=None) as process:
        assert process.communicate(spec)[0] == b"hi"


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "is empty"),
        (b" \r\n", "is empty"),
        (b"{}", "args: is required"),
        (GOOD[:56].encode(), "inputs[0].path: is cut short"),
        (b"\x22\x01a\x4a\x09\x0a\x07ab", "inputs[0].path: is cut short"),
        (
            b'{"args": ["a"], "inputs": [{"paht": "b"}]}',
            'inputs[0]: unknown field "paht"; the near',
        ),
        (b'{"args": ' + b"[" * 100000, "args[0]: is nested more than 64 deep"),
        (b'{"args": ["a\\u0000b"]}', "args[0]: holds a NUL"),
        (b"\x22\x03a\x00b", "args[0]: holds a NUL"),
        (b'{"args": "a"}', "args: expected a list"),
        (GOOD.encode("utf-16"), "UTF-16"),
        (GOOD.encode("utf-16-be"), "UTF-16"),
        (b"args: [true]", "does not start with {"),
        (b"\x22\x01a" + b"\x4a\x00" * 10_000_001, "inputs: has more than 10000000 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_spec_gets_one_message_and_125(project, contents, message):
    result = run(project, contents, before=CAPPED)
    assert (result.status, result.stdout, result.stderr.count("\n")) == (125, "", 1)
    assert message in result.stderr


def test_a_spec_over_the_size_limit_is_refused_unread(project):
    with (project.root / "huge").open("wb") as file:
        file.truncate(2 << 30)
    result = project.spinney("run", project.root / "huge", before=CAPPED)
    assert (result.status, "1024 MiB" in result.stderr) == (125, True)


def test_an_endless_spec_is_refused(project):
    result = project.spinney("run", "/dev/zero", before=CAPPED)
    assert (result.status, "too large" in result.stderr) == (125, True)
