"""Throwaway packages in a workspace of varied_workspace.py, for tests that share one server."""

import itertools

from varied_workspace import LOAD

NUMBERS = itertools.count()

# Reads a file beside the real a.txt, which plain Bazel allows.
ESCAPE = "cat $(dirname $(realpath $1))/sécret.txt"
SIBLINGS = {"a.txt": "a\n", "sécret.txt": "hidden\n"}


class Package:
    """A new package, so that no test finds another's actions up to date."""

    def __init__(self, bazel):
        self.bazel = bazel
        self.name = f"p{next(NUMBERS)}"
        self.all = f"//{self.name}:all"
        self.bin = bazel.workspace / "bazel-bin" / self.name
        self.logs = bazel.workspace / "bazel-testlogs" / self.name

    def write(self, files):
        self.bazel.write({f"{self.name}/{name}": text for name, text in files.items()})

    def declare(self, kind, **targets):
        """Each target is its command, or its attributes."""
        text = LOAD
        for name, target in targets.items():
            attributes = {"name": name} | ({"cmd": target} if isinstance(target, str) else target)
            text += f"{kind}({', '.join(f'{k} = {v!r}' for k, v in attributes.items())})\n"
        self.write({"BUILD": text})

    def build(self, *flags, status=0):
        return self.bazel("build", self.all, *flags, status=status)

    def output(self, name):
        return (self.bin / f"{name}.out").read_text().strip()


def records(folder):
    return sorted(folder.glob("*.record"))
