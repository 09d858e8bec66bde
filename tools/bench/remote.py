"""The processor time that tracing adds to remote actions, with the executor on this machine."""

import itertools
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import Bench, Sample, median, row
from server import TICKS_PER_SECOND, Server, await_quiet, serving
from staging import paths

ACTIONS = 100
MANY_INPUTS = 50_000
MOST_SECONDS_AN_ACTION = 0.010
WARMING_ROUNDS = 8

BUILD = """
filegroup(name = "inputs", srcs = glob(["in/**"]))

[
    genrule(name = "t%d" % n, srcs = [":inputs"], outs = ["%d.out" % n], cmd = "cat {0} > $@")
    for n in range({1})
]
"""


def busy_seconds() -> float:
    """Of all processors. The kernel times idleness exactly, and only samples the rest."""
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    idle, waiting, stolen = ticks[3], ticks[4], ticks[7]
    return time.monotonic() * (os.cpu_count() or 1) - (idle + waiting + stolen) / TICKS_PER_SECOND


def build(server: Server, runner: str, *arguments: str) -> Sample:
    await_quiet()
    start = busy_seconds()
    server.time(runner, *server.bench.executor, *arguments)
    return Sample(busy_seconds() - start)


def compare(bench: Bench, workload: str, side: Callable[[str], Sample], share: float) -> None:
    """`share` is the part of the limit that this workload may take."""
    sides = [partial(side, "--spinney_remote"), partial(side, "--nospinney")]
    bench.interleave(*sides, rounds=WARMING_ROUNDS)  # for Java's compiler
    traced, plain = bench.interleave(*sides, rounds=3 * bench.rounds)
    most = 1 + share * ACTIONS * MOST_SECONDS_AN_ACTION / median(plain)
    row(workload, traced, "untraced", plain, round(most, 2))


def measure(bench: Bench) -> None:
    if not bench.executor:
        return
    for package, count in (("few", 1), ("many", MANY_INPUTS)):
        inputs = list(paths(f"{package}/in", count))
        bench.write(
            dict.fromkeys(inputs, "") | {f"{package}/BUILD": BUILD.format(inputs[0], ACTIONS)}
        )
    bench.write({"WORKSPACE": "", "MODULE.bazel": ""})
    rounds = itertools.count()

    def execute(flag: str) -> Sample:
        bench.env["ROUND"] = f"{bench.folder} {next(rounds)}"
        return build(server, "remote", flag, "--action_env=ROUND", "//few:all")

    def hit(flag: str) -> Sample:
        server.remove_outputs()
        return build(
            server, "remote cache hit", flag, "--remote_download_outputs=all", "//many:all"
        )

    with serving(bench, bench.workspace) as server:
        compare(
            bench, f"Processor time of {ACTIONS} remote actions, with their worker's", execute, 1
        )
        # A worker takes so long to stage these that its noise would hide the client's part.
        for flag in ("--spinney_remote", "--nospinney"):
            server.remove_outputs()
            server.bazel(
                "build",
                "--experimental_convenience_symlinks=ignore",
                *bench.executor,
                flag,
                "//many:all",
            )
        compare(bench, f"The client's part, where they share {MANY_INPUTS:,} inputs", hit, 0.5)
