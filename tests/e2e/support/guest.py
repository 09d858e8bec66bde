"""Boots Debian's own kernel under qemu, for tests that need another kernel, a sysctl or a cgroup.

The guest has busybox, the installed Spinney, a tmpfs as its root, cgroup v2 at /sys/fs/cgroup, and
no network. A boot takes several seconds, so a test module should boot once.
"""

import os
import re
import shutil
import subprocess

import pytest
from harness import SPINNEY, Result
from provisions import provided, run_with_apt

# The kernel refuses pivot_root from an initramfs, so the files move to a tmpfs first.
FIRST_INIT = """#!/bin/busybox sh
/bin/busybox mount -t tmpfs -o mode=755 root /new
/bin/busybox cp -a /root/. /new
exec /bin/busybox switch_root /new /init
"""

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin HOME=/home
mkdir -p /proc /sys /dev /home /results /etc; mkdir -p -m 1777 /tmp /var/tmp
echo nobody:x:65534:65534::/:/bin/sh > /etc/passwd
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
mkdir /dev/shm; mount -t tmpfs shm /dev/shm; mount -t cgroup2 cgroup /sys/fs/cgroup
ip link set lo up; insmod /overlay.ko
cd /scene
for step in /steps/*; do
    name=/results/${step##*/}
    sh $step > $name.out 2> $name.err < /dev/null
    echo $? > $name.status
done
tar -czf - -C /results . | base64 > /dev/ttyS1
poweroff -f
"""


def debian_kernel():
    """Unpacks the kernel package into the tools folder, once. It is never installed."""
    script = """
        name=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ {print $2}')
        apt-get download -qq "$name" && dpkg-deb -x ./*.deb all &&
            cp all/boot/vmlinuz-* vmlinuz && cp $(find all -name overlay.ko) . && rm -r all ./*.deb
    """
    return provided("guest-kernel", lambda folder: run_with_apt(script, folder))


def add_program(root, program):
    """Copies a program to /bin, with the shared libraries that it needs."""
    shutil.copy(program, root / "bin")
    needs = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    for library in re.findall(r"(/\S+) \(0x", needs):
        (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library[1:])


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def run_in_guest(scratch, steps, files=None, programs=()):
    """Runs each of `steps`, a dict of shell scripts, as root in /scene. Returns a dict of Results.

    `files` maps paths under /scene to their text. `programs` are copied to /bin. In a script,
    `su nobody -c COMMAND` drops all privilege.
    """
    if os.uname().machine != "x86_64" or not shutil.which("apt-get"):
        pytest.skip("the guest needs Debian's kernel for x86-64")
    kernel, image = debian_kernel(), scratch / "guest"
    root = image / "root"
    for folder in (image / "bin", image / "new", root / "bin", root / "scene"):
        folder.mkdir(parents=True)
    write(image / "init", FIRST_INIT)
    write(root / "init", INIT)
    shutil.copy("/bin/busybox", image / "bin")
    shutil.copy(kernel / "overlay.ko", root)
    for program in ("/bin/busybox", SPINNEY, *programs):
        add_program(root, program)
    for name, text in (files or {}).items():
        write(root / "scene" / name, text)
    for index, script in enumerate(steps.values()):
        write(root / f"steps/{index:03}", script)

    boot = f"""
        find . | cpio --quiet -o -H newc -R 0:0 > ../initramfs && cd .. &&
        timeout 500 qemu-system-x86_64 -accel tcg -nic none -m 1024 -display none -no-reboot \\
            -serial file:console -serial file:results -kernel {kernel}/vmlinuz -initrd initramfs \\
            -append 'console=ttyS0 quiet panic=-1 mitigations=off nokaslr cryptomgr.notests' &&
        mkdir answers && base64 -di results | tar -xz -C answers
    """
    done = subprocess.run(["bash", "-c", boot], cwd=image)
    assert done.returncode == 0, (scratch / "console").read_text(errors="replace")

    def result(index):
        status, out, err = (
            (scratch / f"answers/{index:03}.{part}").read_text(errors="surrogateescape")
            for part in ("status", "out", "err")
        )
        return Result(int(status), out, err)

    return {name: result(index) for index, name in enumerate(steps)}
