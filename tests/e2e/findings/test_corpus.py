"""Runs the regression corpus: actions with known diagnoses (model-labelled), in corpus/*.toml.

Every case gets a fresh copy of its file's [files]. It gives `inputs`, a bash `command` that
writes $OUT, and optionally:
  expect      findings that must appear, each "LEVEL RULE PATH" as a pattern
  tolerate    rules that may warn as well
  says, never_says   text that the findings must, or must not, hold
  entries     how many entries the findings print as
  exit        the command's status (default 0)
  setup       a command to run first in the shared execroot, outside any sandbox
  after       one to run there afterwards, which must succeed
  outputs     the spec's outputs, in place of $OUT
  flags       more flags for `spinney run`
  tags        the spec's execution info, in place of block-network
  policy      the text of the workspace's spinney.rules
In commands and flags, {workspace} and {home} are those folders. Any error or warning that is
neither expected nor tolerated is false. Each case runs once with --json and once without.
"""

import json
import os
import re
import shlex
import subprocess
import tempfile
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from harness import FAIL_ON_MET, OUT, Project, needs_root

SUITES = {p.stem: tomllib.loads(p.read_text()) for p in Path(__file__).parent.glob("corpus/*.toml")}
CASES = [(suite, name) for suite in sorted(SUITES) for name in SUITES[suite]["case"]]
HEADLINE = re.compile(r"^(error|warning): //pkg:case .*  \[([a-z-]+)\]$", re.M)


def fill(project, text, quote=shlex.quote):
    text = text.replace("{workspace}", quote(str(project.workspace)))
    return text.replace("{home}", quote(str(project.home)))


def outside(project, command):
    """Runs a command of the case without a sandbox, as the user that the action runs as."""
    env = project.env | {"OUT": OUT}
    command = ["bash", "-ec", fill(project, command)]
    subprocess.run(command, cwd=project.exec_root, env=env, check=True, **project.hand_over())


def run(project, suite, case, *flags):
    project.write(SUITES[suite]["files"])
    if "policy" in case:
        project.write({"spinney.rules": case["policy"]})
    if "setup" in case:
        outside(project, case["setup"])
    spec = project.spec(
        fill(project, case["command"]),
        case["inputs"],
        case.get("outputs", [OUT]),
        executionInfo=dict.fromkeys(case.get("tags", ["block-network"]), ""),
    )
    own_flags = [fill(project, flag, str) for flag in case.get("flags", [])]
    result = project.spinney("run", spec, *own_flags, *flags)
    if "after" in case:
        outside(project, case["after"])
    if "entries" in case:
        assert len(HEADLINE.findall(result.stderr)) == case["entries"], result.stderr
    return result


def compare(case, found, expected, said):
    lacking = [e for e in expected if not any(fnmatchcase(f, e) for f in found)]
    allowed = [*expected, "note *", *(f"warning {rule} *" for rule in case.get("tolerate", []))]
    false = [f for f in found if not any(fnmatchcase(f, e) for e in allowed)]
    assert (lacking, false) == ([], []), said
    assert [text for text in case.get("says", []) if text not in said] == [], said
    assert [text for text in case.get("never_says", []) if text in said] == [], said


def check_json(project, suite, name, *flags):
    case = SUITES[suite]["case"][name]
    report = project.root / "report.json"
    result = run(project, suite, case, "--json", report, *flags)
    assert result.status == case.get("exit", 0), result.stderr
    diagnosis = json.loads(report.read_text())
    assert diagnosis["verdict"] != "incomplete", result.stderr

    findings = [f for f in diagnosis["findings"] if f["rule"] != "host-dependency"]
    found = [f"{f['level']} {f['rule']} {f.get('path', '')}" for f in findings]
    said = "\n".join(str(value) for f in findings for value in f.values())
    compare(case, found, case.get("expect", []), said)
    assert all(f["message"] and f["fix"] for f in findings)
    assert findings or not case.get("exit"), "a failed action is never just clean"
    guesses = [f for f in findings if f.get("guess")]
    assert len(guesses) <= 1
    assert all(f["level"] != "error" and not f.get("edits") for f in guesses)
    assert all(f in guesses for f in findings if f["rule"] == "probable-missing-input")


def check_console(project, suite, name, *flags):
    """The console shows no notes, and one path for each cause."""
    case = SUITES[suite]["case"][name]
    result = run(project, suite, case, "--fail-on=warning", *flags)
    found = [f"{level} {rule} " for level, rule in HEADLINE.findall(result.stderr)]
    expected = [e for e in case.get("expect", []) if not e.startswith("note")]
    first = HEADLINE.search(result.stderr)
    said = result.stderr[first.start() :] if first else ""
    compare(case, found, [" ".join([*e.split(" ")[:2], "*"]) for e in expected], said)
    assert result.status == (case.get("exit", 0) or (FAIL_ON_MET if found else 0)), result.stderr


@needs_root
@pytest.mark.parametrize(("suite", "name"), CASES)
def test_ebpf_as_root(project, suite, name):
    check_json(project, suite, name, "--tracer=ebpf")


@pytest.mark.parametrize(("suite", "name"), CASES)
def test_seccomp_as_an_ordinary_user(unprivileged, suite, name):
    check = check_console if os.geteuid() == 0 else check_json
    check(unprivileged, suite, name, "--tracer=seccomp")


@pytest.mark.parametrize("name", [n for n in SUITES["layouts"]["case"] if "repository" in n])
def test_under_the_private_tmp(name):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        check_json(Project(Path(os.path.realpath(folder))), "layouts", name)
