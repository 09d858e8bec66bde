"""One verdict for one action, whoever asks; and findings that need a server or a mount."""

import json
import os
import re
import socket
import subprocess

import pytest
from harness import FAIL_ON_MET, OUT, SPINNEY, needs_root, own_mounts

from bazel import Bazel


def rules_in_report(project, records, *flags):
    report = project.root / "stored.json"
    project.spinney("report", records, "--json", report, *flags)
    findings = json.loads(report.read_text()).get("findings", [])
    return {f["rule"] for f in findings if f["level"] != "note"}


@pytest.mark.parametrize("rule", ["unowned-host-read", "host-library"])
def test_the_host_rules_give_one_verdict(project, rule):
    (project.root / "sdk.txt").touch()
    project.write({"z.c": "#include <zlib.h>\n"})
    command = "gcc -fsyntax-only z.c" if rule == "host-library" else f"cat {project.root}/sdk.txt"
    spec = project.spec(command, ["z.c"])
    records = project.root / "records"
    for flags in ([], ["--json", project.root / "run.json"], ["--records", records]):
        result = project.spinney("run", spec, "--fail-on=warning", *flags)
        assert (result.status, f"[{rule}]" in result.stderr) == (FAIL_ON_MET, True)
    assert rule in project.spinney("explain", "//pkg:case", "--records", records).stdout
    assert rules_in_report(project, records) == {rule}


def test_a_clean_action_never_opens_the_package_database(project):
    database = project.root / "dpkg"
    database.mkdir()
    os.mkfifo(database / "status")  # opening it would block
    project.write({"a.cc": "#include <iostream>\n#include <cmath>\nint main() {}\n", "a.py": ""})
    spec = project.spec("g++ a.cc -lm -pthread -o $OUT; python3 a.py", ["a.cc", "a.py"], [OUT])
    flags = ["--fail-on=warning", "--record", project.root / "record"]
    result = project.spinney("run", spec, *flags, env={"DPKG_ADMINDIR": str(database)}, patience=60)
    assert (result.status, result.stderr) == (0, "")


@needs_root
def test_a_file_that_was_put_among_the_systems_own_is_unowned(project):
    before = own_mounts("mount -t tmpfs none /usr/games; echo > /usr/games/mine")
    spec = project.spec("cat /usr/games/mine")
    result = project.spinney("run", spec, before=before)
    assert "/usr/games/mine, which no package owns" in result.stderr


def test_knowledge_and_toolchain_roots_apply_to_stored_records(project):
    project.write({"~/sdk/bin/tool": "#!/bin/sh\n", "tuning.txt": ""})
    records = project.root / "records"
    project.run("~/sdk/bin/tool; test -e tuning.txt; true", flags=["--records", records])
    assert rules_in_report(project, records) == {"home-read", "absent-input"}

    policy = project.root / "later.rules"
    policy.write_text(
        'profile(name = "bazel", toolchain_roots = ["~/sdk"])\n'
        'tool(name = "shell", harmless_probes = ["tuning.*"])\n'
    )
    assert rules_in_report(project, records, "--policy", policy) == set()


@pytest.mark.parametrize("tracer", ["auto", "seccomp"])
@pytest.mark.parametrize("own_port", ["0", "taken"])
def test_binding_a_port_does_not_excuse_the_hosts_others(project, tracer, own_port):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        project.write(
            {
                "net.py": "import contextlib, socket\n"
                "own = socket.socket()\n"
                "with contextlib.suppress(OSError):\n"
                f"    own.bind(('127.0.0.1', {port if own_port == 'taken' else 0}))\n"
                f"socket.create_connection(('127.0.0.1', {port}))\n"
            }
        )
        result = project.run("python3 net.py", ["net.py"], flags=["--tracer", tracer])
    expected = {("network-access", f"127.0.0.1:{port}")}
    if own_port == "taken":
        expected.add(("shared-state", f"127.0.0.1:{port}"))
    assert result.findings() == expected


def test_a_fixed_port_is_shared_only_on_the_hosts_network(project):
    # A socket that does not listen keeps the port from other tests, and lets the action bind it.
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        command = f"python3 -c 'import socket; socket.create_server((\"127.0.0.1\", {port}))'"
        result = project.run(command)
    assert (result.status, result.findings()) == (0, {("shared-state", f"127.0.0.1:{port}")})
    assert not project.run(command, executionInfo={"block-network": ""}).findings()


# For each target: its command, and the errors and warnings that it must get.
TARGETS = {
    "clean": ("cat $<", set()),
    "escapes": ("cat $$(dirname $$(realpath $<))/secret.txt", {("error", "undeclared-read")}),
    "probes": ("{ test -e p/secret.txt || true; }", {("warning", "absent-input")}),
    "unowned": ("cat {kit}", {("warning", "unowned-host-read")}),
    "library": ("gcc -E -include zlib.h -x c /dev/null", {("warning", "host-library")}),
    "leaks": ("pwd", {("warning", "leaked-path")}),
    "fails": ("cat p/secret.txt", {("error", "missing-input")}),
}


def test_the_strategy_gives_the_verdict_that_explain_and_a_report_give(scratch):
    kit, records, report = scratch / "kit.txt", scratch / "records", scratch / "report.json"
    kit.touch()
    build = "".join(
        f'genrule(name = "{name}", srcs = ["in.txt"], outs = ["{name}.out"],'
        f' cmd = "{command.replace("{kit}", str(kit))} > $@")\n'
        for name, (command, _) in TARGETS.items()
    )
    expected = {(name, *finding) for name, (_, found) in TARGETS.items() for finding in found}

    def headlines(text):
        found = re.findall(r"^(error|warning): .*?//p:(\w+) .*  \[([a-z-]+)\]$", text, re.M | re.I)
        return {(name, level.lower(), rule) for level, name, rule in found}

    def spinney(*arguments):
        command = [SPINNEY, *arguments]
        return subprocess.run(command, cwd=bazel.workspace, capture_output=True, text=True).stdout

    with Bazel(scratch / "ws", scratch / "base") as bazel:
        bazel.write({"p/BUILD": build, "p/in.txt": "", "p/secret.txt": ""})
        bazel.write({".bazelrc": spinney("bazelrc")})
        command = ["build", "-k", "//p:all", "--spinney_fail_on=warning"]
        plain = bazel(*command, status=1)
        (bazel.workspace / "p/in.txt").write_text("changed")
        recorded = bazel(*command, f"--spinney_records={records}", status=1)

    without_levels = {(name, rule) for name, _, rule in expected}
    for result in (plain, recorded):  # Bazel shows whatever fails the gate as an error.
        assert {(name, rule) for name, _, rule in headlines(result.stderr)} == without_levels
    explained = [spinney("explain", f"//p:{name}", "--records", records) for name in TARGETS]
    assert headlines("".join(explained)) == expected
    spinney("report", records, "--json", report)
    findings = [f for f in json.loads(report.read_text())["findings"] if f["level"] != "note"]
    assert {(f["label"].removeprefix("//p:"), f["level"], f["rule"]) for f in findings} == expected
