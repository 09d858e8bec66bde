"""Spinney builds its own sources through its own strategy."""

import subprocess

from harness import CHECKOUT, SPINNEY

from bazel import Bazel, runners


def test_it_builds_itself_without_an_error(scratch):
    (scratch / "rc").write_bytes(subprocess.check_output([SPINNEY, "bazelrc"]))
    with Bazel(CHECKOUT, scratch / "base", startup=[f"--bazelrc={scratch}/rc"]) as bazel:
        result = bazel(
            "build",
            "//tools/cli:spinney",
            "//tools/strategy:spinney.jar",
            "--spinney_fail_on=error",
            "--copt=-O0",
            "--experimental_convenience_symlinks=ignore",
        )
    assert runners(result)["spinney"] > len(list(CHECKOUT.glob("forest/*.c")))
    assert "linux-sandbox" not in runners(result)
    (program,) = scratch.glob("base/execroot/*/bazel-out/*-opt/bin/tools/cli/spinney")
    versions = {subprocess.check_output([p, "--version"]) for p in (program, SPINNEY)}
    assert len(versions) == 1
