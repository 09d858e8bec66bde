"""How Spinney's C is built: one set of compiler options, system libraries and generated code."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

COPTS = [
    "-std=gnu11",
    "-D_GNU_SOURCE",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-Wformat=2",
    "-Wstrict-prototypes",
    "-Wmissing-prototypes",
    "-Werror",
]

def c_library(name, copts = [], **kwargs):
    cc_library(name = name, copts = COPTS + copts, linkstatic = True, **kwargs)

def c_binary(name, copts = [], linkopts = [], **kwargs):
    cc_binary(name = name, copts = COPTS + copts, linkopts = ["-Wl,--as-needed"] + linkopts, **kwargs)

def c_test(name, deps, **kwargs):
    """A Criterion suite. It runs outside Bazel's sandbox, where it may load BPF and mount."""
    cc_test(
        name = name,
        copts = COPTS,
        deps = deps + ["//tools/build:criterion"],
        # Only its section refers to a test, so the linker would drop them all.
        linkopts = ["-Wl,--no-gc-sections"],
        linkstatic = True,
        size = "medium",
        tags = ["no-sandbox"],
        **kwargs
    )

def system_library(name, libraries = None, static = True):
    """A library of the host. Static by default, since each shared one delays every action."""
    shared = ["-l" + library for library in libraries or [name]]
    archives = ["-l:lib%s.a" % library for library in libraries or [name]]
    cc_library(
        name = name,
        linkopts = select({
            ":shared_libraries": shared,
            "//conditions:default": archives if static else shared,
        }),
    )

# Added to a copy of each schema, so that the published ones need nothing from protobuf-c.
_C_OPTIONS = """
import "protobuf-c/protobuf-c.proto";
option (pb_c_file).c_package = "";
option (pb_c_file).const_strings = true;
option (pb_c_file).gen_pack_helpers = false;
"""

def proto_c_library(name, srcs, **kwargs):
    """Compiles schemas with protobuf-c. A message `Action` becomes the C type `Action`."""
    stems = [src.removesuffix(".proto") for src in srcs]
    native.genrule(
        name = name + "_sources",
        srcs = srcs,
        outs = [stem + suffix for stem in stems for suffix in (".pb-c.c", ".pb-c.h")],
        cmd = """
            if grep -E '^ *(repeated )?(float|double|s?fixed32) ' $(SRCS) >&2; then
                echo 'proto/codec does not know this type of field' >&2; exit 1
            fi
            copies=$$(mktemp -d)
            for schema in $(SRCS); do
                mkdir -p "$$copies/$$(dirname $$schema)"
                { cat $$schema; echo '%s'; } > "$$copies/$$schema"
            done
            protoc-c -I"$$copies" -I/usr/include --c_out=$(BINDIR) $(SRCS)
            rm -r "$$copies"
        """ % _C_OPTIONS,
    )
    cc_library(
        name = name,
        srcs = [stem + ".pb-c.c" for stem in stems],
        hdrs = [stem + ".pb-c.h" for stem in stems],
        linkstatic = True,
        deps = ["//tools/build:protobuf-c"],
        **kwargs
    )
