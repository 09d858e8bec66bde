"""Runs the regression corpus: actions with known diagnoses (model-labelled), in corpus/*.toml.

Every case gets a fresh copy of its file's [files]. It gives `inputs`, a bash `command` that
writes $OUT, and optionally:
  expect   findings that must appear, each "LEVEL RULE PATH" as a pattern
  exit     the command's status (default 0)
  setup    a command to run first in the shared execroot, outside any sandbox
  outputs  the spec's outputs, in place of $OUT
In both commands {workspace} is the workspace's path. Any error that is not expected is false.
A case without `expect` is correctly declared, and may not give a warning either.
"""

import os
import shlex
import subprocess
import tempfile
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from harness import OUT, Project, needs_root

SUITES = {p.stem: tomllib.loads(p.read_text()) for p in Path(__file__).parent.glob("corpus/*.toml")}
CASES = [(suite, name) for suite in sorted(SUITES) for name in SUITES[suite]["case"]]
DEPENDS_ON_HOST = "warning unowned-host-read *"


def check(project, suite, name, *flags):
    case = SUITES[suite]["case"][name]
    workspace = shlex.quote(str(project.workspace))
    project.write(SUITES[suite]["files"])
    if "setup" in case:
        setup = ["bash", "-ec", case["setup"].replace("{workspace}", workspace)]
        subprocess.run(setup, cwd=project.exec_root, env=project.env | {"OUT": OUT}, check=True)
    result = project.run(
        case["command"].replace("{workspace}", workspace),
        case["inputs"],
        case.get("outputs", [OUT]),
        flags,
        executionInfo={"block-network": ""},
    )
    assert result.status == case.get("exit", 0), result.stderr
    assert result.report["verdict"] != "incomplete", result.stderr

    expected = case.get("expect", [])
    found = [f"{f['level']} {f['rule']} {f['path']}" for f in result.report["findings"]]
    lacking = [e for e in expected if not any(fnmatchcase(f, e) for f in found)]
    harmless = ["note *", "warning *" if expected else DEPENDS_ON_HOST]
    false = [f for f in found if not any(fnmatchcase(f, e) for e in expected + harmless)]
    assert (lacking, false) == ([], []), result.stderr
    assert all(f["message"] and f["fix"] for f in result.report["findings"])


@needs_root
@pytest.mark.parametrize(("suite", "name"), CASES)
def test_ebpf_as_root(project, suite, name):
    check(project, suite, name, "--tracer=ebpf")


@pytest.mark.parametrize(("suite", "name"), CASES)
def test_seccomp_as_an_ordinary_user(unprivileged, suite, name):
    check(unprivileged, suite, name, "--tracer=seccomp")


@pytest.mark.parametrize("name", [n for n in SUITES["layouts"]["case"] if "repository" in n])
def test_under_the_private_tmp(name):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        check(Project(Path(os.path.realpath(folder))), "layouts", name)
