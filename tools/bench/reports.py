"""Diagnosis and reports, at two sizes each."""

import subprocess
from pathlib import Path

from bench import Bench, row
from staging import paths
from tracing import OUT


def measure_diagnosis(bench: Bench) -> None:
    def record_of(count: int) -> Path:
        """An action that reads every one of its inputs."""
        inputs = paths(f"read{count}", count)
        bench.write(dict.fromkeys(inputs, ""))
        spec = bench.spec("reader", ["sh", "-c", "find . -type l -exec cat {} +"], inputs)
        record = bench.folder / f"{count}.record"
        with bench.service():
            bench.time(*bench.traced(spec, "--record", record))
        return record

    large, small = record_of(100_000), record_of(10_000)
    ours, theirs = bench.interleave(
        lambda: bench.time(bench.spinney, "report", large, times=3),
        lambda: bench.time(bench.spinney, "report", small, times=3),
    )
    row("Diagnose 100,000 accesses and inputs", ours, "10,000 of each", theirs, 12)


def measure_reports(bench: Bench) -> None:
    headers = {f"lib/h{n}.h": f"extern int v{n};\n" for n in range(20)}
    names = ["stdio.h", "stdlib.h", "string.h", "pthread.h", *headers]
    bench.write(headers | {"lib/main.c": "".join(f"#include <{name}>\n" for name in names)})
    command = ["gcc", "-I.", "-Ibazel-out/bin", "-c", "lib/main.c", "-o", OUT]
    spec = bench.spec("compile", command, [*headers, "lib/main.c"], [OUT])
    record, large, small = (bench.folder / name for name in ("record", "large", "small"))
    with bench.service():
        bench.time(*bench.traced(spec, "--record", record))
    for folder, count in ((large, 100_000), (small, 10_000)):
        subprocess.run([bench.probe, "clone", record, folder, str(count)], check=True)

    ours, parsing, fewer = bench.interleave(
        lambda: bench.time(bench.spinney, "report", large),
        lambda: bench.time(bench.probe, "read", large),
        lambda: bench.time(bench.spinney, "report", small),
        rounds=3,
    )
    workload = f"Report on 100,000 compiles ({record.stat().st_size / 1000:.1f} kB each)"
    row(workload, ours, "decompress and parse", parsing, 3)
    row("The same", ours, "10,000 compiles", fewer, 12)
