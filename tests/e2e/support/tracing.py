"""Reads the Trace out of a Record, and compares it with what the programs in traced/ planned."""

import contextlib
import errno
import os
import re
import subprocess
from collections import defaultdict, namedtuple
from pathlib import Path

from harness import CHECKOUT, SPINNEY

OPERATIONS = [
    "READ",
    "EXEC",
    "STAT",
    "READLINK",
    "LIST",
    "WRITE",
    "MKDIR",
    "CREATE",
    "REMOVE",
    "CHANGE",
    "CONNECT",
    "BIND",
]
TYPES = ["UNKNOWN", "FILE", "FOLDER", "LINK", "SPECIAL"]

Process = namedtuple("Process", "parent pid program args forked")
Access = namedtuple(
    "Access",
    "process operation requested resolved error type no_follow other address call created bound"
    " truncated",
)


def fields(message):
    """The values of each field of a protobuf message that has only numbers and bytes."""
    found, position = defaultdict(list), 0

    def number():
        nonlocal position
        value = shift = 0
        while True:
            byte, position = message[position], position + 1
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    while position < len(message):
        key, value = number(), number()
        if key & 7 == 2:
            value, position = message[position : position + value], position + value
        found[key >> 3].append(value)
    return found


def text(message, field):
    return os.fsdecode(b"".join(message[field]))


class Trace:
    """In an access, `resolved` is never empty for a path."""

    def __init__(self, record):
        message = fields(subprocess.check_output(["zstd", "-dc"], input=record))
        trace = fields(message[10][0])
        self.exec_root = text(fields(message[7][0]), 5)
        self.tracer, self.reason = text(trace, 1), text(trace, 2)
        self.gaps = {text(gap, 1): sum(gap[2]) for gap in map(fields, trace[3])}
        self.processes = [self.process(fields(each)) for each in trace[4]]
        self.leftovers = [
            (sum(each[1]), text(each, 2), list(map(os.fsdecode, each[3])))
            for each in map(fields, trace[7])
        ]
        self.refused_calls = [text(each, 2) for each in map(fields, trace[8])]
        self.encoded_accesses = trace[5]

    @staticmethod
    def process(p):
        parent = sum(p[1]) >> 1 ^ -(sum(p[1]) & 1)
        return Process(parent, sum(p[2]), text(p, 3), list(map(os.fsdecode, p[4])), any(p[5]))

    @property
    def accesses(self):
        return [
            Access(
                process=self.processes[sum(a[1])],
                operation=OPERATIONS[sum(a[2])],
                requested=text(a, 3),
                resolved=text(a, 4) or text(a, 3),
                error=sum(a[5]),
                type=TYPES[sum(a[6])],
                no_follow=any(a[7]),
                other=text(a, 8),
                address=text(a, 9),
                call=text(a, 10),
                created=any(a[11]),
                bound=text(a, 12),
                truncated=any(a[13]),
            )
            for a in map(fields, self.encoded_accesses)
        ]

    def of(self, name):
        """The accesses whose requested path ends in `name`."""
        return [access for access in self.accesses if access.requested.endswith("/" + name)]


def build_programs(folder):
    """Compiles the programs in traced/, statically, and returns their paths by name."""
    programs = {}
    for source in (CHECKOUT / "tests/e2e/tracers/traced").glob("*.c"):
        programs[source.stem] = folder / source.stem
        flags = ["-static", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
        subprocess.run(["gcc", *flags, source, "-luring", "-o", folder / source.stem], check=True)
    return programs


@contextlib.contextmanager
def service(socket, *flags, before=()):
    """Runs `spinney tracer` until the block ends."""
    command = [*before, SPINNEY, "tracer", "--socket", socket, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
        finally:
            process.terminate()


def traced(project, command, *flags, inputs=(), **fields):
    """Runs a bash command as an action. Returns the Result, with the Trace as `trace`."""
    record = project.root / "record"
    result = project.run(command, inputs, flags=["--record", record, *flags], **fields)
    assert record.exists(), result.stderr
    result.trace = Trace(record.read_bytes())
    return result


EVERY_CALL = "{0} prepare && {0} way && echo && {0} absent"


def check_every_call(output, trace):
    table = (CHECKOUT / "bpf/syscall_table.h").read_text()
    rows = {
        ("io_uring_" if kind == "URING" else "") + name
        for kind, name in re.findall(r"^(CALL|LEGACY|URING)\((\w+),", table, re.M)
        if (kind != "URING" or trace.tracer == "ebpf")
        and (kind != "LEGACY" or os.uname().machine == "x86_64")
    }
    seen = {(a.call, a.operation, a.resolved): a for a in trace.accesses}
    assert not trace.gaps
    for folder, lines in zip(("real", "absent"), output.split("\n\n"), strict=True):
        planned = [line.split() for line in lines.splitlines()]
        assert {call for call, *_ in planned} == rows - {"lseek", "listen", "open_by_handle_at"}
        for call, operation, error, name in planned:
            if int(error) in (errno.ENOSYS, errno.EBADF):  # No such call, or nothing was opened.
                continue
            access = seen[call, operation, f"{trace.exec_root}/{folder}/{name}"]
            if trace.tracer == "ebpf" or int(error) in (0, errno.ENOENT, errno.ECONNREFUSED):
                assert access.error == int(error), access


def check_wandering(output, trace):
    lines = [line.split() for line in output.splitlines()]
    forks = {(int(pid), int(parent)) for call, pid, parent, *_ in lines if call == "fork"}
    assert forks and forks <= {(p.pid, trace.processes[p.parent].pid) for p in trace.processes}
    assert not trace.gaps

    steps = [line for line in lines if line[0] != "fork"]
    calls = {call for call, *_ in steps}
    seen = defaultdict(set)
    for a in trace.accesses:
        wandering = a.process.program.endswith("wander")
        if wandering and a.call in calls and (a.call, a.operation) != ("renameat2", "CREATE"):
            seen[a.call, a.process.pid, bool(a.error), a.requested].add(a.resolved)
    planned = defaultdict(set)
    for call, pid, error, requested, resolved in steps:
        planned[call, int(pid), error != "0", requested].add(resolved)
    assert len(planned) > 100 and set(seen) == set(planned), set(seen) ^ set(planned)
    for key, resolved in planned.items():
        assert seen[key] == resolved or ("?" in resolved and seen[key] >= resolved - {"?"}), (
            key,
            seen[key],
            resolved,
        )


# SECRET is a folder outside the execroot. The action reaches it only through its own mounts.
NESTED = """
mkdir bound own
unshare -Urmpf sh -ec '
    mount -o bind SECRET bound; mount -t tmpfs own own; ln -s ../bound/linked own/link
    cat bound/read; test -e bound/probed; test -e own/link; ! test -e bound/absent'
"""


def check_nested(trace, secret):
    assert not trace.gaps
    for name in ("read", "probed", "absent"):
        assert {a.resolved for a in trace.of(name)} == {f"{secret}/{name}"}
    made, probed = trace.of("link")[-2:]
    assert re.fullmatch(r"/proc/\d+/root/.*/own/link", made.resolved)
    assert Path(probed.resolved) == Path(secret, "linked")


# The ways of traced/signalled.c.
SIGNALLED = [
    *("files", "threads", "inherited", "spawns", "sockets"),
    *("blocked-open", "blocked-connect", "blocked-read"),
    *("ignored-in-wait", "ignored-in-write", "stops", "attaches", "after-debugger", "thread-execs"),
]
