"""One workspace with a mistake of each common kind, audited here and on a remote executor."""

import shutil
import subprocess
from pathlib import Path

import pytest
from audited import audit, findings
from harness import own_mounts
from services import Services

from bazel import Bazel, runners

BIN = "bazel-out/k8-fastbuild/bin"
LIBZ = next(Path("/lib").glob("*-linux-gnu/libz.so.1"))

BUILD = """
load(":rules.bzl", "reading_test")

genrule(name = "source", outs = ["1"], cmd = "cat b.txt > $@")
genrule(name = "script", outs = ["2"], cmd = "bash lib/words.sh > $@")
genrule(name = "header", srcs = ["c/a.c"], outs = ["3"], cmd = "gcc -E -P $< > $@")
reading_test(name = "data")
genrule(name = "absent", outs = ["4"], cmd = "([ -e ENABLE ] && echo on || echo off) > $@")
genrule(name = "beside", srcs = ["lib/main.sh"], outs = ["5"], cmd = "bash $< > $@")
genrule(name = "import", srcs = ["py/main.py"], outs = ["6"], cmd = "/usr/bin/python3 -B $< > $@")

genrule(name = "home", outs = ["7"], cmd = "cat {shared}/home/.toolrc > $@")
genrule(name = "host", outs = ["8"], cmd = "cat {shared}/sdk/version > $@")
genrule(name = "library", outs = ["9"], cmd = "echo '#include <zlib.h>' | gcc -E -P - > $@")

genrule(name = "input", srcs = ["log.txt"], outs = ["10"], cmd = "chmod u+w $< || :; touch $@")
genrule(name = "outside", outs = ["11"], cmd = "echo > {shared}/sdk/stamp || :; touch $@")
genrule(name = "lazy", outs = ["12"], cmd = "true")
genrule(name = "leak", outs = ["13"], cmd = "pwd > $@")
genrule(name = "debug", srcs = ["c/b.c"], outs = ["14"], cmd = "gcc -g -c $< -o $@")

[
    genrule(name = name, tools = [tool], outs = [name + ".out"], cmd = "$(location %s) > $@" % tool)
    for name, tool in [("bundled", "@bundled//:bin/tool"), ("checked_in", "tool")]
]
genrule(name = "system", tools = ["@system//:xz"], outs = ["x"],
        cmd = "$(location @system//:xz) --version > $@")
"""

RULES = """
def _reading_test(ctx):
    ctx.actions.write(ctx.outputs.executable, "#!/bin/sh\\ncat data.txt\\n", is_executable = True)

def _linking(ctx):
    ctx.symlink(ctx.attr.target, ctx.attr.link)
    ctx.file("BUILD", "exports_files(glob(['**']))")

reading_test = rule(_reading_test, test = True)
linking = repository_rule(_linking, attrs = {"link": attr.string(), "target": attr.string()})
"""

WORKSPACE = """
load(":rules.bzl", "linking")
linking(name = "bundled", link = "bin", target = "{shared}/jdk/bin")
linking(name = "system", link = "xz", target = "/usr/bin/xz")
"""

FILES = {
    "rules.bzl": RULES,
    "c/a.c": '#include "a.h"\n',
    "c/b.c": "int b;\n",
    "lib/main.sh": '. "$(dirname "$(realpath "$0")")/words.sh"\n',
    "py/main.py": "import helper\n",
    **dict.fromkeys(
        ["b.txt", "c/a.h", "data.txt", "ENABLE", "lib/words.sh", "py/helper.py", "log.txt"], ""
    ),
}

# Nothing is a link on a worker, and nothing is refused there.
REMOTE_RULES = {"undeclared-read": "missing-input", "write-denied": "shared-state"}


def make_host_files(shared):
    """What the client and the worker both have. Like a JDK, the tool brings its own zlib."""
    for folder in ("home", "sdk", "jdk/bin", "jdk/lib"):
        (shared / folder).mkdir(parents=True)
    (shared / "home/.toolrc").touch()
    (shared / "sdk/version").touch()
    shutil.copy(LIBZ, shared / "jdk/lib")
    link = ["-Wl,--no-as-needed,-rpath,$ORIGIN/../lib", "-lz", "-o", shared / "jdk/bin/tool"]
    subprocess.run(["gcc", "-xc", "-", *link], input=b"int main() {}", check=True)


@pytest.fixture(scope="module")
def audits(shared_scratch):
    shared, client = shared_scratch / "shared", shared_scratch / "client"
    make_host_files(shared)
    blind = own_mounts(f"mount -t tmpfs none {client}")
    with (
        Bazel(client / "ws", client / "base") as bazel,
        Services(shared_scratch, blind) as services,
    ):
        bazel.env["HOME"] = str(shared / "home")
        texts = {"BUILD": BUILD, "WORKSPACE": WORKSPACE}
        bazel.write(FILES | {name: text.format(shared=shared) for name, text in texts.items()})
        shutil.copy(shared / "jdk/bin/tool", bazel.workspace)
        roots = ["--toolchain-root", shared / "jdk"]
        local = audit(bazel, "test", "-k", "//:all", flags=roots)
        flags = [*roots, "--remote"]
        yield (
            shared,
            local,
            audit(bazel, "test", "-k", *services.executor_flags, "//:all", flags=flags),
        )


def test_a_local_audit_names_each_mistake(audits):
    shared, local, _ = audits
    assert findings(local) == {
        ("//:source", "missing-input", "b.txt"),
        ("//:script", "missing-input", "lib/words.sh"),
        ("//:header", "missing-input", "c/a.h"),
        ("//:data", "missing-input", "data.txt"),
        ("//:absent", "absent-input", "ENABLE"),
        ("//:beside", "undeclared-read", "lib/words.sh"),
        ("//:import", "undeclared-read", "py/helper.py"),
        ("//:home", "home-read", "~/.toolrc"),
        ("//:host", "unowned-host-read", f"{shared}/sdk/version"),
        ("//:library", "host-library", "/usr/include/zlib.h"),
        ("//:checked_in", "host-library", str(LIBZ)),
        ("//:input", "input-write", "log.txt"),
        ("//:outside", "write-denied", f"{shared}/sdk/stamp"),
        ("//:lazy", "missing-output", f"{BIN}/12"),
        ("//:leak", "leaked-path", f"{BIN}/13"),
        ("//:debug", "leaked-path", f"{BIN}/14"),
    }


def test_a_remote_audit_names_the_same(audits):
    _, local, remote = audits
    assert set(runners(remote)) == {"remote"}
    expected = {
        (label, REMOTE_RULES.get(rule, rule), path) for label, rule, path in findings(local)
    }
    assert findings(remote) == expected
