"""Experiments that settle a cause: settings that a search found, and the user's variables."""

import json

import pytest
from harness import OUT

# Looks for its settings upwards from its own real place, as Node and git do.
SEARCH = """#!/bin/bash
folder=$(dirname "$(realpath "$0")")
until [ -e "$folder/package.json" ] || [ "$folder" = / ]; do folder=$(dirname "$folder"); done
settings=$(cat "$folder/package.json")
"""


@pytest.mark.parametrize(
    ("use", "level", "proof"),
    [
        ("echo fixed", "warning", "same"),
        ('echo "$settings"', "error", "differs"),
        ('[ "$settings" ]', "error", "fails"),
    ],
)
def test_settings_that_a_search_found_are_an_error_if_they_matter(project, use, level, proof):
    project.write({"tool/run": SEARCH + use, "package.json": "{}"})
    result = project.run("tool/run >$OUT", ["tool/run"], [OUT], ["--verify"])
    (finding,) = (f for f in result.report["findings"] if f["rule"] == "config-discovery")
    assert (finding["path"], finding["level"], finding["proof"]) == ("package.json", level, proof)


def replay(project, command, users, **fields):
    """Records a command that fails, and gives the findings of a replay among `users` variables."""
    record, report = project.root / "record", project.root / "replayed.json"
    env = {"PATH": "/usr/bin:/bin"}
    assert project.run(command, flags=["--record", record], env=env, **fields).status != 0
    noise = {f"NOISE_{i}": "secret-value" for i in range(20)}
    stored = project.root / "replayed"
    result = project.spinney(
        "replay", record, "--json", report, "--record", stored, env=noise | users
    )
    shown = project.spinney("explain", stored, "--show-env").stdout
    assert "secret-value" not in result.stderr + report.read_text() + shown
    findings = json.loads(report.read_text())["findings"]
    return {(f["rule"], f["path"]): f["fix"] for f in findings if f["level"] != "note"}


def test_a_program_on_the_users_path_is_not_called_absent(project):
    project.write({"~/sdk/maker": "#!/bin/sh\n"})
    findings = replay(project, "maker", {"PATH": f"{project.home}/sdk:/usr/bin:/bin"})
    assert list(findings) == [("missing-variable", "PATH")]
    assert findings["missing-variable", "PATH"].endswith("--action_env=PATH")


def test_variables_that_are_needed_together_are_all_named(project):
    users = {"TEAM_A": "secret-value", "TEAM_B": "secret-value"}
    findings = replay(project, '[ "$TEAM_A" ] && [ "$TEAM_B" ]', users, mnemonic="TestRunner")
    assert set(findings) == {("missing-variable", "TEAM_A"), ("missing-variable", "TEAM_B")}
    assert 'env_inherit = ["TEAM_A"]' in findings["missing-variable", "TEAM_A"]


def test_a_fixed_value_is_advised_where_it_serves_and_home_stays_unchanged(project):
    findings = replay(project, 'set -u; mkdir "$HOME/.cache"', {})
    assert findings["missing-variable", "HOME"].endswith("--action_env=HOME=/tmp")
    assert list(project.home.iterdir()) == []


def test_a_failure_that_no_variable_cures_is_blamed_on_none(project):
    assert replay(project, "exit 1", {}) == {}


def test_a_replay_that_is_stopped_is_not_run_again(project):
    assert replay(project, '[ "$TEAM" ] || kill -TERM $$', {"TEAM": "secret-value"}) == {}
