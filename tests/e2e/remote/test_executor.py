"""Audits and gated builds on real executors, whose workers are not this machine's twin."""

import subprocess
from xml.etree import ElementTree

import pytest
from audited import audit, findings
from harness import SPINNEY, needs_root, own_mounts
from services import Services

from bazel import VERSIONS, Bazel, runners

# The worker has packages and files of its own, and no sight of the workspace.
WORKER = """
mount -t tmpfs none {hidden}
mount -t tmpfs none /opt
mkdir -p /opt/sdk /opt/db/info
echo sdk >/opt/sdk/version
printf 'Package: worker-tools\\nVersion: 9.9\\n' >/opt/db/status
printf '%s\\n' /usr/bin/* /usr/lib/*-linux-gnu/*.so* >/opt/db/info/worker-tools.list
mount --bind /opt/db /var/lib/dpkg
install -o nobody -m 4755 /usr/bin/id /opt/id || :"""

MISTAKES = """
genrule(name = "made", outs = ["made.txt"], cmd = "echo made > $@")
genrule(name = "missing", srcs = ["made.txt"], outs = ["m"], cmd = "cat $< b.txt > $@")
genrule(name = "absent", outs = ["a"], cmd = "([ -e ENABLE ] && echo on || echo off) > $@")
genrule(name = "leak", outs = ["l"], cmd = "pwd > $@")
genrule(name = "lazy", outs = ["never"], cmd = "true")
genrule(name = "sdk", outs = ["v"], cmd = "cat /opt/sdk/version > $@")
genrule(name = "seen", srcs = ["made.txt"], outs = ["seen.txt"],
        cmd = "find . -iname '*spinney*' -o -name made.txt > $@")
genrule(name = "far", outs = ["far.txt"], cmd = "echo far > $@")
genrule(name = "user", srcs = ["far.txt"], outs = ["u"], cmd = "cp $< $@")
genrule(name = "foreign", outs = ["f"], cmd = "touch $@", exec_properties = {"ISA": "riscv64"})
"""

PROBE = """
load(":rules.bzl", "persistent", "probe_test")
probe_test(name = "probe_test")
persistent(name = "persistent", tool = "tool.sh")
genrule(name = "probe", outs = ["p"], cmd = "([ -e ENABLE ] && echo on || echo off) > $@")
genrule(name = "race", outs = ["r"], cmd = "[ -e /opt/sdk ] || sleep 60; [ -e ENABLE ] || touch $@")
genrule(name = "foreign", outs = ["f"], cmd = "touch $@", exec_properties = {"OSFamily": "Darwin"})
genrule(name = "setuid", outs = ["s"], cmd = "/opt/id -un > $@")
genrule(name = "uring", srcs = ["uring.py"], outs = ["u"], cmd = "/usr/bin/python3 $< > $@")
genrule(name = "hopeless", srcs = ["uring.py"], outs = ["h"], cmd = "/usr/bin/python3 $<; false")
genrule(name = "packaged", outs = ["v"], cmd = "cat /opt/sdk/version /usr/local/stray > $@")
"""

NEEDS_IO_URING = """
import ctypes, errno, sys
ctypes.CDLL(None, use_errno=True).syscall(425, 0, 0)
sys.exit(ctypes.get_errno() == errno.ENOSYS)
"""

GATED_RULES = """
def _probe(ctx):
    ctx.actions.write(ctx.outputs.executable, "[ -e ENABLE ]; true", is_executable = True)

def _persistent(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".out")
    ctx.actions.run(
        executable = ctx.file.tool,
        arguments = [ctx.actions.args().add(out).use_param_file("@%s", use_always = True)],
        outputs = [out],
        mnemonic = "Persistent",
        execution_requirements = {"supports-workers": "1"},
    )
    return DefaultInfo(files = depset([out]))

probe_test = rule(_probe, test = True)
persistent = rule(_persistent, attrs = {"tool": attr.label(allow_single_file = True)})
"""


@pytest.fixture(scope="module")
def services(shared_scratch):
    (clients := shared_scratch / "clients").mkdir()
    with Services(shared_scratch, before=own_mounts(WORKER.format(hidden=clients))) as started:
        yield started


def client(shared_scratch, name, **options):
    folder = shared_scratch / "clients" / name
    return Bazel(folder / "ws", folder / "base", **options)


@pytest.fixture(scope="module")
def audited(shared_scratch, services):
    with client(shared_scratch, "audit") as bazel:
        bazel.write({"BUILD": MISTAKES, "b.txt": "b", "ENABLE": ""})
        flags = [
            *services.executor_flags,
            "--remote_download_minimal",
            "--remote_download_regex=.*seen.txt",
        ]
        result = audit(bazel, "build", "-k", *flags, "//:all", flags=["--remote", "--discover"])
        result.root = bazel.output_base.parent
        yield result


def test_an_audit_names_the_mistakes_of_remote_actions(audited):
    assert set(runners(audited)) == {"remote", "remote: its worker's architecture is riscv64"}
    assert findings(audited) == {
        ("//:missing", "missing-input", "b.txt"),
        ("//:absent", "absent-input", "ENABLE"),
        ("//:leak", "leaked-path", "bazel-out/k8-fastbuild/bin/l"),
        ("//:lazy", "missing-output", "bazel-out/k8-fastbuild/bin/never"),
        ("//:sdk", "unowned-host-read", "/opt/sdk/version"),
    }


def test_a_failed_action_is_run_again_here_with_inputs_that_were_left_in_the_cache(audited):
    coverage = audited.report["coverage"]
    assert coverage["rerunActions"] > 0
    assert [action for action in coverage["notRerun"] if action["label"] == "//:missing"] == []


def test_an_experiment_says_that_it_lacks_inputs_that_were_left_in_the_cache(audited):
    [user] = [a for a in audited.report["coverage"]["notRerun"] if a["label"] == "//:user"]
    assert "--remote_download_outputs=all" in user["reason"]


def test_the_host_rows_are_the_workers(audited):
    [inventory] = [found for found in audited.report["inventories"] if found["platform"]]
    versions = {package["name"]: package["version"] for package in inventory["packages"]}
    assert (versions["worker-tools"], versions["/opt/sdk"]) == ("9.9", "")
    assert "bash" not in versions


def test_an_action_for_another_architecture_runs_untraced_and_is_counted(audited):
    coverage = audited.report["coverage"]
    [foreign] = coverage["uncovered"]
    assert (foreign["label"], coverage["elsewhere"], coverage["traced"]) == ("//:foreign", 1, 9)
    assert "riscv64" in foreign["detail"]


def test_the_action_does_not_see_the_program_that_traces_it(audited):
    [seen] = audited.root.glob("**/execroot/*/bazel-out/*/bin/seen.txt")
    assert seen.read_text() == "./bazel-out/k8-fastbuild/bin/made.txt\n"


@pytest.fixture(scope="module")
def gated(shared_scratch):
    lines = subprocess.check_output([SPINNEY, "bazelrc"], text=True)
    with client(shared_scratch, "gate") as bazel:
        bazel.write({"BUILD": PROBE, ".bazelrc": lines + "build --spinney_fail_on=warning\n"})
        tool = '#!/bin/sh\ntouch "$(cat "${1#@}")"\n'
        bazel.write({"rules.bzl": GATED_RULES, "tool.sh": tool, "uring.py": NEEDS_IO_URING})
        yield bazel


def test_the_gate_judges_a_remote_result_against_todays_checkout(services, gated):
    build = ["build", *services.executor_flags, "//:probe"]
    assert runners(result := gated(*build)) == {"remote": 1}
    assert "1 action traced, 0 errors and 0 warnings found\n" in result.stderr

    gated.write({"ENABLE": ""})
    assert "[absent-input]" in gated(*build, status=1).stderr
    gated("clean")
    assert "[absent-input]" in gated(*build, status=1).stderr

    (gated.workspace / "ENABLE").unlink()
    assert runners(gated(*build)) == {"remote cache hit": 1}


@pytest.mark.parametrize(("count", "is_stored"), [(10, True), (1100, False)])
def test_a_warning_is_shown_for_any_action_and_stored_for_a_small_one(
    services, gated, count, is_stored
):
    rule = 'genrule(name = "t%d" % n, srcs = glob(["*.h"]), outs = ["o%d" % n], cmd = "{}")'
    rule = rule.format(f"cat of{count}/0.h /opt/sdk/version > $@")
    headers = {f"of{count}/{number}.h": "" for number in range(count)}
    gated.write(headers | {f"of{count}/BUILD": f"[{rule} for n in range(2)]"})
    records = gated.output_base / "spinney/records"
    before = set(records.glob("*.record"))
    result = gated("build", *services.executor_flags, "--spinney_fail_on=error", f"//of{count}:all")
    assert "2 actions traced, 0 errors and 1 warning found\n" in result.stderr
    assert len(set(records.glob("*.record")) - before) == 2 * is_stored


def test_an_input_beside_the_execroot_is_not_taken_for_the_workers(services, gated):
    (gated.workspace / "ENABLE").unlink(missing_ok=True)
    sibling = "--experimental_sibling_repository_layout"
    result = gated("build", *services.executor_flags, sibling, "//:probe")
    assert "1 action traced, 0 errors and 0 warnings found\n" in result.stderr


def test_an_ungated_build_takes_and_shows_what_a_gated_one_had_traced(services, gated):
    gated.write({"ENABLE": ""})
    executor, instance = services.executor_flags
    gated("build", executor, instance, "//:probe", status=1)
    for service in (executor, executor.replace("executor", "cache")):
        gated("clean")
        result = gated("build", "--spinney_fail_on=", service, instance, "//:probe")
        assert runners(result) == {"remote cache hit": 1}
        assert "[absent-input]" in result.stderr


def test_a_gated_build_without_the_executor_takes_what_was_traced_there(services, gated):
    (gated.workspace / "ENABLE").unlink(missing_ok=True)
    executor, instance = services.executor_flags
    gated("build", executor, instance, "//:probe")
    cache = [executor.replace("executor", "cache"), instance, "--noremote_upload_local_results"]
    gated("clean")
    log = f"--execution_log_json_file={gated.output_base}/log.json"
    assert runners(gated("build", *cache, log, "//:probe")) == {"remote cache hit": 1}

    # It runs here instead if the cache has lost the list of the worker's packages.
    [packages] = gated.output_base.glob("spinney/workers/*")
    services.evict_results_with(packages.name)
    packages.unlink()
    gated("clean")
    assert runners(gated("build", *cache, log, "//:probe")) == {"spinney": 1}

    gated.write({"ENABLE": ""})
    assert "[absent-input]" in gated("build", *cache, "//:probe", status=1).stderr


def test_the_gate_adds_its_failure_to_the_report_of_a_remote_test(services, gated):
    gated.write({"ENABLE": ""})
    flags = [*services.executor_flags, "--remote_download_minimal"]
    gated("test", *flags, "//:probe_test", status=3)
    report = ElementTree.parse(gated.workspace / "bazel-testlogs/probe_test/test.xml")
    assert "ENABLE" in report.find("testsuite[@name='spinney']/testcase/failure").text


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("//:uring", "it fails when it is traced"),
        ("//:persistent", "it may run in a persistent worker there"),
    ],
)
def test_what_tracing_would_break_runs_untraced(services, gated, target, reason):
    build = ["build", *services.executor_flags, "--experimental_remote_mark_tool_inputs", target]
    assert "untraced_rule" in gated(*build, status=1).stderr
    result = gated(*build, "--spinney_fail_on=", "--spinney_remote")
    assert f"{target} is untraced: {reason}" in result.stderr


@needs_root
def test_a_setuid_program_keeps_its_rights_even_where_it_would_succeed_without(services, gated):
    flags = [*services.executor_flags, "--spinney_fail_on="]
    result = gated("build", *flags, "--spinney_remote", "//:setuid")
    assert "//:setuid is untraced: it needs the setuid program /opt/id" in result.stderr
    assert (gated.workspace / "bazel-bin/s").read_text() == "nobody\n"

    gated("clean")
    gated("build", *flags, "//:setuid")  # The cache has the traced result too.
    assert (gated.workspace / "bazel-bin/s").read_text() == "nobody\n"


def test_an_action_that_fails_either_way_keeps_its_trace(services, gated):
    result = gated("build", *services.executor_flags, "//:hopeless", status=1)
    assert "to investigate //:hopeless" in result.stderr and "untraced" not in result.stderr


RPM_WORKER = """
mount -t tmpfs none /var/lib; mount -t tmpfs none /opt; mount -t tmpfs none /usr/local
mkdir /opt/sdk; touch /opt/sdk/version /usr/local/stray
(cat /usr/lib/rpm/macros; echo '%_dbpath /var/lib/rpm') >/opt/macros
mount --bind /opt/macros /usr/lib/rpm/macros
printf '%s\\n' 'Name: sdk' 'Version: 1.2' 'Release: 3' 'Summary: s' 'License: MIT' %description \\
    %install 'install -D /dev/null %{buildroot}/opt/sdk/version' %files /opt/sdk/version >/opt/spec
rpmbuild --quiet -bb --target noarch -D '_topdir /opt/rpm' /opt/spec
rpm -i --justdb --nodeps /opt/rpm/RPMS/*/*.rpm"""


def test_rpm_tells_which_of_a_workers_files_have_an_owner(scratch, gated):
    with Services(scratch, before=own_mounts(RPM_WORKER)) as other:
        result = gated("build", *other.executor_flags, "//:packaged", status=1)
    assert "/usr/local/stray, which no package owns" in result.stderr
    assert "/opt/sdk/version, which" not in result.stderr


def test_an_action_that_falls_back_to_this_machine_is_not_given_the_program(services, gated):
    gated("clean")
    without_instance = services.executor_flags[0]  # justbuild then refuses every upload
    fallback = [
        "--remote_local_fallback",
        "--remote_local_fallback_strategy=sandboxed",
        "--remote_retries=0",
    ]
    result = gated("build", without_instance, *fallback, "--action_env=NEW=1", "//:probe", status=1)
    assert "[absent-input]" in result.stderr and "1 action traced" in result.stderr


def test_the_gate_holds_when_the_remote_branch_of_dynamic_execution_wins(services, gated):
    gated.write({"ENABLE": ""})
    build = [
        "build",
        *services.executor_flags,
        "--internal_spawn_scheduler",
        "--spawn_strategy=dynamic",
        "//:race",
    ]
    assert "[absent-input]" in gated(*build, status=1).stderr
    result = gated(*build, "--spinney_fail_on=", "--spinney_remote")
    assert runners(result) == {"remote cache hit": 1}


def test_the_gate_takes_another_system_only_by_a_rule(services, gated):
    build = ["build", *services.executor_flags, "//:foreign"]
    assert "untraced_rule" in gated(*build, status=1).stderr
    gated.write({"spinney.rules": 'untraced_rule(mnemonic = "Genrule", justification = "macOS")'})
    assert "//:foreign is untraced: its worker's system is Darwin" in gated(*build).stderr
    (gated.workspace / "spinney.rules").unlink()


def test_an_action_runs_untraced_where_the_program_cannot_start(scratch, gated):
    forbidding = own_mounts(f"mount -t tmpfs -o noexec none {scratch}/justbuild")
    with Services(scratch, before=forbidding) as other:
        gated("clean")
        flags = [*other.executor_flags, "--spinney_fail_on=", "--spinney_remote"]
        result = gated("build", *flags, "--remote_retries=0", "//:probe")
    assert runners(result) == {"remote": 1}
    assert "//:probe is untraced: Spinney's program does not run on its worker" in result.stderr


RULES = """
def _copy(ctx):
    out = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(
        outputs = [out],
        arguments = [ctx.actions.args().add(out)],
        command = "[ -e ENABLE ]; echo $1 > $1",
        execution_requirements = {"supports-path-mapping": "1"},
    )
    return DefaultInfo(files = depset([out]))

def _slow(ctx):
    ctx.actions.write(ctx.outputs.executable, "#!/bin/sh\\nexec sleep 60\\n", is_executable = True)

mapped = rule(_copy)
slow_test = rule(_slow, test = True)
"""


def test_buildbox_with_path_mapping_and_a_timeout(shared_scratch, services):
    with client(shared_scratch, "newest", version=VERSIONS[-1]) as bazel:
        targets = 'load(":r.bzl", "mapped", "slow_test")\nmapped(name = "m")\nslow_test(name = "t")'
        bazel.write({"r.bzl": RULES, "BUILD": targets, "ENABLE": ""})
        flags = [f"--remote_executor={services.buildbox_address}", "--test_timeout=1"]
        result = audit(
            bazel, "test", *flags, "--experimental_output_paths=strip", "//:all", flags=["--remote"]
        )
    assert findings(result) == {("//:m", "absent-input", "ENABLE")}
    [untraced] = result.report["coverage"]["uncovered"]
    assert (untraced["label"], untraced["detail"]) == ("//:t", "remote: it timed out")
