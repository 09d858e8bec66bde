"""The strategy in real Bazel 7, 8 and 9, switched on by `spinney bazelrc`."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import SPINNEY, needs_root, processes_with, wait_until
from package import SIBLINGS, records
from varied_workspace import LOAD

from bazel import runners


def digests(folder):
    def describe(path):
        if path.is_symlink():
            return "link to " + os.readlink(path)
        if path.is_dir():
            return "folder"
        return f"{path.stat().st_mode:o} {hashlib.sha256(path.read_bytes()).hexdigest()}"

    return {str(path.relative_to(folder)): describe(path) for path in folder.rglob("*")}


def sandboxes(bazel):
    return sorted(bazel.output_base.glob("spinney/sandbox/*"))


def test_every_output_is_the_same_as_under_linux_sandbox(bazel):
    command = ("build", "//varied:all")
    outputs = bazel.workspace / "bazel-bin/varied"
    plain = bazel(*command, "--spawn_strategy=linux-sandbox", "--noreuse_sandbox_directories")
    expected = digests(outputs)
    subprocess.run(["chmod", "-R", "u+w", f"{outputs}/"], check=True)
    shutil.rmtree(outputs)

    ours = bazel(*command, "--spawn_strategy=spinney")

    assert runners(ours) == {"spinney": runners(plain)["linux-sandbox"]}
    assert digests(outputs) == expected
    assert (outputs / "mapped.out").read_text().startswith("bazel-out/cfg/bin/varied/mapped.out")
    assert "ERROR" not in ours.stderr
    wait_until(lambda: not sandboxes(bazel))  # a large one is removed after the build


def test_actions_that_share_most_inputs_each_get_just_their_own(package):
    """With one job there is one helper, which is told only how each list differs from the last."""
    common = [f"m/{n}" for n in range(300)]
    lists = {
        "all": common,
        "before": ["x", *common],
        "after": [*common, "y"],
        "within": [*common[:100], "z", *common[120:]],
        "reversed": common[::-1],
        "small": ["x", "y"],
        "other_small": ["y", "z"],
        "fewer": common[:200],
    }
    package.write(dict.fromkeys([*common, "x", "y", "z"], ""))
    command = f"find {package.name} ! -type d -printf '%P\\n' > $OUT"
    steps = {f"t_{name}": {"cmd": command, "srcs": srcs} for name, srcs in lists.items()}
    package.declare("step", **steps)
    package.build("--jobs=1")
    for name, srcs in lists.items():
        assert sorted(package.output(f"t_{name}").split()) == sorted(srcs), name
    assert not children_of(package.bazel, "spinney\0strategy")


@pytest.mark.parametrize(("flag", "reused"), [("", True), ("no", False)])
def test_a_forest_is_reused_if_bazels_own_would_be(package, scratch, flag, reused):
    package.write(dict.fromkeys("abc", ""))
    command = f"ls {package.name} > $OUT"
    first, second = {"cmd": command, "srcs": ["a", "b"]}, {"cmd": command, "srcs": ["b", "c"]}
    for step, flags in ((first, []), (second, [f"--spinney_records={scratch}"])):
        package.declare("step", s=step)
        package.build(f"--{flag}reuse_sandbox_directories", *flags)
    assert package.output("s").split() == ["b", "c"]
    account = subprocess.check_output([SPINNEY, "explain", *records(scratch)], text=True)
    assert ("2, of which 1 " in account) == reused, account


def test_a_test_has_its_runfiles_its_folders_and_its_log(package, scratch):
    script = """
        cat ../renamed.txt; echo second >&2; echo third
        touch $TEST_TMPDIR/scratch; echo kept > $TEST_UNDECLARED_OUTPUTS_DIR/note.txt"""
    package.write(SIBLINGS)
    package.declare("script_test", t={"cmd": script, "data": ["a.txt"]})

    for flags in (["--nozip_undeclared_test_outputs"], [f"--test_tmpdir={scratch}"]):
        result = package.bazel("test", package.all, "--nocache_test_results", *flags)
        assert set(runners(result)) == {"spinney"}
        assert not re.search("ERROR|WARNING: (?!Build option)", result.stderr), result.stderr
        assert (package.logs / "t/test.log").read_text().endswith("a\nsecond\nthird\n")
        assert "<testcase" in (package.logs / "t/test.xml").read_text()
        if (archive := package.logs / "t/test.outputs/outputs.zip").exists():
            assert zipfile.ZipFile(archive).read("note.txt") == b"kept\n"
        else:
            assert (package.logs / "t/test.outputs/note.txt").read_text() == "kept\n"
    assert list(scratch.rglob("scratch"))


def test_bazel_tells_a_timeout_from_a_failure(package):
    slow = {"cmd": "echo started; sleep 600", "timeout": "short"}
    package.declare("script_test", slow=slow, bad="exit 124")
    result = package.bazel("test", package.all, "--test_timeout=3,600,600,600", status=3)
    assert re.search(r":slow +TIMEOUT", result.stdout)
    assert re.search(r":bad +FAILED", result.stdout)
    assert "started" in (package.logs / "slow/test.log").read_text()


def test_bazel_gets_the_resource_usage(package, scratch):
    burn = "import time\nwhile time.process_time() < 0.3: pass"
    package.declare("step", busy=f"python3 -c '{burn}'; touch $OUT")
    package.build(f"--build_event_json_file={scratch}/events")
    events = map(json.loads, (scratch / "events").read_text().splitlines())
    (summary,) = (e["buildMetrics"]["actionSummary"] for e in events if "buildMetrics" in e)
    (step,) = (row for row in summary["actionData"] if row["mnemonic"] == "Step")
    assert sum(float(step.get(key, "0s")[:-1]) for key in ("userTime", "systemTime")) >= 0.29


def test_an_interrupt_leaves_nothing_running(package):
    mark = f"600.{os.getpid()}"
    package.declare("step", deaf=f"trap '' TERM; setsid sleep $(echo {mark}) & wait")
    with package.bazel.start("build", package.all, "--local_termination_grace_seconds=1") as build:
        wait_until(lambda: processes_with(f"sleep\0{mark}") or build.poll() is not None)
        build.send_signal(signal.SIGINT)
        _, stderr = build.communicate()
    assert build.returncode == 8, stderr
    assert not processes_with(mark)
    assert not sandboxes(package.bazel)


def test_dynamic_execution_takes_the_outputs_of_the_winner_only(package):
    # Only Spinney's sandboxes have this in their path.
    who = "case $PWD in */spinney/sandbox/*) me=spinney;; *) me=other;; esac; echo $me > $OUT; "
    package.declare(
        "step",
        wins=who + "[ $me = spinney ] || sleep 600",
        loses=who + "[ $me = other ] || sleep 600",
    )
    package.build(
        "--internal_spawn_scheduler",
        "--spawn_strategy=dynamic",
        "--dynamic_remote_strategy=linux-sandbox",
        "--dynamic_local_execution_delay=0",
        "--local_resources=cpu=4",
        "--jobs=4",
    )
    assert (package.output("wins"), package.output("loses")) == ("spinney", "other")
    assert not sandboxes(package.bazel)


def test_an_input_that_only_a_cache_holds_is_downloaded(package, scratch):
    flags = (f"--disk_cache={scratch}", "--remote_download_minimal")
    package.declare("step", made="echo made > $OUT")
    package.build(*flags)
    (package.bin / "made.out").unlink()
    assert runners(package.build(*flags)) == {"disk cache hit": 1}
    assert not (package.bin / "made.out").exists()

    package.declare("step", made="echo made > $OUT", user={"cmd": "cp $1 $OUT", "srcs": ["made"]})
    assert runners(package.build(*flags)) == {"spinney": 1}
    assert package.output("user") == "made"


def test_workers_and_unsandboxed_actions_run_beside_it(package):
    package.write(
        {
            "BUILD": LOAD
            + """work(name = "w")
step(name = "inside", cmd = "touch $OUT")
step(name = "outside", cmd = "touch $OUT", needs = ["no-sandbox"])"""
        }
    )
    result = package.build()
    assert runners(result) == {"worker": 1, "spinney": 1, "local": 1}
    (closing,) = re.findall("INFO: spinney: .*", result.stderr)
    assert closing == (
        "INFO: spinney: 1 action traced, 0 errors and 0 warnings found, "
        "2 ran elsewhere (1 local, 1 worker)"
    )


@pytest.mark.parametrize(
    ("flag", "runner"),
    [
        ("--strategy=Step=local", "local"),
        ("--strategy=Step=linux-sandbox", "linux-sandbox"),
        ("--spawn_strategy=sandboxed", "spinney"),
        ("--nospinney", "linux-sandbox"),
    ],
)
def test_the_users_own_strategy_lines_hold(package, flag, runner):
    package.declare("step", a="touch $OUT")
    assert runners(package.build(flag)) == {runner: 1}


def test_a_remote_executor_still_gets_the_actions(package):
    package.declare("step", a="touch $OUT")
    with socket.create_server(("127.0.0.1", 0)) as executor:
        address = f"--remote_executor=grpc://127.0.0.1:{executor.getsockname()[1]}"
        result = package.build(address, "--remote_timeout=1", "--remote_retries=0", status=None)
    assert result.status != 0
    assert "remote" in result.stderr
    assert not (package.bin / "a.out").exists()


def test_it_honours_the_sandbox_flags_for_paths(package, scratch):
    for name in ("writable", "sealed", "tmpfs", "from:here", "to", "blocked", "base"):
        (scratch / name).mkdir()
        (scratch / name / "file").write_text(name)
    package.declare(
        "step",
        paths=f"""echo $PWD > $OUT; cd {scratch}
            touch writable/new; if touch sealed/new; then exit 10; fi
            test ! -e tmpfs/file; touch tmpfs/new
            test $(cat to/file) = from:here; if touch to/new; then exit 11; fi
            if cat blocked/file; then exit 12; fi""",
    )
    package.build(
        f"--sandbox_writable_path={scratch}/writable",
        f"--sandbox_tmpfs_path={scratch}/tmpfs",
        f"--sandbox_add_mount_pair={scratch}/from\\:here:{scratch}/to",
        f"--sandbox_block_path={scratch}/blocked",
        f"--sandbox_base={scratch}/base",
    )
    assert [str(path.relative_to(scratch)) for path in scratch.glob("*/new")] == ["writable/new"]
    assert package.output("paths").startswith(f"{scratch}/base/")


def test_mounting_tmp_shares_it(package, tmp_path):
    package.declare("step", shared=f"touch {tmp_path}/new $OUT")
    package.build("--sandbox_add_mount_pair=/tmp")
    assert (tmp_path / "new").exists()


def test_it_honours_the_flags_and_tags_for_network_and_identity(package):
    host = os.readlink("/proc/self/ns/net")
    report = "echo $(readlink /proc/self/ns/net) $(id -u) $(uname -n) > $OUT"
    tags = ("block-network", "requires-network", "requires-fakeroot")
    package.declare("step", plain=report, **{tag: {"cmd": report, "needs": [tag]} for tag in tags})

    def seen():
        rows = {name: package.output(name).split() for name in ("plain", *tags)}
        return {name: (net == host, int(uid), node) for name, (net, uid, node) in rows.items()}

    package.build()
    me, node = os.getuid(), os.uname().nodename
    assert list(seen().values()) == [
        (True, me, node),
        (False, me, node),
        (True, me, node),
        (True, 0, node),
    ]

    package.declare(
        "step",
        plain="python3 -c 'import os; os.openpty()'; " + report,
        **{tag: {"cmd": report + " ", "needs": [tag]} for tag in tags},
    )
    package.build(
        "--nosandbox_default_allow_network",
        "--sandbox_fake_hostname",
        "--sandbox_fake_username",
        "--sandbox_explicit_pseudoterminal",
    )
    assert list(seen().values()) == [
        (False, 65534, "localhost"),
        (False, 65534, "localhost"),
        (True, 65534, "localhost"),
        (False, 0, "localhost"),
    ]


def test_sandbox_debug_keeps_the_sandbox_until_the_next_build(package):
    package.write(SIBLINGS)
    package.declare("step", a={"cmd": "touch $OUT scratch", "srcs": ["a.txt"]})
    result = package.build("--sandbox_debug")
    (kept,) = sandboxes(package.bazel)
    assert f"is kept in {kept}" in result.stderr
    (exec_root,) = kept.glob("execroot/*")
    assert (exec_root / package.name / "a.txt").is_symlink()
    assert (exec_root / "scratch").exists()

    package.declare("step", a="touch $OUT")
    package.build()
    assert not sandboxes(package.bazel)


def test_a_sandbox_flag_that_it_cannot_honour_gets_one_warning(package):
    package.declare("step", a="touch $OUT", b="touch $OUT")
    result = package.build("--experimental_sandbox_memory_limit_mb=900")
    (warning,) = re.findall("WARNING: spinney.*", result.stderr)
    assert "--experimental_sandbox_memory_limit_mb has no effect" in warning


def test_flags_choose_the_records_the_profile_and_the_stage(package, scratch):
    (scratch / "extra.rules").write_text(
        'profile(name = "blind", extends = "bazel", hidden = ["/etc/passwd"])'
    )
    package.write(SIBLINGS)
    command = "test ! -L $1; cat /etc/passwd > $OUT || echo denied > $OUT"
    package.declare("step", a={"cmd": command, "srcs": ["a.txt"]}, b="touch $OUT")
    package.build(
        f"--spinney_records={scratch}/récords",
        f"--spinney_policy={scratch}/extra.rules",
        "--spinney_profile=blind",
        "--spinney_stage=copy",
    )
    assert package.output("a") == "denied"
    assert len(records(scratch / "récords")) == 2


def test_a_bad_flag_is_named(package):
    package.declare("step", a="touch $OUT")
    result = package.build("--spinney_fail_on=eror", status=36)
    assert 'takes error|warning, not "eror"' in result.stderr
    result = package.build("--spinney_profile=hermetik", status=36)
    assert "hermetik" in result.stderr
    assert not (package.bin / "a.out").exists()


def children_of(bazel, words):
    """The /proc folders of the server's children that have these words in their command."""
    folders = (Path(f"/proc/{pid}") for pid in processes_with(words))
    mine = f"PPid:\t{server_of(bazel)}\n"
    found = []
    for folder in folders:
        with contextlib.suppress(OSError):  # another test's may end meanwhile
            if mine in (folder / "status").read_text():
                found.append(folder)
    return found


def private_tracers(bazel):
    return children_of(bazel, "tracer\0--private")


def socket_of(tracer):
    return Path((tracer / "cmdline").read_text().split("\0")[-2])


def server_of(bazel):
    return int((bazel.output_base / "server/server.pid.txt").read_text())


@contextlib.contextmanager
def action_under_way(package, folder):
    """A build whose one action lasts as long as the body. Its Record goes to `folder`."""
    package.declare("step", a=f"until [ -e {folder}/go ]; do sleep 0.05; done; touch $OUT")
    with package.bazel.start("build", package.all, f"--spinney_records={folder}") as build:
        try:
            wait_until(lambda: processes_with(f"{folder}/go") or build.poll() is not None)
            yield
        finally:
            (folder / "go").touch()
            build.communicate()


def was_traced_by_a_service(folder):
    (record,) = records(folder)
    account = subprocess.check_output([SPINNEY, "explain", record], text=True)
    return "traced through the tracer service" in account


@needs_root
def test_one_private_tracer_serves_every_build_unless_its_socket_is_removed(package, scratch):
    def tracer_of_a_build(name):
        (scratch / name).mkdir()
        with action_under_way(package, scratch / name):
            wait_until(lambda: len(private_tracers(package.bazel)) == 1)
        assert was_traced_by_a_service(scratch / name)
        return private_tracers(package.bazel)[0]

    first = tracer_of_a_build("first")
    assert tracer_of_a_build("second") == first
    socket_of(first).unlink()
    assert tracer_of_a_build("third") != first


@needs_root
def test_a_running_tracer_service_is_preferred(package, scratch, monkeypatch):
    monkeypatch.setitem(package.bazel.env, "SPINNEY_TRACER_SOCKET", f"{scratch}/socket")
    command = [SPINNEY, "tracer", "--private", "--socket", scratch / "socket"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
        assert service.stdout.readline() == b"ready\n"
        with action_under_way(package, scratch):
            wait_until(lambda: not private_tracers(package.bazel))
    assert was_traced_by_a_service(scratch)


def test_killing_bazel_leaves_nothing_running(package, scratch):
    with action_under_way(package, scratch):
        sockets = [socket_of(tracer) for tracer in private_tracers(package.bazel)]
        os.kill(server_of(package.bazel), signal.SIGKILL)
        wait_until(lambda: not processes_with(f"{scratch}/go"))
    for path in sockets:
        wait_until(lambda path=path: not processes_with(str(path)))
        assert path.parent == Path("/tmp")
        assert not path.exists()
    assert not (package.bin / "a.out").exists()
