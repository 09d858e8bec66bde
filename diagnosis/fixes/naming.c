/* What the names of rules and files suggest about which belong together. */
#include <ctype.h>

#include "diagnosis/fixes/graph.h"

/* "BundleHelper.java" has the stem of "bundle_helper", and of "bundle_helper_lib". */
static bool have_one_stem(const char *label, const char *other_label)
{
    const char *a = path_name(label_name(label));
    const char *b = path_name(label_name(other_label));
    for (;; a++, b++) {
        a += string_equal(a, "_lib") ? strlen(a) : strspn(a, "_-");
        b += strspn(b, "_-");
        bool a_ends = !*a || *a == '.';
        bool b_ends = !*b || *b == '.';
        if (a_ends || b_ends)
            return a_ends && b_ends;
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
    }
}

bool target_is_namesake(const BazelTarget *rule, const char *file)
{
    return have_one_stem(rule->label, file);
}

bool target_is_named_like(const BazelTarget *rule, const char *file)
{
    FOR_EACH_OF (const BazelAttribute *value, rule, values)
        FOR_EACH_OF (const char *other, value, values)
            if (strchr(path_name(label_name(other)), '.') && have_one_stem(file, other))
                return true;
    return target_is_namesake(rule, file);
}

/* Whether the rule's name has each of the words that "_" and "-" divide `words` into. */
static bool has_words(Arena *arena, const BazelTarget *rule, const char *words)
{
    char *name = arena_printf(arena, "_%s_", label_name(rule->label));
    for (char *at = name; (at = strpbrk(at, "-/."));)
        *at = '_';
    for (size_t length; *(words += strspn(words, "_-")); words += length) {
        length = strcspn(words, "_-");
        if (!strstr(name, arena_printf(arena, "_%.*s_", (int)length, words)))
            return false;
    }
    return true;
}

bool target_name_covers(Arena *arena, const BazelTarget *rule, const char *file)
{
    const char *name = path_name(label_name(file));
    return has_words(arena, rule, arena_bytes(arena, name, strcspn(name, ".")));
}

/* "_cpp" for "sync_cpp" and "sync". NULL if the first is not named after the second. */
static const char *qualifier_of(const BazelTarget *variant, const BazelTarget *plain)
{
    const char *rest = string_after(variant->label, plain->label);
    return rest && (*rest == '_' || *rest == '-') ? rest : NULL;
}

bool target_prefers_variant(Arena *arena, const BazelTarget *user, const BazelTarget *rival,
                            const BazelTarget *library)
{
    const char *of_rival = qualifier_of(rival, library);
    const char *of_library = qualifier_of(library, rival);
    return of_rival ? has_words(arena, user, of_rival)
                    : of_library && !has_words(arena, user, of_library);
}
