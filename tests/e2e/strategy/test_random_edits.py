"""Whatever is edited, switched or restarted, each build gives what a clean one would.

SPINNEY_STEPS and SPINNEY_SEED choose a longer walk, or another.
"""

import contextlib
import os
import random
import re
import signal
import subprocess

import pytest
from harness import SPINNEY

from bazel import Bazel

STEPS = int(os.environ.get("SPINNEY_STEPS", "14"))
SEED = int(os.environ.get("SPINNEY_SEED", "1"))
STEPS_BETWEEN_CLEAN_BUILDS = 100
SECONDS_FOR_A_STEP = 600

# Each is run in the workspace or in its sandbox. $HERE leads out of the latter, by a link.
PREAMBLE = 'HERE=$(dirname "$(realpath anchor)"); PATH={host}/first:{host}/second:/usr/bin:/bin; '
COMMANDS = {
    "declared": "cat lib/a lib/b",
    "sibling": 'cat "$HERE/loose"',
    "optional": 'cat "$HERE/extra/one" 2>/dev/null || echo none',
    "listing": 'ls "$HERE/extra"',
    "size": 'stat -c %s "$HERE/loose" {host}/setting',
    "setting": "cat {host}/setting",
    "chosen": 'if grep -q 1 {host}/setting; then cat "$HERE/loose"; else cat lib/c; fi',
    "tool": "tool",
    "linked": "cat {host}/current/version",
}
# A test passes or fails by what it finds, and always prints it.
TESTS = {
    "reads": "cat lib/a",
    "asks": "stat -Lc %s lib/b",
    "lists": "ls lib",
    "decides": "if grep -q 1 lib/a; then cat lib/b; else cat lib/c; fi",
    "strays": 'cat "$HERE/lib/c" {host}/setting',
    "uses": "cat lib/d 2>/dev/null || tool",
}
VERDICT = 'found=$({}); echo "found" $found; [[ $found != *3* ]]'

RULES = """
def _step(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".out")
    command = "(%s) > %s" % (ctx.attr.cmd, out.path)
    ctx.actions.run_shell(inputs = ctx.files.srcs, outputs = [out], command = command)
    return [DefaultInfo(files = depset([out]))]

def _check(ctx):
    ctx.actions.write(ctx.outputs.executable, "#!/bin/bash\\n" + ctx.attr.cmd, True)
    return [DefaultInfo(runfiles = ctx.runfiles(ctx.files.srcs))]

ATTRS = {"cmd": attr.string(), "srcs": attr.label_list(allow_files = True)}
step = rule(_step, attrs = ATTRS)
check_test = rule(_check, attrs = ATTRS, test = True)
"""


class World:
    def __init__(self, root, rng):
        self.rng = rng
        self.host = root / "host"
        self.workspace = root / "ws"
        self.branches = [{}, {}]
        self.commands = {name: self.expand(text) for name, text in COMMANDS.items()}
        self.tests = {name: self.expand(VERDICT.format(text)) for name, text in TESTS.items()}
        for version in "12":
            self.put(self.host / version / "version", version)
        (self.host / "current").symlink_to("1")
        (self.host / "first").mkdir()
        self.put(self.host / "second/tool", "#!/bin/sh\necho 0")
        self.put(self.host / "setting", "0")
        for name in ("anchor", "loose", "lib/a", "lib/b", "lib/c", "extra/kept"):
            self.put(self.workspace / name, "0")
        build = 'load(":rules.bzl", "check_test", "step")\nALL = ["anchor"] + glob(["lib/*"])\n'
        for name, text in self.commands.items():
            sources = "ALL" if "lib/" in text else '["anchor"]'
            build += f"step(name = {name!r}, cmd = {text!r}, srcs = {sources})\n"
        join = "cat bazel-out/*/bin/{" + ",".join(sorted(self.commands)) + "}.out"
        build += f"step(name = 'joined', cmd = {join!r}, srcs = {list(self.commands)})\n"
        for name, text in self.tests.items():
            build += f"check_test(name = {name!r}, cmd = {text!r}, srcs = ALL)\n"
        self.put(self.workspace / "BUILD", build)
        self.put(self.workspace / "rules.bzl", RULES)

    def expand(self, text):
        return (PREAMBLE + text).replace("{host}", str(self.host))

    def put(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        path.chmod(0o755 if text.startswith("#!") else 0o644)

    def value(self):
        """Few values, so that old states come back. Some differ only in their size."""
        return self.rng.choice(["0", "1", "2", "3", "11", "20"])

    def toggle(self, path, text):
        path.unlink() if path.exists() and self.rng.random() < 0.6 else self.put(path, text)

    def edit_declared(self):
        self.put(self.workspace / "lib" / self.rng.choice("abc"), self.value())

    def toggle_declared(self):
        self.toggle(self.workspace / "lib/d", self.value())

    def edit_undeclared(self):
        self.put(self.rng.choice([self.workspace / "loose", self.host / "setting"]), self.value())

    def edit_keeping_the_time(self):
        path = self.rng.choice([self.workspace / "loose", self.host / "setting"])
        before = path.stat()
        self.put(path, self.value())
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def toggle_undeclared(self):
        self.toggle(self.workspace / "extra" / self.rng.choice(["one", "two"]), self.value())

    def upgrade_tool(self):
        self.put(self.host / "second/tool", f"#!/bin/sh\necho {self.value()}")

    def shadow_tool(self):
        self.toggle(self.host / "first/tool", f"#!/bin/sh\necho first {self.value()}")

    def repoint_link(self):
        (self.host / "current").unlink()
        (self.host / "current").symlink_to(self.rng.choice("12"))

    def switch_branch(self):
        names = ["loose", "extra/one", "extra/two", *(f"lib/{name}" for name in "abcd")]
        paths = [self.workspace / name for name in names]
        self.branches[0] = {path: path.exists() and path.read_text() for path in paths}
        self.branches.reverse()
        for path, text in self.branches[0].items():
            path.unlink(missing_ok=True)
            if text:
                path.write_text(text)

    def expected(self):
        """What the commands give with no Bazel at all, which is what a clean build gives."""

        def run(text):
            done = subprocess.run(["bash", "-c", text], cwd=self.workspace, capture_output=True)
            return done.stdout.decode(), done.returncode == 0

        outputs = {name: run(text)[0] for name, text in self.commands.items()}
        outputs["joined"] = "".join(outputs[name] for name in sorted(outputs))
        return outputs | {name: run(text) for name, text in self.tests.items()}

    def built(self, bazel, *flags):
        said = bazel("test", "//:all", "--keep_going", *flags, status=None)
        assert said.status in (0, 3), said.stderr
        outputs = {
            name: (self.workspace / f"bazel-bin/{name}.out").read_text()
            for name in [*self.commands, "joined"]
        }
        for name in self.tests:
            log = (self.workspace / f"bazel-testlogs/{name}/test.log").read_text()
            passed = re.search(rf"//:{name} .*PASSED", said.stdout) is not None
            outputs[name] = (log[log.index("found") :], passed)
        return outputs


EDITS = [
    *[World.edit_declared, World.edit_undeclared] * 3,
    World.toggle_declared,
    World.edit_keeping_the_time,
    World.toggle_undeclared,
    World.upgrade_tool,
    World.shadow_tool,
    World.repoint_link,
    World.switch_branch,
]


@pytest.mark.parametrize("tracer", ["auto", "seccomp"])
def test_every_build_equals_a_clean_one(scratch, tracer):
    rng = random.Random(f"{SEED} {tracer}")
    world = World(scratch, rng)
    with contextlib.ExitStack() as stack:
        bases = [stack.enter_context(Bazel(world.workspace, scratch / name)) for name in "ab"]
        rc = subprocess.check_output([SPINNEY, "bazelrc"], text=True)
        rc += f"build --spinney_tracer={tracer} --incompatible_strict_action_env\n"
        bases[0].write({".bazelrc": rc + "build --remote_download_outputs=all"})
        history = []
        for step in range(1, STEPS + 1):
            signal.alarm(SECONDS_FOR_A_STEP)  # in place of the limit for a whole test
            for edit in rng.choices(EDITS, k=rng.choice([1, 1, 2])):
                edit(world)
                history.append(edit.__name__)
            chance = rng.random()
            if chance < 0.01:
                bases[0].shutdown()
            elif chance < 0.03:
                bases[0]("clean")
            elif chance < 0.08 or step == STEPS // 2:
                bases.reverse()
            flags = [f"--disk_cache={scratch}/cache"] * (rng.random() < 0.7)
            flags += ["--spinney_key_on_reads=TestRunner,Action"] * (rng.random() < 0.7)
            history.append(f"step {step}: {chance:.2f} {flags}")
            expected = world.expected()
            assert world.built(bases[0], *flags) == expected, "\n".join(history[-20:])

            if step % STEPS_BETWEEN_CLEAN_BUILDS == 0 or step == STEPS:
                bases[0]("clean")
                assert world.built(bases[0], "--nospinney") == expected
                bases[0]("clean")
                print(f"{step} steps were right", flush=True)
