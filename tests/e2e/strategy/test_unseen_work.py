"""An audit traces what Bazel runs without a sandbox: fetches, tagged actions and workers."""

import json
import os
import shutil
import subprocess

import pytest
from harness import NOBODY, SPINNEY, Result, needs_root
from varied_workspace import FILES, LOAD

from bazel import VERSIONS, Bazel, copy_example

TOKEN = "hunter2-hunter2"

FETCHES = """
def _emit(ctx, text):
    ctx.file("value.txt", text)
    ctx.file("BUILD", 'exports_files(["value.txt"])')

def _cat(ctx, name):
    return ctx.execute(["cat", "%s/data/%s" % (ctx.workspace_root, name)]).stdout

def _careless(ctx):
    # ADVICE
    text = ctx.execute(["sh", "-c", 'cat "$0"', ctx.workspace_root.get_child("data/loose.txt")])
    _emit(ctx, text.stdout)

def _careful(ctx):
    ctx.watch(Label("//data:watched.txt"))
    ctx.watch_tree(ctx.workspace_root.get_child("data/tree"))
    ctx.file("own.txt", "own")
    ctx.execute(["cat", "own.txt"])
    ctx.execute(["gcc", "--version"])
    _emit(ctx, _cat(ctx, "watched.txt") + _cat(ctx, "tree/leaf.txt"))

def _curious(ctx):
    script = "echo $TOKEN $1 $(id -u) $(umask) $(readlink /proc/self/ns/net); echo e >&2; exit 7"
    results = [
        ctx.execute(["sh", "-c", script, "sh", "--token=" + ctx.os.environ["TOKEN"]]),
        ctx.execute(["sh", "-c", "test -e probed/$TOKEN; kill -USR1 $$"]),
    ]
    seen = [(r.return_code, r.stdout, r.stderr) for r in results]
    _emit(ctx, repr(seen + [ctx.execute(["no-such-program"]).return_code]))

def _nosy(ctx):
    ctx.execute(["cat", ctx.path(Label("//data:labelled.txt"))])
    ctx.execute(["sh", "-c", 'cat "$0"/.git/*', ctx.workspace_root])
    _emit(ctx, ctx.execute(["cat", ctx.path(ctx.attr.other).dirname.get_child("own.txt")]).stdout)

careless = repository_rule(_careless)
careful = repository_rule(_careful)
curious = repository_rule(_curious)
nosy = repository_rule(_nosy, attrs = {"other": attr.label()})
constant = repository_rule(lambda ctx: _emit(ctx, "constant"))

def _extension(ctx):
    watched = ctx.path(Label("//data:watched.txt"))
    ctx.watch(watched)
    ctx.execute(["cat", watched, watched.dirname.get_child("for_extension.txt")])
    constant(name = "extended")

extension = module_extension(_extension)
"""

REPOSITORIES = {"careless": "", "careful": "", "curious": "", "nosy": 'other = "@careful//:BUILD"'}

MODULE = 'use_repo(use_extension("//:fetches.bzl", "extension"), "extended")\n' + "".join(
    f'{name} = use_repo_rule("//:fetches.bzl", "{name}")\n{name}(name = "{name}", {more})\n'
    for name, more in REPOSITORIES.items()
)

ONCE_OR_AS_WORKER = """#!/usr/bin/python3
import json, sys
if "--persistent_worker" not in sys.argv:
    open(open(sys.argv[1][1:]).read().strip(), "w").write("once")
for line in sys.stdin:
    open(json.loads(line)["arguments"][0], "w").write("as a worker")
    print(json.dumps({"exitCode": 0}), flush=True)
"""

BUILD = (
    LOAD
    + f"""
[
    step(name = name, srcs = ["@%s//:value.txt" % name], cmd = "cp $1 $OUT")
    for name in {[*REPOSITORIES, "extended"]}
]
script(name = "tool", data = ["declared.txt"], cmd = "cat $0.runfiles/renamed.txt")
step(name = "honest", needs = ["no-sandbox"], srcs = ["declared.txt"], tools = [":tool"],
     param_file = True, cmd = "(stat -c %i .; cat $(cat ${{1#@}}); ${{OUT%/*}}/tool) > $OUT")
step(name = "sly", needs = ["local"], cmd = "cat p/undeclared.txt > $OUT")
step(name = "allergic", needs = ["no-sandbox"],
     cmd = "echo >> $OUT; [ $(id -u) != 0 ] || (mknod $OUT.null c 1 3 && rm $OUT.null)")
script_test(name = "local_test", tags = ["local"], data = ["declared.txt"],
            cmd = "cat p/declared.txt; touch $TEST_TMPDIR/a $TEST_UNDECLARED_OUTPUTS_DIR/b")
work(name = "flexible", worker = "once.py")
work(name = "stubborn")
"""
)

WORKSPACE = {
    **{name: FILES[name] for name in ("BUILD", "rules.bzl", "worker.py")},
    ".bazelrc": "build --strategy=Work=worker --strategy_regexp=sly=local --nobuild_runfile_links",
    "MODULE.bazel": MODULE,
    "fetches.bzl": FETCHES,
    "data/BUILD": "",
    **{f"data/{name}.txt": "old\n" for name in ("loose", "watched", "for_extension", "tree/leaf")},
    "data/labelled.txt": "",
    ".git/config": "",
    ".git/index": "",
    "p/BUILD": BUILD,
    "p/once.py": ONCE_OR_AS_WORKER,
    "p/declared.txt": "declared\n",
    "p/undeclared.txt": "undeclared\n",
}


class Audited:
    def __init__(self, bazel, root):
        self.bazel = bazel
        self.base = root / "audit"
        self.report = root / "report.json"

    def audit(self, *arguments, verb="build"):
        flags = ["--output-base", self.base, "--json", self.report]
        command = [SPINNEY, "audit", *flags, "--", *self.bazel.argv, verb, *arguments]
        done = subprocess.run(
            command, cwd=self.bazel.workspace, env=self.bazel.env, capture_output=True, text=True
        )
        assert done.returncode in (0, 1, 3), done.stderr
        return Result(
            done.returncode, done.stdout, done.stderr, json.loads(self.report.read_text())
        )

    def output(self, name):
        (path,) = self.base.glob(f"execroot/*/bazel-out/*/bin/p/{name}.out")
        return path.read_text()

    def plain_output(self, name):
        self.bazel("build", f"//p:{name}")
        return (self.bazel.workspace / f"bazel-bin/p/{name}.out").read_text()


@pytest.fixture(scope="module", params=VERSIONS)
def audited(request, shared_scratch):
    root = shared_scratch / request.param
    with Bazel(root / "ws", root / "base", request.param, bzlmod=True) as bazel:
        bazel.write(WORKSPACE)
        bazel.env["TOKEN"] = TOKEN
        audited = Audited(bazel, root)
        audited.first = audited.audit("//p:all", verb="test")
        yield audited


def unwatched(result):
    findings = [f for f in result.report["findings"] if f["rule"] == "unwatched-read"]
    return {finding["path"].rpartition("/")[2]: finding for finding in findings}


def read_by_nosy(audited):
    """Only Bazel 7 watches a file because the rule asked for its label's path."""
    on_7 = audited.bazel.version.startswith("7.")
    return {"own.txt", "HEAD"} | (set() if on_7 else {"labelled.txt"})


def test_only_the_reads_that_bazel_does_not_watch_are_found(audited):
    found = unwatched(audited.first)
    assert set(found) == {"loose.txt", "for_extension.txt"} | read_by_nosy(audited)
    assert {finding["level"] for finding in found.values()} == {"warning"}
    assert found["own.txt"]["label"].endswith("nosy")
    assert found["for_extension.txt"]["label"] == "//:fetches.bzl%extension"

    loose = found["loose.txt"]
    line = FETCHES.split("\n").index("    # ADVICE") + 2
    assert (loose["buildFile"], loose["buildLine"]) == ("fetches.bzl", line)
    assert "careless read data/loose.txt" in loose["message"]
    assert f"fetches.bzl:{line}" in loose["fix"]


def test_a_fetchs_compiler_enters_the_inventory(audited):
    (inventory,) = audited.first.report["inventories"]
    assert any("gcc" in file for package in inventory["packages"] for file in package["files"])


def test_a_fetch_behaves_as_it_does_untraced(audited):
    assert TOKEN in audited.output("curious")
    assert audited.output("curious") == audited.plain_output("curious")


def test_a_fetchs_records_hold_no_value_of_the_environment(audited):
    kept = sorted(audited.base.glob("spinney/fetches/*curious/*.*"))
    assert len(kept) == 6
    for path in kept:
        content = path.read_bytes()
        if path.suffix == ".record":
            compressed = content[content.index(b"\x28\xb5\x2f\xfd") :]
            content = subprocess.run(["zstd", "-d"], input=compressed, capture_output=True).stdout
        assert b"curious" in content
        assert TOKEN.encode() not in content


def test_actions_without_a_sandbox_are_traced_where_they_run(audited):
    inode, *lines = audited.output("honest").splitlines()
    assert int(inode) == (audited.base / "execroot/_main").stat().st_ino
    assert lines == ["declared", "declared"]
    others = {f for f in audited.first.findings() if f[0] != "unwatched-read"}
    assert others == {("undeclared-read", "p/undeclared.txt")}


def test_what_cannot_run_traced_runs_as_before_and_is_listed(audited):
    uncovered = {a["label"]: a["detail"] for a in audited.first.report["coverage"]["uncovered"]}
    expected = {"//p:stubborn": "worker: its tool works only as a worker"}
    if os.geteuid() == 0:
        expected["//p:allergic"] = "local: it fails when it is traced"
    assert uncovered == expected
    assert audited.output("allergic") == "\n"
    assert (audited.output("flexible"), audited.output("stubborn")) == ("once", "worked")


def test_the_advice_mends_a_stale_build_and_the_other_findings_stay(audited):
    assert audited.plain_output("careless") == "old\n"
    audited.bazel.write({"data/loose.txt": "stale\n"})
    assert audited.plain_output("careless") == "old\n"

    call = unwatched(audited.first)["loose.txt"]["fix"].split()[1]
    audited.bazel.write({"fetches.bzl": FETCHES.replace("# ADVICE", call)})
    assert audited.plain_output("careless") == "stale\n"
    audited.bazel.write({"data/loose.txt": "fresh\n"})
    assert audited.plain_output("careless") == "fresh\n"

    mended = audited.audit("//p:careless", "//p:nosy")
    assert set(unwatched(mended)) == read_by_nosy(audited)


@needs_root
def test_an_action_that_needs_a_setuid_program_runs_as_before(scratch):
    program = scratch / "id"
    shutil.copy("/usr/bin/id", program)
    os.chown(program, NOBODY, NOBODY)
    program.chmod(0o4755)
    if subprocess.check_output([program, "-u"], text=True) != f"{NOBODY}\n":
        pytest.skip("this file system is mounted nosuid")
    audited = Audited(Bazel(scratch / "ws", scratch / "base", "7.3.1"), scratch)
    rule = f'genrule(name = "who", outs = ["who.out"], cmd = "{program} -u > $@", local = True)'
    audited.bazel.write({"p/BUILD": rule})

    (action,) = audited.audit("//p:who").report["coverage"]["uncovered"]
    assert action["detail"] == f"local: it needs the setuid program {program}"
    assert audited.output("who") == f"{NOBODY}\n"


@needs_root
@pytest.mark.parametrize("user", [0, NOBODY])
def test_a_fetchs_command_sees_the_real_owners_of_files(audited, scratch, user):
    """In a user namespace of one id, ssh refuses root's files, and root's tar cannot chown."""
    (request,) = audited.base.glob("spinney/fetches/*curious/1.request")
    shutil.copy(request, scratch)
    os.chown(scratch, user, user)
    script = "touch mine; [ $(id -u) != 0 ] || chown 7 mine; stat -c %u mine /etc/passwd"
    command = [SPINNEY, "strategy", "1.request", "--", "sh", "-c", script]
    env = {"PATH": "/usr/bin:/bin", "HOME": str(scratch)}
    owners = subprocess.check_output(command, cwd=scratch, env=env, user=user, text=True)
    assert owners.split() == [str(user or 7), "0"]
    assert (scratch / "1.record").exists()


def test_a_second_audit_reports_the_examples_fetch_without_running_it(scratch):
    audited = Audited(Bazel(copy_example(scratch / "ws", fetch=True), scratch / "base"), scratch)
    expected = {("unwatched-read", "fetch/VERSION")}
    assert audited.audit("//about").findings() == expected
    (record,) = audited.base.glob("spinney/fetches/@version/*.record")
    written = record.stat().st_mtime_ns
    assert audited.audit("//about").findings() == expected
    assert record.stat().st_mtime_ns == written
