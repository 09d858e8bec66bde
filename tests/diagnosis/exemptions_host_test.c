/* The exemptions of the rules about the host, and about the commands of fetches. */
#include "base/caller.h"
#include "tests/diagnosis/exemptions.h"

static void install(const char *package, const char *file)
{
    fixture_write("dpkg/status", arena_printf(arena, "Package: %s\nVersion: 1\n", package));
    fixture_write(arena_printf(arena, "dpkg/info/%s.list", package), file);
    caller.dpkg_database = story_path("dpkg");
}

EXEMPTION(has_telling_owner, "warning unowned-host-read /opt/sdk/a")
{
    install("base", "/usr/bin/true");
    if (exempt) {
        caller.dpkg_database = scratch;
        setenv("PATH", scratch, 1);
    }
    DO(READ, "/opt/sdk/a", 0);
}

/* The survey passes over what it knows of, so this takes knowledge that it did not have. */
EXEMPTION(is_routinely_unowned, "warning unowned-host-read /opt/sdk/a.cache")
{
    install("base", "/usr/bin/true");
    story_options.rules = load(exempt ? "tool(name = 'sdk', host_settings = ['/opt/sdk/*.cache'])"
                                      : "tool(name = 'sdk', host_settings = ['/opt/sdk/*.ini'])")
                              .rules;
    DO(READ, "/opt/sdk/a.cache", 0);
}

EXEMPTION(is_languages_own, "warning host-library /usr/include/rare.h")
{
    install(exempt ? "glibc" : "rare", "/usr/include/rare.h");
    story_exec("/usr/lib/gcc/cc1");
    DO(READ, "/usr/include/rare.h", 0);
}

EXEMPTION(library_read, "warning host-library /usr/include/zlib.h")
{
    const char *header = exempt ? "/usr/include/stdio.h" : "/usr/include/zlib.h";
    install("rare", header);
    story_exec("/usr/lib/gcc/cc1");
    DO(READ, header, 0);
}

EXEMPTION(record_is_test, "warning host-processor -march=native")
{
    record->action->mnemonic = exempt ? "TestRunner" : "CppCompile";
    exec_with(STRINGS("/usr/bin/gcc", "-march=native"));
}

EXEMPTION(is_routinely_missed, "warning hidden-by-sandbox ~/sdk/licence")
{
    const char *file = exempt ? "home/sdk/.settings" : "home/sdk/licence";
    fixture_write(file, "");
    FIELD_ADD(arena, record->confinement, tmpfs, story_path("home/sdk"));
    DO(STAT, file, ENOENT);
    story_fail("");
}

EXEMPTION(lists_processes, "warning sandbox-difference /proc/1/environ")
{
    record->confinement->identity = CONFINEMENT__IDENTITY__ROOT;
    record->confinement->keep_capabilities = true;
    if (exempt)
        DO(LIST, "/proc", 0);
    DO(READ, "/proc/1/environ", EACCES);
    story_fail("");
}

EXEMPTION(refused_call, "warning sandbox-difference io_uring_setup")
{
    RefusedCall *call = message_new(arena, &refused_call__descriptor);
    call->call = "io_uring_setup";
    FIELD_ADD(arena, record->trace, refused_calls, call);
    story_fail(exempt ? "1 test failed\n" : "Function not implemented\n");
}

/* A command of the repository rule for @r, which `bzl_file` defines, reads one file. */
static Fetch *fetch_reading(const char *bzl_file, const char *file)
{
    Fetch *fetch = record->action->fetch = message_new(arena, &fetch__descriptor);
    fetch->repository = "r";
    fetch->bzl_file = bzl_file;
    record->action->output_base = story_path("base");
    record->presentation->method = PRESENTATION__METHOD__IN_PLACE;
    fixture_write(file, "");
    DO(READ, file, 0);
    return fetch;
}

EXEMPTION(is_defined_by_bazel, "warning unwatched-read a")
{
    fetch_reading(exempt ? "external/bazel_tools/r.bzl" : "external/rules_x/r.bzl", "ws/a");
}

EXEMPTION(may_be_watched, "warning unwatched-read a")
{
    Fetch *fetch = fetch_reading("r.bzl", "ws/a");
    FIELD_ADD(arena, fetch, watched_files, story_path(exempt ? "ws/a" : "ws/b"));
}

EXEMPTION(watches_unknown, "warning unwatched-read a")
{
    fetch_reading("r.bzl", "ws/a")->watches_unknown = exempt;
}

EXEMPTION(is_beyond_watching, "warning unwatched-read external/r2/a")
{
    fetch_reading("r.bzl", exempt ? "base/external/r/a" : "base/external/r2/a");
}

EXEMPTION(is_between_dependencies, "warning unwatched-read external/tool/a")
{
    fetch_reading(exempt ? "external/rules_x/r.bzl" : "r.bzl", "base/external/tool/a");
}

EXEMPTION(evidence_made_in_a_fetch, "warning unwatched-read a")
{
    DO(WRITE, "ws/a", 0)->created = exempt;
    fetch_reading("r.bzl", "ws/a");
}
