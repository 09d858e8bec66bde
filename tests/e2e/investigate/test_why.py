"""`spinney why` after everyday builds, and `spinney diff` on their execution logs."""

import json
import re
import subprocess

import pytest
from harness import SPINNEY
from package import Package
from varied_workspace import FILES

from bazel import Bazel


@pytest.fixture(scope="module")
def bazel(shared_scratch):
    with Bazel(shared_scratch / "ws", shared_scratch / "base") as server:
        server.write(FILES | {".bazelrc": subprocess.check_output([SPINNEY, "bazelrc"], text=True)})
        yield server


@pytest.fixture
def package(bazel):
    return Package(bazel)


def spinney(package, *arguments, status=0):
    folder = package.bazel.workspace / package.name
    done = subprocess.run([SPINNEY, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def causes(package):
    """From each first cause, in its order, to how many actions it cost."""
    found = json.loads(spinney(package, "why", "--json", "-"))["causes"]
    return {cause["text"].replace(f"{package.name}/", ""): cause["actions"] for cause in found}


def test_a_first_build_and_a_null_build_get_a_plain_sentence(package):
    package.declare("step", a="touch $OUT")
    package.build()
    assert "no earlier build" in spinney(package, "why")
    package.build()
    assert spinney(package, "why") == "The last build executed no action.\n"
    assert "was not executed in the last build" in spinney(package, "why", ":a")
    assert "has executed an action of //:nothing" in spinney(package, "why", "//:nothing", status=2)


def test_a_declared_and_an_undeclared_file_that_both_changed_are_both_named(package, scratch):
    host = scratch / "host.txt"
    package.declare("step", a={"cmd": f"cat $1 {host} > $OUT", "srcs": ["a.txt"]})
    for text in "12":
        host.write_text(text)
        package.write({"a.txt": text})
        package.build()
    assert causes(package) == {"a.txt changed": 1, f"the undeclared {host} changed": 1}


def test_causes_are_followed_through_folders_and_runfiles_dearest_first(package):
    def declare(word):
        package.write(
            {
                "BUILD": f"""
load("//:rules.bzl", "script", "step")
step(name = "tree", makes = "directory", srcs = ["edited", "touched"], cmd = "cp $1 $OUT/f")
script(name = "tool", data = [":tree"], cmd = "cat $0.runfiles/renamed.txt/f")
step(name = "user", tools = [":tool"], cmd = "sleep 0.3; ${{OUT%/*}}/tool > $OUT")
step(name = "flag", cmd = "echo {word} > $OUT")
step(name = "listed", srcs = glob(["*.in"]), param_file = True, cmd = "touch $OUT")
step(name = "idle", srcs = ["touched"], cmd = "touch $OUT")
"""
            }
        )

    package.write({"edited": "1", "touched": "1", "a.in": ""})
    declare("low")
    package.build()
    package.write({"edited": "2", "touched": "1", "newé.in": ""})
    declare("high")
    package.build()

    found = causes(package)
    assert next(iter(found)) == "edited changed"
    assert found == {
        "edited changed": 2,
        "the command has high in place of low": 1,
        "newé.in was added": 1,
    }
    chain = spinney(package, "why", ":user")
    assert re.search(
        r"tree.out/f changed, by //\w+:tree Step, because\n +\w+/edited changed", chain
    )


def test_causes_are_followed_through_the_links_that_bazel_makes_itself(package):
    package.write(
        {
            "link.bzl": """
def _link(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".link")
    ctx.actions.symlink(output = out, target_file = ctx.file.to)
    return DefaultInfo(files = depset([out]))

link = rule(_link, attrs = {"to": attr.label(allow_single_file = True)})
""",
            "BUILD": """
load("//:rules.bzl", "step")
load(":link.bzl", "link")
step(name = "made", srcs = ["far"], cmd = "cp $1 $OUT")
link(name = "first", to = ":made")
link(name = "second", to = ":first")
link(name = "direct", to = "near")
step(name = "user", srcs = [":second", ":direct"], cmd = "touch $OUT")
""",
        }
    )
    for version in "12":
        package.write({"far": f"far {version}", "near": f"near {version}"})
        package.build()
    found = json.loads(spinney(package, "why", "--json", "-"))["causes"]
    assert {cause["subject"]: cause["actions"] for cause in found} == {
        f"{package.name}/far": 2,
        f"{package.name}/near": 1,
    }
    assert re.search(
        r"second.link changed, as a link to \S+/made.out, by", spinney(package, "why", ":user")
    )


def test_an_action_that_may_not_be_cached_is_told_apart_from_a_miss(package, scratch):
    package.declare("step", kept="touch $OUT", never={"cmd": "touch $OUT", "tags": ["no-cache"]})
    package.build(f"--disk_cache={scratch}")
    assert re.search(
        r"says no-cache, so the cache is not asked +\(//\w+:never\)", spinney(package, "why")
    )


def test_an_output_that_varies_is_a_first_cause(package):
    package.declare(
        "step", clock="date +%N > $OUT", after={"cmd": "cp $1 $OUT", "srcs": [":clock"]}
    )
    package.build()
    (package.bin / "clock.out").unlink()
    package.build()
    said = spinney(package, "why")
    assert re.search(r":clock made another \S+/clock.out, although nothing changed", said)
    assert "audit --verify" in said


def test_a_variable_is_named_with_its_cure_and_without_its_value(package):
    package.write({"BUILD": 'genrule(name = "g", outs = ["o"], cmd = "touch $@")'})
    package.build("--action_env=PATH=/usr/bin:/bin")
    package.build("--action_env=PATH=/madeup:/usr/bin:/bin", "--action_env=API_TOKEN=madeup")
    assert set(causes(package)) == {"the variable PATH changed", "the variable API_TOKEN was added"}
    said = spinney(package, "why", "--json", "all.json")
    assert "--incompatible_strict_action_env" in said
    assert "madeup" not in said + (package.bazel.workspace / package.name / "all.json").read_text()


@pytest.mark.parametrize("form", ["compact", "json"])
def test_diff_compares_the_keys_in_two_logs_of_plain_bazel(package, scratch, form):
    for name in "ab":
        package.write({"in": name})
        package.declare(
            "step",
            input={"cmd": "touch $OUT", "srcs": ["in"]},
            word=f": {name}; touch $OUT",
            same="touch $OUT",
        )
        package.build("--nospinney", f"--execution_log_{form}_file={scratch / name}")
        for output in package.bin.glob("*.out"):
            output.unlink()
    said = spinney(package, "diff", "--exit-code", scratch / "a", scratch / "b", status=1)
    assert sorted(said.replace(package.name, "p").splitlines()) == [
        "  //p:input Step: key (p/in changed)",
        "  //p:word Step: key (the command has b in place of a)",
        "First actions that differ",
    ]
    assert spinney(package, "diff", scratch / "a", scratch / "a") == "No differences.\n"
