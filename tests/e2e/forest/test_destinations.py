"""No spec can empty a folder of sources, and a sandbox's path is no longer than Bazel's."""

import pytest
from harness import OUT


def run_in_workspace(project, command, outputs, inputs=()):
    """As for a spec without `execRoot`, whose outputs land among the sources."""
    return project.run(command, inputs, outputs, execRoot=str(project.workspace))


@pytest.mark.parametrize("command", ["true", "false", "rm -rf docs; touch docs"])
@pytest.mark.parametrize(
    "output",
    [
        {"path": "docs", "directory": True},
        {"path": "docs"},
        {"path": "docs/deep", "directory": True, "optional": True},
        {"path": "other", "destination": "./docs/", "directory": True},
    ],
)
def test_an_output_does_not_replace_a_folder_of_sources(project, command, output):
    project.write({"docs/deep/page": "text"})
    result = run_in_workspace(project, command, [output])
    assert result.status == 125 and "may hold sources" in result.stderr
    assert project.locate("docs/deep/page").read_text() == "text"


@pytest.mark.parametrize("source", ["src/a", "./src//a", "{workspace}/src/a"])
def test_an_output_does_not_replace_the_folder_of_an_inputs_source(project, source):
    output = {"path": "src", "directory": True}
    assert run_in_workspace(project, "echo a > src/a", [output]).status == 0
    renamed = {"path": "x", "source": source.format(workspace=project.workspace)}
    result = run_in_workspace(project, "true", [output], [renamed])
    assert result.status == 125 and 'holds the source of the input "x"' in result.stderr
    assert project.locate("src/a").read_text() == "a\n"


@pytest.mark.parametrize("folder", ["out", "bazel-out/bin/out"])
def test_an_earlier_output_is_replaced(unprivileged, folder):
    outputs = [{"path": folder, "directory": True}, {"path": f"{folder}/sub", "directory": True}]
    for name in ("first", "second"):
        command = f"touch {folder}/sub/{name}; chmod 555 {folder}"
        result = run_in_workspace(unprivileged, command, outputs)
        assert result.status == 0, result.stderr
        made = unprivileged.workspace / folder / "sub"
        assert [path.name for path in made.iterdir()] == [name]


@pytest.mark.parametrize(
    "flag", ["--stage=auto", "--keep", "--sandbox-base={base}/spinney/sandbox"]
)
def test_the_execroots_path_is_no_longer_than_under_linux_sandbox(project, flag):
    shortest = f"{project.output_base}/sandbox/linux-sandbox/1/execroot/_main"
    result = project.run("pwd", flags=[flag.format(base=project.output_base)])
    assert result.status == 0 and len(result.stdout.strip()) <= len(shortest)


def test_a_sweep_of_the_users_own_base_takes_nothing_of_theirs(project):
    (project.home / "r0a1b2c").mkdir()
    (project.home / "spinney-run-0123456789abcdef").mkdir()
    assert project.run("touch $OUT", [], [OUT], ["--sandbox-base", project.home]).status == 0
    assert [path.name for path in project.home.iterdir()] == ["r0a1b2c"]
