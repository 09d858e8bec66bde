"""Each difference in the manual is real, and is named where the trace or the output shows it."""

import os
import pty
import shutil
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from compared import LARGE
from harness import needs_root

RULE = "sandbox-difference"
DIFFERENCES = tomllib.loads(Path(__file__).with_name("differences.toml").read_text())


@pytest.fixture
def terminal():
    ours, theirs = pty.openpty()
    yield theirs
    os.close(ours)
    os.close(theirs)


def add_capable_program(user):
    """A copy of chroot with the capability to call it. Returns the flags that admit it."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to give a file capabilities")
    program = user.project.root / "capable/chroot"
    program.parent.mkdir()
    shutil.copy("/usr/sbin/chroot", program)
    effective_sys_chroot = bytes.fromhex("01000002 00000400") + bytes(12)
    os.setxattr(program, "security.capability", effective_sys_chroot)
    return ["--toolchain-root", program.parent]


def words_of(findings):
    return " ".join(f[key] for f in findings for key in ("message", "why", "fix"))


@pytest.mark.parametrize("name", DIFFERENCES)
def test_a_difference_is_named_if_it_leaves_a_sign(user, linux_sandbox, ebpf, terminal, name):
    action = DIFFERENCES[name]
    is_root = user.uid == 0
    if action.get("user", "root" if is_root else "user") != ("root" if is_root else "user"):
        check_that_it_is_no_difference(user, linux_sandbox, action)
        return
    if name == "typing" and Path("/proc/sys/dev/tty/legacy_tiocsti").read_text() == "0\n":
        pytest.skip("this kernel lets nobody type into a terminal")
    terminal = terminal if action.get("terminal") else None
    flags = add_capable_program(user) if name == "file-capabilities" else []
    flags += ebpf if is_root and "tracer" not in action else ["--tracer=seccomp"]

    expected = user.under_sandbox(linux_sandbox, action, terminal)
    assert expected.status == 0, expected
    status, findings = user.diagnose(flags, action, terminal)
    assert status != 0
    (finding,) = findings
    if "finding" not in action:
        assert finding["rule"] == "unexplained-failure" and "differences.md" in finding["fix"]
        return
    assert (finding["rule"], finding["guess"]) == (RULE, True), finding
    assert fnmatchcase(f"{finding['level']} {finding['path']}", action["finding"]), finding
    assert action["says"] in words_of([finding])

    language = "python" if "python" in action else "bash"
    status, findings = user.diagnose(flags, action | {language: action["partner"]}, terminal)
    assert status != 0 and action["says"] not in words_of(findings), findings


def check_that_it_is_no_difference(user, linux_sandbox, action):
    """For the other user, the action ends alike in both sandboxes, and nothing warns of it."""
    if "capable" in action["bash"]:
        action = action | {"bash": action["partner"]}
    status, findings = user.diagnose(["--tracer=seccomp"], action)
    assert status == user.under_sandbox(linux_sandbox, action).status
    assert [f for f in findings if f["rule"] == RULE] == []


@pytest.mark.parametrize("name", [n for n, a in DIFFERENCES.items() if "forest" in a])
def test_a_plain_forest_is_the_way_out_of_a_shared_one(user, name):
    flags = ["--tracer=seccomp", "--stage=symlink"]
    assert user.under_spinney(flags, DIFFERENCES[name]).status == 0


@needs_root
@pytest.mark.parametrize("name", [n for n, a in DIFFERENCES.items() if "tracer" in a])
def test_ebpf_is_the_way_out_of_seccomp(user, ebpf, name):
    assert user.under_spinney(ebpf, DIFFERENCES[name]).status == 0


@pytest.mark.parametrize(
    "command",
    [
        "gcc -fsyntax-only -Ibig/d0 -x c - <<< 'int a = ;'",
        "ls big/d0 > /dev/null; python3 -c 'import json; assert json.loads(\"1\") == 2'",
        "cd big/d0; echo 'FAIL: expected 2, and got 3'; false",
        "cat big/d0/f0 big/d0/f1 > /dev/null; sort --no-such-option",
    ],
)
def test_an_ordinary_failure_is_blamed_on_no_difference(project, command):
    project.write(LARGE)
    result = project.run(command, LARGE, flags=["--tracer=seccomp"])
    rules = {rule for rule, _ in result.findings("error", "warning", "note")}
    assert rules - {"host-dependency"} == {"unexplained-failure"}, result.report["findings"]


def test_an_action_that_succeeds_is_told_of_none(project):
    project.write(LARGE)
    result = project.run("du -x big; cat /proc/1/environ; true", LARGE)
    assert RULE not in {rule for rule, _ in result.findings("error", "warning", "note")}


def test_the_hidden_cache_is_named(unprivileged):
    result = unprivileged.run("ls /dev/shm/spinney-$UID")
    assert [path[:17] for _, path in result.findings()] == ["/dev/shm/spinney-"]


@pytest.mark.parametrize(("flags", "stage"), [([], "symlink"), (["--profile=sealed"], "copy")])
def test_the_way_out_of_a_rename_is_one_that_the_profile_takes(project, flags, stage):
    project.write(LARGE)
    command = 'python3 -c \'import os; os.rename("big/d0", "moved")\''
    result = project.run(command, LARGE, flags=flags)
    (finding,) = (f for f in result.report["findings"] if f["level"] != "note")
    assert (finding["rule"], f"--stage {stage} " in finding["fix"]) == ("shared-rename", True)
    assert project.run(command, LARGE, flags=[*flags, "--stage", stage]).status == 0


def test_a_rename_that_linux_sandbox_allows_has_a_rule_of_its_own(user, linux_sandbox):
    def rules_for(action):
        status, findings = user.diagnose(["--tracer=seccomp"], action)
        assert status != 0
        return {f["rule"] for f in findings}

    action = {"forest": "large", "python": "os.rename('big/d0', 'moved')"}
    assert user.under_sandbox(linux_sandbox, action).status == 0
    assert rules_for(action) == {"shared-rename"}
    partner = action | {"python": "os.rename('big/none', 'moved')"}
    assert rules_for(partner) == {"unexplained-failure"}
