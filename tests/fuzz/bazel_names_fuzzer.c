/* Any text as the name of a release of Bazel, and as a label. */
#include "bazel/client/release.h"
#include "bazel/names/label.h"
#include "tests/fuzz/fuzz.h"

/* A release has a name if it has a number, and the name gives that number again. */
static void try_as_release(Arena *arena, const char *text)
{
    BazelRelease release = bazel_release_parse(arena, text);
    if ((release.major > 0) != (*release.name != '\0') || release.minor < 0)
        abort();
    if (bazel_release_parse(arena, release.name).major != release.major)
        abort();
    if (!release.major && bazel_release_route(&release) != BAZEL_ROUTE_DROP_IN)
        abort();
}

/* A label's normal form is its own normal form, and its own package can always see it. */
static void try_as_label(Arena *arena, const char *text)
{
    const char *label = label_normalize(arena, text);
    if (!string_equal(label_normalize(arena, label), label))
        abort();
    const char *visibility = label_visibility_of_member(arena, text);
    if (!label_is_visible(arena, label, &visibility, 1, label_package(arena, label)))
        abort();
    label_is_visible(arena, "//a:b", &visibility, 1, "//c/d");
    label_matches(arena, text, "//a/b:c");
    label_path(arena, label);
    label_relative(arena, label, "//a", true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    const char *text = arena_bytes(&arena, data, size);
    try_as_release(&arena, text);
    try_as_label(&arena, text);
    return 0;
}
