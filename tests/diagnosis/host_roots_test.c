#include "diagnosis/survey/host/roots.h"

#include "tests/support/fixture.h"

TestSuite(host_roots, .init = fixture_start, .fini = fixture_end);

static const char *roots_of(const char *path, const char *home)
{
    Strings roots = {0};
    const char *workspaces[] = {"/srv/ci/job/ws", "/h/me/code/ws"};
    host_roots_add(arena, &roots, path, home, &(Strings){workspaces, COUNT_OF(workspaces)});
    return strings_join(arena, (Strings){roots.items, host_roots_shorten(roots.items, roots.count)},
                        " ");
}

Test(host_roots, a_root_is_a_system_folder_or_one_installed_thing)
{
    const char *cases[][2] = {
        {"/usr/no/such/file", "/usr"},
        {"/etc/no-such/a/b", "/etc/no-such"},
        {"/opt/no-such/bin/../lib/x", "/opt/no-such"},
        {"/no-such", "/no-such"},
        {"/h/me/.cargo/bin/cargo", "/h/me/.cargo"},
        {"/h/me/.cache/tool/x", "/h/me/.cache/tool"},
        {"/proc/self/cwd/x", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_str_eq(roots_of(cases[i][0], "/h/me"), cases[i][1]);
}

Test(host_roots, a_root_never_holds_the_workspace)
{
    cr_assert_str_eq(roots_of("/srv/ci/job/sdk/bin/cc", "/h/me"), "/srv/ci/job/sdk");
    cr_assert_str_eq(roots_of("/h/me/code/tools/bin/cc", "/h/me"), "/h/me/code/tools");
    cr_assert_str_eq(roots_of("/srv/ci/job", "/h/me"), "");
    cr_assert_str_eq(roots_of("/srv/cider/job/sdk", "/h/me"), "/srv/cider");
}

Test(host_roots, each_link_on_the_way_needs_a_root)
{
    fixture_write("gcc/bin/gcc", "");
    fixture_write("alternatives/README", "");
    cr_assert_eq(symlink("../gcc/bin/gcc", "alternatives/cc"), 0);
    cr_assert_eq(symlink("alternatives/cc", "cc"), 0);
    cr_assert_str_eq(
        roots_of(arena_printf(arena, "%s/cc", scratch), scratch),
        arena_printf(arena, "%s/alternatives %s/cc %s/gcc", scratch, scratch, scratch));
}

Test(host_roots, a_root_beneath_another_is_dropped)
{
    const char *roots[] = {"/opt/a-b", "/opt/a/b", "/opt/a", "/opt/a"};
    cr_assert_eq(host_roots_shorten(roots, COUNT_OF(roots)), 2);
    cr_assert_str_eq(roots[0], "/opt/a");
    cr_assert_str_eq(roots[1], "/opt/a-b");
}

Test(host_roots, a_flag_survives_colons_and_spaces)
{
    cr_assert_str_eq(host_root_flag(arena, "/opt/a b:c"),
                     "--sandbox_add_mount_pair='/opt/a b\\:c'");
}
