"""CI in a container that allows no user namespaces."""

import shlex
import subprocess

from audited import audit, findings
from harness import SPINNEY

from bazel import Bazel

# The limit belongs to the new user namespace, so the host's own stays as it is.
NO_NAMESPACES = [
    *("unshare", "--user", "--map-root-user", "sh", "-c"),
    'echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-all "$@"',
    "sh",
]

BUILD = """
genrule(name = "leaky", srcs = ["a"], outs = ["o"], cmd = "cat $$(realpath $<).more > $@")
genrule(name = "tmp", outs = ["t"], cmd = "rm $$(mktemp -p /tmp) $$(mktemp -p {outside}); touch $@")
"""


def test_an_audit_needs_no_flag_and_what_passes_under_plain_bazel_passes(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base")
    wrapper = f'#!/bin/sh\nexec {shlex.join([*NO_NAMESPACES, bazel.argv[0]])} "$@"'
    bazel.write({"BUILD": BUILD.format(outside=scratch), "a": "", "a.more": "", "inside": wrapper})
    bazel.write({".bazelrc": "build --sandbox_tmpfs_path=/tmp"})
    bazel.argv[0] = "./inside"

    result = audit(bazel, "build", "//:all")

    assert (result.status, findings(result)) == (1, {("//:leaky", "undeclared-read", "a.more")})
    assert result.stderr.count("so the backend is landlock") == 1
    assert result.report["coverage"]["downgrades"]


def test_doctor_says_that_an_audit_can_run(project):
    command = [*NO_NAMESPACES, SPINNEY, "doctor"]
    done = subprocess.run(command, env=project.env, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "An audit can run here.")
    assert "NO  sandbox" in done.stdout and "ok  seccomp" in done.stdout
