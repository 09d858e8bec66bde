#include "bazel/client/install_base.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/copy.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/walk.h"
#include "bazel/client/folders.h"
#include "bazel/client/options.h"
#include "bazel/sandbox/call.h"

/*
 * Bazel refills an install base that is gone with its own programs, without a word. The .bazelrc
 * imports this file from within the copy, so that Bazel stops instead.
 */
#define GUARD "spinney.bazelrc"
#define GUARD_TEXT                                                                                 \
    "# This install base was made by `spinney bazelrc --route drop-in`.\n"                         \
    "# Bazel's own linux-sandbox cannot mount this, so a build without the drop-in fails.\n"       \
    "build --sandbox_tmpfs_path=" SANDBOX_CALL_GUARD "\n"

enum {
    YEAR_SECONDS = 365 * 24 * 60 * 60
};

/* Puts Spinney in place of linux-sandbox. Bazel accepts a file that has the mtime of the others. */
static int put_program(Arena *arena, const char *base, Error *error)
{
    const char *jar = path_join(arena, base, "A-server.jar");
    const char *path = path_join(arena, base, "linux-sandbox");
    const char *temporary = file_temporary_name(arena, path);
    struct stat model;
    if (stat(jar, &model) < 0)
        return error_errno(error, "%s", jar);
    SCOPED_FD int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (self < 0)
        return error_errno(error, "open /proc/self/exe");
    SCOPED_FD int copy = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
    if (copy >= 0 && fd_copy(self, copy) == 0 &&
        futimens(copy, (struct timespec[]){model.st_mtim, model.st_mtim}) == 0 &&
        close(fd_take(&copy)) == 0 && rename(temporary, path) == 0)
        return 0;
    error_describe_errno(error, "write %s", path);
    unlink(temporary); /* it may never have been made */
    return -1;
}

static int set_time(void *seconds, const WalkEntry *entry, Error *error)
{
    struct timespec time = {.tv_sec = *(time_t *)seconds};
    if (entry->type == DT_REG &&
        utimensat(entry->dir, entry->name, (struct timespec[]){time, time}, 0) < 0)
        return error_errno(error, "set the time of %s", entry->path);
    return 0;
}

/* Bazel dates its files ten years ahead, and takes them for corrupt when only nine are left. */
static int renew_times(Arena *arena, const char *base, Error *error)
{
    time_t wanted = time(NULL) + 10L * YEAR_SECONDS;
    struct stat jar;
    if (stat(path_join(arena, base, "A-server.jar"), &jar) == 0 &&
        jar.st_mtime > wanted - YEAR_SECONDS / 12)
        return 0;
    return walk_leaves(arena, base, set_time, &wanted, error);
}

/* Makes a copy Spinney's, or brings it up to date. */
static int equip(Arena *arena, const char *base, Error *error)
{
    if (renew_times(arena, base, error) < 0 || put_program(arena, base, error) < 0)
        return -1;
    return file_write_string(arena, path_join(arena, base, GUARD), GUARD_TEXT, error);
}

static int fill(Arena *arena, const char *original, const char *base, Error *error)
{
    SCOPED_FD int parent = open(path_parent(arena, base), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return error_errno(error, "open the folder of %s", base);
    if (folder_copy(arena, AT_FDCWD, original, parent, path_name(base), error) < 0)
        return -1;
    return equip(arena, base, error);
}

static bool is_private(Arena *arena, const char *base)
{
    return file_exists_in(arena, base, GUARD);
}

static int make_copy(Arena *arena, const char *original, const char *root, const char *base,
                     Error *error)
{
    /* conda-forge's helper programs look for their libraries at $ORIGIN/../../../../lib. */
    const char *libraries = path_normalize(arena, path_join(arena, original, "../../../../lib"));
    const char *link = path_join(arena, root, "lib");
    if (folder_make(arena, path_parent(arena, base), 0755, error) < 0)
        return -1;
    if (access(libraries, F_OK) == 0 && symlink(libraries, link) < 0 && errno != EEXIST)
        return error_errno(error, "make the link %s", link);

    const char *temporary = file_temporary_name(arena, base);
    int status = fill(arena, original, temporary, error);
    if (status == 0 && !is_private(arena, base))
        status = folder_remove_path(arena, base, error);
    /* Another Spinney may have been faster. */
    if (status == 0 && rename(temporary, base) < 0 && !is_private(arena, base))
        status = error_errno(error, "rename %s", temporary);
    folder_remove_path(arena, temporary, &(Error){0}); /* the first failure is the one to tell */
    return status;
}

const char *install_base_ask(Arena *arena, const Strings *bazel, Error *error)
{
    BazelCommand command = {.startup = *bazel, .verb = "version"};
    BazelOptions options;
    const char *scratch = user_cache_path(arena, "", error);
    if (!scratch || bazel_options_ask(arena, &command, scratch, &options, error) < 0)
        return NULL;
    return option_last_value(options.startup, "--install_base") ?: "";
}

const char *install_base_drop_in(Arena *arena, const char *original, Error *error)
{
    original = path_resolve(arena, original);
    if (!file_exists_in(arena, original, "linux-sandbox"))
        return error_errno_null(
            error, "%s is not an install base of Bazel for Linux: linux-sandbox", original);
    if (is_private(arena, original))
        return equip(arena, original, error) < 0 ? NULL : original;

    const char *root = user_cache_entry(arena, "drop-in", original, error);
    if (!root)
        return NULL;
    const char *base = arena_printf(arena, "%s/share/bazel/install/%s", root, path_name(original));
    int status = is_private(arena, base) ? equip(arena, base, error)
                                         : make_copy(arena, original, root, base, error);
    return status < 0 ? NULL : base;
}

int install_base_lines(const char *base, Text *lines, Error *error)
{
    Arena *arena = lines->arena;
    if (strpbrk(base, "\r\n"))
        return error_set(error, EINVAL, "%s: a .bazelrc cannot hold a line end in a path", base);
    text_printf(lines, "startup --install_base=%s\n", bazel_rc_word(arena, base));
    text_printf(lines, "import %s\n", bazel_rc_word(arena, path_join(arena, base, GUARD)));
    /*
     * No action has this mnemonic, so every strategy stays as it was. But Bazel now stops if
     * linux-sandbox does not work, where it would fall back to processwrapper-sandbox in silence.
     */
    text_add(lines, "build --strategy=SpinneyDropIn=linux-sandbox\n");
    return 0;
}
