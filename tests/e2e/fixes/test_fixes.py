"""The suggested commands, applied with the real buildozer, mend a real build."""

import json
import os
import subprocess

import pytest
from harness import SPINNEY, TOOLS

from bazel import Bazel, copy_example

BUILDOZER = "@bazel/buildozer@8.2.1"

# Mistakes whose cure only Bazel's own knowledge of the targets can give.
MORE_MISTAKES = {
    "lib/BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_library")
package(default_visibility = [":friends"])
package_group(name = "friends", packages = ["//sh/..."], includes = ["//groups:apps"])
cc_library(name = "api", hdrs = ["api.h"])
cc_library(name = "inner", hdrs = ["inner.h"], visibility = ["//visibility:private"])
genrule(name = "version", outs = ["version.txt"], cmd = "echo 1 > $@",
        visibility = ["//py:__pkg__"])
""",
    "lib/api.h": "",
    "lib/inner.h": "",
    "art/BUILD": 'filegroup(name = "assets", srcs = ["logo.txt"])',
    "art/logo.txt": "",
    "lib/un listed.txt": "",
    "groups/BUILD": 'package_group(name = "apps", packages = ["//app"])',
    "app/BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_library")
cc_library(name = "uses_api", srcs = ["api.c"])
cc_library(name = "uses_inner", srcs = ["inner.c"])
genrule(name = "logo", outs = ["l"], cmd = "cat art/logo.txt > $@")
genrule(name = "unlisted", outs = ["u"], cmd = "cat 'lib/un listed.txt' > $@")
genrule(name = "tool", outs = ["t"], cmd = "app/tool.sh > $@")
genrule(name = "stamp", outs = ["s"], srcs = [":after"], cmd = "cat $(BINDIR)/lib/version.txt > $@")
genrule(name = "after", outs = ["a"], srcs = ["//py:version"], cmd = "touch $@")
sh_test(name = "check", srcs = ["check.sh"], size = "small")
""",
    "app/api.c": '#include "lib/api.h"\n',
    "app/inner.c": '#include "lib/inner.h"\n',
    "app/tool.sh": "#!/bin/sh\n",
    "app/check.sh": "#!/bin/sh\ncat app/golden.txt\n",
    "app/golden.txt": "",
}


@pytest.fixture
def buildozer_path():
    prefix = TOOLS / "buildozer"
    if not (prefix / "node_modules/.bin/buildozer").exists():
        subprocess.run(["npm", "install", "--prefix", prefix, BUILDOZER], check=True)
    return f"{prefix}/node_modules/.bin:{os.environ['PATH']}"


def audit(bazel, out):
    report = out.with_suffix(".json")
    command = [SPINNEY, "audit", "--out", out, "--json", report, "--", *bazel.argv]
    done = subprocess.run(
        [*command, "test", "--keep_going", "//..."],
        cwd=bazel.workspace,
        env=bazel.env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert report.exists(), done.stderr
    findings = json.loads(report.read_text())["findings"]
    return done, {f["label"]: f for f in findings if f["level"] != "note" and f["edits"]}


def test_the_suggested_commands_mend_the_build(scratch, buildozer_path):
    bazel = Bazel(copy_example(scratch / "ws"), scratch / "base")
    bazel.write(MORE_MISTAKES)
    with (bazel.workspace / "py/BUILD.bazel").open("a") as build_file:
        build_file.write(
            'filegroup(name = "version", srcs = ["//lib:version"], visibility = ["//app:__pkg__"])'
        )

    done, findings = audit(bazel, scratch / "out")
    assert {label: f["edits"][-1].split("|")[0] for label, f in findings.items()} == {
        "//py:report": "add srcs table.py",
        "//sh:banner": "add srcs style.sh",
        "//c:buffer": "add hdrs tuning.h",
        "//app:uses_api": "add deps //lib:api",
        "//app:uses_inner": "add deps //lib:inner",
        "//app:logo": "add srcs //art:assets",
        "//app:unlisted": "add srcs //lib:un_listed_txt_file",
        "//app:tool": "add tools tool.sh",
        "//app:stamp": "add srcs //lib:version",
        "//app:check": "add data golden.txt",
    }, done.stderr
    assert len(findings["//app:uses_api"]["edits"]) == 1, "it is visible through two groups"
    assert (findings["//app:logo"]["buildFile"], findings["//app:logo"]["buildLine"]) == (
        "app/BUILD",
        5,
    )

    for finding in findings.values():
        assert "guess" not in finding["fix"]
        env = {"PATH": buildozer_path}
        subprocess.run(["bash", "-ec", finding["fix"]], cwd=bazel.workspace, env=env, check=True)
    done, findings = audit(bazel, scratch / "out")
    assert (done.returncode, findings) == (0, {}), done.stderr
