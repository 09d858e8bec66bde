"""Runs one action under Bazel's linux-sandbox and under Spinney, as one user.

differential/actions.toml explains what an action is.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import OUT, SPINNEY, Project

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

    def observe(self, command, env, output, terminal=None):
        """Runs a command as Bazel does: with files for its output, unless it gets a terminal."""
        streams = [self.project.root / name for name in ("stdout", "stderr")]
        other = {"user": self.uid, "group": self.uid, "extra_groups": []}
        with streams[0].open("wb") as stdout, streams[1].open("wb") as stderr:
            for stream in streams:
                os.chown(stream, self.uid, -1)
            status = subprocess.run(
                command,
                env=env,
                cwd=self.project.workspace,
                stdin=terminal or subprocess.DEVNULL,
                stdout=terminal or stdout,
                stderr=stderr,
                start_new_session=True,
                timeout=60,
                **(other if self.uid != os.geteuid() else {}),
            ).returncode
        made = (output.read_bytes(), output.stat().st_mode) if output.exists() else None
        output.unlink(missing_ok=True)
        return Outcome(status, *(stream.read_bytes() for stream in streams), made)

    def under_sandbox(self, program, action, terminal=None):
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
            command = [*program, *flags, "--", *argv(action)]
            return self.observe(command, self.env, forest / OUT, terminal)
        finally:
            subprocess.run(["chmod", "-fR", "u+rwx", sandbox], check=False)
            shutil.rmtree(sandbox)

    def under_spinney(self, flags, action, terminal=None):
        spec = self.project.spec(
            "",
            inputs(action),
            [{"path": OUT, "optional": True}],
            args=argv(action),
            executionInfo=dict.fromkeys(action.get("tags", ()), ""),
        )
        env = self.project.env | {"SPINNEY_CACHE": str(self.cache)}
        command = [SPINNEY, "run", spec, *flags]
        outcome = self.observe(command, env, self.project.locate(OUT), terminal)
        outcome.stderr = FINDINGS.split(outcome.stderr)[0]
        return outcome

    def diagnose(self, flags, action, terminal=None):
        """The status under Spinney, and the findings without the host's packages."""
        report = self.project.root / "report.json"
        outcome = self.under_spinney([*flags, "--json", report], action, terminal)
        findings = json.loads(report.read_text())["findings"]
        return outcome.status, [f for f in findings if f["rule"] != "host-dependency"]
