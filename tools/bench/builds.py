"""Whole Bazel builds, on one warm server that has all three strategies."""

import itertools
import subprocess
import time
from functools import partial
from pathlib import Path

from bench import Bench, Sample, row
from staging import paths

BAZEL = Path(__file__).resolve().parents[1] / "bazel"
SETS = 5

RULES = """
def _small(ctx):
    out = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(
        inputs = depset(transitive = [src.files for src in ctx.attr.srcs]),
        outputs = [out],
        command = "echo $ROUND > " + out.path,
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

small = rule(_small, attrs = {"srcs": attr.label_list()})
"""


def lay_out(bench: Bench) -> None:
    files = {"WORKSPACE": "", "MODULE.bazel": "", "BUILD": "", "rules.bzl": RULES}
    for n in range(SETS):
        files |= dict.fromkeys(paths(f"set{n}", 10_000), "")
        files[f"set{n}/BUILD"] = (
            'package(default_visibility = ["//visibility:public"])\n'
            'filegroup(name = "files", srcs = glob(["**/*.h"]))'
        )
    packages = {
        "shared": ('["//set0:files"]', 100),
        "alternating": (f'["//set%d:files" % (n % {SETS})]', 100),
        "empty": ("[]", 500),
    }
    for name, (srcs, count) in packages.items():
        files[f"{name}/BUILD"] = (
            'load("//:rules.bzl", "small")\n'
            f'[small(name = "t%d" % (1000 + n), srcs = {srcs}) for n in range({count})]'
        )
    files[".bazelrc"] = subprocess.check_output([bench.spinney, "bazelrc"], text=True)
    bench.write(files)


def measure(bench: Bench) -> None:
    lay_out(bench)
    rounds = itertools.count()

    def bazel(*arguments: str) -> str:
        command = [str(BAZEL), f"--output_base={bench.folder}/output", "--nohome_rc", *arguments]
        done = subprocess.run(
            command, cwd=bench.workspace, env=bench.env, capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(done.stderr[-2000:])
        return done.stderr

    def build(package: str, strategy: str) -> Sample:
        """The variable makes every action run again, without another analysis."""
        bench.env["ROUND"] = str(next(rounds))
        start = time.monotonic()
        log = bazel(
            "build", f"--spawn_strategy={strategy}", "--action_env=ROUND", f"//{package}:all"
        )
        sample = Sample(time.monotonic() - start)
        if f"00 {strategy}" not in log or "incomplete" in log:
            raise SystemExit(f"the actions did not all run under {strategy}:\n{log}")
        time.sleep(5 if strategy == "linux-sandbox" else 0.5)  # It deletes after the build.
        return sample

    def compare(package: str, *strategies: str, rounds: int = 0) -> list[list[Sample]]:
        sides = [partial(build, package, strategy) for strategy in strategies]
        bench.interleave(*sides, rounds=1)
        return bench.interleave(*sides, rounds=rounds)

    try:
        ours, sandbox, local = compare("shared", "spinney", "linux-sandbox", "local")
        row("Bazel, 100 actions sharing 10,000 inputs", ours, "`linux-sandbox`", sandbox, 0.5)
        row("The same", ours, "`local`", local, 1.1)
        ours, local = compare("empty", "spinney", "local")
        row("Bazel, 500 actions with no inputs", ours, "`local`", local, 1.0)
        ours, sandbox = compare("alternating", "spinney", "linux-sandbox", rounds=3)
        row(
            "Bazel, 100 actions alternating among 5 such sets",
            ours,
            "`linux-sandbox`",
            sandbox,
            0.3,
        )
    finally:
        bazel("shutdown")
