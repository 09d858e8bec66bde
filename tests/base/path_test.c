#include "base/path.h"

#include "tests/support/fixture.h"

TestSuite(path, .init = fixture_start, .fini = fixture_end);

Test(path, normalizing_folds_dots_and_slashes)
{
    const char *cases[][2] = {
        {"a//b/./c/", "a/b/c"}, {"/a/../..", "/"}, {"../../a/../b", "../../b"}, {".", ""},
        {"a/..", ""},           {"/", "/"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_str_eq(path_normalize(arena, cases[i][0]), cases[i][1]);
}

Test(path, a_name_is_no_prefix_of_a_longer_name)
{
    cr_assert_null(path_beneath("/x/t2", "/x/t"));
    cr_assert_str_eq(path_beneath("/x/t/2", "/x/t"), "2");
    cr_assert_str_eq(path_beneath("/x/t", "/x/t"), "");
    cr_assert_str_eq(path_beneath("/x", "/"), "x");
    cr_assert_null(path_beneath("/x", ""));
}

Test(path, a_folder_sorts_directly_before_its_contents)
{
    cr_assert_lt(path_compare("a", "a/z"), 0);
    cr_assert_lt(path_compare("a/z", "a.txt"), 0);
    cr_assert_lt(path_compare("a/z", "a\x01"), 0);
    cr_assert_eq(path_compare("a/z", "a/z"), 0);
}

Test(path, resolving_keeps_what_does_not_exist)
{
    fixture_write("real/file", "");
    cr_assert_eq(symlink("real", "link"), 0);
    cr_assert_str_eq(path_resolve(arena, path_join(arena, scratch, "link/no/such")),
                     path_join(arena, scratch, "real/no/such"));
}
