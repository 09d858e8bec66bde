"""Whatever fails: a clear message, nothing left running, nothing half-written, and a next run."""

import errno
import itertools
import os
import random
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import (
    CHECKOUT,
    FAIL_ON_MET,
    OUT,
    SPINNEY,
    needs_root,
    own_mounts,
    processes_with,
    wait_until,
)

WRITE = "1"
SOURCE = "source\n" * 1000
REPORT_TO_3 = ["bash", "-c", 'exec "${@:2}" 3> "$1"', "-"]


def compile_helper(project, name, *flags):
    source = Path(__file__).parent / f"faults/{name}.c"
    subprocess.run(["gcc", "-O1", *flags, source, "-o", project.root / name], check=True)
    return project.root / name


class Victim:
    """An action with an undeclared read. No fault may get it past --fail-on."""

    def __init__(self, project, *flags):
        self.project = project
        self.told = project.root / "told"
        self.output = project.locate(OUT)
        project.write({"pkg/declared": SOURCE, "pkg/undeclared": ""})
        command = [
            "/bin/sed",
            "-n",
            f"w {OUT}",
            "pkg/declared",
            f"{project.workspace}/pkg/undeclared",
        ]
        blocked = {"block-network": ""}
        self.spec = project.spec("", ["pkg/declared"], [OUT], args=command, executionInfo=blocked)
        self.arguments = ["run", self.spec, "--fail-on=error", *flags]

    def run(self, label, **options):
        self.output.unlink(missing_ok=True)
        result = self.project.spinney(*self.arguments, patience=60, **options)
        self.check(result.status, result.stderr, f"{label} ({self.fault()}): {result}")
        return result

    def fault(self):
        return self.told.exists() and self.told.read_text()

    def check(self, status, stderr, label):
        # A limit on descriptors can stop the command's own loader, with 127.
        assert status in (FAIL_ON_MET, 125, 126, 127), label
        assert stderr or self.fault() == WRITE, label  # The message itself may be what failed.
        assert status != FAIL_ON_MET or self.output.exists() or "missing-output" in stderr, label
        self.check_remains()

    def check_remains(self):
        wait_until(lambda: not processes_with(str(self.spec)))
        assert not self.output.exists() or self.output.read_text() == SOURCE
        assert self.project.locate("pkg/declared").read_text() == SOURCE

    def check_next_run(self):
        assert "[undeclared-read]" in self.run("the next run").stderr
        assert self.project.leftovers() == []
        assert str(self.project.root) not in Path("/proc/self/mountinfo").read_text()


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the fault injector is for x86-64")
@pytest.mark.parametrize("failure", [errno.EIO, errno.EINTR])
def test_each_system_call_may_fail_and_an_interruption_changes_nothing(project, failure):
    victim = Victim(project, "--tracer=seccomp", "--record", project.root / "record")
    injector = [*REPORT_TO_3, victim.told, compile_helper(project, "fail_call")]
    for n in itertools.count(1):
        result = victim.run(f"call {n}", before=[*injector, str(n), str(failure)])
        assert result.status == FAIL_ON_MET or failure != errno.EINTR, result.stderr
        if not victim.fault():
            break
    assert n > 20
    victim.check_next_run()


def test_each_allocation_may_fail(project):
    victim = Victim(project, "--tracer=seccomp", "--record", project.root / "record")
    library = compile_helper(project, "fail_allocation", "-shared", "-fPIC")
    statuses = []
    # Nearly all of the later ones are libseccomp's, so the steps grow.
    for n in itertools.accumulate(1 + step // 20 for step in itertools.count()):
        preload = ["env", f"LD_PRELOAD={library}", f"FAIL_ALLOCATION={n}"]
        statuses.append(
            victim.run(f"allocation {n}", before=[*REPORT_TO_3, victim.told, *preload]).status
        )
        if not victim.fault():
            break
    assert 125 in statuses
    victim.check_next_run()


@pytest.mark.parametrize("tracer", ["--tracer=seccomp", "--tracer=auto"])
def test_descriptors_may_run_out(project, tracer):
    victim = Victim(project, tracer)
    statuses = [
        victim.run(
            f"limit {n}", preexec_fn=lambda n=n: resource.setrlimit(resource.RLIMIT_NOFILE, (n, n))
        ).status
        for n in range(4, 48)
    ]
    assert (statuses[0], statuses[-1]) == (125, FAIL_ON_MET)
    victim.check_next_run()


@pytest.mark.parametrize("full", ["execroot/_main/bazel-out", "spinney"])
def test_the_disk_may_fill(project, full):
    folder = project.output_base / full
    folder.mkdir(exist_ok=True)
    inputs = [{"path": "params", "content": "eHh4" * 100_000}]
    spec = project.spec("cp params $OUT", inputs, [OUT])
    look = f'"$@"; echo $?; find {folder} -type f'
    small = [*own_mounts(f"mount -t tmpfs -o size=64k none {folder}"), "bash", "-c", look, "-"]
    result = project.spinney("run", spec, before=small)
    assert result.stdout == "125\n" and "No space left on device" in result.stderr
    assert project.spinney("run", spec).status == 0


def test_spinney_may_be_killed_at_any_moment(project):
    victim = Victim(project, "--tracer=seccomp", "--sandbox-base", f"/dev/shm/{project.root.name}")
    start = time.monotonic()
    victim.run("unharmed")
    whole, rng = time.monotonic() - start, random.Random(1)
    for _ in range(60):
        victim.output.unlink(missing_ok=True)
        with project.start(*victim.arguments) as process:
            time.sleep(rng.uniform(0, whole))
            process.kill()
        wait_until(lambda: not processes_with(str(project.root)))
        victim.check_remains()
    victim.check_next_run()
    os.rmdir(f"/dev/shm/{project.root.name}")


@needs_root
def test_the_tracer_may_be_killed_at_any_moment(project):
    socket = project.root / "socket"
    victim = Victim(project, "--tracer-socket", socket)
    rng = random.Random(2)
    for _ in range(10):
        victim.output.unlink(missing_ok=True)
        with project.start(
            "tracer", "--socket", socket, "--private", stdin=subprocess.PIPE
        ) as tracer:
            assert tracer.stdout.readline() == "ready\n"
            with project.start(*victim.arguments) as process:
                time.sleep(rng.uniform(0, 0.02))
                tracer.kill()
                stderr = process.communicate()[1]
        victim.check(process.returncode, stderr, stderr)
    victim.check_next_run()


@needs_root
def test_a_short_load_loses_and_mixes_nothing(scratch, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(CHECKOUT / "tools/bench"), *sys.path])
    import bench
    import load

    setting = bench.Bench(SPINNEY.parent, scratch / "load", rounds=1)
    try:
        with setting.service():
            assert load.run_actions(setting, range(200)) == []
    finally:
        shutil.rmtree(setting.cache, ignore_errors=True)
