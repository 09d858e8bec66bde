"""Fills a folder with the records of real actions, and reports on it."""

import base64
import json
import os
import shlex

HOSTILE = [
    "odd/</script><img src=x onerror=alert(1)>",
    "odd/<!--<script>]]>&amp;\"'",
    "odd/line\ndelete|other",
    "odd/\x1b[2J\u202e\uffff",
    "odd/caf\udce9 {0} [a](b)",
]

# Loading the BPF program anew would take longer than these actions do.
QUICK = ["--tracer=seccomp"]

BUILD = """\
genrule(name = "old")

genrule(
    name = "bad",
)
"""


class Recorded:
    def __init__(self, project):
        self.project = project
        self.workspace = project.workspace
        self.folder = project.root / "records"
        project.write({"pkg/BUILD": BUILD, "odd/BUILD": "", "pkg/a.txt": "a\n", "pkg/b.txt": "b\n"})

    def action(self, label, command, inputs=(), flags=(), **fields):
        outputs = [{"path": "bazel-out/bin/out", "optional": True}]
        spec = self.project.spec(command, inputs, outputs, label=label, **fields)
        result = self.project.spinney("run", spec, "--records", self.folder, *QUICK, *flags)
        assert result.status != 125, result.stderr

    def escape(self, label, *names):
        """An action that reads files of the workspace without declaring them."""
        self.action(label, shlex.join(["cat", *(str(self.workspace / name) for name in names)]))

    def hostile(self):
        self.project.write(dict.fromkeys(HOSTILE, ""))
        names = b"\0".join(os.fsencode(self.workspace / name) for name in HOSTILE)
        listing = {"path": "names", "content": base64.b64encode(names).decode()}
        self.action("//pkg:<b>bold", "xargs -0 cat < names", [listing])

    def report(self, *flags, paths=None):
        path = self.project.root / "report.json"
        path.unlink(missing_ok=True)
        result = self.project.spinney("report", *paths or [self.folder], "--json", path, *flags)
        result.report = json.loads(path.read_text()) if path.exists() else None
        return result
