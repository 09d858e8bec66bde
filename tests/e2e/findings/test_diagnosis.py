"""What `spinney run` says beyond its rules: --discover, the host, unused inputs, colour."""

import subprocess

import pytest
from harness import OUT

RUNFILES = "bazel-out/bin/t.runfiles"


def read(*paths):
    return {("undeclared-read", path) for path in paths}


@pytest.mark.parametrize("flags", [[], ["--stage=copy"], ["--profile=hermetic"]])
def test_discover_finds_every_missing_input_in_one_run(project, flags):
    missing = ["data/b", "other/deep/c", "external/dep/d", "bazel-out/bin/gen/e"]
    project.write(dict.fromkeys(["data/a", "data/idle", *missing], ""))
    command = "set -e; " + "".join(f"cat {path}; " for path in ["data/a", *missing]) + "echo >$OUT"

    first = project.run(command, ["data/a"], [OUT], flags)
    assert (first.status, first.findings()) == (1, {("missing-input", "data/b")})
    result = project.run(command, ["data/a"], [OUT], [*flags, "--discover"])
    assert (result.status, result.findings()) == (0, read(*missing)), result.stderr
    assert not project.locate(OUT).exists()


def test_discover_fills_runfiles(project):
    project.write(dict.fromkeys(["data/a", "data/b", "external/dep/d", "bazel-out/bin/data/e"], ""))
    result = project.run(
        f"cd {RUNFILES}/_main && cat data/a data/b data/e ../dep/d",
        [{"path": f"{RUNFILES}/_main/data/a", "source": "data/a"}],
        flags=["--discover"],
    )
    assert result.findings() == read("data/b", "bazel-out/bin/data/e", "external/dep/d")


def test_discover_leaves_sources_alone_and_makes_way_for_scratch_files(project):
    project.write({"config.h": "source", "lib/old": "source", "lib/needed": ""})
    result = project.run(
        "set -e; echo new > config.h; mkdir -p lib; echo new > lib/old; cat config.h lib/needed",
        flags=["--discover"],
    )
    assert (result.status, result.findings()) == (0, read("lib/needed")), result.stderr
    assert {project.locate(name).read_text() for name in ("config.h", "lib/old")} == {"source"}


def test_json_names_host_packages_and_unused_inputs(project):
    project.write({"a": "", "b": ""})
    result = project.run("cat a", ["a", "b"])
    assert (result.report["verdict"], result.stderr) == ("clean", "")
    assert result.report["unusedInputs"] == ["b"]
    version = subprocess.check_output(["dpkg-query", "-Wf", "${Version}", "coreutils"], text=True)
    assert any(f"coreutils {version}" in f["message"] for f in result.report["findings"])


def test_an_unowned_host_file_warns_unless_it_is_a_toolchain_or_an_input(project):
    tool = project.root / "sdk/tool"
    tool.parent.mkdir()
    tool.touch()
    assert project.run(f"cat {tool}").findings() == {("unowned-host-read", str(tool))}
    assert not project.run(f"cat {tool}", flags=["--toolchain-root", tool.parent]).findings()
    assert not project.run(f"cat {tool}", [{"path": "t", "source": str(tool)}]).findings()


def test_rpm_names_the_owner_where_there_is_no_dpkg(project):
    tool = project.root / "sdk/tool"
    tool.parent.mkdir()
    tool.touch()
    project.write(
        {
            "~/.rpmmacros": f"%_dbpath {project.root}/rpmdb\n%_topdir {project.root}/rpm\n",
            "sdk.spec": "Name: sdk\nVersion: 1.2\nRelease: 3\nSummary: s\nLicense: MIT\n"
            "BuildArch: noarch\n%description\n"
            f"%install\ninstall -D {tool} %{{buildroot}}{tool}\n%files\n{tool}\n",
        }
    )
    script = "rpmbuild --quiet -bb sdk.spec && rpm -i --justdb --nodeps ../rpm/RPMS/noarch/*.rpm"
    subprocess.run(["sh", "-c", script], cwd=project.workspace, env=project.env, check=True)
    project.env["DPKG_ADMINDIR"] = str(project.home)
    messages = [f["message"] for f in project.run(f"cat {tool}").report["findings"]]
    assert "//pkg:case used the host's sdk 1.2-3" in messages


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_it_wants_none(project, env, coloured):
    spec = project.spec("true", outputs=[OUT])
    shown = project.spinney_on_terminal("run", spec, env={"TERM": "xterm"} | env).stderr
    assert "missing-output" in shown
    assert ("\033[" in shown) == coloured


@pytest.mark.parametrize(("label", "level"), [("@sdk//:tool", "note"), ("//pkg:tool", "warning")])
def test_a_repository_that_lists_its_own_folder_gets_only_a_note(project, label, level):
    project.write({"external/sdk/src/a": "", "external/sdk/src/b": ""})
    command = "ls $(dirname $(realpath external/sdk/src/a))"
    result = project.run(command, ["external/sdk/src/a"], label=label)
    assert ("source-listing", "external/sdk/src") in result.findings(level)
