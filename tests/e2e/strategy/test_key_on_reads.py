"""--spinney_key_on_reads skips what never used the input that changed, and nothing doubtful."""

import re
import subprocess

import pytest
from harness import SPINNEY

from bazel import VERSIONS

FLAG = "--spinney_key_on_reads=TestRunner"

pytestmark = pytest.mark.parametrize("bazel", VERSIONS[::2], indirect=True)


def declare(package, **commands):
    package.write({name: "1\n" for name in "abc"})
    data = ["a", "b", "c"]
    tests = {
        name: {"data": data} | ({"cmd": test} if isinstance(test, str) else test)
        for name, test in commands.items()
    }
    for test in tests.values():
        test["cmd"] = f"cd {package.name}; {test['cmd']}"
    package.declare("script_test", **tests)


def skipped(package, *flags):
    result = package.bazel("test", package.all, FLAG, *flags, status=None)
    return set(re.findall(r":(\w+) +\(cached\) PASSED", result.stdout)), result.stderr


def why(package, name):
    command = [SPINNEY, "why", f"//{package.name}:{name}"]
    return subprocess.check_output(command, cwd=package.bazel.workspace, text=True)


def test_only_a_test_that_used_the_change_runs_although_there_is_no_cache(package):
    declare(package, reads="cat b", asks="stat -L c", idle="true")
    assert skipped(package)[0] == set()

    package.write({"b": "2\n"})
    names, said = skipped(package)
    assert names == {"asks", "idle"}
    assert re.search(r"\d+ runs and [\d.]+ s saved by the key on reads", said)
    assert f"was skipped, since it never reads what changed:\n  {package.name}/b changed" in why(
        package, "idle"
    )
    package.write({"c": "22\n"})
    assert skipped(package)[0] == {"reads", "idle"}


def test_why_blames_only_what_a_test_reads(package):
    declare(package, reads="cat b", fails="false")
    skipped(package)
    package.write({"a": "2\n", "b": "2\n"})
    skipped(package)
    assert set(re.findall(r"/(\w) changed", why(package, "reads"))) == {"b"}
    assert "because\n  it failed the last time\n" in why(package, "fails")


def test_a_doubt_keeps_bazels_full_key(package):
    declare(
        package,
        connects="(: < /dev/tcp/127.0.0.1/1) || true",
        outside={"cmd": "true", "tags": ["external"]},
        loose={"cmd": "true", "tags": ["no-sandbox"]},
        sure="true",
    )
    skipped(package)
    package.write({"b": "2\n"})
    assert skipped(package)[0] == {"sure"}
    assert "keeps Bazel's full key, since it talks to something outside" in why(package, "connects")


def test_a_skipped_result_never_gets_bazels_own_key(package, scratch):
    declare(package, idle="true")
    cache = f"--disk_cache={scratch}"
    skipped(package, cache)
    package.write({"b": "2\n"})
    assert skipped(package, cache)[0] == {"idle"}
    (package.logs / "idle/test.log").unlink()
    assert skipped(package, cache, "--nospinney")[0] == set()
