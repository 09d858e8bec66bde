"""What a report makes of real Bazel builds: coverage, and the host roots that it computes."""

import json
import re
import shutil

from bazel import Bazel, copy_example

UNTRACED = """\
genrule(name = "plain", outs = ["plain.txt"], cmd = "touch $@")
genrule(name = "loose", outs = ["loose.txt"], cmd = "touch $@", tags = ["no-sandbox"])
"""


def audit(project, bazel, flags, *command):
    report = project.root / "report.json"
    places = ["--out", project.root / "records", "--output-base", project.root / "audit-base"]
    result = project.spinney(
        "audit", *places, "--json", report, *flags, "--", *bazel.argv, *command, env=bazel.env
    )
    assert report.exists(), result.stderr
    result.report = json.loads(report.read_text())
    return result


def test_the_example_builds_with_only_the_computed_host_roots(project):
    bazel = Bazel(copy_example(project.workspace), project.output_base)
    rules = project.root / "audited.rules"
    first = audit(project, bazel, ["--hermetic-profile", rules], "test", "//...")
    assert first.report["coverage"]["uncovered"] == []
    assert "/usr" in first.report["hostRoots"]
    assert not {"/", "/etc", str(project.home)} & set(first.report["hostRoots"])

    # The planted mistakes lead out of the sandbox, which a hermetic one does not let them do.
    for finding in first.report["findings"]:
        for edit in finding["edits"]:
            name, package, target = re.fullmatch(r"add \w+ (.*)\|//(.*):(.*)", edit).groups()
            build = project.workspace / package / "BUILD.bazel"
            opening = f'name = "{target}",\n    srcs = ['
            build.write_text(build.read_text().replace(opening, f'{opening}"{name}", '))

    second = audit(project, bazel, ["--policy", rules, "--profile=audited"], "test", "//...")
    assert second.status == 0, second.stderr
    assert second.report["coverage"]["traced"] == first.report["coverage"]["traced"]

    flags = re.findall(r"^#   build (.*)$", rules.read_text(), re.M)
    with bazel:
        bazel("build", "--spawn_strategy=linux-sandbox", *flags, "//...")


def test_coverage_is_reconciled_with_the_log_and_travels_with_the_folder(project):
    bazel = Bazel(project.workspace, project.output_base)
    bazel.write({"BUILD": UNTRACED})
    result = audit(project, bazel, [], "build", "//...")
    assert (result.status, result.report["verdict"]) == (3, "incomplete")
    assert "//:loose Genrule: run by local" in result.stderr

    moved = shutil.move(project.root / "records", project.root / "moved")
    no_packages = {"DPKG_ADMINDIR": "/nonexistent"}
    again = project.spinney("report", moved, "--max-untraced=1", "--json=-", env=no_packages)
    assert again.status == 0
    assert json.loads(again.stdout)["inventories"] == result.report["inventories"]

    [record] = moved.glob("*.record")
    record.unlink()
    again = project.spinney("report", moved, "--max-untraced=1")
    assert again.status == 3
    assert "//:plain Genrule: no record" in again.stderr


def test_an_incremental_audit_forgets_what_is_deleted_or_no_longer_traced(project):
    bazel = Bazel(project.workspace, project.output_base)
    rule = 'genrule(name = "{0}", outs = ["{0}.o"], cmd = "cat {1}/x > $@", tags = {2})\n'.format
    rules = {name: rule(name, project.workspace, []) for name in ("kept", "deleted", "loosened")}
    bazel.write({"BUILD": "".join(rules.values()), "x": ""})
    audit(project, bazel, ["--incremental"], "build", "//...")

    bazel.write({"BUILD": rules["kept"] + rule("loosened", project.workspace, '["no-sandbox"]')})
    report = audit(project, bazel, ["--incremental"], "build", "//...").report
    assert [f["label"] for f in report["findings"] if f["level"] == "error"] == ["//:kept"]
    assert [action["label"] for action in report["coverage"]["uncovered"]] == ["//:loosened"]
    assert report["coverage"]["traced"] == 1
