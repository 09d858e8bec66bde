"""The static program for remote workers, started as an executor would start it."""

import os
import shutil
import signal
import subprocess

import pytest
from harness import SPINNEY, own_mounts

PROGRAM, TRACE = "bazel-out/.spinney/spinney", "bazel-out/.spinney/trace"


@pytest.fixture
def root(scratch):
    """An input root that has the program."""
    (program := scratch / "root" / PROGRAM).parent.mkdir(parents=True)
    program.write_bytes(subprocess.check_output([SPINNEY, "strategy", "remote"]))
    program.chmod(0o755)
    return scratch / "root"


def run(root, *command, before=(), **options):
    words = [*before, PROGRAM, TRACE, "out", "--", *command]
    return subprocess.run(words, cwd=root, capture_output=True, text=True, check=False, **options)


def trace_of(root):
    return subprocess.check_output(["zstd", "-dc", root / TRACE])


def test_the_command_keeps_its_environment_streams_umask_and_status(root):
    script = "env; umask; pwd; cat; echo error >&2; exit 7"
    options = {
        "env": {"A": "b", "LD_LIBRARY_PATH": "/x", "TMPDIR": "/y"},
        "input": "in",
        "umask": 0o27,
    }
    traced = run(root, "/bin/sh", "-c", script, **options)
    plain = subprocess.run(
        ["/bin/sh", "-c", script], cwd=root, capture_output=True, text=True, check=False, **options
    )
    assert (traced.returncode, traced.stdout, traced.stderr) == (7, plain.stdout, plain.stderr)


def test_it_ends_as_the_command_did(root):
    assert run(root, "sh", "-c", "kill -SEGV $$").returncode == -signal.SIGSEGV
    absent = run(root, "no-such-program")
    assert absent.returncode == 127 and "no-such-program" in absent.stderr


def test_it_is_away_while_the_command_runs_and_back_afterwards(root):
    before = (root / PROGRAM).read_bytes()
    assert run(root, "find", ".").stdout == ".\n./bazel-out\n"
    assert (root / PROGRAM).read_bytes() == before
    assert run(root, "true").returncode == 0


def test_a_trace_that_cannot_be_written_fails_nothing(root):
    result = run(root, "mkdir", "-p", f"{TRACE}/in-the-way")
    assert (result.returncode, result.stderr) == (0, "")


def test_it_traces_in_a_root_that_has_no_c_library_and_no_tmp(root):
    shutil.copy(shutil.which("busybox"), root.parent / "busybox")
    (root.parent / "proc").mkdir()
    before = [
        *own_mounts(f"mount --rbind /proc {root.parent}/proc"),
        "unshare",
        f"--root={root.parent}",
        "--wd=/root",
    ]
    result = run(root, "/busybox", "sh", "-c", "[ -e sought ] || echo absent", before=before)
    assert (result.returncode, result.stdout) == (0, "absent\n"), result.stderr
    assert b"/root/sought" in trace_of(root)


def test_the_command_runs_once_where_nothing_can_be_traced(root):
    result = run(root, "sh", "-c", "echo ran", before=own_mounts("mount -t tmpfs none /proc"))
    assert (result.returncode, result.stdout, result.stderr) == (0, "ran\n", "")
    assert b"not-traced" in trace_of(root)


def test_a_childs_arguments_do_not_leave_the_worker(root):
    (root / "token").write_text("hunter2hunter2")
    run(root, "sh", "-c", "/bin/true --password=$(cat token) $(cat token)")
    assert b"/bin/true" in trace_of(root) and b"hunter2" not in trace_of(root)


def test_the_trace_does_not_grow_with_inputs_that_were_not_read(root):
    for number in range(50_000):
        if number % 1000 == 0:
            (folder := root / str(number)).mkdir()
            (first := folder / "first").touch()
        os.link(first, folder / str(number))
    assert run(root, "sh", "-c", "cat 0/1 7000/7001 > out").returncode == 0
    assert (root / TRACE).stat().st_size < 20_000
