"""Runs `spinney audit` around real Bazel, with its files beside the test's output base."""

import json
import os
import subprocess
from pathlib import Path

from harness import SPINNEY, Child, Result


def start_audit(bazel, *arguments, flags=(), cwd=None):
    root = bazel.output_base.parent
    files = ["--out", root / "records", "--json", root / "report.json"]
    return Child(
        [SPINNEY, "audit", *files, *flags, "--", *bazel.argv, *arguments],
        cwd=cwd or bazel.workspace,
        env=bazel.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(bazel, process):
    stdout, stderr = process.communicate(timeout=900)
    report = bazel.output_base.parent / "report.json"
    assert report.exists(), stderr
    result = Result(process.returncode, stdout, stderr, json.loads(report.read_text()))
    report.unlink()
    return result


def audit(bazel, *arguments, **options):
    with start_audit(bazel, *arguments, **options) as process:
        return finish(bazel, process)


def findings(result):
    rows = result.report["findings"]
    return {(f["label"], f["rule"], f["path"]) for f in rows if f["level"] != "note"}


def snapshot(workspace):
    """Every name, with its link's target or a file's time of change."""
    paths = [Path(top) / n for top, dirs, files in os.walk(workspace) for n in dirs + files]
    return {
        p: os.readlink(p) if p.is_symlink() else p.is_dir() or p.stat().st_mtime_ns for p in paths
    }
