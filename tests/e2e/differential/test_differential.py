"""Each action of actions.toml gives the same status and bytes as under Bazel's linux-sandbox."""

import os
import re
import shutil
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest
import tracing
from harness import CHECKOUT, NOBODY, OUT, SPINNEY, TOOLS, Project

from bazel import VERSIONS, Bazel

GROUPS = tomllib.loads(Path(__file__).with_name("actions.toml").read_text())
ACTIONS = {
    f"{group}/{name}": {"bash": action} if isinstance(action, str) else action
    for group, actions in GROUPS.items()
    for name, action in actions.items()
}
SMALL = {
    "pkg/a.txt": "a\n",
    "pkg/sub/b.txt": "b\n",
    "pkg/tool.sh": '#!/bin/sh\nprintf "%s\\n" "$0" "$@"\n',
    "pkg/main.c": '#include <stdio.h>\nint main(void) { puts("compiled"); }\n',
    "bazel-out/bin/pkg/made": "made\n",
}
LARGE = {f"big/d{n // 20}/f{n}": f"{n}\n" for n in range(300)}
FLAGS_FOR_TAGS = {"block-network": "-N", "requires-fakeroot": "-R"}
FINDINGS = re.compile(rb"^(?:error|warning|note): //pkg:case ", re.M)
PRELUDE = """import errno, fcntl, os, signal, socket, sys
def attempt(function, *arguments):
    try: function(*arguments); print("ok")
    except OSError as error: print(errno.errorcode[error.errno])
"""


@dataclass
class Outcome:
    status: int
    stdout: bytes
    stderr: bytes
    output: tuple[bytes, int] | None  # with its mode


def argv(action):
    if "python" in action:
        return ["/usr/bin/python3", "-ISc", PRELUDE + action["python"]]
    return ["/bin/bash", "-c", action["bash"]]


def inputs(action):
    return [*SMALL, *(LARGE if action.get("forest") == "large" else ())]


class User:
    """Somebody's workspace, and the ways in which they run an action in it."""

    def __init__(self, root, uid):
        self.uid = uid
        self.project = Project(root)
        self.project.write(SMALL | LARGE | {"pkg/undeclared.txt": ""})
        self.project.locate("bazel-out/bin/pkg/made").chmod(0o555)
        self.env = self.project.env | {"OUT": OUT, "TMPDIR": "/tmp"}
        self.cache = Path(tempfile.mkdtemp(prefix="spinney-test-", dir="/dev/shm"))
        self.give(root, self.cache)

    def give(self, *paths):
        if self.uid != os.geteuid():
            subprocess.run(["chown", "-hR", f"{self.uid}:{self.uid}", *paths], check=True)

    def observe(self, command, env, output):
        """Runs a command as Bazel does: with files for its output, and no terminal."""
        streams = [self.project.root / name for name in ("stdout", "stderr")]
        other = {"user": self.uid, "group": self.uid, "extra_groups": []}
        with streams[0].open("wb") as stdout, streams[1].open("wb") as stderr:
            for stream in streams:
                os.chown(stream, self.uid, -1)
            status = subprocess.run(
                command,
                env=env,
                cwd=self.project.workspace,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                timeout=60,
                **(other if self.uid != os.geteuid() else {}),
            ).returncode
        made = (output.read_bytes(), output.stat().st_mode) if output.exists() else None
        output.unlink(missing_ok=True)
        return Outcome(status, *(stream.read_bytes() for stream in streams), made)

    def under_sandbox(self, program, action):
        """Makes the forest that Bazel would, and passes the flags that it would."""
        sandbox = self.project.output_base / "sandbox/linux-sandbox/1"
        forest, tmp = sandbox / "execroot/_main", sandbox / "_hermetic_tmp"
        tmp.mkdir(parents=True)
        for name in inputs(action):
            (forest / name).parent.mkdir(parents=True, exist_ok=True)
            (forest / name).symlink_to(self.project.exec_root / name)
        self.give(sandbox.parents[1])
        flags = ["-W", forest, "-t", "15", "-w", "/dev/shm", "-w", "/tmp", "-w", forest]
        flags += ["-M", tmp, "-m", "/tmp", *map(FLAGS_FOR_TAGS.get, action.get("tags", ()))]
        try:
            return self.observe([*program, *flags, "--", *argv(action)], self.env, forest / OUT)
        finally:
            subprocess.run(["chmod", "-fR", "u+rwx", sandbox], check=False)
            shutil.rmtree(sandbox)

    def under_spinney(self, flags, action):
        spec = self.project.spec(
            "",
            inputs(action),
            [{"path": OUT, "optional": True}],
            args=argv(action),
            executionInfo=dict.fromkeys(action.get("tags", ()), ""),
        )
        env = self.project.env | {"SPINNEY_CACHE": str(self.cache)}
        command = [SPINNEY, "run", spec, *flags]
        outcome = self.observe(command, env, self.project.locate(OUT))
        outcome.stderr = FINDINGS.split(outcome.stderr)[0]
        return outcome


@pytest.fixture(scope="module")
def linux_sandbox(shared_scratch):
    """The newest Bazel's program, copied with its libraries to where anybody can run it."""
    bazel = Bazel(shared_scratch / "ws", shared_scratch / "base", VERSIONS[-1])
    subprocess.run([CHECKOUT / "tools/bazel", "--version"], env=bazel.env, check=True)
    program = next(TOOLS.glob(f"*{bazel.version}/**/install/*/linux-sandbox"), None)
    if not program:
        with bazel:
            program = Path(bazel("info", "install_base").stdout.strip()) / "linux-sandbox"
    folder = shared_scratch / "program"
    folder.mkdir()
    needed = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", program], text=True))
    for path in map(Path, [program, *needed]):
        shutil.copyfile(path, folder / path.name)
        (folder / path.name).chmod(0o755)
    loader = next(path for path in needed if Path(path).name.startswith("ld-"))
    return [loader, "--library-path", folder, folder / program.name]


@pytest.fixture(scope="module")
def ebpf(shared_scratch):
    """The flags that choose the service, or None without the privilege to start it."""
    if os.geteuid() != 0:
        yield None
        return
    with tracing.service(shared_scratch / "socket"):
        yield ["--tracer=ebpf", f"--tracer-socket={shared_scratch}/socket"]


@pytest.fixture(scope="module", params=["root", "user"])
def user(request, shared_scratch):
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("needs root; so does the comparison under eBPF")
    uid = 0 if request.param == "root" else os.geteuid() or NOBODY
    user = User(shared_scratch / request.param, uid)
    yield user
    subprocess.run(["rm", "-rf", user.cache], check=True)


def test_there_are_enough_actions():
    assert len(ACTIONS) >= 100


@pytest.mark.parametrize("name", ACTIONS)
def test_an_action_does_what_it_does_under_linux_sandbox(user, linux_sandbox, ebpf, name):
    action = ACTIONS[name]
    expected = user.under_sandbox(linux_sandbox, action)
    assert expected.status == action.get("status", 0), expected
    assert expected.status or expected.stdout or expected.stderr or expected.output

    assert user.under_spinney(["--tracer=seccomp"], action) == expected
    if ebpf:
        assert user.under_spinney(ebpf, action) == expected
    assert user.under_sandbox([SPINNEY, "linux-sandbox"], action) == expected
