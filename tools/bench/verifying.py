"""What --verify costs: a whole audit against a plain one, and the memory for a large output."""

from bench import Bench, Sample, Word, row
from server import BAZEL

ACTIONS = 200

BUILD = f"""
[
    genrule(
        name = "t%d" % n,
        srcs = ["unit.c"],
        outs = ["t%d.o" % n],
        cmd = "gcc -O2 -DN=%d -c $< -o $@" % n + (" -g" if n % 50 == 0 else ""),
    )
    for n in range({ACTIONS})
]
"""

UNIT = "#include <stdio.h>\n#include <stdlib.h>\n" + "".join(
    f'void f{n}(int k) {{ for (int i = 0; i < k; i++) printf("%d", i * N + rand()); }}\n'
    for n in range(30)
)


def measure_audit(bench: Bench) -> None:
    bench.write({"WORKSPACE": "", "MODULE.bazel": "", "BUILD": BUILD, "unit.c": UNIT})

    def audit(status: int, *flags: str) -> Sample:
        command: list[Word] = [bench.spinney, "audit", "--output-base", bench.folder / "audit"]
        command += [*flags, "--", BAZEL, "--nohome_rc", "build", "//..."]
        script = f'cd "$0" && "$@"; [ $? = {status} ]'
        return bench.time("/bin/sh", "-c", script, bench.workspace, *command)

    audit(0)
    ours, plain = bench.interleave(lambda: audit(1, "--verify"), lambda: audit(0), rounds=3)
    ours = [Sample(sample.seconds) for sample in ours]  # The peak is Bazel's.
    row(f"`audit --verify`, {ACTIONS} compiles of which 2% vary", ours, "`audit`", plain, 2.3)


def measure_memory(bench: Bench) -> None:
    def peak(size: str) -> int:
        command = ["/bin/sh", "-c", f"truncate -s {size} out; uname -n >> out"]
        spec = bench.spec("large", command, outputs=["out"])
        return bench.time(bench.spinney, "run", spec, "--verify", "--tracer=seccomp").kib

    small, large = peak("4K"), peak("4G")
    cells = ["`run --verify`, an output of 4 GB that varies: memory", "", f"{large / 1024:.1f} MiB"]
    cells += ["one of 4 kB", f"{small / 1024:.1f} MiB", f"{large / small:.2f}", "1.1"]
    print(f"| {' | '.join(cells)} |", flush=True)


def measure(bench: Bench) -> None:
    measure_audit(bench)
    measure_memory(bench)
