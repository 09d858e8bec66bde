"""One workspace and one baseline under each release of Bazel, with a .bazelrc that reaches out."""

import os
import re
import shutil
import socketserver
import threading

import pytest
from audited import audit, findings, snapshot
from harness import processes_with

from bazel import Bazel

RULES = """
def _peek(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".out")
    ctx.actions.run_shell(
        inputs = [ctx.file.src],
        outputs = [out],
        command = 'cat "$(realpath $1).more" > $2',
        arguments = [ctx.file.src.path, out.path],
        mnemonic = "Peek",
        use_default_shell_env = True,
    )
    return DefaultInfo(files = depset([out]))

peek = rule(_peek, attrs = {"src": attr.label(allow_single_file = True)})

def _made(ctx):
    ctx.file("BUILD", 'load("@@//:rules.bzl", "peek")\\npeek(name = "peek", src = "a")')
    ctx.file("a", "")
    ctx.file("a.more", "")

made = repository_rule(_made)
"""

PACKAGE = 'load("{}//:rules.bzl", "peek")\npeek(name = "peek", src = "a")\n'

MODULE = """
bazel_dep(name = "inner")
local_path_override(module_name = "inner", path = "inner")
use_repo_rule("//:rules.bzl", "made")(name = "made")
"""

FILES = {
    "MODULE.bazel": MODULE,
    "rules.bzl": RULES,
    "BUILD": PACKAGE.format(""),
    "a": "",
    "a.more": "",
    ".bazelignore": "inner",
    "inner/MODULE.bazel": 'module(name = "inner", version = "1.0")',
    "inner/BUILD": PACKAGE.format("@@"),
    "inner/a": "",
    "inner/a.more": "",
}

# As release 1.0 wrote it under Bazel 7.
BASELINE = """\
//:peek Peek undeclared-read a.more
@@_main~_repo_rules~made//:peek Peek undeclared-read external/_main~_repo_rules~made/a.more
@@inner~//:peek Peek undeclared-read external/inner~/a.more
"""

LOGS = (
    "build_event_json_file",
    "build_event_binary_file",
    "build_event_text_file",
    "profile",
    "remote_grpc_log",
    "experimental_workspace_rules_log_file",
)


@pytest.fixture
def listener():
    """A server on the loopback that hangs up on each caller, and lists them in `callers`."""
    callers = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda *call: callers.append(call)) as server:
        server.callers = callers
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def reach_out(bazel, listener):
    """Writes a .bazelrc that names the listener, and files in the workspace, wherever it can."""
    address = f"grpc://127.0.0.1:{listener.server_address[1]}"
    lines = [f"common --{name}={bazel.workspace}/logs/{name}" for name in LOGS]
    lines += [f"common --bes_backend={address}", f"build --remote_cache={address}"]
    lines += [f"build --remote_executor={address}", "build --strategy=Peek=remote"]
    lines += ["build --explain=logs/explain", "build --execution_log_json_file=logs/exec"]
    bazel.write({f"logs/{name}": "mine" for name in (*LOGS, "explain", "exec")})
    bazel.write({".bazelrc": "try-import %workspace%/ci.rc", "ci.rc": "\n".join(lines)})


def leave_links_of_a_build(bazel):
    """As the user's own Bazel does. Only that Bazel knows not to follow them."""
    exec_root = bazel.output_base / "execroot/_main"
    generated = exec_root / "bazel-out/k8-fastbuild/bin"
    generated.mkdir(parents=True)
    for folder in (exec_root, generated):
        (folder / "BUILD").write_text("no_such_rule()")
    (bazel.workspace / "bazel-ws").symlink_to(exec_root)
    (bazel.workspace / "dist").mkdir()
    (bazel.workspace / "dist/bin").symlink_to(generated)
    with open(bazel.workspace / ".bazelrc", "a") as rc:
        rc.write("\nbuild --symlink_prefix=dist/")


def count_servers(bazel):
    """Has each server leave a file in the folder that this returns."""
    folder = bazel.output_base.parent / "servers"
    folder.mkdir()
    bazel.argv.append(f"--host_jvm_args=-Xlog:gc:file={folder}/%p")
    return folder


@pytest.mark.parametrize("version", ["7.3.1", "7.7.1", "8.7.0", "9.0.0"])
def test_an_audit_leaves_no_mark_and_the_baseline_holds(scratch, listener, version):
    bazel = Bazel(scratch / "ws", scratch / "base", version, bzlmod=True)
    bazel.write(FILES | {"spinney.baseline": BASELINE})
    reach_out(bazel, listener)
    leave_links_of_a_build(bazel)
    servers, before = count_servers(bazel), snapshot(bazel.workspace)

    targets = ["//...", "@inner//:peek", "@made//:peek"]
    options = ["--action_env=PATH", f"--profile={scratch}/asked"]
    result = audit(bazel, "build", *options, *targets, flags=["--baseline=spinney.baseline"])

    assert (result.status, result.report["baseline"]["accepted"]) == (0, 3), result.stderr
    assert result.report["coverage"]["traced"] == 3
    assert snapshot(bazel.workspace) == before
    assert listener.callers == []
    assert (scratch / "asked").exists()
    assert len(os.listdir(servers)) == 1
    assert result.stderr.count("holds your own PATH in 3 actions") == 1
    assert "package_path" not in result.stderr


def test_a_release_without_the_strategy_is_audited_through_the_drop_in(scratch, listener):
    bazel = Bazel(scratch / "ws", scratch / "base", "6.6.0")
    bazel.write({name: FILES[name] for name in ("rules.bzl", "BUILD", "a", "a.more")})
    reach_out(bazel, listener)
    leave_links_of_a_build(bazel)
    before = snapshot(bazel.workspace)

    result = audit(bazel, "build", "--incompatible_strict_action_env", "...")

    assert findings(result) == {("//:peek", "undeclared-read", "a.more")}, result.stderr
    assert (result.status, result.report["coverage"]["uncovered"]) == (1, [])
    assert "this one (6.6.0) is audited through the drop-in" in result.stderr
    assert result.report["coverage"]["dropIn"]
    assert "your own PATH" not in result.stderr
    assert not processes_with(str(scratch))
    assert snapshot(bazel.workspace) == before
    assert listener.callers == []


def test_an_action_without_a_sandbox_finds_the_top_level_as_in_the_users_build(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base")
    rule = 'genrule(name = "g", outs = ["o"], local = True, cmd = "cat data/x > $@")'
    bazel.write({"pkg/BUILD": rule, "data/x": ""})
    leave_links_of_a_build(bazel)
    result = audit(bazel, "build", "//...")
    assert (result.status, findings(result)) == (1, {("//pkg:g", "undeclared-read", "data/x")})


def test_a_mistaken_option_is_not_reported_to_anybody(scratch, listener):
    """The wrapper's startup option also makes the audit read the release from a file."""
    bazel = Bazel(scratch / "ws", scratch / "base")
    reach_out(bazel, listener)
    bazel.write({"wrapper": f'#!/bin/sh\nexec {bazel.argv[0]} --nobatch "$@"'})
    bazel.write({".bazelrc": "import %workspace%/ci.rc\ncommon --vendor_dir=vendor"})
    bazel.argv[0] = "./wrapper"
    before = snapshot(bazel.workspace)
    assert audit(bazel, "build", "--no_such_option", "//...").status == 4
    assert (snapshot(bazel.workspace), listener.callers) == (before, [])


@pytest.mark.parametrize(
    ("version", "verb", "line"),
    [
        ("6.6.0", "test", "test --no_such_option"),
        ("7.7.1", "build", "build --jobs=many"),
        ("9.0.0", "coverage", "coverage --no_such_option"),
    ],
)
def test_a_mistaken_line_is_not_reported_to_anybody(scratch, listener, version, verb, line):
    bazel = Bazel(scratch / "ws", scratch / "base", version, bzlmod=version > "7")
    reach_out(bazel, listener)
    lines = ["import %workspace%/ci.rc", "build --build_event_json_file 'logs/#1 of 2'"]
    if version < "8":
        lines += ["build --experimental_build_event_text_file=logs/explain", line]
    else:
        lines += ["try-import-if-bazel-version <6.0.0 %workspace%/old.rc", line]
    bazel.write({".bazelrc": "\r\n".join(lines), "logs/#1 of 2": "mine"})
    bazel.write({"old.rc": "build --long_gone"})
    before = snapshot(bazel.workspace)

    result = audit(bazel, verb, "//...")

    assert result.status == 4, result.stderr
    assert re.search("ERROR: .*(--no_such_option|--jobs=many)", result.stderr), result.stderr
    assert (snapshot(bazel.workspace), listener.callers) == (before, [])


def test_options_from_a_variable_or_a_wrapper_are_overridden_too(scratch, listener):
    bazel = Bazel(scratch / "ws", scratch / "base", "9.0.0", bzlmod=True)
    reach_out(bazel, listener)
    wrapper = f'#!/bin/sh\nexec {bazel.argv[0]} --bazelrc=wrapper.rc "$@"'
    bazel.write({".bazelrc": "", "wrapper": wrapper, "wrapper.rc": "build --vendor_dir=vendor"})
    bazel.write({"BUILD": 'genrule(name = "g", outs = ["o"], cmd = "touch $@")', "vendor/a": ""})
    (bazel.workspace / "vendor/bazel-external").symlink_to("/mine")
    bazel.argv[0], bazel.env["BAZELRC"] = "./wrapper", str(bazel.workspace / "ci.rc")
    before = snapshot(bazel.workspace)

    result = audit(bazel, "build", f"--disk_cache={scratch}/cache", "//:g")

    assert result.status == 0, result.stderr
    assert (snapshot(bazel.workspace), listener.callers) == (before, [])
    assert re.findall(r"sets aside your (\S+);", result.stderr) == ["--disk_cache"]
    assert not (scratch / "cache").exists()


def test_a_mistaken_line_for_queries_costs_only_the_advice(scratch, listener):
    bazel = Bazel(scratch / "ws", scratch / "base")
    bazel.write({name: FILES[name] for name in ("rules.bzl", "BUILD", "a", "a.more")})
    reach_out(bazel, listener)
    bazel.write({".bazelrc": "import %workspace%/ci.rc\nquery --no_such_option"})
    before = snapshot(bazel.workspace)

    result = audit(bazel, "build", "//:peek")

    assert findings(result) == {("//:peek", "undeclared-read", "a.more")}, result.stderr
    assert "the fixes are guesses" in result.stderr
    assert (snapshot(bazel.workspace), listener.callers) == (before, [])


def test_a_query_that_bazel_rejects_leaves_no_mark_and_is_asked_again(scratch, listener):
    """`query` does not know a --config of `build`. Bazel's path is relative to a subfolder."""
    bazel = Bazel(scratch / "ws", scratch / "base")
    bazel.write({name: FILES[name] for name in ("rules.bzl", "BUILD", "a", "a.more")})
    reach_out(bazel, listener)
    bazel.write({".bazelrc": "import %workspace%/ci.rc\nbuild:ci --keep_going"})
    bazel.write({"sub/wrapper": f'#!/bin/sh\nexec {bazel.argv[0]} "$@"'})
    bazel.argv[0] = "./wrapper"
    before = snapshot(bazel.workspace)

    result = audit(bazel, "build", "--config=ci", "//:peek", cwd=bazel.workspace / "sub")

    assert result.status == 1, result.stderr
    assert "the fixes are guesses" not in result.stderr
    assert (snapshot(bazel.workspace), listener.callers) == (before, [])


def test_old_output_bases_are_pruned(project):
    project.write({"bazel": "#!/bin/sh\necho bazel 7.7.1"})
    bases = project.home / ".cache/spinney/audit"

    def audit_in(name):
        folder = project.root / name
        folder.mkdir(exist_ok=True)
        (folder / "MODULE.bazel").touch()
        return project.spinney("audit", "--", project.workspace / "bazel", "coverage", cwd=folder)

    for name in ("idle", "gone", "kept"):
        audit_in(name)
    base_of = {(base / "spinney-audit.lock").read_text(): base for base in bases.iterdir()}
    for path in base_of[str(project.root / "idle")].glob("spinney-audit.*"):
        os.utime(path, (0, 0))
    shutil.rmtree(project.root / "gone")
    (bases / "not-ours").mkdir()

    result = audit_in("new")
    assert f"removed the unused output base of {project.root}/gone" in result.stderr
    assert [name for name, base in base_of.items() if base.exists()] == [str(project.root / "kept")]
    assert len(os.listdir(bases)) == 3
