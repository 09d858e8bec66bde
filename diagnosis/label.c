#include "diagnosis/label.h"

#include "base/path.h"
#include "base/string_list.h"

const char *label_normalize(Arena *arena, const char *label)
{
    const char *slashes = strstr(label, "//");
    if (!slashes)
        return label;
    const char *repository = label + strspn(label, "@");
    if (repository == slashes)
        label = slashes;
    else if (repository - label == 2 && strcspn(repository, "~+") > (size_t)(slashes - repository))
        label++; /* only Bzlmod's canonical names need the second "@" */
    return strchr(slashes, ':') ? label : arena_printf(arena, "%s:%s", label, path_name(label));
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

static bool admits(Arena *arena, const char *entry, const char *package)
{
    if (string_equal(entry, "//visibility:public"))
        return true;
    const char *admitted = label_package(arena, entry);
    if (string_equal(label_name(entry), "__subpackages__"))
        return path_beneath(package, admitted);
    return string_equal(label_name(entry), "__pkg__") && string_equal(admitted, package);
}

bool label_is_visible(Arena *arena, const char *label, const char *const *visibility, size_t count,
                      const char *from_package)
{
    if (string_equal(label_package(arena, label), from_package))
        return true;
    bool visible = false;
    for (size_t i = 0; i < count; i++) {
        const char *excluded = string_after(visibility[i], "-");
        if (excluded && admits(arena, excluded, from_package))
            return false;
        visible = visible || admits(arena, visibility[i], from_package);
    }
    return visible;
}
