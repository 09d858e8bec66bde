"""Hosts that refuse user namespaces: each gets its own message, and the weaker backend works."""

import errno
import json
import os
import struct

import pytest
from harness import OUT, needs_root, own_mounts

NUMBERS = {"x86_64": {"clone": 56}, "aarch64": {"clone": 220}}[os.uname().machine]
MOUNT_SETATTR = 442
CLONE_NEWUSER = 0x10000000


@pytest.fixture
def refusing(project):
    """Runs a spec under a seccomp filter that refuses one call, if it has one of `bits` set."""

    def run(number, bits, *flags, script="true"):
        load, equal, any_of, answer = 0x20, 0x15, 0x45, 0x06
        program = [
            *((load, 0, 0, 0), (equal, 0, 3, number), (load, 0, 0, 16), (any_of, 0, 1, bits)),
            *((answer, 0, 0, 0x50000 | errno.EPERM), (answer, 0, 0, 0x7FFF0000)),
        ]
        path = project.root / "filter"
        path.write_bytes(b"".join(struct.pack("HBBI", *step) for step in program))
        with path.open() as rules:
            before = ["bwrap", "--dev-bind", "/", "/", "--seccomp", str(rules.fileno())]
            spec = project.spec("cat a > $OUT; touch ~/x", ["a"], [OUT])
            before = [*own_mounts(script), *before]
            return project.spinney("run", spec, *flags, before=before, pass_fds=[rules.fileno()])

    project.write({"a": "a"})
    return run


def test_dockers_seccomp_profile_is_named(refusing):
    result = refusing(NUMBERS["clone"], CLONE_NEWUSER)
    assert result.status == 125
    assert "Docker's default profile" in result.stderr and "--backend landlock" in result.stderr


def test_the_weaker_backend_runs_there_and_is_recorded(refusing, project):
    record = project.root / "record"
    result = refusing(NUMBERS["clone"], CLONE_NEWUSER, "--backend=landlock", "--record", record)
    assert project.locate(OUT).read_text() == "a"
    assert "[write-denied]" in result.stderr and not (project.home / "x").exists()
    explained = project.spinney("explain", record).stdout
    assert "landlock" in explained and "seccomp" in explained


def test_the_weaker_backend_says_what_it_cannot_enforce(project):
    flags = ["--backend=landlock"]
    result = project.run("true", flags=flags, executionInfo={"block-network": ""})
    assert 'network is "shared"' in result.stderr
    assert project.run("true", flags=[*flags, "--hide", project.home]).status == 125


def test_a_report_says_that_isolation_was_weaker(project):
    record = project.root / "record"
    flags = ["--backend=landlock", "--record", record]
    project.run("true", flags=flags, executionInfo={"block-network": ""})
    result = project.spinney("report", record, "--json=-")
    backend, network = json.loads(result.stdout)["coverage"]["downgrades"]
    assert backend.startswith('backend is "landlock"') and backend in result.stderr
    assert network.startswith('network is "shared"') and network in result.stderr


def test_the_weaker_backend_names_a_read_only_path_that_stays_writable(project):
    project.write({"vendor/a": ""})
    flags = ["--backend=landlock", "--readable", "vendor", "--readable", project.home]
    result = project.spinney("exec", *flags, "--", "true")
    assert f'{project.workspace}/vendor is "writable"' in result.stderr
    assert f'{project.home} is "writable"' not in result.stderr


def test_ubuntus_restriction_is_named_when_the_first_mount_is_refused(refusing):
    setting = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
    stand_in = (
        "uid=$(cat /proc/sys/kernel/overflowuid); mount -t tmpfs none /proc/sys/kernel;"
        f"echo 1 > {setting}; echo $uid | tee /proc/sys/kernel/overflow{{u,g}}id > /dev/null"
    )
    result = refusing(MOUNT_SETATTR, 0xFFFFFFFF, script=stand_in)
    assert result.status == 125
    assert "apparmor_restrict_unprivileged_userns" in result.stderr and "profile" in result.stderr


def test_a_masked_proc_is_named(project):
    masked = own_mounts("mount --bind /dev/null /proc/uptime")
    result = project.spinney("run", project.spec("true"), before=masked)
    assert result.status == 125 and "masked" in result.stderr


def test_a_chroot_is_named(project):
    root = project.root / "root"
    root.mkdir()
    inside = [*own_mounts(f"mount --rbind / {root}"), "/usr/sbin/chroot", root]
    result = project.spinney("run", project.spec("true"), before=inside)
    assert result.status == 125 and "chroot" in result.stderr


def test_the_namespace_limit_is_named(project):
    # These limits belong to a user namespace, so this changes only the test's own.
    limit = 'echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"'
    before = ["unshare", "--user", "--map-root-user", "bash", "-ec", limit, "-"]
    result = project.spinney("run", project.spec("true"), before=before)
    assert result.status == 125 and "user.max_user_namespaces is 0" in result.stderr


@needs_root
def test_a_base_that_others_can_write_is_refused_with_the_remedy(project):
    bases = "/var/tmp/spinney-0 /tmp/spinney-0"
    shared = own_mounts(f"mkdir -pm 700 {bases}; for d in {bases}; do mount -t tmpfs none $d; done")
    result = project.spinney("exec", "--", "true", before=shared)
    assert result.status == 125 and "set TMPDIR or --sandbox-base" in result.stderr
    elsewhere = {"TMPDIR": str(project.root)}
    assert project.spinney("exec", "--", "true", before=shared, env=elsewhere).status == 0
