#include <sys/stat.h>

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

/* The host has no database of dpkg's, and its rpm is this script. */
static void install_rpm(const char *script)
{
    caller.dpkg_database = "dpkg";
    fixture_write("rpm", arena_printf(arena, "#!/bin/sh\n%s\n", script));
    cr_assert_eq(chmod("rpm", 0755), 0);
    setenv("PATH", scratch, 1);
}

Test(host_packages, rpm_names_each_file_by_its_source_package)
{
    install_rpm("printf '%s\\n' '(none)' gcc-c++-13.2.1-3.fc39.src.rpm /usr/bin/cc /usr/bin/c++ "
                "blob-1-2.nosrc.rpm /opt/blob");
    Table files = {0};
    table_add_all(arena, &files, STRINGS("/usr/bin/c++", "/opt/blob", "/opt/other"));
    cr_assert_str_eq(packages_find_owners(arena, &files), "rpm");
    const HostPackage *compiler = table_get(&files, "/usr/bin/c++");
    cr_assert_str_eq(compiler->name, "gcc-c++");
    cr_assert_str_eq(compiler->version, "13.2.1-3.fc39");
    cr_assert_str_eq(((const HostPackage *)table_get(&files, "/opt/blob"))->version, "1-2");
    cr_assert_null(table_get(&files, "/opt/other"));
    cr_assert_eq(files.count, 3);

    const HostInventory *list = packages_list(arena);
    cr_assert_eq(list->n_packages, 2);
    cr_assert_eq(list->packages[0]->n_files, 2);
}

Test(host_packages, an_rpm_that_fails_or_knows_nothing_is_no_package_manager)
{
    FOR_EACH (const char *script, STRINGS("echo a-1-2.src.rpm; exit 1", "true")) {
        install_rpm(script);
        cr_assert_str_eq(packages_find_owners(arena, &(Table){0}), "none");
    }
}
