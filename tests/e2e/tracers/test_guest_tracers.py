"""The tracers on the oldest kernel that they support: Debian's 6.1, under qemu."""

import base64
import json

import pytest
import tracing
from guest import run_in_guest

SCENES = {
    "every call": tracing.EVERY_CALL.format("every_call"),
    "wandering": "cd w; wander 1 400",
    "nested": tracing.NESTED.replace("SECRET", "/scene/secret"),
    "listing": "strain list",
    "32-bit": "strain 32-bit",
    "signalled": "; ".join(f"signalled {way} || echo {way}" for way in tracing.SIGNALLED),
    "created": ": >> new; : >> new",
}
TRACERS = ["ebpf", "seccomp"]

START_SERVICE = """
mkdir -p /usr/bin; chown -R nobody /scene
spinney tracer > /tmp/tracer 2>&1 &
until test -s /tmp/tracer; do sleep 0.1; done; cat /tmp/tracer
"""


@pytest.fixture(scope="module")
def guest(shared_scratch):
    files = dict.fromkeys(["w/input", "secret/read", "secret/probed", "secret/linked"], "")
    steps = {"service": START_SERVICE}
    for number, (scene, command) in enumerate(SCENES.items()):
        action = {"args": ["/bin/sh", "-c", command], "env": {"PATH": "/bin"}}
        files[f"{number}.json"] = json.dumps(action | {"inputs": [{"path": "w/input"}]})
        for tracer in TRACERS:
            run = f"spinney run {number}.json --tracer={tracer} --record record 2>/dev/null"
            steps[scene, tracer] = f"su nobody -c '{run}' && base64 record >&2"
    programs = tracing.build_programs(shared_scratch).values()
    results = run_in_guest(shared_scratch, steps, files, programs)
    assert results["service"].stdout == "ready\n"
    return results


@pytest.fixture(params=TRACERS)
def scene(guest, request):
    def output_and_trace(name):
        result = guest[name, request.param]
        assert result.status == 0
        return result.stdout, tracing.Trace(base64.b64decode(result.stderr))

    return output_and_trace


def test_every_system_call_of_the_table_is_seen(scene):
    tracing.check_every_call(*scene("every call"))


def test_random_processes_and_accesses_are_seen_as_planned(scene):
    tracing.check_wandering(*scene("wandering"))


def test_mounts_that_the_action_makes_hide_nothing(scene):
    tracing.check_nested(scene("nested")[1], "/scene/secret")


def test_each_pass_over_a_folder_is_one_listing(scene):
    assert [a.operation for a in scene("listing")[1].of("usr/bin")] == ["STAT"] + 3 * ["LIST"]


def test_a_32_bit_call_is_counted(scene):
    assert scene("32-bit")[1].gaps == {"undecoded-call": 1}


def test_signals_do_what_they_do_without_a_tracer(scene):
    failed, trace = scene("signalled")
    assert (failed, trace.gaps) == ("", {})


def test_an_open_says_whether_it_made_its_file(scene):
    assert [a.created for a in scene("created")[1].of("new")] == [True, False]
