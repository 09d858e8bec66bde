"""The processor time that tracing adds to remote actions, with the executor on this machine."""

import itertools
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import Bench, Sample, median, row
from server import TICKS_PER_SECOND, Server, serving
from staging import paths

ACTIONS = 21
MANY_INPUTS = 50_000
MOST_SECONDS = 0.010
WARMING_ROUNDS = 8
ROUNDS = 35  # short ones, since a machine's speed drifts by more than tracing costs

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


def build(server: Server, runner: str, *arguments: str) -> float:
    server.remove_outputs()
    start = busy_seconds()
    server.time(runner, *server.bench.executor, "--remote_download_outputs=all", *arguments)
    return busy_seconds() - start


def compare(
    bench: Bench, workload: str, build_with: Callable[[str, str], float], share: float
) -> None:
    """`share` is the part of the limit that this workload may take."""

    def one_action(flag: str) -> Sample:
        """A build of one action shows what a build costs besides its actions."""
        return Sample((build_with(flag, "all") - build_with(flag, "t0")) / (ACTIONS - 1))

    sides = [partial(one_action, "--spinney_remote"), partial(one_action, "--nospinney")]
    bench.interleave(*sides, rounds=WARMING_ROUNDS)  # for Java's compiler
    traced, plain = bench.interleave(*sides, rounds=ROUNDS)
    row(
        workload, traced, "`--nospinney`", plain, round(1 + share * MOST_SECONDS / median(plain), 2)
    )


def measure(bench: Bench) -> None:
    if not bench.executor:
        return
    for package, count in (("few", 1), ("many", MANY_INPUTS)):
        inputs = paths(f"{package}/in", count)
        bench.write(
            dict.fromkeys(inputs, "") | {f"{package}/BUILD": BUILD.format(inputs[0], ACTIONS)}
        )
    bench.write({"WORKSPACE": "", "MODULE.bazel": ""})
    rounds = itertools.count()

    def execute(flag: str, name: str) -> float:
        bench.env["ROUND"] = f"{bench.folder} {next(rounds)}"
        return build(server, "remote", flag, "--action_env=ROUND", f"//few:{name}")

    def hit(flag: str, name: str) -> float:
        return build(server, "remote cache hit", flag, f"//many:{name}")

    with serving(bench, bench.workspace) as server:
        compare(bench, "A remote action: processor time of its client and its worker", execute, 1)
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
        compare(bench, f"The client's part, with {MANY_INPUTS:,} shared inputs", hit, 0.5)
