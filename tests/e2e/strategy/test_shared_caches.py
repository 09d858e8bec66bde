"""Evidence goes with its result through real servers, to another checkout and another host."""

import re
import shutil
import subprocess

import pytest
from audited import audit, findings
from harness import SPINNEY
from services import Services, unpacked
from varied_workspace import FILES, LOAD

from bazel import VERSIONS, Bazel, runners

GATE = "--spinney_fail_on=error"
LEAK = "cat $(dirname $(realpath $1))/loose.txt > $OUT"
FRAME = b"\x53\x2a\x4d\x18"


def unframed(data):
    """What the first of Spinney's frames among these bytes holds."""
    frame = data[data.index(FRAME) :]
    return subprocess.run(["zstd", "-dc"], input=frame, capture_output=True).stdout


def checkout(root, build, version=VERSIONS[0]):
    bazel = Bazel(root / "ws", root / "base", version)
    rc = subprocess.check_output([SPINNEY, "bazelrc"], text=True)
    files = {"rules.bzl": FILES["rules.bzl"], "BUILD": LOAD + build, ".bazelrc": rc}
    bazel.write(files | {"a.txt": "a", "loose.txt": "1", "worker.py": ""})
    return bazel


def why(bazel, *arguments):
    return subprocess.check_output([SPINNEY, "why", *arguments], cwd=bazel.workspace, text=True)


@pytest.mark.parametrize(
    ("version", "kind"), [(VERSIONS[0], "http_cache_flags"), (VERSIONS[-1], "grpc_cache_flags")]
)
def test_another_checkout_hits_judges_and_explains(scratch, version, kind):
    (scratch / "host.txt").write_text("ci")
    build = f"""
step(name = "leak", srcs = ["a.txt"], cmd = "{LEAK}")
step(name = "host", cmd = "cat {scratch}/host.txt > $OUT")
step(name = "globbed", srcs = glob(["many/*"]), cmd = "touch $OUT")
step(name = "after", srcs = [":host"], cmd = "cp $1 $OUT")
"""
    many = {f"many/{n}": "" for n in range(3000)}
    with Services(scratch) as services:
        cache = getattr(services, kind)
        with checkout(scratch / "ci", build, version) as ci:
            ci.write(many)
            ci("build", "//:all", *cache)
        with checkout(scratch / "laptop", build, version) as laptop:
            laptop.write(many)
            hits = laptop("build", "//:all", *cache)
            assert runners(hits) == {"remote cache hit": 4}
            assert "//:leak read loose.txt" in hits.stderr
            laptop("build", "//:leak", GATE, *cache, status=1)

            laptop("clean")
            shutil.rmtree(laptop.output_base / "spinney/index")
            laptop.write({"loose.txt": "2", "many/notes.txt": ""})
            (scratch / "host.txt").write_text("laptop")
            misses = laptop("build", "//:all", *cache, "--noremote_upload_local_results")
            assert runners(misses) == {"spinney": 4}
            assert f"1 hit lost because this host has another {scratch}/host.txt" in misses.stderr
            said = why(laptop)
    assert "no earlier build" in said
    assert re.search(r"1 action +many/notes.txt was added", said)
    assert re.search(r"1 action +the undeclared loose.txt changed", said)
    assert re.search(rf"2 actions +the undeclared {scratch}/host.txt changed", said)


def test_an_entry_holds_no_secret_and_a_damaged_one_is_a_miss(scratch):
    home = scratch / "home"
    home.mkdir()
    (home / "pin").write_text("madeup-in-a-file")
    build = f'step(name = "s", cmd = "/bin/echo $(cat {home}/pin) >&2; touch $OUT")'
    cache = f"--disk_cache={scratch}/cache"
    with checkout(scratch, build) as bazel:
        bazel.env |= {"HOME": str(home), "OTHER": "madeup-variable"}
        bazel("build", "//:s", cache)
        items = [item for item in scratch.glob("cache/ac/*/*") if FRAME in item.read_bytes()]
        content = b"".join(unframed(item.read_bytes()) for item in items)
        assert b"/bin/echo" in unframed(content)
        assert b"madeup" not in content + unframed(content)

        for item in items:
            item.chmod(0o644)
            whole = item.read_bytes()
            item.write_bytes(whole[:-20] + whole[-20:][::-1])
        bazel("clean")
        shutil.rmtree(bazel.output_base / "spinney/index")
        assert runners(bazel("build", "//:s", cache)) == {"spinney": 1}


def test_a_result_is_found_by_its_inputs_paths_and_contents_in_any_order(scratch):
    def with_inputs(*names):
        rule = f'genrule(name = "s", srcs = {list(names)}, outs = ["out"], cmd = "cat ?.txt > $@")'
        return {"BUILD": rule}

    build = ("build", "//:s", f"--disk_cache={scratch}/cache")
    with checkout(scratch, "") as bazel:
        bazel.write(with_inputs("a.txt", "b.txt") | {"b.txt": "b"})
        bazel(*build)
        bazel.write({"a.txt": "b", "b.txt": "a"})
        assert runners(bazel(*build)) == {"spinney": 1}
        bazel.write(with_inputs("b.txt", "a.txt") | {"a.txt": "a", "b.txt": "b"})
        assert runners(bazel(*build)) == {"disk cache hit": 1}


@pytest.mark.parametrize(
    ("version", "flags"),
    [(VERSIONS[0], ["--experimental_guard_against_concurrent_changes"]), (VERSIONS[-1], [])],
)
def test_an_input_that_changes_during_its_action_keeps_the_result_from_the_cache(
    scratch, version, flags
):
    build = 'step(name = "s", srcs = ["a.txt"], cmd = "echo new > $1; cat $1 > $OUT")'
    command = ("build", "//:s", f"--disk_cache={scratch}/cache", *flags)
    with checkout(scratch, build, version) as bazel:
        command += (f"--sandbox_writable_path={bazel.workspace}",)
        assert "a.txt changed while an action ran" in bazel(*command).stderr
        assert not list(scratch.glob("cache/ac/*/*"))


def test_a_cached_audit_runs_what_changed_and_reports_on_all(scratch):
    build = f"""
step(name = "leak", srcs = ["a.txt"], cmd = "{LEAK}")
step(name = "probe", cmd = "[ -e ENABLE ] || touch $OUT")
step(name = "edited", srcs = ["b.txt"], cmd = "cp $1 $OUT")
"""
    results = []
    for name, files in [("first", {"b.txt": "1"}), ("second", {"b.txt": "2", "ENABLE": ""})]:
        bazel = checkout(scratch / name, build)
        bazel.write(files)
        command = ("build", "//:all", f"--disk_cache={scratch}/cache")
        results.append(audit(bazel, *command, flags=["--cached"]))
    assert runners(results[1]) == {"disk cache hit": 2, "spinney": 1}
    assert results[1].report["coverage"]["traced"] == 3
    assert findings(results[0]) == {("//:leak", "undeclared-read", "loose.txt")}
    assert findings(results[1]) == findings(results[0]) | {("//:probe", "absent-input", "ENABLE")}


def test_two_distributions_share_all_but_what_their_own_compilers_make(scratch):
    """The second host has Debian 13's /usr and /etc/ld.so.cache."""
    other = unpacked(
        "trixie", "bash", "coreutils", "grep", "sed", "findutils", "dash", "gcc", "mawk"
    )
    compiler = unpacked("bookworm", "tcc") / "usr/bin/tcc"
    build = """
step(name = "script", srcs = ["a.txt"], cmd = "sed s/a/b/ $1 | grep b | sort > $OUT")
step(name = "declared", srcs = ["tcc", "a.c"], cmd = "./tcc -nostdinc -c a.c -o $OUT")
step(name = "hosts", srcs = ["a.c"], cmd = "gcc -c a.c -o $OUT")
"""
    flags = ("build", "//:all", f"--disk_cache={scratch}/cache")
    with checkout(scratch, build) as bazel:
        bazel.write({"a.c": "int a;"})
        shutil.copy(compiler, bazel.workspace)
        bazel(*flags)
        bazel("clean", "--expunge")
        root = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", other / "usr", "/usr"]
        root += ["--ro-bind", "/dev/null", "/etc/ld.so.cache"]
        bazel.argv = [*root, *bazel.argv, "--batch"]
        result = bazel(*flags)
    assert runners(result) == {"disk cache hit": 2, "spinney": 1}
    assert "1 hit lost because this host has another /usr/bin/gcc" in result.stderr
