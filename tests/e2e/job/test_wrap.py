"""`spinney wrap`, started as a remote worker would start it."""

import json
import os
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def wrap(project):
    """Runs a bash command in an input root that holds a file, and a link into a content store."""
    root = project.root / "input-root"
    (root / "bazel-out/bin").mkdir(parents=True)
    (root / "a.txt").write_text("a\n")
    (root / "idle.txt").touch()
    (project.root / "blob").write_text("b\n")
    (root / "b.txt").symlink_to(project.root / "blob")

    def run(command, *flags):
        record, report = project.root / "out/record", project.root / "report.json"
        arguments = ["--record", record, "--label=//pkg:remote", *flags]
        result = project.spinney(
            "wrap", *arguments, "--", "bash", "-c", command, cwd=root, env={"WORD": "hello"}
        )
        project.spinney("report", record, "--json", report)
        result.report = json.loads(report.read_text())
        return result

    run.root = root
    return run


def test_the_input_root_is_declared_and_outputs_stay_in_it(wrap):
    out = "bazel-out/bin/out"
    result = wrap(f"test ! -e {out} && cat a.txt b.txt > {out} && cat {out} && ls && echo $WORD")
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout.endswith("hello\n")
    assert (wrap.root / out).read_text() == "a\nb\n"
    assert result.report["verdict"] == "clean"


def test_inputs_that_nothing_used_are_named(wrap):
    [unused] = wrap("cat a.txt b.txt").report["unusedInputs"]
    assert (unused["label"], unused["paths"]) == ("//pkg:remote", ["idle.txt"])


def test_findings_stay_out_of_a_successful_actions_output(project, wrap):
    project.write({"~/.netrc": ""})
    result = wrap("cat ~/.netrc")
    assert (result.status, result.stderr) == (0, "")
    assert result.findings() == {("home-read", "~/.netrc")}

    result = wrap("cat ~/.netrc", "--fail-on=error")
    assert result.status == 123
    assert "[home-read]" in result.stderr


def test_the_command_is_only_traced(project, wrap):
    (wrap.root / "spinney.rules").write_text("nonsense(")
    result = wrap("touch ../beside && readlink /proc/self/ns/user && echo ${TMPDIR-unset}")
    assert result.stdout == os.readlink("/proc/self/ns/user") + "\nunset\n"
    assert (project.root / "beside").exists()


def test_a_file_in_the_workers_tmp_counts_only_if_it_was_sought(wrap):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        (left := Path(folder) / "left").touch()
        assert wrap(f"cat {left}").findings() == {("unowned-host-read", str(left))}
        assert wrap(f"cat {folder}/*; t=$(mktemp); cat $t; rm $t").findings() == set()


def test_a_record_that_cannot_be_stored_fails_nothing(project):
    project.write({"file": ""})
    result = project.spinney("wrap", "--records", project.workspace / "file/records", "--", "true")
    assert result.status == 0 and "Record is lost" in result.stderr


def test_the_report_finds_undeclared_inputs_in_the_checkout(project, wrap):
    result = wrap("[ -e ENABLE ]; cat data/c.txt")
    assert result.report["verdict"] == "incomplete"

    project.write({"MODULE.bazel": "", "BUILD": "", "ENABLE": "", "data/c.txt": ""})
    assert ("missing-input", "data/c.txt") in wrap("cat data/c.txt").findings()
    result = wrap("[ -e ENABLE ]; ls")
    assert result.findings() == {("absent-input", "ENABLE")}
    assert [found["platform"] for found in result.report["inventories"]] == ["spinney wrap"]


def test_a_profile_confines_it_and_the_status_is_the_commands(project, wrap):
    result = wrap("touch ../beside || exit 7", "--profile=bazel")
    assert result.status == 7
    assert not (project.root / "beside").exists()
    assert {rule for rule, _ in result.findings()} == {"write-denied"}


def test_it_must_be_told_where_the_record_goes(project):
    result = project.spinney("wrap", "--", "true")
    assert result.status == 125
    assert "--record" in result.stderr


def test_the_execution_log_gives_records_their_labels(project):
    project.write({"~/.netrc": ""})
    records, log = project.root / "records", project.root / "exec.json"
    command = ["bash", "-c", "cat ~/.netrc"]
    project.spinney("wrap", "--records", records, "--", *command)
    spawn = {"mnemonic": "Genrule", "runner": "remote"}
    spawns = [
        spawn | {"targetLabel": "//:a", "commandArgs": command, "listedOutputs": ["a"]},
        spawn | {"targetLabel": "//:b", "commandArgs": ["true"], "listedOutputs": ["b"]},
    ]
    log.write_text("".join(json.dumps(spawn, indent=2) for spawn in spawns))

    for flags in (["--execution-log", log], ["--execution-log", log], []):
        report = json.loads(project.spinney("report", records, "--json=-", *flags).stdout)
        assert (report["findings"][0]["rule"], report["findings"][0]["label"]) == (
            "home-read",
            "//:a",
        )
        assert report["coverage"]["traced"] == 1
        assert [action["label"] for action in report["coverage"]["uncovered"]] == ["//:b"]
