"""What the command can see and write. Read-only is proved by a write that fails."""

import shutil
import socket
import tempfile
from pathlib import Path

import pytest
from harness import Project, own_mounts

BLOCKED = {"block-network": ""}


@pytest.fixture
def under_tmp():
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("mode", ["--stage=auto", "--stage=copy", "--backend=landlock"])
def test_the_host_and_the_sources_are_read_only(unprivileged, mode):
    project = unprivileged
    project.write({"a": "source"})
    targets = [project.workspace / "a", project.home / "new", project.exec_root / "new"]
    writes = "".join(f"echo x > {target} && echo wrote;" for target in targets)
    result = project.run(writes + "echo x > here && echo x > $TMPDIR/x", ["a"], flags=[mode])
    assert (result.status, result.stdout) == (0, "")
    assert project.locate("a").read_text() == "source"


def test_a_hermetic_profiles_roots_are_read_only_and_it_has_proc(project):
    flags = ["--profile=hermetic", "--readable", project.home]
    result = project.run(f"test -e /proc/self/status && ! touch {project.home}/x /x", flags=flags)
    assert result.status == 0 and result.stderr.count("Read-only file system") >= 2


def test_submounts_are_read_only_and_keep_their_locked_flags(project):
    point = project.root / "mounted"
    point.mkdir()
    mount = own_mounts(f"mount -t tmpfs -o nosuid,nodev,noexec,noatime none {point}")
    spec = project.spec(f"touch {point}/x; grep ' {point} ' /proc/self/mounts")
    result = project.spinney("run", spec, before=mount)
    assert "Read-only file system" in result.stderr
    assert " ro,nosuid,nodev,noexec,noatime" in result.stdout


@pytest.mark.parametrize("shared", [False, True])
def test_kernel_settings_are_read_only_even_for_root(project, shared):
    project.write({"spinney.rules": f'profile(name = "bazel", share_processes = {shared})'})
    assert project.run("test -w /proc/sys/kernel/panic || test -w /proc/sysrq-trigger").status == 1


@pytest.mark.parametrize("spelling", ["t t", "t t/", "link"])
def test_a_writable_path_works_however_spelt_and_its_neighbour_does_not(project, spelling):
    for name in ("t t", "t t2"):
        (project.root / name).mkdir()
    (project.root / "link").symlink_to("t t")
    command = f"cd {project.root}; touch '{spelling}/x' && ! touch 't t2/x'"
    assert project.run(command, flags=["--writable", f"{project.root}/{spelling}"]).status == 0
    assert (project.root / "t t/x").exists()


def test_a_mount_point_is_not_made_through_a_link(project):
    inside, outside = project.root / "inside", project.root / "outside"
    for folder in (inside, outside, project.root / "target"):
        folder.mkdir()
    (inside / "link").symlink_to(outside)
    flags = ["--writable", outside, "--bind", f"{inside}:{project.root}/target"]
    flags += ["--bind", f"{project.home}:{project.root}/target/link/made"]
    assert project.run("true", flags=flags).status == 125
    assert list(outside.iterdir()) == []


def test_tmp_is_private_but_what_the_action_needs_there_stays_visible(under_tmp):
    project = Project(under_tmp / "project")
    project.write({"a": "a", "~/h": "h"})
    for name in ("repository/r", "elsewhere/s", "linked/l", "stranger/x"):
        (under_tmp / name).parent.mkdir()
        (under_tmp / name).write_text(name[-1])
    (project.exec_root / "external").mkdir()
    (project.exec_root / "external/repo").symlink_to(under_tmp / "repository")
    (project.exec_root / "bazel-out/l").symlink_to(under_tmp / "linked/l")
    inputs = ["a", "external/repo/r", {"path": "s", "source": f"{under_tmp}/elsewhere/s"}]
    command = (
        f"cat a external/repo/r s bazel-out/l ~/h; test ! -e {under_tmp}/stranger"
        f" && touch /tmp/{under_tmp.name}-mine && ! echo >> a && ! echo >> s"
    )
    result = project.run(command, [*inputs, "bazel-out/l"])
    assert (result.status, result.stdout) == (0, "arslh")
    assert not Path(f"{under_tmp}-mine").exists()


def test_a_stale_mount_does_not_break_set_up(project):
    point = project.root / "gone"
    point.mkdir()
    stale = f"mkdir {point}/a {point}/b; mount --bind {point}/a {point}/b; rmdir {point}/a"
    covered = f"mount -t tmpfs none {point}; mkdir {point}/c; mount -t tmpfs none {point}/c"
    mounts = own_mounts(f"{stale}; {covered}; mount -t tmpfs none {point}")
    assert project.spinney("run", project.spec("echo ok"), before=mounts).stdout == "ok\n"


def test_a_blocked_network_has_only_its_own_loopback(unprivileged):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert unprivileged.run(connect).status == 0
        result = unprivileged.run(f"ls /sys/class/net; {connect}", executionInfo=BLOCKED)
    assert result.stdout == "lo\n"
    assert "Connection refused" in result.stderr


def test_hidden_paths_cannot_be_opened(project):
    project.write({"~/file": "secret", "~/folder/file": "secret", "~/open": "open"})
    flags = ["--hide", project.home / "file", "--hide", project.home / "folder"]
    assert project.run("cat ~/file ~/folder/file ~/open", flags=flags).stdout == "open"


def test_a_hermetic_link_forest_may_have_more_inputs_than_open_files(project):
    names = [f"d/f{n}" for n in range(200)]
    project.write(dict.fromkeys([*names, "d/undeclared"], "x"))
    spec = project.spec(f"cat d/* {project.workspace}/d/* | wc -c", names)
    flags = ["--profile=hermetic", "--stage=auto", "--tracer=none"]
    result = project.spinney("run", spec, *flags, before=["prlimit", "--nofile=100"])
    assert result.stdout == "400\n", result.stderr
