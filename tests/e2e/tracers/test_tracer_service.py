"""`spinney tracer`, and how a tracer is chosen."""

import contextlib
import errno
import os
import signal
import socket
import struct
import subprocess
import threading
from pathlib import Path

import pytest
from harness import CHECKOUT, NOBODY, SPINNEY, Child, needs_root, wait_until
from tracing import Trace, service, traced

pytestmark = needs_root

WATCH, FINISH = struct.pack("II", 2, 1), struct.pack("II", 2, 2)


def as_user(uid, capabilities="-all"):
    sets = [f"--{name}={capabilities}" for name in ("inh-caps", "ambient-caps", "bounding-set")]
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups", *sets]


class Client:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.settimeout(60)
        self.socket.connect(str(path))
        self.refusal = self.receive()

    def receive(self):
        """The errno of a refusal, or 0."""
        reply, fds, _, _ = socket.recv_fds(self.socket, 1024, 1)
        if fds:
            self.ring = os.fdopen(fds[0], "rb")
        return struct.unpack_from("Ii", reply)[1]

    def ask(self, request, *paths):
        with contextlib.ExitStack() as stack:
            fds = [stack.enter_context(open(path)).fileno() for path in paths]
            socket.send_fds(self.socket, [request], fds)
        return self.receive()


@contextlib.contextmanager
def user_namespace(uid):
    """Yields the path of a new user namespace that `uid` owns."""
    command = [*(as_user(uid) if uid else []), "unshare", "--user", "cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        os.write(holder.stdin.fileno(), b"\n")
        holder.stdout.readline()
        yield f"/proc/{holder.pid}/ns/user"


def descriptors(process):
    found = []
    for path in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found.append(os.readlink(path))
    return found


def test_two_capabilities_serve_another_user_who_has_none(unprivileged, scratch):
    (scratch / "run").mkdir()
    os.chown(scratch / "run", 4321, 4321)
    unprivileged.write({"secret": ""})
    unprivileged.env["SPINNEY_TRACER_SOCKET"] = str(scratch / "run/socket")
    with service(scratch / "run/socket", before=as_user(4321, "-all,+bpf,+perfmon")):
        result = traced(unprivileged, f"cat {unprivileged.workspace}/secret")
    assert (result.trace.tracer, result.trace.reason) == (
        "ebpf",
        "traced through the tracer service",
    )
    assert result.findings() == {("undeclared-read", "secret")}


def test_without_them_it_says_what_it_needs(unprivileged):
    result = unprivileged.spinney("tracer", "--socket", unprivileged.root / "socket")
    assert (result.status, result.stdout) == (2, "") and "CAP_BPF and CAP_PERFMON" in result.stderr


def test_auto_loads_directly_if_there_is_no_service(project):
    trace = traced(project, "true", "--tracer-socket", project.root / "none").trace
    assert trace.tracer == "ebpf" and "directly: no tracer service at" in trace.reason


def test_auto_comes_down_to_seccomp_and_a_named_tracer_does_not(unprivileged):
    flags = ["--tracer-socket", unprivileged.root / "none"]
    trace = traced(unprivileged, "true", *flags).trace
    assert trace.tracer == "seccomp" and not trace.gaps
    assert "no tracer service" in trace.reason and "CAP_BPF" in trace.reason
    result = unprivileged.run("echo ran", flags=[*flags, "--tracer=ebpf"])
    assert (result.status, result.stdout) == (125, "") and "CAP_BPF" in result.stderr


def test_only_a_user_namespace_of_the_callers_own_is_watched(scratch):
    path = scratch / "socket"
    with service(path), user_namespace(0) as mine, user_namespace(NOBODY) as theirs:
        assert Client(path).ask(WATCH, theirs) == errno.EPERM
        assert Client(path).ask(WATCH, "/proc/self/ns/user") == errno.EPERM
        assert Client(path).ask(WATCH, "/proc/self/ns/pid") == errno.EINVAL
        assert Client(path).ask(WATCH, "/dev/null") == errno.EINVAL
        first = Client(path)
        assert first.ask(WATCH, mine) == 0
        assert Client(path).ask(WATCH, mine) == errno.EEXIST
        assert first.ask(FINISH) == 0


def test_rubbish_and_vanishing_clients_leave_nothing_behind(project):
    path = project.root / "socket"
    with service(path) as tracer, user_namespace(0) as mine:
        for request in (b"x", b"\xff" * 8, b"y" * 9999, WATCH, FINISH):
            assert Client(path).ask(request) == errno.EPROTO
        assert Client(path).ask(WATCH, mine, mine, mine) == errno.EPROTO
        for _ in range(40):
            client = Client(path)
            assert client.ask(WATCH, mine) == 0
            client.socket.close()
        assert not traced(project, "true", "--tracer-socket", path).trace.gaps
        wait_until(
            lambda: sum(d.startswith(("socket:", "user:")) for d in descriptors(tracer)) == 1
        )


def test_a_user_at_the_limit_does_not_hold_up_another(unprivileged):
    path = unprivileged.root / "socket"
    with service(path, "--user-limit=2"):
        first, second = Client(path), Client(path)
        assert Client(path).refusal == errno.EDQUOT
        assert traced(unprivileged, "true", "--tracer-socket", path).trace.tracer == "ebpf"
        first.socket.close()
        assert Client(path).refusal == errno.EDQUOT, "a ring that is kept still counts"
        second.socket.close()
        second.ring.close()
        first.ring.close()
        wait_until(lambda: Client(path).refusal == 0)


def test_it_detaches_when_idle_and_attaches_again(project):
    path = project.root / "socket"
    with service(path, "--idle-seconds=1") as tracer:
        wait_until(lambda: not any("link" in name for name in descriptors(tracer)))
        with user_namespace(0) as mine:
            client = Client(path)
            assert client.ask(WATCH, mine) == 0
            assert any("link" in name for name in descriptors(tracer))
        assert traced(project, "test -e /absent", "--tracer-socket", path).trace.of("absent")


def test_a_tracer_that_dies_makes_the_trace_incomplete(project):
    path, record = project.root / "socket", project.root / "record"
    spec = project.spec(f"echo; until test -e {project.root}/go; do sleep 0.01; done")
    flags = ["--tracer-socket", path, "--record", record]
    with service(path) as tracer, project.start("run", spec, *flags) as run:
        run.stdout.readline()
        tracer.kill()
        tracer.wait()
        (project.root / "go").touch()
        assert "incomplete" in run.stderr.read()
    assert Trace(record.read_bytes()).gaps == {"tracer-died": 1}
    with service(path):  # The dead one's socket is replaced, but not a live one's.
        assert "another service" in project.spinney("tracer", "--socket", path).stderr


def test_a_service_that_dies_before_it_watches_leads_to_the_next_tracer(unprivileged):
    real, dying = unprivileged.root / "real", unprivileged.root / "dying"

    def greet_and_hang_up():
        with listener.accept()[0] as client, socket.socket(type=listener.type, **local) as upstream:
            upstream.connect(str(real))
            greeting, ring, _, _ = socket.recv_fds(upstream, 1024, 1)
            socket.send_fds(client, [greeting], ring)
            os.close(ring[0])
            client.recv(1024)

    local = {"family": socket.AF_UNIX}
    with service(real), socket.socket(type=socket.SOCK_SEQPACKET, **local) as listener:
        listener.bind(str(dying))
        listener.listen()
        threading.Thread(target=greet_and_hang_up, daemon=True).start()
        result = traced(unprivileged, "test -e /absent; echo ran", "--tracer-socket", dying)
    assert (result.status, result.stdout) == (0, "ran\n")
    assert result.trace.tracer == "seccomp" and "hung up" in result.trace.reason
    assert result.trace.of("absent") and not result.trace.gaps


def test_io_uring_without_its_tracepoints_is_a_gap(project, programs):
    path, library = project.root / "socket", project.root / "library"
    source = CHECKOUT / "tests/e2e/tracers/no_uring_tracepoints.c"
    subprocess.run(["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", source, "-o", library], check=True)
    with service(path, before=["env", f"LD_PRELOAD={library}"]):
        used = traced(project, f"{programs['strain']} uring", "--tracer-socket", path)
        unused = traced(project, "true", "--tracer-socket", path)
    assert (used.trace.gaps, unused.trace.gaps) == ({"unseen-io-uring": 1}, {})


def test_a_private_service_is_its_users_alone_and_ends_with_its_input(scratch):
    path = scratch / ("long" * 40) / "socket"
    with service(path, "--private", before=["env", "SPINNEY_TRACER_SOCKET=/absent"]) as tracer:
        assert path.stat().st_mode & 0o777 == 0o600
        again = [SPINNEY, "tracer", "--private", "--socket", scratch / "second"]
        needless = subprocess.run(again, env={"SPINNEY_TRACER_SOCKET": str(path)})
        assert needless.returncode == 1
        tracer.stdin.close()
        assert tracer.wait() == 0 and not path.exists()


def ring_id(client):
    lines = Path(f"/proc/self/fdinfo/{client.ring.fileno()}").read_text().splitlines()
    return next(line for line in lines if line.startswith("map_id"))


@pytest.mark.parametrize(
    ("flags", "hangs_up", "reused"),
    [(["--private"], True, True), (["--private"], False, False), ([], True, False)],
)
def test_only_a_private_service_uses_a_ring_again_once_it_is_read(scratch, flags, hangs_up, reused):
    path = scratch / "socket"
    with service(path, *flags, before=["env", "SPINNEY_TRACER_SOCKET=/absent"]):
        first = Client(path)
        with user_namespace(0) as namespace:
            assert (first.ask(WATCH, namespace), first.ask(FINISH)) == (0, 0)
        if hangs_up:
            first.socket.close()
        later = [Client(path) for _ in range(40)]
        assert (ring_id(first) in map(ring_id, later)) == reused


def test_a_ring_that_is_used_again_holds_one_actions_events_all_the_way_round(project):
    path = project.root / "socket"
    with service(path, "--private", before=["env", "SPINNEY_TRACER_SOCKET=/absent"]):
        for turn in range(4):  # 1.4 MB each, in a ring of 4 MiB
            script = f"for n in {{1..5000}}; do [ -e {'x' * 200}/{turn}.$n.mark ]; done; true"
            trace = traced(project, script, "--tracer-socket", path).trace
            seen = [Path(a.requested).name for a in trace.accesses if a.requested.endswith(".mark")]
            assert seen == [f"{turn}.{n}.mark" for n in range(1, 5001)]
            assert not trace.gaps and "service" in trace.reason


def test_it_takes_its_socket_from_systemd(project):
    path = project.root / "socket"
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(str(path))
        listener.listen()
        script = f"LISTEN_PID=$$ LISTEN_FDS=1 exec {SPINNEY} tracer 3<&0"
        with Child(["sh", "-c", script], stdin=listener.fileno()) as tracer:
            trace = traced(project, "true", "--tracer-socket", path).trace
            tracer.terminate()
    assert trace.reason == "traced through the tracer service"
    assert tracer.returncode == 0 and path.exists()


def test_it_outlives_a_hangup_under_nohup(project):
    path = project.root / "socket"
    with Child(["nohup", SPINNEY, "tracer", "--socket", path], stdout=subprocess.PIPE) as tracer:
        assert tracer.stdout.readline() == b"ready\n"
        tracer.send_signal(signal.SIGHUP)
        trace = traced(project, "true", "--tracer-socket", path).trace
        tracer.terminate()
    assert trace.reason == "traced through the tracer service"


def test_it_never_replaces_a_file_with_its_socket(project):
    (project.root / "file").write_text("precious")
    result = project.spinney("tracer", "--socket", project.root / "file")
    assert result.status == 2 and (project.root / "file").read_text() == "precious"
