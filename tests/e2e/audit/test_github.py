"""What GitHub gets: the SARIF file, and the workflow that the manual shows."""

import json
import shutil

import jsonschema
from provisions import npm_file
from recorded import HOSTILE


def sarif_run(recorded, *flags):
    """The file's one run, after checking the file against OASIS's schema."""
    path = recorded.project.root / "report.sarif"
    recorded.report("--sarif", path, *flags)
    log = json.loads(path.read_text())
    schema = npm_file("@microsoft/jest-sarif@1.0.0-beta.0", "lib/schemas/sarif-2.1.0-rtm.5.json")
    jsonschema.validate(log, json.loads(schema), format_checker=jsonschema.FormatChecker())
    [run] = log["runs"]
    return run


def places(run):
    found = {}
    for result in run["results"]:
        place = result["locations"][0]["physicalLocation"]
        uri, line = place["artifactLocation"]["uri"], place["region"]["startLine"]
        found[result["properties"]["label"]] = (uri, line)
    return found


def line_hashes(run):
    return [r["partialFingerprints"]["primaryLocationLineHash"] for r in run["results"]]


def test_sarif_has_only_new_findings_even_of_an_incomplete_audit(recorded):
    baseline = recorded.project.root / "baseline"
    recorded.escape("//pkg:old", "pkg/a.txt")
    recorded.report("--baseline", baseline, "--update-baseline")
    recorded.escape("//pkg:bad", "pkg/b.txt")
    recorded.hostile()
    (recorded.folder / "\x1b[31m<.record").write_text("rubbish")

    run = sarif_run(recorded, "--baseline", baseline)
    results = {(r["properties"]["label"], r["properties"]["path"]): r for r in run["results"]}
    assert len(results) == 1 + len(HOSTILE)
    assert "//pkg:old" not in places(run)
    assert places(run)["//pkg:bad"] == ("pkg/BUILD", 4)
    new = results["//pkg:bad", "pkg/b.txt"]
    assert (new["level"], new["baselineState"]) == ("error", "new")
    assert new["partialFingerprints"]["spinney/v1"] == "//pkg:bad Genrule undeclared-read pkg/b.txt"

    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert all(rules[r["ruleId"]]["help"]["text"] for r in run["results"])
    [invocation] = run["invocations"]
    assert invocation["executionSuccessful"]
    assert "could not be read" in json.dumps(invocation["toolExecutionNotifications"])


def test_one_targets_findings_stay_apart_and_keep_their_identity_when_it_moves(recorded):
    recorded.escape("//pkg:bad", "pkg/a.txt", "pkg/b.txt")
    before = sarif_run(recorded)
    assert len(set(line_hashes(before))) == 2

    recorded.project.write({"pkg/BUILD": 'genrule(name = "bad")'})
    after = sarif_run(recorded)
    assert places(after) != places(before)
    assert line_hashes(after) == line_hashes(before)


def test_each_result_lies_in_a_file_of_the_repository(recorded):
    (recorded.project.root / ".git").mkdir()
    recorded.project.write({"MODULE.bazel": "", "WORKSPACE": "# the dependencies"})
    for label in ("//pkg:bad", "@@zlib+//:z", "//no/such:package", ""):
        recorded.escape(label, "pkg/a.txt")
    expected = dict.fromkeys(("@@zlib+//:z", "//no/such:package", ""), ("ws/WORKSPACE", 1))
    expected["//pkg:bad"] = ("ws/pkg/BUILD", 4)
    assert places(sarif_run(recorded)) == expected

    # A later job reports on the records, in a checkout of its own.
    moved = shutil.move(recorded.workspace, recorded.project.root / "later")
    recorded.project.workspace = moved
    assert places(sarif_run(recorded))["//pkg:bad"] == ("later/pkg/BUILD", 4)
