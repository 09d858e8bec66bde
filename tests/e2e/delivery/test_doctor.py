"""`spinney doctor`, and the files that it tells administrators about."""

import json
import shutil
import subprocess

import pytest
from harness import PREFIX, SPINNEY, needs_root, own_mounts


def checks(result):
    return {check["name"]: check for check in json.loads(result.stdout)["checks"]}


@needs_root
def test_everything_but_bazel_works_for_root(project):
    result = project.spinney("doctor", "--json=-")
    assert result.status == 0
    assert {name for name, check in checks(result).items() if not check["works"]} <= {
        "bazel",
        "files",
    }


def test_an_ordinary_user_can_audit_and_is_told_how_to_get_ebpf(unprivileged):
    result = unprivileged.spinney("doctor", env={"SPINNEY_TRACER_SOCKET": "/nonexistent"})
    assert result.status == 0 and "An audit can run here" in result.stdout
    assert "ok  seccomp" in result.stdout
    assert "NO  ebpf" in result.stdout and "spinney-tracer.socket" in result.stdout


def test_a_refused_sandbox_leaves_landlock_and_gives_the_cause(project):
    masked = own_mounts("mount --bind /dev/null /proc/uptime")
    result = project.spinney("doctor", "--json=-", before=masked)
    assert result.status == 0
    assert "masked" in checks(result)["sandbox"]["detail"] and checks(result)["landlock"]["works"]


@pytest.mark.parametrize(
    ("release", "drop_in"),
    [("7.7.1", False), ("8.7.0", False), ("6.5.0", True), ("10.0.0-pre.20260101.1", True)],
)
def test_bazels_release_decides_the_route(project, release, drop_in):
    project.write({"bazel": f"#!/bin/sh\necho bazel {release}"})
    result = project.spinney("doctor", "./bazel")
    assert result.status == 0 and release in result.stdout
    assert ("uses the drop-in" in result.stdout) == drop_in


def test_a_bazel_that_does_not_start_is_not_called_working(project):
    project.write({"bazel": "#!/bin/sh\nexit 1"})
    result = project.spinney("doctor", "./bazel")
    assert result.status == 1 and "`./bazel` does not start Bazel" in result.stdout


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_units_and_finds_the_service_locked_down(scratch):
    for unit in (PREFIX / "share/spinney/system").glob("spinney-tracer.*"):
        (scratch / unit.name).write_text(unit.read_text().replace("/usr/bin/spinney", str(SPINNEY)))
    service = scratch / "spinney-tracer.service"
    verify = ["systemd-analyze", "verify", "--man=no", service, service.with_suffix(".socket")]
    assert subprocess.check_output(verify, stderr=subprocess.STDOUT, text=True) == ""
    exposure = ["systemd-analyze", "security", "--offline=yes", "--threshold=20", service]
    assert subprocess.run(exposure, capture_output=True).returncode == 0
