"""Spinney builds its own sources through its own strategy, against its oldest C library."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import CHECKOUT, SPINNEY, TOOLS, Project
from provisions import conda_prefix

from bazel import Bazel, runners

SYSROOTS = {"x86_64": "sysroot_linux-64=2.34", "aarch64": "sysroot_linux-aarch64=2.34"}

LIBRARY_HEADERS = """
    archive.h archive_entry.h bpf gelf.h jansson.h jansson_config.h libelf.h nettle protobuf-c
    libmnl seccomp.h seccomp-syscalls.h xxhash.h zstd.h zstd_errors.h
"""


def sysroot_of(machine):
    """glibc 2.34, with the headers of Linux 5.14."""
    return conda_prefix(SYSROOTS[machine]) / f"{machine}-conda-linux-gnu/sysroot"


def link_library_headers(folder):
    """The host's libraries, without the C library and the kernel that lie among them."""
    folder.mkdir()
    for name in LIBRARY_HEADERS.split():
        (folder / name).symlink_to(Path("/usr/include") / name)


def write_compiler(path, headers):
    sysroot = sysroot_of(os.uname().machine)
    # Without -B and -L, Debian's gcc would take the start files and libraries from beside itself.
    flags = f"--sysroot={sysroot} -B{sysroot}/usr/lib64 -L{sysroot}/usr/lib64 -idirafter {headers}"
    path.parent.mkdir()
    path.write_text(f'#!/bin/sh\nexec {shutil.which("gcc")} {flags} "$@"\n')
    path.chmod(0o755)


@pytest.fixture(scope="module")
def built(shared_scratch):
    """The result of the build, and the folder of its outputs."""
    root = shared_scratch
    link_library_headers(root / "include")
    write_compiler(root / "bin/gcc", root / "include")
    (root / "rc").write_bytes(subprocess.check_output([SPINNEY, "bazelrc"]))
    with Bazel(CHECKOUT, root / "base", startup=[f"--bazelrc={root}/rc"]) as bazel:
        result = bazel(
            "build",
            "//tools/cli:spinney",
            "//tools/strategy:spinney.jar",
            "--spinney_fail_on=error",
            f"--spinney_toolchain_root={TOOLS}",
            f"--spinney_toolchain_root={root}/bin",
            f"--spinney_toolchain_root={root}/include",
            f"--repo_env=CC={root}/bin/gcc",
            f"--action_env=PATH={root}/bin:/usr/bin:/bin",
            "--copt=-O0",
            # The host's static libgcc wants this of glibc 2.35, to unwind, which nothing here does.
            "--linkopt=-Wl,--defsym=_dl_find_object=0",
            "--copt=-U_FORTIFY_SOURCE",
            "--experimental_convenience_symlinks=ignore",
        )
    [outputs] = root.glob("base/execroot/*/bazel-out/*-opt/bin")
    return result, outputs


def test_it_builds_itself_without_an_error(built):
    result, outputs = built
    assert runners(result)["spinney"] > len(list(CHECKOUT.glob("forest/*.c")))
    assert "linux-sandbox" not in runners(result)
    programs = (outputs / "tools/cli/spinney", SPINNEY)
    assert len({subprocess.check_output([p, "--version"]) for p in programs}) == 1


def test_what_is_built_against_glibc_2_34_traces_an_action_with_it(built, scratch):
    outputs = built[1]
    sysroot = sysroot_of(os.uname().machine)
    used = "".join(path.read_text() for path in outputs.glob("*/_objs/**/*.d"))
    assert {p for p in used.split() if p.endswith("/features.h")} == {
        f"{sysroot}/usr/include/features.h"
    }

    project = Project(scratch)
    project.write({"pkg/undeclared": "read"})
    [loader] = sysroot.glob("lib64/ld-linux-*")
    program = [loader, "--library-path", sysroot / "lib64", outputs / "tools/cli/spinney"]
    spec = project.spec(f"cat {project.workspace}/pkg/undeclared")
    done = subprocess.run(
        [*program, "run", spec, "--tracer=seccomp"], env=project.env, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "read"), done.stderr
    assert "[undeclared-read]" in done.stderr


def test_the_sources_that_depend_on_the_processor_compile_for_arm64(built, shared_scratch):
    listing = ["git", "grep", "-lE", r"__x86_64__|ARCHITECTURE_|REGISTERS_|\bSYS_", "--", "*.c"]
    found = subprocess.check_output(listing, cwd=CHECKOUT, text=True).split()
    sources = [path for path in found if not re.match("tests/|tools/bench/|bpf/kernel/", path)]
    assert "bpf/seccomp/registers.c" in sources
    compiler = ["clang", "--target=aarch64-linux-gnu", f"--sysroot={sysroot_of('aarch64')}"]
    flags = ["-fsyntax-only", "-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
    folders = ["-iquote", ".", "-iquote", built[1], "-idirafter", shared_scratch / "include"]
    done = subprocess.run(
        [*compiler, *flags, *folders, *sources], cwd=CHECKOUT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
