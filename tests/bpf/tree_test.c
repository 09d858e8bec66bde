#include "bpf/trace/tree.h"

#include <fcntl.h>

#include "base/string_list.h"
#include "tests/support/fixture.h"

TestSuite(tree, .init = fixture_start, .fini = fixture_end);

static void start(Tree *tree, bool live)
{
    tree_start(tree, arena, open(".", O_PATH | O_CLOEXEC), live);
}

static const char *staged_link(void *context, const char *path)
{
    return string_equal(path, "/input") ? context : NULL;
}

Test(tree, rewinding_finds_a_folder_under_the_name_that_it_had)
{
    fixture_write("after/file", "");
    cr_assert_eq(symlink("file", "after/link"), 0);
    Tree tree;
    start(&tree, false);
    tree_move(&tree, "/before", "/between", false);
    tree_move(&tree, "/between", "/after", false);
    tree_rewind(&tree, NULL, NULL);
    cr_assert_str_eq(tree_find(&tree, "/before/link")->target, "file");
    cr_assert_eq(tree_find(&tree, "/after/link")->type, ACCESS__TYPE__UNKNOWN);
}

Test(tree, a_replaced_input_was_the_link_that_was_staged)
{
    cr_assert_eq(symlink("/elsewhere", "input"), 0);
    Tree tree;
    start(&tree, false);
    tree_put(&tree, "/input", ACCESS__TYPE__LINK, "/elsewhere");
    tree_rewind(&tree, staged_link, "/source");
    cr_assert_str_eq(tree_find(&tree, "/input")->target, "/source");
}

Test(tree, a_folder_that_has_had_many_misses_still_shows_what_it_holds)
{
    fixture_write("include/present.h", "");
    Tree tree;
    start(&tree, false);
    for (int i = 0; i < 100; i++)
        cr_assert_eq(tree_find(&tree, arena_printf(arena, "/include/%d.h", i)), &tree.nothing);
    cr_assert(tree_find(&tree, "/include")->listed);
    cr_assert_eq(tree_find(&tree, "/include/present.h")->type, ACCESS__TYPE__FILE);
}

Test(tree, a_live_tree_sees_a_change_however_late_it_comes)
{
    cr_assert_eq(symlink("one", "link"), 0);
    Tree tree;
    start(&tree, true);
    tree_distrust(&tree, "/link");
    cr_assert_str_eq(tree_find(&tree, "/link")->target, "one");
    cr_assert(unlink("link") == 0 && symlink("two", "link") == 0);
    cr_assert_str_eq(tree_find(&tree, "/link")->target, "two");
}

Test(tree, a_search_does_not_start_from_a_folder_that_has_moved_since_the_last)
{
    fixture_write("a/b/file", "");
    fixture_write("a/bc/other", "");
    Tree tree;
    start(&tree, false);
    cr_assert_eq(tree_find(&tree, "/a/b/file")->type, ACCESS__TYPE__FILE);
    cr_assert_eq(tree_find(&tree, "/a/bc/other")->type, ACCESS__TYPE__FILE);
    tree_move(&tree, "/a", "/z", false);
    cr_assert_eq(tree_find(&tree, "/a/bc/other")->type, ACCESS__TYPE__UNKNOWN);
    cr_assert_eq(tree_find(&tree, "/z/bc/other")->type, ACCESS__TYPE__FILE);
}
