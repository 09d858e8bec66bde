"""An action that fails for one of the differences in the manual is told so."""

import os

import pytest

RULE = "sandbox-difference"
FAKEROOT = {"requires-fakeroot": ""}
URING = """python3 -c 'import ctypes, os
c = ctypes.CDLL(None, use_errno=True)
if c.syscall(425, 1, ctypes.create_string_buffer(120)) < 0:
    print(os.strerror(ctypes.get_errno()))'"""
SECCOMP = {"x86_64": 317, "aarch64": 277}[os.uname().machine]
LISTENER = f"""python3 -c 'import ctypes, struct
allow_all = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
program = struct.pack("HP", 1, ctypes.addressof(allow_all))
exit(ctypes.CDLL(None).syscall({SECCOMP}, 1, 8, program) < 0)'"""


def differences(result, *levels):
    return {path for rule, path in result.findings(*levels) if rule == RULE}


@pytest.mark.parametrize("tracer", ["--tracer=auto", "--tracer=seccomp"])
@pytest.mark.parametrize(
    "command, path",
    [
        ("mount -n -o remount,bind,rw /", "/"),
        ("python3 -c 'import ctypes; exit(ctypes.CDLL(None).umount2(b\"/tmp\", 2))'", "/tmp"),
    ],
)
def test_a_locked_mount_is_named_only_if_the_action_fails(project, tracer, command, path):
    failed = project.run(command, flags=[tracer], executionInfo=FAKEROOT)
    assert differences(failed) == {path}
    passed = project.run(f"{command}; true", flags=[tracer], executionInfo=FAKEROOT)
    assert differences(passed, "warning", "note") == set()


def test_a_mount_that_fails_anywhere_is_no_difference(project):
    command = "mkdir m; python3 -c 'import ctypes; exit(ctypes.CDLL(None).umount2(b\"m\", 0))'"
    result = project.run(command, executionInfo=FAKEROOT)
    assert result.status != 0 and differences(result) == set()


def test_the_hidden_cache_is_named(unprivileged):
    result = unprivileged.run("ls /dev/shm/spinney-$UID")
    assert [path[:17] for _, path in result.findings()] == ["/dev/shm/spinney-"]


def test_io_uring_is_blamed_only_if_the_command_complains(project):
    flags = ["--tracer=seccomp"]
    assert differences(project.run(f"{URING}; false", flags=flags)) == {"io_uring_setup"}
    silent = project.run(f"{URING} > /dev/null; false", flags=flags)
    assert (differences(silent), differences(silent, "note")) == (set(), {"io_uring_setup"})
    assert differences(project.run(URING, flags=flags), "warning", "note") == set()


def test_a_second_seccomp_listener_is_named(project):
    result = project.run(LISTENER, flags=["--tracer=seccomp"])
    assert differences(result) == {"seccomp"}
    assert project.run(LISTENER, flags=["--tracer=none"]).status == 0
