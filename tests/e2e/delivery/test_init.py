"""`spinney init`: what a colleague gets after a pull, on a machine that has no Spinney."""

import http.server
import io
import shutil
import subprocess
import tarfile
import threading

import pytest
from audited import audit, findings, snapshot
from harness import SPINNEY

from bazel import Bazel, runners

LEAKY = {
    "app/BUILD": 'genrule(name = "g", srcs = ["a"], outs = ["o"],'
    ' cmd = "cat $$(realpath $<).more > $@")',
    "app/a": "",
    "app/a.more": "",
}
GATE = "--spinney_fail_on=error"


def init(bazel, *flags):
    command = [SPINNEY, "init", *flags, bazel.argv[0]]
    subprocess.run(command, cwd=bazel.workspace / "app", env=bazel.env, check=True)


def rebuild(bazel, *flags, status=0):
    """Has the action run again, and returns the result with Spinney's warnings and errors."""
    source = bazel.workspace / "app/a"
    source.write_text(source.read_text() + "x")
    result = bazel("build", "//app:g", *flags, status=status)
    lines = result.stderr.splitlines()
    return result, [line for line in lines if line.startswith(("WARNING: spin", "ERROR: spin"))]


def test_a_clone_is_traced_and_does_without_a_helper_that_cannot_run(scratch):
    author = Bazel(scratch / "author", scratch / "unused")
    author.write(LEAKY | {".gitignore": "bin/\n*.jar\n", ".gitattributes": "* text eol=crlf\n"})
    init(author)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "a"], ["clone", ".", scratch / "ws"]):
        subprocess.run([*git, *words], cwd=author.workspace, check=True, capture_output=True)
    shutil.rmtree(author.workspace)

    with Bazel(scratch / "ws", scratch / "base") as bazel:
        below = Bazel(scratch / "ws", scratch / "base")
        below.workspace /= "app"
        assert "[undeclared-read]" in below("build", ":g").stderr

        helper = bazel.workspace / "tools/spinney/bin/spinney"
        for content, cause in (
            (b"\x7fELF of another processor", "does not run on this machine"),
            (b"#!/bin/sh\necho spinney 0.9.0", "is spinney 0.9.0"),
        ):
            helper.unlink()
            helper.write_bytes(content)
            helper.chmod(0o755)
            result, (warning,) = rebuild(bazel)
            assert runners(result) == {"linux-sandbox": 1}
            assert cause in warning
            _, (error,) = rebuild(bazel, GATE, status=36)
            assert cause in error and "`spinney init`" in error
        assert "spinney" not in bazel("query", "//...").stderr
        assert rebuild(bazel, "--nospinney")[1] == []

    # An audit uses its own agent and helper, whatever release the workspace has.
    assert findings(audit(bazel, "build", "//...")) == {
        ("//app:g", "undeclared-read", "app/a.more")
    }


def test_on_another_system_even_a_gated_build_only_says_so(scratch):
    """Bazel takes its own idea of the system from blaze.os, and so still works."""
    other = ["--host_jvm_args=-Dos.name=FreeBSD", "--host_jvm_args=-Dblaze.os=Linux"]
    with Bazel(scratch / "ws", scratch / "base", startup=other) as bazel:
        bazel.write(LEAKY)
        init(bazel)
        _, (warning,) = rebuild(bazel, GATE, "--shell_executable=/bin/bash")
        assert warning.endswith("Spinney runs only on Linux.")


@pytest.fixture
def server():
    """Answers each request with the next of its `answers`: a status, a length and a body."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, length, body = self.server.answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as served:
        threading.Thread(target=served.serve_forever).start()
        yield served
        served.shutdown()


def tarball_of(program):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tarball:
        tarball.add(program, "spinney-1/bin/spinney")
    return packed.getvalue()


def test_the_helper_is_downloaded_once_and_only_if_it_is_the_right_one(scratch, server):
    program = SPINNEY.read_bytes()
    with Bazel(scratch / "ws", scratch / "base", "9.0.0") as bazel:
        bazel.env = {k: v for k, v in bazel.env.items() if not k.lower().endswith("_proxy")}
        bazel.write(LEAKY)
        init(bazel)
        copied_in = (bazel.workspace / ".bazelrc").read_text()
        init(bazel, f"--url=http://127.0.0.1:{server.server_port}/spinney")
        assert not (bazel.workspace / "tools/spinney/bin/spinney").exists()
        assert (bazel.workspace / ".bazelrc").read_text() != copied_in, "servers must restart"

        def kept():
            return [p for p in scratch.glob("base.cache/spinney/helpers/**/*") if p.is_file()]

        for answer, cause in (
            ((200, len(program), program[:-1] + b"!"), "its SHA-256 is"),
            ((200, len(program), program[:1000]), "cannot download"),
            ((404, 0, b""), "answered 404"),
        ):
            server.answers = [answer, answer]
            assert cause in rebuild(bazel)[1][0]
            assert cause in rebuild(bazel, GATE, status=36)[1][0]
            assert kept() == []

        for body in (program, tarball_of(SPINNEY)):
            server.answers = [(200, len(body), body)]
            assert runners(rebuild(bazel)[0]) == runners(rebuild(bazel)[0]) == {"spinney": 1}
            (helper,) = kept()
            assert (server.answers, helper.read_bytes() == program) == ([], True)
            helper.unlink()
            helper.write_text("damaged")


@pytest.mark.parametrize(
    ("files", "flags", "complaint"),
    [
        ({}, [], "in a Bazel workspace"),
        ({"MODULE.bazel": "", "tools/spinney/mine": ""}, [], "did not make it"),
        ({"MODULE.bazel": ""}, ["--url=example.com/spinney"], "takes an https"),
        ({"MODULE.bazel": ""}, ["--url=https://me:secret@example.com/s"], "a password"),
        ({"MODULE.bazel": "", "bazel": "#!/bin/sh\necho bazel 6.5.0"}, ["./bazel"], "drop-in"),
    ],
)
def test_a_refusal_changes_nothing(project, files, flags, complaint):
    project.write(files)
    before = snapshot(project.workspace)
    result = project.spinney("init", *flags, env={"PATH": "/nonexistent"})
    assert (result.status, snapshot(project.workspace)) == (2, before)
    assert complaint in result.stderr


def test_doctor_finds_an_agent_that_is_not_on_this_machine(scratch):
    bazel = Bazel(scratch / "ws", scratch / "base")
    bazel.write({".bazelrc": "startup --host_jvm_args=-javaagent:/home/other/spinney.jar"})
    command = [SPINNEY, "doctor", "--", *bazel.argv]
    done = subprocess.run(
        command, cwd=bazel.workspace, env=bazel.env, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "NO  workspace a .bazelrc loads /home/other/spinney.jar" in done.stdout
