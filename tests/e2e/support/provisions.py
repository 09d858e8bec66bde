"""Programs and files that a test needs, installed into the tools folder when first asked for."""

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


def npm_file(package, member):
    """One file of npm's NAME@VERSION. None of the package's code is run."""
    path = TOOLS / "npm" / package / member
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as work:
            pack = ["npm", "pack", "--silent", "--ignore-scripts", package]
            subprocess.run(pack, cwd=work, check=True, stdout=subprocess.DEVNULL)
            [archive] = Path(work).glob("*.tgz")
            fresh = Path(work) / "member"
            with tarfile.open(archive) as tar:
                fresh.write_bytes(tar.extractfile(f"package/{member}").read())
            fresh.rename(path)
    return path
