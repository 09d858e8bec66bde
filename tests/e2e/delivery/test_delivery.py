"""What a stranger gets: the README's commands in a fresh clone, and the packages."""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import CHECKOUT

from bazel import Bazel, copy_example

PLANTED = {"py/table.py", "sh/style.sh", "c/tuning.h", "fetch/VERSION"}


def readme_commands():
    blocks = re.findall(r"```sh\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.DOTALL)
    return [line.partition("#")[0].strip() for block in blocks for line in block.splitlines()]


@pytest.fixture(scope="module")
def delivered(shared_scratch):
    """Follows the README in a clone, keeps what that made, and removes the clone."""
    root, clone = shared_scratch, shared_scratch / "clone"
    subprocess.run(["git", "clone", "--quiet", f"file://{CHECKOUT}", clone], check=True)
    bazel = Bazel(copy_example(root / "workspace", fetch=True), root / "unused")
    (root / "home").mkdir()
    cache = os.environ.get("SPINNEY_DISK_CACHE", "")
    (root / "home/.bazelrc").write_text(
        f"build --disk_cache={cache}\nstartup --max_idle_secs=120\n"
    )
    env = bazel.env | {"HOME": str(root / "home")}
    del env["SPINNEY_BAZEL_VERSION"]

    def shell(command):
        done = subprocess.run(
            ["bash", "-c", command], cwd=clone, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout + done.stderr

    # The one that is left out is running now.
    mine = [
        line for line in readme_commands() if line.startswith("tools/") and line != "tools/test"
    ]
    try:
        output = "".join(map(shell, mine))
        shell(f"cp .build/bin/tools/package/spinney.{{deb,tar.gz}} {root}")
        dirty = shell("git status --porcelain")
    finally:
        shell("tools/bazel clean --expunge")
    shutil.rmtree(clone)
    return root, output, dirty


def test_the_readmes_commands_work_and_print_what_it_shows(delivered):
    _, output, dirty = delivered
    shown = re.search(r"```text\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.DOTALL)[1]
    assert [line for line in shown.splitlines() if line not in output] == []
    assert dirty == ""


@pytest.mark.parametrize("route", ["install", "deb"])
def test_it_audits_a_workspace_after_the_clone_is_gone_and_the_prefix_has_moved(delivered, route):
    root = delivered[0]
    moved = root / f"moved {route}"
    if route == "deb":
        subprocess.run(["dpkg-deb", "--extract", root / "spinney.deb", root / "deb"], check=True)
    (root / ("deb/usr" if route == "deb" else "home/.local")).rename(moved)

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
