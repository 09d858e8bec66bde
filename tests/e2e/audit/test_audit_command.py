"""`spinney audit` and tools/demo around real Bazel: what they run, and what they leave alone."""

import os
import signal
import subprocess

import pytest
from audited import audit, findings, finish, snapshot, start_audit
from harness import CHECKOUT, SPINNEY, processes_with, wait_until
from varied_workspace import FILES, LOAD

from bazel import Bazel, copy_example, runners

PLANTED = {
    ("//c:buffer", "absent-input", "c/tuning.h"),
    ("//py:report", "undeclared-read", "py/table.py"),
    ("//sh:banner", "undeclared-read", "sh/style.sh"),
}


def test_it_finds_the_planted_mistakes_and_leaves_the_users_bazel_alone(scratch):
    with Bazel(copy_example(scratch / "ws"), scratch / "base") as bazel:
        with open(bazel.workspace / ".bazelrc", "a") as rc:
            rc.write(f"build --disk_cache={scratch}/cache --strategy=Genrule=sandboxed\n")
            rc.write(f"build --execution_log_json_file={scratch}/log.json\n")
        actions = runners(bazel("test", "//..."))["linux-sandbox"]
        server = bazel("info", "server_pid").stdout
        before = snapshot(bazel.workspace)

        result = audit(bazel, "test", "//...")

        assert (result.status, findings(result)) == (1, PLANTED), result.stderr
        assert runners(result) == {"spinney": actions}
        assert (result.stdout + result.stderr).count("[absent-input]") == 1
        assert snapshot(bazel.workspace) == before
        assert bazel("info", "server_pid").stdout == server
        assert not processes_with(f"{bazel.output_base}.cache/spinney/audit")

        build = bazel.workspace / "sh/BUILD.bazel"
        build.write_text(build.read_text().replace('["banner.sh"]', '["banner.sh", "style.sh"]'))
        result = audit(bazel, "test", "//...", flags=["--incremental"])
        assert runners(result) == {"spinney": 1}
        assert findings(result) == {row for row in PLANTED if row[0] != "//sh:banner"}


def test_every_action_runs_again_unless_its_record_is_at_hand(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base", "9.0.0")
    lines = subprocess.check_output([SPINNEY, "bazelrc"], text=True)
    targets = 'step(name = "good", cmd = "touch $OUT")\nstep(name = "bad", cmd = "false")'
    bazel.write(FILES | {".bazelrc": lines, "sub/BUILD": LOAD + targets})
    below = bazel.workspace / "sub"

    failed = audit(bazel, "build", "-k", ":all", cwd=below)
    assert failed.status == 4, failed.stderr
    assert len(list(scratch.glob("records/*.record"))) == 2

    again = audit(bazel, "build", "--", ":all", "-:bad", cwd=below)
    assert (again.status, again.report["verdict"]) == (0, "clean"), again.stderr
    assert runners(again) == {"spinney": 1}
    assert len(list(scratch.glob("records/*.record"))) == 1

    bazel.write({"spinney.rules": 'profile(name = "offline", extends = "bazel", network = "none")'})
    assert runners(audit(bazel, "build", "//sub:good", flags=["--incremental"])) == {"spinney": 1}

    (scratch / "records").rename(scratch / "gone")
    assert runners(audit(bazel, "build", "//sub:good", flags=["--incremental"])) == {"spinney": 1}


def wait_for_sleep(process, mark):
    """Waits until the audit's action runs `sleep MARK`. Bazel has to start first."""
    wait_until(lambda: processes_with(f"sleep\0{mark}") or process.poll() is not None, seconds=300)
    assert process.poll() is None, process.stderr.read()


def test_an_interrupted_audit_keeps_what_it_had(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base")
    mark = f"601.{os.getpid()}"
    targets = f"""step(name = "first", cmd = "touch $OUT")
step(name = "second", srcs = [":first"], cmd = "sleep $(echo {mark})")"""
    bazel.write(FILES | {"sub/BUILD": LOAD + targets})
    with start_audit(bazel, "build", "//sub:second") as process:
        wait_for_sleep(process, mark)
        with start_audit(bazel, "build", "//sub:second") as rival:
            assert "another audit is using" in rival.communicate(timeout=60)[1]
        process.send_signal(signal.SIGINT)
        result = finish(bazel, process)
    assert (result.status, result.report["verdict"]) == (3, "incomplete"), result.stderr
    assert len(list(scratch.glob("records/*.record"))) == 1
    assert not processes_with(mark)
    assert not processes_with(f"{bazel.output_base}.cache/spinney/audit")


def test_an_audit_that_is_interrupted_while_it_verifies_is_incomplete(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base")
    mark = f"603.{os.getpid()}"
    command = f"touch $OUT; [ -z ${{LD_PRELOAD:-}} ] || sleep $(echo {mark})"
    bazel.write(FILES | {"sub/BUILD": f'{LOAD}step(name = "slow", cmd = "{command}")'})
    with start_audit(bazel, "build", "//sub:slow", flags=["--verify"]) as process:
        wait_for_sleep(process, mark)
        process.send_signal(signal.SIGINT)
        result = finish(bazel, process)
    assert (result.status, result.report["verdict"]) == (3, "incomplete"), result.stderr
    wait_until(lambda: not processes_with(mark))


def test_a_killed_audit_leaves_no_bazel_even_behind_a_wrapper(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base")
    mark = f"602.{os.getpid()}"
    target = f'step(name = "slow", cmd = "sleep $(echo {mark})")'
    wrapper = f'#!/bin/sh\n{bazel.argv[0]} "$@"\nexit $?\n'
    bazel.write(FILES | {"sub/BUILD": LOAD + target, "wrapper": wrapper})
    bazel.argv[0] = "./wrapper"
    with start_audit(bazel, "build", "//sub:slow") as process:
        wait_for_sleep(process, mark)
        process.kill()
        wait_until(lambda: not processes_with(mark) and not processes_with(str(scratch)))


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--"], "give a command such as"),
        (["--", "./bazel-7", "query", "//..."], "give a command such as"),
        (["--", "./bazel-7", "run", "//:deploy", "--", "build"], "give a command such as"),
        (["--", "./absent", "build"], "run ./absent: No such file"),
        (["--profile=hermetic", "--", "./bazel-6", "build"], "drop-in, which takes no --profile"),
        (["--output-base", ".", "--", "./bazel-7", "build"], "no audit made it"),
    ],
)
def test_a_refused_audit_loses_nothing(project, words, complaint):
    files = {f"bazel-{n}": f"#!/bin/sh\necho bazel {n}.4.0" for n in (6, 7)}
    project.write(files | {"MODULE.bazel": "", "execroot/mine": "", "out/old.record": ""})
    before = snapshot(project.workspace)
    result = project.spinney("audit", "--out", "out", *words)
    assert result.status == 2
    assert complaint in result.stderr
    assert snapshot(project.workspace) == before


def test_it_needs_a_workspace(project):
    result = project.spinney("audit", "--", "true", "build")
    assert result.status == 2
    assert "is not in a Bazel workspace" in result.stderr


def test_the_demo_audits_a_users_workspace(scratch):
    bazel = Bazel(scratch / "my project", scratch / "base")
    rule = 'genrule(name="g", srcs=["a"], outs=["o"], cmd="cat \\"$$(realpath $<)\\".more > $@")'
    bazel.write({"BUILD": rule, "a": "", "a.more": ""})
    # The user's own Bazel is the one on PATH.
    (scratch / "bin").mkdir()
    (scratch / "bin/bazel").write_text(
        f'#!/bin/sh\n[ "$1" != --version ] || exit\nexport XDG_CACHE_HOME={scratch}\n'
        f'exec {" ".join(bazel.argv)} "$@"'
    )
    (scratch / "bin/bazel").chmod(0o755)
    result = subprocess.run(
        [CHECKOUT / "tools/demo", "my project"],
        cwd=scratch,
        env=os.environ | {"PATH": f"{scratch}/bin:{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert result.returncode == 0, result.stdout
    assert "buildozer 'add tools a.more' //:g" in result.stdout
