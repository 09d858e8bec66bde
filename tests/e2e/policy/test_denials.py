"""`exec --log-denials`, on ordinary tools and on Bazel itself."""

import json
import os
import re
import shlex
import socket
from pathlib import Path

import pytest
from harness import CHECKOUT, NOBODY, needs_root

from bazel import Bazel


def log(project, script, *flags):
    return project.spinney("exec", "--log-denials", *flags, "--", "bash", "-c", script)


def denials(result):
    """From each denial's heading to the flag that would allow it, or None."""
    entries = re.findall(
        r"^  (\w+ \S.*)\n((?:    .*\n)+)", result.stderr.partition("Denied")[2], re.M
    )
    flags = {heading: re.search(r"allow +(--.*)", body) for heading, body in entries}
    return {heading: flag and flag[1] for heading, flag in flags.items()}


@pytest.mark.parametrize("tracer", ["auto", "seccomp"])
def test_a_tool_that_writes_to_home_gets_the_narrowest_flag(project, tracer):
    project.write({"~/.config/git/config": "", "~/.history": "", "~/.cache/keep": ""})
    script = "git config --global a.b c & echo >> ~/.history; mkdir -p ~/.cache/tool/v1; wait $!"
    result = log(project, script, "--tracer", tracer)
    home = project.home
    assert denials(result) == {
        f"write {home}/.config/git/config.lock": f"--writable {home}/.config/git",
        f"write {home}/.history": f"--writable {home}/.history",
        f"write {home}/.cache/tool": f"--writable {home}/.cache",
    }
    assert "bash > git config" in result.stderr
    assert 'writable = ["~/.config/git"]' in result.stderr
    assert re.search(rf"writable +{project.workspace} ", result.stderr)

    flags = shlex.split(" ".join(denials(result).values()))
    again = log(project, script, *flags, "--tracer", tracer)
    assert again.status == 0
    assert "None were denied" in again.stderr


def test_no_flag_is_offered_that_would_open_the_whole_home_folder(project):
    result = log(project, "mkdir ~/.tool")
    assert denials(result) == {f"write {project.home}/.tool": None}
    assert f"make {project.home}/.tool first and allow only that" in result.stderr


def test_denied_reads_and_connections_are_listed(project):
    project.write({"~/.ssh/key": ""})
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        script = f"cat ~/.ssh/key ~/absent; : > /dev/tcp/127.0.0.1/{port}"
        expected = {
            f"read {project.home}/.ssh/key": f"--readable {project.home}/.ssh/key",
            f"connect 127.0.0.1:{port}": "--network shared",
        }
        assert denials(log(project, script, "--hide", project.home / ".ssh")) == expected
        assert expected.items() <= denials(log(project, script, "--profile", "hermetic")).items()
    for flags in (("--hide", project.home / ".ssh"), ("--profile", "hermetic")):
        assert (
            log(project, "cat ~/.ssh/key", *flags, "--readable", project.home / ".ssh/key").status
            == 0
        )


def test_no_flag_is_offered_where_none_would_help(unprivileged):
    unprivileged.write({"spinney.rules": ""})
    result = log(unprivileged, "echo >> spinney.rules; touch /usr/new")
    assert denials(result) == {
        f"write {unprivileged.workspace}/spinney.rules": None,
        "write /usr/new": None,
    }


@needs_root
def test_root_is_told_that_it_has_no_capabilities(project):
    project.write({"theirs": ""})
    os.chown(project.workspace / "theirs", NOBODY, NOBODY)
    result = log(project, "echo >> theirs")
    assert denials(result) == {f"write {project.workspace}/theirs": None}
    assert "no capabilities" in result.stderr


def test_none_denied_is_not_said_of_what_was_not_observed(project):
    seen = log(project, "cat absent; touch new; mkdir -p /usr/lib; touch absent/new").stderr
    assert "None were denied" in seen
    assert "Could not observe" not in seen
    unseen = log(project, "touch ~/new", "--tracer", "none").stderr
    assert "Could not observe" in unseen
    assert "None were denied" not in unseen


def test_a_hostile_name_stays_text(project):
    result = log(project, "touch ~/$'a\\e[2J\\nb\\xff'")
    assert "a\\x1b[2J\\nb\\xff" in result.stderr
    assert "\x1b" not in result.stderr


@pytest.fixture
def bazel(project):
    with Bazel(
        project.workspace,
        project.home / ".cache/bazel/base",
        startup=[f"--output_user_root={project.home}/.cache/bazel"],
    ) as server:
        server.output_base.mkdir(parents=True)
        server.env |= {"HOME": str(project.home)}
        yield server


def test_bazel_with_an_output_base_that_is_not_writable(project, bazel):
    result = project.spinney("exec", "--log-denials", "--", *bazel.argv, "info", env=bazel.env)
    assert result.status != 0
    assert any(
        flag.startswith(f"--writable {project.home}/.cache/bazel")
        for flag in denials(result).values()
        if flag
    ), result.stderr
    assert "PID namespace, which hides a running Bazel server" in result.stderr


def test_bazel_is_recognised_in_a_script_that_does_not_name_it(project):
    project.write({"bazel": "#!/bin/sh\n", "ci.sh": '#!/bin/sh\n./bazel "$@"'})
    assert "PID namespace" in project.spinney("exec", "--", "./ci.sh", "build").stderr
    assert project.spinney("exec", "--", "./ci.sh", "--batch", "build").stderr == ""


def test_the_manuals_profile_keeps_bazels_server_and_denies_other_writes(project, bazel):
    section = (CHECKOUT / "docs/exec.md").read_text().partition("## Bazel inside the sandbox")[2]
    bazel.write(
        {
            "spinney.rules": re.search(r"```starlark\n(.*?)```", section, re.S)[1],
            "BUILD": f"""
genrule(name = "good", outs = ["good.txt"], cmd = "echo built > $@")
genrule(name = "bad", outs = ["bad.txt"], cmd = "touch {project.home}/new $@", local = True)""",
        }
    )
    report = project.root / "report.json"

    def sandboxed(*arguments):
        flags = ["--json", report]
        return project.spinney("exec", *flags, "--", *bazel.argv, *arguments, env=bazel.env)

    first = sandboxed("build", "//:good")
    assert first.status == 0, first.stderr
    assert "PID namespace" not in first.stderr
    assert (
        next(bazel.output_base.glob("execroot/*/bazel-out/*/bin/good.txt")).read_text() == "built\n"
    )
    server = (bazel.output_base / "server/server.pid.txt").read_text()
    assert Path("/proc", server).exists()

    second = sandboxed("build", "//:bad")
    assert second.status == 1
    assert "Read-only file system" in second.stderr
    assert "Starting local Bazel server" not in second.stderr
    assert (bazel.output_base / "server/server.pid.txt").read_text() == server
    assert not (project.home / "new").exists()
    diagnosis = json.loads(report.read_text())
    assert diagnosis["verdict"] == "incomplete"
    assert any("server" in gap["detail"] for gap in diagnosis["gaps"])
