"""explain, shell and replay, on the Records and the sandboxes of Spinney's own runs."""

import hashlib
import json
import os
import pwd
import re
import shlex
import subprocess

import pytest
from harness import OUT, SPINNEY, wait_until

LEAK = 'cat pkg/a.txt "$(dirname "$(readlink -f pkg/a.txt)")/secret.txt" > $OUT; test -e no || :'


@pytest.fixture
def record(project):
    project.write({"pkg/a.txt": "a\n", "pkg/unused.txt": "", "pkg/secret.txt": "secret\n"})
    project.env["TOKEN"] = "hunter2"
    path = project.root / "run.record"
    result = project.run(LEAK, ["pkg/a.txt", "pkg/unused.txt"], [OUT], flags=["--record", path])
    assert result.status == 0, result.stderr
    del project.env["TOKEN"]
    return path


def kept_folder(result):
    return re.search("kept the sandbox: (.*)", result.stderr)[1]


def test_explain_answers_the_four_questions_in_order(project, record):
    text = project.spinney("explain", record).stdout
    words = ["Declared", "pkg/a.txt", OUT, "Presented", "symlink", "Enforced", "private_tmp"]
    words += ["Observed", "tracer", "staging", "running", "collecting", "disposing", "error:"]
    assert re.search(".*".join(words), text, re.DOTALL), text


def test_explain_hides_the_environments_values_unless_asked(project, record):
    text = project.spinney("explain", record).stdout
    assert "TOKEN" in text
    assert "hunter2" not in text
    assert "TOKEN=hunter2" in project.spinney("explain", record, "--show-env").stdout


@pytest.mark.parametrize(
    ("path", "answers"),
    [
        ("pkg/a.txt", r"declared +yes.*staged +yes.*touched by +bash > cat.*read .*succeeded"),
        ("pkg/unused.txt", r"declared +yes.*staged +yes.*touched by +nobody"),
        ("pkg/secret.txt", r"declared +no.*staged +no.*bash > cat.*undeclared-read"),
        ("{ws}/pkg/secret.txt", r"declared +no.*bash > cat"),
        ("./pkg/", r"declared +yes.* and 1 more"),
        ("no", r"declared +no.*staged +no.*stat no .*No such file"),
        (OUT, r"declared +yes, as an output.*write "),
    ],
)
def test_explain_answers_for_one_path(project, record, path, answers):
    text = project.spinney("explain", record, "--path", path.format(ws=project.workspace)).stdout
    assert re.search(answers, text, re.DOTALL), text


def test_accesses_can_be_filtered(project, record):
    def listed(*flags):
        lines = project.spinney("explain", record, "--accesses", *flags).stdout.splitlines()
        return [line.split(maxsplit=3) for line in lines]

    assert listed("--operation=write", "--path=.") == [["write", "ok", "bash", OUT]]
    assert listed("--failed", "--path=no") == [["stat", "ENOENT", "bash", "no"]]
    assert [line[3] for line in listed("--program=cat", "--path=pkg", "--operation=read")] == [
        "pkg/a.txt",
        f"{project.workspace}/pkg/secret.txt",
    ]
    assert len(listed()) > len(listed("--program=cat")) > 2


def test_hostile_names_stay_text(project):
    name = "a\x1b[2J\nb\udcff"
    project.write({name: "x"})
    path = project.root / "run.record"
    fields = {"label": "//p:\x1b[2J", "inputs": [name.replace("\udcff", "\uefff")]}
    project.run("cat a*; printf '\\e[2J'; false", flags=["--record", path], **fields)
    for flags in ([], ["--accesses"], ["--path", name]):
        text = project.spinney("explain", path, *flags).stdout
        assert r"a\x1b[2J\nb\xff" in text
        assert "\x1b" not in text


def test_a_label_is_looked_up_in_the_workspaces_records(project):
    project.write({"WORKSPACE": ""})
    (project.workspace / "bazel-out").symlink_to(project.exec_root / "bazel-out")
    flags = ["--records", project.output_base / "spinney/records"]
    for mnemonic in ("Compile", "Link"):
        project.run("true", flags=flags, label="//lib:lib", mnemonic=mnemonic)
    both = project.spinney("explain", "//lib")
    assert both.status == 2
    assert all(word in both.stderr for word in ("Compile", "Link", "--mnemonic"))
    assert project.spinney("explain", "//lib", "--mnemonic=Link").stdout.startswith(
        "//lib:lib (Link)"
    )
    assert project.spinney("replay", *flags, "//lib:lib", "--pick=2", cwd="/").status == 0
    assert "no action" in project.spinney("explain", "//other:x").stderr


def test_another_repositorys_label_may_have_its_short_name(project):
    project.run("true", flags=["--records", "records"], label="@@zlib+//:z")
    for label in ("@@zlib+//:z", "@zlib//:z"):
        assert project.spinney("explain", "records", label).stdout.startswith("@@zlib+//:z")
    assert "no action" in project.spinney("explain", "records", "@zlib2//:z").stderr


def test_the_default_output_base_is_found_without_a_link_or_a_user_variable(project):
    project.write({"WORKSPACE": ""})
    user = pwd.getpwuid(os.getuid()).pw_name
    key = hashlib.md5(os.fsencode(project.workspace)).hexdigest()
    base = project.home / f".cache/bazel/_bazel_{user}/{key}"
    (base / "execroot/_main/bazel-out").mkdir(parents=True)
    project.run("true", flags=["--records", base / "spinney/records"])
    assert project.spinney("explain", "//pkg:case", env={"XDG_CACHE_HOME": ""}).status == 0


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"just some words, and a few more of them\n", "at offset 0"),
        (b'{"id": {"started": {}}}', "neither a command nor a mnemonic"),
        (b"\x28\xb5\x2f\xfd\xff\xff\xff\xff\xff\xff", "compressed data is cut short"),
        (b"\xff\xff\xff\xff\x7f", "over the limit"),
    ],
)
def test_a_foreign_log_is_refused(project, contents, cause):
    (project.root / "log").write_bytes(contents)
    result = project.spinney("explain", project.root / "log")
    assert result.status == 2
    assert cause in result.stderr


def test_replay_compares_outputs_and_leaves_them_alone(project, record):
    before = project.locate(OUT).stat()
    assert "the outputs match" in project.spinney("replay", record).stderr

    project.write({"pkg/a.txt": "changed\n"})
    said = project.spinney("replay", record, "--out", project.root / "again").stderr
    assert "pkg/a.txt has changed" in said
    assert f"{OUT} differs" in said
    assert (project.root / "again" / OUT).read_text() == "changed\nsecret\n"
    assert project.locate(OUT).read_text() == "a\nsecret\n"
    assert project.locate(OUT).stat().st_mtime_ns == before.st_mtime_ns


def test_replay_will_not_write_into_a_folder_that_holds_files(project, record):
    result = project.spinney("replay", record, "--out", project.exec_root)
    assert (result.status, "not empty" in result.stderr) == (125, True)


def test_replay_uses_the_recorded_settings_and_says_when_todays_differ(project):
    path = project.root / "run.record"
    project.run("hostname; test -w /dev/shm", flags=["--record", path, "--fake-hostname"])
    same = project.spinney("replay", path)
    assert (same.stdout, "today" in same.stderr) == ("localhost\n", False)

    project.write({"spinney.rules": 'profile(name = "bazel", readable = ["/dev/shm"])\n'})
    recorded = project.spinney("replay", path)
    assert recorded.status == 0, recorded.stderr
    assert re.search("today's would differ.*/dev/shm.*spinney.rules", recorded.stderr, re.DOTALL)
    today = project.spinney("replay", path, "--profile=bazel")
    assert (today.status, "in that run it was 0" in today.stderr) == (1, True)


def test_replay_discovers_every_missing_input(project):
    project.write({"pkg/one": "1", "pkg/two": "2"})
    path, report = project.root / "run.record", project.root / "again.json"
    project.run("cat pkg/one && cat pkg/two > $OUT", outputs=[OUT], flags=["--record", path])
    project.spinney("replay", path, "--discover", "--json", report)
    assert {"pkg/one", "pkg/two"} <= {f["path"] for f in json.loads(report.read_text())["findings"]}
    assert not project.locate(OUT).exists()


def test_a_kept_sandbox_serves_all_three(project):
    project.write({"pkg/a.txt": "a\n"})
    folder = kept_folder(project.run("cp pkg/a.txt left; exit 3", ["pkg/a.txt"], flags=["--keep"]))
    assert "exited with 3" in project.spinney("explain", folder).stdout
    assert project.spinney("replay", f"{folder}/execroot/_main").status == 3
    inside = project.spinney("shell", folder, "--", "cat", "left", "pkg/a.txt")
    assert (inside.status, inside.stdout, inside.stderr) == (0, "a\na\n", "")


def test_the_shell_in_a_real_terminal(project, record):
    def tmux(*words):
        command = ["tmux", "-S", project.root / "tmux", "-f", os.devnull, *words]
        return subprocess.check_output(command, env=project.env | {"SHELL": "/bin/sh"}, text=True)

    def screen_after(keys, pattern):
        tmux("send-keys", *keys)
        return wait_until(lambda: re.search(pattern, tmux("capture-pane", "-pJ"), re.DOTALL)).string

    project.locate(OUT).unlink()
    command = shlex.join([str(SPINNEY), "shell", str(record)]) + "; echo status $?; read _"
    tmux("new-session", "-d", "-x200", "-y100", command)
    try:
        screen_after([""], r"spinney:_main[#$]")
        screen_after(["Up", "Enter"], r"/bin/bash -c 'cat pkg/a.txt.*spinney:_main")
        screen_after(["cat $OUT; echo $TOKEN", "Enter"], r"a\nsecret\nhunter2\n")
        screen_after(["sh -c 'echo $((6 * 7)); exec tr a-z A-Z'", "Enter"], "\n42\n")
        screen_after(["C-z"], "Stopped")
        screen_after(["fg", "Enter"], "fg\nsh -c")
        screen_after(["has the terminal", "Enter"], "HAS THE TERMINAL")
        screen_after(["C-c"], r"\^C\s+spinney:")
        screen = screen_after(["true; exit", "Enter"], "status 0")
    finally:
        tmux("kill-server")
    assert re.findall(r"\[([a-z-]{6,})\]", screen) == ["undeclared-read"], screen.strip()
    assert not project.locate(OUT).exists()


def test_a_log_far_larger_than_the_memory_is_read_as_a_stream(project):
    inputs = [{"path": f"pkg/{i}.h", "digest": {"hash": "0" * 64}} for i in range(1000)]
    spawn = {"commandArgs": ["true"], "mnemonic": "Common", "inputs": inputs}
    log = project.root / "log"
    log.write_text(json.dumps(spawn) * 600 + json.dumps(spawn | {"mnemonic": "Last"}))
    capped = ["prlimit", f"--data={log.stat().st_size // 4}"]
    flags = ["--mnemonic=Last", "--exec-root", project.exec_root]
    result = project.spinney("explain", log, *flags, before=capped)
    assert result.status == 0, result.stderr
    assert re.search("inputs +1000\n", result.stdout)


def test_an_ordinary_user_can_replay_and_use_a_shell(unprivileged):
    unprivileged.write({"pkg/a.txt": "a\n", "pkg/secret.txt": "secret\n"})
    path = unprivileged.root / "run.record"
    unprivileged.run(LEAK, ["pkg/a.txt"], [OUT], flags=["--record", path])
    said = unprivileged.spinney("replay", path).stderr
    assert "read pkg/secret.txt" in said
    assert "the outputs match" in said
    assert (
        "read pkg/secret.txt"
        in unprivileged.spinney("shell", path, "--", "bash", "-c", LEAK).stderr
    )


def test_a_tests_label_means_the_test_and_its_shards_are_listed_in_order(project):
    project.write({"WORKSPACE": "", "lib/BUILD": ""})
    flags = ["--records", project.root / "records"]
    fields = {"flags": flags, "label": "//lib:t"}
    project.run("touch t.o", outputs=["t.o"], mnemonic="CppCompile", **fields)
    project.run("touch shard_2", outputs=["shard_2"], mnemonic="TestRunner", **fields)
    for label, folder in ((":t", "lib"), ("lib:t", ".")):
        result = project.spinney("explain", *flags, label, cwd=project.workspace / folder)
        assert result.stdout.startswith("//lib:t (TestRunner)"), result.stderr
    for shard in ("shard_10", "shard_1"):
        project.run(f"touch {shard}", outputs=[shard], mnemonic="TestRunner", **fields)
    listed = project.spinney("explain", *flags, "//lib:t").stderr.splitlines()[:4]
    assert [line.split()[3] for line in listed] == ["shard_1", "shard_2", "shard_10", "t.o"]


def test_an_explanation_shows_no_credential_unless_asked_to(project):
    record, token = project.root / "action.record", "s3cr3t-Value-0042"
    command = f"cat /api/$API_TOKEN; echo https://ci:{token}x@host/; false"
    project.run(command, flags=["--record", record], env=project.env | {"API_TOKEN": token})
    for flags in ([], ["--accesses"], ["--path", "/api"]):
        text = project.spinney("explain", record, *flags).stdout
        assert "***" in text
        assert token not in text
    assert token in project.spinney("explain", record, "--show-env").stdout
