"""A fetch that runs a compiler, with and without tracing, on one warm server."""

import itertools
import subprocess
import time
from functools import partial

from bench import Bench, Sample, row
from builds import BAZEL

COMPILES = 10

RULE = f"""
def _configure(ctx):
    ctx.file("probe.cc", "#include <iostream>\\nint main() {{ std::cout << 1; }}\\n")
    for _ in range({COMPILES}):
        if ctx.execute(["g++", "probe.cc", "-o", "probe"]).return_code:
            fail("the probe does not compile")
    ctx.file("BUILD", 'filegroup(name = "done")')

configure = repository_rule(_configure, environ = ["ROUND"])
"""


def run_bazel(bench: Bench, *arguments: str) -> None:
    command = [str(BAZEL), f"--output_base={bench.folder}/output", "--nohome_rc", *arguments]
    done = subprocess.run(
        command, cwd=bench.workspace, env=bench.env, capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(done.stderr[-2000:])


def measure(bench: Bench) -> None:
    bench.write(
        {
            "WORKSPACE": 'load("//:rule.bzl", "configure")\nconfigure(name = "configured")',
            "BUILD": "",
            "rule.bzl": RULE,
            ".bazelrc": subprocess.check_output([bench.spinney, "bazelrc"], text=True),
        }
    )
    rounds = itertools.count()

    def fetch(*flags: str) -> Sample:
        """The variable makes Bazel fetch again."""
        bench.env["ROUND"] = str(next(rounds))
        start = time.monotonic()
        run_bazel(bench, "build", *flags, "@configured//:done")
        return Sample(time.monotonic() - start)

    def traced() -> Sample:
        sample = fetch("--spinney_audit")
        records = list(bench.folder.glob("output/spinney/fetches/@configured/*.record"))
        if len(records) != COMPILES:
            raise SystemExit(f"{len(records)} of the fetch's {COMPILES} commands were traced")
        return sample

    sides = (traced, partial(fetch, "--spinney_audit", "--nospinney_trace_fetches"))
    try:
        bench.interleave(*sides, rounds=1)
        ours, plain = bench.interleave(*sides)
        row(f"A fetch that runs g++ {COMPILES} times", ours, "no tracing", plain, 1.1)
    finally:
        run_bazel(bench, "shutdown")
