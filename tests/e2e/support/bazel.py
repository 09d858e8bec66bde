"""Runs real Bazel, offline, in a workspace and an output base that belong to one test."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import CHECKOUT, TOOLS, Child, Result

VERSIONS = ("7.7.1", "8.7.0", "9.0.0")

# A test's server lives for seconds, so it is better off starting fast than running fast.
QUICK_JVM = (
    "-XX:TieredStopAtLevel=1",
    "-XX:-UseParallelGC",
    "-XX:-UseG1GC",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Xms512m",
)


def copy_example(workspace, fetch=False):
    """Copies docs/example to `workspace`. Offline, its C needs Bazel 7 or 8.

    The target that uses its repository rule, and so that rule's mistake, comes only with `fetch`.
    """
    ignored = shutil.ignore_patterns("bazel-*", "__pycache__", *([] if fetch else ["about"]))
    shutil.copytree(CHECKOUT / "docs/example", workspace, ignore=ignored, dirs_exist_ok=True)
    return workspace


def runners(result):
    """From Bazel's summary: {"spinney": 3, "local": 1}."""
    summary = re.search(r"INFO: \d+ process(?:es)?:?(.*)\.", result.stderr)[1]
    counts = {name: int(n) for n, name in re.findall(r"(\d+) ([^,]+)", summary)}
    return {name: n for name, n in counts.items() if name not in ("internal", "action cache hit")}


class Bazel:
    """One server: `with Bazel(workspace, output_base) as bazel: bazel("build", "//...")`.

    Offline, Bazel 9 has genrules and Starlark rules only. Bazel 8 and 9 always use Bzlmod, and 7
    does with `bzlmod`.
    """

    def __init__(self, workspace, output_base, version=VERSIONS[0], startup=(), bzlmod=False):
        self.workspace = Path(workspace)
        self.output_base = Path(output_base)
        self.version = version
        # The command up to its verb, also for `spinney audit --`. It needs `env`, and `workspace`
        # as its working directory.
        self.argv = [
            str(CHECKOUT / "tools/bazel"),
            f"--output_base={output_base}",
            "--nohome_rc",
            "--nosystem_rc",
            "--max_idle_secs=300",
            *(f"--host_jvm_args={flag}" for flag in QUICK_JVM),
            *startup,
        ]
        self.env = {
            **os.environ,
            "SPINNEY_TOOLS": str(TOOLS),  # even where a test moves HOME
            "SPINNEY_BAZEL_VERSION": version,
            "XDG_CACHE_HOME": f"{output_base}.cache",  # an audit's own output base goes there
        }
        self.workspace.mkdir(parents=True, exist_ok=True)
        if bzlmod:
            (self.workspace / "WORKSPACE").unlink(missing_ok=True)
        for marker in ("MODULE.bazel",) if bzlmod else ("WORKSPACE", "MODULE.bazel"):
            if not (self.workspace / marker).exists():
                (self.workspace / marker).touch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.shutdown()

    def write(self, files):
        """Adds files to the workspace. One that starts with "#!" is executable."""
        for name, text in files.items():
            path = self.workspace / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.fsencode(text))
            path.chmod(0o755 if text.startswith("#!") else 0o644)

    def install(self):
        """Installs this release if need be, and starts no server."""
        subprocess.run([self.argv[0], "--version"], env=self.env, capture_output=True, check=True)

    def start(self, *arguments):
        return Child(
            [*self.argv, *arguments],
            cwd=self.workspace,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="surrogateescape",
        )

    def __call__(self, *arguments, status=0):
        """Runs one command, which must end with `status` unless that is None."""
        with self.start(*arguments) as process:
            stdout, stderr = process.communicate(timeout=600)
        assert status in (None, process.returncode), f"status {process.returncode}\n{stderr}"
        return Result(process.returncode, stdout, stderr)

    def shutdown(self):
        if (self.output_base / "server/server.pid.txt").exists():
            self("shutdown", status=None)


def linux_sandbox_of_newest(scratch):
    """The path of Bazel's own program."""
    bazel = Bazel(scratch / "ws", scratch / "base", VERSIONS[-1])
    bazel.install()
    if found := next(TOOLS.glob(f"*{bazel.version}/**/install/*/linux-sandbox"), None):
        return found
    with bazel:
        return Path(bazel("info", "install_base").stdout.strip()) / "linux-sandbox"
