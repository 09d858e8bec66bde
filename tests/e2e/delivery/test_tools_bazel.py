"""How tools/bazel chooses a Bazel, shown with stand-ins that only say who they are."""

import shutil
import subprocess

import pytest
from harness import CHECKOUT

NEEDED = ["bash", "cksum", "cut", "date", "basename", "dirname", "grep", "mkdir", "mv", "realpath"]


@pytest.fixture
def programs(scratch):
    """The only folder on PATH. It has neither a Bazel nor a conda client."""
    (scratch / "bin").mkdir()
    for name in NEEDED:
        (scratch / "bin" / name).symlink_to(shutil.which(name))
    return scratch / "bin"


def pretend(path, version):
    path.write_text(
        f'#!/bin/bash\nif [[ $1 == --version ]]; then echo "bazel {version}"; exit; fi\n'
        'printf "%s\\n" "${0##*/}" "$JAVA_HOME" "${@:2}"'
    )
    path.chmod(0o755)


def run(programs, **env):
    env |= {"PATH": str(programs), "HOME": str(programs.parent)}
    command = [CHECKOUT / "tools/bazel", "build", "two words"]
    return subprocess.run(command, env=env, capture_output=True, text=True)


def chosen(programs, **env):
    result = run(programs, **env)
    assert result.stdout.endswith("\nbuild\ntwo words\n"), result.stderr
    return result.stdout.split("\n")[0]


def test_it_can_be_run_through_a_link_on_path(programs):
    pretend(programs / "bazelisk", "7.4.1")
    (programs / "bazel").symlink_to(CHECKOUT / "tools/bazel")
    env = {"PATH": str(programs), "HOME": str(programs.parent)}
    assert subprocess.check_output(["bazel", "build"], env=env, text=True).startswith("bazelisk\n")


def test_it_takes_a_bazel_of_the_right_series_from_path(programs):
    pretend(programs / "bazel", "7.4.1")
    assert chosen(programs) == "bazel"


def test_it_passes_over_another_series_and_tells_bazelisk_the_version(programs):
    pretend(programs / "bazel", "6.5.0")
    pretend(programs / "bazelisk", "$USE_BAZEL_VERSION")
    assert chosen(programs) == "bazelisk"
    assert chosen(programs, SPINNEY_BAZEL_VERSION="9.0.0") == "bazelisk"


def test_as_bazelisks_wrapper_it_runs_the_bazel_that_it_is_given(programs, scratch):
    pretend(programs / "bazel", "7.4.1")
    pretend(scratch / "downloaded", "7.7.1")
    assert chosen(programs, BAZEL_REAL=str(scratch / "downloaded")) == "downloaded"


def test_it_goes_around_the_script_that_conda_forge_ships(programs):
    pretend(programs / "bazel", "7.7.1")
    pretend(programs / "bazel-real", "7.7.1")
    assert chosen(programs) == "bazel-real"


def test_it_finds_a_new_enough_jdk(programs, scratch):
    pretend(programs / "bazel", "7.7.1")
    for release in (17, 21):
        (scratch / f"jdk{release}/bin").mkdir(parents=True)
        (scratch / f"jdk{release}/release").write_text(f'JAVA_VERSION="{release}.0.1"\n')
        pretend(scratch / f"jdk{release}/bin/javac", "")
    (programs / "javac").symlink_to(scratch / "jdk21/bin/javac")
    result = run(programs, JAVA_HOME=str(scratch / "jdk17"))
    assert result.stdout.split("\n")[1] == str(scratch / "jdk21")


def test_without_bazel_or_conda_it_says_how_to_get_one(programs):
    (programs / "bazel").symlink_to(CHECKOUT / "tools/bazel")
    result = run(programs)
    assert result.returncode == 1
    assert "micromamba" in result.stderr
    assert "Bazelisk" in result.stderr
