"""A warm Bazel server, and timed builds on it."""

import itertools
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import Bench, Sample

CHECKOUT = Path(__file__).resolve().parents[2]
BAZEL = CHECKOUT / "tools/bazel"
TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
LONGEST_PAUSE_SECONDS = 15


@dataclass
class Side:
    """One way of running a build's actions."""

    strategy: str
    flags: tuple[str, ...] = ()


SPINNEY = Side("spinney")
LOCAL = Side("local", ("--nospinney",))
LINUX_SANDBOX = Side("linux-sandbox", ("--nospinney",))


def await_quiet() -> None:
    """Sandboxes may be deleted after their build, and the next sample must not pay for that."""

    def idle_ticks() -> int:
        return int(Path("/proc/stat").read_text().split()[4])

    time.sleep(1)  # Spinney's private tracer detaches from the kernel after this long
    idle_in_half_a_second = TICKS_PER_SECOND * (os.cpu_count() or 1) / 2
    for _ in range(LONGEST_PAUSE_SECONDS * 2):
        before = idle_ticks()
        time.sleep(0.5)
        if idle_ticks() - before > 0.9 * idle_in_half_a_second:
            return


class Server:
    def __init__(self, bench: Bench, workspace: Path, plain: bool) -> None:
        self.bench = bench
        self.workspace = workspace
        self.rounds = itertools.count()
        self.output_base = bench.folder / f"{workspace.name}-{'plain' if plain else 'agent'}"
        self.startup = [f"--output_base={self.output_base}", "--nohome_rc"]
        if not plain:
            rc = bench.folder / "bazelrc"
            lines = subprocess.check_output([bench.spinney, "bazelrc", BAZEL], cwd=workspace)
            rc.write_bytes(lines)
            self.startup.append(f"--bazelrc={rc}")

    @property
    def process(self) -> Path:
        return Path("/proc", (self.output_base / "server/server.pid.txt").read_text())

    def bazel(self, *arguments: str) -> str:
        done = subprocess.run(
            [str(BAZEL), *self.startup, *arguments],
            cwd=self.workspace,
            env=self.bench.env,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(done.stderr[-2000:])
        return done.stderr

    def time(self, runner: str, *arguments: str, verb: str = "build") -> Sample:
        """`runner` must account for every action that is executed; "" if none may be."""
        start = time.monotonic()
        log = self.bazel(verb, "--experimental_convenience_symlinks=ignore", *arguments)
        sample = Sample(time.monotonic() - start)
        processes = re.findall(r"process(?:es)?: (.*)\.", log)[-1]
        runners = set(re.findall(r"\d+ ([a-z][a-z -]+)", processes)) - {"internal"}
        if runners != {runner} - {""} or "incomplete" in log:
            raise SystemExit(f"other work was done than was to be measured:\n{log}")
        return sample

    def remove_outputs(self) -> None:
        for folder in self.output_base.glob("execroot/*/bazel-out/*/bin"):
            subprocess.run(["chmod", "-R", "u+w", folder], check=True)
            shutil.rmtree(folder)

    def rebuild(self, side: Side, *targets: str, verb: str = "build") -> Sample:
        """The variable makes every action run again, without another analysis."""
        self.bench.env["ROUND"] = str(next(self.rounds))
        flags = [f"--spawn_strategy={side.strategy}", *side.flags]
        flags += ["--action_env=ROUND", "--host_action_env=ROUND"]
        sample = self.time(side.strategy, *flags, "--", *targets, verb=verb)
        await_quiet()
        return sample

    def compare(self, target: str, *sides: Side, rounds: int = 0) -> list[list[Sample]]:
        builds = [partial(self.rebuild, side, target) for side in sides]
        self.bench.interleave(*builds, rounds=1)
        return self.bench.interleave(*builds, rounds=rounds)


@contextmanager
def serving(bench: Bench, workspace: Path, plain: bool = False) -> Iterator[Server]:
    server = Server(bench, workspace, plain)
    try:
        yield server
    finally:
        server.bazel("shutdown")
