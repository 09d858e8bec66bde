#include "bazel/names/label.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/string_list.h"
#include "bazel/names/exec_root.h"

bool label_parse(Arena *arena, const char *text, Label *out)
{
    const char *repository = text + strspn(text, "@");
    const char *slashes = strstr(repository, "//");
    if (!slashes || (*text != '@' && slashes != text))
        return false;
    const char *package = slashes + strlen("//");
    const char *colon = strchrnul(package, ':');
    out->repository = arena_bytes(arena, repository, slashes - repository);
    out->package = arena_bytes(arena, package, colon - package);
    out->name = *colon ? colon + 1 : path_name(out->package);
    return true;
}

bool label_repository_is_canonical(const char *repository)
{
    return strpbrk(repository, "~+") != NULL;
}

const char *label_format(Arena *arena, const Label *label)
{
    const char *at_signs = "";
    if (*label->repository)
        at_signs = label_repository_is_canonical(label->repository) ? "@@" : "@";
    return arena_printf(arena, "%s%s//%s:%s", at_signs, label->repository, label->package,
                        label->name);
}

const char *label_normalize(Arena *arena, const char *text)
{
    Label label;
    return label_parse(arena, text, &label) ? label_format(arena, &label) : text;
}

const char *label_package(Arena *arena, const char *label)
{
    return arena_bytes(arena, label, strcspn(label, ":"));
}

const char *label_name(const char *label)
{
    const char *colon = strchr(label, ':');
    return colon ? colon + 1 : label;
}

const char *label_folder(Arena *arena, const Label *label)
{
    const char *root = *label->repository ? exec_path_of_repository(arena, label->repository) : "";
    return path_join(arena, root, label->package);
}

const char *label_path(Arena *arena, const char *label)
{
    Label parts;
    if (!label_parse(arena, label, &parts))
        return "";
    return path_join(arena, label_folder(arena, &parts), parts.name);
}

bool label_is_in_main_repository(const char *label)
{
    return string_after(label, "//") != NULL;
}

const char *label_relative(Arena *arena, const char *label, const char *package, bool is_file)
{
    const char *own_package = label_package(arena, label);
    const char *name = label_name(label);
    if (string_equal(own_package, package)) {
        /* A bare name that starts with "@" would be read as a repository. */
        return is_file && *name != '@' ? name : arena_printf(arena, ":%s", name);
    }
    return string_equal(path_name(own_package), name) ? own_package : label;
}

bool label_matches(Arena *arena, const char *pattern, const char *label)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Label wanted, target;
    if (!label_parse(&scratch, pattern, &wanted) || !label_parse(&scratch, label, &target) ||
        !string_equal(wanted.repository, target.repository))
        return false;
    if (string_equal(path_name(wanted.package), "...")) {
        const char *top = path_parent(&scratch, wanted.package);
        return !*top || path_beneath(target.package, top);
    }
    return string_equal(wanted.package, target.package) &&
           (string_ends_with(pattern, ":all") || fnmatch(wanted.name, target.name, 0) == 0);
}

const char *label_admitting(Arena *arena, const char *package)
{
    return arena_printf(arena, "%s:__pkg__", package);
}

const char *label_visibility_of_member(Arena *arena, const char *member)
{
    if (string_equal(member, "public"))
        return LABEL_PUBLIC;
    const char *included = string_after(member, "-") ?: member;
    Label label;
    if (!label_parse(arena, included, &label))
        return LABEL_PRIVATE;
    label.name = "__pkg__";
    if (string_equal(path_name(label.package), "...")) {
        label.package = path_parent(arena, label.package);
        label.name = "__subpackages__";
    }
    return arena_printf(arena, "%s%s", included == member ? "" : "-", label_format(arena, &label));
}

bool label_is_package_group(const char *entry)
{
    const char *name = label_name(entry);
    return !string_after(entry, "//visibility:") && !string_equal(name, "__pkg__") &&
           !string_equal(name, "__subpackages__");
}

static bool admits(Arena *arena, const char *entry, const char *package)
{
    if (string_equal(entry, LABEL_PUBLIC))
        return true;
    const char *admitted = label_package(arena, entry);
    if (string_equal(label_name(entry), "__subpackages__")) {
        if (string_ends_with(admitted, "//"))
            return string_after(package, admitted) != NULL;
        return path_beneath(package, admitted) != NULL;
    }
    return string_equal(label_name(entry), "__pkg__") && string_equal(admitted, package);
}

bool label_is_visible(Arena *arena, const char *label, const char *const *visibility, size_t count,
                      const char *from_package)
{
    if (string_equal(label_package(arena, label), from_package))
        return true;
    bool visible = false;
    FOR_EACH_IN (const char *entry, visibility, count) {
        const char *excluded = string_after(entry, "-");
        if (excluded && admits(arena, excluded, from_package))
            return false;
        visible = visible || admits(arena, entry, from_package);
    }
    return visible;
}
