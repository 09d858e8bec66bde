"""`spinney wrap`, started as a remote worker would start it."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import PREFIX, own_mounts

STATIC = PREFIX / "libexec/spinney/static/spinney"


@pytest.fixture
def wrap(project):
    """Runs a bash command in an input root that holds a file, and a link into a content store."""
    root = project.root / "input-root"
    (root / "bazel-out/bin").mkdir(parents=True)
    (root / "a.txt").write_text("a\n")
    (root / "idle.txt").touch()
    (project.root / "blob").write_text("b\n")
    (root / "b.txt").symlink_to(project.root / "blob")

    def run(command, *flags, cwd=root, before=()):
        record, report = project.root / "out/record", project.root / "report.json"
        arguments = ["--record", record, "--label=//pkg:remote", *flags]
        result = project.spinney(
            "wrap",
            *arguments,
            "--",
            "bash",
            "-c",
            command,
            cwd=cwd,
            before=before,
            env={"WORD": "hello"},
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


def test_the_record_does_not_grow_with_inputs_that_were_not_touched(project, wrap):
    for number in range(50_000):
        if number % 1000 == 0:
            (folder := wrap.root / str(number)).mkdir()
            (first := folder / "first").touch()
        os.link(first, folder / str(number))
    project.write({"MODULE.bazel": "", "BUILD": "", "0/1": "", "7000/7001": "", "7000/new": ""})
    result = wrap("cat 0/1; ls; [ -d 9000 ]; echo >> 7000/7001; [ -e 7000/new ]; true")
    assert result.findings() == {("absent-input", "7000/new"), ("input-write", "7000/7001")}
    assert (project.root / "out/record").stat().st_size < 20_000


@pytest.mark.parametrize(
    ("name", "command"),
    [("_main", "cat ${PWD%/*}/other/file"), ("named", "cat ../other/file")],
)
def test_a_repository_beside_the_working_directory_is_declared(project, wrap, name, command):
    root = project.root / "siblings"
    (root / name).mkdir(parents=True)
    (root / "other").mkdir()
    (root / "other/file").touch()
    assert wrap(command, cwd=root / name).findings() == set()

    (root / "stdout").touch()  # Bazel puts no file there, so this is a folder of the worker's.
    assert wrap(command, cwd=root / name).findings() == {
        ("unowned-host-read", f"{root}/other/file")
    }


def test_it_traces_without_namespaces_privileges_or_a_temporary_folder(project, wrap):
    project.write({"~/.netrc": ""})
    script = f"""
        mount --bind {project.root} {project.root}
        for folder in /tmp /var/tmp /dev/shm; do
            mount --rbind $folder $folder; mount -o remount,bind,ro $folder
        done
        cd "$PWD"; echo 0 >/proc/sys/user/max_user_namespaces
        exec setpriv --bounding-set=-all "$@"
    """
    before = ["unshare", "--map-root-user", "--mount", "bash", "-ec", script, "-"]
    result = wrap("cat ~/.netrc && ! touch /tmp/x 2>/dev/null", before=before)
    assert (result.status, result.stderr) == (0, "")
    assert result.findings("error") == {("home-read", "~/.netrc")}


def test_the_static_program_wraps_in_a_root_that_has_no_c_library(project):
    root = project.root / "worker"
    for folder in ("proc", "work"):
        (root / folder).mkdir(parents=True)
    shutil.copy(STATIC, root)
    shutil.copy(shutil.which("busybox"), root)
    enter = [*own_mounts(f"mount --rbind /proc {root}/proc"), "unshare", f"--root={root}"]
    command = ["/spinney", "wrap", "--records=/records", "--", "/busybox", "cat", "b.txt"]
    result = subprocess.run([*enter, "--wd=/work", *command], capture_output=True, text=True)
    assert result.returncode == 1 and "b.txt" in result.stderr

    project.write({"MODULE.bazel": "", "BUILD": "", "b.txt": ""})
    report = json.loads(project.spinney("report", root / "records", "--json=-").stdout)
    found = {(f["rule"], f["path"]) for f in report["findings"] if f["level"] != "note"}
    assert found == {("missing-input", "b.txt")}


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
