"""Follows the manual's pages as a reader would. A fenced block's language says what to do with it:

console  Commands after "$ ", run in a copy of docs/example, each followed by some of its output.
sh       Commands, run in a clone of the checkout.
text     Some of what the last sh block printed.
other    Text to append to the file that its first line, or else its fence, names.

A command must succeed, unless it ends in "# exits with N". In output, a line "..." stands for any
lines, and "..." within a line for any text. Durations and the width of spaces are not compared.
"""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\S*) ?(.*)\n((?s:.*?))^```$", re.MULTILINE)

# Commands that start so are listed as skipped, each with its reason.
NOT_RUN = {
    "tools/test": "it would run these tests again",
    "tools/bench/run": "it takes an hour, and needs an idle machine",
    "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0": "it changes the host's kernel",
}


@dataclass
class Command:
    line: str
    status: int
    shown: list[str]

    @classmethod
    def parse(cls, text):
        first, *shown = text.splitlines()
        line, _, comment = first.partition("  # ")
        status = re.fullmatch(r"exits with (\d+)", comment)
        return cls(line.strip(), int(status[1]) if status else 0, shown)

    @property
    def obstacle(self):
        return next((why for start, why in NOT_RUN.items() if self.line.startswith(start)), None)


@dataclass
class Block:
    language: str
    title: str
    text: str

    @property
    def file(self):
        named = re.match(r"# (\S+)\n", self.text)
        return None if self.language in ("console", "sh", "text") else self.title or named[1]

    @property
    def commands(self):
        if self.language == "console":
            before, *texts = re.split(r"^\$ ", self.text, flags=re.MULTILINE)
            assert not before, f"output without a command: {before}"
        elif self.language == "yaml":
            texts = re.findall(r"\brun: (.*)", self.text)
        else:
            texts = self.text.splitlines() if self.language == "sh" else []
        return [Command.parse(text) for text in texts]


def blocks(page):
    """A block without a language is a drawing."""
    return [Block(*parts) for parts in FENCE.findall(page.read_text()) if parts[0]]


def prose(page):
    return FENCE.sub("", page.read_text())


def code_spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def shows(output, shown):
    def plain(line):
        return " ".join(re.sub(r"\b[\d.]+ m?s\b", "TIME", line).split())

    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in map(plain, shown)
    )
    text = "".join(f"{plain(line)}\n" for line in output.splitlines())
    return bool(re.search(f"^{pattern}", text, re.MULTILINE))


@dataclass
class Terminal:
    folder: Path
    env: dict

    def run(self, line, status=0):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        assert done.returncode == status, f"$ {line}\n{done.stdout[-4000:]}"
        return done.stdout

    def follow(self, block):
        """Runs the block's commands, checks what they print, and returns all of that."""
        outputs = []
        for command in block.commands:
            if not command.obstacle:
                output = self.run(command.line, command.status)
                assert shows(output, command.shown), f"$ {command.line}\n{output[-4000:]}"
                outputs.append(output)
        return "".join(outputs)
