"""Programs and files that a test needs, installed into the tools folder when first asked for."""

import fcntl
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

from harness import CHECKOUT, TOOLS


def conda_prefix(package):
    """Where conda-forge's NAME or NAME=VERSION is installed."""
    command = ["bash", "-c", 'source "$0" && need_conda "$1"', "tools/setup/setup.sh", package]
    env = os.environ | {"SPINNEY_TOOLS": str(TOOLS)}
    return Path(subprocess.check_output(command, cwd=CHECKOUT, env=env, text=True).strip())


def provided(name, install):
    """A folder in the tools folder, which `install(folder)` fills if it is not there yet.

    Both workers may ask at once, so one installs at a time, and a folder appears only when whole.
    """
    folder = TOOLS / name
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(TOOLS / "provisions.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=TOOLS) as work:
                fresh = Path(work) / "fresh"
                fresh.mkdir()
                install(fresh)
                fresh.rename(folder)
    return folder


def npm_modules(package):
    """The folder node_modules of npm's NAME@VERSION. No install script is run."""

    def install(folder):
        quiet = ["--silent", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(["npm", "install", *quiet, "--prefix", folder, package], check=True)

    return provided(f"npm-modules/{package}", install) / "node_modules"


def npm_file(package, member):
    """The bytes of one file of npm's NAME@VERSION. None of the package's code is run."""

    def install(folder):
        pack = ["npm", "pack", "--silent", "--ignore-scripts", package]
        subprocess.run(pack, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        [archive] = folder.glob("*.tgz")
        archive.rename(folder / "package.tgz")

    with tarfile.open(provided(f"npm-archives/{package}", install) / "package.tgz") as tar:
        return tar.extractfile(f"package/{member}").read()


def run_with_apt(script, folder):
    """Runs a script that downloads from Debian, and again with new lists if they were stale."""
    if subprocess.run(["bash", "-c", script], cwd=folder).returncode != 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["bash", "-c", script], cwd=folder, check=True)
