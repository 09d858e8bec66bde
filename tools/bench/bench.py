"""What the workloads share: a folder, a tracer service, specs, and interleaved measurement."""

import os
import statistics
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Word = str | Path


@dataclass
class Sample:
    seconds: float
    kib: int = 0


def median(samples: list[Sample]) -> float:
    return statistics.median(sample.seconds for sample in samples)


def describe(samples: list[Sample]) -> str:
    """The median, and in brackets the least and the most."""
    scale, unit = (1, "s") if median(samples) >= 1 else (1000, "ms")
    times = [sample.seconds for sample in samples]
    middle, least, most = (
        float(f"{time * scale:.3g}") for time in (median(samples), min(times), max(times))
    )
    return f"{middle:g} {unit}" + (f" ({least:g}–{most:g})" if len(samples) > 1 else "")


def row(workload: str, ours: list[Sample], peer: str, theirs: list[Sample], most: float) -> None:
    """One line of the table. The ratio is the median of each round's own ratio."""
    ratio = statistics.median(a.seconds / b.seconds for a, b in zip(ours, theirs, strict=True))
    peak = max(sample.kib for sample in ours)
    memory = f"{peak / 1024:.0f} MiB" if peak else ""
    target = f"{most:g}" + (", missed" if ratio > most else "")
    shown = f"{ratio:.2f}" if ratio >= 0.05 else f"{ratio:.3f}"
    cells = [workload, describe(ours), memory, peer, describe(theirs), shown, target]
    print(f"| {' | '.join(cells)} |", flush=True)


def field(number: int, value: bytes) -> bytes:
    """One length-delimited protobuf field."""
    head, length = bytearray([number << 3 | 2]), len(value)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + value


class Bench:
    def __init__(
        self, programs: Path, folder: Path, rounds: int, executor: Sequence[str] = ()
    ) -> None:
        self.spinney = programs / "spinney"
        self.probe = programs / "probe"
        self.stopwatch = programs / "stopwatch"
        self.folder = folder
        self.rounds = rounds
        self.executor = executor  # Bazel's flags for it, or none
        self.workspace = folder / "ws"
        self.exec_root = folder / "base/execroot/_main"
        self.cache = Path(f"/dev/shm/spinney-bench-{os.getpid()}")
        self.socket = folder / "tracer"
        self.env = {**os.environ, "SPINNEY_CACHE": str(self.cache)}
        self.workspace.mkdir(parents=True)
        self.exec_root.mkdir(parents=True)

    def write(self, files: dict[str, str]) -> None:
        """Adds sources, and links to them from the execroot as Bazel does."""
        for name, text in files.items():
            (self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (self.workspace / name).write_text(text)
        for entry in self.workspace.iterdir():
            if not (self.exec_root / entry.name).is_symlink():
                (self.exec_root / entry.name).symlink_to(entry)

    def spec(
        self, name: str, args: list[str], inputs: Iterable[str] = (), outputs: Iterable[str] = ()
    ) -> Path:
        """Writes the binary spec of an action without a network."""
        parts = [field(2, f"//bench:{name}".encode()), *(field(4, arg.encode()) for arg in args)]
        parts.append(field(5, field(1, b"PATH") + field(2, b"/usr/bin:/bin")))
        parts += [field(6, bytes(self.workspace)), field(7, bytes(self.exec_root))]
        parts += [field(9, field(1, path.encode())) for path in inputs]
        parts += [field(10, field(1, path.encode())) for path in outputs]
        parts.append(field(12, field(1, b"block-network")))
        path = self.folder / f"{name}.spec"
        path.write_bytes(b"".join(parts))
        return path

    def time(self, *command: Word, times: int = 1) -> Sample:
        log = self.folder / "stderr"
        with log.open("w") as stderr:
            timed: list[Word] = [self.stopwatch, str(times), *command]
            done = subprocess.run(timed, env=self.env, stdout=subprocess.PIPE, stderr=stderr)
        if done.returncode:
            raise SystemExit(log.read_text()[-2000:])
        micros, kib = map(int, done.stdout.split())
        return Sample(micros / 1e6, kib)

    def traced(self, spec: Path, *flags: Word) -> list[Word]:
        """The command for one action. It fails if the trace is incomplete or there is a finding."""
        tracer: list[Word] = ["--tracer=ebpf", "--tracer-socket", self.socket]
        return [self.spinney, "run", spec, *tracer, "--fail-on=warning", *flags]

    @contextmanager
    def service(self) -> Iterator[int]:
        """Runs a tracer service, and gives its process id. Peers are measured without one."""
        command: list[Word] = [self.spinney, "tracer", "--socket", self.socket, "--private"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            if not process.stdout or not process.stdout.readline():
                raise SystemExit("the benchmark needs CAP_BPF and CAP_PERFMON")
            subprocess.run(self.traced(self.spec("warm", ["/bin/true"])), env=self.env, check=True)
            yield process.pid

    def interleave(self, *sides: Callable[[], Sample], rounds: int = 0) -> list[list[Sample]]:
        """Samples each side once a round, and starts each round with another."""
        samples: list[list[Sample]] = [[] for _ in sides]
        for start in range(rounds or self.rounds):
            for index in ((start + step) % len(sides) for step in range(len(sides))):
                samples[index].append(sides[index]())
        return samples
