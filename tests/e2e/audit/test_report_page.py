"""The HTML report, in Chromium."""

import re
import subprocess

import pytest
from audited import audit
from browser import CHROMIUM, Browser
from harness import SPINNEY, wait_until
from recorded import HOSTILE

from bazel import Bazel

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

PEEK = (
    'genrule(name = "{0}", srcs = ["a"], outs = ["{0}.o"], cmd = "cat $$(realpath $<).{1} > $@")\n'
)
WIDE = 60

FILES = {
    "wide/BUILD": "".join(PEEK.format(f"t{i:02}", "shared") for i in range(WIDE)),
    "wide/deep/BUILD": PEEK.format("old", "accepted"),
    "broken/BUILD": """
genrule(name = "lacks", outs = ["l"], cmd = "cat broken/data > $@")
genrule(name = "typo", outs = ["t"], cmd = "exit 7")
genrule(name = "worse", outs = ["w"], cmd = "exit 8")
""",
    "baseline": "//wide/deep:old Genrule undeclared-read wide/deep/a.accepted\n",
    **dict.fromkeys(["wide/a", "wide/a.shared", "wide/deep/a", "wide/deep/a.accepted"], ""),
    "broken/data": "",
}


@pytest.fixture(scope="module")
def browser(shared_scratch):
    browser = Browser(shared_scratch / "browser")
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def red(shared_scratch):
    """The address of the page of an audit that failed in several ways."""
    bazel = Bazel(shared_scratch / "ws", shared_scratch / "base")
    bazel.write(FILES)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.invalid"]
    for words in (["init"], ["commit", "--allow-empty", "-m", "a"]):
        subprocess.run([*git, *words], cwd=bazel.workspace, check=True, capture_output=True)
    page = shared_scratch / "red.html"
    result = audit(bazel, "build", "-k", "//...", flags=["--baseline=baseline", "--html", page])
    assert result.status == 4, result.stderr
    return page.as_uri()


def page_of(recorded, *flags):
    page = recorded.project.root / "report.html"
    recorded.report("--html", page, *flags)
    return page.as_uri()


def subjects(browser):
    return [message.split()[0] for message in browser.texts(".cause .message")]


def test_it_says_which_build_failed_what_broke_and_what_to_do(browser, red, shared_scratch):
    browser.open(red)
    assert browser.texts("h1") == ["The build failed"]
    (top,) = browser.texts("#verdict")
    commit = subprocess.check_output(["git", "-C", shared_scratch / "ws", "rev-parse", "HEAD"])
    assert commit.decode().strip() in top and str(shared_scratch / "ws") in top
    assert re.search(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC", top)
    assert "spinney audit --fix -- bazel build -k //..." in browser.texts("#verdict pre")
    failures = browser.texts(".failure .message")
    assert [line.split()[0] for line in failures] == [
        f"//broken:{name}" for name in ("typo", "worse", "lacks")
    ]
    assert "exit status 7" in failures[0]
    assert subjects(browser) == ["//broken:lacks", "//wide:t00", "//wide/deep:old"]
    assert "3 traced and failed" in browser.texts("#coverage")[0]

    (cure,) = browser.texts(".cause:nth-child(2) pre")
    assert re.match(r"buildozer 'add \w+ a.shared' //wide:t00 //wide:t01 ", cure)
    assert cure.count("//wide:") == WIDE
    assert len(browser.texts(".finding")) == 5

    explain = browser.texts(".failure pre")[0].split()[1:]
    command = [SPINNEY, *explain, "--records", shared_scratch / "records"]
    assert "exit 7" in subprocess.check_output(command, text=True)


def test_the_keyboard_reaches_and_copies_a_command_and_keeps_its_place(browser, red):
    browser.open(red)
    permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"]
    browser.call("Browser.grantPermissions", permissions=permissions)
    browser.tab_to(".cause button.copy")
    browser.press("Enter")
    wait_until(lambda: "Copied" in browser.texts("button.copy"))
    copied = browser("navigator.clipboard.readText()")
    assert re.fullmatch(r"buildozer 'add \w+ data' //broken:lacks", copied)

    browser.tab_to(".cause button.more")
    browser.press("Enter")
    assert browser("document.activeElement.innerText").startswith("//wide:t05")


def test_a_view_can_be_sent_and_back_returns_to_the_one_before(browser, red):
    browser.open(red)
    browser.tab_to("#search")
    browser.type("//wide:all")
    browser.tab_to(".finding:nth-child(3) > summary")
    browser.press("Enter")
    sent = browser("location.href")

    browser.tab_to("#levels .accepted input")
    browser.press(" ")
    assert browser.texts(".finding[open] > summary")[0].startswith("//wide:t02")
    browser("history.back()")
    wait_until(lambda: browser("document.querySelector('#levels .accepted input').checked"))
    assert subjects(browser) == ["//wide:t00"]
    browser("history.back()")
    wait_until(lambda: len(subjects(browser)) == 3)
    assert browser("document.querySelector('#search').value") == ""

    browser.open(sent)
    assert subjects(browser) == ["//wide:t00"]
    assert browser("document.activeElement.innerText").startswith("//wide:t02")
    browser.open(sent.replace("t02", "t59"))
    assert browser.texts(".finding[open] > summary")[0].startswith("//wide:t59")
    browser.open(f"{red}#rule=%3Cb%3E&show=constructor&finding=gone&at=nowhere&q=%")
    assert browser.texts("#matches") == ["No finding matches."]


def test_search_knows_patterns_and_says_what_the_levels_hide(browser, red):
    browser.open(red)
    browser.tab_to("#search")
    for query, expected in (
        ("//wide/...", ["//wide:t00", "//wide/deep:old"]),
        ("@//wide:*", ["//wide:t00"]),
        ("//wid/...", []),
        ("//...:all lacks", ["//broken:lacks"]),
        ("wide/deep/BUILD", ["//wide/deep:old"]),
        ("//wide:T54", ["//wide:t54"]),
    ):
        browser.type(query)
        assert subjects(browser) == expected, query

    browser.type("host-dependency")
    assert browser.texts("#matches")[0].startswith("The unticked levels hold")
    browser.tab_to("#matches button")
    browser.press("Enter")
    assert subjects(browser)

    browser.open(f"{red}#show=")
    assert browser.texts("#matches")[0].startswith("The unticked levels hold")
    assert browser.texts("h1") == ["The build failed"]


def test_nothing_is_off_a_phones_screen(browser, red):
    browser.open(red, width=390)
    beyond = "(node) => node.getBoundingClientRect().right > document.documentElement.clientWidth"
    assert browser(f"[...document.body.querySelectorAll('*')].filter({beyond}).length") == 0


def test_the_heading_follows_fail_on_and_the_coverage(browser, recorded):
    recorded.action("//pkg:probes", f"test -e {recorded.workspace}/pkg/b.txt")
    for flags, heading in (
        ([], "Passed, with 1 warning"),
        (["--fail-on=warning"], "Failed: 1 warning"),
    ):
        browser.open(page_of(recorded, *flags))
        assert browser.texts("h1") == [heading]

    recorded.folder = recorded.project.root / "unseen"
    recorded.action("//pkg:unseen", "true", flags=["--tracer=none"])
    browser.open(page_of(recorded), width=390)
    assert browser.texts("h1")[0].startswith("Incomplete")
    assert "//pkg:unseen" in browser.texts("#coverage")[0]
    assert "not known" in browser.texts("#host")[0]


def brightness(browser, property_):
    colour = browser(f"getComputedStyle(document.body).{property_}")
    return sum(map(int, re.findall(r"\d+", colour))) / 3


def test_hostile_names_are_text_in_every_section_and_both_schemes(browser, recorded):
    recorded.hostile()
    recorded.action("//pkg:idle", "true", ["pkg/a.txt"])
    noise = "echo id $(od -An -N8 -tx8 /dev/urandom) > bazel-out/bin/out"
    recorded.action("//pkg:varies", noise, flags=["--verify"])
    page = page_of(recorded)

    browser.open(page)
    for _ in range(2):
        browser(
            "document.querySelectorAll('details:not([open]) > summary').forEach((s) => s.click())"
        )
    assert browser.texts("img, main b, #verdict b, main script") == []
    assert browser("performance.getEntriesByType('resource').length") == 0
    (findings,) = browser.texts("#findings")
    for text in (HOSTILE[0], HOSTILE[1], r"line\ndelete", r"\x1b[2J\xe2\x80\xae", r"caf\xe9"):
        assert text in findings
    assert "Depends on\nchance" in findings and "One run\nid " in findings
    assert "1 action ran again" in browser.texts("#coverage")[0]
    assert "--sandbox_add_mount_pair=/usr" in browser.texts("#host")[0]
    assert "pkg/a.txt" in browser.texts("#unused")[0]
    assert "Genrule" in browser.texts("#staging")[0]
    assert brightness(browser, "backgroundColor") > 200 > 50 > brightness(browser, "color")

    browser.open(page, scheme="dark")
    assert brightness(browser, "color") > 200 > 50 > brightness(browser, "backgroundColor")
