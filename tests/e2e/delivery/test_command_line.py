"""Help, suggestions, the manual page and the completions."""

import re
import subprocess

import pytest
from harness import PREFIX, SPINNEY

OVERVIEW = subprocess.check_output([SPINNEY, "--help"], text=True)
COMMANDS = re.findall(r"^  (\S+)  ", OVERVIEW, re.MULTILINE)


def test_the_overview_lists_the_commands():
    assert {"run", "exec", "audit", "report", "explain", "linux-sandbox", "doctor"} < set(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example(project, command):
    result = project.spinney(command, "--help")
    assert result.status == 0 and result.stdout.startswith(f"usage: spinney {command}")
    assert "spinney " in result.stdout.partition("\nexample:\n")[2]


def test_the_version_is_printed(project):
    assert re.fullmatch(r"spinney \d+\.\d+\.\d+\n", project.spinney("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["reprot"], 2, "did you mean report?"),
        (["run", "--jsno", "x", "spec"], 125, "did you mean --json?"),
        (["report", "--sariff=x", "."], 2, "did you mean --sarif?"),
        (["run", "spec", "--tracer", "ptrace"], 125, "takes auto|ebpf|seccomp|none"),
        (["run", "spec", "--json"], 125, "--json needs a value"),
        (["run"], 125, "see `spinney run --help`"),
        (["run", "\033[2J"], 125, "\\x1b[2J"),
    ],
)
def test_a_mistake_gets_a_suggestion(project, arguments, status, message):
    result = project.spinney(*arguments)
    assert (result.status, result.stdout) == (status, "")
    assert message in result.stderr


def test_the_manual_page_renders_without_a_warning():
    page = PREFIX / "share/man/man1/spinney.1"
    shown = subprocess.run(["man", "--warnings", "-l", page], capture_output=True, text=True)
    assert shown.stderr == ""
    assert all(f"spinney {command}" in shown.stdout for command in COMMANDS)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("spinney au", "audit"),
        ("spinney run --ke", "--keep"),
        ("spinney run --tracer s", "seccomp"),
    ],
)
def test_bash_completes(line, offered):
    script = (
        f"source {PREFIX}/share/bash-completion/completions/spinney; COMP_WORDS=({line});"
        'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _spinney; echo "${COMPREPLY[*]}"'
    )
    assert subprocess.check_output(["bash", "-c", script], text=True) == f"{offered}\n"


def test_zsh_completes(scratch):
    script = f"""
        zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath+={PREFIX}/share/zsh/site-functions; autoload compinit; compinit -uD'
        zpty -w shell 'spinney() {{ echo "got $*."; }}'
        zpty -w shell $'spinney aud\\t--sar\\tx'
        zpty -r shell output '*got audit*.*'; print -r -- $output; zpty -d shell
    """
    env = {"PATH": "/usr/bin:/bin", "HOME": str(scratch), "TERM": "xterm"}
    output = subprocess.check_output(["zsh", "-fc", script], env=env, text=True, timeout=60)
    assert "got audit --sarif=x." in output


def test_bazelrc_prints_no_lines_for_a_bazel_that_does_not_say_its_release(project):
    project.write({"bin/bazel": "#!/bin/sh\nexit 1"})
    result = project.spinney("bazelrc", env={"PATH": str(project.workspace / "bin")})
    assert (result.status, result.stdout) == (2, "")
    assert "cannot tell which release" in result.stderr
