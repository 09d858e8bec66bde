#include "bpf/trace/mounts.h"

#include "tests/support/fixture.h"

TestSuite(mounts, .init = fixture_start, .fini = fixture_end);

enum {
    DISK = 8 << 20 | 1
};

static const char mountinfo[] = "5 1 8:1 /box/a\\040b /tmp rw shared:1 - ext4 /dev/sda1 rw\n"
                                "1 0 8:1 / / ro - ext4 /dev/sda1 rw\n"
                                "6 1 0:8 / /home/me/cache rw - tmpfs none rw\n"
                                "7 1 0:9 / /home rw - tmpfs none rw\n";

Test(mounts, a_mount_hides_those_that_were_beneath_it)
{
    MountInfoList mounts = mounts_parse(arena, mountinfo, "/");
    cr_assert_eq(mounts_covering(&mounts, "/home/me/cache/x")->id, 7);
    cr_assert_eq(mounts_covering(&mounts, "/homework")->id, 1);
    cr_assert_null(mounts_find(arena, &mounts, DISK, "/home/me/notes"));
}

Test(mounts, a_file_is_found_by_the_narrowest_mount_that_shows_it)
{
    MountInfoList mounts = mounts_parse(arena, mountinfo, "/");
    cr_assert_str_eq(mounts_find(arena, &mounts, DISK, "/box/a b/x"), "/tmp/x");
    cr_assert_str_eq(mounts_find(arena, &mounts, DISK, "/box/x"), "/box/x");
}
