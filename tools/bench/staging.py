"""Staging and disposing of large forests."""

import itertools
import random
import shutil
from functools import partial
from pathlib import Path

from bench import Bench, Sample, row


def paths(top: str, count: int) -> list[str]:
    return [f"{top}/d{n // 20:05}/file{n:07}.h" for n in range(count)]


def measure(bench: Bench) -> None:
    names = (f"set{n:03}" for n in itertools.count())
    again: list[Sample] = []

    def run(inputs: list[str]) -> Sample:
        spec = bench.spec("staged", ["/bin/true"], inputs)
        with bench.service():
            return bench.time(*bench.traced(spec))

    def first_and_second_time() -> Sample:
        inputs = paths(next(names), 100_000)
        first = run(inputs)
        for index in random.Random(len(again)).sample(range(len(inputs)), 5):
            inputs[index] += ".new"
        again.append(run(inputs))
        return first

    def plain_loop() -> Sample:
        return bench.time(
            bench.probe, "links", bench.workspace, bench.exec_root / "set000", "100000"
        )

    def fresh(count: int) -> Sample:
        shutil.rmtree(bench.cache, ignore_errors=True)
        return run(paths(next(names), count))

    loop = "`symlinkat` on a private tmpfs"
    first, peer = bench.interleave(first_and_second_time, plain_loop)
    row("100,000 inputs never seen before", first, loop, peer, 1.3)
    row("The same, bar 5, a second time", again, "the first time", first, 0.1)

    bench.env["SPINNEY_CACHE_MIB"] = "150"
    run(paths(next(names), 100_000))
    full, peer = bench.interleave(lambda: run(paths(next(names), 100_000)), plain_loop)
    row("100,000 new inputs that evict as many from a full cache", full, loop, peer, 1.3)
    del bench.env["SPINNEY_CACHE_MIB"]

    large, small = bench.interleave(lambda: fresh(1_000_000), lambda: fresh(100_000), rounds=3)
    each = max(sample.kib for sample in large) * 1024 // 1_000_000
    row(f"1,000,000 inputs ({each} bytes of memory each)", large, "100,000 inputs", small, 12)

    measure_real_files(bench)


def measure_real_files(bench: Bench, count: int = 100_000) -> None:
    inputs = paths("real", count)
    bench.write(dict.fromkeys(inputs, "#pragma once\n"))
    spec = bench.spec("real", ["/bin/true"], inputs)

    def fresh(stage: str) -> Sample:
        shutil.rmtree(bench.cache, ignore_errors=True)
        with bench.service():
            return bench.time(*bench.traced(spec, f"--stage={stage}"))

    files, links = bench.interleave(partial(fresh, "files"), partial(fresh, "auto"))
    row("100,000 inputs never seen before, as real files", files, "as links", links, 3.5)


def measure_growth(bench: Bench) -> None:
    """Workloads whose cost could grow faster than their size, each against a tenth of itself."""

    def deep_folders(depth: int) -> tuple[Path, list[str]]:
        command = ["mkdir", "-p", "/".join(["d"] * depth)]
        return bench.spec(f"deep{depth}", command), []

    def missing_outputs(count: int) -> tuple[Path, list[str]]:
        outputs = [f"bazel-out/bin/missing/{n}" for n in range(count)]
        return bench.spec(f"missing{count}", ["/bin/true"], [], outputs), []

    def hermetic_links(count: int) -> tuple[Path, list[str]]:
        inputs = paths("linked", count)
        bench.write(dict.fromkeys(inputs, ""))
        flags = ["--profile=hermetic", "--stage=auto"]
        return bench.spec(f"linked{count}", ["/bin/true"], inputs), flags

    def run(spec: Path, flags: list[str]) -> Sample:
        with bench.service():
            tracer = ["--tracer=ebpf", f"--tracer-socket={bench.socket}"]
            return bench.time(bench.spinney, "run", spec, *tracer, *flags)

    workloads = [
        ("nested folders", deep_folders, 1800),
        ("missing outputs", missing_outputs, 10_000),
        ("links under `hermetic`", hermetic_links, 20_000),
    ]
    for name, prepare, size in workloads:
        sides = [partial(run, *prepare(count)) for count in (size, size // 10)]
        large, small = bench.interleave(*sides)
        peer = f"{size // 10:,} ({max(sample.kib for sample in small) / 1024:.0f} MiB)"
        row(f"{size:,} {name}", large, peer, small, 12)
