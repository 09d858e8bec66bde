"""What a report makes of real Bazel builds: coverage, and the host roots that it computes."""

import json
import re
import shutil

from bazel import Bazel, copy_example

# Tracing would deny this setgid program its group, and so it runs as Bazel would run it.
UNTRACEABLE = "/usr/bin/chage --help > $@"

UNTRACED = f"""\
genrule(name = "plain", outs = ["plain.txt"], cmd = "touch $@")
genrule(name = "loose", outs = ["loose.txt"], cmd = "{UNTRACEABLE}", tags = ["no-sandbox"])
"""

# What `bazel coverage` would otherwise download.
COVERAGE_TOOLS = {
    "coverage/WORKSPACE": "",
    "coverage/merge.sh": "#!/bin/sh\n",
    "coverage/BUILD": """[
        sh_binary(name = name, srcs = ["merge.sh"], visibility = ["//visibility:public"])
        for name in ["lcov_merger", "coverage_report_generator"]
    ]""",
}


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

    rule = 'untraced_rule({}, justification = "It mounts an image.")'.format
    for selector, status in [
        ('label = "//:loose"', 0),
        ('mnemonic = ["Genrule"]', 0),
        ('label = ["//...", "-//:loose"]', 3),
        ('label = "//:loose", mnemonic = "Javac"', 3),
    ]:
        project.write({"spinney.rules": rule(selector)})
        again = project.spinney("report", moved)
        assert (again.status, "(accepted: It mounts" in again.stderr) == (status, status == 0)

    # No rule accepts a Record that has been lost.
    project.write({"spinney.rules": rule('mnemonic = "Genrule"')})
    for record in moved.glob("*.record"):
        record.unlink()
    project.run("true", flags=["--records", moved])
    again = project.spinney("report", moved, "--max-untraced=1")
    assert again.status == 3
    assert "//:plain Genrule: no record" in again.stderr


def test_an_incremental_audit_forgets_what_is_deleted_or_no_longer_traced(project):
    bazel = Bazel(project.workspace, project.output_base)
    rule = 'genrule(name = "{0}", outs = ["{0}.o"], cmd = "cat {1}/x > $@", tags = {2})\n'.format
    rules = {name: rule(name, project.workspace, []) for name in ("kept", "deleted", "loosened")}
    bazel.write({"BUILD": "".join(rules.values()), "x": ""})
    audit(project, bazel, ["--incremental"], "build", "//...")

    loosened = UNTRACED.splitlines()[1].replace("loose.txt", "loosened.o")
    bazel.write({"BUILD": rules["kept"] + loosened.replace('"loose"', '"loosened"')})
    report = audit(project, bazel, ["--incremental"], "build", "//...").report
    assert [f["label"] for f in report["findings"] if f["level"] == "error"] == ["//:kept"]
    assert [action["label"] for action in report["coverage"]["uncovered"]] == ["//:loosened"]
    assert report["coverage"]["traced"] == 1

    # A package that does not load has not been deleted, nor have its findings been mended.
    bazel.write({"BUILD": 'load("//:absent.bzl", "x")', "other/BUILD": UNTRACED})
    result = audit(project, bazel, ["--incremental", "--max-untraced=1"], "build", "//other:plain")
    assert (result.status, result.findings("error")) == (1, {("undeclared-read", "x")})


def test_it_audits_a_coverage_run_with_a_toolchain_root_and_counts_fetches(project):
    bazel = Bazel(project.workspace, project.output_base)
    project.write({"~/sdk/version": "", "~/other/version": ""})
    test = f"#!/bin/sh\ncat {project.home}/sdk/version {project.home}/other/version"
    bazel.write({"t/BUILD": 'sh_test(name = "t", srcs = ["t.sh"])', "t/t.sh": test})
    bazel.write(COVERAGE_TOOLS)
    bazel.env["HOME"] = str(project.home)
    tools = f"--override_repository=remote_coverage_tools={project.workspace}/coverage"

    result = audit(project, bazel, ["--toolchain-root=~/sdk"], "coverage", tools, "//t")

    assert result.findings() == {("home-read", "~/other/version")}, result.stderr
    assert result.report["coverage"]["fetches"] > 0
    assert not [root for root in result.report["hostRoots"] if root.startswith("/tmp")]
    records = project.root / "records"
    assert project.spinney("report", records, "--toolchain-root", "../home/other").status == 0
