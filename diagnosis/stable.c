#include "diagnosis/stable.h"

#include <ctype.h>

#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "spawn/policy/finding_rules.h"

enum {
    FIRST_EPHEMERAL_PORT = 32768
};

static const char *without_ephemeral_port(Arena *arena, const char *address)
{
    const char *colon = strrchr(address, ':');
    if (!colon || strtol(colon + 1, NULL, 10) < FIRST_EPHEMERAL_PORT)
        return address;
    return arena_printf(arena, "%.*s:*", (int)(colon - address), address);
}

const char *finding_stable_path(Arena *arena, const Finding *finding)
{
    bool is_address = finding_is(finding, RULE_SHARED_STATE) && !strchr(finding->path, '/');
    if (finding_is(finding, RULE_NETWORK_ACCESS) || is_address)
        return without_ephemeral_port(arena, finding->path);
    /*
     * mkstemp's names cannot be told from chosen ones, and it is the folder that is not writable.
     * What lies directly in the home folder is a tool's own dot file, and worth telling apart.
     */
    if (finding_is(finding, RULE_WRITE_DENIED) || finding_is(finding, RULE_SHARED_STATE)) {
        const char *folder = path_parent(arena, finding->path);
        if (!string_equal(folder, "~"))
            return path_join(arena, folder, "*");
    }
    return finding->path;
}

/*
 * A canonical name has parts, joined by "~" up to Bazel 7 and by "+" from 8 on:
 *
 *     MODULE+[VERSION]                   a module
 *     MODULE+[VERSION]+EXTENSION+NAME    an extension's repository; the main module has one part
 *
 * Of the second kind only NAME lasts: extensions move between modules, and use_repo_rule's is
 * spelt differently in each release.
 */
static const char *stable_repository(Arena *arena, const char *name)
{
    const char *first = strpbrk(name, "~+"), *last = first;
    if (!first)
        return name;
    for (const char *next; (next = strpbrk(last + 1, "~+"));)
        last = next;
    const char *stable = last == first ? arena_bytes(arena, name, first - name) : last + 1;
    return *stable ? stable : name;
}

/* The version in npm's "lodash@4.17.21", or in a library's "libz.so.1.2.13"; or NULL. */
static const char *find_version(const char *name)
{
    const char *library = strstr(name, ".so."), *at = strrchr(name, '@');
    const char *version = NULL;
    if (library)
        version = library + strlen(".so.");
    else if (at && at > name && strchr(at, '.'))
        version = at + 1;
    bool numeric = version && isdigit((unsigned char)*version);
    return numeric && !version[strspn(version, "0123456789.")] ? version : NULL;
}

static const char *stable_name(Arena *arena, const char *parent, const char *name, size_t beneath)
{
    if (string_equal(parent, BAZEL_OUT) && beneath)
        return "*";
    if (exec_path_is_runfiles(parent) && string_equal(name, "__main__"))
        return "_main";
    if (exec_path_is_runfiles(parent) || string_equal(parent, BAZEL_EXTERNAL))
        return stable_repository(arena, name);
    const char *version = find_version(name);
    return version ? arena_printf(arena, "%.*s*", (int)(version - name), name) : name;
}

const char *stable_path(Arena *arena, const char *path)
{
    Strings names = strings_split(arena, path, '/');
    const char *parent = "";
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        names.items[i] = stable_name(arena, parent, name, names.count - i - 1);
        parent = name;
    }
    return strings_join(arena, names, "/");
}

const char *stable_label(Arena *arena, const char *label)
{
    if (*label == '@' && !strchr(label, '/')) /* a fetch is named for its repository alone */
        return arena_printf(arena, "@%s", stable_repository(arena, label + strspn(label, "@")));
    Label parts;
    if (!strchr(label, '@') || !label_parse(arena, label, &parts))
        return label;
    const char *repository = stable_repository(arena, parts.repository);
    return arena_printf(arena, "%s%s//%s:%s", *repository ? "@" : "", repository, parts.package,
                        stable_path(arena, parts.name));
}
