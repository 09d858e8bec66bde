"""Every command and flag that Spinney or its manual advises is accepted as typed."""

import base64
import re
import subprocess

from harness import CHECKOUT, SPINNEY
from manual import PAGES, code_spans

from bazel import VERSIONS, Bazel

FOLDERS = ("audit", "base", "bazel", "bpf", "diagnosis", "forest", "proto", "spawn")
SOURCES = [
    path
    for folder in (*FOLDERS, "tools/cli", "tools/strategy")
    for path in (CHECKOUT / folder).rglob("*")
    if path.suffix in (".c", ".h", ".java", ".js", ".rules")
]

LITERAL = r'"(?:[^"\\\n]|\\.)*"'
COMMENT_OR_TEXT = re.compile(
    rf"/\*.*?\*/|//[^\n]*|'(?:[^'\\\n]|\\.)'|((?:{LITERAL}[\s+]*)+|`[^`]*`)", re.DOTALL
)
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9_-]*[a-z0-9](?![\w%*-])")
LAST_FLAG = "--end-of-the-advice"
FILE_HEADER = re.compile(r"spinney \w+ \d+\n?")  # a store's name and version

# Those of Docker, systemctl and the tools that advice is about.
OF_OTHER_PROGRAMS = {"--security-opt", "--now"}


def texts_of(path):
    """Its string literals, with those that the compiler would join as one."""
    for match in COMMENT_OR_TEXT.finditer(path.read_text()):
        if text := match[1]:
            parts = [text] if text[0] == "`" else re.findall(LITERAL, text)
            yield "".join(part[1:-1] for part in parts).replace("\\n", "\n")


def advised_commands():
    """The words up to any "--", of each command that is in backquotes or starts a line."""
    texts = [text for path in SOURCES for text in texts_of(path)]
    texts = [text for text in texts if not FILE_HEADER.fullmatch(text)]
    found = re.findall(r"(?:`|^\s*(?:\$ )?)spinney ([a-z][^`\n]*)", "\n".join(texts), re.MULTILINE)
    return {re.split(r" (?:--(?: |$)|[>|#])", line)[0].strip() for line in found}


def test_each_advised_command_gets_past_its_flags(project):
    """One more flag, which is unknown, stops it before it does anything."""
    commands = [line.split() for line in advised_commands() if "%s" not in line.split()[0]]
    assert len(commands) > 30
    for line in commands:
        words = [word for word in line if word != "--help"]
        if words[0].startswith("linux-sandbox"):  # it takes Bazel's flags, by a parser of its own
            continue
        complaints = [
            project.spinney(*words, *value, LAST_FLAG).stderr
            for value in ([], ["1"])  # a sentence may name a flag without its value
        ]
        takes_a_choice = re.search(r" takes \S+\|", complaints[0]) and words[-1].startswith("--")
        assert takes_a_choice or any(
            re.search(rf"unknown flag {LAST_FLAG}", complaint) for complaint in complaints
        ), f"spinney {' '.join(words)}: {complaints[0]}"


def flags_of_bazel(scratch):
    """The newest release's with Spinney's agent, as bytes in which each name can be found."""
    with Bazel(scratch / "ws", scratch / "base", VERSIONS[-1]) as bazel:
        lines = subprocess.check_output([SPINNEY, "bazelrc", bazel.argv[0]], env=bazel.env)
        bazel.write({".bazelrc": lines.decode()})
        return base64.b64decode(bazel("help", "flags-as-proto").stdout)


def test_each_flag_in_a_sentence_is_spinneys_or_bazels(scratch):
    ours = {"--help", "--version"}
    for command in (CHECKOUT / "tools/cli/commands").glob("*.c"):
        usage = subprocess.check_output([SPINNEY, command.stem.replace("_", "-"), "--help"])
        ours |= set(re.findall(r"^  (--\S+)", usage.decode(), re.MULTILINE))
    bazels = flags_of_bazel(scratch)

    def is_bazels(flag):
        names = (flag[2:].encode(), flag.removeprefix("--no").encode())
        return any(b"\n%c%s" % (len(name), name) in bazels for name in names)

    advised = {
        (flag, path.name)
        for path in SOURCES
        if path.suffix != ".rules"  # those advise the flags of the tools that they describe
        for text in texts_of(path)
        if text.count(" ") >= 3
        for flag in FLAG.findall(text)
    }
    assert len(advised) > 40
    spans = [(span, page.name) for page in PAGES for span in code_spans(page)]
    advised |= {(flag[0], name) for span, name in spans if (flag := FLAG.match(span))}
    known = ours | OF_OTHER_PROGRAMS
    assert sorted(row for row in advised if row[0] not in known and not is_bazels(row[0])) == []
