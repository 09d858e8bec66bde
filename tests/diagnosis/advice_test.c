/* The host inventory and unused inputs. */
#include <stdlib.h>

#include "base/caller.h"
#include "base/text.h"
#include "diagnosis/rules/use.h"
#include "tests/diagnosis/story.h"

TestSuite(advice, .init = story_start, .fini = fixture_end);

static void install_packages(const char *gcc_version)
{
    fixture_write(
        "dpkg/status",
        arena_printf(arena,
                     "Package: cpp-12\nSource: gcc-12 (%s)\nVersion: 9\n\n"
                     "Package: libisl23\nArchitecture: amd64\nSource: isl\nVersion: 0.25\n\n"
                     "Package: python3\nVersion: 3.11\n",
                     gcc_version));
    fixture_write("dpkg/info/cpp-12.list", "/.\n/usr/bin/cc\n");
    fixture_write("dpkg/info/libisl23:amd64.list", "/lib/libisl.so.23\n");
    fixture_write("dpkg/info/python3.list", "/usr/lib/python3/os.py\n");
    caller.dpkg_database = story_path("dpkg");
}

static const Memo *memo;

static HostInventory *take_inventory(void)
{
    DO(EXEC, "/usr/bin/cc", 0);
    DO(READ, "/usr/lib/libisl.so.23", 0);
    DO(READ, "/usr/lib/python3/__pycache__/os.cpython-311.pyc", 0);
    DO(READ, "/etc/ld.so.cache", 0);
    DO(READ, "/opt/sdk/include/a.h", 0);
    DO(READ, "/tmp/own", 0);
    story_survey();
    HostFiles files = {.memo = memo};
    inventory_note(arena, &files, record);
    return inventory_take(arena, &files);
}

static const char *summary(const HostInventory *inventory)
{
    Text text = text_new(arena);
    text_add(&text, inventory->manager);
    for (size_t i = 0; i < inventory->n_packages; i++) {
        const HostPackage *package = inventory->packages[i];
        text_printf(&text, " %s(%s|%s)", package->name, package->version, package->loaded_by);
    }
    return text.bytes;
}

Test(advice, host_files_are_grouped_by_source_package)
{
    install_packages("12.2");
    const HostInventory *inventory = take_inventory();
    cr_assert_str_eq(summary(inventory),
                     "dpkg /etc(|) /opt/sdk(|) gcc-12(12.2|) isl(0.25|gcc-12) python3(3.11|)");

    const Diagnosis *diagnosis =
        story_diagnose(&(DiagnoseOptions){.host = inventory_index(arena, inventory)});
    cr_assert_str_eq(story_findings(diagnosis), "warning unowned-host-read /opt/sdk/include/a.h\n");
    cr_assert_eq(diagnosis->n_findings, 4);
    cr_assert_str_eq(diagnosis->findings[2]->message,
                     "//py:gen used the host's gcc-12 12.2, with libraries of isl 0.25");
}

Test(advice, the_fingerprint_follows_the_versions)
{
    install_packages("12.2");
    const char *first = take_inventory()->fingerprint;
    cr_assert_str_eq(take_inventory()->fingerprint, first);
    install_packages("12.3");
    cr_assert_str_neq(take_inventory()->fingerprint, first);
}

Test(advice, a_build_asks_about_a_file_only_once)
{
    install_packages("12.2");
    const char *expected = summary(take_inventory());
    fixture_write("memos/earlier", "");
    memo = memo_open(arena, "memos", "first");
    cr_assert_str_eq(summary(take_inventory()), expected);
    install_packages("12.3");
    cr_assert_str_eq(summary(take_inventory()), expected);
    memo = memo_open(arena, "memos", "second");
    assert_contains(summary(take_inventory()), "gcc-12(12.3|)");
}

Test(advice, the_test_wrappers_watchdog_is_no_part_of_the_fingerprint)
{
    install_packages("12.2");
    const char *before = take_inventory()->fingerprint;
    story_exec("external/bazel_tools/tools/test/test-setup.sh");
    story_exec("/opt/procps/ps");
    DO(EXEC, "/opt/procps/ps", 0);
    story_exec("/bin/bash");
    cr_assert_str_eq(take_inventory()->fingerprint, before);
    story_exec("/opt/procps/ps");
    DO(EXEC, "/opt/procps/ps", 0);
    cr_assert_str_neq(take_inventory()->fingerprint, before);
}

static bool is_noted(const char *path)
{
    DiagnoseOptions options = {.host = inventory_index(arena, take_inventory())};
    const Diagnosis *diagnosis = story_diagnose(&options);
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (string_equal(finding->rule, "host-dependency") && string_equal(finding->path, path))
            return true;
    return false;
}

Test(advice, the_watchdog_is_no_host_dependency_but_the_tests_own_ps_is)
{
    install_packages("12.2");
    fixture_write("dpkg/status", "Package: procps\nVersion: 4\n");
    fixture_write("dpkg/info/procps.list", "/usr/bin/ps\n");
    story_exec("external/bazel_tools/tools/test/test-setup.sh");
    story_exec("/usr/bin/ps");
    DO(EXEC, "/usr/bin/ps", 0);
    cr_assert_not(is_noted("/usr/bin/ps"));
    story_exec("/bin/bash");
    story_exec("/usr/bin/ps");
    DO(EXEC, "/usr/bin/ps", 0);
    cr_assert(is_noted("/usr/bin/ps"));
}

Test(advice, without_a_package_manager_nothing_is_called_unowned)
{
    caller.dpkg_database = scratch;
    setenv("PATH", scratch, 1);
    const HostInventory *inventory = take_inventory();
    assert_contains(summary(inventory), "none /etc(|) /opt/sdk(|) /usr/bin(|)");
    const DiagnoseOptions options = {.host = inventory_index(arena, inventory)};
    cr_assert_eq(story_diagnose(&options)->verdict, DIAGNOSIS__VERDICT__CLEAN);
}

Test(advice, a_probe_a_listing_and_a_read_of_the_real_file_are_use)
{
    fixture_write("ws/real", "");
    const char *names[] = {"idle", "listed/a", "probed", "real"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        story_input(names[i]);
    DO(LIST, "@/listed", 0);
    DO(STAT, "@/probed", 0)->no_follow = true;
    DO(READ, "ws/real", 0);
    const Diagnosis *diagnosis = story_diagnose(&(DiagnoseOptions){.unused_inputs = true});
    cr_assert_eq(diagnosis->n_unused_inputs, 1);
    cr_assert_str_eq(diagnosis->unused_inputs[0], "idle");
}

Test(advice, what_bazel_adds_is_never_called_unused)
{
    story_input("compiler")->tool = true;
    story_input("external/bazel_tools/tools/cpp/grep-includes.sh");
    story_input("external/local_config_cc/builtin_include_directory_paths");
    story_input("external/zlib/zlib.h");
    story_input("t.runfiles/_repo_mapping");
    const Diagnosis *diagnosis = story_diagnose(&(DiagnoseOptions){.unused_inputs = true});
    cr_assert_eq(diagnosis->n_unused_inputs, 1);
    cr_assert_str_eq(diagnosis->unused_inputs[0], "external/zlib/zlib.h");
}

Test(advice, an_input_is_unused_by_a_target_if_none_of_its_actions_used_it)
{
    const char *names[] = {"a", "b", "c"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        story_input(names[i]);
    TargetInputs target = {0};
    for (size_t i = 0; i < 2; i++) {
        record->trace->n_accesses = 0;
        DO(READ, arena_printf(arena, "@/%s", names[i]), 0);
        story_survey();
        UnusedOfAction unused = unused_of_action(arena, record, NULL);
        unused_note(arena, &target, record, &unused);
    }
    InputUsage usage = unused_of_target(arena, &target);
    cr_assert(usage.used.count == 2 && usage.unused.count == 1);
    cr_assert_str_eq(usage.unused.items[0], "c");

    story_fail("");
    unused_note(arena, &target, record, &(UnusedOfAction){0});
    usage = unused_of_target(arena, &target);
    cr_assert_eq(usage.unused.count, 0, "an action that failed may need any of them");
}
