"""What the strategy does with findings in Bazel 7, 8 and 9: the console, records and the gate."""

import re
from xml.etree import ElementTree

from package import ESCAPE, SIBLINGS, records

from bazel import runners


def test_findings_reach_the_console_also_from_a_cache(package, scratch):
    package.write(SIBLINGS)
    package.declare("step", leak={"cmd": f"echo said; {ESCAPE} > $OUT", "srcs": ["a.txt"]})
    cache = f"--disk_cache={scratch}"
    finding = f"//{package.name}:leak read {package.name}/sécret.txt"

    refused = package.build(cache, "--spinney_fail_on=error", status=1)
    assert f"ERROR: {finding}" in refused.stderr
    assert "--spinney_fail_on" in refused.stderr

    ran = package.build(cache)
    assert runners(ran) == {"spinney": 1}
    assert f"WARNING: {finding}" in ran.stderr
    assert re.search(r"\n  fix +buildozer", ran.stderr)

    (package.bin / "leak.out").unlink()
    cached = package.build(cache)
    assert runners(cached) == {"disk cache hit": 1}
    assert "said" in cached.stdout + cached.stderr
    assert cached.stderr.count(f"WARNING: {finding}") == 1
    assert package.output("leak") == "hidden"


def test_findings_stay_out_of_the_test_log(package):
    package.write(SIBLINGS)
    script = f"set -- ../renamed.txt; {ESCAPE}"
    package.declare("script_test", t={"cmd": script, "data": ["a.txt"]})
    assert "[undeclared-read]" in package.bazel("test", package.all).stderr
    log = (package.logs / "t/test.log").read_text()
    assert log.endswith("hidden\n")
    assert "undeclared" not in log


def test_a_failure_keeps_its_record_until_it_is_mended(package):
    folder = package.bazel.output_base / "spinney/records"
    before = records(folder)
    package.declare("step", bad="echo oops >&2; exit 7", good="touch $OUT")
    failed = package.build("--keep_going", status=1)
    assert "(Exit 7)" in failed.stderr
    assert "oops" in failed.stderr
    (record,) = set(records(folder)) - set(before)
    assert f"spinney explain {record}" in failed.stderr

    package.declare("step", bad="touch $OUT")
    package.build()
    assert records(folder) == before


def test_a_failure_without_a_finding_does_not_let_a_cached_finding_through(package, scratch):
    package.write(SIBLINGS)
    command = f"[ ! -e {scratch}/fail ] || exit 1; {ESCAPE} > $OUT"
    package.declare("step", leak={"cmd": command, "srcs": ["a.txt"]})
    gate = ("--spinney_fail_on=error", f"--disk_cache={scratch}/cache")
    package.build(gate[1])
    (scratch / "fail").touch()
    assert "0 errors" in package.build(*gate, status=1).stderr
    (scratch / "fail").unlink()
    assert "1 error and" in package.build(*gate, status=1).stderr


def test_a_finding_fails_every_gated_build_until_it_is_mended(package, scratch):
    package.write(SIBLINGS)
    leak = {"cmd": f"{ESCAPE} > $OUT", "srcs": ["a.txt"]}
    package.declare("step", leak=leak, fine="touch $OUT")
    gate = ("--spinney_fail_on=error", f"--disk_cache={scratch}")
    package.build(gate[1])

    assert runners(package.bazel("build", f"//{package.name}:fine", *gate)) == {}
    for _ in range(2):  # first it is up to date, and then it is in the cache
        refused = package.build(*gate, status=1)
        assert f"ERROR: //{package.name}:leak read" in refused.stderr
        assert "spinney: 1 action traced, 1 error and 0 warnings found" in refused.stderr

    package.declare("step", leak=leak | {"srcs": list(SIBLINGS)}, fine="touch $OUT")
    assert runners(package.build(*gate)) == {"spinney": 1}
    assert runners(package.build(*gate)) == {}


def test_the_baseline_accepts_only_what_it_lists(package, scratch):
    package.write(SIBLINGS)
    leak = {"cmd": f"{ESCAPE} > $OUT", "srcs": ["a.txt"]}
    entry = f"//{package.name}:old Step undeclared-read {package.name}/sécret.txt"
    (scratch / "baseline").write_text(entry + "\n")
    gate = ("--spinney_fail_on=error", f"--spinney_baseline={scratch}/baseline")

    package.declare("step", old=leak)
    accepted = package.build(*gate)
    assert "undeclared-read" not in accepted.stderr
    assert "0 warnings found, 1 accepted by the baseline" in accepted.stderr
    assert runners(package.build(*gate)) == {}

    package.declare("step", old=leak, new=leak)
    assert f"ERROR: //{package.name}:new read" in package.build(*gate, status=1).stderr
    (scratch / "baseline").write_text(entry + " expires=2001-01-01\n")
    package.bazel("build", f"//{package.name}:old", *gate, status=1)
    (scratch / "baseline").write_text("two words\n")
    assert "baseline:1:" in package.build(*gate, status=2).stderr


def test_a_cause_is_shown_once_however_many_actions_share_it(package):
    package.write(SIBLINGS)
    leak = {"cmd": f"{ESCAPE} > $OUT", "srcs": ["a.txt"]}
    package.declare("step", a=leak, b=leak, c=leak)
    result = package.build()
    assert result.stderr.count("[undeclared-read]") == 1
    assert "ERROR" not in result.stderr
    assert "spinney: 3 actions traced, 1 error and 0 warnings found" in result.stderr


def test_a_test_that_a_finding_fails_says_so_in_its_xml(package):
    package.write(SIBLINGS)
    script = f"set -- ../renamed.txt; {ESCAPE}"
    own = '; echo \'<testsuite name="own"><testcase name="ok"/></testsuite>\' > $XML_OUTPUT_FILE'
    data = {"data": ["a.txt"]}
    package.declare("script_test", silent=data | {"cmd": script}, own=data | {"cmd": script + own})
    package.bazel("test", package.all)
    package.bazel("test", package.all, "--spinney_fail_on=error", status=3)
    for name, cases in {"silent": ["findings"], "own": ["ok", "findings"]}.items():
        report = ElementTree.parse(package.logs / name / "test.xml")
        assert [case.get("name") for case in report.iter("testcase")] == cases
        assert "sécret.txt, which is not an input" in report.find(".//failure").get("message")


def test_an_action_with_an_error_and_a_gap_keeps_its_record(package):
    folder = package.bazel.output_base / "spinney/records"
    before = records(folder)
    package.write(SIBLINGS)
    deep = "for _ in $(seq 25); do mkdir $name; cd -P $name; done; touch deep"
    command = f"{ESCAPE} > $OUT; name={'n' * 200}; {deep}"
    package.declare("step", both={"cmd": command, "srcs": ["a.txt"]})
    assert "[cut-path]" in package.build().stderr
    assert len(records(folder)) == len(before) + 1
