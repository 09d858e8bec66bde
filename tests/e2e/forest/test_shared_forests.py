"""Large forests come from a cache. That must change nothing that an action can see."""

import os
import random
import shutil

import pytest
from harness import OUT, own_mounts
from staged import (  # noqa: F401
    QUIET,
    kill_while_building,
    layers,
    many,
    project_with_cache,
    run_and_explain,
)

TREE = "find . -printf '%y %m %P %l\\n' | sort; find . -type f -size +0 -exec cat {} +"


def random_entry(rng, path):
    kinds = [{}] * 6 + [{"source": f"s{rng.random()}"}, {"symlinkTarget": "t"}, {"content": ""}]
    kinds += [{"content": "eA=="}, {"directory": True, "source": "empty"}]
    return {"path": path, **rng.choice(kinds)}


def mutate(rng, entries):
    """One small change: an entry or a folder goes, comes, or turns into the other."""
    path = rng.choice(sorted(entries))
    parent = os.path.dirname(path)
    gone, new = rng.choice(
        [(path, None), (parent, None), (path, path), (path, f"{path}/under"), (parent, parent)]
        + [(None, f"{parent}/n{rng.random()}"), (None, f"{parent}/n{rng.random()}/deep/er")]
    )
    if gone and "/" in gone:
        for other in [p for p in entries if p == gone or p.startswith(gone + "/")]:
            del entries[other]
    if new and "/" in new:
        entries[new] = random_entry(rng, new)
    return gone if gone and "/" in gone and not new else None


@pytest.mark.parametrize("seed", range(3))
def test_every_way_of_staging_gives_the_same_tree(project, seed):
    rng = random.Random(seed)
    (project.exec_root / "empty").mkdir()
    paths = [f"{top}/d{n // 3}/f{n}" for top in ("a", "external/b") for n in range(300)]
    paths += [f"small/{top}/f" for top in "xyz"]
    entries = {path: random_entry(rng, path) for path in paths}
    for _ in range(8):
        freed = [mutate(rng, entries) for _ in range(rng.randint(1, 3))]
        outputs = [{"path": OUT, "optional": True}]
        if freed[-1] and rng.random() < 0.5:
            outputs.append({"path": freed[-1], "directory": True})
        inputs = rng.sample(list(entries.values()), len(entries))
        plain, shared = (
            project.run(TREE, inputs, outputs, [*QUIET, stage])
            for stage in ("--stage=symlink", "--stage=auto")
        )
        assert plain.status == 0, plain.stderr
        assert shared.stdout == plain.stdout
    assert 0 < len(layers(project)) < 16


def test_copies_have_the_same_names_and_contents_as_links(project):
    project.write({path: path for path in many(300)})
    command = "find -L . -printf '%y %P\\n' | sort; cat big/*/*"
    results = {
        project.run(command, many(300), flags=[*QUIET, f"--stage={stage}"]).stdout
        for stage in ("auto", "symlink", "copy")
    }
    assert len(results) == 1 and "big/d14/f299" in results.pop()


def test_nearly_the_same_inputs_reuse_a_layer(project):
    project.run("true", many(3000), flags=QUIET)
    first = layers(project)
    result = project.run(
        "ls big/d0 | wc -l; ls big/new", [*many(3000)[3:], "big/new/f"], flags=QUIET
    )
    assert result.stdout == "17\nf\n"
    assert layers(project) == first != set()


def test_what_one_action_does_to_its_forest_stays_there(project):
    inputs = [*many(600), {"path": "big/__init__.py", "content": ""}, "small/f"]
    before = project.run(TREE, inputs, flags=QUIET).stdout
    changes = (
        "set -e; rm -r big/d1; mv big/d2/f40 moved; mkdir big/d3/new; echo x > big/__init__.py;"
        'python3 -c \'import os; os.rename("small", "other")\'; ls big/d2 | wc -l > $OUT'
    )
    assert project.run(changes, inputs, [OUT], QUIET).status == 0
    assert project.locate(OUT).read_text() == "19\n"
    assert project.run(TREE, inputs, flags=QUIET).stdout == before


def test_outputs_are_renamed_not_copied(project):
    result = project.run("touch $OUT; stat -c %i $OUT", many(600), [OUT], QUIET)
    assert int(result.stdout) == project.locate(OUT).stat().st_ino


@pytest.mark.parametrize("privileged", [False, True])
def test_renaming_a_shared_folder_points_to_the_plain_forest(project, privileged):
    project.uid = None if privileged else project.uid
    command = 'python3 -c \'import os; os.rename("big/d0", "other")\''
    result = project.run(command, many(600))
    assert result.status == 1 and "--stage symlink" in result.stderr
    assert project.run(command, many(600), flags=["--stage=symlink"]).status == 0


def test_the_cache_is_private_and_out_of_an_actions_reach(project):
    cache = project.cache
    command = f"ls {cache} || touch {cache}/x || chmod 700 {cache} || mv {cache} {cache}2"
    for inputs in ([], many(600)):
        assert project.run(command, inputs, flags=QUIET).status == 1
    assert cache.stat().st_mode & 0o777 == 0o700 and layers(project)


def test_the_cache_is_bounded_and_may_be_deleted(project):
    project.env["SPINNEY_CACHE_MIB"] = "2"
    for top in "abcde":
        assert project.run("true", many(600, top), flags=QUIET).status == 0
    assert 1 <= len(layers(project)) <= 3
    shutil.rmtree(project.cache)
    assert project.run("ls e/* | grep -c f", many(600, "e"), flags=QUIET).stdout == "600\n"


def test_parallel_actions_share_and_evict_safely(project):
    project.env["SPINNEY_CACHE_MIB"] = "1"
    running = []
    for n in range(16):
        spec = project.spec("sleep 0.1; find . -type l | wc -l", many(800, f"top{n % 3}"))
        running.append(spec.rename(project.root / f"{n}.json"))
    project.run("true", flags=QUIET)
    running = [project.start("run", spec, *QUIET) for spec in running]
    assert {process.communicate()[0] for process in running} == {"800\n"}


def test_a_layer_whose_builder_was_killed_is_never_used(project):
    spec = project.spec("find . -type l | wc -l", many(2000))
    kill_while_building(project, spec)
    assert project.spinney("run", spec, *QUIET).stdout == "2000\n"
    assert {path.name for path in project.cache.iterdir()} == layers(project)


def test_a_full_cache_falls_back_to_the_plain_forest_and_says_so(scratch, project):
    project.uid = None
    small = own_mounts(f"mount -t tmpfs -o nr_inodes=100 none {project.cache.parent}")
    spec = project.spec("find . -type l | wc -l", many(600))
    result = project.spinney("run", spec, *QUIET, "--record", scratch / "record", before=small)
    assert result.stdout == "600\n"
    assert "No space left on device" in project.spinney("explain", scratch / "record").stdout


def test_a_refused_overlay_falls_back_to_the_plain_forest_and_says_so(scratch, project):
    refuse = ["strace", "-f", "-o/dev/null", "-einject=mount:error=ENODEV"]
    spec = project.spec("find . -type l | wc -l", many(600))
    result = project.spinney("run", spec, *QUIET, "--record", scratch / "record", before=refuse)
    assert result.stdout == "600\n"
    assert "mount an overlay" in project.spinney("explain", scratch / "record").stdout


def test_a_small_dev_shm_is_left_to_the_actions(project):
    project.uid = None
    del project.env["SPINNEY_CACHE"]
    small = own_mounts("mount -t tmpfs -o size=64m none /dev/shm")
    spec = project.spec("find . -type l | wc -l; fallocate -l 64M /dev/shm/all", many(600))
    for reused in (0, 600):
        result, how = run_and_explain(project, spec, before=small)
        assert (result.stdout, how) == ("600\n", ("shared", "", reused))


def test_a_cache_on_the_sandboxes_file_system_gives_one_device(project):
    project.env["SPINNEY_CACHE"] = str(project.root / "cache")
    spec = project.spec("du -ax | wc -l; find . -printf '%D\\n' | sort -u | wc -l", many(600))
    result, (method, _, _) = run_and_explain(project, spec)
    assert (result.stdout, method) == ("632\n1\n", "shared")


def test_inode_numbers_stay_distinct_as_javascript_numbers(project):
    result = project.run("find . -type l -printf '%i\\n'", many(600), flags=QUIET)
    assert len({float(number) for number in result.stdout.split()}) == 600
