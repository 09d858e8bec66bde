/* The benchmark's peers and fixtures that have to be in C. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "audit/index/parts.h"
#include "base/unique.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "proto/store/record_folder.h"

enum {
    LINKS_PER_FOLDER = 20,
    ACTIONS_PER_TARGET = 4,
    HEADERS = 100,
};

static int map_self(const char *path, unsigned id)
{
    SCOPED_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    return dprintf(fd, "%u %u 1", id, id);
}

static int enter_private_tmpfs(const char *folder)
{
    unsigned uid = geteuid(), gid = getegid();
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
        return -1;
    SCOPED_FD int groups = open("/proc/self/setgroups", O_WRONLY | O_CLOEXEC);
    if (dprintf(groups, "deny") < 0 || map_self("/proc/self/uid_map", uid) < 0 ||
        map_self("/proc/self/gid_map", gid) < 0 || mount("peer", folder, "tmpfs", 0, NULL) < 0)
        return -1;
    return chdir(folder);
}

/* links FOLDER TARGET_PREFIX COUNT: a plain loop of symlinkat on a private tmpfs. */
static int make_links(Arena *arena, char **arguments, Error *error)
{
    (void)arena;
    long count = strtol(arguments[2], NULL, 10);
    if (enter_private_tmpfs(arguments[0]) < 0)
        return error_errno(error, "mount a tmpfs");
    SCOPED_FD int dir = -1;
    for (long i = 0; i < count; i++) {
        char target[512], folder[32];
        int name_at =
            snprintf(target, sizeof(target), "%s/d%05ld/", arguments[1], i / LINKS_PER_FOLDER);
        snprintf(target + name_at, sizeof(target) - name_at, "file%07ld.h", i);
        if (i % LINKS_PER_FOLDER == 0) {
            snprintf(folder, sizeof(folder), "d%05ld", i / LINKS_PER_FOLDER);
            fd_replace(&dir, mkdir(folder, 0755) < 0 ? -1 : open(folder, O_PATH | O_CLOEXEC));
        }
        if (symlinkat(target, dir, target + name_at) < 0)
            return error_errno(error, "make a link");
    }
    fd_close(&dir);
    return chdir("/") < 0 || umount(arguments[0]) < 0 ? error_errno(error, "unmount") : 0;
}

/* clone RECORD FOLDER COUNT: stores a Record again and again, as other actions. */
static int clone_record(Arena *arena, char **arguments, Error *error)
{
    Record *record = record_read(arena, arguments[0], error);
    long count = strtol(arguments[2], NULL, 10);
    for (long i = 0; record && i < count; i++) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        long target = i / ACTIONS_PER_TARGET;
        record->id = unique_name(&scratch);
        record->action->label = arena_printf(&scratch, "//p%ld:t%ld", target / 10, target);
        record->action->mnemonic = arena_printf(&scratch, "Compile%ld", i % ACTIONS_PER_TARGET);
        if (!record_store(&scratch, record, arguments[1], error))
            return -1;
    }
    return record ? 0 : -1;
}

/* read FOLDER: decompresses and parses every Record, and does nothing with them. */
static int read_records(Arena *arena, char **arguments, Error *error)
{
    RecordSource source;
    if (record_folder_list(arena, arguments[0], &source, error) < 0)
        return -1;
    for (size_t i = 0; i < source.count; i++) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        if (!record_read(&scratch, source.entries[i].path, error))
            return -1;
    }
    return 0;
}

static void add_input(Arena *arena, Action *action, const char *path, uint64_t digest)
{
    Input *input = message_new(arena, &input__descriptor);
    input->path = path;
    input->digest = digest;
    ARENA_PUSH(arena, action->inputs, action->n_inputs, input);
}

/* It has a source of its own and headers that all share, the first of which each build edits. */
static void put_compile(Index *index, long number)
{
    SCOPED_ARENA Arena scratch = arena_like(index->arena);
    const char *source = arena_printf(&scratch, "p%ld/s%ld.c", number / 10, number);
    IndexedSpawn spawn = INDEXED_SPAWN__INIT;
    spawn.primary_output = arena_printf(&scratch, "bazel-out/k8-opt/bin/%s.o", source);
    spawn.label = arena_printf(&scratch, "//p%ld:t%ld", number / 10, number / ACTIONS_PER_TARGET);
    Action action = ACTION__INIT;
    action.args = (const char *[]){"gcc", "-O2", "-c", source, "-o", spawn.primary_output};
    action.n_args = 6;
    for (unsigned i = 0; i < HEADERS; i++)
        add_input(&scratch, &action, arena_printf(&scratch, "lib/h%03u.h", i), i ?: index->build);
    add_input(&scratch, &action, source, 1);
    spawn.build = index->build;
    spawn.key = key_parts_hash(&action).whole.low64;
    spawn.parts = key_parts_store(index, &action);
    index_put_spawn(index, &spawn);
    index_settle(index, spawn.primary_output, spawn.build, 1);
}

/* index OUTPUT_BASE COUNT: what two builds of so many compiles leave for `spinney why`. */
static int fill_index(Arena *arena, char **arguments, Error *error)
{
    Index *index = index_open(arena, &(Places){arguments[0], arguments[0], ""}, true, error);
    if (!index)
        return -1;
    long count = strtol(arguments[1], NULL, 10);
    int result = 0;
    for (long i = 0; result == 0 && i < 2 * count; i++) {
        if (i % count == 0)
            index_begin_build(index);
        put_compile(index, i % count);
        result = index_flush(index, error);
    }
    index_close(index);
    return result;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int operands;
        int (*run)(Arena *arena, char **arguments, Error *error);
    } jobs[] = {{"links", 3, make_links},
                {"clone", 3, clone_record},
                {"read", 1, read_records},
                {"index", 2, fill_index}};

    SCOPED_ARENA Arena arena = {0};
    Error error = {.message = "usage: probe links|clone|read|index OPERANDS..."};
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        if (argc == jobs[i].operands + 2 && string_equal(argv[1], jobs[i].name) &&
            jobs[i].run(&arena, argv + 2, &error) == 0)
            return 0;
    fprintf(stderr, "probe: %s\n", error.message);
    return 1;
}
