"""Both tracers, used by somebody without privilege: they miss nothing, or they say so."""

import errno
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import tracing
from harness import SPINNEY, Project, wait_until
from tracing import Trace, traced


def test_every_system_call_of_the_table_is_seen(run, programs):
    result = run(tracing.EVERY_CALL.format(programs["every_call"]))
    tracing.check_every_call(result.stdout, result.trace)


@pytest.mark.parametrize("seed", range(6))
def test_random_processes_and_accesses_are_seen_as_planned(run, unprivileged, programs, seed):
    unprivileged.write({"w/input": "", "w/a/input": ""})
    result = run(f"cd w; {programs['wander']} {seed} 800", inputs=["w/input", "w/a/input"])
    tracing.check_wandering(result.stdout, result.trace)


def test_the_headers_of_a_compile_are_those_of_cc_m(run, unprivileged):
    unprivileged.write({"a.c": '#include <pthread.h>\n#include "b.h"\n', "inc/b.h": ""})
    result = run("cc -Inone -Iinc -M a.c", inputs=["a.c", "inc/b.h"])
    listed = {
        os.path.realpath(unprivileged.workspace / word)
        for word in result.stdout.split()[1:]
        if word != "\\"
    }
    read = {a.resolved for a in result.trace.accesses if a.operation == "READ" and not a.error}
    assert len(listed) > 20 and {path for path in read if path.endswith((".h", ".c"))} == listed


@pytest.mark.parametrize(
    "tool",
    [
        "python3 -c 'import json, argparse'",
        "gcc -x c /dev/null -shared -o lib.so",
        "tar -czf t.tgz -C /usr/include linux/netfilter",
        "git init -q repository",
    ],
)
def test_real_tools_use_the_paths_that_strace_sees(run, tool):
    result = run(f"strace -ff -qq -y -e trace=%file -o log {tool} >&2; cat log.*")
    seen = {(a.call, os.path.basename(a.requested)) for a in result.trace.accesses}
    found = {(a.call, a.resolved) for a in result.trace.accesses if not a.error}
    calls = re.findall(r'^(\w+)\((?:[^"\n]*, )?"([^"\n]+)".* = (.*)$', result.stdout, re.M)
    assert len(calls) > 30 and not result.trace.gaps
    for call, name, outcome in calls:
        name = os.path.basename(name.rstrip("/"))
        if call not in ("getcwd", "symlink") and name != ".":
            assert (call, name) in seen
        if opened := re.fullmatch(r"\d+<(/[^<]*)>", outcome):
            assert (call, opened[1]) in found


def test_both_tracers_give_the_same_trace(unprivileged, ebpf):
    unprivileged.write({"a.c": "int a;", "tool.sh": "#!/bin/sh -e\nls; cat a.c none; echo >> a.c"})
    command = (
        "./tool.sh x; cc -pipe -c a.c; mkdir d d; mv a.o d; sed -n p d/../a.c; rm -r d; exit 0"
    )

    def story(*flags):
        trace = traced(unprivileged, command, *flags, inputs=["a.c", "tool.sh"]).trace
        told = (a._replace(process=a.process[2:]) for a in trace.accesses if a.type != "SPECIAL")
        return {re.sub(r"sandbox/[^/]+|/proc/\d+", "", repr(access)) for access in told}

    assert story(*ebpf) == story("--tracer=seccomp")


def test_an_exec_names_each_interpreter_and_the_loader(run, unprivileged):
    unprivileged.write({"outer": "#!./middle -x\n", "middle": "#!/bin/true\n"})
    trace = run("./outer one; :", inputs=["outer", "middle"]).trace
    ran = [a for a in trace.accesses if a.operation == "EXEC" and a.process.program == "./outer"]
    real = [unprivileged.workspace / "outer", unprivileged.workspace / "middle", "/bin/true"]
    assert [a.resolved for a in ran[:3]] == list(map(os.path.realpath, real))
    assert len(ran) == 4 and "/ld-" in ran[3].resolved
    assert ran[0].process.args == ["./outer", "one"]
    fork = trace.processes[ran[0].process.parent]
    assert fork.forked and fork.parent == 0 and trace.processes[0].parent == -1


def test_a_program_without_a_name_is_seen_to_run(run):
    script = """import os
fd = os.memfd_create("tool"); os.write(fd, open("/bin/cat", "rb").read())
os.execve(fd, ["cat", "/etc/passwd"], {})"""
    trace = run(f"python3 -c '{script}'").trace
    assert trace.of("etc/passwd")[-1].process.args == ["cat", "/etc/passwd"] and not trace.gaps


def test_a_missing_interpreter_is_named(run, unprivileged):
    unprivileged.write({"tool": "#!/opt/absent/python\n"})
    trace = run("./tool", inputs=["tool"], status=127).trace
    assert [(a.operation, a.error) for a in trace.of("python")] == [("EXEC", errno.ENOENT)]


def test_links_in_proc_lead_where_they_did_for_the_process(run, unprivileged):
    unprivileged.write({"d/a": "", "d/b": "", "d/c": "", "d/e": ""})
    command = (
        "cd d; exec 7<.; test -e /proc/self/cwd/a -a -e /dev/fd/7/b -a -e /proc/self/root$PWD/c"
    )
    inputs = ["d/a", "d/b", "d/c", "d/e"]
    trace = run(command + "; (cd /; test -e /proc/$$/cwd/e)", inputs=inputs).trace
    for name in "abce":
        assert [a.resolved for a in trace.of(name)] == [f"{unprivileged.workspace}/d/{name}"]


def test_a_link_leads_where_it_did_at_the_time(run, unprivileged):
    unprivileged.write({"input": "", "one/x": "", "two/x": ""})
    ws = unprivileged.workspace
    command = f"""test -e input; rm input; ln -s /etc input
        ln -s {ws}/one l; test -e l/x; ln -sfn {ws}/two l; test -e l/x; rm l"""
    trace = run(command, inputs=["input"]).trace
    assert trace.of("input")[0].resolved == f"{ws}/input"
    assert [a.resolved for a in trace.of("l/x")] == [f"{ws}/one/x", f"{ws}/two/x"]


@pytest.mark.parametrize("make", ["ln -s @ d/l", "ln -s @ l; mv l d", "ln -s @ l; ln l d"])
def test_a_name_is_found_that_appears_in_a_folder_after_many_misses(run, unprivileged, make):
    unprivileged.write({"d/input": "", "secret": ""})
    secret = f"{unprivileged.workspace}/secret"
    misses = "for i in {1..50}; do test -e d/$i; done; test -e d/l"
    trace = run(f"{misses}; {make.replace('@', secret)}; cat d/l", inputs=["d/input"]).trace
    assert (trace.of("d/l")[-1].resolved, trace.of("d/l")[-1].error) == (secret, 0)


def test_a_working_directory_is_followed_when_it_moves(run):
    script = """import os, threading
os.makedirs("a/b"); os.chdir("a"); os.path.exists("one")
other = threading.Thread(target=os.chdir, args=["b"]); other.start(); other.join()
os.path.exists("two"); os.rename("../../a", "../../c"); os.path.exists("three")"""
    trace = run(f"python3 -c '{script}'").trace
    found = [trace.of(name)[0].resolved for name in ("one", "two", "three")]
    assert found == [f"{trace.exec_root}/{path}" for path in ("a/one", "a/b/two", "c/b/three")]


def test_mounts_that_the_action_makes_hide_nothing(run, unprivileged):
    unprivileged.write({f"secret/{name}": "" for name in ("read", "probed", "linked")})
    result = run(tracing.NESTED.replace("SECRET", f"{unprivileged.workspace}/secret"))
    tracing.check_nested(result.trace, unprivileged.workspace / "secret")
    assert result.findings("error") == {("undeclared-read", "secret/read")}


def test_a_root_that_the_action_makes_hides_nothing(run, unprivileged):
    unprivileged.write({"secret/read": "", "secret/probed": ""})
    system = "--ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64"
    box = f"bwrap {system} --ro-bind {unprivileged.workspace}/secret /s --symlink s /link"
    trace = run(f"{box} /usr/bin/sh -c 'cat /link/read; test -e /link/probed'").trace
    for name in ("read", "probed"):
        assert [a.resolved for a in trace.of(name)] == [f"{unprivileged.workspace}/secret/{name}"]


def test_each_pass_over_a_folder_is_one_listing(run, programs):
    trace = run(f"{programs['strain']} list").trace
    assert [a.operation for a in trace.of("usr/bin")] == ["STAT", "LIST", "LIST", "LIST"]


def test_addresses_are_seen(run):
    script = """import socket as s
a = s.socket(); a.bind(("127.0.0.1", 4000)); a.listen()
for port in 4000, 4001: s.socket().connect_ex(("127.0.0.1", port))
s.socket().connect_ex(("192.0.2.1", 80))
s.socket(s.AF_UNIX).bind("\\0name")"""
    trace = run(f"python3 -c '{script}'", executionInfo={"block-network": ""}).trace
    assert [(a.operation, a.address, a.error) for a in trace.accesses if a.address] == [
        ("BIND", "127.0.0.1:4000", 0),
        ("CONNECT", "127.0.0.1:4000", 0),
        ("CONNECT", "127.0.0.1:4001", errno.ECONNREFUSED),
        ("CONNECT", "192.0.2.1:80", errno.ENETUNREACH),
        ("BIND", "@name", 0),
    ]


def test_a_bind_has_its_real_result_and_the_port_that_it_got(run):
    script = """import socket as s
a = s.socket(); a.bind(("127.0.0.1", 0)); a.listen()
b = s.socket(s.AF_INET6); b.listen()
u = s.socket(type=s.SOCK_DGRAM); u.bind(("127.0.0.1", 4000))
for port in 4000, 80:
    try: s.socket(type=s.SOCK_DGRAM).bind(("127.0.0.1", port))
    except OSError: pass
print(a.getsockname()[1], b.getsockname()[1])"""
    result = run(f"python3 -c '{script}'", executionInfo={"block-network": ""})
    first, second = result.stdout.split()
    assert [(a.address, a.bound, a.error) for a in result.trace.accesses if a.address] == [
        ("127.0.0.1:0", f"127.0.0.1:{first}", 0),
        ("[::]:0", f"[::]:{second}", 0),
        ("127.0.0.1:4000", "", 0),
        ("127.0.0.1:4000", "", errno.EADDRINUSE),
        ("127.0.0.1:80", "", errno.EACCES),
    ]


def test_an_open_says_whether_it_made_or_emptied_its_file(run, unprivileged):
    unprivileged.write({"~/old": "old"})
    command = """cd; : >> old; : > old; : >> new; : >> new; rm new; : > new
        flock lock true; flock lock true"""
    trace = run(command, "--writable", unprivileged.home).trace

    def writes(name):
        return [(a.created, a.truncated) for a in trace.of(name) if a.operation == "WRITE"]

    assert writes("old") == [(False, False), (False, True)]
    assert writes("new") == [(True, False), (False, False), (True, True)]
    assert writes("lock") == [(True, False)]


def test_a_process_that_outlives_the_command_is_named_with_what_it_writes(run):
    wait = "until [ /proc/$!/exe -ef /bin/sleep ]; do :; done"
    result = run(f"sleep 1000 > log 3< /etc/passwd & {wait}; echo $!")
    written = [f"{result.trace.exec_root}/log"]
    assert result.trace.leftovers == [(int(result.stdout), os.path.realpath("/bin/sleep"), written)]
    assert run("sleep 0 & wait").trace.leftovers == []


def test_a_bind_mount_by_root_in_the_sandbox_hides_nothing(run, unprivileged):
    unprivileged.write({"secret/read": "", "secret/probed": ""})
    secret = unprivileged.workspace / "secret"
    command = f"mkdir m; mount -n -o bind {secret} m; cat m/read; test -e m/probed"
    result = run(command, executionInfo={"requires-fakeroot": ""})
    for name in ("read", "probed"):
        assert [a.resolved for a in result.trace.of(name)] == [f"{secret}/{name}"]
    assert result.findings("error") == {("undeclared-read", "secret/read")}


def test_a_locked_mount_is_seen_to_refuse(run):
    script = """import ctypes
c = ctypes.CDLL(None); c.mount(None, b"/", None, 4096 | 32, None); c.umount2(b"/tmp", 2)
c.mkdir(b"m", 0o700); c.mount(b"t", b"m", b"tmpfs", 0, None); c.umount2(b"m", 0)"""
    trace = run(f"python3 -c '{script}'", executionInfo={"requires-fakeroot": ""}).trace
    assert [(a.call, a.error) for a in trace.accesses if "mount" in a.call] == [
        ("mount", errno.EPERM),
        ("umount2", errno.EINVAL),
        ("mount", 0),
        ("umount2", 0),
    ]


def test_what_root_may_do_despite_a_mode_is_seen_to_succeed(run):
    command = "echo a > f; chmod 0 f; echo b >> f; cat f; ! echo > /etc/passwd"
    trace = run(command, executionInfo={"requires-fakeroot": ""}).trace
    assert {a.error for a in trace.of("f")} == {0}
    assert all(a.error for a in trace.of("etc/passwd") if a.operation == "WRITE")


@pytest.mark.parametrize("way, gap", [("deep 25", "cut-path"), ("32-bit", "undecoded-call")])
def test_what_cannot_be_seen_makes_the_verdict_incomplete(run, programs, way, gap):
    if way == "32-bit" and subprocess.run([programs["strain"], way]).returncode:
        pytest.skip("this machine makes no 32-bit calls")
    result = run(f"{programs['strain']} {way}")
    assert list(result.trace.gaps) == [gap] and result.report["verdict"] == "incomplete"


def test_no_tracer_is_incomplete(project):
    result = traced(project, "true", "--tracer=none")
    assert result.trace.gaps == {"not-traced": 1} and result.report["verdict"] == "incomplete"


def test_64_actions_at_once_see_only_their_own_events(scratch, tracer):
    def act(number):
        project = Project(scratch / str(number))
        command = f"""echo > {scratch}/gate/{number}
            until set -- {scratch}/gate/*; (($# == 64)); do sleep 0.5; done
            for i in {{1..50}}; do test -e /absent/{number}/$i; done"""
        try:
            return traced(project, command, *tracer, "--writable", scratch / "gate").trace
        finally:
            (scratch / f"gate/{number}").touch()  # If this one failed, the others must not wait.

    (scratch / "gate").mkdir()
    with ThreadPoolExecutor(64) as pool:
        traces = list(pool.map(act, range(64)))
    for number, trace in enumerate(traces):
        seen = [a.requested for a in trace.accesses if a.requested.startswith("/absent/")]
        assert seen == [f"/absent/{number}/{i}" for i in range(1, 51)] and not trace.gaps


# Prints a command's peak memory in KiB. A child of pytest would start with the peak of pytest.
PEAK_MEMORY = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"""


def test_500000_misses_are_all_kept_in_bounded_memory(project, ebpf, programs):
    """Spinney drains the ring before it relays output, so each answer lets in one more batch."""
    record = project.root / "record"
    spec = project.spec(f"{programs['strain']} paced 500000")
    options = {"before": [sys.executable, "-c", PEAK_MEMORY], "stdin": subprocess.PIPE}
    with project.start("run", spec, "--record", record, *ebpf, **options) as process:
        for _ in process.stdout:
            print(file=process.stdin, flush=True)
        stderr = process.stderr.read()
    assert process.returncode == 0, stderr
    trace = Trace(record.read_bytes())
    assert not trace.gaps
    assert sum(b"/absent/header-" in access for access in trace.encoded_accesses) == 500000
    assert int(stderr.split()[-1]) < 400 << 10


def run_with_stalled_reader(project, flags, command):
    record, done = project.root / "record", project.root / "done"
    spec = project.spec(f"echo; until test -e {project.root}/go; do :; done; {command}; : > {done}")
    with project.start("run", spec, "--record", record, "--writable", project.root, *flags) as run:
        run.stdout.readline()
        run.send_signal(signal.SIGSTOP)
        (project.root / "go").touch()
        try:
            wait_until(done.exists)
        finally:
            run.send_signal(signal.SIGCONT)
        assert "incomplete" in run.stderr.read() or not Trace(record.read_bytes()).gaps
    return Trace(record.read_bytes())


def test_a_stalled_reader_counts_what_it_lost(project, ebpf, programs):
    trace = run_with_stalled_reader(project, ebpf, f"{programs['strain']} distinct 100000")
    kept = sum(b"/absent/header-" in access for access in trace.encoded_accesses)
    assert 0 < kept < 100000 and 0 <= kept + trace.gaps["lost-events"] - 100000 < 10


def test_repeats_never_reach_the_ring(project, ebpf, programs):
    trace = run_with_stalled_reader(project, ebpf, f"{programs['strain']} repeated 300000")
    assert not trace.gaps and len([a for a in trace.accesses if "/absent/" in a.requested]) == 10


def test_a_sandbox_within_a_sandbox_is_seen_by_both(unprivileged, ebpf):
    inner = f"{SPINNEY} exec {' '.join(ebpf)} --record $PWD/inner -- test -e /absent/name"
    result = traced(unprivileged, f"{inner}; od -An -v -tx1 inner", *ebpf)
    for trace in (result.trace, Trace(bytes.fromhex(result.stdout))):
        assert [a.resolved for a in trace.of("absent/name")] == ["/absent/name"]


def test_seccomp_refuses_io_uring_so_that_programs_fall_back(unprivileged, programs):
    result = traced(unprivileged, f"{programs['strain']} uring", "--tracer=seccomp")
    assert result.status == errno.ENOSYS and not result.trace.gaps
    assert result.trace.refused_calls == ["io_uring_setup"]


def test_seccomp_under_another_listener_runs_and_is_incomplete(unprivileged):
    inner = f"{SPINNEY} exec --tracer=seccomp --record $PWD/inner -- true"
    result = traced(unprivileged, f"{inner} && od -An -v -tx1 inner", "--tracer=seccomp")
    assert Trace(bytes.fromhex(result.stdout)).gaps == {"nested-listener": 1}
    assert "WSL2" in result.stderr
    assert result.trace.refused_calls == ["seccomp"]


def test_seccomp_knows_what_landlock_refuses(unprivileged):
    result = traced(unprivileged, "echo > ~/cache", "--backend=landlock")
    if "unenforced" in result.stderr:
        pytest.skip("this kernel has no Landlock")
    assert result.trace.tracer == "seccomp"
    assert [(a.operation, a.error) for a in result.trace.of("cache")] == [("WRITE", errno.EACCES)]
    assert not (unprivileged.home / "cache").exists()


def test_deep_paths_stay_right_when_a_folder_above_is_moved_or_made_anew(run):
    deep = "/".join(["d"] * 70)
    script = f"""
        top=$PWD; mkdir -p a/{deep}; cd a/{deep}; : > first; : > second
        mv $top/a $top/b; : > moved
        cd $top; rm -r b; mkdir -p c/{deep}; : > c/{deep}/anew"""
    trace = run(script).trace
    tops = {"first": "a", "second": "a", "moved": "b", "anew": "c"}
    made = {a.resolved for a in trace.accesses if a.created}
    assert made == {f"{trace.exec_root}/{top}/{deep}/{name}" for name, top in tops.items()}
    removed = {a.resolved for a in trace.accesses if a.operation == "REMOVE"}
    assert {f"{trace.exec_root}/b{'/d' * n}" for n in range(71)} <= removed
    assert not trace.gaps
