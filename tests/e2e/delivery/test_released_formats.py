"""What a release wrote or read, every later one reads. The files in tests/formats never change."""

import json
import shutil

import pytest
from harness import CHECKOUT

FIRST = CHECKOUT / "tests/formats/1"
SECOND = CHECKOUT / "tests/formats/1.1"
THIRD = CHECKOUT / "tests/formats/1.2"


def report(project, *arguments):
    result = project.spinney("report", *arguments, "--json", project.root / "report.json")
    result.report = json.loads((project.root / "report.json").read_text())
    return result


@pytest.mark.parametrize("name", ["action.json", "action.binpb"])
def test_a_spec(project, name):
    project.write(
        {"app/sh/banner.txt": "banner\n", "app/sh/style.txt": "style\n", "app/data/a": ""}
    )
    result = project.spinney("run", shutil.copy(FIRST / name, project.workspace))
    assert project.locate("app/out/banner").read_text() == "banner\n-v\nstyle\n"
    assert "//sh:banner read sh/style.txt" in result.stderr


@pytest.mark.parametrize("name", ["whole.record", "records"])
def test_a_record_alone_and_in_a_folder(project, name):
    result = report(project, FIRST / name)
    assert (result.status, result.findings("error")) == (1, {("undeclared-read", "sh/style.txt")})
    assert result.report["unusedInputs"][0]["count"] == 1101


def test_an_audits_folder(project):
    result = report(project, FIRST / "audit")
    (finding,) = (f for f in result.report["findings"] if f["level"] == "error")
    assert (result.status, finding["edits"]) == (1, ["add srcs style.sh|//sh:banner"])
    assert "no execution log" not in result.stdout + result.stderr


def test_a_baseline(project):
    assert report(project, FIRST / "records", "--baseline", FIRST / "baseline").status == 0


def test_a_policy(project):
    policy = ["--policy", FIRST / "spinney.rules"]
    ruling = json.loads(project.spinney("policy", "check", *policy, "--", "git", "push").stdout)
    assert (ruling["decision"], ruling["profile"]) == ("forbidden", "offline")
    lowered = report(project, FIRST / "records", *policy)
    assert ("undeclared-read", "sh/style.txt") in lowered.findings("warning")


def test_a_record_of_1_1_with_what_verifying_showed(project):
    findings = report(project, SECOND / "verified.record").report["findings"]
    errors = {(f["rule"], f["proof"], *f["dependsOn"]) for f in findings if f["level"] == "error"}
    assert errors == {("undeclared-read", "differs"), ("varying-output", "untested", "user")}


def test_a_record_of_1_1_with_what_discovery_showed(project):
    assert report(project, SECOND / "discovered.record").findings() == {
        ("missing-input", "data/b.in")
    }


def test_a_policy_and_a_baseline_of_1_1(project):
    record = SECOND / "verified.record"
    assert "pass --owner" in report(project, record, "--policy", SECOND / "spinney.rules").stderr
    assert report(project, record, "--baseline", SECOND / "baseline").status == 0


def test_an_audits_folder_of_1_1(project):
    """It was made with --verify and --discover, and has a fetch and a Record in shared parts."""
    result = report(project, SECOND / "audit")
    found = {f["label"]: f for f in result.report["findings"] if f["level"] != "note"}
    assert result.status == 1
    assert {label: (f["rule"], f["buildFile"], f["buildLine"]) for label, f in found.items()} == {
        "//:dated": ("varying-output", "BUILD", 3),
        "//:joined": ("absent-input", "BUILD", 5),
        "//tool:banner": ("undeclared-read", "tool/BUILD", 1),
        "@version": ("unwatched-read", "version.bzl", 2),
    }
    assert found["//:dated"]["dependsOn"] == ["clock"]
    assert found["//:joined"]["edits"] == ["add srcs data/b.in|//:joined"]
    assert found["//tool:banner"]["proof"] == "differs"

    coverage = result.report["coverage"]
    assert (coverage["build"], coverage["damaged"], coverage["uncovered"]) == ("succeeded", [], [])
    assert (coverage["traced"], coverage["fetches"], coverage["verified"]) == (6, 1, 5)
    (unused,) = result.report["unusedInputs"]
    assert (unused["count"], unused["entries"]) == (1100, ["srcs :many"])
    assert [host["fingerprint"] for host in result.report["inventories"]] == ["8808534792290de3"]


def test_an_audits_folder_a_policy_and_a_baseline_of_1_2(project):
    arguments = (THIRD / "audit", "--policy", THIRD / "spinney.rules")
    result = report(project, *arguments)
    assert result.findings("error") == {
        ("undeclared-read", "tool/style.sh"),
        ("missing-variable", "SITE"),
    }
    assert (result.status, result.report["coverage"]["traced"]) == (4, 2)
    accepted = report(project, *arguments, "--baseline", THIRD / "baseline").report["findings"]
    assert [f["baselined"] for f in accepted if f["level"] == "error"] == [True, True]
