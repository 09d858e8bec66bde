"""What `spinney why` takes to answer, and what a build pays so that it can."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from bench import Bench, Sample, row
from builds import OWN_TARGET, SHARED, lay_out
from server import CHECKOUT, SPINNEY, TICKS_PER_SECOND, Server, serving

POLL_SECONDS = 0.002


def seconds_with_children(process: Path) -> float:
    fields = (process / "stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / TICKS_PER_SECOND


def find_keeper(server: Path) -> Path | None:
    with suppress(OSError):  # a thread or a child has just ended
        for children in server.glob("task/*/children"):
            for child in (Path("/proc", pid) for pid in children.read_text().split()):
                if (child / "cmdline").read_bytes().endswith(b"\0keeper\0"):
                    return child
    return None


def keeper_and_build(server: Server, target: str) -> tuple[Sample, Sample]:
    """The processor time of the process that keeps the index, and of all of one build."""
    before = seconds_with_children(server.process)
    nanoseconds = 0
    with ThreadPoolExecutor() as pool:
        build = pool.submit(server.rebuild, SPINNEY, target)
        while not (keeper := find_keeper(server.process)) and not build.done():
            time.sleep(POLL_SECONDS)
        with suppress(OSError):  # it has ended
            while keeper:
                nanoseconds = int((keeper / "schedstat").read_text().split()[0])
                time.sleep(POLL_SECONDS)
        build.result()
    if not nanoseconds:
        raise SystemExit("the keeper of the index was never seen")
    return Sample(nanoseconds / 1e9), Sample(seconds_with_children(server.process) - before)


def measure_keeping(server: Server, target: str, build: str) -> None:
    server.rebuild(SPINNEY, target)
    keeper, whole = zip(*(keeper_and_build(server, target) for _ in range(3)), strict=True)
    workload = f"Keeping the index for {build}: processor time"
    row(workload, list(keeper), "the whole build", list(whole), 0.02)


def index_kilobytes(server: Server, target: str) -> int:
    server.rebuild(SPINNEY, target)
    return sum(file.stat().st_size for file in server.output_base.glob("spinney/index/*")) // 1000


def measure_cost(bench: Bench) -> None:
    with serving(bench, CHECKOUT) as server:
        measure_keeping(server, OWN_TARGET, "Spinney's sources")
    lay_out(bench, 1, {"shared": SHARED})
    with serving(bench, bench.workspace) as server:
        one, all_of_them = (index_kilobytes(server, f"//shared:{n}") for n in ("t1000", "all"))
        measure_keeping(server, "//shared:all", "100 actions sharing 10,000 inputs")
    sizes = f"| {all_of_them} kB | | one of them | {one} kB | {all_of_them / one:.2f} | |"
    print(f"| The size of that index {sizes}", flush=True)


def measure(bench: Bench) -> None:
    def asking(count: int) -> partial[Sample]:
        base = bench.folder / f"index{count}"
        subprocess.run([bench.probe, "index", base, str(count)], check=True)
        return partial(bench.time, bench.spinney, "why", "--output-base", base)

    ours, fewer = bench.interleave(asking(100_000), asking(10_000))
    row("`why`, after 100,000 actions have run again", ours, "10,000 actions", fewer, 12)
    measure_cost(bench)
