"""An experiment changes nothing on the host and reaches nobody, whatever the action may do."""

import contextlib
import os
import socket

import pytest
from harness import NOBODY, OUT, Project, needs_root, own_mounts

# Each attempt says whether it got through. The peers are the test's own.
REACH = """
import os, socket, sys
root, port = sys.argv[1], int(sys.argv[2])
def attempt(name, action):
    try:
        action()
        print(name)
    except OSError:
        pass
def unix(kind, address):
    peer = socket.socket(socket.AF_UNIX, kind)
    peer.connect(address)
    peer.send(b"x")
attempt("tcp", lambda: socket.create_connection(("127.0.0.1", port)))
attempt("abstract", lambda: unix(socket.SOCK_STREAM, "\\0" + root))
for folder in ("closed", "open"):
    attempt(folder + "-stream", lambda: unix(socket.SOCK_STREAM, f"{root}/{folder}/stream"))
    attempt(folder + "-datagram", lambda: unix(socket.SOCK_DGRAM, f"{root}/{folder}/datagram"))
    attempt(folder + "-fifo", lambda: os.open(f"{root}/{folder}/fifo", os.O_WRONLY | os.O_NONBLOCK))
"""
OWN_CHANNELS = """
import multiprocessing, os, socket
for family, address in (socket.AF_UNIX, "/tmp/own"), (socket.AF_INET, ("127.0.0.1", 0)):
    server = socket.create_server(address, family=family)
    socket.socket(family).connect(server.getsockname())
multiprocessing.Lock()
os.openpty()
"""


@pytest.fixture(params=["caller", "nobody"] if os.geteuid() == 0 else ["caller"])
def anybody(request, scratch):
    return Project(scratch, uid=NOBODY if request.param == "nobody" else None)


def contents(folder):
    return {
        path: (path.lstat().st_mode, path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def test_discovery_reaches_no_peer_that_the_action_itself_reaches(anybody):
    root = anybody.root
    anybody.write({"reach.py": REACH})
    with contextlib.ExitStack() as peers:
        tcp = peers.enter_context(socket.create_server(("127.0.0.1", 0)))
        peers.enter_context(socket.create_server(f"\0{root}", family=socket.AF_UNIX))
        for folder in (root / "closed", root / "open"):
            folder.mkdir()
            peers.enter_context(socket.create_server(f"{folder}/stream", family=socket.AF_UNIX))
            datagrams = peers.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
            datagrams.bind(f"{folder}/datagram")
            os.mkfifo(folder / "fifo")
            peers.enter_context((folder / "fifo").open("r+b", 0))
        command = f"python3 reach.py {root} {tcp.getsockname()[1]}"
        flags = ["--writable", root / "open"]
        assert len(anybody.run(command, ["reach.py"], flags=flags).stdout.split()) == 8
        isolated = anybody.run(command, ["reach.py"], flags=[*flags, "--discover"])
    assert (isolated.status, isolated.stdout) == (0, ""), isolated.stderr


def test_an_isolated_action_still_has_its_own_sockets_locks_and_terminals(anybody):
    anybody.write({"own.py": OWN_CHANNELS})
    command = "python3 own.py && head -c1 /dev/urandom >/dev/null && unshare -rm true"
    result = anybody.run(command, ["own.py"], flags=["--discover"])
    assert result.status == 0, result.stderr


@pytest.mark.parametrize("writable", ["", "build", "config.h"])
def test_discovery_leaves_a_writable_workspace_as_it_was(anybody, writable):
    anybody.write({"build/notes": "mine", "config.h": "mine", "needed": ""})
    before = contents(anybody.workspace)
    command = "set -e; mkdir -p build; rm -rf build/*; echo new >config.h; cat config.h needed"
    record = anybody.root / "record"
    flags = ["--writable", anybody.workspace / writable]
    assert anybody.run(command, flags=[*flags, "--record", record]).status == 1
    result = anybody.run(command, flags=[*flags, "--discover"])
    assert (result.status, result.stdout.split()[-1]) == (0, "new"), result.stderr
    assert result.findings() == {("undeclared-read", "needed")}
    assert anybody.spinney("replay", record, "--discover").status == 0
    assert contents(anybody.workspace) == before
    assert anybody.leftovers() == []


def test_writes_to_writable_paths_succeed_and_go_with_the_sandbox(anybody):
    anybody.write({"~/state/log": "first\n", "~/state/old/file": "", "~/single": "first\n"})
    before = contents(anybody.home)
    shared = f"/dev/shm/{anybody.root.name}"
    command = f"""set -e; cd; echo x >>state/log; echo y >>single; rm -r state/old; mkdir state/old
        chmod 600 state/log; echo z >{shared}; cat state/log single {shared}"""
    flags = ["--writable", anybody.home / "state", "--writable", anybody.home / "single"]
    result = anybody.run(command, flags=[*flags, "--discover", "--record", anybody.root / "record"])
    assert result.stdout.split() == ["first", "x", "first", "y", "z"], result.stderr
    assert contents(anybody.home) == before
    assert not os.path.exists(shared)


def test_a_writable_folder_with_a_mount_in_it_is_shown_whole_and_left_alone(project):
    project.write({"~/state/file": "a\n", "~/state/deep/mounted/.keep": "", "~/other/file": "b\n"})
    before = contents(project.home)
    spec = project.spec("cd ~/state; for f in file deep/mounted/file; do echo x >>$f; cat $f; done")
    mount = own_mounts("mount --bind ~/other ~/state/deep/mounted")
    flags = ["--writable", project.home / "state", "--discover"]
    result = project.spinney("run", spec, *flags, before=mount)
    assert result.stdout.split() == ["a", "x", "b", "x"], result.stderr
    assert contents(project.home) == before


@needs_root
def test_a_workspace_is_found_beneath_a_folder_that_cannot_be_listed(scratch):
    project = Project(scratch / "closed/mine")
    project.write({"needed": "found\n"})
    (scratch / "closed/other").mkdir()
    spec = project.spec("cat needed")
    script = f"""mount -t tmpfs other {scratch}/closed/other
        chmod 711 {scratch}/closed; chown -R {NOBODY}:{NOBODY} {project.root}"""
    nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    result = project.spinney("run", spec, "--discover", before=[*own_mounts(script), *nobody])
    assert (result.status, result.stdout) == (0, "found\n"), result.stderr


def test_a_workspace_in_a_shared_tmp_is_left_alone(tmp_path):
    project = Project(tmp_path)
    project.write({"config.h": "mine"})
    flags = ["--writable", "/tmp", "--discover"]
    result = project.run("echo new >config.h; echo >/tmp/$$; cat config.h", flags=flags)
    assert (result.status, result.stdout.split()[-1]) == (0, "new"), result.stderr
    assert project.locate("config.h").read_text() == "mine"


def test_verify_keeps_a_rerun_from_a_write_that_the_first_run_did_not_make(project):
    command = '[ -z "$LD_PRELOAD" ] || echo ran >~/log; echo >$OUT'
    result = project.run(command, [], [OUT], ["--verify", "--writable", project.home])
    assert (result.report["verification"]["runs"], result.findings()) == (1, set())
    assert not project.locate("~/log").exists()


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"flags": ["--backend", "landlock"]}, "cannot be cut off from the host"),
        ({"flags": ["--profile", "unconfined"]}, "it runs without a sandbox"),
        ({"executionInfo": {"requires-network": ""}}, "it uses the network"),
    ],
)
def test_an_experiment_that_cannot_be_isolated_is_not_made(project, fields, reason):
    result = project.run("echo ran", **fields | {"flags": ["--discover", *fields.get("flags", [])]})
    assert (result.status, result.stdout) == (125, "")
    assert reason in result.stderr
