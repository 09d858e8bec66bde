"""Discovery: its Record is stored beside the real run's, and an audit runs it by itself."""

import json

from harness import OUT, Project

from bazel import Bazel

BUILD = """
genrule(name = "quiet", outs = ["quiet.txt"], srcs = ["d/main.txt"],
        cmd = "for f in d/*.in; do cat $$f; done > $@ 2> /dev/null")
genrule(name = "green", outs = ["green.txt"], srcs = ["e/a.txt"], cmd = "cat e/*.txt > $@")
genrule(name = "host", outs = ["host.txt"], cmd = "uname -n > $@")
genrule(name = "copy", srcs = [":host"], outs = ["copy.txt"], cmd = "cp $< $@")
genrule(name = "online", outs = ["online.txt"], cmd = "date > $@", tags = ["requires-network"])
"""


def test_the_stored_record_is_the_declared_run_with_what_discovery_showed(project):
    project.write({"d/a": "a", "d/b.in": "b"})
    folder = project.root / "records"
    flags = ["--discover", "--records", folder]
    assert project.run("cat d/*.in > $OUT 2>&-", ["d/a"], [OUT], flags).status == 0
    text = project.spinney("explain", folder, "//pkg:case").stdout
    assert "exited with 1" in text
    assert "d/b.in, which is not an input  [missing-input]" in text


def test_explain_suggests_discovery_only_for_a_failure_with_no_known_cause(project):
    project.write({"undeclared": ""})
    record = project.root / "record"
    for command, suggested in (("false", True), ("cat undeclared", False), ("true", False)):
        project.run(command, flags=["--record", record])
        text = project.spinney("explain", record).stdout
        assert (f"spinney replay --discover {record}" in text) == suggested, command


def test_an_audit_reruns_what_failed_and_on_request_everything(scratch):
    project = Project(scratch / "project")
    bazel = Bazel(project.workspace, scratch / "base")
    bazel.write({"BUILD": BUILD, "d/main.txt": "", "d/x.in": "x", "e/a.txt": "a", "e/b.txt": "b"})

    def audit(*flags):
        command = ["audit", "--json", "-", *flags, "--", *bazel.argv, "build", "-k", "//..."]
        result = project.spinney(*command, env=bazel.env)
        assert result.status == 4, result.stderr
        findings = [f for f in json.loads(result.stdout)["findings"] if f["level"] != "note"]
        assert not any(f["guess"] for f in findings)
        return {(f["label"], f["rule"], f["path"].split("/bin/")[-1]) for f in findings}, result

    failed = {("//:quiet", "missing-input", "d/x.in")}
    assert audit()[0] == failed
    findings, result = audit("--discover", "--verify")
    # //:copy differs from build to build too, but not on its original inputs.
    assert findings == failed | {
        ("//:green", "absent-input", "e/b.txt"),
        ("//:host", "varying-output", "host.txt"),
    }
    assert "//:online" in result.stdout
    assert "it uses the network" in result.stdout
    explained = project.spinney("explain", ":host", env=bazel.env).stdout
    assert "[varying-output]" in explained
