"""Whole Bazel builds, on a warm server that has every strategy."""

from functools import partial
from pathlib import Path

from bench import Bench, row
from server import CHECKOUT, LINUX_SANDBOX, LOCAL, SPINNEY, Side, serving
from staging import paths

OWN_TARGET = "//tools/cli:spinney"
SET_SIZE = 10_000
ACTIONS = 100
SCRATCH_FILES = 5000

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


def measure_workspace(bench: Bench, workspace: Path, verb: str, targets: list[str]) -> None:
    """A workspace of the user's own, with whichever tracer that user gets."""
    with serving(bench, workspace) as server:
        sides = [
            partial(server.rebuild, side, *targets, verb=verb) for side in (SPINNEY, LINUX_SANDBOX)
        ]
        bench.interleave(*sides, rounds=1)
        ours, sandbox = bench.interleave(*sides)
        row(f"`bazel {verb}` in {workspace.name}", ours, "`linux-sandbox`", sandbox, 1.0)
