#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "tests/support/fixture.h"

TestSuite(file, .init = fixture_start, .fini = fixture_end);

Test(file, writing_follows_a_link_whether_or_not_its_target_exists)
{
    assert_ok(mkdir("links", 0777));
    assert_ok(symlink("../kept/baseline", "links/baseline"));
    fixture_write("links/baseline", "first");
    cr_assert_str_eq(fixture_read("kept/baseline"), "first");
    fixture_write("links/baseline", "second");
    cr_assert_str_eq(fixture_read("kept/baseline"), "second");
    cr_assert_not_null(file_read_link(arena, AT_FDCWD, "links/baseline"));
}

Test(file, writing_through_a_loop_of_links_fails)
{
    assert_ok(symlink("loop", "loop"));
    assert_fails(file_write_atomically(arena, "loop", "", 0, error), "write loop");
    cr_assert_eq(error->code, ELOOP);
}

Test(file, a_replaced_file_keeps_its_mode_whatever_the_umask)
{
    const mode_t modes[] = {0600, 0664, 0444};
    umask(022);
    fixture_write("report", "");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        struct stat status;
        assert_ok(chmod("report", modes[i]));
        fixture_write("report", "text");
        assert_ok(stat("report", &status));
        cr_assert_eq(status.st_mode & 0777, modes[i]);
    }
}
