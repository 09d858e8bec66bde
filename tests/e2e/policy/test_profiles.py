"""Each permission of each profile: what it is for works, and its neighbour is still denied."""

import socket
import subprocess
import uuid
from pathlib import Path

import pytest
from harness import OUT


def works(project, script, *flags):
    result = project.spinney("exec", *flags, "--", "/bin/sh", "-c", script)
    assert result.status < 123, result.stderr
    return result.status == 0


def define(project, settings, extends="workspace-write"):
    project.write({"spinney.rules": f'profile(name = "own", extends = "{extends}", {settings})'})
    return "--profile", "own"


@pytest.fixture
def connect():
    """A script that connects to a server on the host's loopback."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"bash -c ': > /dev/tcp/127.0.0.1/{server.getsockname()[1]}'"


@pytest.mark.parametrize(
    ("profile", "allowed"),
    [
        ("read-only", {"read home", "write tmp"}),
        ("workspace-write", {"read home", "write tmp", "write here"}),
        ("hermetic", {"write tmp", "write here"}),
        ("bazel", {"read home", "write tmp", "write here", "connect"}),
        ("unconfined", {"read home", "write tmp", "write here", "connect", "write home"}),
    ],
)
def test_a_built_in_profile_allows_what_it_says_and_no_more(
    unprivileged, connect, profile, allowed
):
    unprivileged.write({"~/note": ""})
    scripts = {
        "read home": "cat ~/note",
        "write home": "touch ~/new",
        "write here": "touch new",
        "write tmp": "rm $(mktemp)",
        "connect": connect,
    }
    found = {
        name for name, text in scripts.items() if works(unprivileged, text, "--profile", profile)
    }
    assert found == allowed


def test_exec_writes_only_its_own_folder_by_default(project):
    project.write({"MODULE.bazel": "", "a/keep": "", "a2/keep": ""})
    name = f"/tmp/spinney-{uuid.uuid4()}"
    assert works(project, f"touch new {name}", "-C", "a")
    assert (project.workspace / "a/new").exists()
    assert not Path(name).exists()
    assert not works(project, "touch ../a2/new", "-C", "a")
    assert not works(project, "touch ../new", "-C", "a")


def test_exec_passes_on_streams_environment_and_status(project):
    script = 'cat; echo "$GREETING $PWD"; exit 7'
    with project.start(
        "exec",
        "-C",
        project.home,
        "--",
        "sh",
        "-c",
        script,
        stdin=subprocess.PIPE,
        env={"GREETING": "hi"},
    ) as process:
        assert process.communicate("in\n") == (f"in\nhi {project.home}\n", "")
    assert process.returncode == 7
    assert project.spinney("exec", "--", "no-such-program").status == 127


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["true"], "after --"),
        (["-C", "nowhere", "--", "true"], "nowhere: No such file"),
        (["--writable", "nowhere", "--", "true"], "--writable: a writable path must exist"),
        (["--profile", "readonly", "--", "true"], 'did you mean "read-only"?'),
        (["--policy", "nowhere", "--", "true"], "nowhere: No such file"),
    ],
)
def test_exec_refuses_bad_usage(project, arguments, complaint):
    result = project.spinney("exec", *arguments)
    assert result.status == 125
    assert complaint in result.stderr


def test_hermetic_has_real_inputs_and_only_the_listed_roots(project):
    project.write({"pkg/in": "text", "pkg/other": "", "~/sdk/cc": "", "~/sdk2/cc": ""})
    script = f"""set -e; test ! -L pkg/in; cat pkg/in > $OUT; test -e ~/sdk/cc
        for path in {project.workspace} /etc/passwd /usr/include ~/sdk2; do test ! -e $path; done"""
    flags = define(project, 'toolchain_roots = ["~/sdk"]', "hermetic")
    result = project.run(script, ["pkg/in"], [OUT], flags)
    assert result.status == 0, result.stderr
    assert project.locate(OUT).read_text() == "text"


def test_hermetic_links_may_outnumber_the_soft_limit_on_open_files(project):
    files = {f"pkg/{number}": "x" for number in range(300)}
    project.write(files)
    spec = project.spec("cat pkg/*; ulimit -n", files)
    limited = ["bash", "-c", 'ulimit -Sn 256; exec "$@"', "-"]
    result = project.spinney("run", spec, "--profile=hermetic", "--stage=symlink", before=limited)
    assert result.stdout == "x" * 300 + "256\n", result.stderr


def test_stage_copy_works_alone(project):
    project.write({"pkg/in": ""})
    script = "test ! -L pkg/in && test -e /etc/passwd"
    assert project.run(script, ["pkg/in"], flags=["--stage", "copy"]).status == 0
    assert project.run(script, ["pkg/in"]).status == 1


@pytest.mark.parametrize("spelling", ["~/a b", "~/a b/", "~/link", "../home/a b"])
def test_a_writable_path_works_however_spelt_and_its_neighbour_does_not(project, spelling):
    project.write({"~/a b/keep": "", "~/a b2/keep": ""})
    (project.home / "link").symlink_to("a b")
    flags = define(project, f'writable = ["{spelling}"]')
    assert works(project, "touch ~/'a b'/new", *flags)
    assert not works(project, "touch ~/'a b2'/new", *flags)


def test_a_readable_path_cannot_be_written_and_its_neighbour_can(project):
    project.write({"vendor/a": "", "vendor2/a": ""})
    flags = define(project, 'readable = ["vendor"]')
    assert works(project, "cat vendor/a && touch vendor2/a", *flags)
    assert not works(project, "touch vendor/a", *flags)


def test_a_hidden_path_cannot_be_read_or_removed(project):
    project.write({"~/.ssh/key": "", "~/.ssh2/key": "", "token": "", "token2": ""})
    flags = define(project, 'hidden = ["~/.ssh", "token", "absent"]')
    assert works(project, "cat ~/.ssh2/key token2", *flags)
    assert not works(project, "cat ~/.ssh/key || cat token || rm token", *flags)


def test_a_tmpfs_starts_empty_and_keeps_nothing(project):
    project.write({"~/.cache/old": "", "~/.cache2/old": ""})
    flags = define(project, 'tmpfs = ["~/.cache"]')
    assert works(project, "touch ~/.cache/new && test ! -e ~/.cache/old", *flags)
    assert not (project.home / ".cache/new").exists()
    assert not works(project, "touch ~/.cache2/new", *flags)


def test_a_toolchain_root_is_read_without_a_finding_and_is_read_only(project):
    project.write({"~/sdk/cc": "", "~/sdk2/cc": ""})
    flags = define(project, 'toolchain_roots = ["~/sdk"]', "bazel")
    result = project.run("cat ~/sdk/cc ~/sdk2/cc", flags=flags)
    assert result.findings() == {("home-read", "~/sdk2/cc")}
    assert not works(project, "touch ~/sdk/cc", *flags)


def test_each_network_setting_reaches_what_it_says(project, connect):
    own = "python3 -c 'import socket as s; l = s.create_server((\"127.0.0.1\", 0)); s.create_connection(l.getsockname())'"  # noqa: E501
    for network, expected in (
        ("shared", [True, True]),
        ("loopback", [False, True]),
        ("none", [False, False]),
    ):
        flags = define(project, f'network = "{network}"')
        assert [works(project, script, *flags) for script in (connect, own)] == expected
        assert not works(project, "touch ~/new", *flags)


def test_shared_processes_are_visible_and_give_no_way_to_write(project):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as neighbour:
        script = f"kill -0 {neighbour.pid}"
        flags = define(project, "share_processes = True")
        assert works(project, script, *flags)
        assert not works(project, script)
        assert not works(project, "touch ~/new", *flags)
        assert not works(project, f"touch /proc/{neighbour.pid}/root/$HOME/new", *flags)


def test_a_bind_is_read_only_unless_its_target_is_made_writable(project):
    project.write({"~/data/a": "", "mount/keep": ""})
    bind = ("--bind", f"{project.home}/data:mount")
    assert works(project, "cat mount/a", *bind)
    assert not works(project, "touch mount/new", *bind)
    assert works(project, "touch mount/new", *bind, "--writable", "mount")
    assert (project.home / "data/new").exists()


@pytest.mark.parametrize("profile", ["workspace-write", "bazel", "hermetic", "read-only"])
def test_policy_files_are_read_only_in_every_confined_profile(project, profile):
    files = ["spinney.rules", "extra.rules", "~/.config/spinney/spinney.rules"]
    project.write(dict.fromkeys(files, "# mine\n"))
    flags = ["--profile", profile, "--policy", "extra.rules", "--writable", project.root]
    flags += ["--writable", "spinney.rules", "--writable", "."]
    assert works(project, "touch other ~/.config/spinney/other", *flags)
    for name in files:
        script = f"echo >> {name} || rm {name} || mv other {name} || ln {name} alias"
        assert not works(project, script, *flags)


def test_a_policy_file_is_read_only_through_a_writable_bind(project):
    project.write({"spinney.rules": "", "~/view/keep": ""})
    flags = ("--bind", f".:{project.home}/view", "--writable", project.home / "view")
    assert works(project, "touch ~/view/new", *flags)
    assert not works(project, "echo >> ~/view/spinney.rules", *flags)


def test_a_policy_file_that_the_command_makes_is_pointed_out(project):
    result = project.spinney("exec", "--", "touch", "spinney.rules")
    assert "spinney.rules was made while the command ran" in result.stderr
