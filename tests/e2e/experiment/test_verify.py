"""`--verify` on one action: what varies and why, the proof of a read, and what is never rerun."""

import fnmatch
import json
import os
import signal
import socket
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import NOBODY, OUT, Project, processes_with, wait_until

SUITE = tomllib.loads(Path(__file__).with_name("varying.toml").read_text())
ISOLATED = {"executionInfo": {"block-network": ""}}


def run_case(root, name, uid):
    case = SUITE["case"][name]
    project = Project(root / f"{name}-{uid}", uid)
    project.write(SUITE["files"])
    (project.exec_root / OUT).parent.mkdir(parents=True)
    subprocess.run(["bash", "-ec", case.get("setup", "")], cwd=project.exec_root, check=True)
    command = case["command"].replace("{host}", socket.gethostname())
    env = project.env | {"OUT": OUT} | case.get("env", {})
    outputs = case.get("outputs", [OUT])
    return project.run(command, case["inputs"], outputs, ["--verify"], env=env, **ISOLATED)


@pytest.fixture(scope="module")
def results(shared_scratch):
    """Each case mostly waits for the clock, so several run at once. Root runs half as nobody."""
    users = (None, NOBODY) if os.geteuid() == 0 else (None, None)
    with ThreadPoolExecutor(4) as pool:
        return {
            name: pool.submit(run_case, shared_scratch, name, users[index % 2])
            for index, name in enumerate(SUITE["case"])
        }


@pytest.mark.parametrize("name", SUITE["case"])
def test_a_case_gets_its_findings_and_no_others(results, name):
    case, result = SUITE["case"][name], results[name].result()
    if "cpu-count" in case.get("depends_on", []) and len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two processors")
    assert result.status == 0, result.stderr
    assert result.report["verification"]["skip"] == "not-skipped", result.stderr
    findings = [
        f
        for f in result.report["findings"]
        if f["level"] != "note" and f["rule"] not in ("unowned-host-read", "host-library")
    ]
    if "path" in case.get("depends_on", []) or "links" in case.get("depends_on", []):
        findings = [f for f in findings if f["rule"] not in ("leaked-path", "link-not-followed")]
    implied = [f"error varying-output {OUT}"] if "depends_on" in case else []
    found = [f"{f['level']} {f['rule']} {f['path']}" for f in findings]
    expected = case.get("expect", implied)
    assert len(found) == len(expected), result.stderr
    assert all(map(fnmatch.fnmatchcase, found, expected)), result.stderr

    causes = {cause for f in findings for cause in f["dependsOn"]}
    assert causes - set(case.get("also", [])) == set(case.get("depends_on", [])), result.stderr
    proofs = [f["proof"] for f in findings if f["rule"] == "undeclared-read"]
    assert proofs == ([case["proof"]] if "proof" in case else [])
    for text in case.get("says", []):
        assert text in result.stderr


def test_a_reproducible_action_runs_once_more_and_keeps_its_output(project):
    result = project.run("echo same > $OUT", [], [OUT], ["--verify", "--fail-on=warning"])
    assert (result.status, result.report["verification"]["runs"]) == (0, 1)
    assert "verified" in result.stderr
    assert project.leftovers() == []


def test_a_rerun_leaves_the_first_output_alone_and_names_its_writer(project):
    command = "uname -n | tee /dev/stderr | sort > t; mv t $OUT"
    result = project.run(command, [], [OUT], ["--verify", "--fail-on=error"])
    assert result.status == 123
    assert (project.exec_root / OUT).read_text() == socket.gethostname() + "\n"
    assert result.report["findings"][0]["program"] == "sort"
    assert project.leftovers() == []


def test_a_test_is_judged_by_its_result_and_not_its_log(project):
    result = project.run("date +%N > $OUT", [], [OUT], ["--verify"], mnemonic="TestRunner")
    assert (result.findings(), result.report["verification"]["runs"]) == (set(), 1)


def test_a_test_that_passes_only_sometimes_is_flaky(project):
    # Reruns have numbered folders beside the preloaded library. The first two of them fail.
    number = 'ls "${LD_PRELOAD%/*}" | sort -n | tail -1'
    command = f'[ -z "$LD_PRELOAD" ] || (($({number}) > 2))'
    result = project.run(command, flags=["--verify"], mnemonic="TestRunner")
    (finding,) = (f for f in result.report["findings"] if f["rule"] == "varying-output")
    assert "is flaky" in finding["message"]
    assert finding["dependsOn"] == ["chance"]


@pytest.mark.parametrize(
    ("skip", "command", "fields"),
    [
        ("uses-network", "true", {"executionInfo": {"requires-network": ""}}),
        ("stamped", "true", {"inputs": [{"path": "bazel-out/volatile-status.txt", "content": ""}]}),
        ("writes-outside", "echo ran >> ~/log", {"flags": ["--writable", "../home"]}),
        ("no-sandbox", "echo ran >> ~/log", {"flags": ["--profile", "unconfined"]}),
    ],
)
def test_some_actions_are_skipped_and_say_so(project, skip, command, fields):
    fields = fields | {"flags": ["--verify", *fields.get("flags", [])]}
    result = project.run(f"{command}; date +%N > $OUT", outputs=[OUT], **fields)
    verification = result.report["verification"]
    assert (verification["skip"], verification["runs"]) == (skip, 0)
    assert "not verified" in result.stderr
    assert [log.read_text() for log in project.home.glob("log")] in ([], ["ran\n"])


def test_a_condition_that_cannot_be_changed_is_said(project):
    spec = project.spec("nproc > $OUT", outputs=[OUT])
    one = str(min(os.sched_getaffinity(0)))
    result = project.spinney("run", spec, "--verify", before=["taskset", "-c", one])
    assert "could not change the number of processors" in result.stderr


def test_an_action_that_cannot_bear_the_preloaded_library_is_verified_without_it(project):
    result = project.run('[ -z "$LD_PRELOAD" ] && uname -n > $OUT', [], [OUT], ["--verify"])
    assert [f["dependsOn"] for f in result.report["findings"] if f["dependsOn"]] == [["host-name"]]
    assert "could not change the date" in result.stderr


def test_what_was_learnt_is_in_the_record_and_a_replay_learns_it_anew(project):
    record = project.root / "action.record"
    project.run("id -u > $OUT", [], [OUT], ["--verify", "--record", record])
    assert "[varying-output]" in project.spinney("explain", record, cwd="/").stdout
    report = json.loads(project.spinney("report", record, "--json", "-").stdout)
    assert report["findings"][0]["dependsOn"] == ["user"]
    assert "[varying-output]" in project.spinney("replay", record, "--verify").stderr
    assert "[varying-output]" not in project.spinney("replay", record).stderr


def test_an_interrupt_during_a_rerun_ends_it_all_and_is_no_result(project):
    name = str(project.root / "sleeper")
    spec = project.spec(f'[ -z "$LD_PRELOAD" ] || exec -a {name}$((1 + 1)) sleep 600')
    heeded = ["env", "--default-signal=INT"]  # a background job inherits it as ignored
    with project.start("run", spec, "--verify", before=heeded, process_group=0) as process:
        wait_until(lambda: processes_with(f"{name}2"))
        os.killpg(process.pid, signal.SIGINT)
        assert "varying" not in process.communicate()[1]
    assert process.returncode == -signal.SIGINT
    wait_until(lambda: not processes_with(name))


def test_an_excerpt_holds_no_credential(project):
    token = "ghp_" + "a1B2c3" * 4
    env = project.env | {"OUT": OUT, "TOKEN": token}
    result = project.run('echo "$TOKEN $(id -u)" > $OUT', [], [OUT], ["--verify"], env=env)
    assert ("varying-output", OUT) in result.findings()
    assert token[-12:] not in result.stderr + json.dumps(result.report)
