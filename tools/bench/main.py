"""Measures Spinney against its peers, as ratios within one run."""

import argparse
import shlex
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import builds
import commands
import fetches
import load
import remote
import reports
import results
import staging
import tracing
import verifying
import why
from bench import Bench

GROUPS: dict[str, Callable[[Bench], None]] = {
    "builds": builds.measure,
    "sealed": builds.measure_sealed,
    "own-sources": builds.measure_own_sources,
    "results": results.measure,
    "remote": remote.measure,
    "why": why.measure,
    "commands": commands.measure,
    "staging": staging.measure,
    "growth": staging.measure_growth,
    "tracing": tracing.measure,
    "diagnosis": reports.measure_diagnosis,
    "reports": reports.measure_reports,
    "fetches": fetches.measure,
    "verifying": verifying.measure,
    "load": load.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench/run", description=__doc__)
    parser.add_argument("work", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--rounds", type=int, default=5, help="samples of each side")
    parser.add_argument(
        "--executor", type=shlex.split, default=[], metavar="FLAGS", help="of one on this machine"
    )
    parser.add_argument(
        "--workspace", type=Path, help="an absolute path; time it instead of the groups"
    )
    parser.add_argument(
        "--command", type=shlex.split, default="build //...", help="Bazel's verb and targets there"
    )
    options = parser.parse_intermixed_args()
    for name in set(options.groups) - set(GROUPS):
        parser.error(f"no group {name}; there are {', '.join(GROUPS)}")

    print("| Workload | Spinney | Peak memory | Peer | Its time | Ratio | Target |")
    print("|---|---|---|---|---|---|---|")
    groups = {name: GROUPS[name] for name in options.groups or GROUPS}
    if options.workspace:
        verb, *targets = options.command
        groups = {
            "workspace": partial(
                builds.measure_workspace, workspace=options.workspace, verb=verb, targets=targets
            )
        }
    for name, measure in groups.items():
        programs = options.work / "prefix/bin"
        bench = Bench(programs, options.work / name, options.rounds, options.executor)
        try:
            measure(bench)
        finally:
            shutil.rmtree(bench.cache, ignore_errors=True)


if __name__ == "__main__":
    main()
