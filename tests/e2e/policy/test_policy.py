"""Policy files: their rules, their layers, and the system's requirements."""

import json
import os
import pwd
import re

import pytest
from harness import own_mounts

USER = "~/.config/spinney/spinney.rules"
RULES = """\
profile(name = "cache", extends = "workspace-write", writable = ["~/.cache"])
prefix_rule(pattern = ["touch"], profile = "cache")
prefix_rule(pattern = ["rm"], decision = "prompt")
prefix_rule(pattern = ["rm", ["-r", "-rf"]], decision = "forbidden", justification = "Too much.")
prefix_rule(pattern = ["mkdir"])
"""


@pytest.fixture
def ruled(project):
    project.write({"spinney.rules": RULES, "~/.cache/keep": "", "victim": ""})
    return project


def settings(project, *flags, **options):
    """From each setting's name to all of its entries, as `policy show` gives them."""
    result = project.spinney("policy", "show", "--json", "-", *flags, **options)
    assert result.status == 0, result.stderr
    found = {}
    for setting in json.loads(result.stdout)["settings"]:
        found.setdefault(setting["name"], []).append(setting)
    return found


def test_check_prints_each_matching_rule_and_runs_nothing(ruled):
    result = ruled.spinney("policy", "check", "--", "sh", "-c", "touch new; rm -rf victim")
    ruling = json.loads(result.stdout)
    assert (result.status, ruling["decision"], ruling["profile"]) == (
        0,
        "forbidden",
        "workspace-write",
    )
    file = str(ruled.workspace / "spinney.rules")
    assert [(r["file"], r["line"]) for r in ruling["matchedRules"]] == [
        (file, 2),
        (file, 3),
        (file, 4),
    ]
    assert not (ruled.workspace / "new").exists()
    opaque = ruled.spinney("policy", "check", "--", "sh", "-c", "$X")
    assert "could not apply" in json.loads(opaque.stdout)["notes"][0]


def test_a_forbidden_part_keeps_the_whole_script_from_running(ruled):
    script = "mkdir new && rm -r victim"
    for result in (ruled.spinney("exec", "--", "bash", "-lc", script), ruled.run(script)):
        assert result.status == 125
        assert re.search(r"`rm -r` is forbidden .*spinney.rules:4: Too much.", result.stderr)
    assert not (ruled.workspace / "new").exists()


@pytest.mark.parametrize(
    ("answer", "status"), [("y\n", 0), ("n\n", 125), ("\n", 125), ("\x04", 125)]
)
def test_prompt_asks_on_a_terminal(ruled, answer, status):
    result = ruled.spinney_on_terminal("exec", "--", "rm", "victim", typed=answer)
    assert "[y/N]" in result.stderr
    assert "spinney.rules:3" in result.stderr
    assert result.status == status
    assert (ruled.workspace / "victim").exists() == (status != 0)


def test_prompt_refuses_without_a_terminal(ruled):
    result = ruled.spinney("exec", "--", "rm", "victim")
    assert result.status == 125
    assert "no terminal" in result.stderr


def test_only_a_named_profile_changes_the_sandbox(ruled):
    new = ruled.home / ".cache/new"
    assert ruled.spinney("exec", "--", "mkdir", new).status == 1
    mixed = ruled.spinney("exec", "--", "sh", "-c", f"true && touch {new}")
    assert mixed.status == 1
    assert "was not applied: the part `true`" in mixed.stderr
    flagged = ruled.spinney("exec", "--profile", "read-only", "--", "touch", new)
    assert flagged.status == 1
    assert "was not applied: --profile" in flagged.stderr
    assert ruled.spinney("exec", "--", "sh", "-c", f"touch a && touch {new}").status == 0
    assert ruled.spinney("exec", "--", "touch", ruled.home / "new").status == 1


@pytest.mark.parametrize("tracer", ["auto", "seccomp"])
def test_a_program_beyond_its_rule_is_reported_from_the_trace(ruled, tracer):
    result = ruled.spinney(
        "exec", "--tracer", tracer, "--", "sh", "-c", "touch $HOME/.cache/new; mkdir a"
    )
    assert "spinney.rules:2) could not apply" in result.stderr
    assert "warning: the command ran `touch` where its prefix rule could not apply" in result.stderr
    assert "note: the command ran `mkdir`" in result.stderr

    ruled.write({"pkg/clean.sh": "#!/bin/sh\nrm -rf absent"})
    action = ruled.run("pkg/clean.sh", ["pkg/clean.sh"], flags=["--tracer", tracer])
    assert action.findings("error") == {("prefix-rule", "/usr/bin/rm")}
    assert ruled.run("mkdir a && touch a/b").findings() == set()


@pytest.mark.parametrize(
    ("narrowing", "applies"),
    [
        ("", True),
        ('label = "//pkg/..."', True),
        ('label = "//pkg2/..."', False),
        ('mnemonic = "Genrule"', True),
        ('mnemonic = "Javac"', False),
        ('program = "cat"', True),
        ('program = "tac"', False),
        ('rule = "home-read"', True),
        ('rule = "undeclared-read"', False),
        ('exclude = "~/a/x"', False),
    ],
)
def test_a_path_rule_allows_only_what_it_is_narrowed_to(project, narrowing, applies):
    rule = f'path_rule(glob = "~/a/**", justification = "Known.", {narrowing})'
    project.write({"spinney.rules": rule, "~/a/x": "", "~/a2/x": ""})
    result = project.run("cat ~/a/x ~/a2/x")
    assert (("home-read", "~/a/x") in result.findings("note")) == applies
    assert ("home-read", "~/a2/x") in result.findings("error")


def test_a_rule_for_one_program_excuses_no_other(project):
    project.write({"spinney.rules": 'path_rule(glob = "~/x", program = "cat")', "~/x": ""})
    assert project.run("cat ~/x; tac ~/x").findings() == {("home-read", "~/x")}


def test_path_rules_warn_of_and_forbid_host_files_and_the_strictest_wins(project):
    rules = """
path_rule(glob = "/usr/bin/tac", decision = "forbidden", justification = "Not on the workers.")
path_rule(glob = "/usr/bin/*")
path_rule(glob = "/usr/bin/t[er]*", decision = "warn")
path_rule(glob = "/usr/bin/seq", decision = "warn", rule = "host-dependency")"""
    project.write({"spinney.rules": rules})
    result = project.run("seq 1 | tac | tee | cat", flags=["--fail-on", "error"])
    assert result.status == 123
    assert result.findings("error") == {("path-rule", "/usr/bin/tac")}
    assert result.findings("warning") == {
        ("path-rule", "/usr/bin/tee"),
        ("host-dependency", "/usr/bin/seq"),
    }
    assert "spinney.rules:2 forbids this: Not on the workers." in result.stderr


@pytest.mark.parametrize("file", ["spinney.rules", USER])
def test_nothing_runs_after_a_mistake(project, file):
    project.write({file: "\n  prefix_rule(patern = [])"})
    result = project.spinney("exec", "--", "touch", "new")
    assert result.status == 125
    assert (
        f'{project.locate(file)}:2:15: unknown argument "patern"; did you mean "pattern"?'
        in result.stderr
    )
    assert not (project.workspace / "new").exists()
    assert project.spinney("policy", "show").status == 2


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda path: path.write_text("#" * (2**20 + 1)), "limit of 1048576 bytes"),
        (lambda path: path.symlink_to("gone"), "No such file"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_a_file_that_cannot_be_loaded_is_not_taken_for_absent(project, make, complaint):
    make(project.workspace / "spinney.rules")
    result = project.spinney("exec", "--", "true")
    assert result.status == 125
    assert complaint in result.stderr


@pytest.fixture
def system(project):
    """Gives the start of a command line under which /etc has this policy, in a namespace only."""

    def install(text):
        file = project.root / "etc/spinney/spinney.rules"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return own_mounts(f"mount -t overlay -o lowerdir={project.root}/etc:/etc none /etc")

    return install


def test_each_layer_overrides_the_one_before_and_says_so(project, system):
    amend = 'profile(name = "bazel", network = "{}")'.format
    project.write({USER: amend("loopback"), "spinney.rules": "\n" + amend("none")})
    spec = project.spec("true", executionInfo={"requires-network": ""})
    flags = ("--spec", spec, "--network", "loopback")
    before = system(amend("none"))
    found = settings(project, *flags, before=before)
    [network] = found["network"]
    assert [(s["layer"], s["value"], s["source"]) for s in [*network["overrode"], network]] == [
        ("built in", "shared", "default"),
        ("system", "none", "/etc/spinney/spinney.rules:1"),
        ("user", "loopback", f"{project.locate(USER)}:1"),
        ("workspace", "none", f"{project.workspace}/spinney.rules:2"),
        ("tag", "shared", "requires-network"),
        ("flag", "loopback", "--network"),
    ]
    assert {"working_directory", "backend", "tracer"} <= found.keys()
    text = project.spinney("policy", "show", *flags, before=before).stdout
    assert "overrode shared (tag: requires-network)" in text


def test_the_workspaces_file_is_found_from_a_subfolder_and_sets_the_defaults(project):
    project.write({"spinney.rules": 'defaults(exec_profile = "read-only")', "a/b/keep": ""})
    found = settings(project, "-C", "a/b")
    assert found["profile"][0]["value"] == "read-only"
    assert found["working_directory"][0]["value"] == str(project.workspace / "a/b")
    assert settings(project, "--spec", project.spec("true"))["profile"][0]["value"] == "bazel"


REQUIREMENT = """require(
    confined = True, network = "loopback", hidden = ["~/.ssh"], read_only = ["%workspace%/.git"],
    writable_within = ["%workspace%", "%workspace%/../home"], justification = "Ask IT.",
)"""


@pytest.mark.parametrize(
    "flags",
    [
        "--network shared",
        "--profile unconfined",
        "--profile open",
        "--backend landlock",
        "--writable /var/tmp",
        "--writable .git/hooks",
        "--writable link",
        "--readable ../home/.ssh/key",
        "--toolchain-root ../home/.ssh",
        "--bind ../home:/mnt",
        "--bind .:/mnt --writable /mnt",
        "--bind .:/mnt --writable /mnt/.git",
    ],
)
def test_no_later_layer_loosens_a_requirement(project, system, flags):
    rules = 'profile(name = "open", extends = "bazel", share_processes = True)'
    project.write({"spinney.rules": rules, ".git/hooks/keep": "", "~/.ssh/key": ""})
    (project.workspace / "link").symlink_to(".git")
    result = project.spinney("exec", *flags.split(), "--", "true", before=system(REQUIREMENT))
    assert result.status == 125
    assert re.search(r"is refused: .* \(/etc/spinney/spinney.rules:1\): Ask IT.", result.stderr)


def test_requirements_tighten_the_defaults_and_leave_their_neighbours(project, system):
    project.write({".git/config": "", "~/.ssh/key": ""})
    before = system(REQUIREMENT)
    script = "touch new ~/new && cat .git/config && ! touch .git/config && ! cat ~/.ssh/key"
    result = project.spinney(
        "exec", "--writable", project.home, "--", "sh", "-c", script, before=before
    )
    assert result.status == 0, result.stderr
    [network] = settings(project, "--profile", "bazel", before=before)["network"]
    assert (network["value"], network["layer"]) == ("loopback", "system")
    spec = project.spec("true", executionInfo={"requires-network": ""})
    assert (
        "(tag: requires-network) is refused" in project.spinney("run", spec, before=before).stderr
    )


def test_moving_home_does_not_move_a_requirement(project, system):
    hidden = settings(project, before=system(REQUIREMENT))["hidden"]
    assert os.path.realpath(pwd.getpwuid(0).pw_dir) + "/.ssh" in {
        entry["value"] for entry in hidden
    }


def test_replay_keeps_the_recorded_settings_unless_they_are_now_refused(project, system):
    project.run("test -e ~/note", flags=["--record", "before"])
    project.write({"spinney.rules": 'profile(name = "bazel", hidden = ["~/note"])'})
    assert f"hidden: added {project.home}/note" in project.spinney("replay", "before").stderr
    refused = project.spinney("replay", "before", before=system('require(network = "none")'))
    assert refused.status == 125
    assert "network shared (built in: default) is refused" in refused.stderr


def test_report_applies_new_rules_to_stored_records(project):
    project.write({"~/note": "", "new.rules": 'path_rule(glob = "~/note")'})
    project.run("cat ~/note", flags=["--records", "stored"])
    assert project.spinney("report", "stored").status == 1
    assert project.spinney("report", "stored", "--policy", "new.rules").status == 0


@pytest.mark.parametrize("script", ["env KEY=hunter2 git push", "git push && login -p hunter2"])
def test_a_note_on_a_rule_shows_no_argument_that_may_be_a_credential(project, script):
    rule = 'prefix_rule(pattern = ["git", "push"], profile = "read-only")'
    project.write({"spinney.rules": rule})
    notes = json.loads(project.spinney("policy", "check", "--", "sh", "-c", script).stdout)["notes"]
    assert notes and "hunter2" not in " ".join(notes)
