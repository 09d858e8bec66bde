"""Measures Spinney against its peers, as ratios within one run."""

import argparse
import shutil
from collections.abc import Callable
from pathlib import Path

import builds
import fetches
import load
import reports
import results
import staging
import tracing
import verifying
from bench import Bench

GROUPS: dict[str, Callable[[Bench], None]] = {
    "builds": builds.measure,
    "sealed": builds.measure_sealed,
    "own-sources": builds.measure_own_sources,
    "results": results.measure,
    "why": results.measure_why,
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
    options = parser.parse_intermixed_args()
    for name in set(options.groups) - set(GROUPS):
        parser.error(f"no group {name}; there are {', '.join(GROUPS)}")

    print("| Workload | Spinney | Peak memory | Peer | Its time | Ratio | Target |")
    print("|---|---|---|---|---|---|---|")
    for name in options.groups or GROUPS:
        bench = Bench(options.work / "prefix/bin", options.work / name, options.rounds)
        try:
            GROUPS[name](bench)
        finally:
            shutil.rmtree(bench.cache, ignore_errors=True)


if __name__ == "__main__":
    main()
