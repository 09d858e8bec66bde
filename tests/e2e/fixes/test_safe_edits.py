"""`audit --fix` makes the edit that a reviewer would, and none that does harm.

All mistakes are in one workspace, each in its own package, and one audit mends them.
"""

import json
from types import SimpleNamespace

import pytest
from buildozer import audit, buildozer

from bazel import Bazel

BESIDE = '"$(dirname "$(realpath "$0")")"'

# It passes all its srcs to a tool, as $(SRCS) does, but Bazel cannot say so beforehand.
BUNDLE_RULE = """
def _bundle(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".txt")
    words = " ".join([f.path for f in ctx.files.srcs])
    ctx.actions.run_shell(
        inputs = ctx.files.srcs + [ctx.file.tool],
        outputs = [out],
        command = "sh %s %s > %s" % (ctx.file.tool.path, words, out.path),
    )
    return DefaultInfo(files = depset([out]))

bundle = rule(_bundle, attrs = {
    "srcs": attr.label_list(allow_files = True),
    "tool": attr.label(allow_single_file = True),
})
"""

FORGETFUL_RULE = """
def _render(ctx):
    out = ctx.actions.declare_file("out")
    ctx.actions.run_shell(outputs = [out], command = "cat %s > %s" % (ctx.file.page.path, out.path))
    return DefaultInfo(files = depset([out]))

render = rule(_render, attrs = {"page": attr.label(allow_single_file = True)})
"""

# A stand-in, since the real rules need tools that are downloaded.
JAVA_RULE = """
def _library(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".jar")
    jars = depset(transitive = [d.files for d in ctx.attr.deps]).to_list()
    ctx.actions.run_shell(
        inputs = ctx.files.srcs + jars,
        outputs = [out],
        use_default_shell_env = True,
        command = "javac -d c -cp none:%s %s && python3 -m zipfile -c %s c/*"
        % (":".join([j.path for j in jars]), " ".join([s.path for s in ctx.files.srcs]), out.path),
    )
    return DefaultInfo(files = depset([out]))

java_library = rule(_library, attrs = {
    "srcs": attr.label_list(allow_files = True),
    "deps": attr.label_list(),
})
"""

WORKSPACE = {
    "srcs/BUILD": """genrule(name = "g", srcs = ["a.txt"], outs = ["o"], tools = ["join.sh"],
        cmd = "sh $(location join.sh) $(SRCS) > $@")""",
    "srcs/join.sh": f'. {BESIDE}/private.sh; cat "$@"\n',
    "srcs/private.sh": "KEY=hush\n",
    "srcs/a.txt": "a\n",
    #
    "leak/defs.bzl": BUNDLE_RULE,
    "leak/BUILD": """load(":defs.bzl", "bundle")
bundle(name = "steady", srcs = ["a.txt"], tool = "join.sh")
bundle(name = "dated", srcs = ["a.txt"], tool = "dated.sh")""",
    "leak/join.sh": f'. {BESIDE}/private.sh; cat "$@"\n',
    "leak/dated.sh": f'. {BESIDE}/private.sh; date +%N; cat "$@"\n',
    "leak/private.sh": "KEY=hush\n",
    "leak/a.txt": "a\n",
    #
    "varies/BUILD": """genrule(name = "g", srcs = ["in"], outs = ["o"],
        cmd = "(cat $$(realpath varies/in).extra; date +%N) > $@")""",
    "varies/in": "",
    "varies/in.extra": "",
    #
    "absent/BUILD": 'genrule(name = "g", outs = ["o"], cmd = "(cat absent/x.txt || :) > $@ 2>&-")',
    "absent/x.txt": "x\n",
    #
    "main/BUILD": 'cc_test(name = "lone_test", srcs = ["lone_test.c"])',
    "main/lone_test.c": "int run_all(void) { return 1; }\n",
    "main/cli.c": "int main(void) { return 0; }\n",
    #
    "undone/BUILD": 'cc_binary(name = "app", srcs = ["app.c"])',
    "undone/app.c": "int part(void);\nint main(void) { return part(); }\n",
    "undone/old_part.c": '#include "undone/old.h"\nint part(void) { return OLD + GONE; }\n',
    "undone/old.h": "#define OLD 0\n",
    #
    "broken/BUILD": 'cc_binary(name = "app", srcs = ["app.c"])',
    "broken/app.c": "int rotten(void);\nint main(void) { return rotten(); }\n",
    "broken/rotten.c": "int rotten(void) { return GONE; }\n",
    #
    "twice/BUILD": 'cc_binary(name = "app", srcs = ["app.c"])',
    "twice/app.c": "int piece(void);\nint main(void) { return piece(); }\n",
    "twice/piece.c": '#include "twice/piece.h"\nint piece(void) { return PIECE; }\n',
    "twice/piece.h": "#define PIECE 0\n",
    #
    "hopeless/BUILD": 'cc_binary(name = "app", srcs = ["app.c"])',
    "hopeless/app.c": "int half(void), rest(void);\nint main(void) { return half() + rest(); }\n",
    "hopeless/half.c": "int half(void) { return 0; }\n",
    #
    "owner/BUILD": """
cc_library(name = "lib", srcs = ["api.c", "known.h"], hdrs = ["api.h"])
cc_binary(name = "one", srcs = ["one.c"], deps = [":lib"])
cc_binary(name = "two", srcs = ["one.c"], deps = [":lib"])
genrule(name = "gen", outs = ["made.h", "made.txt"], cmd = "touch $(OUTS)")
""",
    "owner/api.h": '#include "owner/made.h"\nint api(void);\n',
    "owner/api.c": '#include "owner/inner.h"\nint api(void) { return inner_work(); }\n',
    "owner/known.h": "",
    "owner/inner.h": "int inner_work(void);\n",
    "owner/work.c": "int inner_work(void) { return 0; }\n",
    "owner/one.c": '#include "owner/api.h"\nint main(void) { return api(); }\n',
    #
    "far/BUILD": 'cc_binary(name = "app", srcs = ["app.c"])',
    "far/app.c": "int distant(void);\nint main(void) { return distant(); }\n",
    "far/copy.c": "int distant(void) { return 1; }\n",
    "away/BUILD": 'cc_library(name = "lib", srcs = ["lib.c"], visibility = ["//far:__pkg__"])',
    "away/lib.c": "int distant(void) { return 0; }\n",
    #
    "folder/BUILD": """sh_test(name = "bare", srcs = ["t.sh"])
sh_test(name = "listed", srcs = ["t.sh"], data = ["t.sh"])""",
    "folder/t.sh": "#!/bin/sh\ncat folder/cases/*.txt\n",
    "folder/cases/1.txt": "",
    "folder/cases/2.txt": "",
    "folder/cases/notes.md": "",
    #
    "rule/defs.bzl": FORGETFUL_RULE,
    "rule/BUILD": 'load(":defs.bzl", "render")\nrender(name = "r", page = "page.txt")',
    "rule/page.txt": "",
    #
    "pip/BUILD": """py_binary(name = "tool", srcs = ["tool.py"])
genrule(name = "g", outs = ["o"], tools = [":tool"], cmd = "$(location :tool) > $@")""",
    "pip/tool.py": "import iniconfig\n",
    "vendor/BUILD": """py_library(name = "ini", srcs = ["iniconfig.py"], imports = ["."],
        visibility = ["//visibility:public"])""",
    "vendor/iniconfig.py": "",
    #
    "java/defs.bzl": JAVA_RULE,
    "java/BUILD": """load(":defs.bzl", "java_library")
java_library(name = "apple", srcs = ["food/ApplePie.java"], tags = ["manual"])
java_library(name = "pie", srcs = ["food/Pie.java"])
java_library(name = "meal", srcs = ["food/Meal.java"])""",
    "java/food/ApplePie.java": "package food; class ApplePie {}",
    "java/food/Pie.java": "package food; class Pie {}",
    "java/food/Meal.java": "package food; class Meal { Pie pie; }",
}


@pytest.fixture(scope="module", name="mended")
def mended_workspace(shared_scratch):
    scratch = shared_scratch
    bazel = Bazel(scratch / "ws", scratch / "base")
    bazel.write(WORKSPACE)
    report = scratch / "report.json"
    flags = ["--fix", "--output-base", scratch / "base", "--json", report]
    command = ["test", "--incompatible_strict_action_env", "//..."]
    _, messages = audit(bazel, flags, command)
    assert report.exists(), messages
    findings = [f for f in json.loads(report.read_text())["findings"] if f["level"] != "note"]
    return SimpleNamespace(
        summary=messages[messages.index("\nchanged ") :].split("\n\n")[0],
        holds=lambda target, name: buildozer(bazel.workspace, f"print {name}", target).strip(),
        is_untouched=lambda package: (
            (bazel.workspace / package / "BUILD").read_text() == WORKSPACE[f"{package}/BUILD"]
        ),
        findings=lambda label: [f for f in findings if f["label"] == label],
    )


def test_a_file_that_a_script_reads_stays_out_of_its_arguments(mended):
    assert mended.holds("//srcs:g", "tools") == "[join.sh private.sh]", mended.summary


def test_an_edit_that_changes_an_output_is_refused_and_not_advised_again(mended):
    assert mended.is_untouched("leak"), mended.summary
    for name in ("steady", "dated"):
        assert f"the edit changed bazel-out/k8-fastbuild/bin/leak/{name}.txt" in mended.summary
        [finding] = mended.findings(f"//leak:{name}")
        assert "add srcs" not in finding["fix"]


def test_an_output_that_varies_anyway_refuses_no_edit(mended):
    assert mended.holds("//varies:g", "srcs") == "[in in.extra]", mended.summary


def test_it_says_which_outputs_an_absent_file_changes(mended):
    changed = mended.summary.split("these outputs have changed\n")[1].split("could not")[0]
    assert "bin/absent/o\n" in changed
    assert "bin/srcs/o" not in changed


def test_a_test_never_gets_another_programs_main(mended):
    assert mended.is_untouched("main"), mended.summary


def test_an_undone_edit_leaves_no_finding(mended):
    assert mended.is_untouched("undone"), mended.summary
    assert "old_part.c: the edit was a guess, and the action still failed" in mended.summary
    assert not [f for f in mended.findings("//undone:app") if f["path"] == "undone/old.h"]


def test_a_source_that_does_not_compile_is_refused(mended):
    assert mended.is_untouched("broken"), mended.summary
    assert "rotten.c: the edit made something else fail" in mended.summary
    assert not mended.findings("//broken:app")


def test_a_guess_is_dropped_if_its_action_still_fails(mended):
    assert mended.is_untouched("hopeless"), mended.summary
    assert "hopeless/half.c: the edit was a guess, and the action still failed" in mended.summary


def test_sources_and_headers_go_to_their_library_in_its_style(mended):
    assert mended.holds("//owner:lib", "srcs") == "[api.c inner.h known.h work.c]", mended.summary
    assert mended.holds("//owner:lib", "hdrs") == "[api.h made.h]"
    assert mended.holds("//owner:one", "srcs") == "[one.c]"


def test_a_library_comes_before_a_file_that_no_rule_lists(mended):
    assert mended.holds("//far:app", "srcs deps") == "[app.c] [//away:lib]", mended.summary


def test_a_listed_folder_gets_a_glob_of_what_was_read(mended):
    assert mended.holds("//folder:bare", "data") == 'glob(["cases/*.txt"])', mended.summary
    assert ":cases_files" in mended.holds("//folder:listed", "data")
    assert mended.holds("//folder:cases_files", "srcs") == 'glob(["cases/*.txt"])'


def test_a_rule_that_drops_an_input_is_named_with_its_line(mended):
    assert mended.is_untouched("rule"), mended.summary
    [finding] = mended.findings("//rule:r")
    assert "make the rule render, at rule/defs.bzl:7, add it to the action's" in finding["fix"]


def test_a_tool_gets_the_library_that_it_took_from_the_host(mended):
    assert mended.holds("//pip:tool", "deps") == "[//vendor:ini]", mended.summary


def test_a_class_of_the_same_package_is_found(mended):
    assert mended.holds("//java:meal", "deps") == "[:pie]", mended.summary


def test_a_source_is_added_with_the_header_that_it_lacks_in_turn(mended):
    assert mended.holds("//twice:app", "srcs") == "[app.c piece.c piece.h]", mended.summary
