#include "bazel/client/query_words.h"
#include "tests/support/fixture.h"

TestSuite(source_words, .init = fixture_start, .fini = fixture_end);

static const char *joined(const Table *set)
{
    Strings keys = table_sorted_keys(arena, set);
    return strings_join(arena, keys, " ");
}

static const char *defined_by(const char *text)
{
    SourceWords words = source_words(arena, text);
    return joined(&words.defined);
}

Test(source_words, a_declaration_or_a_call_defines_nothing)
{
    cr_assert_str_eq(defined_by("int a(void); extern int b; typedef int c;\n"
                                "static int d(void) { return e(); } static int f = 1;\n"
                                "// int g() {}\n/* int h() {} */\n#define I() { \\\n int j; }\n"),
                     "");
}

Test(source_words, functions_and_variables_are_found_in_namespaces_too)
{
    cr_assert_str_eq(
        defined_by("namespace n {\nint\na(int x) { int y; }\nint b[2] = {c(), 2};\n}\n"
                   "extern \"C\" {\nchar *d;\n}\nint Box::size() const { return '}'; }"),
        "a b d size");
}

Test(source_words, the_branches_of_an_if_do_not_hide_what_follows)
{
    cr_assert_str_eq(
        defined_by("int a() {\r\n#if X\r\n if (x) {\r\n#else\r\n if (y) {\r\n#endif\r\n"
                   " }\r\n}\r\nint main() {}\r\n"),
        "a main");
}

Test(source_words, includes_and_literals_are_quoted)
{
    SourceWords words =
        source_words(arena, "#include <a/b.h>\nint f() { g(\"c.txt\", 1 < 2 > 0); }");
    cr_assert_str_eq(joined(&words.quoted), "a/b.h c.txt");
    cr_assert_str_eq(joined(&words.called), "g");
}

static bool has_name(const char *path, const char *name)
{
    Strings names = resource_names(arena, path);
    return strings_contain(names, name);
}

Test(source_words, a_resource_is_named_by_whole_parts_at_the_end_of_its_path)
{
    cr_assert(has_name("res/app/VERSION", "VERSION"));
    cr_assert(has_name("res/app/a.txt", "app/a.txt"));
    cr_assert(!has_name("res/myapp/a.txt", "app/a.txt"));
    cr_assert(!has_name("res/app/a.txt", "a"));
}

Test(source_words, a_bundle_is_named_without_its_locale_and_a_service_by_its_class)
{
    cr_assert(has_name("res/app/error_texts_de_CH.properties", "app.error_texts"));
    cr_assert(has_name("res/app/Texts.properties", "app/Texts"));
    cr_assert(has_name("res/app/Texts.properties", "Texts.class"));
    cr_assert(!has_name("res/app/name.properties", "user.name"));
    cr_assert(has_name("META-INF/services/app.Outer$Codec", "Codec.class"));
    cr_assert(!has_name("res/app.Codec", "Codec.class"));
}
