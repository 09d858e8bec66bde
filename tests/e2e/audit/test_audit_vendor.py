"""An audit of a workspace that vendors its repositories, under each release of Bazel."""

import os
import re
import shutil

import pytest
from audited import audit, findings, snapshot

from bazel import VERSIONS, Bazel

REPOSITORIES = """
def _upstream(ctx):
    ctx.read(ctx.workspace_root.get_child("online"), watch = "no")
    ctx.file("BUILD", 'exports_files(glob(["*"]))\\nfilegroup(name = "unwanted", srcs = ["no"])')
    ctx.file("a", "")
    ctx.file("a.more", "")
    if ctx.attr.borrowed:
        ctx.symlink(ctx.attr.borrowed, "borrowed")

upstream = repository_rule(_upstream, attrs = {"borrowed": attr.label()})
"""

MODULE = """
upstream = use_repo_rule("//:repositories.bzl", "upstream")
upstream(name = "plain")
upstream(name = "linking", borrowed = "@plain//:a")
"""

BUILD = """
PEEK = "cat $$(realpath $<).more > $@"
genrule(name = "plain", srcs = ["@plain//:a"], outs = ["p"], cmd = PEEK)
genrule(name = "linking", srcs = ["@linking//:a"], outs = ["k"], cmd = PEEK)
genrule(name = "borrowed", srcs = ["@linking//:borrowed"], outs = ["b"], cmd = "cat $< > $@")
genrule(name = "look", outs = ["l"], cmd = "echo link=$$(readlink {link} || echo none); touch $@")
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_vendored_repositories_are_used_and_their_folder_never_changes(scratch, version):
    bazel = Bazel(scratch / "ws", scratch / "base", version, bzlmod=True)
    link = bazel.workspace / "third_party/vendor/bazel-external"
    bazel.write({"MODULE.bazel": MODULE, "repositories.bzl": REPOSITORIES, "online": ""})
    bazel.write({"BUILD": BUILD.format(link=link)})
    bazel.write({".bazelrc": "common --vendor_dir=third_party/vendor --lockfile_mode=update"})
    with bazel:
        bazel("vendor", "--repo=@plain", "--repo=@linking")
    # As in a fresh checkout, offline: the link leads nowhere, and nothing can be fetched.
    shutil.rmtree(bazel.output_base)
    (bazel.workspace / "online").unlink()
    (bazel.workspace / "MODULE.bazel.lock").unlink(missing_ok=True)
    target, before = os.readlink(link), snapshot(bazel.workspace)

    result = audit(bazel, "build", "--lockfile_mode=update", "//...")

    assert result.status == 1, result.stderr
    assert f"link={target}\n" in result.stdout + result.stderr
    assert snapshot(bazel.workspace) == before
    paths = {label: path for label, _, path in findings(result)}
    assert sorted(paths) == ["//:linking", "//:look", "//:plain"]
    for name in ("plain", "linking"):
        assert re.fullmatch(rf"external/[^/]+{name}/a\.more", paths[f"//:{name}"])
