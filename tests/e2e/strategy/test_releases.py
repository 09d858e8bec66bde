"""Each release of Bazel gets lines that work, or a message with the way out."""

import re
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import PREFIX, SPINNEY, TOOLS

from bazel import VERSIONS, Bazel

JAR = PREFIX / "share/spinney/spinney.jar"
GENRULE = {"BUILD": 'genrule(name = "g", outs = ["g.txt"], cmd = "touch $@")'}


def bazelrc(*arguments, **options):
    command = [SPINNEY, "bazelrc", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def installed_prefix(version, scratch):
    Bazel(scratch / "ws", scratch / "base", version).install()
    prefix = TOOLS / f"bazel-{version}"
    if not prefix.exists():
        pytest.skip(f"Bazel {version} is not conda-forge's, so its classes are not at hand")
    return prefix


def members_used(javap):
    """Those of Bazel and its libraries, from the constant pools of the jar's classes."""
    names = [n.removesuffix(".class") for n in zipfile.ZipFile(JAR).namelist() if ".class" in n]
    listing = subprocess.check_output([javap, "-v", "-p", "-cp", JAR, *names], text=True)
    found = re.findall(r'= (\w+)ref .*// (com/google/\S+)\."?([\w<>$]+)"?:(\S+)', listing)
    return {
        f"{kind} {owner.replace('/', '.')} {name} {type_}" for kind, owner, name, type_ in found
    }


@pytest.mark.parametrize("version", ["7.3.1", *VERSIONS])
def test_every_member_that_the_jar_uses_exists(version, scratch):
    programs = installed_prefix(VERSIONS[-1], scratch) / "lib/jvm/bin"
    (server,) = installed_prefix(version, scratch).glob("share/bazel/install/*/A-server.jar")
    members = members_used(programs / "javap")
    assert len(members) > 100
    absent = "Method com.google.devtools.build.lib.vfs.Path teleport ()V"
    check = [programs / "java", "-cp", server, Path(__file__).with_name("MemberCheck.java")]
    missing = subprocess.check_output(check, input="\n".join([*members, absent]), text=True)
    assert missing.splitlines() == [absent]


@pytest.mark.parametrize(
    ("release", "works"),
    [
        ("6.5.0", False),
        ("7.0.2", False),
        ("7.1.0", True),
        ("8.7.0- (@non-git)", True),
        ("9.1.0rc1", True),
        ("9.0.0-pre.20250121.1", False),
        ("10.0.0", False),
        ("no_version", False),
    ],
)
def test_bazelrc_prints_lines_only_for_a_release_that_it_knows(release, works, scratch):
    (scratch / "bazel").write_text(f"#!/bin/sh\necho 'bazel {release}'\n")
    (scratch / "bazel").chmod(0o755)
    result = bazelrc(env={"PATH": str(scratch)})
    assert (result.returncode, bool(result.stdout)) == ((0, True) if works else (2, False))
    assert ("--route drop-in" in result.stderr) != works


def test_bazelrc_starts_a_new_line_in_a_file_that_lacks_its_last_line_end(scratch):
    (scratch / "rc").write_text("build -c opt")
    with (scratch / "rc").open("a") as rc:
        subprocess.run([SPINNEY, "bazelrc"], stdout=rc, env={"PATH": str(scratch)}, check=True)
    first, second, _ = (scratch / "rc").read_text().splitlines()
    assert (first, second.split()[0]) == ("build -c opt", "startup")


def test_on_bazel_6_the_strategy_refuses_and_the_drop_in_works(scratch):
    with Bazel(scratch / "ws", scratch / "base", "6.6.0") as bazel:
        lines = bazelrc(env={"PATH": str(scratch)}).stdout
        wrapper = f'#!/bin/sh\nexec {bazel.argv[0]} --max_idle_secs=60 "$@"\n'
        bazel.write(GENRULE | {".bazelrc": lines, "wrapper": wrapper})
        here = {"cwd": bazel.workspace, "env": bazel.env}

        refused = bazelrc("./wrapper", **here)
        assert (refused.returncode, refused.stdout) == (2, "")
        assert "this is 6.6.0" in refused.stderr
        assert "--route drop-in" in bazel("build", "//:g", status=2).stderr
        assert "6.6.0" in bazel("info", "release").stdout

        lines = bazelrc("--route=drop-in", "--", *bazel.argv, **here).stdout
        bazel.write({".bazelrc": "", "drop-in.bazelrc": lines})
        bazel.argv.append("--bazelrc=drop-in.bazelrc")
        assert "spinney linux-sandbox" in bazel("build", "//:g", "--sandbox_debug").stderr
        assert len(list(bazel.output_base.glob("spinney/records/*.record"))) == 1


def test_the_drop_in_takes_the_mounts_of_bazel_7_0(project):
    """The call is as that release's LinuxSandboxedSpawnRunner makes it."""
    project.write({"pkg/a.txt": "a\n", "pkg/secret.txt": "secret\n"})
    (project.output_base / "DO_NOT_BUILD_HERE").write_text(str(project.workspace))
    sandbox = project.output_base / "sandbox/linux-sandbox/1"
    forest, tmp = sandbox / "execroot/_main", sandbox / "_hermetic_tmp"
    (forest / "pkg").mkdir(parents=True)
    (forest / "pkg/a.txt").symlink_to("/tmp/bazel-source-roots/0/pkg/a.txt")
    mounts = {
        "bazel-execroot": project.exec_root.parent,
        "bazel-working-directory": forest.parent,
        "bazel-source-roots/0": project.workspace,
    }
    inner = "/tmp/bazel-working-directory/_main"
    flags = ["-W", inner, "-w", inner, "-w", "/tmp"]
    for name, source in mounts.items():
        (tmp / name).mkdir(parents=True)
        flags += ["-M", source, "-m", tmp / name]
    script = "cat pkg/a.txt $(dirname $(realpath pkg/a.txt))/secret.txt > out"
    command = [SPINNEY, "linux-sandbox", *flags, "-M", tmp, "-m", "/tmp", "--", "sh", "-c", script]
    subprocess.run(command, env=project.env, check=True)

    assert (forest / "out").read_text() == "a\nsecret\n"
    (record,) = project.output_base.glob("spinney/records/*.record")
    account = subprocess.run([SPINNEY, "explain", record], capture_output=True, text=True).stdout
    assert "read pkg/secret.txt, which is not an input" in account


def test_bazelrc_needs_no_bazel_even_if_the_path_has_a_closed_folder(unprivileged):
    closed = unprivileged.root / "closed"
    closed.mkdir(mode=0)
    result = unprivileged.spinney("bazelrc", env={"PATH": f"{closed}/bin"})
    assert (result.status, result.stdout.split()[-1:]) == (0, ["--spinney"]), result.stderr
