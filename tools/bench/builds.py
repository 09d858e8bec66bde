"""Whole Bazel builds, on a warm server that has every strategy."""

import itertools
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import Bench, Sample, row
from staging import paths

CHECKOUT = Path(__file__).resolve().parents[2]
BAZEL = CHECKOUT / "tools/bazel"
OWN_TARGET = "//tools/cli:spinney"
SET_SIZE = 10_000
ACTIONS = 100
SCRATCH_FILES = 5000
LONGEST_PAUSE_SECONDS = 15

RULES = """
def _small(ctx):
    out = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(
        inputs = depset(transitive = [src.files for src in ctx.attr.srcs]),
        outputs = [out],
        command = ctx.attr.first + "echo $ROUND > " + out.path,
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

small = rule(_small, attrs = {"srcs": attr.label_list(), "first": attr.string()})
"""


@dataclass
class Side:
    """One way of running a build's actions."""

    strategy: str
    flags: tuple[str, ...] = ()


SPINNEY = Side("spinney")
LOCAL = Side("local", ("--nospinney",))
LINUX_SANDBOX = Side("linux-sandbox", ("--nospinney",))


def await_quiet() -> None:
    """Sandboxes may be deleted after their build, and the next sample must not pay for that."""

    def idle_ticks() -> int:
        return int(Path("/proc/stat").read_text().split()[4])

    time.sleep(1)  # Spinney's private tracer detaches from the kernel after this long
    idle_in_half_a_second = os.sysconf("SC_CLK_TCK") * (os.cpu_count() or 1) / 2
    for _ in range(LONGEST_PAUSE_SECONDS * 2):
        before = idle_ticks()
        time.sleep(0.5)
        if idle_ticks() - before > 0.9 * idle_in_half_a_second:
            return


class Server:
    def __init__(self, bench: Bench, workspace: Path, plain: bool) -> None:
        self.bench = bench
        self.workspace = workspace
        self.rounds = itertools.count()
        self.output_base = bench.folder / f"{workspace.name}-{'plain' if plain else 'agent'}"
        self.startup = [f"--output_base={self.output_base}", "--nohome_rc"]
        if not plain:
            rc = bench.folder / "bazelrc"
            lines = subprocess.check_output([bench.spinney, "bazelrc", BAZEL], cwd=workspace)
            rc.write_bytes(lines)
            self.startup.append(f"--bazelrc={rc}")

    def bazel(self, *arguments: str) -> str:
        done = subprocess.run(
            [str(BAZEL), *self.startup, *arguments],
            cwd=self.workspace,
            env=self.bench.env,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(done.stderr[-2000:])
        return done.stderr

    def build(self, target: str, side: Side) -> Sample:
        """The variable makes every action run again, without another analysis."""
        self.bench.env["ROUND"] = str(next(self.rounds))
        flags = [
            f"--spawn_strategy={side.strategy}",
            "--action_env=ROUND",
            "--experimental_convenience_symlinks=ignore",
            *side.flags,
        ]
        start = time.monotonic()
        log = self.bazel("build", *flags, target)
        sample = Sample(time.monotonic() - start)
        runners = set(re.findall(r"\d+ ([a-z-]+)", re.findall(r"process(?:es)?: (.*)", log)[-1]))
        if runners - {"internal"} != {side.strategy} or "incomplete" in log:
            raise SystemExit(f"the actions did not all run under {side.strategy}:\n{log}")
        await_quiet()
        return sample

    def compare(self, target: str, *sides: Side, rounds: int = 0) -> list[list[Sample]]:
        builds = [partial(self.build, target, side) for side in sides]
        self.bench.interleave(*builds, rounds=1)
        return self.bench.interleave(*builds, rounds=rounds)


@contextmanager
def serving(bench: Bench, workspace: Path, plain: bool = False) -> Iterator[Server]:
    server = Server(bench, workspace, plain)
    try:
        yield server
    finally:
        server.bazel("shutdown")


def lay_out(bench: Bench, sets: int, packages: dict[str, tuple[str, int]]) -> None:
    """Each package gets a number of actions, with these attributes, in which n is the number."""
    files = {"WORKSPACE": "", "MODULE.bazel": "", "BUILD": "", "rules.bzl": RULES}
    for n in range(sets):
        files |= dict.fromkeys(paths(f"set{n}", SET_SIZE), "#pragma once\n" if n == 0 else "")
        files[f"set{n}/BUILD"] = (
            'package(default_visibility = ["//visibility:public"])\n'
            'filegroup(name = "files", srcs = glob(["**/*.h"]))'
        )
    for name, (attributes, count) in packages.items():
        files[f"{name}/BUILD"] = (
            'load("//:rules.bzl", "small")\n'
            f'[small(name = "t%d" % (1000 + n), {attributes}) for n in range({count})]'
        )
    bench.write(files)


SHARED = ('srcs = ["//set0:files"]', ACTIONS)


def measure(bench: Bench) -> None:
    scratch = f"mkdir scratch && (cd scratch && seq {SCRATCH_FILES} | split -l1 -a4) && "
    packages = {
        "shared": SHARED,
        "alternating": ('srcs = ["//set%d:files" % (n % 5)]', ACTIONS),
        "large": ('srcs = ["//set%d:files" % k for k in range(10)]', ACTIONS),
        "empty": ("srcs = []", 5 * ACTIONS),
        "scratch": (f'first = "{scratch}"', 1),
    }
    lay_out(bench, 10, packages)
    seccomp = Side("spinney", ("--spinney_tracer=seccomp",))
    with serving(bench, bench.workspace) as server:
        ours, slower, sandbox, local = server.compare(
            "//shared:all", SPINNEY, seccomp, LINUX_SANDBOX, LOCAL
        )
        row("Bazel, 100 actions sharing 10,000 inputs", ours, "`local`", local, 0.75)
        row("The same", ours, "`linux-sandbox`", sandbox, 0.3)
        row("The same, with seccomp", slower, "`local`", local, 1.1)

        ours, local = server.compare("//empty:all", SPINNEY, LOCAL)
        row("Bazel, 500 actions with no inputs", ours, "`local`", local, 1.0)

        ours, sandbox = server.compare("//scratch:all", SPINNEY, LINUX_SANDBOX)
        workload = "Bazel, an action that leaves 5,000 scratch files"
        row(workload, ours, "`linux-sandbox`", sandbox, 1.1)

        ours, sandbox = server.compare("//alternating:all", SPINNEY, LINUX_SANDBOX, rounds=3)
        workload = "Bazel, 100 actions alternating among 5 sets of 10,000 inputs"
        row(workload, ours, "`linux-sandbox`", sandbox, 0.3)

        large, local = server.compare("//large:all", SPINNEY, LOCAL, rounds=3)
        row("Bazel, 100 actions sharing 100,000 inputs", large, "`local`", local, 1.0)
        (small,) = server.compare("//shared:all", SPINNEY, rounds=3)
        row("The same", large, "10,000 inputs", small, 12)


def measure_sealed(bench: Bench) -> None:
    lay_out(bench, 1, {"shared": SHARED})
    sealed = Side("spinney", ("--spinney_profile=sealed",))
    fallback = Side("spinney", (*sealed.flags, "--spinney_stage=cached-copy"))
    copies = Side("spinney", ("--spinney_stage=copy",))
    host = [path for path in ("/bin", "/lib", "/lib64", "/usr") if Path(path).exists()]
    mounts = [f"--sandbox_add_mount_pair={path}" for path in host]
    flags = (*LINUX_SANDBOX.flags, "--experimental_use_hermetic_linux_sandbox", *mounts)
    hermetic = Side("linux-sandbox", flags)
    with serving(bench, bench.workspace) as server:
        ours, local = server.compare("//shared:all", sealed, LOCAL)
        row("Bazel, 100 actions sharing 10,000 inputs, `sealed`", ours, "`local`", local, 1.15)
        ours, theirs = server.compare("//shared:all", fallback, copies, rounds=1)
        row("The same, from cached copies", ours, "`--stage copy`", theirs, 0.2)
        # This comes last, since its hard links change every source's ctime.
        ours, theirs = server.compare("//shared:all", sealed, hermetic, rounds=2)
        row("The same, `sealed`", ours, "the hermetic `linux-sandbox`", theirs, 0.5)


def measure_own_sources(bench: Bench) -> None:
    with serving(bench, CHECKOUT) as server:
        ours, local, sandbox = server.compare(OWN_TARGET, SPINNEY, LOCAL, LINUX_SANDBOX)
        row("Spinney's own sources, built by Bazel", ours, "`local`", local, 1.02)
        row("The same", ours, "`linux-sandbox`", sandbox, 1.0)
