"""Whatever happens to the cache, an action sees all of its inputs or has no result."""

import os
import shutil

import pytest
from harness import OUT, wait_until
from staged import QUIET, many, project_with_cache, run_and_explain, trees  # noqa: F401

INPUTS = [*many(300), {"path": "big/__init__.py", "content": ""}]
LOOK = "find -L big -printf '%y %p\\n' | sort; cat big/*.py big/*/*"
STAGES = ["auto", "files", "cached-copy"]


def rewrite(path):
    path.unlink() if path.is_symlink() else path.chmod(0o644)
    path.write_text("damaged")


DAMAGE = {
    "a file lost": lambda tree: (tree / "big/d7/f150").unlink(),
    "a folder lost": lambda tree: shutil.rmtree(tree / "big/d14"),
    "a file added": lambda tree: (tree / "big/d3/more").touch(),
    "a file rewritten": lambda tree: rewrite(tree / "big/d7/f150"),
    "an empty file filled": lambda tree: rewrite(tree / "big/__init__.py"),
    "the manifest cut short": lambda tree: (tree.parent / "manifest").write_text("0"),
    "the checksums lost": lambda tree: (tree.parent / "checksums").unlink(),
    "the tree lost": shutil.rmtree,
}


@pytest.mark.parametrize("stage", STAGES)
def test_a_damaged_layer_is_never_used(project, stage):
    project.uid = None
    project.write({path: path for path in many(300)})
    flags = [*QUIET, f"--stage={stage}"]
    whole = project.run(LOOK, INPUTS, flags=[*QUIET, "--stage=copy"]).stdout
    nearly = project.run(LOOK, INPUTS[1:], flags=[*QUIET, "--stage=copy"]).stdout
    for name, damage in DAMAGE.items():
        for inputs, expected in ((INPUTS, whole), (INPUTS[1:], nearly)):
            for tree in trees(project):
                shutil.rmtree(tree.parent)
            project.run("true", INPUTS, flags=flags)
            (tree,) = trees(project)
            damage(tree)
            assert project.run(LOOK, inputs, flags=flags).stdout == expected, name


def test_a_copy_that_is_edited_with_its_size_and_time_kept_is_not_used(project):
    project.uid = None
    project.write({path: "right" for path in many(300)})
    flags = [*QUIET, "--stage=cached-copy"]
    project.run("true", INPUTS, flags=flags)
    (copy,) = (tree / "big/d7/f150" for tree in trees(project))
    before = copy.stat()
    copy.write_text("wrong")
    os.utime(copy, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.run("cat big/d7/f150", INPUTS, flags=flags).stdout == "right"


def test_a_damaged_layer_is_replaced_by_one_that_is_reused(project):
    spec = project.spec("true", many(300))
    run_and_explain(project, spec)
    DAMAGE["a file lost"](*trees(project))
    assert [run_and_explain(project, spec)[1][2] for _ in range(2)] == [0, 300]
    assert len(list(project.cache.iterdir())) == 1


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("culprit", ["the user", "an action under Landlock"])
def test_damage_during_an_action_fails_it_and_gives_no_output(project, stage, culprit):
    project.uid = None
    project.write({path: path for path in many(300)})
    signals = project.home
    command = "touch ~/started; until [ -e ~/go ]; do sleep 0.01; done; ls big/* > $OUT; true"
    spec = project.spec(command, INPUTS, [OUT]).rename(project.root / "waiting.json")
    with project.start("run", spec, *QUIET, f"--stage={stage}", "--writable", signals) as process:
        wait_until((signals / "started").exists)
        (tree,) = trees(project)
        cache = tree.parents[1]
        if culprit == "the user":
            shutil.rmtree(cache)
        else:
            flags = [*QUIET, "--backend=landlock", "--writable", cache]
            assert project.run(f"rm {tree}/big/d3/*", flags=flags).status == 0
        (signals / "go").touch()
        assert "was changed or removed while in use" in process.communicate()[1]
    assert (process.returncode, project.locate(OUT).exists()) == (125, False)
    assert project.spinney("run", spec, *QUIET, f"--stage={stage}").status == 0
    assert project.locate(OUT).read_text().count("f") == 300
