"""What it costs that results keep their evidence: against a Bazel that has no agent."""

import itertools
import subprocess
import time
from functools import partial
from pathlib import Path

from bench import Bench, Sample, Word, median, row
from builds import OWN_TARGET
from server import BAZEL, CHECKOUT, Server, await_quiet, serving
from staging import paths
from verifying import UNIT

GATE = "--spinney_fail_on=error"
OBSERVED = 50_000
SECONDS_FOR_OBSERVED = 0.15
COMPILES = 40
QUICK_ROUNDS = 21


def compare_null_builds(ours: Server, plain: Server, target: str, *gate: str) -> list[list[Sample]]:
    ours.time("spinney", *gate, target)
    plain.time("linux-sandbox", target)
    await_quiet()
    sides = [partial(ours.time, "", *gate, target), partial(plain.time, "", target)]
    ours.bench.interleave(*sides, rounds=QUICK_ROUNDS)  # for Java's compiler
    return ours.bench.interleave(*sides, rounds=QUICK_ROUNDS)


def hit_all(server: Server, *arguments: str) -> Sample:
    server.remove_outputs()
    return server.time("disk cache hit", "--remote_download_outputs=all", *arguments)


def measure_own_sources(bench: Bench) -> None:
    with serving(bench, CHECKOUT) as ours, serving(bench, CHECKOUT, plain=True) as plain:
        gated, theirs = compare_null_builds(ours, plain, OWN_TARGET, GATE)
        row("A null build of Spinney's sources, gated", gated, "plain Bazel", theirs, 1.1)

        cache = f"--disk_cache={bench.folder}/cache"
        ours.bazel("clean")
        ours.time("spinney", GATE, cache, "--remote_download_outputs=all", OWN_TARGET)
        sides = [
            partial(hit_all, ours, GATE, cache, OWN_TARGET),
            partial(hit_all, plain, cache, OWN_TARGET),
        ]
        bench.interleave(*sides, rounds=QUICK_ROUNDS)
        gated, theirs = bench.interleave(*sides, rounds=QUICK_ROUNDS)
        row("The same sources from cache hits alone, gated", gated, "plain Bazel", theirs, 1.15)


def measure_many_observed(bench: Bench) -> None:
    host = bench.folder / "host"
    for path in paths(str(host), OBSERVED):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).touch()
    command = f"find {host} -type f -exec cat {{}} + > $@"
    rule = f'genrule(name = "reader", outs = ["out"], cmd = "{command}")'
    bench.write({"WORKSPACE": "", "MODULE.bazel": "", "many/BUILD": rule})
    gate = (GATE, f"--spinney_toolchain_root={host}")
    workspace = bench.workspace
    with serving(bench, workspace) as ours, serving(bench, workspace, plain=True) as plain:
        workload = "A null build of one action with 50,000 observed inputs, gated"
        gated, theirs = compare_null_builds(ours, plain, "//many:reader", *gate)
    most = round(1.1 + SECONDS_FOR_OBSERVED / median(theirs), 1)
    row(workload, gated, "plain Bazel", theirs, most)


def measure_cached_audit(bench: Bench) -> None:
    rule = 'genrule(name = "t%d" % n, srcs = ["%d.c" % n], outs = ["%d.o" % n], cmd = "{}")'
    rule = rule.format("gcc -O2 -DN=1 -c $< -o $@")
    units = {f"units/{n}.c": UNIT for n in range(COMPILES)}
    bench.write(units | {"units/BUILD": f"[{rule} for n in range({COMPILES})]"})
    edits = itertools.count()
    arguments: list[Word] = ["build", f"--disk_cache={bench.folder}/cache", "//units:all"]

    def on_fresh_runner(audited: bool) -> Sample:
        edit = next(edits)
        bench.write({"units/0.c": f"{UNIT}int edit{edit};\n"})
        base = f"--output-base={bench.folder}/runner{edit}"
        bazel: list[Word] = [BAZEL, "--nohome_rc"]
        audit: list[Word] = [bench.spinney, "audit", "--cached", base, "--", *bazel]
        bazel.append(base.replace("output-base", "output_base"))
        command = [*(audit if audited else bazel), *arguments]
        start = time.monotonic()
        subprocess.run(command, cwd=bench.workspace, env=bench.env, capture_output=True, check=True)
        sample = Sample(time.monotonic() - start)
        if not audited:
            subprocess.run([*bazel, "shutdown"], cwd=bench.workspace, check=True)
        return sample

    on_fresh_runner(audited=True)
    ours, plain = bench.interleave(partial(on_fresh_runner, True), partial(on_fresh_runner, False))
    workload = f"`audit --cached` on a fresh runner, one of {COMPILES} compiles edited"
    row(workload, ours, "plain Bazel", plain, 1.3)


def measure(bench: Bench) -> None:
    measure_own_sources(bench)
    measure_many_observed(bench)
    measure_cached_audit(bench)
