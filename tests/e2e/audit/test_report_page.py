"""The HTML report, in Chromium."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest
from recorded import HOSTILE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
DARK = "--blink-settings=preferredColorScheme=0"

# Uses the page as a reader would, and leaves what it saw in place of the page.
READER = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const messages = () => all(".cause .message").map((node) => node.textContent);
function type(id, value) {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event("input", { bubbles: true }));
  return messages();
}
const seen = {
  headline: all("h1")[0].textContent,
  messages: messages(),
  foreign: all("img, main b, main script").length,
  requests: performance.getEntriesByType("resource").length,
  chain: all(".cause")[0].querySelector(".step").parentNode.textContent,
  sections: Object.fromEntries(all("section").map((node) => [node.id, node.textContent])),
  background: getComputedStyle(document.body).backgroundColor,
  ink: getComputedStyle(document.body).color,
  overflows: document.documentElement.scrollWidth > innerWidth,
  firstPage: all(".finding").length,
  secondPage: (all(".cause .more")[0].click(), all(".finding").length),
  searched: type("search", "ONERROR img"),
  oneTarget: type("search", "//pkg:t54"),
  byRule: (type("search", ""), type("rule", "undeclared-stat")),
  notes: (type("rule", "host-dependency"), all("#levels .note input")[0].click(), messages()),
};
document.body.textContent = "SEEN" + encodeURIComponent(JSON.stringify(seen)) + "NEES";
</script>"""


def read_page(page, *flags):
    profile = f"--user-data-dir={page.parent / 'browser'}"
    command = [CHROMIUM, *FLAGS, profile, *flags, "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True).stdout
    return json.loads(unquote(re.search(r"<body>SEEN(.*)NEES", dom)[1]))


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour))) / 3


def test_the_page_shows_searches_and_filters_with_hostile_names_as_text(project, recorded):
    recorded.hostile()
    for i in range(55):
        recorded.escape(f"//pkg:t{i}", "pkg/b.txt")
    recorded.action("//pkg:probes", f"test -e {recorded.workspace}/pkg/b.txt", ["pkg/a.txt"])
    recorded.action("//pkg:unseen", "true", flags=["--tracer=none"])
    noise = "echo id $(od -An -N8 -tx8 /dev/urandom) > bazel-out/bin/out"
    recorded.action("//pkg:varies", noise, flags=["--verify"])
    page = project.root / "report.html"
    recorded.report("--html", page)
    page.write_text(page.read_text().replace("</body>", READER + "</body>"))

    seen = read_page(page)
    assert seen["headline"] == f"{56 + len(HOSTILE)} errors and 1 warning"
    assert "pkg/b.txt" in seen["messages"][0]
    assert (seen["foreign"], seen["requests"], seen["overflows"]) == (0, 0, False)
    for text in (HOSTILE[0], HOSTILE[1], r"line\ndelete", r"\x1b[2J\xe2\x80\xae", r"caf\xe9"):
        assert text in seen["sections"]["findings"]
    assert "Depends onchance" in seen["sections"]["findings"]
    assert "One runid " in seen["sections"]["findings"]
    assert "1 action ran again" in seen["sections"]["coverage"]
    assert "cat" in seen["chain"]
    assert "//pkg:unseen" in seen["sections"]["coverage"]
    assert "--sandbox_add_mount_pair=/usr" in seen["sections"]["host"]
    assert "pkg/a.txt" in seen["sections"]["unused"]
    assert "Genrule" in seen["sections"]["staging"]

    assert seen["secondPage"] - seen["firstPage"] == 5
    for found, label in (("searched", "<b>bold"), ("oneTarget", "t54"), ("byRule", "probes")):
        assert {message.split()[0] for message in seen[found]} == {f"//pkg:{label}"}
    assert seen["notes"]

    dark = read_page(page, DARK)
    assert brightness(seen["background"]) > 200 > 50 > brightness(seen["ink"])
    assert brightness(dark["ink"]) > 200 > 50 > brightness(dark["background"])
