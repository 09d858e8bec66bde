/*
 * Each exemption of the rules, under the name of its predicate. A story is told twice: once so that
 * it is exempt and gives no finding, and once with the least change that must give one.
 */
#include "base/path.h"
#include "diagnosis/rules/reporter.h"
#include "proto/action.h"
#include "tests/diagnosis/story.h"

TestSuite(exemptions, .init = story_start, .fini = fixture_end);

#define EXEMPTION(name, finding)                                                                   \
    static void name##_story(bool exempt);                                                         \
    Test(exemptions, name##_spares_its_case)                                                       \
    {                                                                                              \
        name##_story(true);                                                                        \
        assert_findings("");                                                                       \
    }                                                                                              \
    Test(exemptions, name##_leaves_its_partner)                                                    \
    {                                                                                              \
        name##_story(false);                                                                       \
        assert_findings(finding "\n");                                                             \
    }                                                                                              \
    static void name##_story(bool exempt)

static void declare(const char *path)
{
    fixture_write(path_join(arena, "ws", path), "");
    story_input(path);
}

static Access *miss(const char *path)
{
    fixture_write(path_join(arena, "ws", path), "");
    return DO(READ, path_join(arena, "@", path), ENOENT);
}

static Access *miss_folder(const char *path)
{
    fixture_write(arena_printf(arena, "ws/%s/file", path), "");
    return DO(STAT, path_join(arena, "@", path), ENOENT);
}

static Access *reach(Access__Operation operation, const char *address, int error_number)
{
    Access *access = story_access(operation, NULL, error_number);
    access->address = address;
    return access;
}

EXEMPTION(evidence_is_own, "error home-read ~/cache")
{
    fixture_write("home/cache", "");
    DO(WRITE, "home/cache", 0)->truncated = exempt;
    DO(READ, "home/cache", 0);
}

EXEMPTION(rule_is_for_scratch, "warning absent-input a.tmp")
{
    miss("a.tmp");
    DO(WRITE, exempt ? "@/a.tmp" : "@/b.tmp", 0)->created = true;
}

EXEMPTION(search_ended_at_input, "warning absent-input first/a.cfg")
{
    declare("second/a.cfg");
    miss("first/a.cfg");
    if (!exempt)
        story_exec("/bin/cat");
    DO(READ, "@/second/a.cfg", 0);
}

EXEMPTION(rule_found_alternative, "warning absent-input libz.so")
{
    declare("libz.a");
    story_exec(exempt ? "/usr/bin/ld" : "/bin/cat");
    miss("libz.so");
    DO(READ, "@/libz.a", 0);
}

EXEMPTION(rule_is_harmless_probe, "warning absent-input a.cppmap")
{
    story_exec(exempt ? "/usr/bin/clang" : "/bin/cat");
    miss("a.cppmap");
}

EXEMPTION(was_used_elsewhere, "warning absent-input a.txt")
{
    Input *input = story_input("copy.txt");
    input->origin_case = INPUT__ORIGIN_SOURCE;
    input->source = exempt ? "a.txt" : "b.txt";
    miss("a.txt");
    DO(READ, "@/copy.txt", 0);
}

EXEMPTION(is_place_of_error, "warning absent-input parser.y")
{
    miss("parser.y");
    story_fail(exempt ? "parser.y:12: error: expected ';'\n" : "lexer.l:12: error: expected ';'\n");
}

EXEMPTION(searched_above_copy, "warning absent-input web/a.json")
{
    const char *name = exempt ? "package.json" : "a.json";
    declare("web/main.js");
    fixture_write(path_join(arena, "ws/web", name), "");
    DO(READ, "@/web/main.js", 0);
    DO(WRITE, "/tmp/copy/main.js", 0)->created = true;
    DO(READ, path_join(arena, "/tmp/copy", name), ENOENT);
}

EXEMPTION(is_given_as_search_path, "warning absent-input plugins")
{
    action_setenv(arena, record->action, exempt ? "PLUGIN_PATH" : "PLUGINS", "a:plugins");
    miss_folder("plugins");
}

EXEMPTION(is_convenience_link, "warning absent-input bazel-rules")
{
    miss_folder(exempt ? "bazel-bin" : "bazel-rules");
}

EXEMPTION(was_found_elsewhere, "warning absent-input data")
{
    miss_folder("data");
    DO(STAT, exempt ? "@/other/data" : "@/other/date", 0)->type = ACCESS__TYPE__FOLDER;
}

EXEMPTION(is_passed_on_the_way, "warning undeclared-stat b")
{
    declare("a/in");
    fixture_write("ws/b/other", "");
    DO(STAT, exempt ? "ws/a" : "ws/b", 0)->type = ACCESS__TYPE__FOLDER;
}

EXEMPTION(is_in_own_repository, "warning source-listing external/dep/src")
{
    record->action->label = exempt ? "@@dep//:a" : "@@other//:a";
    fixture_write("ws/external/dep/src/a", "");
    DO(LIST, "ws/external/dep/src", 0);
}

EXEMPTION(python_lists_for_import, "warning source-listing lib")
{
    declare("lib/a.py");
    story_exec("/usr/bin/python3");
    DO(STAT, "ws/lib", 0)->type = ACCESS__TYPE__FOLDER;
    DO(LIST, "ws/lib", 0);
    DO(STAT, "ws/lib/a.py", 0);
    if (exempt)
        DO(READ, "ws/lib/__pycache__/a.cpython-311.pyc", ENOENT);
}

EXEMPTION(change_settles_for_reading, "error input-write db")
{
    declare("db");
    DO(READ, "ws/db", EROFS);
    DO(WRITE, "ws/db", EROFS);
    if (exempt)
        DO(READ, "ws/db", 0);
}

EXEMPTION(change_prevents_nothing, "warning write-denied py/cache")
{
    DO(MKDIR, exempt ? "ws/py/__pycache__" : "ws/py/cache", EROFS);
}

EXEMPTION(removes_nothing, "warning write-denied /opt/stale")
{
    DO(REMOVE, "/opt/stale", EROFS)->type = exempt ? ACCESS__TYPE__UNKNOWN : ACCESS__TYPE__FILE;
}

EXEMPTION(only_sorts_addresses, "warning network-access 192.0.2.1:80")
{
    reach(ACCESS__OPERATION__CONNECT, exempt ? "192.0.2.1:0" : "192.0.2.1:80", 0);
}

EXEMPTION(is_bound, "warning network-access 127.0.0.1:40001")
{
    reach(ACCESS__OPERATION__BIND, "127.0.0.1:0", 0)->bound = "127.0.0.1:40000";
    reach(ACCESS__OPERATION__CONNECT, exempt ? "127.0.0.1:40000" : "127.0.0.1:40001", 0);
}

EXEMPTION(is_one_of_few_and_read, "warning link-not-followed a.c")
{
    declare("a.c");
    DO(READLINK, "@/a.c", 0)->type = ACCESS__TYPE__LINK;
    if (exempt)
        DO(READ, "@/a.c", 0)->resolved = story_path("ws/a.c");
}

EXEMPTION(is_launchers_probe, "warning absent-input external/dep/data")
{
    miss_folder(exempt ? "external/dep" : "external/dep/data");
}

EXEMPTION(is_search_path_entry, "warning absent-input web/modules")
{
    miss_folder(exempt ? "web/node_modules" : "web/modules");
}

EXEMPTION(rule_is_by_product, "warning source-listing py/cache")
{
    const char *folder = exempt ? "ws/py/__pycache__" : "ws/py/cache";
    fixture_write(path_join(arena, folder, "a"), "");
    DO(LIST, folder, 0);
}

EXEMPTION(is_harmless_listing, "warning home-read ~")
{
    record->action->workspace = record->action->exec_root = story_path("home/ws");
    fixture_write("home/ws/BUILD", "");
    story_exec(exempt ? "/usr/bin/node" : "/bin/ls");
    DO(LIST, "home", 0);
}

EXEMPTION(is_of_runfiles_tree, "error undeclared-read bazel-out/bin/t.files/a")
{
    const char *path = exempt ? "ws/bazel-out/bin/t.runfiles/a" : "ws/bazel-out/bin/t.files/a";
    story_without_sandbox();
    fixture_write(path, "");
    DO(READ, path, 0);
}

EXEMPTION(is_output_in_place, "warning shared-state bazel-out/k8/bin/log")
{
    story_without_sandbox();
    record->action->mnemonic = exempt ? "TestRunner" : "Genrule";
    DO(WRITE, "ws/bazel-out/k8/bin/log", 0)->created = true;
}

EXEMPTION(reaches_hosts_socket, "warning network-access /run/db/socket")
{
    DO(CONNECT, exempt ? "/var/run/nscd/socket" : "/run/db/socket", 0);
}

Test(exemptions, a_search_is_seen_however_busy_other_processes_are)
{
    fixture_write("ws/package.json", "");
    story_exec("/usr/bin/node");
    DO(READ, "ws/web/package.json", ENOENT);
    story_exec("/bin/cat");
    for (int i = 0; i < 2000; i++)
        DO(STAT, arena_printf(arena, "/tmp/%d", i), ENOENT);
    DO(READ, "ws/package.json", 0)->process = 1;
    assert_findings("warning config-discovery package.json\n");
}

Test(exemptions, a_rule_yields_only_to_itself_and_to_earlier_ones)
{
    uint64_t applied = 0;
    for (const FindingRule *rule = rule_table; rule->runs; rule++) {
        applied |= UINT64_C(1) << rule->id;
        cr_expect_eq(rule->yields_to & ~applied, 0, "%s", finding_rules[rule->id].name);
    }
}
