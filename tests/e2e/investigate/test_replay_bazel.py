"""Investigating a plain Bazel build, from its execution logs and the sandboxes that it kept."""

import json
import re
import subprocess

import pytest
from harness import SPINNEY, Result
from investigated import FILES

from bazel import VERSIONS, Bazel

FORMATS = ("compact", "binary", "json")


class Build:
    """The same build, once for each format. The sandboxes of the last are kept."""

    def __init__(self, root, version):
        self.root = root
        self.workspace = root / "ws"
        with Bazel(self.workspace, root / "base", version) as bazel:
            bazel.write(FILES)
            for form in FORMATS:
                keep = ["--sandbox_debug"] if form == FORMATS[-1] else []
                bazel("clean")
                bazel("test", "//...", f"--execution_log_{form}_file={root / form}", *keep)
        self.bin = (self.workspace / "bazel-bin").resolve() / "pkg"
        (link,) = root.glob("base/sandbox/linux-sandbox/*/execroot/*/pkg/leak.sh")
        self.kept = link.parents[3]

    def spinney(self, *arguments, status=0, **options):
        defaults = {"cwd": self.workspace, "capture_output": True, "text": True}
        result = subprocess.run([SPINNEY, *arguments], check=False, **defaults | options)
        assert result.returncode == status, result.stderr
        return Result(result.returncode, result.stdout, result.stderr)

    def state(self):
        return {
            path: path.lstat()[:7] + (path.lstat().st_mtime_ns,) for path in self.bin.rglob("*")
        }


@pytest.fixture(scope="module", params=VERSIONS)
def build(request, shared_scratch):
    return Build(shared_scratch / request.param, request.param)


@pytest.mark.parametrize("form", FORMATS)
def test_every_kind_of_action_replays_to_the_same_digests(build, form):
    before = build.state()
    for selection in (
        ["--output", "k8-fastbuild/bin/pkg/copy.txt"],
        ["//pkg:made", "--output", "k8-fastbuild/bin/pkg/tree"],
        ["--mnemonic", "Runfiles"],
        ["--label", "//pkg:use", "--output", "bazel-bin/pkg/joined.txt"],
    ):
        replayed = build.spinney("replay", build.root / form, *selection, "--fail-on=error")
        assert "the outputs match the log" in replayed.stderr
        assert "since that run" not in replayed.stderr
    assert "Executing tests" in build.spinney("replay", build.root / form, "//pkg:check").stdout
    assert "stamp.txt differs" in build.spinney("replay", build.root / form, "//pkg:stamp").stderr
    assert build.state() == before


@pytest.mark.parametrize("form", FORMATS)
def test_a_command_keeps_its_bytes(build, form):
    assert "# naïve" in build.spinney("explain", build.root / form, "//pkg:copy", "--pick=1").stdout


def test_a_replay_finds_what_the_plain_build_hid(build):
    report = build.root / "report.json"
    arguments = ["--execution-log", build.root / "compact", "@@//pkg:leak", "--json", report]
    build.spinney("replay", *arguments)
    result = Result(0, "", "", json.loads(report.read_text()))
    assert result.findings() == {("undeclared-read", "pkg/secret.txt")}


def test_without_its_tree_on_disk_only_a_renamed_runfile_needs_the_compact_log(build):
    (tree,) = build.bin.parents[2].glob("*exec*/bin/pkg/tool.runfiles")
    tree.rename(build.root / "aside")
    try:
        compact, expanded = (
            build.spinney("replay", build.root / form, "--mnemonic=Runfiles").stderr
            for form in ("compact", "json")
        )
    finally:
        (build.root / "aside").rename(tree)
    assert "the outputs match" in compact
    assert re.findall(r"([^/]+) is gone", expanded) == ["renamed.txt", "top.txt"]


def test_a_changed_input_is_named(build):
    data = build.workspace / "pkg/data.txt"
    data.write_text("two\n")
    try:
        said = build.spinney("replay", build.root / "binary", "//pkg:copy", "--pick", "1").stderr
    finally:
        data.write_text(FILES["pkg/data.txt"])
    assert "pkg/data.txt has changed" in said
    assert "copy.txt differs" in said


def test_an_ambiguous_selection_lists_the_candidates(build):
    said = build.spinney("replay", build.root / "json", "//pkg:use", status=125).stderr
    assert all(word in said for word in ("Runfiles", "Params", "joined.txt", "2 actions"))
    said = build.spinney("replay", build.root / "json", "//pkg:absent", status=125).stderr
    assert "no action" in said


def test_elsewhere_the_execroot_must_be_named(build):
    arguments = ["replay", build.root / "compact", "//pkg:leak"]
    assert "--exec-root" in build.spinney(*arguments, cwd="/", status=125).stderr
    said = build.spinney(*arguments, "--exec-root", build.bin.parents[3], cwd="/").stderr
    assert "the outputs match" in said


@pytest.mark.parametrize("form", FORMATS)
def test_a_cut_log_gets_its_offset_and_the_cause(build, form):
    cut = build.root / "cut"
    cut.write_bytes((build.root / form).read_bytes()[:-9])
    said = build.spinney("explain", cut, "//pkg:leak", status=2).stderr
    assert "at offset" in said
    assert "cut short" in said


def test_a_kept_folder_is_explained_by_itself(build):
    text = build.spinney("explain", build.kept, cwd="/").stdout
    assert all(word in text for word in ("pkg/leak.sh", "/dev/shm", "exited with 0", "replay"))
    assert "--execution-log" in build.spinney("replay", build.kept, status=125).stderr


def test_each_kept_folder_finds_its_own_spawn_in_the_log(build):
    folders = list(build.kept.parent.iterdir())
    assert len(folders) == 10
    for folder in folders:
        said = build.spinney("replay", folder, "--execution-log", build.root / "json").stderr
        outcomes = ("the outputs match", "the test's result is the same", "stamp.txt differs")
        assert any(outcome in said for outcome in outcomes), said
    text = build.spinney("explain", build.kept, build.root / "compact").stdout
    assert text.startswith("//pkg:leak (Genrule)")


def test_a_shell_enters_the_kept_folder(build):
    typed = "pwd; history; bash pkg/leak.sh; exit\n"
    result = build.spinney("shell", build.kept, build.root / "json", input=typed)
    assert f"{build.kept}/execroot/" in result.stdout
    assert "genrule-setup.sh; bash pkg/leak.sh" in result.stdout
    assert "pkg/secret.txt" in result.stderr
