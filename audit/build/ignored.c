#include "audit/build/ignored.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"

#define IGNORE_FILE ".bazelignore"

enum {
    LARGEST_IGNORE_FILE = 64 << 20
};

static void add_links_in(Arena *arena, const char *workspace, const char *folder, Strings *links)
{
    Strings names = {0};
    Error ignored; /* what cannot be listed, Bazel cannot walk either */
    folder_list(arena, AT_FDCWD, folder, &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, folder, names.items[i]);
        const char *target = file_read_link(arena, AT_FDCWD, path);
        const char *name = path_beneath(path, workspace);
        if (name && target && *target == '/' && exec_root_holding(arena, target))
            strings_add(arena, links, name);
    }
}

Strings ignored_find_links(Arena *arena, const BazelOptions *rc, const char *workspace)
{
    Strings links = {0};
    add_links_in(arena, workspace, workspace, &links);
    Strings prefixes = bazel_options_mentioned(arena, rc, "--symlink_prefix");
    for (size_t i = 0; i < prefixes.count; i++) {
        const char *bin =
            path_join(arena, workspace, arena_printf(arena, "%sbin", prefixes.items[i]));
        add_links_in(arena, workspace, path_parent(arena, path_normalize(arena, bin)), &links);
    }
    strings_sort_unique(&links);
    return links;
}

/* The absolute folder that a word such as "//a/...:all" or "..." has Bazel walk, or NULL. */
static const char *walked_folder(Arena *arena, const char *workspace, const char *word)
{
    if (*word == '-') /* an option, or a pattern that takes targets away */
        return NULL;
    Label label;
    bool is_absolute = label_parse(arena, word, &label);
    const char *package = is_absolute ? label.package : label_package(arena, word);
    if (!string_equal(path_name(package), "..."))
        return NULL;
    const char *start = is_absolute ? workspace : path_absolute(arena, ".", &(Error){0});
    return path_normalize(arena, path_join(arena, start ?: workspace, path_parent(arena, package)));
}

bool ignored_are_reached(Arena *arena, const BazelOptions *rc, const char *workspace,
                         const Strings *paths)
{
    if (paths->count && bazel_options_last(arena, rc, "--target_pattern_file"))
        return true;
    Strings words = {0};
    for (size_t i = 0; i < rc->count; i++)
        strings_add_all(arena, &words, &rc->lines[i].words);
    for (size_t i = 0; i < words.count; i++) {
        const char *folder = walked_folder(arena, workspace, words.items[i]);
        for (size_t j = 0; folder && j < paths->count; j++)
            if (path_beneath(path_join(arena, workspace, paths->items[j]), folder))
                return true;
    }
    return false;
}

static int write_ignore_file(Arena *arena, const char *workspace, const char *root,
                             const Strings *paths, Error *error)
{
    Text text = text_new(arena);
    const char *own = path_join(arena, workspace, IGNORE_FILE);
    if (file_read(arena, own, LARGEST_IGNORE_FILE, &text, error) < 0 && error->code != ENOENT)
        return -1;
    for (size_t i = 0; i < paths->count; i++)
        text_printf(&text, "\n%s", paths->items[i]);
    return file_write_atomically(arena, path_join(arena, root, IGNORE_FILE), text.bytes,
                                 text.length, error);
}

const char *ignored_make_root(Arena *arena, const BazelOptions *rc, const char *workspace,
                              const char *output_base, const Strings *paths, Error *error)
{
    const char *root = path_join(arena, output_base, "spinney-audit.ignore");
    if (strchr(root, ':')) {
        error_describe(error, EINVAL,
                       "%s has a \":\", which Bazel's --package_path cannot hold; choose another "
                       "folder with --output-base",
                       output_base);
        return NULL;
    }
    if (write_ignore_file(arena, workspace, root, paths, error) < 0)
        return NULL;
    const char *others = bazel_options_last(arena, rc, "--package_path") ?: "%workspace%";
    return arena_printf(arena, "--package_path=%s:%s", root, others);
}
