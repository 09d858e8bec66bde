"""Many actions at once through one tracer: nothing lost, nothing mixed, and no growth."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import Bench

AT_ONCE = 32
RING_TYPE = "map_type:\t27\n"  # BPF_MAP_TYPE_RINGBUF
MOST_RINGS = 48


def resources(pid: int) -> tuple[int, int]:
    """The service's own memory in KiB and its descriptors, but for its stock of rings."""
    time.sleep(0.5)
    status = Path(f"/proc/{pid}/status").read_text()
    details = [path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir()]
    rings = sum(RING_TYPE in detail for detail in details)
    if rings > MOST_RINGS:
        raise SystemExit(f"the idle tracer holds {rings} rings")
    return int(status.split("RssAnon:")[1].split()[0]), len(details) - rings


def run_actions(bench: Bench, numbers: range) -> list[int]:
    """Each action reads an undeclared file of its own. Returns those not diagnosed exactly so."""

    def is_exact(number: int) -> bool:
        path = f"load/{number}"
        spec = bench.spec(f"load{number}", ["cat", str(bench.workspace / path)])
        done = subprocess.run(bench.traced(spec, "--json=-"), env=bench.env, capture_output=True)
        report = json.loads(done.stdout or "{}")
        errors = [f["path"] for f in report.get("findings", []) if f["level"] == "error"]
        return report.get("verdict") == "findings" and errors == [path]

    bench.write({f"load/{number}": "" for number in numbers})
    with ThreadPoolExecutor(AT_ONCE) as pool:
        return [
            n for n, exact in zip(numbers, pool.map(is_exact, numbers), strict=True) if not exact
        ]


def measure(bench: Bench, count: int = 10_000) -> None:
    with bench.service() as pid:
        wrong = run_actions(bench, range(count // 10))
        memory_before, descriptors_before = resources(pid)
        wrong += run_actions(bench, range(count // 10, count))
        memory, descriptors = resources(pid)
    print(
        f"\nLoad: {count:,} actions, {AT_ONCE} at a time; {len(wrong)} with lost or mixed events."
        f" From the first tenth to the end, the tracer went from {memory_before} to {memory} KiB"
        f" and from {descriptors_before} to {descriptors} descriptors."
    )
    if wrong or descriptors > descriptors_before or memory > memory_before + 64:
        raise SystemExit("the load test failed")
