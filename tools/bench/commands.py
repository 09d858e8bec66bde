"""The commands and flags that work on a whole build, each at one size and at ten times that."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

from bench import Bench, Sample, Word, row
from server import BAZEL, Server, serving

USUAL = 200
HEADERS = 100

BUILD = """
[
    genrule(
        name = "t%d" % n,
        srcs = ["%d.txt" % n, ":headers"],
        outs = ["%d.out" % n],
        cmd = "cat $(location %d.txt) > $@" % n,
    )
    for n in range({count})
]

filegroup(name = "headers", srcs = glob(["*.h"]))
"""

Timed = tuple[str, Callable[[], Sample]]


def in_builds(server: Server, package: str) -> Iterator[Timed]:
    """Each leaves the builds that the next needs."""
    bench = server.bench
    edits = itertools.count()
    target = f"//{package}:all"

    def after_edit(runner: str, *flags: str) -> Sample:
        bench.write({f"{package}/0.h": str(next(edits))})
        return server.time(runner, *flags, target)

    on_reads = "--spinney_key_on_reads=Genrule"
    after_edit("spinney", on_reads)
    yield "The key on reads, skipping all", partial(after_edit, "disk cache hit", on_reads)

    logs = [bench.folder / name for name in ("before.log", "after.log")]
    for log in logs:
        after_edit("spinney", f"--execution_log_compact_file={log}")
    why: list[Word] = [bench.spinney, "why", "--output-base", server.output_base]
    yield "`why LABEL`", partial(bench.time, *why, f"//{package}:t0", times=5)
    yield "`why --json`", partial(bench.time, *why, "--json=-", times=5)
    yield "`diff` of two execution logs", partial(bench.time, bench.spinney, "diff", *logs)


def in_audits(bench: Bench, package: str) -> Iterator[Timed]:
    def audit(flags: list[str], *options: str) -> Sample:
        command: list[Word] = [bench.spinney, "audit", "--output-base", bench.folder / "audit"]
        command += [*flags, "--", BAZEL, "--nohome_rc", "build", *options, f"//{package}:all"]
        timed = bench.time("/usr/bin/env", "--chdir", bench.workspace, *command)
        return Sample(timed.seconds)  # The peak is Bazel's.

    cached = partial(audit, ["--cached"], f"--disk_cache={bench.folder}/cache")
    cached()
    yield "`audit --cached`, all hits", cached
    yield "`audit --backend landlock`", partial(audit, ["--backend=landlock"])
    if bench.executor:
        rounds = itertools.count()
        fresh = f"--action_env=RUN={bench.folder}-"
        yield (
            "`audit --remote`",
            lambda: audit(["--remote"], *bench.executor, f"{fresh}{next(rounds)}"),
        )


def time_all(bench: Bench, count: int) -> dict[str, list[Sample]]:
    package = f"of{count}"
    names = [f"{n}.txt" for n in range(count)] + [f"{n}.h" for n in range(HEADERS)]
    files = {f"{package}/{name}": name for name in names}
    bench.write(files | {f"{package}/BUILD": BUILD.format(count=count)})
    with serving(bench, bench.workspace) as server:
        server.bazel("clean", "--expunge")
        times = {name: bench.interleave(timed)[0] for name, timed in in_builds(server, package)}
    return times | {name: [timed()] for name, timed in in_audits(bench, package)}


def measure(bench: Bench) -> None:
    bench.write({"WORKSPACE": "", "MODULE.bazel": ""})
    usual, large = time_all(bench, USUAL), time_all(bench, 10 * USUAL)
    for name in usual:
        row(f"{name}, {10 * USUAL:,} actions", large[name], f"{USUAL} actions", usual[name], 12)
