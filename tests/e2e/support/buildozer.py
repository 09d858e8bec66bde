"""The real buildozer, from its makers' npm package, and audits that can find it."""

import os
import subprocess

from harness import SPINNEY, Child
from provisions import npm_modules

PACKAGE = "@bazel/buildozer@8.2.1"


def path_with_buildozer():
    # The system's Python first, so that no result depends on one in the home folder.
    return f"{npm_modules(PACKAGE)}/.bin:/usr/bin:/bin:{os.environ['PATH']}"


def buildozer(workspace, *arguments):
    return subprocess.run(
        ["buildozer", *arguments],
        cwd=workspace,
        env={"PATH": path_with_buildozer()},
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def start_audit(bazel, flags, command, **options):
    return Child(
        [SPINNEY, "audit", *flags, "--", *bazel.argv, *command],
        cwd=bazel.workspace,
        env={**bazel.env, "PATH": path_with_buildozer()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def audit(bazel, flags, command):
    """Its status and its standard error."""
    with start_audit(bazel, flags, command) as process:
        _, messages = process.communicate(timeout=900)
    return process.returncode, messages
