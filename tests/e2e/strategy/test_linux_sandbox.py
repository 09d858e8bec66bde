"""`spinney linux-sandbox` beside Bazel's own program, flag by flag."""

import os
import pty
import re
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from harness import SPINNEY, wait_until

from bazel import linux_sandbox_of_newest

OURS = (SPINNEY, "linux-sandbox")
HOST = [word for name in ("/bin", "/lib", "/lib64", "/usr") for word in ("-M", name)]
TRY = 'try() { if (echo x > "$1") 2> /dev/null; then echo writable; else echo read-only; fi; }; '
LOOPBACK = (
    f'{sys.executable} -c \'import socket; s = socket.create_server(("127.0.0.1", 0));'
    "socket.create_connection(s.getsockname())' 2> /dev/null && echo up || echo down"
)
RAW_SOCKET = f"{sys.executable} -c 'import socket as s; s.socket(s.AF_INET, s.SOCK_RAW, 1)'"

# Flags, a bash command, and the status and output of both programs. {d} is the test's folder.
SAME = {
    "status": ("", "echo out; exit 7", 7, "out\n"),
    "signal": ("", "kill -SEGV $$", 139, ""),
    "pid and group": ("", "echo $$ $(cut -d' ' -f5 /proc/$$/stat)", 0, "2 2\n"),
    "umask": ("", "umask", 0, "0022\n"),
    "default signals": ("", "grep SigIgn /proc/self/status", 0, "SigIgn:\t" + "0" * 16 + "\n"),
    "environment": ("", "echo $GREETING ${{TMPDIR-unset}}", 0, "hello unset\n"),
    "read-only host": ("", "try {d}/a/f; try /tmp/f; try /dev/shm/f", 0, "read-only\n" * 3),
    "current folder": ("", "pwd; try f", 0, "{d}/work\nwritable\n"),
    "-W": ("-W {d}/a", "pwd; try f; try {d}/work/f", 0, "{d}/a\nwritable\nread-only\n"),
    "-w": ("-w {d}/a", "try {d}/a/f; try {d}/b/f", 0, "writable\nread-only\n"),
    "-w file": ("-w {d}/a/in", "try {d}/a/in; try {d}/a/f", 0, "writable\nread-only\n"),
    "-e": ("-e {d}/a", "ls {d}/a; try {d}/a/f; stat -fc %T {d}/a", 0, "writable\ntmpfs\n"),
    "-M": ("-M {d}/a", "ls {d}/a; try {d}/a/f", 0, "in\nread-only\n"),
    "-M -m": ("-M {d}/a -m {d}/b", "ls {d}/b; try {d}/b/f", 0, "in\nread-only\n"),
    "-M -m -w": ("-M {d}/a -m {d}/b -w {d}/b", "try {d}/b/f; ls {d}/a", 0, "writable\nf\nin\n"),
    "-M on /tmp": ("-M {d}/a -m /tmp", "ls /tmp; try /tmp/f", 0, "in\nread-only\n"),
    "-M in order": (
        "-M {d}/a -m {d}/work/sub -M {d}/work -m /tmp -w /tmp -W {d}/b",
        "ls /tmp/sub; try /tmp/f; try /tmp/sub/f",
        0,
        "in\nwritable\nread-only\n",
    ),
    "-T": ("-T 1", "trap 'exit 3' TERM; sleep 100 & wait", 137, ""),
    "-T -t": ("-T 1 -t 50", "sleep 100", 143, ""),
    "-T -t trapped": ("-T1 -t50", "trap 'exit 3' TERM; sleep 100 & wait", 3, ""),
    "-T -t ignored": ("-T 1 -t 1", "trap '' TERM; sleep 100", 137, ""),
    "-T 0": ("-T 0", "echo done", 0, "done\n"),
    "-H": ("-H", "cat /proc/sys/kernel/hostname", 0, "localhost\n"),
    "no -H": ("", "cat /proc/sys/kernel/hostname", 0, socket.gethostname() + "\n"),
    "-R": ("-R", "id -u; id -g", 0, "0\n0\n"),
    "-U": ("-U", "id -u; id -g", 0, "65534\n65534\n"),
    "-P": ("-P", f"id -gn; {sys.executable} -c 'import os; os.openpty()'", 0, "tty\n"),
    "-N": ("-N", f"ls /sys/class/net | grep -x lo; {LOOPBACK}", 0, "lo\nup\n"),
    "-n": ("-n", LOOPBACK, 0, "down\n"),
    "-N -R": ("-NR", RAW_SOCKET, 0, ""),
    "-p": ("-p", "echo done", 0, "done\n"),
    "-D": ("-D {d}/debug", "ls /proc/self/fd", 0, "0\n1\n2\n3\n"),
    "-h": (
        "-h {d}/work -W {d}/work/sub -M {d}/a -m /data " + " ".join(HOST),
        "pwd; ls /data; try f; try /tmp/f; test -e {d} || echo gone; head -c1 /dev/zero | wc -c",
        0,
        "/sub\nin\nwritable\nwritable\ngone\n1\n",
    ),
    "-h -w": (
        "-h {d}/work -W {d}/work/sub -w {d}/b -M {d}/a -w {d}/a " + " ".join(HOST),
        "try {d}/a/f; test -e {d}/b || echo gone",
        0,
        "writable\ngone\n",
    ),
    "@FILE": ("@{d}/arguments", "id -u; cat /proc/sys/kernel/hostname", 0, "65534\nlocalhost\n"),
}

REFUSED = {
    "unknown flag": ("-Z", "-Z"),
    "relative -W": ("-W work", "absolute"),
    "relative -w": ("-w work", "absolute"),
    "relative -M": ("-M work", "absolute"),
    "-W twice": ("-W {d}/a -W {d}/b", "twice"),
    "-l twice": ("-l {d}/x -l {d}/y", "twice"),
    "-m alone": ("-m {d}/a", "follow -M"),
    "-m later": ("-M {d}/a -H -m {d}/b", "follow -M"),
    "-T negative": ("-T -1", "seconds"),
    "-t word": ("-t soon", "seconds"),
    "-n -N": ("-n -N", "only one"),
    "-R -U": ("-R -U", "only one"),
    "-W outside -h": ("-h {d}/a -W {d}/b", "within"),
    "absent -W": ("-W {d}/absent", "absent"),
    "absent -w": ("-w {d}/absent", "absent"),
    "absent -M": ("-M {d}/absent -m {d}/a", "absent"),
    "absent -e": ("-e {d}/absent", "absent"),
    "absent -C": ("-C {d}/absent", "absent"),
    "absent @FILE": ("@{d}/absent", "absent"),
}


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    return (linux_sandbox_of_newest(tmp_path_factory.mktemp("bazel")),)


@pytest.fixture(params=["bazel", "spinney"])
def program(request, theirs):
    return theirs if request.param == "bazel" else OURS


@pytest.fixture
def folder(scratch):
    for name in ("work/sub", "a", "b"):
        (scratch / name).mkdir(parents=True)
    (scratch / "a/in").write_text("text\n")
    (scratch / "arguments").write_text(f"-U\n\n@{scratch}/more\n")
    (scratch / "more").write_text("-H")
    return scratch


def start(program, folder, flags, command, **options):
    words = [*program, *flags.format(d=folder).split(), "--"]
    defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [*words, "/bin/bash", "-c", TRY + command.format(d=folder)],
        cwd=folder / "work",
        env={"PATH": "/usr/bin:/bin", "GREETING": "hello"},
        text=True,
        umask=0o077,
        **defaults | options,
    )


def call(program, folder, flags, command):
    with start(program, folder, flags, command) as process:
        stdout, stderr = process.communicate(timeout=60)
    return process.returncode, stdout, stderr


@pytest.mark.parametrize("case", SAME)
def test_both_programs_do_the_same(program, folder, case):
    flags, command, status, output = SAME[case]
    result = call(program, folder, flags, command)
    assert result[:2] == (status, output.format(d=folder)), result[2]


@pytest.mark.parametrize("case", REFUSED)
def test_both_programs_refuse_with_status_1(theirs, folder, case):
    flags, cause = REFUSED[case]
    assert call(theirs, folder, flags, "echo ran")[:2] == (1, "")
    status, stdout, stderr = call(OURS, folder, flags, "echo ran")
    assert (status, stdout) == (1, "")
    assert cause in stderr


@pytest.mark.parametrize("words", [[], ["--"], ["-T"], ["--", "/absent"], ["--", "/etc/passwd"]])
def test_no_command_or_one_that_cannot_start_gives_1(program, folder, words):
    result = subprocess.run([*program, *words], cwd=folder, capture_output=True, check=False)
    assert (result.returncode, bool(result.stderr)) == (1, True)


def test_arguments_after_the_dashes_are_left_alone(program, folder):
    words = [*program, "--", "echo", "@arguments", "-H", "--"]
    assert subprocess.check_output(words, cwd=folder) == b"@arguments -H --\n"


def test_streams_go_to_files_that_are_truncated(program, folder):
    for name in ("out", "err"):
        (folder / name).write_text("an earlier and longer text\n")
    result = call(program, folder, "-l {d}/out -L {d}/err", "echo 1; echo 2 >&2")
    assert result == (0, "", "")
    assert [(folder / name).read_text() for name in ("out", "err")] == ["1\n", "2\n"]


def test_the_debug_log_stays_out_of_the_streams(program, folder):
    assert call(program, folder, "-D {d}/debug -w {d}/a", "true") == (0, "", "")
    assert f"{folder}/a" in (folder / "debug").read_text()


def test_statistics_count_the_commands_memory(program, folder):
    command = f"{sys.executable} -c 'b = b\"x\" * (64 << 20)'; exit 5"
    assert call(program, folder, "-S {d}/stats", command)[0] == 5
    text = subprocess.check_output(
        ["protoc", "--decode_raw"], input=(folder / "stats").read_bytes()
    )
    first, *lines, _ = text.decode().splitlines()
    fields = dict(line.strip().split(": ") for line in lines)
    assert first == "1 {"
    assert 64 << 10 < int(fields["5"]) < 256 << 10


def heeds(pid, number):
    masks = re.findall(r"Sig(?:Cgt|Blk):\s+(\w+)", Path(f"/proc/{pid}/status").read_text())
    return any(int(mask, 16) >> (number - 1) & 1 for mask in masks)


def await_handlers(pid, number):
    """Bazel's program and its process 1 set their handlers only after starting their child."""
    (init,) = wait_until(lambda: Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
    wait_until(lambda: heeds(pid, number) and heeds(init, signal.SIGTERM))


@pytest.mark.parametrize(
    ("flags", "signals", "status"),
    [
        ("-t 50", [signal.SIGTERM], 3),
        ("-t 50 -i", [signal.SIGINT], 3),
        ("", [signal.SIGTERM], 137),
        ("-t 50", [signal.SIGTERM, signal.SIGTERM], 137),
    ],
)
def test_signals_are_passed_on_and_a_second_one_kills(program, folder, flags, signals, status):
    action = "exit 3" if len(signals) == 1 else "echo heard"
    command = f"trap '{action}' TERM; echo ready; while :; do sleep 100 & wait; done"
    with start(program, folder, flags, command) as process:
        for number in signals:
            assert process.stdout.readline()
            await_handlers(process.pid, number)
            process.send_signal(number)
        assert process.wait(timeout=40) == status


def test_a_persistent_worker_outlives_its_thread_and_answers(program, folder):
    started = []

    def launch():
        started.append(start(program, folder, "-p", "echo ready; cat", stdin=subprocess.PIPE))
        started[0].stdout.readline()

    thread = threading.Thread(target=launch)
    thread.start()
    thread.join()
    wait_until(lambda: not Path(f"/proc/self/task/{thread.native_id}").exists())
    with started[0] as worker:
        assert worker.communicate("request\n", timeout=60)[0] == "request\n"
        assert worker.returncode == 0


def test_the_command_gets_the_terminal(program, folder):
    command = 'read -ra s < /proc/$$/stat; [[ ${s[4]} == "${s[7]}" ]]'
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(folder)
        os.execv(program[0], [*program, "--", "/bin/bash", "-c", command])
    assert os.waitpid(pid, 0)[1] == 0
    os.close(terminal)


def test_it_answers_to_the_name_of_bazels_program(folder):
    (folder / "linux-sandbox").symlink_to(SPINNEY)
    assert call([folder / "linux-sandbox"], folder, "-U", "id -u")[:2] == (0, "65534\n")


@pytest.mark.parametrize(
    ("flags", "command", "output"),
    [
        ("-w {d}/a/", "try {d}/a/f", "writable\n"),
        ("-w {d}/link", "try {d}/link/f", "writable\n"),
        ("-e {d}/wor", "pwd", "{d}/work\n"),
        (
            "-h {d}/work -W {d}/work/sub -M {d}/a " + " ".join(HOST),
            "try {d}/a/f; test -e /proc/self/stat && echo proc",
            "read-only\nproc\n",
        ),
    ],
)
def test_the_faults_of_bazels_program_are_not_copied(folder, flags, command, output):
    (folder / "link").symlink_to("a")
    (folder / "wor").mkdir()
    assert call(OURS, folder, flags, command) == (0, output.format(d=folder), "")


def test_an_argument_file_that_names_itself_is_refused(folder):
    (folder / "loop").write_text(f"@{folder}/loop\n")
    status, _, stderr = call(OURS, folder, "@{d}/loop", "true")
    assert status == 1
    assert "name each other" in stderr
