"""Large forests, and what the Record says of how they were staged."""

import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

QUIET = ["--tracer=none"]


@pytest.fixture(name="project")
def project_with_cache(unprivileged):
    """An unprivileged project with a cache of its own."""
    folder = Path(tempfile.mkdtemp(dir="/dev/shm"))
    folder.chmod(0o777)
    unprivileged.cache = folder / "cache"
    unprivileged.env["SPINNEY_CACHE"] = str(unprivileged.cache)
    yield unprivileged
    shutil.rmtree(folder)


def many(count, top="big"):
    return [f"{top}/d{n // 20}/f{n}" for n in range(count)]


def layers(project):
    return {path.name for path in project.cache.glob("layer*")}


def trees(project):
    """The contents of every cached layer, in memory or on disk."""
    on_disk = project.output_base.glob("spinney/layers/layer*/tree")
    return [*project.cache.glob("layer*/tree"), *on_disk]


def kill_while_building(project, spec, *flags):
    """Runs a spec until Spinney makes the 30th folder, and kills it with a layer half built."""
    kill = ["strace", "-o/dev/null", "-etrace=mkdirat", "-einject=mkdirat:signal=KILL:when=30"]
    assert project.spinney("run", spec, *QUIET, *flags, before=kill).status == -signal.SIGKILL
    assert half_built(project)


def half_built(project):
    folders = (project.cache, project.output_base / "spinney/layers")
    return [path for folder in folders for path in folder.glob("*building*/tree/big/d*/f*")]


def presented(explanation):
    """The method, the reason and the number of reused entries, from the text of `explain`."""
    part = explanation.split("\nPresented\n")[1].split("\nEnforced")[0]
    reason = re.search(r"because +(.*)", part)
    return (
        re.search(r"method +([^:]+):", part)[1],
        reason[1] if reason else "",
        int(re.search(r"of which (\d+)", part)[1]),
    )


def run_and_explain(project, spec, *flags, **options):
    """Returns the Result, and what `presented` gives."""
    record = project.root / "record"
    result = project.spinney("run", spec, *QUIET, "--record", record, *flags, **options)
    assert result.status == 0, result.stderr
    return result, presented(project.spinney("explain", record).stdout)


def need_stubs(project):
    """Skips a test that is about real files without copies, where the kernel lacks them."""
    project.write({"probe": "x" * 3_000_000})
    _, (method, reason, _) = run_and_explain(
        project, project.spec("true", ["probe"]), "--stage=files"
    )
    if method != "files":
        pytest.skip(reason)
