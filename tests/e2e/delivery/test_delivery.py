"""What a stranger gets: the manual's commands in a fresh clone, and the packages."""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import CHECKOUT
from manual import PAGES, Terminal, blocks, shows

from bazel import Bazel, copy_example

PLANTED = {"py/table.py", "sh/style.sh", "c/tuning.h", "fetch/VERSION"}
PREFIXES = {"install": "home/.local", "deb": "system/usr"}

# The manual's only use of sudo here is dpkg, which gets a root of its own.
SUDO = """#!/bin/sh
[ "$1" = dpkg ] && shift && PATH=$PATH:/usr/sbin:/sbin exec dpkg --root={0} --log={0}.log \\
    --force-not-root,script-chrootless,depends "$@"
"""


@pytest.fixture(scope="module")
def delivered(shared_scratch):
    """Follows the manual in a clone, keeps what it installs, and removes the clone."""
    root, clone = shared_scratch, shared_scratch / "clone"
    subprocess.run(["git", "clone", "--quiet", f"file://{CHECKOUT}", clone], check=True)
    bazel = Bazel(copy_example(root / "workspace", fetch=True), root / "unused")
    for folder in ("home", "bin", "system/var/lib/dpkg"):
        (root / folder).mkdir(parents=True)
    cache = os.environ.get("SPINNEY_DISK_CACHE", "")
    (root / "home/.bazelrc").write_text(
        f"build --disk_cache={cache}\nstartup --max_idle_secs=120\n"
    )
    (root / "bin/sudo").write_text(SUDO.format(root / "system"))
    (root / "bin/sudo").chmod(0o755)
    env = bazel.env | {"HOME": str(root / "home"), "PATH": f"{root}/bin:{bazel.env['PATH']}"}
    del env["SPINNEY_BAZEL_VERSION"]
    terminal = Terminal(clone, env)

    try:
        for block in (block for page in PAGES for block in blocks(page)):
            if block.language == "sh":
                output = terminal.follow(block)
                for route, prefix in PREFIXES.items():
                    if (root / prefix / "bin/spinney").exists() and not (root / route).exists():
                        shutil.copytree(root / prefix, root / route, symlinks=True)
            elif block.language == "text":
                assert shows(output, block.text.splitlines()), output
        terminal.run(f"cp .build/bin/tools/package/spinney.{{deb,tar.gz}} {root}")
        dirty = terminal.run("git status --porcelain")
    finally:
        terminal.run("tools/bazel clean --expunge")
    shutil.rmtree(clone)
    return root, dirty


def test_the_manual_installs_and_removes_it_and_leaves_nothing_behind(delivered):
    root, dirty = delivered
    assert dirty == ""
    assert [path for p in PREFIXES.values() for path in (root / p).rglob("*spinney*")] == []


@pytest.mark.parametrize("route", PREFIXES)
def test_it_audits_a_workspace_after_the_clone_is_gone_and_the_prefix_has_moved(delivered, route):
    root = delivered[0]
    moved = root / f"moved {route}"
    (root / route).rename(moved)

    report = root / f"{route}.json"
    with Bazel(root / "workspace", root / f"base-{route}") as bazel:
        audit = [moved / "bin/spinney", "audit", "--json", report, "--out", root / f"out-{route}"]
        done = subprocess.run(
            [*audit, "--", *bazel.argv, "build", "//..."],
            cwd=bazel.workspace,
            env=bazel.env,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 1, done.stderr[-3000:]
    findings = json.loads(report.read_text())["findings"]
    assert {f["path"] for f in findings if f["level"] != "note"} == PLANTED


def test_both_packages_hold_everything_and_need_no_jdk_or_compiler(delivered):
    root = delivered[0]
    parts = ["bin/spinney", "spinney.jar", "proto/action.proto", "man1/spinney.1", "/_spinney"]
    parts += ["completions/spinney", ".service", ".socket", "apparmor", "docs/findings.md"]
    for lister in (["tar", "-tf", root / "spinney.tar.gz"], ["dpkg", "-c", root / "spinney.deb"]):
        listing = subprocess.check_output(lister, text=True)
        assert [part for part in parts if part not in listing] == []
    scripts = subprocess.check_output(["dpkg", "--info", root / "spinney.deb"], text=True)
    assert "postinst" in scripts
    depends = subprocess.check_output(["dpkg", "-f", root / "spinney.deb", "Depends"], text=True)
    assert re.findall(r"lib\w+", depends) == ["libc6"]
