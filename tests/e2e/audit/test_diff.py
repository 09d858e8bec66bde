"""`spinney diff`, on two Records and on two folders of them."""

import re
import shutil

from audited import audit

from bazel import Bazel


def sections(result):
    assert result.status == 0, result.stderr
    found = re.findall(r"^(\S.*)\n((?:  .*\n)+)", result.stdout, re.M)
    return {title: [line.strip() for line in body.splitlines()] for title, body in found}


def test_two_runs_of_one_action_do_not_differ(project):
    project.write({"pkg/in": ""})
    for name in "ab":
        project.run("cat pkg/in", ["pkg/in"], flags=["--record", name])
    result = project.spinney("diff", "a", "b", "--exit-code")
    assert (result.status, result.stdout.splitlines()[0]) == (0, "No differences.")


def test_every_kind_of_change_between_two_records(project):
    project.write({"pkg/edited": "1", "pkg/old": "", "pkg/new\x1b": "", "~/note": ""})
    env = project.env | {"TOKEN": "first-secret"}
    inputs = ["pkg/edited", "pkg/old", {"path": "params", "content": "YQ=="}]
    project.run("true", inputs, flags=["--record", "a", "--stage", "symlink"], env=env)

    rules = 'profile(name = "bazel", network = "none", stage = "symlink")'
    project.write({"pkg/edited": "22", "spinney.rules": rules})
    env |= {"TOKEN": "other-secret"}
    inputs = ["pkg/edited", "pkg/new\x1b", {"path": "params", "content": "Yg=="}]
    project.run("sed 1q ~/note", inputs, flags=["--record", "b"], env=env)

    result = project.spinney("diff", "a", "b")
    found = sections(result)
    source = f"(workspace: {project.workspace}/spinney.rules:1)"
    assert f"network: shared (built in: default) -> none {source}" in found["Settings"]
    assert f"stage: symlink (flag: --stage) -> symlink {source}" in found["Settings"]
    assert [re.sub(r", modified [^ )]*", "", line) for line in found["Inputs"]] == [
        "params: changed",
        "pkg/edited: 1 bytes -> 2 bytes",
        "pkg/new\\x1b: added (0 bytes)",
        "pkg/old: removed (0 bytes)",
    ]
    assert found["Environment"] == ["TOKEN: changed"]
    assert any(line.startswith("sed: added") for line in found["Host packages"])
    assert found["Findings"] == ["home-read ~/note in //pkg:case: added (error)"]
    assert "secret" not in result.stdout
    shown = sections(project.spinney("diff", "a", "b", "--show-env"))
    assert shown["Environment"] == ["TOKEN: first-secret -> other-secret"]
    assert project.spinney("diff", "a", "b", "--exit-code").status == 1


def test_two_folders_differ_in_actions_and_host_packages(project):
    project.run("sed --version", flags=["--records", "a"], label="//pkg:old")
    project.run("grep --version", flags=["--records", "b", "--network", "none"], label="//pkg:new")
    found = sections(project.spinney("diff", "a", "b"))
    changes = {line.partition(" (")[0] for line in found["Actions"] + found["Host packages"]}
    assert {"//pkg:old Genrule: removed", "//pkg:new Genrule: added"} <= changes
    assert {"sed: removed", "grep: added"} <= changes
    assert "network none (flag: --network): added" in found["Settings"]


CHAIN = """
genrule(name = "same", outs = ["same.txt"], cmd = "touch $@")
genrule(name = "root", outs = ["root.txt"], cmd = "echo $$SITE > $@")
genrule(name = "next", srcs = [":root"], outs = ["next.txt"], cmd = "cat $< > $@")
genrule(name = "tool", outs = ["tool.txt"], cmd = "[ $$SITE = hush-a ] || sed -n q; touch $@")
"""


def test_two_audits_differ_first_where_the_difference_starts(project):
    bazel = Bazel(project.workspace, project.output_base)
    bazel.write({"BUILD": CHAIN})
    for name in "ab":
        audit(bazel, "build", f"--action_env=SITE=hush-{name}", "//...")
        shutil.move(project.root / "records", project.root / name)

    result = project.spinney("diff", "../a", "../b")
    first, *others, last = sections(result)["First actions that differ"]
    assert re.fullmatch(r"//:root Genrule: outputs \(.*/root.txt\), environment \(SITE\)", first)
    same, tool = sorted(others)
    assert same == "//:same Genrule: environment (SITE)"
    assert re.fullmatch(r"//:tool Genrule: environment \(SITE\), host packages \(.*sed.*\)", tool)
    assert last == "and 1 action whose inputs differ because of these"
    assert sections(result)["Environment"] == ["SITE: changed, in 4 actions"]
    assert "hush" not in result.stdout
    assert project.spinney("diff", "../a", "../a").stdout == "No differences.\n"


def test_what_cannot_be_compared_is_an_error(project):
    project.run("true", flags=["--record", "a", "--records", "folder"])
    (project.workspace / "cut").write_bytes((project.workspace / "a").read_bytes()[:-9])
    (project.workspace / "empty").mkdir()
    for other in ("cut", "empty", "absent", "folder"):
        result = project.spinney("diff", "a", other)
        assert (result.status, result.stdout) == (2, "")
        assert other in result.stderr
