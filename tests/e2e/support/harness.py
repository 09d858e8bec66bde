"""Lays out files as Bazel does, and runs the installed Spinney on them as a user would."""

import contextlib
import json
import os
import pty
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[3]
PREFIX = Path(os.environ["SPINNEY_PREFIX"])
SPINNEY = PREFIX / "bin/spinney"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(os.environ.get("SPINNEY_TOOLS") or CACHE / "spinney/tools")
NOBODY = 65534
FAIL_ON_MET = 123  # the status when the findings meet --fail-on
OUT = "bazel-out/bin/pkg/out"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to load BPF or change user")


def wait_until(condition, seconds=60):
    """Returns the condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


class Child(subprocess.Popen):
    """Is killed if its `with` block fails. Popen would wait, for ever if it awaits the test."""

    def __exit__(self, failure, *details):
        if failure:
            self.kill()
        super().__exit__(failure, *details)


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    report: dict | None = None

    def findings(self, *levels):
        """The (rule, path) of each finding; by default of the errors and warnings."""
        wanted = levels or ("error", "warning")
        return {(f["rule"], f["path"]) for f in self.report["findings"] if f["level"] in wanted}


class Project:
    def __init__(self, root, uid=None):
        self.root = root
        self.uid = uid
        self.workspace = root / "ws"
        self.output_base = root / "base"
        self.exec_root = root / "base/execroot/_main"
        self.home = root / "home"
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.home)}
        for folder in (self.workspace, self.exec_root / "bazel-out", self.home):
            folder.mkdir(parents=True)

    def write(self, files):
        """Names go to the workspace, or where "~/", "bazel-out/" or "external/" would lead."""
        for name, text in files.items():
            path = self.locate(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.fsencode(text))
            path.chmod(0o755 if path.read_bytes().startswith(b"#!") else 0o644)
        links = {entry.name: entry for entry in self.workspace.iterdir()}
        links |= {f"external/{r.name}": r for r in self.output_base.glob("external/*")}
        for name, target in links.items():
            if not (link := self.exec_root / name).is_symlink():
                link.parent.mkdir(exist_ok=True)
                link.symlink_to(target)

    def locate(self, name):
        if name.startswith("~/"):
            return self.home / name[2:]
        if name.startswith("external/"):
            return self.output_base / name
        return (self.exec_root if name.startswith("bazel-out/") else self.workspace) / name

    def spec(self, command, inputs=(), outputs=(), **fields):
        """Writes the spec of a bash command, in which $OUT is OUT, and returns its path."""
        action = {
            "label": "//pkg:case",
            "mnemonic": "Genrule",
            "args": ["/bin/bash", "-c", command],
            "env": {**self.env, "OUT": OUT},
            "workspace": str(self.workspace),
            "execRoot": str(self.exec_root),
            "inputs": [{"path": i} if isinstance(i, str) else i for i in inputs],
            "outputs": [{"path": o} if isinstance(o, str) else o for o in outputs],
        }
        path = self.root / "action.json"
        path.write_text(json.dumps(action | fields))
        return path

    def hand_over(self):
        """Gives the test's new files to the user. Returns the Popen options to run as that user."""
        if self.uid is None:
            return {}
        # A chown changes ctime even for the same owner, which a running action takes for damage.
        # That action's files may also vanish meanwhile.
        owners = [f"--from={os.geteuid()}", f"{self.uid}:{self.uid}"]
        subprocess.run(["chown", "-fhR", *owners, self.root], check=False)
        return {"user": self.uid, "group": self.uid, "extra_groups": []}

    def start(self, *arguments, before=(), env=None, **options):
        """Starts `spinney ARGUMENTS`, under the command `before` if there is one."""
        options |= self.hand_over()
        defaults = {
            "cwd": self.workspace,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            "errors": "surrogateescape",
        }
        command = [*before, SPINNEY, *arguments]
        return Child(command, env=self.env | (env or {}), **defaults | options)

    def spinney(self, *arguments, patience=600, **options):
        with self.start(*arguments, **options) as process:
            stdout, stderr = process.communicate(timeout=patience)
        return Result(process.returncode, stdout, stderr)

    def spinney_on_terminal(self, *arguments, typed="", **options):
        """The Result, whose `stderr` is all that a terminal on standard input and error showed."""
        ours, theirs = pty.openpty()
        with open(ours, "r+b", 0) as screen:
            with open(theirs, "r+b", 0) as terminal:
                screen.write(typed.encode())
                result = self.spinney(*arguments, stdin=terminal, stderr=terminal, **options)
            shown = b""
            with contextlib.suppress(OSError):  # One read may give a part; EIO marks the end.
                while part := screen.read(4096):
                    shown += part
        result.stderr = os.fsdecode(shown)
        return result

    def run(self, command, inputs=(), outputs=(), flags=(), **fields):
        """Runs a bash command as an action, and reads what --json wrote."""
        report = self.root / "report.json"
        report.unlink(missing_ok=True)
        spec = self.spec(command, inputs, outputs, **fields)
        result = self.spinney("run", spec, "--json", report, *flags)
        result.report = json.loads(report.read_text()) if report.exists() else None
        return result

    def leftovers(self):
        """The sandboxes that are still in the default sandbox base."""
        return list(self.output_base.glob("spinney/sandbox/*"))


def processes_with(word):
    """The live processes that have `word` in their command line."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):  # it has just ended
            if os.fsencode(word) in Path("/proc", pid, "cmdline").read_bytes():
                found.append(int(pid))
    return found


def own_mounts(script):
    """For `before`: runs a script in namespaces of the test's own, where it may mount."""
    user = []
    if os.geteuid() != 0:
        user = ["--map-root-user"]
        script += '; export TMPDIR="${HOME%/*}"'  # The usual folders may be the real root's.
    return ["unshare", "--mount", *user, "bash", "-ec", f'{script}; exec "$@"', "-"]
