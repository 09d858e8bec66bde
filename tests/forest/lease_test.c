#include "forest/lease.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "tests/support/fixture.h"

TestSuite(lease, .init = fixture_start, .fini = fixture_end);

Test(lease, a_sweep_takes_only_what_was_abandoned)
{
    const LeaseNaming naming = {"run-", 6};
    const char *held, *abandoned;
    SCOPED_FD int lease = lease_create(arena, AT_FDCWD, &naming, &held, error);
    assert_ok(lease);
    cr_assert_eq(close(lease_create(arena, AT_FDCWD, &naming, &abandoned, error)), 0);
    fixture_write("run-notes/file", "the user's own");

    lease_sweep(arena, AT_FDCWD, &naming);
    cr_assert_eq(access(held, F_OK), 0);
    cr_assert_eq(access("run-notes/file", F_OK), 0);
    cr_assert_lt(access(abandoned, F_OK), 0);
}

Test(lease, a_folder_that_others_can_write_or_a_link_is_not_private)
{
    cr_assert(mkdir("open", 0700) == 0 && symlink("open", "link") == 0);
    assert_fails(lease_open_private("link", error), "link");
    cr_assert_eq(chmod("open", 0777), 0);
    assert_fails(lease_open_private("open", error), "can write to it");
}
