"""A result that is up to date or cached is used only while what it was seen to use is the same."""

import os
import re
import signal

import pytest
from harness import processes_with, wait_until
from package import ESCAPE, SIBLINGS

from bazel import VERSIONS, runners

GATE = "--spinney_fail_on=error"
RAN = {"spinney": 1}
HIT = {"disk cache hit": 1}
ONE_RELEASE = pytest.mark.parametrize("bazel", VERSIONS[:1], indirect=True)


@pytest.fixture
def host(scratch):
    (scratch / "host.txt").write_text("first")
    return scratch / "host.txt"


def remove_outputs(package):
    for output in package.bin.glob("*.out"):
        output.unlink()


def test_a_changed_host_file_reruns_just_what_read_it(package, host, scratch):
    read = f"cat {host} > $OUT"
    package.declare("step", a=read, b=f"true; {read}", other="date +%N > $OUT")
    cache = f"--disk_cache={scratch}/cache"
    package.build(cache)
    host.touch()
    assert runners(package.build(cache)) == {}

    host.write_text("second")
    again = package.build(cache)
    assert (runners(again), package.output("a")) == ({"spinney": 2}, "second")
    assert again.stderr.count(f"the undeclared {host} changed") == 1

    host.write_text("first")
    assert runners(package.build(cache)) == {"disk cache hit": 2}
    assert package.output("b") == "first"


@ONE_RELEASE
def test_a_build_that_regenerates_an_undeclared_input_says_what_is_out_of_date(package):
    package.declare("step", made="echo 1 > $OUT")
    package.build()
    reader = f"cat {package.bin}/made.out > $OUT"
    package.declare("step", made="echo 1 > $OUT", reader=reader)
    assert "out of date" not in package.build().stderr

    package.declare("step", made="echo 2 > $OUT", reader=reader)
    said = package.build().stderr
    assert re.search(r"this build changed the undeclared \S+/made.out, .*:reader", said)
    assert (runners(package.build()), package.output("reader")) == (RAN, "2")


def test_the_gate_judges_a_result_that_it_did_not_make(package, scratch):
    package.write(SIBLINGS)
    leak = {"cmd": f"{ESCAPE} > $OUT", "srcs": ["a.txt"]}
    loose = {"cmd": f"cat {package.name}/sécret.txt > $OUT", "needs": ["no-sandbox"]}
    package.declare("step", leak=leak, loose=loose, fine="touch $OUT")
    cache = f"--disk_cache={scratch}"
    assert "nothing is gated" in package.build(cache, GATE, "--nospinney").stderr
    assert runners(package.build(cache)) == {}

    refused = package.build(cache, GATE, "--keep_going", status=1).stderr
    assert "3 actions traced" in refused
    assert sorted(re.findall(r"Step \S+/(\w+).out failed", refused)) == ["leak", "loose"]
    assert runners(package.bazel("build", f"//{package.name}:fine", cache, GATE)) == {}


def test_results_are_shared_with_plain_bazel_as_far_as_is_right(package, scratch):
    package.write(SIBLINGS)
    cache = f"--disk_cache={scratch}"
    package.declare("step", ours="date +%N > $OUT")
    package.build(cache)
    remove_outputs(package)
    assert runners(package.build(cache, "--nospinney")) == HIT

    package.declare("step", theirs="date +%N > $OUT")
    package.build(cache, "--nospinney")
    remove_outputs(package)
    assert "1 came from a cache, 1 of those unchecked" in package.build(cache).stderr
    assert runners(package.build(cache, GATE)) == RAN

    package.declare("step", leak={"cmd": f"{ESCAPE} > $OUT", "srcs": ["a.txt"]})
    package.build(cache)
    remove_outputs(package)
    assert runners(package.build(cache, "--nospinney")) == {"linux-sandbox": 1}


def test_a_changed_host_program_has_its_repository_fetched_again_or_named(package, scratch):
    bazel, tool = package.bazel, scratch / "tool"
    tool.write_text("#!/bin/sh\necho old\n")
    tool.chmod(0o755)
    rules = f"""
def _ask(ctx):
    ctx.file("said", ctx.execute(["{tool}"]).stdout)
    ctx.file("BUILD", 'exports_files(["said"])')
configured = repository_rule(_ask, configure = True)
ordinary = repository_rule(_ask)
"""
    names = ("configured", "ordinary")
    module = "".join(f'use_repo_rule("//:ask.bzl", "{n}")(name = "{n}")\n' for n in names)
    bazel.write({"ask.bzl": rules, "MODULE.bazel": module})
    package.declare("step", **{n: {"cmd": "cp $1 $OUT", "srcs": [f"@{n}//:said"]} for n in names})
    package.build()

    tool.write_text("#!/bin/sh\necho new\n")
    said = package.build().stderr
    assert [package.output(name) for name in names] == ["new", "old"]
    (command,) = re.findall(rf"WARNING: spinney: {tool} has changed .* run: bazel (.*)", said)
    bazel(*command.replace("'", "").split())
    assert "has changed" not in package.build().stderr
    assert package.output("ordinary") == "new"


@ONE_RELEASE
def test_a_rule_or_a_twin_changes_the_verdict_without_a_rerun(package):
    bazel = package.bazel
    package.write(SIBLINGS)
    probe = f"[ -e {package.name}/ENABLE ] || touch $OUT"
    package.declare("step", leak={"cmd": f"{ESCAPE} > $OUT", "srcs": ["a.txt"]}, probe=probe)
    package.build()
    bazel.write({"allow.rules": 'path_rule(glob = "**/sécret.txt", justification = "for now")'})
    allowed = ("--spinney_fail_on=warning", "--spinney_policy=allow.rules")
    assert runners(package.build(*allowed)) == {}

    package.write({"sécret.txt": "accepted, and still not stale"})
    assert runners(package.build(*allowed)) == RAN
    package.write({"ENABLE": ""})
    assert "[absent-input]" in package.build(*allowed, status=1).stderr
    assert "[undeclared-read]" in package.build(GATE, status=1).stderr


@ONE_RELEASE
def test_another_profile_has_other_results(package, scratch):
    package.write(SIBLINGS)
    package.declare("step", s={"cmd": f"({ESCAPE} || echo sealed) > $OUT", "srcs": ["a.txt"]})
    cache = f"--disk_cache={scratch}"
    for profile, runner in [("sealed", RAN), ("bazel", RAN), ("sealed", HIT)]:
        assert runners(package.build(cache, f"--spinney_profile={profile}")) == runner
        assert package.output("s") == ("sealed" if profile == "sealed" else "hidden")
    remove_outputs(package)
    package.build(cache, "--nospinney")
    assert package.output("s") == "hidden"


@ONE_RELEASE
def test_the_gate_takes_a_workers_result_only_by_a_rule(package):
    package.declare("work", w={})
    assert runners(package.build()) == {"worker": 1}
    (rule,) = re.findall(r"untraced_rule\(.*\)", package.build(GATE, status=1).stderr)
    package.bazel.write({"workers.rules": rule})
    package.build(GATE, "--spinney_policy=workers.rules")
    assert runners(package.build(GATE, "--spinney_policy=workers.rules")) == {}


@ONE_RELEASE
def test_a_file_that_changes_during_the_run_keeps_the_result_out_of_the_cache(package, host):
    go = host.with_name("go")
    wait = f"until [ -e /proc/self/root{go} ]; do sleep 0.0{os.getpid()}; done"
    package.declare("step", slow=f"cat {host} > $OUT; {wait}")
    cache = host.with_name("cache")
    with package.bazel.start("build", package.all, f"--disk_cache={cache}") as build:
        wait_until(lambda: processes_with(f"sleep\x000.0{os.getpid()}"))
        host.write_text("second")
        go.touch()
        build.communicate()
    assert (package.output("slow"), list(cache.glob("ac/*/*"))) == ("first", [])
    assert runners(package.build(f"--disk_cache={cache}")) == RAN
    assert package.output("slow") == "second"


@ONE_RELEASE
def test_without_observed_inputs_bazels_keys_and_reruns_are_its_own(package, host, scratch):
    package.declare("step", reads=f"cat {host} > $OUT")
    flags = ("--nospinney_observed_inputs", f"--disk_cache={scratch}/cache")
    package.build(*flags)
    host.write_text("second")
    assert runners(package.build(*flags)) == {}
    assert len(list(scratch.glob("cache/ac/*/*"))) == 1


@ONE_RELEASE
def test_each_attempt_of_a_flaky_test_counts_at_the_gate(package, scratch):
    package.write(SIBLINGS)
    once = (
        f"[ -e {scratch}/ran ] && exit; touch {scratch}/ran; set -- ../renamed.txt; {ESCAPE}; false"
    )
    package.declare("script_test", t={"cmd": once, "data": ["a.txt"]})
    flags = ("--flaky_test_attempts=2", f"--sandbox_writable_path={scratch}", GATE)
    assert "[undeclared-read]" in package.bazel("test", package.all, *flags, status=3).stderr


@ONE_RELEASE
@pytest.mark.parametrize("damage", ["cut", "flipped", "removed"])
def test_a_damaged_index_costs_only_a_rerun(package, host, damage):
    package.declare("step", reads=f"cat {host} > $OUT")
    log = package.bazel.output_base / "spinney/index/log"
    package.bazel("build")
    before = log.stat().st_size
    package.build()
    if damage == "cut":
        os.truncate(log, before)
    elif damage == "flipped":
        log.write_bytes(log.read_bytes()[:before] + b"\xff" + log.read_bytes()[before + 1 :])
    else:
        log.unlink()
    host.write_text("second")
    package.build()
    assert package.output("reads") == "second"
    assert runners(package.build()) == {}


@ONE_RELEASE
def test_a_killed_server_leaves_no_result_that_can_go_stale(package, host):
    mark = f"600.{os.getpid()}"
    # Bazel writes its action cache's journal with the first entry after three seconds.
    late = {"cmd": "sleep 3.5; touch $OUT", "srcs": [":reads"]}
    last = {"cmd": f"sleep {mark}", "srcs": [":late"]}
    package.declare("step", reads=f"cat {host} > $OUT", late=late, last=last)
    server = int(package.bazel("info", "server_pid").stdout)
    with package.bazel.start("build", package.all) as build:
        wait_until(lambda: processes_with(f"sleep\0{mark}"))
        os.kill(server, signal.SIGKILL)
        build.communicate()
    host.write_text("second")
    package.bazel("build", f"//{package.name}:reads")
    assert package.output("reads") == "second"
