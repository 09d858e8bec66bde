"""Under `sealed`, real tools work unpatched when their inputs are declared, and not otherwise."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import NOBODY, OUT, SPINNEY, Project
from provisions import npm_modules
from staged import QUIET, many

from bazel import Bazel, runners

SEALED = ["--profile=sealed"]
JEST = "jest@29.7.0"
# Enough for the inputs beside them to come from a layer of the cache.
PADDING = dict.fromkeys(many(300, "app/padding"), "x")


@dataclass
class Case:
    files: dict
    command: str
    output: str
    forgotten: str
    # With links it passes without that input. The other tools fail with links in any case.
    escapes: bool = False


CASES = {
    "node": Case(
        {
            "app/main.mjs": "import {a} from './a.cjs'; console.log(a)",
            "app/a.cjs": "exports.a = require('./lib/b.js') + require('dep')",
            "app/lib/b.js": "module.exports = 'b'",
            "app/node_modules/dep/index.js": "module.exports = 'dep'",
        },
        "node app/main.mjs > $OUT",
        "bdep\n",
        "app/lib/b.js",
        escapes=True,
    ),
    "esbuild": Case(
        {"app/main.js": "import {b} from './b.js'; console.log(b)", "app/b.js": "export let b = 7"},
        "set -o pipefail; esbuild --bundle app/main.js | grep -c '^ *// app/b.js' > $OUT",
        "1\n",
        "app/b.js",
    ),
    "jest": Case(
        {
            "app/jest.config.json": "{}",
            "app/sum.js": "module.exports = (a, b) => a + b",
            "app/sum.test.js": "test('adds', () => expect(require('./sum')(1, 2)).toBe(3))",
        },
        "node node_modules/jest/bin/jest.js -i -c app/jest.config.json && echo passed > $OUT",
        "passed\n",
        "app/sum.js",
    ),
    "go": Case(
        {
            "app/main.go": 'package main\nimport _ "embed"\n//go:embed page.txt\n'
            "var page string\nfunc main() { print(page) }\n",
            "app/page.txt": "embedded\n",
        },
        "(cd app && GOCACHE=/tmp/go GOFLAGS=-mod=mod GOPROXY=off go build -o /tmp/main main.go)"
        " && /tmp/main 2> $OUT",
        "embedded\n",
        "app/page.txt",
    ),
    "python": Case(
        {"app/main.py": "import util; print(util.NAME)", "app/util.py": "NAME = 'util'"},
        "python3 app/main.py > $OUT",
        "util\n",
        "app/util.py",
        escapes=True,
    ),
    "tar": Case(
        {"app/a.txt": "a\n", "app/b.txt": "b\n"},
        "tar -cf /tmp/t.tar app/a.txt app/b.txt && tar -xOf /tmp/t.tar | grep . > $OUT",
        "a\nb\n",
        "app/b.txt",
    ),
}


def inputs_of(case, without=None):
    inputs = [name for name in case.files | PADDING if name != without]
    if "node_modules/jest" in case.command:
        inputs.append({"path": "node_modules", "source": str(npm_modules(JEST)), "directory": True})
    return inputs


@pytest.mark.parametrize("name", CASES)
def test_a_tool_works_when_its_inputs_are_declared(project, name):
    case = CASES[name]
    project.write(case.files | PADDING)
    result = project.run(case.command, inputs_of(case), [OUT], SEALED)
    assert result.status == 0, result.stderr
    assert project.locate(OUT).read_text() == case.output
    assert result.findings() == set(), result.stderr

    # The case is one that links get wrong.
    inputs = inputs_of(case, case.forgotten if case.escapes else None)
    assert (project.run(case.command, inputs, [OUT], QUIET).status == 0) == case.escapes


@pytest.mark.parametrize(
    ("name", "tracer"),
    [
        *((name, "auto") for name in CASES),
        ("node", "seccomp"),
        ("python", "seccomp"),
        ("tar", "seccomp"),
    ],
)
def test_a_forgotten_input_fails_the_tool_and_is_named_with_its_fix(project, name, tracer):
    case = CASES[name]
    project.write(case.files | PADDING | {"app/BUILD": ""})
    inputs = inputs_of(case, case.forgotten)
    flags = [*SEALED, f"--tracer={tracer}"]
    result = project.run(case.command, inputs, [OUT], flags, label="//app:case")
    assert 0 < result.status < 123
    (finding,) = (f for f in result.report["findings"] if f["level"] != "note")
    assert (finding["level"], finding["rule"]) == ("error", "missing-input"), result.stderr
    assert (finding["path"], finding["guess"]) == (case.forgotten, False), result.stderr
    assert finding["edits"] == [f"add srcs {case.forgotten.removeprefix('app/')}|//app:case"]


IMPORTS = {
    "app/main.py": "",
    "app/shop/__init__.py": "",
    "app/shop/price.py": "",
    "app/notes.txt": "",
    "lib/extra.py": "",
}


@pytest.mark.parametrize(
    ("code", "declared", "expected"),
    [
        ("import shop.price", [], "app/shop/__init__.py"),
        ("import shop.price", ["app/shop/__init__.py"], "app/shop/price.py"),
        ("from shop import price", ["app/shop/__init__.py"], "app/shop/price.py"),
        ("import sys; sys.path.append('lib'); import extra", [], "lib/extra.py"),
        ("import extra", [], None),  # It is on no path, so declaring it would not help.
        ("import notes", [], None),
        ("try: import shop\nexcept ImportError: exit('no luck')", [], None),
    ],
)
def test_an_import_is_a_missing_input_only_if_python_names_it_and_would_have_found_it(
    project, code, declared, expected
):
    project.write(IMPORTS | {"app/main.py": code})
    result = project.run("python3 app/main.py", ["app/main.py", *declared], flags=SEALED)
    assert result.status == 1
    assert result.findings("error") == ({("missing-input", expected)} if expected else set())


def test_the_workspace_and_the_output_base_are_out_of_reach_and_the_host_is_not(unprivileged):
    project = unprivileged
    names = ["a", "b", "bazel-out/bin/c", "external/r/d"]
    project.write(dict.fromkeys([*names, "~/e"], "e"))
    sources = " ".join(str(project.locate(name)) for name in names)
    command = (
        f"pwd; realpath a; ls -A {project.workspace} {project.output_base} | grep -v :; cat ~/e;"
        f"cat {sources} 2>&1 | grep -c 'No such';"
        f"touch /x /execroot/x {project.workspace}/x 2>&1 | grep -c Read-only"
    )
    result = project.run(command, ["a"], flags=SEALED)
    assert result.stdout == "/execroot/_main\n/execroot/_main/a\n\ne4\n3\n"


def test_a_read_of_the_workspace_by_its_absolute_path_is_named(project):
    project.write({"app/data": "data"})
    result = project.run(f"cat {project.workspace}/app/data > $OUT", [], [OUT], SEALED)
    assert result.status == 1
    assert [path for _, path in result.findings("error")] == ["app/data"], result.stderr


def test_a_link_into_the_execroot_is_as_dangling_as_ever(project):
    project.write({"a": "a"})
    result = project.run("ln -s $PWD/a $OUT", ["a"], [OUT], SEALED)
    plain = project.run("ln -s $PWD/a $OUT", ["a"], [OUT])
    assert result.findings("error") == plain.findings("error") != set()


@pytest.mark.parametrize(
    ("flag", "message"),
    [("--stage=symlink", "use --stage files"), ("--backend=landlock", "has no mounts")],
)
def test_what_cannot_be_sealed_is_refused(project, flag, message):
    result = project.run("true", flags=[*SEALED, flag])
    assert result.status == 125 and message in result.stderr


PROGRAMS = {
    "app/main.c": "#include <stdio.h>\nint main(void) { return puts(__FILE__); }",
    "app/CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(app C)\n"
    "add_executable(app main.c)",
    "app/main.rs": 'pub fn place() -> &\'static str { env!("CARGO_MANIFEST_DIR") }',
}
BUILDS = {
    "gcc": "gcc -g -c app/main.c -o $OUT",
    "cmake": "cmake -S app -B b -DCMAKE_BUILD_TYPE=Debug && make -C b && cp b/app $OUT",
    "rustc": "CARGO_MANIFEST_DIR=$PWD/app rustc -g --crate-type=lib --emit=obj app/main.rs -o $OUT",
}


@pytest.mark.parametrize("name", BUILDS)
def test_two_users_with_two_checkouts_get_the_same_bytes(scratch, name):
    other_user = NOBODY if os.geteuid() == 0 else None
    projects = [Project(scratch / "mine"), Project(scratch / "somebody/elses", uid=other_user)]

    def build(project, flags):
        project.write(PROGRAMS)
        result = project.run(BUILDS[name], PROGRAMS, [OUT], flags)
        assert result.status == 0, result.stderr
        return project.locate(OUT).read_bytes(), {rule for rule, _ in result.findings()}

    first, second = (build(project, SEALED) for project in projects)
    assert first == second and "leaked-path" not in first[1]
    first, second = (build(project, QUIET) for project in projects)
    assert first[0] != second[0]


def test_a_kept_sandbox_is_entered_as_the_action_saw_it(project):
    project.write({"a": "a"})
    project.run("touch made", ["a"], flags=[*SEALED, "--keep"])
    (kept,) = project.leftovers()
    result = project.spinney("shell", kept, "--", "sh", "-c", f"pwd; ls; ls {project.workspace}")
    assert result.stdout == "/execroot/_main\na\nmade\n", result.stderr


def test_a_command_in_place_cannot_be_sealed(project):
    for command in ("exec", "wrap"):
        result = project.spinney(command, *SEALED, "--record", project.root / "r", "--", "true")
        assert result.status == 125 and "runs in place" in result.stderr


def test_a_workspace_under_tmp_is_left_out_too():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        project = Project(Path(folder).resolve())
        project.write({"a": "a", "~/b": "b"})
        command = f"cat a ~/b; ls {project.root}"
        assert project.run(command, ["a"], flags=SEALED).stdout == "abhome\n"


BUILD = """
genrule(
    name = "sizes",
    srcs = glob(["padding/**"]),
    outs = ["sizes.txt"],
    cmd = "pwd > $@; stat -c '%F %s %a' app/padding/d0/f0 >> $@; cat $(SRCS) | wc -c >> $@",
)
sh_test(name = "check", srcs = ["check.sh"], data = glob(["padding/**"]) + [":sizes"])
"""
CHECK = '#!/bin/sh\ntest -z "$(find . -type l)" -a -s app/sizes.txt && touch "$TEST_TMPDIR/x"'


def test_bazel_builds_and_tests_sealed_and_sees_a_changed_source(scratch):
    lines = subprocess.check_output([SPINNEY, "bazelrc"], text=True)
    lines += "build --spinney_profile=sealed --spinney_fail_on=warning"
    with Bazel(scratch / "ws", scratch / "base") as bazel:
        bazel.write(PADDING | {".bazelrc": lines, "app/BUILD": BUILD, "app/check.sh": CHECK})
        sizes = bazel.workspace / "bazel-bin/app/sizes.txt"
        assert set(runners(bazel("test", "//app:check"))) == {"spinney"}
        assert sizes.read_text() == "/execroot/_main\nregular file 1 644\n300\n"
        bazel.write({"app/padding/d0/f0": "#!longer"})
        bazel("test", "//app:check")
        assert sizes.read_text() == "/execroot/_main\nregular file 8 755\n307\n"
