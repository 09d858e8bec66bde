"""The manual is true: its commands work as shown, and its links lead somewhere.

test_delivery.py runs the blocks that need a clone of the checkout.
"""

import os
import re
import shlex
import subprocess

import pytest
from buildozer import path_with_buildozer
from harness import CHECKOUT, PREFIX, TOOLS, own_mounts
from manual import PAGES, Terminal, blocks, code_spans, prose, shows
from provisions import conda_prefix
from services import Services

from bazel import QUICK_JVM, VERSIONS, copy_example

COMMANDS = [c for page in PAGES for block in blocks(page) for c in block.commands]
SYSTEM_POLICY = "/etc/spinney/spinney.rules"
GITCONFIG = "[user]\nname = Reader\nemail = reader@example.invalid\n"


def example_blocks(page):
    return [block for block in blocks(page) if block.language not in ("sh", "text")]


@pytest.fixture(scope="module")
def account(shared_scratch):
    """Somebody with Spinney, Bazel and an executor, and the example as a Git repository."""
    home, programs = shared_scratch / "home", shared_scratch / "bin"
    workspace = copy_example(home / "example", fetch=True)
    (workspace / ".gitignore").write_text("/bazel-*\n")
    (home / ".gitconfig").write_text(GITCONFIG)
    (home / ".local").symlink_to(PREFIX)
    (home / ".cache/bazel").mkdir(parents=True)
    programs.mkdir()
    (programs / "bazel").symlink_to(CHECKOUT / "tools/bazel")
    env = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")} | {
        "HOME": str(home),
        "PATH": f"{programs}:{PREFIX}/bin:{path_with_buildozer()}",
        "SPINNEY_TOOLS": str(TOOLS),
        "SPINNEY_BAZEL_VERSION": VERSIONS[0],
    }
    terminal = Terminal(workspace, env)
    terminal.run("git init && git add . && git commit -m Example && git tag example")
    with Services(shared_scratch / "services") as services:
        lines = ["startup --max_idle_secs=300"]
        lines += [f"startup --host_jvm_args={flag}" for flag in QUICK_JVM]
        lines += [f"build:remote {flag}" for flag in services.executor_flags]
        (home / ".bazelrc").write_text("\n".join(lines))
        yield terminal
        terminal.run("bazel shutdown")


@pytest.fixture
def terminal(account):
    """Each page starts from the example as it is checked in. They share only Bazel's server."""
    yield account
    if (account.folder / "bazel-out").exists():
        account.run("bazel clean")
    account.run("git reset --hard example && git clean -dxf")
    added = "find ~ -mindepth 1 -maxdepth 1 ! -name '.*' ! -name example"
    account.run(f"{added} -exec chmod -R u+w {{}} ';' -exec rm -r {{}} +")


def add_file(terminal, block, scratch):
    path = scratch / block.file[1:] if block.file == SYSTEM_POLICY else terminal.folder / block.file
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(block.text)
    if path.name == "spinney.rules":
        check = ["spinney", "policy", "check", "--json", str(scratch / "ruling"), "--", "true"]
        if block.file == SYSTEM_POLICY:
            check[:0] = own_mounts(f"mount -t overlay -o lowerdir={scratch}/etc:/etc none /etc")
        assert terminal.run(shlex.join(check)) == ""
    elif block.language == "yaml":
        terminal.run(f"{conda_prefix('actionlint')}/bin/actionlint {block.file}")


@pytest.mark.parametrize("page", filter(example_blocks, PAGES), ids=lambda page: page.stem)
def test_a_page_works_from_top_to_bottom(terminal, scratch, page):
    for block in example_blocks(page):
        if block.file:
            add_file(terminal, block, scratch)
        terminal.follow(block)


def test_the_commands_that_cannot_run_here():
    reasons = [f"`{c.line}`, since {c.obstacle}" for c in COMMANDS if c.obstacle]
    pytest.skip(f"the manual's commands that are NOT RUN: {'; '.join(reasons)}")


def test_a_command_in_a_sentence_is_part_of_one_that_is_run():
    def is_part(span, line):
        words = iter(line.split())
        return all(word in words for word in span.split())

    assert [
        (page.name, span)
        for page in PAGES
        for span in code_spans(page)
        if re.match(r"(spinney|bazel|sudo|tools/\S+) ", span)
        and not any(is_part(span, command.line) for command in COMMANDS)
    ] == []


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (["a 9.5 s", "b  c"], True),
        (["a ...", "...", "d"], True),
        (["a ...", "d"], False),
        (["b"], False),
        (["d", "...", "b c"], False),
    ],
)
def test_output_must_be_whole_lines_in_order(shown, expected):
    assert shows("a 0.1 s\n  b c\nd\n", shown) == expected


def leads_somewhere(folder, link):
    name, _, anchor = link.partition("#")
    if not (path := folder / name).exists() or not anchor:
        return path.exists()
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return anchor in (re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings)


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    links = [
        (page, link if link[0] != "#" else page.name + link)
        for page in (*PAGES, CHECKOUT / "CHANGELOG.md", CHECKOUT / "docs/example/README.md")
        for link in re.findall(r"\]\((?!https:)([^)]+)\)", prose(page))
    ]
    assert [(p.name, link) for p, link in links if not leads_somewhere(p.parent, link)] == []
    assert {CHECKOUT / link for page, link in links if page == PAGES[0]} >= set(PAGES[1:])


def test_every_page_that_the_code_names_exists():
    search = ["git", "grep", "-hoE", r"\b[a-z-]+\.md(#[a-z-]+)?", "--", ":!*.md", ":!tests"]
    links = set(subprocess.check_output(search, cwd=CHECKOUT, text=True).split())
    assert "findings.md" in links
    assert [link for link in links if not leads_somewhere(CHECKOUT / "docs", link)] == []


def test_every_rule_of_a_finding_is_described():
    table = (CHECKOUT / "spawn/policy/finding_rule_table.h").read_text()
    rules = set(re.findall(r'FINDING_RULE\(\w+, "([a-z-]+)",', table))
    assert "undeclared-read" in rules
    assert rules - set(code_spans(CHECKOUT / "docs/findings.md")) == set()
