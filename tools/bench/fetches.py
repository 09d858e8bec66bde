"""A fetch that runs a compiler, with and without tracing, on one warm server."""

import itertools
from functools import partial

from bench import Bench, Sample, row
from server import Server, serving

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


def compare(server: Server) -> None:
    bench = server.bench
    rounds = itertools.count()

    def fetch(*flags: str) -> Sample:
        """The variable makes Bazel fetch again."""
        bench.env["ROUND"] = str(next(rounds))
        return server.time("", *flags, "@configured//:done")

    def traced() -> Sample:
        sample = fetch("--spinney_audit")
        records = list(server.output_base.glob("spinney/fetches/@configured/*.record"))
        if len(records) != COMPILES:
            raise SystemExit(f"{len(records)} of the fetch's {COMPILES} commands were traced")
        return sample

    sides = (traced, partial(fetch, "--spinney_audit", "--nospinney_trace_fetches"))
    bench.interleave(*sides, rounds=1)
    ours, plain = bench.interleave(*sides)
    row(f"A fetch that runs g++ {COMPILES} times", ours, "no tracing", plain, 1.1)


def measure(bench: Bench) -> None:
    workspace = 'load("//:rule.bzl", "configure")\nconfigure(name = "configured")'
    bench.write({"WORKSPACE": workspace, "BUILD": "", "rule.bzl": RULE})
    with serving(bench, bench.workspace) as server:
        compare(server)
