"""What the sandbox and the tracer add to one action."""

from collections.abc import Callable
from pathlib import Path

from bench import Bench, Sample, row

OUT = "bazel-out/bin/out.o"


def cpp_compile(bench: Bench) -> Path:
    source = (
        '#include <bits/stdc++.h>\nint main() { std::map<std::string, int> m; return m["a"]; }\n'
    )
    bench.write({"cpp/main.cc": source})
    return bench.spec("cpp", ["g++", "-O1", "-c", "cpp/main.cc", "-o", OUT], ["cpp/main.cc"], [OUT])


def header_search(bench: Bench) -> Path:
    """300 headers, spread over 21 folders that are searched in turn."""
    files = {f"include/i{n % 21}/h{n}.h": f"extern int v{n};\n" for n in range(300)}
    files["include/main.c"] = "".join(f'#include "h{n}.h"\n' for n in range(300))
    bench.write(files)
    folders = [f"-Iinclude/i{n}" for n in range(21)]
    return bench.spec("headers", ["gcc", *folders, "-c", "include/main.c", "-o", OUT], files, [OUT])


def measure(bench: Bench) -> None:
    def traced(spec: Path, times: int) -> Sample:
        with bench.service():
            return bench.time(*bench.traced(spec), times=times)

    def under_seccomp(spec: Path, times: int) -> Sample:
        flags = ["--tracer=seccomp", "--fail-on=warning"]
        return bench.time(bench.spinney, "run", spec, *flags, times=times)

    def against_no_tracing(
        workload: str,
        spec: Path,
        times: int,
        most: float,
        tracer: Callable[[Path, int], Sample] = traced,
    ) -> None:
        ours, theirs = bench.interleave(
            lambda: tracer(spec, times),
            lambda: bench.time(bench.spinney, "run", "--tracer=none", spec, times=times),
            rounds=3 * bench.rounds,
        )
        row(workload, ours, "no tracing", theirs, most)

    empty = bench.spec("empty", ["/bin/true"])
    bwrap = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "/bin/true"]
    ours, theirs = bench.interleave(
        lambda: traced(empty, 200), lambda: bench.time(*bwrap, times=200)
    )
    row("Empty action, network blocked", ours, "`bwrap --unshare-all`", theirs, 1.0)
    against_no_tracing("A C++ compile", cpp_compile(bench), 1, 1.02)

    headers = header_search(bench)
    against_no_tracing("gcc, 300 linked headers, 21 `-I`", headers, 10, 1.2)
    against_no_tracing("The same, with seccomp", headers, 10, 2.5, under_seccomp)
