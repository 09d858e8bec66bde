/* The exemptions of the rules about what an action changes, connects to and leaves behind. */
#include "tests/diagnosis/exemptions.h"

static Access *reach(Access__Operation operation, const char *address, int error_number)
{
    Access *access = story_access(operation, NULL, error_number);
    access->address = address;
    return access;
}

EXEMPTION(settles_for_reading, "error input-write db")
{
    declare("db");
    DO(READ, "ws/db", EROFS);
    DO(WRITE, "ws/db", EROFS);
    if (exempt)
        DO(READ, "ws/db", 0);
}

EXEMPTION(prevents_nothing, "warning write-denied py/cache")
{
    DO(MKDIR, exempt ? "ws/py/__pycache__" : "ws/py/cache", EROFS);
}

EXEMPTION(removes_nothing, "warning write-denied /opt/stale")
{
    DO(REMOVE, "/opt/stale", EROFS)->type = exempt ? ACCESS__TYPE__UNKNOWN : ACCESS__TYPE__FILE;
}

EXEMPTION(only_sorts_addresses, "warning network-access 192.0.2.1:80")
{
    reach(ACCESS__OPERATION__CONNECT, exempt ? "192.0.2.1:0" : "192.0.2.1:80", 0);
}

EXEMPTION(is_bound, "warning network-access 127.0.0.1:40001")
{
    reach(ACCESS__OPERATION__BIND, "127.0.0.1:0", 0)->bound = "127.0.0.1:40000";
    reach(ACCESS__OPERATION__CONNECT, exempt ? "127.0.0.1:40000" : "127.0.0.1:40001", 0);
}

EXEMPTION(is_output_in_place, "warning shared-state bazel-out/k8/bin/log")
{
    story_without_sandbox();
    record->action->mnemonic = exempt ? "TestRunner" : "Genrule";
    DO(WRITE, "ws/bazel-out/k8/bin/log", 0)->created = true;
}

EXEMPTION(is_systems_socket, "warning network-access /run/db/socket")
{
    DO(CONNECT, exempt ? "/var/run/nscd/socket" : "/run/db/socket", 0);
}

EXEMPTION(reaches_device, "error input-write log")
{
    declare("log");
    DO(WRITE, "@/log", 0)->resolved = exempt ? "/dev/null" : story_path("ws/log");
}

EXEMPTION(is_kernel_setting, "warning write-denied /opt/tuning")
{
    DO(WRITE, exempt ? "/sys/tuning" : "/opt/tuning", EROFS);
}

EXEMPTION(is_refused_by_file, "warning write-denied /opt/locked")
{
    DO(WRITE, exempt ? "/tmp/locked" : "/opt/locked", EACCES);
}

/* Where the host lacks the folder too, the write would fail without a sandbox. */
EXEMPTION(lacks_folder, "error write-denied ~/sdk/logs/today")
{
    fixture_write(exempt ? "home/sdk/licence" : "home/sdk/logs/yesterday", "");
    FIELD_ADD(arena, record->confinement, tmpfs, story_path("home/sdk"));
    DO(WRITE, "home/sdk/logs/today", ENOENT);
    story_fail(arena_printf(arena, "%s: No such file\n", story_path("home/sdk/logs/today")));
}

EXEMPTION(is_named_by_failure, "error write-denied /opt/stale.lock")
{
    DO(REMOVE, "/opt/stale.lock", EROFS);
    story_fail(exempt ? "out of memory\n" : "rm: cannot remove '/opt/stale.lock'\n");
}

EXEMPTION(coped_without_rename, "warning shared-rename lib")
{
    FIELD_ADD(arena, record->presentation, shared_folders, "lib");
    DO(REMOVE, "@/lib", EXDEV)->other = story_path("@/lib2");
    if (!exempt)
        story_fail("");
}

EXEMPTION(requires_network, "warning network-access 192.0.2.1:80")
{
    Action__ExecutionInfoEntry *tag = message_new(arena, &action__execution_info_entry__descriptor);
    tag->key = exempt ? "requires-network" : "no-cache";
    FIELD_ADD(arena, record->action, execution_info, tag);
    reach(ACCESS__OPERATION__CONNECT, "192.0.2.1:80", 0);
}

EXEMPTION(met_nobody, "warning network-access 127.0.0.1:40001")
{
    reach(ACCESS__OPERATION__CONNECT, "127.0.0.1:40001", exempt ? ECONNREFUSED : 0);
}

EXEMPTION(is_kernels_choice, "warning shared-state 127.0.0.1:40001")
{
    reach(ACCESS__OPERATION__BIND, "127.0.0.1:0", 0)->bound = "127.0.0.1:40000";
    reach(ACCESS__OPERATION__BIND, exempt ? "127.0.0.1:40000" : "127.0.0.1:40001", 0);
}

static void open_up(const char *folder)
{
    FIELD_ADD(arena, record->confinement, writable, folder);
}

EXEMPTION(makes_unnamed_file, "warning shared-state /dev/shm/a")
{
    open_up("/dev/shm");
    DO(WRITE, "/dev/shm/a", 0)->type = exempt ? ACCESS__TYPE__FOLDER : ACCESS__TYPE__FILE;
}

EXEMPTION(removes_own_name, "warning shared-state /dev/shm/a")
{
    open_up("/dev/shm");
    if (exempt)
        DO(WRITE, "/dev/shm/a", 0)->created = true;
    DO(REMOVE, "/dev/shm/a", 0);
}

EXEMPTION_BESIDE(is_in_own_folder, "warning shared-state /dev/shm/a\n",
                 "warning shared-state /dev/shm/b")
{
    open_up("/dev/shm");
    DO(MKDIR, "/dev/shm/a", 0);
    DO(WRITE, exempt ? "/dev/shm/a/b" : "/dev/shm/b", 0)->created = true;
}

EXEMPTION(uses_what_others_wrote, "warning shared-state /dev/shm/a")
{
    open_up("/dev/shm");
    DO(STAT, "/dev/shm/a", 0)->type = exempt ? ACCESS__TYPE__FOLDER : ACCESS__TYPE__FILE;
}

static Output *produce(const char *path, Product__Type type)
{
    Product *product = message_new(arena, &product__descriptor);
    product->path = path;
    product->type = type;
    FIELD_ADD(arena, record->outcome, products, product);
    return declare_output(path);
}

EXEMPTION(optional, "error missing-output out")
{
    produce("out", PRODUCT__TYPE__ABSENT)->optional = exempt;
}

EXEMPTION(rule_outputs_are_void, "error missing-output out")
{
    produce("out", PRODUCT__TYPE__ABSENT);
    if (exempt)
        story_fail("");
}

EXEMPTION(may_dangle, "error dangling-output out")
{
    produce("out", PRODUCT__TYPE__LINK)->symlink = exempt;
    OutputLink *link = message_new(arena, &output_link__descriptor);
    link->path = link->output = "out";
    link->target = "nothing";
    link->dangling = true;
    FIELD_ADD(arena, record->outcome, links, link);
}

/* The survey of a story reads no output, so this adds what it would have found in one. */
static void embed(const char *output, EmbeddedPath__Place place)
{
    story_survey();
    EmbeddedPath *embedded = message_new(arena, &embedded_path__descriptor);
    embedded->output = output;
    embedded->place = place;
    FIELD_ADD(arena, record->survey, embedded_paths, embedded);
    story_keeps_survey = true;
}

EXEMPTION(is_in_log, "warning leaked-path a.o")
{
    embed(exempt ? "a.d" : "a.o", EMBEDDED_PATH__PLACE__SANDBOX);
}

EXEMPTION(is_target_of_link, "warning leaked-path a.tar")
{
    declare("a");
    DO(READLINK, "@/a", 0)->type = ACCESS__TYPE__LINK;
    story_options.rules = load("path_rule(glob = 'a', rule = 'link-not-followed')").rules;
    embed("a.tar", exempt ? EMBEDDED_PATH__PLACE__WORKSPACE : EMBEDDED_PATH__PLACE__SANDBOX);
}

EXEMPTION(ends_with_own_sandbox, "warning leaked-path SANDBOX/out")
{
    record->presentation->sandbox = "/base/sandbox/7";
    DO(READ, arena_printf(arena, "/destination/base/sandbox/%d/execroot/_main/out", exempt ? 7 : 6),
       ENOENT);
}
