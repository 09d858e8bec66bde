/* The exemptions of the rules about what an action looks for and reads in the tree and at home. */
#include <sys/stat.h>

#include "tests/diagnosis/exemptions.h"

TestSuite(exemptions, .init = story_start, .fini = fixture_end);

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

EXEMPTION(found_alternative, "warning absent-input libz.so")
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

EXEMPTION_GIVING(failed_for_known_cause, "error missing-input a.txt\n",
                 "warning absent-input a.txt\nwarning absent-input data\n")
{
    miss_folder("data");
    miss("a.txt");
    story_fail(exempt ? "a.txt: No such file or directory\n" : "out of memory\n");
}

EXEMPTION_GIVING(is_searched_upwards, "warning absent-input package.json\n",
                 "warning host-fallback a.json\n")
{
    const char *name = exempt ? "package.json" : "a.json";
    miss(name);
    DO(STAT, path_join(arena, "/usr/share", name), 0);
}

EXEMPTION_GIVING(descends_from, "warning absent-input a.json\n", "warning host-fallback a.json\n")
{
    story_exec("/bin/cat");
    miss("a.json");
    DO(STAT, "/usr/share/a.json", 0)->process = exempt ? 0 : 1;
}

static void search_upwards(const char *folder, const char *name)
{
    fixture_write(arena_printf(arena, "ws/%s/%s", folder, name), "");
    DO(STAT, arena_printf(arena, "ws/%s/src/%s", folder, name), ENOENT);
    DO(READ, arena_printf(arena, "ws/%s/%s", folder, name), 0);
}

EXEMPTION_GIVING(looks_like_settings, "error undeclared-read p/a.txt\n",
                 "warning config-discovery p/a.toml\n")
{
    search_upwards("p", exempt ? "a.txt" : "a.toml");
}

EXEMPTION_GIVING(rule_package_folder, "error undeclared-read node_modules/p/package.json\n",
                 "warning config-discovery modules/p/package.json\n")
{
    search_upwards(exempt ? "node_modules/p" : "modules/p", "package.json");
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

EXEMPTION(beside_copy, "warning absent-input web/data")
{
    declare("web/main.js");
    fixture_write("ws/web/data/a", "");
    DO(READ, "@/web/main.js", 0);
    DO(WRITE, "/tmp/copy/main.js", 0)->created = true;
    DO(STAT, exempt ? "/tmp/copy/data" : "@/web/data", ENOENT);
}

EXEMPTION(layout_is_output, "warning source-listing gen/other")
{
    declare_output("gen/own");
    const char *folder = exempt ? "ws/gen/own" : "ws/gen/other";
    fixture_write(path_join(arena, folder, "a"), "");
    DO(LIST, folder, 0);
}

EXEMPTION_BESIDE(evidence_made, "warning shared-state p/lock\n", "warning undeclared-stat p/other")
{
    story_without_sandbox();
    fixture_write("ws/p/lock", "");
    fixture_write("ws/p/other", "");
    DO(STAT, exempt ? "ws/p/lock" : "ws/p/other", 0);
    DO(REMOVE, "ws/p/lock", 0);
}

EXEMPTION_BESIDE(follows_a_listing, "warning source-listing p\n", "warning undeclared-stat p/a")
{
    fixture_write("ws/p/a", "");
    DO(LIST, "ws/p", 0);
    if (!exempt)
        story_exec("/bin/stat");
    DO(STAT, "ws/p/a", 0);
}

static void read_in_folder_input(const char *folder)
{
    const char *file = path_join(arena, folder, "a");
    fixture_write(path_join(arena, "ws", file), "");
    story_input(folder);
    DO(READ, path_join(arena, "@", file), 0)->resolved = story_path(path_join(arena, "ws", file));
}

EXEMPTION(is_tracked_by_bazel, "warning source-listing data")
{
    record->action->tracks_source_folders = exempt;
    read_in_folder_input("data");
}

EXEMPTION(changes_only_when_fetched, "warning source-listing vendor/dep/data")
{
    read_in_folder_input(exempt ? "external/dep/data" : "vendor/dep/data");
}

EXEMPTION(stayed_in_repository, "warning absent-input external/dep/package.json")
{
    const char *script = exempt ? "external/dep/lib/a.js" : "external/other/lib/a.js";
    declare(script);
    story_exec("/usr/bin/node");
    DO(READ, path_join(arena, "@", script), 0);
    miss("external/dep/package.json");
}

EXEMPTION(escape_is_file, "warning home-read ~/.git")
{
    fixture_write(exempt ? "home/.git/HEAD" : "home/.git", "");
    DO(STAT, "home/.git", 0);
}

EXEMPTION_BESIDE(home_toolchain_of, "error home-read ~/sdk/bin/cc\n", "warning home-read ~/lib/a")
{
    const char *probed = exempt ? "home/sdk/lib/a" : "home/lib/a";
    fixture_write("home/sdk/bin/cc", "");
    fixture_write(probed, "");
    DO(EXEC, "home/sdk/bin/cc", 0);
    story_exec("/bin/stat");
    DO(STAT, probed, 0);
}

static void see_link(Access__Operation operation, const char *input)
{
    declare(input);
    Access *access = story_access(operation, path_join(arena, "@", input), 0);
    access->type = ACCESS__TYPE__LINK;
    access->no_follow = true;
}

EXEMPTION(evidence_followed, "warning link-not-followed a")
{
    see_link(ACCESS__OPERATION__READLINK, "a");
    if (exempt)
        DO(READ, "ws/a", 0);
}

EXEMPTION(was_only_passed, "warning link-not-followed p/a")
{
    see_link(exempt ? ACCESS__OPERATION__STAT : ACCESS__OPERATION__READLINK, "p/a");
    declare("p/b");
    DO(READ, "@/p/b", 0)->resolved = story_path("ws/p/b");
}

EXEMPTION(only_removes, "warning link-not-followed p/a")
{
    story_exec(exempt ? "/bin/rm" : "/bin/tar");
    see_link(ACCESS__OPERATION__STAT, "p/a");
}

EXEMPTION(shows_links, "warning link-not-followed p/a")
{
    story_exec(exempt ? "/bin/ls" : "/bin/tar");
    see_link(ACCESS__OPERATION__READLINK, "p/a");
    declare("p/b");
    DO(READ, "@/p/b", 0)->resolved = story_path("ws/p/b");
}

EXEMPTION(is_neglected, "warning link-not-followed p/a")
{
    see_link(ACCESS__OPERATION__STAT, "p/a");
    declare("p/b");
    if (exempt)
        DO(READ, "@/p/b", 0)->resolved = story_path("ws/p/b");
}

EXEMPTION(speaks_of_links, "warning link-not-followed a.txt")
{
    see_link(ACCESS__OPERATION__STAT, "a.txt");
    DO(READ, "@/a.txt", 0)->resolved = story_path("ws/a.txt");
    story_fail(exempt ? "a.txt is too long\n" : "a.txt is a symlink\n");
}

EXEMPTION(skips_links, "warning link-not-followed p")
{
    declare("p/a");
    exec_with(STRINGS("find", "p", "-type", "f", "-o", "-type", exempt ? "l" : "d"));
    DO(LIST, "@/p", 0);
}

EXEMPTION(is_optional, "warning absent-input a.cppmap")
{
    fixture_write("ws/a.cppmap", "");
    Record *first = record, *rerun = record = message_copy(arena, &first->base);
    story_exec(exempt ? "/usr/bin/clang" : "/bin/cat");
    DO(READ, "ws/a.cppmap", 0);
    story_survey();
    record = first;
    record->discovery = rerun;
}

EXEMPTION(is_use, "error path-rule /etc/motd")
{
    story_options.rules = load("path_rule(glob = '/etc/motd', decision = 'forbidden')").rules;
    story_access(exempt ? ACCESS__OPERATION__STAT : ACCESS__OPERATION__READ, "/etc/motd", 0);
}

EXEMPTION(was_applied, "warning prefix-rule /usr/bin/git")
{
    story_options.rules = load("prefix_rule(pattern = ['git'], decision = 'prompt')").rules;
    MatchedRule *match = message_new(arena, &matched_rule__descriptor);
    match->pattern = exempt ? "[\"git\"]" : "[\"hg\"]";
    record->ruling = message_new(arena, &ruling__descriptor);
    FIELD_ADD(arena, record->ruling, matched_rules, match);
    story_exec("/usr/bin/git");
}

EXEMPTION_GIVING(holds_no_file, "warning probable-missing-input p/spool\n",
                 "error misplaced-input p/spool\n")
{
    declare("p/a");
    cr_assert_eq(mkdir(exempt ? "ws/p/real" : "ws/p/spool", 0755), 0);
    if (exempt)
        cr_assert_eq(symlink("real", "ws/p/spool"), 0);
    DO(STAT, "@/p/spool", ENOENT);
    story_fail("ls: cannot access 'p/spool': No such file or directory\n");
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
