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
        blobs = scratch.glob("cache/cas/*/*")
        (entry,) = [blob for blob in blobs if blob.read_bytes()[8:16] == b"spinneyE"]
        content = subprocess.check_output(["zstd", "-dc", entry])
        record = content[content.index(b"\x53\x2a\x4d\x18") :]
        record = subprocess.run(["zstd", "-dc"], input=record, capture_output=True).stdout
        assert b"/bin/echo" in record
        assert b"madeup" not in content + record

        entry.chmod(0o644)
        entry.write_bytes(entry.read_bytes()[::-1])
        bazel("clean")
        shutil.rmtree(bazel.output_base / "spinney/index")
        assert runners(bazel("build", "//:s", cache)) == {"spinney": 1}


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
