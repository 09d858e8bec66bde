"""`spinney run`: what the command is given, what comes back, and the exit status."""

import base64
import json
import os
import subprocess

import pytest
from harness import CHECKOUT, OUT, own_mounts


def content(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize("who", ["project", "unprivileged"])
def test_every_kind_of_input_is_staged_and_nothing_else(who, request):
    project = request.getfixturevalue(who)
    project.write({"a/x": "x", "a/unlisted": "", "tree/t": "t", "tree/sub/u": "u"})
    (project.workspace / "tree/empty").mkdir()
    inputs = [
        "a/x",
        {"path": "run/_main/renamed", "source": "a/x"},
        {"path": "params", "content": content("p")},
        {"path": "lib/so", "symlinkTarget": "so.1"},
        {"path": "tree", "directory": True},
    ]
    command = "find . -printf '%y %P\\n'; cat a/x run/_main/renamed params tree/t tree/sub/u > $OUT"
    result = project.run(command, inputs, [OUT])
    assert {line for line in result.stdout.splitlines() if line[0] != "d"} == {
        *("l a/x", "l run/_main/renamed", "f params", "l lib/so", "l tree/t", "l tree/sub/u")
    }
    assert "d tree/empty\n" in result.stdout
    assert project.locate(OUT).read_text() == "xxptu"
    assert project.leftovers() == []


def test_a_clean_action_says_nothing(project):
    project.write({"a": "a"})
    result = project.run("cat a | tee $OUT", ["a"], [OUT])
    assert (result.status, result.stdout, result.stderr) == (0, "a", "")
    assert result.report["verdict"] == "clean"


def test_a_binary_spec_from_protoc_runs_from_standard_input(project):
    text = b'args: "echo" args: "binary"'
    encode = ["protoc", "--encode=spinney.Action", "proto/action.proto"]
    spec = project.root / "spec"
    spec.write_bytes(subprocess.check_output(encode, input=text, cwd=CHECKOUT))
    with spec.open() as stdin:
        assert project.spinney("run", "-", stdin=stdin).stdout == "binary\n"


def test_the_environment_is_the_specs_and_tmpdir(project):
    result = project.run("", args=["/usr/bin/env"], env={"A": "b c", "RAW": "\uefff"})
    assert sorted(result.stdout.splitlines()) == ["A=b c", "RAW=\udcff", "TMPDIR=/tmp"]


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["sh", "-c", "exit 7"], 7, ""),
        (["sh", "-c", "kill -SEGV $$"], 139, ""),
        (["no-such-program"], 127, "run no-such-program: No such file"),
        (["/etc/passwd"], 126, "Permission denied"),
    ],
)
def test_the_status_says_how_the_command_ended(project, args, status, message):
    result = project.run("", args=args)
    assert result.status == result.report["exitCode"] == status
    assert message in result.stderr


def test_a_timeout_gives_a_grace_period_and_no_half_written_output(project):
    command = "trap 'echo tidied; exit 0' TERM; echo half > $OUT; sleep 100 & echo set; wait"
    for millis in (300, 3000, 30_000):  # The time may be up before the trap is set.
        result = project.run(command, outputs=[OUT], timeoutMillis=millis)
        if result.stdout.startswith("set\n"):
            break
    assert (result.status, result.stdout) == (124, "set\ntidied\n")
    assert "timed out" in result.stderr
    assert not project.locate(OUT).exists()


def test_findings_change_the_status_only_on_request(project):
    assert project.run("true", outputs=[OUT]).status == 0
    assert project.run("true", outputs=[OUT], flags=["--fail-on=error"]).status == 123
    assert project.run("true", flags=["--fail-on", "error", "--tracer", "none"]).status == 123
    assert project.run("exit 3", outputs=[OUT], flags=["--fail-on=error"]).status == 3


@pytest.mark.parametrize("path", ["../x", "/x", "", "a\0b"])
def test_a_refused_spec_runs_nothing_and_writes_nothing(project, path):
    spec = project.spec("echo ran", [path])
    before = set(project.root.rglob("*"))
    result = project.spinney("run", spec, "--json", project.root / "r.json")
    assert (result.status, result.stdout) == (125, "")
    assert result.stderr.count("\n") == 1 and "inputs[0].path" in result.stderr
    assert set(project.root.rglob("*")) == before


def test_an_output_is_never_delivered_through_a_link_into_the_workspace(project):
    project.write({"src/file": "source"})
    result = project.run("echo new > src/file", outputs=["src/file"])
    assert result.status == 125 and "beneath a link" in result.stderr
    assert project.locate("src/file").read_text() == "source"


def test_collecting_does_not_follow_a_link_that_the_action_made(project):
    project.write({"secret/out": "source"})
    command = f"rmdir bazel-out/bin/pkg; ln -s {project.workspace}/secret bazel-out/bin/pkg"
    result = project.run(command, outputs=[OUT])
    assert ("missing-output", OUT) in result.findings()
    assert project.locate("secret/out").read_text() == "source"


@pytest.mark.parametrize("across", [False, True])
def test_a_read_only_folder_output_replaces_the_old_one(unprivileged, across):
    project = unprivileged
    project.write({f"{OUT}/stale": ""})
    command = "mkdir $OUT/d; echo 1 > $OUT/d/f; ln -s d/f $OUT/l; chmod -R a-w bazel-out"
    base = f"/dev/shm/{project.root.name}" if across else project.root / "sandboxes"
    result = project.run(command, [], [{"path": OUT, "directory": True}], ["--sandbox-base", base])
    os.rmdir(base)
    assert result.status == 0, result.stderr
    assert sorted(os.listdir(project.locate(OUT))) == ["d", "l"]
    assert os.readlink(project.locate(OUT) / "l") == "d/f"
    assert os.listdir(project.locate(OUT).parent) == ["out"]


def test_disposal_copes_with_locked_and_very_deep_folders(unprivileged):
    deep = "import os\nfor _ in range(3000): os.mkdir('deep'); os.chdir('deep')"
    command = (
        f'mkdir -p a/b /tmp/c; touch a/b/f; chmod 0 a/b a /tmp/c; python3 -c "{deep}"; chmod 0 .'
    )
    result = unprivileged.run(command, flags=["--tracer=none"])
    assert result.status == 0, result.stderr
    assert unprivileged.leftovers() == []


def test_disposal_does_not_enter_a_mount(project):
    project.write({"precious/file": "kept"})
    point = project.output_base / "spinney/sandbox/spinney-run-0123456789abcdef/mounted"
    point.mkdir(parents=True)
    mount = own_mounts(f"mount --bind {project.workspace}/precious {point}")
    assert project.spinney("run", project.spec("true"), before=mount).status == 0
    assert project.locate("precious/file").read_text() == "kept"


def test_a_kept_sandbox_stays_with_its_record(project):
    project.write({"a": "a"})
    result = project.run("touch scratch", ["a"], flags=["--keep"])
    project.run("true")
    (kept,) = project.leftovers()
    assert str(kept) in result.stderr
    assert sorted(os.listdir(kept / "execroot/_main")) == ["a", "scratch"]
    assert (kept / "record").is_file()


def test_copies_are_real_files_that_cannot_change_the_source(project):
    project.write({"d/tool": "#!/bin/sh\necho ran"})
    command = "test ! -L d/tool && d/tool && chmod u+w d/tool && echo x > d/tool"
    result = project.run(command, ["d/tool"], flags=["--stage=copy"])
    assert (result.status, result.stdout) == (0, "ran\n")
    assert project.locate("d/tool").read_text().endswith("ran")


def test_much_output_arrives_whole_and_in_order(project):
    spec = project.spec("seq 100000; seq 100000 >&2; echo end")
    result = project.spinney("run", spec, stderr=subprocess.STDOUT)
    assert result.stdout == 2 * "".join(f"{n}\n" for n in range(1, 100001)) + "end\n"


def test_json_may_go_to_standard_output(project):
    assert json.loads(project.spinney("run", "--json=-", project.spec("true")).stdout)["label"]
