"""`audit --fix`, with real Bazel and the real buildozer."""

import os
import signal
import subprocess

import pytest
from buildozer import audit, buildozer, start_audit
from harness import SPINNEY

from bazel import Bazel

BUILD_ALL = ["build", "//..."]

UNMENDABLE = {
    # The edit ends the finding, and the action then fails.
    "harm/BUILD": """genrule(name = "g", srcs = ["in"], outs = ["o"],
        cmd = "cat $$(realpath harm/in).extra > $@ && [ ! -e harm/in.extra ]")""",
    "harm/in": "",
    "harm/in.extra": "",
    "../outside.BUILD": 'genrule(name = "g", outs = ["o"], cmd = "cat linked/x.txt > $@")',
    "linked/x.txt": "",
}

MISTAKES = {
    # The first attribute that is tried does not take such a file.
    "toy/defs.bzl": """
def _toy(ctx):
    out = ctx.actions.declare_file("out")
    command = "cat toy/banner.txt > " + out.path
    ctx.actions.run_shell(inputs = ctx.files.extras, outputs = [out], command = command)
    return DefaultInfo(files = depset([out]))

toy = rule(_toy, attrs = {
    "srcs": attr.label_list(allow_files = [".toy"]),
    "extras": attr.label_list(allow_files = True),
})
""",
    "toy/BUILD": 'load(":defs.bzl", "toy")\r\ntoy(name = "t")\r\n',
    "toy/banner.txt": "",
    # Only once it compiles does the link show that a source is missing too.
    "c/BUILD": """
cc_library(name = "sum", hdrs = ["api/sum.h"], includes = ["api"])
cc_binary(name = "main", srcs = ["main.c"])
""",
    "c/api/sum.h": "int add_up(void);\n",
    "c/sum.c": "int add_up(void) { return 0; }\n",
    "c/main.c": "#include <sum.h>\nint main(void) { return add_up(); }\n",
    # It did not analyse before, which is no reason to refuse the others' edits.
    "broken/BUILD": 'genrule(name = "g", srcs = [":absent"], outs = ["o"], cmd = "$(NO_SUCH)")',
}


def test_it_keeps_what_helps_and_says_what_is_left(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base")
    bazel.write(MISTAKES | UNMENDABLE)
    (bazel.workspace / "linked/BUILD").symlink_to(scratch / "outside.BUILD")

    status, messages = audit(bazel, ["--fix"], BUILD_ALL)
    summary = messages[messages.index("\nchanged ") + 1 :].split("\n\n")[0].splitlines()
    assert summary[0] == "changed c/BUILD, toy/BUILD", messages
    assert sorted(summary[1:4]) == [
        "  buildozer 'add deps :sum' //c:main",
        "  buildozer 'add extras banner.txt' //toy:t",
        "  buildozer 'add srcs sum.c' //c:sum",
    ]
    assert summary[4] == "could not mend"
    assert "//harm:g needs harm/in.extra: the edit made something else fail" in summary[5]
    assert "//linked:g needs linked/x.txt: its BUILD file" in summary[6]
    assert status == 4
    assert "//harm:g read harm/in.extra" in messages, "the report is on the files as they are left"

    assert buildozer(bazel.workspace, "print srcs extras", "//toy:t") == "(missing) [banner.txt]\n"
    toy = (bazel.workspace / "toy/BUILD").read_bytes()
    assert toy.count(b"\n") == toy.count(b"\r\n")
    for name, text in UNMENDABLE.items():
        assert (bazel.workspace / name).read_text() == text


# It waits, so that it can be interrupted, once the edit is on trial.
WAITING = """genrule(name = "g", srcs = ["in"], outs = ["o"],
    cmd = "cat $$(realpath in).extra > $@; if [ -e in.extra ]; then sleep 600; fi")"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_edit_on_trial_is_undone_however_the_audit_ends(scratch, number):
    bazel = Bazel(scratch / "ws", scratch / "base")
    bazel.write({"BUILD": WAITING, "in": "", "in.extra": ""})
    build_file = bazel.workspace / "BUILD"
    flags = ["--fix", "--output-base", scratch / "base"]
    with bazel, start_audit(bazel, flags, BUILD_ALL, start_new_session=True) as process:
        try:
            assert any("trying 1 fix" in line for line in process.stderr)
            assert '"in.extra"' in build_file.read_text()
        finally:
            os.killpg(process.pid, number)
        messages = process.stderr.read()
        assert build_file.read_text() == WAITING, "the file is back by the time the output ends"
        if number == signal.SIGINT:
            assert "the edits that were on trial are undone" in messages
            assert process.wait() == 3
    assert sorted(os.listdir(bazel.workspace)) == [
        "BUILD",
        "MODULE.bazel",
        "WORKSPACE",
        "in",
        "in.extra",
    ]


def proto_field(number, payload):
    """A length-delimited field, whose length always takes two bytes."""
    return bytes([number << 3 | 2, len(payload) & 0x7F | 0x80, len(payload) >> 7]) + payload


def test_the_next_audit_undoes_what_a_power_cut_left_on_trial(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base")
    checked, on_trial = 'filegroup(name = "a")\n', "not Starlark\n"
    bazel.write({"BUILD": on_trial})
    build_file = bazel.workspace / "BUILD"
    texts = enumerate([str(build_file), checked, on_trial], start=1)
    change = b"".join(proto_field(number, text.encode()) for number, text in texts)
    base = scratch / "audit-base"
    base.mkdir()
    (base / "spinney-audit.lock").touch()
    (base / "spinney-fix.journal").write_bytes(proto_field(1, change))

    status, messages = audit(bazel, ["--output-base", base], BUILD_ALL)
    assert "undid the edits that an earlier --fix left on trial in 1 BUILD file" in messages
    assert (status, build_file.read_text()) == (0, checked)


def test_without_buildozer_it_says_how_to_get_it_and_builds_nothing(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base")
    bazel.write({"BUILD": WAITING, "bin/buildozer": "#!/no/such/interpreter\n"})
    path = f"{bazel.workspace}/bin:/usr/bin:/bin"
    done = subprocess.run(
        [SPINNEY, "audit", "--fix", "--", *bazel.argv, *BUILD_ALL],
        cwd=bazel.workspace,
        env={**bazel.env, "PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2
    assert "npm install -g @bazel/buildozer" in done.stderr
    assert "Analyzed" not in done.stderr
    assert (bazel.workspace / "BUILD").read_text() == WAITING
