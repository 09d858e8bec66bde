"""Watching changes nothing: not what signals do, nor what debuggers can."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
import tracing
from harness import SPINNEY, wait_until
from tracing import traced

PATIENCE = {"timeoutMillis": 120_000}
JOBS = """
found=0; i=0
while [ $i -lt 300 ]; do
    true & [ -f /etc/passwd ] && [ -f /etc/passwd ] && found=$((found + 1)); i=$((i + 1))
done
wait; echo $found
"""
UNTIL_INTERRUPTED = """
import os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
try:
    while True:
        os.stat("/etc/passwd")
except InterruptedError:
    signal.setitimer(signal.ITIMER_REAL, 0)
    print("interrupted")
"""
LEAKS = """
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
static void handle(int number) {}
static void *idle(void *unused) { for (;;) pause(); }
int main(int count, char **arguments)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = handle}, NULL);
    pthread_create(&(pthread_t){0}, NULL, idle, NULL);
    for (int i = 0; i < 10 * (count - 1); i++)
        arguments[0] = malloc(100);
}
"""


def only_child(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


@pytest.fixture
def seccomp(unprivileged):
    def run_command(command, *flags):
        return traced(unprivileged, command, "--tracer=seccomp", *flags, **PATIENCE)

    return run_command


@pytest.mark.parametrize("way", tracing.SIGNALLED)
def test_signals_do_what_they_do_without_a_tracer(seccomp, programs, scratch, way):
    subprocess.run([programs["signalled"], way], cwd=scratch, check=True)
    result = seccomp(f"{programs['signalled']} {way}")
    assert (result.status, result.trace.gaps) == (0, {}), result.stderr


@pytest.mark.parametrize("backend", ["--backend=namespaces", "--backend=landlock"])
def test_a_shells_background_jobs_fail_none_of_its_probes(seccomp, backend):
    result = seccomp(f"dash -c '{JOBS}'", backend)
    assert (result.stdout, result.trace.gaps) == ("300\n", {})


def test_that_holds_in_a_sandbox_within_the_sandbox(seccomp):
    result = seccomp(f"{SPINNEY} exec --tracer=none -- dash -c '{JOBS}'")
    assert (result.stdout, result.trace.gaps) == ("300\n", {})


def test_leak_sanitizer_passes_a_sound_program_and_fails_a_leak(run, shared_scratch):
    program = shared_scratch / "leaks"
    if not program.exists():
        compiler = ["gcc", "-fsanitize=address", "-xc", "-", "-o", program]
        subprocess.run(compiler, input=LEAKS, text=True, check=True)
    assert not run(str(program), **PATIENCE).trace.gaps
    assert "detected memory leaks" in run(f"{program} leak", status=1, **PATIENCE).stderr


def test_gdb_runs_a_program_whose_reads_are_still_seen(run, unprivileged):
    unprivileged.write({"secret": "told\n"})
    steps = "-ex 'catch syscall exit_group' -ex run -ex continue"
    gdb = f"gdb -q -nx -batch -iex 'set debuginfod enabled off' {steps}"
    result = run(f"{gdb} --args /bin/cat {unprivileged.workspace}/secret", **PATIENCE)
    assert "told\n" in result.stdout and "exited normally" in result.stdout
    assert ("undeclared-read", "secret") in result.findings()


def test_strace_attaches_to_a_running_shell_in_another_pid_namespace(run):
    script = """
        strace -qq -e trace=chdir -o log -p $$ &
        until grep -q "^TracerPid:.$!" /proc/$$/status; do :; done
        cd /usr; kill $!; wait"""
    result = run(f"unshare -Urpf --mount-proc bash -c '{script}'; cat log", **PATIENCE)
    assert 'chdir("/usr")' in result.stdout


def test_a_debugger_attaches_to_a_process_that_keeps_installing_handlers(seccomp, programs):
    result = seccomp(f"{programs['signalled']} attaches-to-busy")
    assert result.status == 0, result.stderr


def test_a_call_that_fails_under_strace_is_never_called_clean(seccomp, unprivileged):
    unprivileged.write({"interrupted.py": UNTIL_INTERRUPTED})
    result = seccomp(f"strace -qq -o /dev/null python3 -I {unprivileged.workspace}/interrupted.py")
    assert (result.stdout, set(result.trace.gaps)) == ("interrupted\n", {"interrupted-call"})


def test_a_stop_that_was_continued_while_spinney_was_stopped_too_is_dropped(unprivileged):
    script = "trap 'echo stopping' TSTP; echo ready; read line; echo done"
    command = ["exec", "--tracer=seccomp", "--", "dash", "-c", script]
    with unprivileged.start(*command, stdin=subprocess.PIPE) as spinney:
        assert spinney.stdout.readline() == "ready\n"
        shell = only_child(only_child(spinney.pid))
        spinney.send_signal(signal.SIGSTOP)
        wait_until(lambda: state(spinney.pid) == "T")
        os.kill(shell, signal.SIGTSTP)
        wait_until(lambda: state(shell) == "t")
        os.kill(shell, signal.SIGCONT)
        spinney.send_signal(signal.SIGCONT)
        assert spinney.communicate("line\n")[0] == "done\n"


def test_a_storm_of_signals_does_not_hold_up_the_timeout(unprivileged):
    storm = "dash -c 'trap : USR1; while :; do kill -USR1 $$; done' &"
    command = f"for i in {{1..80}}; do {storm} done; wait"
    assert unprivileged.run(command, flags=["--tracer=seccomp"], timeoutMillis=700).status == 124
