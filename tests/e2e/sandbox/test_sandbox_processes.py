"""What the command cannot do to its caller, and what is left when somebody is killed."""

import os
import pty
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from harness import NOBODY, SPINNEY, needs_root, processes_with, wait_until

FAKEROOT = {"requires-fakeroot": ""}
BACKENDS = pytest.mark.parametrize("backend", ["--backend=namespaces", "--backend=landlock"])


def sleeper(project):
    """A command that starts a daemon and says so. Both have the test's folder in their name."""
    name = f"{project.root}-sleeper"
    nap = f"exec -a {name} sleep 1000"
    return name, f"(setsid bash -c '{nap}' &); echo started; {nap}"


@BACKENDS
def test_only_the_standard_streams_reach_the_command(project, backend):
    with open(project.root / "secret", "w") as secret:
        spec = project.spec("ls /proc/$$/fd; readlink /proc/$PPID/fd/* /proc/$PPID/cwd; true")
        result = project.spinney("run", spec, backend, pass_fds=[secret.fileno()])
    assert result.stdout.split() == ["0", "1", "2"]


def capabilities(result):
    status = dict(line.split(":\t") for line in result.stdout.splitlines())
    assert status.pop("NoNewPrivs") == "1"
    return {int(value, 16) for value in status.values()}


SHOW_CAPABILITIES = "grep -E '^(Cap|NoNewPrivs)' /proc/self/status"


@needs_root
@pytest.mark.parametrize("flag", ["--profile=read-only", "--backend=landlock"])
def test_root_has_no_capabilities_where_linux_sandbox_is_not_the_model(project, flag):
    assert capabilities(project.run(SHOW_CAPABILITIES, flags=[flag])) == {0}


def test_an_ordinary_user_has_no_capabilities(unprivileged):
    assert capabilities(unprivileged.run(f"{SHOW_CAPABILITIES} | grep -v CapBnd")) == {0}


@needs_root
def test_a_program_with_file_capabilities_runs_and_gains_none(unprivileged, shared_scratch):
    program = shutil.copy("/usr/bin/grep", shared_scratch)
    revision_2_effective, net_raw = 0x02000001, 1 << 13
    granted = struct.pack("<5I", revision_2_effective, net_raw, 0, 0, 0)
    os.setxattr(program, "security.capability", granted)
    result = unprivileged.run(f"{program} CapEff /proc/self/status")
    assert result.stdout.split() == ["CapEff:", "0" * 16]


@pytest.mark.parametrize("who", ["project", "unprivileged"])
@pytest.mark.parametrize("tags", [{}, FAKEROOT])
def test_no_mount_can_be_undone(who, tags, request):
    project = request.getfixturevalue(who)
    project.write({"~/hidden/secret": "secret"})
    attempts = f"""
        mount -n -o remount,bind,rw /; unshare -Urm mount -n -o remount,bind,rw /
        mkdir m; mount -n --rbind {project.root} m; mount -n -o remount,bind,rw m; touch m/x
        umount -nl ~/hidden; cat ~/hidden/secret
        nsenter -t 1 -m true && echo entered; readlink /proc/1/fd/*
        touch {project.root}/x"""
    result = project.run(attempts, flags=["--hide", project.home / "hidden"], executionInfo=tags)
    assert (result.status, result.stdout) == (1, "") and not (project.root / "x").exists()


@needs_root
@BACKENDS
def test_unconfined_root_can_give_a_file_away(project, backend):
    command = "touch f && chown 12:34 f && chmod 0 f && cat f"
    result = project.spinney("exec", "--profile=unconfined", backend, "--", "sh", "-c", command)
    given = (project.workspace / "f").stat()
    assert (result.status, given.st_uid, given.st_gid) == (0, 12, 34)


@pytest.mark.parametrize("tracer", ["--tracer=auto", "--tracer=seccomp"])
def test_output_to_a_file_can_be_synced_and_is_still_diagnosed(project, tracer):
    log, record = project.root / "log", project.root / "record"
    log.write_text("earlier\n")
    spec = project.spec("echo one; echo two >> /dev/stdout; sync /dev/fd/1 && exit 3")
    with log.open("a") as output:
        result = project.spinney("run", spec, tracer, "--record", record, stdout=output)
    assert (result.status, log.read_text()) == (3, "earlier\none\ntwo\n")
    explained = project.spinney("explain", record).stdout
    assert "  two\n" in explained and "earlier" not in explained
    assert str(log) not in project.spinney("explain", record, "--accesses").stdout


def test_the_command_is_pid_2_with_default_signals(project):
    spec = project.spec("echo $$; umask; grep -E '^Sig(Ign|Blk)' /proc/self/status")
    result = project.spinney("run", spec, before=["bash", "-c", "trap '' USR1; umask 77; $@", "-"])
    assert result.stdout.split() == ["2", "0022", "SigBlk:", "0" * 16, "SigIgn:", "0" * 16]


@pytest.mark.parametrize("verb", ["run", "exec"])
def test_the_command_cannot_type_into_the_callers_terminal(project, verb):
    # EIO is the kernel's own refusal, where TIOCSTI is switched off. EPERM is Spinney's.
    script = (
        "import fcntl, termios\n"
        "try: fcntl.ioctl(0, termios.TIOCSTI, b'x')\n"
        "except OSError as error: print(error.errno)"
    )
    command = ["/usr/bin/python3", "-c", script]
    arguments = [project.spec("", args=command)] if verb == "run" else ["--", *command]
    master, slave = pty.openpty()
    result = project.spinney(verb, *arguments, stdin=slave, before=["setsid", "--wait", "--ctty"])
    os.close(master)
    os.close(slave)
    assert result.stdout == "1\n"


@BACKENDS
def test_a_daemon_neither_delays_the_exit_nor_survives_it(project, backend):
    name, command = sleeper(project)
    assert project.run(command.rpartition(";")[0], flags=[backend]).stdout == "started\n"
    assert processes_with(name) == []


@BACKENDS
@pytest.mark.parametrize("victim", ["spinney", "parent"])
def test_a_kill_leaves_no_process_and_the_next_run_sweeps_up(project, backend, victim):
    name, command = sleeper(project)
    parent = ["bash", "-c", '"$@"; true', "-"] if victim == "parent" else []
    spec = project.spec(command)
    with project.start("run", spec, backend, before=parent) as process:
        assert process.stdout.readline() == "started\n"
        process.kill()
        wait_until(lambda: not processes_with(name) and not processes_with(str(spec)))
    assert project.run("true").status == 0
    assert project.leftovers() == []


@BACKENDS
@pytest.mark.parametrize("tracer", ["--tracer=none", "--tracer=seccomp"])
def test_killing_init_leaves_no_process(project, backend, tracer):
    name, command = sleeper(project)
    with project.start("run", project.spec(command), backend, tracer) as process:
        assert process.stdout.readline() == "started\n"
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        os.kill(int(children), signal.SIGKILL)
        assert process.wait() == 125
    assert processes_with(name) == []


def test_a_signal_is_passed_on_and_a_second_one_kills(project):
    spec = project.spec("trap 'echo caught' TERM; echo ready; while :; do sleep 0.05; done")
    with project.start("run", spec) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert process.stdout.readline() == "caught\n"
        process.terminate()
        assert process.wait() == 128 + signal.SIGKILL
    assert project.leftovers() == []


def test_a_reader_that_stalls_does_not_hold_up_the_timeout(project):
    name = f"{project.root}-writer"
    spec = project.spec(f"exec -a {name} yes", timeoutMillis=500)
    with project.start("run", spec) as process:
        process.stdout.readline()
        wait_until(lambda: not processes_with(name))
        process.stdout.read()
        assert process.wait() == 124


def test_a_signal_ends_the_wait_for_a_reader_that_stalls(project):
    # More than the reader's pipe holds, and less than that and the command's own together.
    spec = project.spec("head -c 100000 /dev/zero; echo written >&2")
    with project.start("run", spec) as process:
        assert process.stderr.readline() == "written\n"
        wait_until(lambda: process.terminate() or process.poll() is not None)
    assert project.leftovers() == []


def test_it_works_with_sigchld_ignored_and_no_standard_streams(project):
    launcher = (
        "import os, signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN);"
        "os.closerange(0, 3); os.execv(sys.argv[1], sys.argv[1:])"
    )
    spec = project.spec("echo lost; echo kept > out; exit 9", outputs=["out"])
    assert project.spinney("run", spec, before=[sys.executable, "-c", launcher]).status == 9
    assert (project.exec_root / "out").read_text() == "kept\n"


def test_it_works_while_being_stopped_and_continued(project):
    spec = project.spec("for i in $(seq 200); do /bin/true; done; echo done")
    with project.start("run", spec, stderr=subprocess.STDOUT) as process:
        while process.poll() is None:
            process.send_signal(signal.SIGSTOP)
            process.send_signal(signal.SIGCONT)
        assert (process.returncode, process.stdout.read()) == (0, "done\n")


@pytest.mark.parametrize("who", ["project", "unprivileged"])
def test_it_works_within_itself(who, request):
    project = request.getfixturevalue(who)
    inner = '{"args": ["echo", "nested"], "executionInfo": {"block-network": ""}}'
    result = project.run(f"echo '{inner}' | {SPINNEY} run --tracer=none -")
    assert (result.status, result.stdout) == (0, "nested\n"), result.stderr


def test_no_zombie_is_left_in_a_container_whose_pid_1_does_not_reap(project):
    # Every orphan becomes a child of process 1, whether it has ended yet or not.
    first = (
        "import os, subprocess, sys; subprocess.run(sys.argv[1:], check=True)\n"
        "try: print(os.wait())\n"
        "except ChildProcessError: print('no orphan')"
    )
    container = ["unshare", "-Urpf", "--mount-proc", sys.executable, "-c", first]
    result = project.spinney("run", project.spec("true"), before=container)
    assert result.stdout == "no orphan\n", result.stderr


@needs_root
def test_it_refuses_to_run_setuid(project):
    # As after exec of a setuid file: the real user differs from the effective one.
    setuid = ["setpriv", f"--ruid={NOBODY}", "--euid=0"]
    result = project.spinney("run", project.spec("echo ran"), before=setuid)
    assert (result.status, result.stdout) == (125, "") and "setuid" in result.stderr
