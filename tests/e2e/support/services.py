"""Real caches and a real remote executor on loopback, from Debian's packages.

They are newer than Debian 12, so each is unpacked with its own libraries into the tools folder and
started by its own loader. Nothing is installed, and no privilege is needed.
"""

import contextlib
import functools
import os
import shlex
import socket
import subprocess

from harness import wait_until
from provisions import provided

NGINX = """
daemon off; master_process off; error_log stderr; pid {0}/pid; events {{}}
http {{
    access_log off; client_max_body_size 0; {2}
    server {{ listen 127.0.0.1:{1}; root {0}/files; dav_methods PUT; create_full_put_path on; }}
}}
"""


def unpacked(suite, *packages):
    """A root with these packages of one Debian suite, and all that they depend on."""

    def install(root):
        ask = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
        mirror = subprocess.check_output(ask, text=True).split()[0]
        state = root.with_name("apt")
        for folder in ("lists/partial", "archives/partial", "parts"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        keys = "/usr/share/keyrings/debian-archive-keyring.gpg"
        (state / "sources").write_text(f"deb [signed-by={keys}] {mirror} {suite} main\n")
        settings = {
            "Dir::Etc::SourceList": state / "sources",
            "Dir::Etc::SourceParts": state / "parts",
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
            "APT::Sandbox::User": "root",
        }
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        subprocess.run([*apt, "update"], check=True)
        download = ["install", "--yes", "--download-only", "--no-install-recommends"]
        subprocess.run([*apt, *download, *packages], check=True, stdout=subprocess.DEVNULL)
        for archive in (state / "archives").glob("*.deb"):
            subprocess.run(["dpkg", "--extract", archive, root], check=True)

    return provided(f"debian/{suite}-{'-'.join(packages)}", install)


def by_own_loader(root, program):
    libraries = root / f"usr/lib/{os.uname().machine}-linux-gnu"
    loader = next(libraries.glob("ld-linux-*"))
    return [str(loader), "--library-path", str(libraries), str(root / program)]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Services(contextlib.ExitStack):
    """`with Services(folder) as services:`. Each server starts when its flags are first asked for.

    `before` goes in front of the executor's command, as for one in another root.
    """

    def __init__(self, folder, before=()):
        super().__init__()
        self.folder = folder
        self.before = before

    def serve(self, name, command_for):
        """`command_for(folder, port)` is the server's command. Returns the port."""
        folder = self.folder / name
        folder.mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        log = self.enter_context((folder / "log").open("w"))
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        command = [str(word) for word in command_for(folder, port)]
        server = subprocess.Popen(command, env={"PATH": "/usr/bin:/bin"}, **streams)
        self.enter_context(server)
        self.callback(server.kill)
        wait_until(lambda: answers(port) or server.poll() is not None)
        assert server.poll() is None, (folder / "log").read_text()
        return port

    @functools.cached_property
    def http_cache_flags(self):
        """nginx."""

        def command(folder, port):
            kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
            temporary = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
            (folder / "nginx.conf").write_text(NGINX.format(folder, port, temporary))
            nginx = by_own_loader(unpacked("trixie", "nginx"), "usr/sbin/nginx")
            return [*nginx, "-e", "stderr", "-c", folder / "nginx.conf"]

        return [f"--remote_cache=http://127.0.0.1:{self.serve('nginx', command)}"]

    @functools.cached_property
    def executor_flags(self):
        """justbuild, which works with every release of Bazel, but takes no uploaded results."""

        def command(folder, port):
            just = by_own_loader(unpacked("trixie", "justbuild"), "usr/bin/justbuild")
            where = ["-i", "127.0.0.1", "-p", port, "--local-build-root", folder / "root"]
            return [*self.before, *just, "execute", "--compatible", *where]

        port = self.serve("justbuild", command)
        return [
            f"--remote_executor=grpc://127.0.0.1:{port}",
            "--remote_instance_name=remote-execution",
        ]

    def evict_results_with(self, output_name):
        """Makes justbuild lose the results that have such an output."""
        root = self.folder / "justbuild/root"
        for blob in root.glob("**/casf*/**/*"):
            if blob.is_file() and output_name.encode() in blob.read_bytes():
                blob.unlink()

    @functools.cached_property
    def buildbox_address(self):
        """An executor and a cache in one. It refuses Bazel 7."""

        def command(folder, port):
            root = unpacked("forky", "buildbox")
            runner = folder / "run"
            words = by_own_loader(root, "usr/bin/buildbox-run-hosttools")
            runner.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
            runner.chmod(0o755)
            casd = [*self.before, *by_own_loader(root, "usr/bin/buildbox-casd")]
            options = ["--jobs", 2, "--cache-failures=false", "--buildbox-run", runner]
            return [*casd, "--bind", f"127.0.0.1:{port}", *options, folder / "store"]

        return f"grpc://127.0.0.1:{self.serve('buildbox', command)}"

    @property
    def grpc_cache_flags(self):
        return [f"--remote_cache={self.buildbox_address}"]
