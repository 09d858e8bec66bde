"""`spinney report` on the records of real actions: statuses, shards, the baseline, the formats."""

import os
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest
from recorded import HOSTILE


def test_the_status_follows_the_gravest_new_finding(recorded):
    recorded.action("//pkg:good", "cat pkg/a.txt", ["pkg/a.txt"])
    result = recorded.report()
    assert (result.status, result.report["verdict"], result.stdout) == (0, "clean", "")

    recorded.action("//pkg:probes", f"test -e {recorded.workspace}/pkg/b.txt")
    assert (recorded.report().status, recorded.report("--fail-on=warning").status) == (0, 1)

    recorded.escape("//pkg:bad", "pkg/b.txt")
    result = recorded.report()
    assert (result.status, result.report["verdict"]) == (1, "findings")
    assert result.stderr.startswith("error: //pkg:bad read pkg/b.txt")

    recorded.action("//pkg:unseen", "true", flags=["--tracer=none"])
    result = recorded.report("--max-untraced=5")
    assert (result.status, result.report["verdict"]) == (3, "incomplete")
    assert "//pkg:unseen" in result.stderr
    assert recorded.report("--baseline=absent").status == 2


def test_a_folder_without_records_is_not_clean(recorded):
    result = recorded.project.spinney("report", recorded.project.home)
    assert result.status == 2
    assert "holds no records" in result.stderr


@pytest.mark.parametrize(
    ("other", "status"),
    [("lost/", 2), ("lost/records/", 2), ("shard-2/job.log", 2), ("logs/job.log", 0)],
)
def test_a_shard_that_left_no_records_is_not_passed_over(recorded, other, status):
    shards = recorded.project.root / "shards"
    recorded.folder = shards / "shard-1/records"
    recorded.action("//pkg:good", "true")
    folder, _, file = other.rpartition("/")
    (shards / folder).mkdir(parents=True)
    if file:
        (shards / other).write_text("text")
    for spelling in (shards, f"{shards}/", "../shards/."):
        result = recorded.report(paths=[spelling])
        assert result.status == status, result.stderr
        assert (f"{other.split('/')[0]} holds no records" in result.stderr) == bool(status)


@pytest.mark.parametrize("keep", [0, 20, 100])
def test_a_damaged_record_is_named_and_the_rest_is_reported(recorded, keep):
    recorded.action("//pkg:good", "true")
    [path] = recorded.folder.iterdir()
    path.write_bytes(path.read_bytes()[:keep])
    recorded.escape("//pkg:bad", "pkg/b.txt")
    result = recorded.report()
    assert (result.status, result.report["verdict"]) == (3, "incomplete")
    assert path.name in result.stderr
    assert result.findings() == {("undeclared-read", "pkg/b.txt")}


def test_an_emptied_record_is_noticed_whatever_its_name(recorded):
    recorded.action("//pkg:good", "true")
    (recorded.folder / "build.log").touch()
    assert recorded.report().status == 0
    (recorded.folder / "monday.rec").touch()
    result = recorded.report()
    assert (result.status, result.report["verdict"]) == (3, "incomplete")
    assert "monday.rec" in result.stderr


def test_a_failed_action_is_not_called_clean(recorded):
    recorded.action("//pkg:fails", "false")
    verdict = recorded.report().stderr.splitlines()[-1]
    assert verdict.endswith(" no findings: the trace shows no cause for 1 failed action")


def test_shards_merge_without_counting_an_action_twice(recorded):
    shards = recorded.project.root / "shards"
    for shard in "12":
        recorded.escape("//pkg:common", "pkg/a.txt")
        recorded.escape(f"//pkg:only{shard}", "pkg/a.txt")
        shutil.move(recorded.folder, shards / shard)
    shutil.rmtree(recorded.workspace / "pkg")

    merged = recorded.report(paths=[shards]).report
    assert merged == recorded.report(paths=[shards / "2", shards / "1", shards / "1"]).report
    assert merged["coverage"]["traced"] == 3
    assert (merged["causes"][0]["count"], merged["causes"][0]["targets"]) == (3, 3)


def test_the_summary_fits_a_screen_and_leads_with_the_widest_cause(recorded):
    names = [f"pkg/d{i}/file" for i in range(40)]
    recorded.project.write(dict.fromkeys(names, ""))
    for i, name in enumerate(names):
        recorded.escape(f"//pkg:t{i}", name, *(["pkg/b.txt"] if i > 36 else []))
    lines = recorded.report().stderr.splitlines()
    assert len(lines) <= 40
    assert "pkg/b.txt" in lines[0]
    assert lines[-1].endswith("43 errors and 0 warnings, from 41 causes")


def test_progress_is_shown_only_on_a_terminal(recorded):
    recorded.action("//pkg:good", "true")
    assert "\r" not in recorded.report().stderr
    shown = recorded.project.spinney_on_terminal("report", recorded.folder).stderr
    assert "read 1 of 1 records" in shown


def test_an_input_is_unused_only_if_no_action_of_its_target_used_it(recorded):
    inputs = ["pkg/a.txt", "pkg/b.txt", "pkg/BUILD"]
    recorded.action("//pkg:both", "cat pkg/a.txt", inputs, mnemonic="First")
    recorded.action("//pkg:both", "cat pkg/b.txt", inputs, mnemonic="Second")
    recorded.action("//pkg:idle", "true", inputs)
    unused = recorded.report().report["unusedInputs"]
    assert [(u["label"], u["count"]) for u in unused] == [("//pkg:idle", 3), ("//pkg:both", 1)]
    assert unused[1]["paths"] == ["pkg/BUILD"]


def test_a_report_applies_todays_policy(recorded):
    recorded.escape("//pkg:bad", "pkg/b.txt")
    rule = 'path_rule(glob = ["pkg/b.txt"], decision = "allow", justification = "Known.")\n'
    recorded.project.write({"spinney.rules": rule})
    assert recorded.report().status == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ('justification = "Why."', "needs a label or a mnemonic"),
        ('mnemonic = "Copy"', "needs the argument `justification`"),
        ('mnemonic = "Copy", justification = " "', "the justification is empty"),
        ('label = "pkg", justification = "Why."', "is no target pattern"),
    ],
)
def test_accepting_untraced_actions_takes_a_selector_and_a_reason(recorded, arguments, complaint):
    recorded.project.write({"spinney.rules": f"untraced_rule({arguments})"})
    result = recorded.report()
    assert result.status == 2
    assert complaint in result.stderr


def test_no_credential_reaches_a_report_or_a_diff(recorded):
    project, token = recorded.project, "Zq8xK2mP9vL4wN7rT5yB"
    project.write({"pkg/upload.sh": f"#!/bin/sh\ncat {recorded.workspace}/pkg/a.txt"})
    for name in "ab":
        command = f"env API_KEY={token} pkg/upload.sh http://ci:{token}{name}@example.invalid/"
        recorded.action("", command, ["pkg/upload.sh"], flags=["--record", name])
    project.run("true", flags=["--records", "other"])

    flags = [f"--{name}=-" for name in ("json", "sarif", "junit", "html")]
    results = [
        project.spinney("report", recorded.folder, *flags),
        project.spinney("diff", "a", "b"),
        project.spinney("diff", recorded.folder, "other"),
    ]
    assert [result.status for result in results] == [1, 0, 0]
    assert "command: changed" in results[1].stdout
    assert [result for result in results if token in result.stdout + result.stderr] == []


def test_a_compiles_record_is_small(recorded):
    source = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\nint main(void) {}\n"
    recorded.project.write({"pkg/main.c": source})
    recorded.action("//pkg:main", "cc -c pkg/main.c -o main.o", ["pkg/main.c"])
    [path] = recorded.folder.iterdir()
    assert path.stat().st_size < 10_000


def entries(path):
    return [line for line in path.read_text().splitlines() if not line.startswith("#")]


def test_only_findings_that_the_baseline_lacks_fail(recorded):
    baseline = recorded.workspace / "spinney.baseline"
    recorded.escape("//pkg:old", "pkg/b.txt", "pkg/a.txt")
    assert recorded.report("--baseline", baseline, "--update-baseline").status == 0
    assert entries(baseline) == [
        "//pkg:old Genrule undeclared-read pkg/a.txt",
        "//pkg:old Genrule undeclared-read pkg/b.txt",
    ]
    assert recorded.report("--baseline", baseline).status == 0

    recorded.escape("//pkg:new", "pkg/a.txt")
    result = recorded.report("--baseline", baseline, "--prune-baseline")
    assert result.status == 1
    assert "//pkg:new" in result.stderr
    assert "//pkg:old read" not in result.stderr
    assert len(entries(baseline)) == 2


def test_an_expired_entry_fails_and_an_update_does_not_renew_it(recorded):
    baseline = recorded.workspace / "spinney.baseline"
    recorded.escape("//pkg:old", "pkg/a.txt")
    for day, status in (("2999-01-01", 0), ("2001-01-01", 1)):
        entry = f"//pkg:old Genrule undeclared-read pkg/a.txt expires={day} # being rewritten"
        baseline.write_text(entry)
        assert recorded.report("--baseline", baseline, "--update-baseline").status == status
        assert entries(baseline) == [entry]


def test_pruning_removes_only_what_ran_again_and_is_gone(recorded):
    baseline = recorded.workspace / "spinney.baseline"
    for name in ("mended", "failed", "untraced", "not_run", "same"):
        recorded.escape(f"//pkg:{name}", "pkg/a.txt")
    recorded.report("--baseline", baseline, "--update-baseline")
    before = entries(baseline)

    shutil.rmtree(recorded.folder)
    recorded.action("//pkg:mended", "true")
    recorded.action("//pkg:failed", "false")
    recorded.action("//pkg:untraced", "true", flags=["--tracer=none"])
    recorded.escape("//pkg:same", "pkg/a.txt")
    assert recorded.report("--baseline", baseline).report["baseline"]["mended"] == 1
    assert entries(baseline) == before
    recorded.report("--baseline", baseline, "--update-baseline")
    assert entries(baseline) == [line for line in before if "mended" not in line]


def test_a_varying_output_is_pruned_only_once_it_was_verified_again(recorded):
    baseline = recorded.workspace / "spinney.baseline"
    entry = "//pkg:stamp Genrule varying-output bazel-out/*/out"
    baseline.write_text(entry)
    for flags, left in (([], [entry]), (["--verify"], [])):
        recorded.action("//pkg:stamp", "touch bazel-out/bin/out", flags=flags)
        recorded.report("--baseline", baseline, "--prune-baseline")
        assert entries(baseline) == left


def test_a_baseline_with_a_mistake_is_left_alone(recorded):
    baseline = recorded.workspace / "spinney.baseline"
    baseline.write_text("# ours\n<<<<<<< HEAD\n")
    recorded.escape("//pkg:bad", "pkg/a.txt")
    result = recorded.report("--baseline", baseline, "--update-baseline")
    assert result.status == 2
    assert "spinney.baseline:2: a merge conflict" in result.stderr
    assert baseline.read_text() == "# ours\n<<<<<<< HEAD\n"


@pytest.fixture
def files(recorded):
    """Every format, of an accepted finding, a new one, hostile names and a damaged record."""
    out = recorded.project.root / "out"
    recorded.project.write({"old/a.txt": ""})
    recorded.escape("//pkg:old", "old/a.txt")
    recorded.report("--baseline", out / "baseline", "--update-baseline")
    recorded.escape("//pkg:bad", "pkg/b.txt")
    recorded.hostile()
    (recorded.folder / "\x1b[31m<.record").write_text("rubbish")
    formats = ("junit", "fixes", "baseline")
    result = recorded.report(*(f"--{name}={out / name}" for name in formats))
    assert "\x1b" not in result.stderr
    return {name: (out / name).read_bytes() for name in formats}


def test_junit_has_a_case_for_each_cause_and_one_for_coverage(files):
    [suite] = ET.fromstring(files["junit"])
    results = [case[0].tag for case in suite]
    assert results == ["failure"] * int(suite.get("failures")) + ["skipped", "error"]
    assert int(suite.get("tests")) == len(results)
    assert "odd/</script><img src=x onerror=alert(1)>" in "".join(suite.itertext())


def test_no_name_becomes_a_buildozer_command(files):
    lines = os.fsdecode(files["fixes"]).splitlines()
    assert "add srcs b.txt|//pkg:bad" in lines
    assert all(line.startswith("add ") and line.count("|") == 1 for line in lines)


def test_hostile_names_survive_the_baseline(recorded):
    baseline = recorded.workspace / "spinney.baseline"
    recorded.hostile()
    recorded.report("--baseline", baseline, "--update-baseline")
    assert len(entries(baseline)) == len(HOSTILE)
    assert recorded.report("--baseline", baseline).status == 0


def test_the_host_roots_are_enough_for_a_program_to_start(recorded):
    recorded.action("//pkg:good", "cat /dev/null", flags=["--tracer=auto"])
    roots = recorded.report().report["hostRoots"]
    words = [word for root in roots for word in ("--ro-bind", root, root)]
    subprocess.run(["bwrap", *words, "/bin/bash", "-c", "true"], check=True)
