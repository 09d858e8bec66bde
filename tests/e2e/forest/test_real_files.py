"""--stage files shows what plain copies would, and leaves the sources alone."""

import os
import random
import shutil

import pytest
from guest import run_in_guest
from harness import OUT, own_mounts, wait_until
from staged import (  # noqa: F401
    QUIET,
    half_built,
    kill_while_building,
    layers,
    many,
    need_stubs,
    presented,
    project_with_cache,
    run_and_explain,
    trees,
)

TREE = (
    "find . -type f -printf '%m %s %P\\n' -o -printf '%y %m %P %l\\n' | sort;"
    "find . -type f ! -name '*.inline' -printf '%T@ %P\\n' | sort;"
    "find . -type f -exec md5sum {} + | sort"
)
SHARED = ["files", "cached-copy"]


def write_source(rng, path):
    """New contents and a new mode, in place or under a new inode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if rng.random() < 0.5:
        path.unlink(missing_ok=True)
    elif path.exists():
        path.chmod(0o644)
    (size,) = rng.choices([0, 7, 5000, 300_000], weights=[20, 140, 40, 1])
    path.write_bytes(rng.randbytes(size))
    path.chmod(rng.choice([0o644, 0o755, 0o444, 0o600, 0o664]))


def lay_out(rng, project):
    """Returns the inputs, and the real files behind them."""
    plain = [*many(280, "a"), *many(280, "external/b"), "top"]
    others = [f"bazel-out/bin/tree/d{n % 3}/f{n}" for n in range(9)]
    others += [f"lib/{name}" for name in ("one", "sub/two", "with space,:\\")]
    sources = [project.locate(name) for name in plain + others]
    for source in sources:
        write_source(rng, source)
    project.locate("bazel-out/bin/tree/empty").mkdir()
    project.locate("bazel-out/bin/tree/link").symlink_to("d0/f0")
    project.locate("bazel-out/bin/alias").symlink_to(project.locate("top"))
    project.write({})
    inputs = [{"path": name} for name in [*plain, "lib", "bazel-out/bin/alias"]]
    inputs += [{"path": f"t.runfiles/_main/{n}", "source": rng.choice(plain)} for n in range(40)]
    inputs += [
        {"path": "bazel-out/bin/tree", "directory": True},
        {"path": "a/empty.inline", "content": ""},
        {"path": "a/params.inline", "content": "eA=="},
        {"path": "a/dangling", "symlinkTarget": "nowhere"},
    ]
    return inputs, sources


def state(sources):
    statuses = (source.stat() for source in sources)
    return [(s.st_mode, s.st_nlink, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in statuses]


def keep_time(change):
    """Makes a change to a file such that its time of modification stays."""

    def wrapped(rng, path):
        before = path.stat()
        change(rng, path)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    return wrapped


def scramble(rng, path):
    mode = path.stat().st_mode
    path.chmod(0o644)
    path.write_bytes(rng.randbytes(path.stat().st_size))
    path.chmod(mode)


CHANGES = [
    write_source,
    keep_time(write_source),
    keep_time(scramble),
    lambda _, path: path.chmod(path.stat().st_mode ^ 0o111),
]


@pytest.mark.parametrize("seed", range(2))
def test_the_same_names_bytes_modes_and_times_as_plain_copies(project, seed):
    project.uid = None  # The harness would change the owner of each new source.
    rng = random.Random(seed)
    inputs, sources = lay_out(rng, project)
    reused = 0
    for changed in (0, 1, 4, 4, 100, 2):
        for source in rng.sample(sources, changed):
            rng.choice(CHANGES)(rng, source)
        before = state(sources)
        spec = project.spec(TREE, rng.sample(inputs, len(inputs) - rng.randint(0, 3)))
        copies = project.spinney("run", spec, *QUIET, "--stage=copy")
        assert copies.stdout.count("\n") > 1800, copies.stderr
        for stage in SHARED:
            result, how = run_and_explain(project, spec, f"--stage={stage}")
            assert result.stdout == copies.stdout
            reused += how[2]
        assert state(sources) == before
    assert reused > 2000


@pytest.mark.parametrize("stage", SHARED)
def test_parallel_actions_share_and_evict_safely(project, stage):
    project.env["SPINNEY_CACHE_MIB"] = "1"
    project.write({path: path for top in "abc" for path in many(400, top)})
    specs, expected = [], []
    for n, top in enumerate("abc" * 3):
        specs.append(project.spec(TREE, many(400, top)).rename(project.root / f"{n}.json"))
    for spec in specs[:3]:
        expected.append(project.spinney("run", spec, *QUIET, "--stage=copy").stdout)
    running = [project.start("run", spec, *QUIET, f"--stage={stage}") for spec in specs]
    assert [process.communicate()[0] for process in running] == expected * 3


@pytest.mark.parametrize("stage", SHARED)
def test_a_layer_whose_builder_was_killed_is_never_used(project, stage):
    project.write({"one": "x"})
    inputs = [{"path": path, "source": "one"} for path in many(2000)]
    spec = project.spec("find . -type f | xargs cat | wc -c", inputs)
    kill_while_building(project, spec, f"--stage={stage}")
    assert project.spinney("run", spec, *QUIET, f"--stage={stage}").stdout == "2000\n"
    assert not half_built(project) and len(trees(project)) == 1


@pytest.mark.parametrize("stage", SHARED)
def test_what_an_action_does_to_its_inputs_stays_in_its_forest(project, stage):
    project.write({path: path for path in many(300)} | {"big/tool": "#!/bin/sh\necho ran"})
    inputs = [*many(300), "big/tool"]
    command = (
        "set -e; big/tool; test $(realpath big/tool) = $PWD/big/tool; cd big/d0;"
        "chmod u+w f0; echo more >> f0; mv f1 moved; ln f2 linked; touch f3; rm f4;"
        "cat f0 moved linked; mv f5 ../../$OUT"
    )
    flags = [*QUIET, f"--stage={stage}"]
    before = project.run(TREE, inputs, flags=flags).stdout
    result = project.run(command, inputs, [OUT], flags)
    assert result.stdout == "ran\nbig/d0/f0more\nbig/d0/f1big/d0/f2", result.stderr
    assert project.locate(OUT).read_text() == "big/d0/f5"
    assert project.run(TREE, inputs, flags=flags).stdout == before


def test_a_large_file_is_not_copied(project):
    need_stubs(project)
    with project.locate("probe").open("r+b") as file:
        file.seek(1 << 40)
        file.write(b"end")
    result, how = run_and_explain(
        project, project.spec("tail -c3 probe", ["probe"]), "--stage=files"
    )
    assert (result.stdout, how[0]) == ("end", "files")


@pytest.mark.parametrize("tracer", ["none", "seccomp"])
def test_a_source_that_grows_while_an_action_reads_it_fails_the_action(project, tracer):
    need_stubs(project)
    command = "touch ~/started; until [ -e ~/go ]; do sleep 0.01; done; cp probe $OUT"
    spec = project.spec(command, ["probe"], [OUT])
    flags = ["--stage=files", f"--tracer={tracer}", "--writable", project.home]
    with project.start("run", spec, *flags) as process:
        wait_until((project.home / "started").exists)
        project.write({"probe": "y" * 4_000_000, "~/go": ""})
        assert "the input probe changed" in process.communicate()[1]
    assert (process.returncode, project.locate(OUT).exists()) == (125, False)


def test_a_few_small_files_are_simply_copied(project):
    project.write({"a": "a"})
    result, how = run_and_explain(project, project.spec("cat a", ["a"]), "--stage=files")
    assert (result.stdout, how) == ("a", ("copy", "", 0))


def test_sources_at_the_same_place_on_different_mounts_are_not_confused(project):
    project.uid = None
    need_stubs(project)
    script, inputs = [], []
    for top in ("first", "second"):
        (project.root / top).mkdir()
        script += [
            f"mount -t tmpfs none {project.root}/{top}; mkdir {project.root}/{top}/d",
            f"for n in $(seq 200); do echo {top[:5]} > {project.root}/{top}/d/$n; done",
        ]
        inputs += [
            {"path": f"{top}/{n}", "source": f"{project.root}/{top}/d/{n}"} for n in range(1, 201)
        ]
    # A file that is a mount by itself, as in a container, cannot be reached from any folder.
    project.write({"bound": "covered\n", "cover": "cover\n"} | dict.fromkeys(many(100), ""))
    script.append(f"mount --bind {project.locate('cover')} {project.locate('bound')}")
    spec = project.spec("cat bound first/* second/* | uniq -c", [*inputs, "bound", *many(100)])
    result, how = run_and_explain(
        project, spec, "--stage=files", before=own_mounts("; ".join(script))
    )
    assert result.stdout.split() == ["1", "cover", "200", "first", "200", "secon"]
    assert how[0] == "files"


def test_one_layer_serves_a_kernel_that_follows_stubs_only_in_the_last(project):
    project.uid = None
    need_stubs(project)
    (answer,) = project.cache.glob("stubs-on-*")
    shutil.rmtree(project.cache)
    project.cache.mkdir(0o700)
    answer.symlink_to("3")
    inputs = [*many(300, "a"), *many(300, "b"), "probe"]
    project.write({path: "x" for path in inputs[:-1]})
    spec = project.spec("cat probe ?/*/* | wc -c", inputs)
    result, how = run_and_explain(project, spec, "--stage=files")
    assert (result.stdout, how[0], len(layers(project))) == ("3000600\n", "files", 1)


@pytest.mark.parametrize(
    ("flag", "reason"), [("--backend=landlock", "mount namespace"), ("--keep", "is kept")]
)
def test_without_an_overlay_the_inputs_are_copied_and_the_record_says_why(project, flag, reason):
    project.write({path: "x" for path in many(300)})
    spec = project.spec("find . -type f | wc -l", many(300))
    result, how = run_and_explain(project, spec, "--stage=files", flag)
    assert (result.stdout, how[0]) == ("300\n", "copy") and reason in how[1]


def test_a_missing_source_is_named(project):
    result = project.run("true", ["gone/file"], flags=["--stage=files"])
    assert result.status == 125 and "stage gone/file: find " in result.stderr


def test_linux_6_1_falls_back_to_cached_copies_and_says_so(scratch):
    lay_out = """
        mkdir -p ws/big; cd ws; for n in $(seq 300); do echo $n > big/$n; done
        inputs=$(for n in $(seq 300); do printf '{"path": "big/%s"},' $n; done)
        echo '{"args": ["sh", "-c", "pwd; stat -c \\"%F %s %a\\" big/7; cat big/* | wc -c"],
               "env": {"PATH": "/bin"}, "inputs": ['${inputs%,}']}' > spec; chown -R nobody .
    """
    run = "cd ws; su nobody -c 'spinney run spec --profile sealed --tracer none --record record'"
    explain = "spinney explain ws/record"
    steps = {
        "lay out": lay_out,
        "first": run,
        "change": "echo longer > ws/big/7; chmod 755 ws/big/7",
        "second": run,
        "explain": explain,
        "doctor": "cd ws; su nobody -c 'spinney doctor' | grep -A3 ' files'",
    }
    results = run_in_guest(scratch, steps)
    assert results["first"].stdout == "/execroot/_main\nregular file 2 644\n1092\n", results
    assert results["second"].stdout == "/execroot/_main\nregular file 7 755\n1097\n"
    method, reason, reused = presented(results["explain"].stdout)
    assert (method, reused) == ("cached copies", 299) and "6.16" in reason
    assert "cached copies" in results["doctor"].stdout and "6.16" in results["doctor"].stdout


@pytest.mark.parametrize("more", [0, 300])
def test_a_copy_of_an_input_can_be_written_as_under_links(project, more):
    project.write(dict.fromkeys(["a", *many(more)], "first\n"))
    command = "cp a b && echo second >>b && cat b"
    result = project.run(command, ["a", *many(more)], flags=["--profile=sealed"])
    assert (result.status, result.stdout) == (0, "first\nsecond\n"), result.stderr


@pytest.mark.parametrize("directory", [False, True])
def test_a_link_in_a_source_folder_that_cannot_be_followed_stays_a_link(project, directory):
    project.write({"data/sub/file": ""})
    for name, target in {"dangling": "nowhere", "itself": "itself"}.items():
        project.locate(f"data/sub/{name}").symlink_to(target)
    project.locate("data/sub/up").symlink_to("..")
    inputs = [{"path": "data", "directory": directory}]
    command = "readlink data/sub/{dangling,itself} && cat data/sub/up/sub/file"
    result = project.run(command, inputs, flags=["--profile=sealed"])
    assert (result.status, result.stdout) == (0, "nowhere\nitself\n"), result.stderr


def test_a_folder_with_a_tool_of_ordinary_size_can_be_renamed(project):
    project.write({"tools/maker": "x" * 1_000_000})
    command = 'python3 -Ic \'import os; os.rename("tools", "moved")\' && mknod whiteout c 0 0'
    result = project.run(command, ["tools/maker"], flags=["--profile=sealed"])
    assert result.status == 0, result.stderr
