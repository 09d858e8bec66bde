#include "base/walk.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "tests/support/fixture.h"

TestSuite(walk, .init = fixture_start, .fini = fixture_end);

static const char *found(unsigned char type)
{
    return strings_join(arena, walk_find(arena, "top", type), " ");
}

Test(walk, leaves_are_found_by_type_in_order_and_through_no_link)
{
    fixture_write("top/b/file", "");
    fixture_write("top/a", "");
    cr_assert_eq(symlink("b", "top/link"), 0);
    cr_assert_str_eq(found(DT_REG), "a b/file");
    cr_assert_str_eq(found(DT_LNK), "link");
}

Test(walk, a_search_goes_on_after_a_folder_that_it_cannot_walk)
{
    fixture_write("top/z", "");
    const char *name = arena_printf(arena, "%0200d", 0);
    SCOPED_FD int dir = open("top", O_PATH);
    for (int length = 0; length <= PATH_MAX; length += 200) {
        cr_assert_eq(mkdirat(dir, name, 0777), 0);
        fd_replace(&dir, openat(dir, name, O_PATH));
    }
    cr_assert_str_eq(found(DT_REG), "z");
}
