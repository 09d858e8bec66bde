"""The sandbox on Debian's 6.1 kernel, and under settings that must not be changed on the host."""

import json

import pytest
from guest import run_in_guest

RUN = "spinney run --tracer=none"
LARGE = [{"path": f"big/d{n // 20}/f{n}"} for n in range(600)]
COUNT = ["sh", "-c", "find . -type l | wc -l; grep -c ' overlay ' /proc/mounts"]
WRITE = ["sh", "-c", "cat a; ls /sys/class/net; touch /scene/x /tmp/x; echo x > a"]
CHANGE = """echo x >>/scene/state/log; rm /scene/state/old/file
cat /scene/state/log a; ls /scene/state; timeout 1 sh -c 'echo reached >/scene/pipes/fifo'"""
SPECS = {
    "state/log": "first\n",
    "state/old/file": "",
    "change.json": {"args": ["sh", "-c", CHANGE]},
    "a": "a\n",
    "true.json": {"args": ["true"]},
    "write.json": {
        "args": WRITE,
        "inputs": [{"path": "a"}],
        "executionInfo": {"block-network": ""},
    },
    "large.json": {"args": COUNT, "inputs": LARGE},
    "nearly.json": {"args": COUNT, "inputs": LARGE[2:]},
}
SWITCH = "/proc/sys/kernel/unprivileged_userns_clone"
STEPS = {
    "sandbox": f"chown -R 65534 .; su nobody -c '{RUN} write.json'",
    "root": f"{RUN} write.json; {RUN} --profile=hermetic true.json",
    # The guest's /dev/shm is so small that the cache has to be told to use it.
    "overlay": "su nobody -c 'export SPINNEY_CACHE=/dev/shm/cache; "
    f"{RUN} large.json && {RUN} nearly.json'; ls /dev/shm/cache",
    # Nobody reads the overlay's FIFO, so the write waits until `timeout` ends it.
    "isolated": "chown -R 65534:65534 state; "
    "mkdir pipes; mkfifo -m 666 pipes/fifo; exec 3<>pipes/fifo; "
    f"su nobody -c '{RUN} --discover --writable=/scene/state change.json'; "
    "cat state/log; ls state/old; echo end >&3; head -n1 <&3",
    "cgroup": "mkdir /sys/fs/cgroup/g; spinney linux-sandbox -C /sys/fs/cgroup/g -- "
    "/bin/cat /proc/self/cgroup",
    "switched off": f"echo 0 > {SWITCH}; su nobody -c '{RUN} true.json'",
    "doctor": "su nobody -c 'spinney doctor'",
    "landlock": f"su nobody -c '{RUN} --backend=landlock write.json'; echo 1 > {SWITCH}; cat a",
    "limit": f"echo 0 > /proc/sys/user/max_net_namespaces; su nobody -c '{RUN} write.json'",
}


@pytest.fixture(scope="module")
def guest(shared_scratch):
    files = {name: s if isinstance(s, str) else json.dumps(s) for name, s in SPECS.items()}
    return run_in_guest(shared_scratch, STEPS, files)


@pytest.mark.parametrize("step", ["sandbox", "root"])
def test_the_host_is_read_only_and_the_network_its_own(guest, step):
    assert guest[step].stdout == "a\nlo\n"
    assert "/scene/x: Read-only" in guest[step].stderr and "/tmp/x" not in guest[step].stderr


def test_a_hermetic_root_can_be_entered(guest):
    assert guest["root"].status == 0, guest["root"].stderr


def test_one_layer_serves_two_forests(guest):
    *counts, layer = guest["overlay"].stdout.split()
    assert counts == ["600", "2", "598", "2"] and layer.startswith("layer")


def test_an_experiment_changes_no_file_and_reaches_no_fifo(guest):
    inside, outside = ["first", "x", "a", "log", "old"], ["first", "file", "end"]
    assert guest["isolated"].stdout.split() == inside + outside, guest["isolated"].stderr


def test_the_drop_in_joins_a_cgroup(guest):
    assert guest["cgroup"].stdout == "0::/g\n"


def test_debians_switch_is_named_by_run_and_by_doctor(guest):
    assert (guest["switched off"].status, guest["doctor"].status) == (125, 1)
    assert "kernel.unprivileged_userns_clone=1" in guest["switched off"].stderr
    assert "kernel.unprivileged_userns_clone=1" in guest["doctor"].stdout


def test_landlock_stops_outside_writes_there(guest):
    assert "/scene/x: Permission denied" in guest["landlock"].stderr
    assert guest["landlock"].stdout.endswith("a\n")


def test_the_limit_on_network_namespaces_is_named(guest):
    assert "user.max_net_namespaces" in guest["limit"].stderr
