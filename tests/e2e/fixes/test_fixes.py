"""What real Bazel is asked gives edits that mend a real build, with the real buildozer."""

import json

import pytest
from buildozer import audit, buildozer

from bazel import VERSIONS, Bazel, copy_example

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
cc_library(name = "moved", hdrs = ["include/moved.h"], strip_include_prefix = "include",
           include_prefix = "acme")
""",
    "lib/api.h": "",
    "lib/inner.h": "",
    "lib/include/moved.h": "",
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
cc_library(name = "uses_moved", srcs = ["moved.c"])
genrule(name = "table", outs = ["table.csv"], cmd = "touch $@", tags = ["manual"])
sh_test(name = "table_test", srcs = ["table_test.sh"], size = "small")
sh_binary(name = "greet", srcs = ["greet.sh"])
genrule(name = "card", outs = ["c"], tools = [":greet"], cmd = "$(location :greet) > $@")
""",
    "app/api.c": '#include "lib/api.h"\n',
    "app/inner.c": '#include "lib/inner.h"\n',
    "app/tool.sh": "#!/bin/sh\n",
    "app/check.sh": "#!/bin/sh\ncat app/golden.txt\n",
    "app/golden.txt": "",
    "app/moved.c": "#include <acme/moved.h>\n",
    "app/table_test.sh": "#!/bin/sh\ncat app/table.csv\n",
    "app/greet.sh": '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/greeting.txt"\n',
    "app/greeting.txt": "",
}


def findings_of(bazel, scratch, command, *flags):
    """Audits. The status, the messages, and the errors and warnings by label."""
    report = scratch / "report.json"
    report.unlink(missing_ok=True)
    status, messages = audit(bazel, ["--incremental", "--json", report, *flags], command)
    assert report.exists(), messages
    findings = json.loads(report.read_text())["findings"]
    return status, messages, {f["label"]: f for f in findings if f["level"] != "note"}


def test_the_file_of_fixes_mends_the_build_in_one_go(scratch):
    bazel = Bazel(copy_example(scratch / "ws"), scratch / "base")
    bazel.write(MORE_MISTAKES)
    with (bazel.workspace / "py/BUILD.bazel").open("a") as build_file:
        build_file.write(
            'filegroup(name = "version", srcs = ["//lib:version"], visibility = ["//app:__pkg__"])'
        )
    command = ["test", "--keep_going", "//..."]

    _, messages, findings = findings_of(bazel, scratch, command, "--fixes", scratch / "fixes")
    assert {label: f["edits"][-1] for label, f in findings.items() if f["edits"]} == {
        "//py:report": "add srcs table.py|//py:report",
        "//sh:banner": "add srcs style.sh|//sh:banner",
        "//c:buffer": "add hdrs tuning.h|//c:buffer",
        "//app:uses_api": "add deps //lib:api|//app:uses_api",
        "//app:uses_inner": "add deps //lib:inner|//app:uses_inner",
        "//app:uses_moved": "add deps //lib:moved|//app:uses_moved",
        "//app:logo": "add srcs //art:assets|//app:logo",
        "//app:unlisted": "add srcs //lib:un_listed_txt_file|//app:unlisted",
        "//app:tool": "add tools tool.sh|//app:tool",
        "//app:stamp": "add srcs //lib:version|//app:stamp",
        "//app:check": "add data golden.txt|//app:check",
        "//app:table_test": "add data :table|//app:table_test",
        "//app:card": "add data greeting.txt|//app:greet",
    }, messages
    assert len(findings["//app:uses_api"]["edits"]) == 1, "it is visible through two groups"
    logo = findings["//app:logo"]
    assert (logo["buildFile"], logo["buildLine"]) == ("app/BUILD", 5)

    buildozer(bazel.workspace, "-f", scratch / "fixes")
    status, messages, findings = findings_of(bazel, scratch, command)
    assert status == 0, messages
    assert not [f for f in findings.values() if f["need"] != "none"], messages


MODULES = {
    "MODULE.bazel": """
bazel_dep(name = "widgets", repo_name = "w")
local_path_override(module_name = "widgets", path = "widgets")
""",
    ".bazelignore": "widgets\n",
    ".bazelrc": "common --build_event_json_file=events.json --profile=profile.gz\n",
    "events.json": "the user's",
    "profile.gz": "the user's",
    "widgets/MODULE.bazel": 'module(name = "widgets")',
    "widgets/BUILD": 'exports_files(["make.sh", "lib.sh"])',
    "widgets/make.sh": '. "$(dirname "$(realpath "$0")")/lib.sh"\n',
    "widgets/lib.sh": "",
    "made.bzl": """
def _made(ctx):
    out = ctx.actions.declare_file("made.txt")
    ctx.actions.write(out, "")
    return DefaultInfo(files = depset([out]))

made = rule(_made)
""",
    "BUILD": """
load(":made.bzl", "made")
made(name = "maker", tags = ["manual"])
genrule(name = "user", outs = ["u"], cmd = "cat $(BINDIR)/made.txt > $@")
genrule(name = "page", srcs = ["@w//:make.sh"], outs = ["p"], cmd = "bash $< > $@")
""",
}


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_asking_gives_apparent_names_and_generators_and_leaves_no_mark(scratch, version):
    bazel = Bazel(scratch / "ws", scratch / "base", version)
    bazel.write(MODULES)
    _, messages, findings = findings_of(bazel, scratch, ["build", "--keep_going", "//..."])
    assert {label: f["edits"] for label, f in findings.items()} == {
        "//:page": ["add tools @w//:lib.sh|//:page"],
        "//:user": ["add srcs :maker|//:user"],
    }, messages
    for name in ("events.json", "profile.gz"):
        assert (bazel.workspace / name).read_text() == "the user's"


def test_a_package_that_does_not_load_is_not_taken_for_deleted_targets(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base")
    escape = """genrule(name = "g", srcs = ["in"], outs = ["o"],
                        cmd = "cat $$(realpath $<).extra > $@")"""
    for package in ("broken", "emptied", "removed"):
        bazel.write({f"{package}/BUILD": escape, f"{package}/in": "", f"{package}/in.extra": ""})
    bazel.write({"BUILD": 'filegroup(name = "nothing")'})
    _, messages, findings = findings_of(bazel, scratch, ["build", "//..."])
    assert len(findings) == 3, messages

    bazel.write({"broken/BUILD": "no_such_rule()\n" + escape, "emptied/BUILD": ""})
    (bazel.workspace / "removed/BUILD").unlink()
    status, messages, findings = findings_of(bazel, scratch, ["build", "//:nothing"])
    assert (status, list(findings)) == (1, ["//broken:g"]), messages
