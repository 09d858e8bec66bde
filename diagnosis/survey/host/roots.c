#include "diagnosis/survey/host/roots.h"

#include "base/escape.h"
#include "diagnosis/survey/surveyor.h"

enum {
    NOT_MOUNTED = -1,
};

/* How many names beneath a folder belong to a root. The first row that holds a path counts. */
static const struct {
    const char *folder;
    int names;
} depths[] = {
    {"/dev", NOT_MOUNTED},
    {"/proc", NOT_MOUNTED},
    {"/sys", NOT_MOUNTED},
    /* The C library reads these unasked, and has defaults for when they are absent. */
    {"/etc/locale.alias", NOT_MOUNTED},
    {"/etc/localtime", NOT_MOUNTED},
    {"/etc/nsswitch.conf", NOT_MOUNTED},
    {"/usr", 0},
    {"/bin", 0},
    {"/sbin", 0},
    {"/lib", 0},
    {"/lib32", 0},
    {"/lib64", 0},
    {"/libx32", 0},
    {"~/.cache", 1},
    {"~/.config", 1},
    {"~/.local", 2},
    {"~", 1},
    {"/home", 2},
    {"/var", 2},
    {"/", 2},
};

static const char *widest_root(Arena *arena, const char *path, const char *home)
{
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        const char *in_home = string_after(depths[i].folder, "~");
        if (in_home && !*home)
            continue;
        const char *folder =
            in_home ? arena_printf(arena, "%s%s", home, in_home) : depths[i].folder;
        const char *end = path_beneath(path, folder);
        if (!end)
            continue;
        if (depths[i].names == NOT_MOUNTED)
            return NULL;
        if (depths[i].names == 0)
            return folder;
        for (int n = 0; n < depths[i].names && *end; n++)
            end = strchrnul(end + 1, '/');
        return arena_bytes(arena, path, end - path);
    }
    return NULL;
}

static bool holds_any(const char *folder, const Strings *paths)
{
    FOR_EACH (const char *path, *paths)
        if (path_beneath(path, folder))
            return true;
    return false;
}

/* NULL if the path needs no root, or can have none. */
static const char *root_of(Arena *arena, const char *path, const char *home, const Strings *sources)
{
    const char *root = widest_root(arena, path, home);
    while (root && holds_any(root, sources)) {
        const char *rest = path_beneath(path, root);
        if (!*rest)
            return NULL;
        root = arena_bytes(arena, path, strchrnul(rest, '/') - path);
    }
    return root;
}

static void add_root(Arena *arena, Strings *roots, const char *root)
{
    if (root && !strings_contain(*roots, root))
        strings_add(arena, roots, arena_string(arena, root));
}

static void add_way(Arena *arena, Strings *roots, const char *path, const char *home,
                    const Strings *sources)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    RealPaths paths = {.arena = &scratch};
    const char *real = real_path(&paths, "/", path);
    FOR_EACH_ENTRY (step, &paths.steps) {
        if (string_equal(step->key, step->value))
            continue;
        const char *root = root_of(&scratch, step->key, home, sources);
        if (!root) /* where /proc/self leads is no concern of the action's */
            return;
        add_root(arena, roots, root);
    }
    add_root(arena, roots, root_of(&scratch, real, home, sources));
}

void host_roots_add(Arena *arena, Strings *roots, const char *path, const char *home,
                    const Strings *sources)
{
    add_way(arena, roots, path, home, sources);
    /* A trace has the ELF loader's real path, and not the one by which programs ask for it. */
    if (!string_after(path_name(path), "ld-"))
        return;
    FOR_EACH (const char *folder, STRINGS("/lib", "/lib64")) {
        const char *asked = path_join(arena, folder, path_name(path));
        if (string_equal(path_resolve(arena, asked), path))
            add_way(arena, roots, asked, home, sources);
    }
}

static int compare_paths(const void *a, const void *b)
{
    return path_compare(*(const char *const *)a, *(const char *const *)b);
}

size_t host_roots_shorten(const char **roots, size_t count)
{
    sort_pointers(roots, count, compare_paths);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || !path_beneath(roots[i], roots[kept - 1]))
            roots[kept++] = roots[i];
    return kept;
}

const char *host_root_flag(Arena *arena, const char *root)
{
    const char *value = strings_join(arena, strings_split(arena, root, ':'), "\\:");
    return arena_printf(arena, "--sandbox_add_mount_pair=%s", escape_for_shell(arena, value));
}
