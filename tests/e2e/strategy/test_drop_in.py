"""Real builds in which Spinney is Bazel's linux-sandbox."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import SPINNEY, Result
from investigated import FILES

from bazel import VERSIONS, Bazel

WORKER = f"""#!{sys.executable}
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    with open(request["arguments"][0], "w") as out:
        out.write(f"{{os.getpid()}} {{os.access('/var/tmp', os.W_OK)}}")
    print(json.dumps({{"exitCode": 0, "requestId": request.get("requestId", 0)}}), flush=True)
"""

EXTRAS = {
    "extra/worker.py": WORKER,
    "extra/rules.bzl": """
def _work(ctx):
    out = ctx.actions.declare_file(ctx.label.name)
    args = ctx.actions.args().add(out).use_param_file("@%s", use_always = True)
    ctx.actions.run(
        executable = ctx.file._worker,
        outputs = [out],
        arguments = [args.set_param_file_format("multiline")],
        mnemonic = "Work",
        execution_requirements = {"supports-workers": "1", "requires-worker-protocol": "json"},
    )
    return DefaultInfo(files = depset([out]))

work = rule(_work, attrs = {"_worker": attr.label(default = "worker.py", allow_single_file = True)})

def _slow(ctx):
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(script, "#!/bin/sh\\nexec sleep 100", is_executable = True)
    return DefaultInfo(executable = script)

slow_test = rule(_slow, test = True)

def _bare(ctx):
    out = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(outputs = [out], command = "echo bare > " + out.path)
    return DefaultInfo(files = depset([out]))

bare = rule(_bare)
""",
    "extra/BUILD": """
load(":rules.bzl", "bare", "slow_test", "work")

work(name = "first")
work(name = "second")
slow_test(name = "slow")
bare(name = "bare")
genrule(name = "local", outs = ["local.txt"], cmd = "touch $@", tags = ["no-sandbox"])
genrule(
    name = "sealed",
    srcs = ["worker.py"],
    outs = ["sealed.txt"],
    cmd = "test ! -L $< && test ! -e /var && echo sealed > $@",
)
""",
}


def fingerprint(folder):
    return {(path, path.stat().st_mtime_ns, path.stat().st_size) for path in folder.iterdir()}


class DropIn:
    def __init__(self, root, version):
        self.root = root
        self.records = root / "base/spinney/records"
        self.bazel = Bazel(root / "ws", root / "base", version)
        self.bazel.write(FILES | EXTRAS)
        self.bazel.env["XDG_CACHE_HOME"] = str(root / "my cache")
        self.original = Path(self.bazel("info", "install_base").stdout.strip())
        self.before = fingerprint(self.original)
        self.lines = self.spinney("bazelrc", "--route", "drop-in", "--", *self.bazel.argv).stdout
        (root / "drop-in.bazelrc").write_text(self.lines)
        self.bazel.argv.append(f"--bazelrc={root}/drop-in.bazelrc")

    def spinney(self, *arguments, status=0):
        result = subprocess.run(
            [SPINNEY, *arguments],
            cwd=self.bazel.workspace,
            env=self.bazel.env,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stderr
        return Result(result.returncode, result.stdout, result.stderr)

    def output(self, name):
        return (self.bazel.workspace / "bazel-bin" / name).read_text()


@pytest.fixture(scope="module", params=VERSIONS)
def drop_in(request, shared_scratch):
    drop_in = DropIn(shared_scratch / request.param, request.param)
    with drop_in.bazel:
        yield drop_in


def test_a_build_is_recorded_and_then_labelled_from_its_log(drop_in):
    log, report = drop_in.root / "exec.log", drop_in.root / "report.json"
    built = drop_in.bazel("test", "//pkg/...", f"--execution_log_compact_file={log}")
    assert "10 linux-sandbox" in built.stderr
    assert "secret.txt" not in built.stderr
    assert drop_in.output("pkg/leak.txt") == "undeclared\n"

    drop_in.spinney("report", drop_in.records, "--execution-log", log, "--json", report, status=1)
    findings = json.loads(report.read_text())["findings"]
    assert {(f["label"], f["rule"], f["path"]) for f in findings if f["level"] != "note"} == {
        ("//pkg:leak", "undeclared-read", "pkg/secret.txt")
    }
    explained = drop_in.spinney("explain", "//pkg:leak").stdout
    assert "adopted" in explained
    assert "pkg/leak.sh" in explained
    for selection in (["//pkg:leak"], ["//pkg:use", "--mnemonic=Runfiles"]):
        assert "the outputs match" in drop_in.spinney("replay", *selection).stderr


def test_the_users_install_base_is_untouched_and_the_strategy_is_pinned(drop_in):
    assert fingerprint(drop_in.original) == drop_in.before
    assert "=linux-sandbox" in drop_in.lines
    assert "1 local" in drop_in.bazel("build", "//extra:local").stderr
    again = drop_in.spinney("bazelrc", "--route", "drop-in", "--", *drop_in.bazel.argv)
    assert again.stdout == drop_in.lines


def test_bazel_stops_when_the_private_install_base_is_gone(drop_in):
    cache = drop_in.root / "my cache/spinney"
    cache.rename(drop_in.root / "aside")
    try:
        assert "spinney.bazelrc" in drop_in.bazel("build", "//pkg:copy", status=37).stderr
    finally:
        (drop_in.root / "aside").rename(cache)


def test_a_build_fails_when_bazels_own_program_has_come_back(drop_in):
    """As when Bazel 9 refills a base of another release, or a wrapper names its own."""
    (program,) = drop_in.root.glob("my cache/spinney/drop-in/*/share/bazel/install/*/linux-sandbox")
    times = program.stat().st_atime_ns, program.stat().st_mtime_ns
    program.rename(drop_in.root / "ours")
    shutil.copy(drop_in.original / "linux-sandbox", program)
    os.utime(program, ns=times)
    try:
        assert "drop-in-is-not-in-use" in drop_in.bazel("build", "//extra:bare", status=1).stderr
    finally:
        (drop_in.root / "ours").rename(program)


def test_an_audit_works_although_the_drop_ins_lines_are_there(drop_in):
    command = ("audit", "--", *drop_in.bazel.argv, "build", "//extra:bare")
    result = drop_in.spinney(*command)
    assert "1 of 1 action" in result.stdout + result.stderr


def test_a_timeout_is_a_timeout(drop_in):
    result = drop_in.bazel("test", "//extra:slow", "--test_timeout=1", status=3)
    assert "TIMEOUT" in result.stdout


def test_hermetic_mode(drop_in):
    mounts = [f"--sandbox_add_mount_pair={name}" for name in ("/bin", "/lib", "/lib64", "/usr")]
    drop_in.bazel("build", "//extra:sealed", "--experimental_use_hermetic_linux_sandbox", *mounts)
    assert drop_in.output("extra/sealed.txt") == "sealed\n"


def test_a_hardened_worker_serves_two_requests(drop_in):
    flags = ["--worker_sandboxing", "--experimental_worker_sandbox_hardening", "--jobs=1"]
    built = drop_in.bazel("build", "//extra:first", "//extra:second", *flags)
    assert "2 worker" in built.stderr
    assert drop_in.output("extra/first") == drop_in.output("extra/second") == "2 False"


def test_sandbox_debug_leaves_a_record_in_the_folder_wherever_that_is(drop_in, tmp_path):
    """Under /tmp, Bazel has to mount the sandbox into the action's own /tmp."""
    drop_in.bazel("build", "//extra:bare", "--sandbox_debug", f"--sandbox_base={tmp_path}")
    (record,) = tmp_path.glob("*/linux-sandbox/*/record")
    listed = drop_in.spinney("explain", record.parent, "--operation=write").stdout
    assert "bin/extra/bare" in listed
    assert "the outputs match" in drop_in.spinney("replay", record.parent).stderr
