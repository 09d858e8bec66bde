"""What the strategy is compiled with: the host's JDK, and the classes of the running Bazel."""

_BUILD = """
exports_files(["bazel.jar", "jdk/bin/jar", "jdk/bin/javac"])

filegroup(
    name = "jdk_files",
    srcs = glob(["jdk/conf/**", "jdk/lib/**", "jdk/release", "lib/*"], allow_empty = True),
    visibility = ["//visibility:public"],
)
"""

# conda-forge's JDK takes these from the folder that holds it.
_LIBRARIES = ["libgcc_s.so.1", "libstdc++.so.6", "libz.so.1"]

def _find_jdk(ctx):
    home = ctx.os.environ.get("JAVA_HOME")
    javac = ctx.path(home + "/bin/javac") if home else ctx.which("javac")
    if javac and javac.exists:
        version = ctx.execute([javac, "--version"]).stdout.removeprefix("javac ")
        release = version.replace("-", ".").split(".")[0].strip()
        if release.isdigit() and int(release) >= 21:
            return javac.realpath.dirname.dirname
    fail("The strategy needs a JDK of release 21 or later. Set JAVA_HOME to one, or put " +
         "micromamba, mamba or conda on PATH and run tools/bazel, which then installs one.")

def _strategy_sdk(ctx):
    jdk = _find_jdk(ctx)
    install_base = ctx.path(Label("@bazel_tools//tools:BUILD")).realpath.dirname.dirname.dirname
    ctx.symlink(jdk, "jdk")
    ctx.symlink(install_base.get_child("A-server.jar"), "bazel.jar")
    for name in _LIBRARIES:
        if jdk.dirname.get_child(name).exists:
            ctx.symlink(jdk.dirname.get_child(name), "lib/" + name)
    ctx.file("BUILD.bazel", _BUILD)

    # Bazel's sandbox has a /tmp of its own, in which links to these would lead nowhere.
    hidden = [path for path in (jdk, install_base) if str(path).startswith("/tmp/")]
    ctx.file("tags.bzl", "SDK_TAGS = %r\n" % (["no-sandbox"] if hidden else []))

strategy_sdk = repository_rule(
    implementation = _strategy_sdk,
    environ = ["JAVA_HOME"],
    local = True,
)
