#include "base/caller.h"
#include "diagnosis/survey/host/packages.h"
#include "tests/support/fixture.h"

TestSuite(host_packages, .init = fixture_start, .fini = fixture_end);

static const char *owner_of(const char *path)
{
    Table files = {0};
    table_add(arena, &files, path);
    caller.dpkg_database = "dpkg";
    cr_assert_str_eq(packages_find_owners(arena, &files), "dpkg");
    const HostPackage *owner = table_get(&files, path);
    return owner ? owner->name : "nobody";
}

Test(host_packages, a_diverted_file_belongs_to_the_package_that_put_it_there)
{
    fixture_write("dpkg/status", "Package: wrapper\nVersion: 1\n\nPackage: tool\nVersion: 2\n");
    fixture_write("dpkg/info/wrapper.list", "/usr/bin/tool\n");
    fixture_write("dpkg/info/tool.list", "/usr/bin/tool\n/usr/bin/helper\n/usr/bin/plain\n");
    fixture_write("dpkg/diversions", "/usr/bin/tool\n/usr/bin/tool.real\nwrapper\n"
                                     "/usr/bin/helper\n/usr/bin/helper.distrib\n:\n");
    cr_assert_str_eq(owner_of("/usr/bin/tool"), "wrapper");
    cr_assert_str_eq(owner_of("/usr/bin/tool.real"), "tool");
    cr_assert_str_eq(owner_of("/usr/bin/helper"), "nobody");
    cr_assert_str_eq(owner_of("/usr/bin/helper.distrib"), "tool");
    cr_assert_str_eq(owner_of("/usr/bin/plain"), "tool");
}
