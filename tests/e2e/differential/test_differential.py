"""Each action of actions.toml gives the same status and bytes as under Bazel's linux-sandbox."""

import tomllib
from pathlib import Path

import pytest
from harness import SPINNEY

GROUPS = tomllib.loads(Path(__file__).with_name("actions.toml").read_text())
ACTIONS = {
    f"{group}/{name}": {"bash": action} if isinstance(action, str) else action
    for group, actions in GROUPS.items()
    for name, action in actions.items()
}


def test_there_are_enough_actions():
    assert len(ACTIONS) >= 100


@pytest.mark.parametrize("name", ACTIONS)
def test_an_action_does_what_it_does_under_linux_sandbox(user, linux_sandbox, ebpf, name):
    action = ACTIONS[name]
    expected = user.under_sandbox(linux_sandbox, action)
    assert expected.status == action.get("status", 0), expected
    assert expected.status or expected.stdout or expected.stderr or expected.output

    assert user.under_spinney(["--tracer=seccomp"], action) == expected
    if ebpf:
        assert user.under_spinney(ebpf, action) == expected
    assert user.under_sandbox([SPINNEY, "linux-sandbox"], action) == expected


def test_neither_passes_on_a_descriptor_above_2(user, linux_sandbox):
    action = {"bash": "ls /proc/self/fd"}
    with_seventh = ["/bin/sh", "-c", 'exec "$@" 7< /dev/null', "-"]
    expected = user.under_sandbox([*with_seventh, *linux_sandbox], action)
    assert expected.stdout.split() == [b"0", b"1", b"2", b"3"]  # The last is that of ls itself.
    assert user.under_sandbox([*with_seventh, SPINNEY, "linux-sandbox"], action) == expected
