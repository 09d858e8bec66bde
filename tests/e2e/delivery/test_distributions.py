"""The installed Spinney on other hosts: an older C library, AppArmor, and systemd."""

import os
import re
import shutil
import subprocess

import pytest
from guest import run_in_guest
from harness import CHECKOUT, PREFIX, SPINNEY
from provisions import conda_prefix, provided, run_with_apt

SYSTEM = PREFIX / "share/spinney/system"
DROP_IN = "/home/u/.cache/spinney/drop-in/0a/share/bazel/install/1b/linux-sandbox"


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the old C library is x86-64's")
def test_it_traces_an_action_with_glibc_2_34_and_no_other_library(project):
    sysroot = conda_prefix("sysroot_linux-64=2.34") / "x86_64-conda-linux-gnu/sysroot"
    root = ["bwrap", "--dev", "/dev", "--bind", "/proc", "/proc", "--tmpfs", "/tmp"]
    for name in ("ld-linux-x86-64.so.2", "libc.so.6"):
        root += ["--ro-bind", sysroot / "lib64" / name, f"/lib64/{name}"]
    root += ["--ro-bind", "/bin/busybox", "/bin/cat", "--ro-bind", PREFIX, PREFIX]
    root += ["--bind", project.root, project.root]
    project.write({"pkg/undeclared": "read"})
    spec = project.spec("", args=["/bin/cat", str(project.workspace / "pkg/undeclared")])

    result = project.spinney("run", spec, "--tracer=seccomp", before=root, env={"LD_BIND_NOW": "1"})

    assert (result.status, result.stdout) == (0, "read"), result.stderr
    assert "[undeclared-read]" in result.stderr


def test_the_tracer_service_is_set_up_for_a_prefix_in_a_home_folder(scratch):
    prefix = shutil.copytree(PREFIX, scratch / "home/my %tools")
    root = scratch / "root"
    setup = [prefix / "share/spinney/system/setup", "tracer"]
    subprocess.run(setup, env=os.environ | {"DESTDIR": str(root)}, check=True)

    units = root / "etc/systemd/system"
    [program] = re.findall(
        r"^ExecStart=(\S+) tracer$", (units / "spinney-tracer.service").read_text(), re.M
    )
    assert program.startswith("/usr/")
    assert (root / program[1:]).read_bytes() == SPINNEY.read_bytes()
    assert os.access(root / program[1:], os.X_OK)
    assert (units / "spinney-tracer.socket").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a folder to another user")
@pytest.mark.parametrize(("owner", "program"), [(0, "/opt/s/bin"), (1, "/usr/local/libexec")])
def test_the_tracer_service_runs_no_program_that_a_user_could_replace(scratch, owner, program):
    script = f"""
        mount -t tmpfs -o mode=755 none /opt
        cp -r {PREFIX} /opt/s && chmod -R go-w /opt/s && chown {owner} /opt/s
        DESTDIR={scratch} /opt/s/share/spinney/system/setup tracer
    """
    subprocess.run(["unshare", "--mount", "bash", "-ec", script], check=True)
    unit = (scratch / "etc/systemd/system/spinney-tracer.service").read_text()
    assert f"ExecStart={program}/spinney tracer" in unit


def test_building_with_old_libraries_says_what_is_needed(scratch):
    """These are Ubuntu 22.04's releases."""
    headers = {
        "bpf/libbpf_version.h": "#define LIBBPF_MAJOR_VERSION 0",
        "protobuf-c/protobuf-c.h": "#define PROTOBUF_C_VERSION_NUMBER 1003003",
    }
    for name, text in headers.items():
        (scratch / name).parent.mkdir()
        (scratch / name).write_text(text)
    install = [CHECKOUT / "tools/install", scratch / "prefix"]
    env = os.environ | {"CPATH": str(scratch)}
    done = subprocess.run(install, env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "needs:\n  libbpf 1.0 or later\n  protobuf-c 1.4 or later\n" in done.stderr


def debian_apparmor():
    """Unpacks Debian's package into the tools folder. Installing it would confine this machine."""
    script = "apt-get download -qq apparmor && dpkg-deb -x ./*.deb . && rm ./*.deb"
    return provided("apparmor", lambda folder: run_with_apt(script, folder))


@pytest.mark.skipif(not shutil.which("apt-get"), reason="needs Debian's AppArmor")
def test_the_package_loads_a_profile_that_follows_spinney_anywhere(scratch):
    """Debian's kernel does not restrict user namespaces, so this shows who gets the profile."""
    apparmor = debian_apparmor()
    files = {name: (SYSTEM / name).read_text() for name in ("setup", "spinney.apparmor")}
    for name in ("postinst", "prerm"):
        files[name] = (CHECKOUT / "tools/package/debian" / name).read_text()
    abis = apparmor / "etc/apparmor.d/abi"
    if (abis / "4.0").exists():
        files["abi"] = (abis / "4.0").read_text()
    else:  # AppArmor 3 can load all but that one rule.
        files["abi"] = (abis / "3.0").read_text()
        files["spinney.apparmor"] = files["spinney.apparmor"].replace("  userns,\n", "")

    def label_under(path, command):
        copy = f"mkdir -p $(dirname {path}) && cp /bin/spinney {path}"
        return f"{copy} && su nobody -c '{path} {command} /bin/cat /proc/self/attr/current'"

    as_spinney = "linux-sandbox -W /tmp --"
    steps = {
        "too old": """
            mount -t securityfs none /sys/kernel/security
            mkdir -p /usr/share/spinney/system /etc/apparmor.d/abi
            cp setup spinney.apparmor /usr/share/spinney/system
            ./postinst configure && ls /etc/apparmor.d
        """,
        "install": "cp abi /etc/apparmor.d/abi/4.0 && ./postinst configure",
        "package": label_under("/usr/bin/spinney", as_spinney),
        "home": label_under("/home/u/.local/bin/spinney", as_spinney),
        "drop-in": label_under(DROP_IN, "-W /tmp --"),
        "other": label_under("/usr/bin/other", as_spinney),
        "remove": "./prerm remove && " + label_under("/usr/bin/spinney", as_spinney),
    }
    [parser] = apparmor.glob("**/sbin/apparmor_parser")
    results = run_in_guest(scratch, steps, files, programs=[parser])

    assert {name: r.stderr for name, r in results.items() if r.status} == {}
    assert results["too old"].stdout.splitlines()[-1] == "abi"
    labels = {name: result.stdout.split(" ")[0].strip() for name, result in results.items()}
    assert [labels[name] for name in ("package", "home", "drop-in")] == ["spinney"] * 3
    assert [labels[name] for name in ("other", "remove")] == ["unconfined"] * 2
