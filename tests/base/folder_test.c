#include "base/folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "tests/support/fixture.h"

TestSuite(folder, .init = fixture_start, .fini = fixture_end);

Test(folder, making_a_folder_never_follows_a_link)
{
    cr_assert(mkdir("root", 0755) == 0 && mkdir("outside", 0755) == 0);
    cr_assert_eq(symlink("../outside", "root/link"), 0);
    SCOPED_FD int root = open("root", O_PATH);
    assert_fails(folder_make_beneath(root, "link/new", error), "link/new");
    assert_fails(folder_make_beneath(root, "../outside/new", error), "outside/new");
    cr_assert_lt(access("outside/new", F_OK), 0);

    SCOPED_FD int made = folder_make_beneath(root, "a/b/c", error);
    cr_assert(made >= 0 && access("root/a/b/c", F_OK) == 0);
}

Test(folder, removal_follows_no_link_and_changes_no_files_mode)
{
    struct stat status;
    fixture_write("outside/file", "kept");
    cr_assert(mkdir("tree", 0755) == 0 && chmod("outside/file", 0444) == 0);
    cr_assert(symlink("../outside", "tree/link") == 0 && link("outside/file", "tree/hard") == 0);
    assert_ok(folder_remove(arena, AT_FDCWD, "tree", error));
    cr_assert_lt(access("tree", F_OK), 0);
    cr_assert(stat("outside/file", &status) == 0 && (status.st_mode & 0777) == 0444);
}

Test(folder, removal_reaches_deeper_than_path_max)
{
    SCOPED_FD int dir = open(".", O_PATH);
    for (int depth = 0; depth < 3000; depth++)
        fd_replace(&dir, folder_make_beneath(dir, "deep", error));
    assert_ok(dir);
    assert_ok(folder_remove(arena, AT_FDCWD, "deep", error));
    cr_assert_lt(access("deep", F_OK), 0);
}

Test(folder, an_atomic_write_goes_through_a_link_and_leaves_nothing_else)
{
    Strings names;
    fixture_write("real", "old");
    cr_assert_eq(symlink("real", "link"), 0);
    fixture_write("link", "new");
    cr_assert_str_eq(fixture_read("real"), "new");
    assert_ok(folder_list(arena, AT_FDCWD, ".", &names, error));
    cr_assert_eq(names.count, 2);
}

Test(folder, reading_stops_at_the_limit)
{
    Text text;
    fixture_write("five", "12345");
    assert_ok(file_read(arena, "five", 5, &text, error));
    assert_fails(file_read(arena, "five", 4, &text, error), "larger than the limit");
    assert_fails(file_read(arena, "/dev/zero", 1 << 20, &text, error), "larger than the limit");
}
