#include <fcntl.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "diagnosis/report/print.h"
#include "diagnosis/survey/survey.h"
#include "proto/codec/message.h"
#include "tests/diagnosis/story.h"

TestSuite(rules, .init = story_start, .fini = fixture_end);

static void import_a_sibling(void)
{
    fixture_write("ws/py/BUILD", "");
    fixture_write("ws/py/gen.py", "");
    fixture_write("ws/py/util.py", "");
    story_input("py/gen.py");
    story_exec("/usr/bin/python3");
    DO(READLINK, "@/py/gen.py", 0);
    DO(READ, "ws/py/gen.py", 0);
    DO(STAT, "ws/py/util.py", 0);
    DO(READ, "ws/py/util.py", 0);
}

static const char *printed(bool colour)
{
    Text text = text_new(arena);
    print_diagnosis(&text, story_diagnose(&(DiagnoseOptions){0}), colour);
    return text.bytes;
}

Test(rules, a_finding_says_what_who_how_and_the_fix)
{
    import_a_sibling();
    cr_assert_str_eq(printed(false),
                     "error: //py:gen read py/util.py, which is not an input  [undeclared-read]\n"
                     "  Editing it will not rerun this action under plain Bazel.\n"
                     "  by   bash > python3\n"
                     "  via  py/gen.py is a link; python3 resolved it and looked beside the real "
                     "file (PYTHONSAFEPATH=1 would stop that); so would the profile \"sealed\"\n"
                     "  fix  buildozer 'add srcs util.py' //py:gen\n");
    assert_contains(printed(true), "\033[1;31merror:\033[0m");
}

Test(rules, a_chain_names_a_declared_script_after_short_options)
{
    static const char *commands[][4] = {
        {"python3", "-S", "py/gen.py", "python3 py/gen.py"},
        {"python3", "-SB", "/box/_main/py/gen.py", "python3 py/gen.py"},
        {"python3", "-W", "error", "python3"},
        {"bash", "-ec", "py/gen.py", "bash"},
        {"gcc", "-E", "py/gen.py", "gcc"},
    };
    import_a_sibling();
    Process *process = record->trace->processes[1];
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        process->program = commands[i][0];
        process->args = commands[i];
        process->n_args = 3;
        assert_contains(printed(false), arena_printf(arena, "by   bash > %s\n", commands[i][3]));
    }
}

Test(rules, findings_with_one_cause_print_as_one_and_names_stay_text)
{
    import_a_sibling();
    fixture_write("ws/py/z\n\033[2J.py", "");
    DO(READ, "ws/py/z\n\033[2J.py", 0);
    const char *text = printed(false);
    assert_contains(text, "(2 findings with this cause)");
    assert_contains(text, "also  py/z\\n\\x1b[2J.py\n");
    cr_assert(!strchr(text, '\033') && !strstr(text + 1, "error:"));
}

Test(rules, a_surveyed_record_needs_no_files)
{
    import_a_sibling();
    story_survey();
    assert_ok(folder_remove_path(arena, story_path("ws"), error));
    cr_assert_str_eq(story_findings(diagnose(arena, record, &(DiagnoseOptions){0})),
                     "error undeclared-read py/util.py\n");
}

Test(rules, a_gap_is_never_clean_and_gives_no_advice)
{
    story_input("unused");
    Gap *gap = message_new(arena, &gap__descriptor);
    ARENA_PUSH(arena, record->trace->gaps, record->trace->n_gaps, gap);
    const Diagnosis *diagnosis = story_diagnose(&(DiagnoseOptions){.unused_inputs = true});
    cr_assert_eq(diagnosis->verdict, DIAGNOSIS__VERDICT__INCOMPLETE);
    cr_assert_eq(diagnosis->n_unused_inputs, 0);
}

Test(rules, a_survey_that_points_outside_the_trace_is_passed_over)
{
    story_fail("no luck");
    story_survey();
    Neighbour *neighbour = message_new(arena, &neighbour__descriptor);
    neighbour->access = 7;
    ARENA_PUSH(arena, record->survey->neighbours, record->survey->n_neighbours, neighbour);
    const Diagnosis *diagnosis = diagnose(arena, record, &(DiagnoseOptions){0});
    cr_assert_eq(diagnosis->n_findings, 1);
    cr_assert_str_eq(diagnosis->findings[0]->rule, "unexplained-failure");
}

Test(rules, an_input_is_declared_under_any_name)
{
    fixture_write("home/sdk/v1.2.jar", "");
    fixture_write("ws/README", "");
    cr_assert_eq(symlink("../home/sdk/v1.2.jar", "ws/sdk.jar"), 0);
    story_input("sdk.jar");
    DO(READ, "home/sdk/v1.2.jar", 0);
    assert_findings("");
}

Test(rules, a_toolchain_root_wins_over_the_home_folder)
{
    fixture_write("home/sdk/cc", "");
    DO(EXEC, "home/sdk/cc", 0);
    assert_findings("error home-read ~/sdk/cc\n");
    ARENA_PUSH(arena, record->confinement->toolchain_roots, record->confinement->n_toolchain_roots,
               story_path("home/sdk"));
    assert_findings("");
}

Test(rules, what_the_action_wrote_it_may_read)
{
    fixture_write("home/cache/new/entry", "");
    DO(MKDIR, "home/cache/new", 0);
    DO(READ, "home/cache/new/entry", 0);
    assert_findings("");
}

Test(rules, an_upward_search_wins_over_home_read)
{
    fixture_write("home/.toolrc", "");
    record->presentation->sandbox = story_path("home/box");
    record->presentation->exec_root = story_path("home/box/_main");
    DO(READ, "home/box/.toolrc", ENOENT);
    DO(READ, "home/.toolrc", 0);
    assert_findings("warning config-discovery ~/.toolrc\n");
}

Test(rules, a_miss_is_an_error_only_if_the_output_names_that_very_file)
{
    static const char *const naming[] = {
        "config.h: No such file",
        "cannot open 'cc/config.h'.",
        "/box/_main/cc/config.h is bad",
        "\033[1m./config.h\033[m",
        "‘cc//config.h’",
    };
    static const char *const not_naming[] = {
        "inc/config.h: error",   "myconfig.h",   "config.hpp",
        "+ test -f cc/config.h", "xcc/config.h", "",
    };
    fixture_write("ws/cc/config.h", "");
    DO(READ, "@/cc/config.h", ENOENT);
    for (size_t i = 0; i < COUNT_OF(naming); i++) {
        story_fail(naming[i]);
        assert_findings("error missing-input cc/config.h\n");
    }
    for (size_t i = 0; i < COUNT_OF(not_naming); i++) {
        story_fail(not_naming[i]);
        assert_findings("warning absent-input cc/config.h\n");
    }
}

Test(rules, an_empty_folder_is_named_also_where_the_execroot_links_to_it)
{
    assert_ok(folder_make(arena, "ws/empty/inner", 0777, error));
    assert_ok(folder_make(arena, "root", 0777, error));
    cr_assert_eq(symlink("../ws/empty", "root/empty"), 0);
    record->action->exec_root = story_path("root");
    DO(STAT, "@/empty", ENOENT);
    story_fail("cd: empty: No such file or directory\n");
    assert_findings("error misplaced-input empty\n");
}

Test(rules, a_twin_is_found_among_many_misses_in_its_folder)
{
    fixture_write("ws/inc/500.h", "");
    for (int i = 0; i < 1000; i++)
        DO(READ, arena_printf(arena, "@/inc/%d.h", i), ENOENT);
    assert_findings("warning absent-input inc/500.h\n");
}

Test(rules, a_blocked_write_lists_what_is_writable)
{
    DO(MKDIR, "home/.cache", EROFS);
    assert_findings("warning write-denied ~/.cache\n");
    story_fail("");
    assert_findings("error write-denied ~/.cache\n");
    assert_contains(printed(false),
                    "writable  the execroot, /tmp (private)  (profile \"bazel\", built in)\n");
}

Test(rules, a_copied_input_may_not_be_written_but_its_replacement_may)
{
    record->presentation->method = PRESENTATION__METHOD__COPY;
    story_input("a");
    story_input("b");
    DO(WRITE, "@/a", EACCES);
    DO(REMOVE, "@/b", 0);
    DO(WRITE, "@/b", 0);
    assert_findings("error input-write a\nwarning input-replaced b\n");
}

Test(rules, in_place_only_denials_count)
{
    import_a_sibling();
    record->presentation->method = PRESENTATION__METHOD__IN_PLACE;
    DO(WRITE, "ws/py/util.py", EROFS);
    assert_findings("warning write-denied py/util.py\n");
}

Test(rules, a_rename_that_sharing_prevents_points_to_the_plain_forest)
{
    record->presentation->method = PRESENTATION__METHOD__SHARED;
    ARENA_PUSH(arena, record->presentation->shared_folders, record->presentation->n_shared_folders,
               "lib");
    DO(REMOVE, "@/lib", EXDEV)->other = story_path("@/lib2");
    DO(REMOVE, "@/file", EXDEV)->other = "/tmp/file";
    assert_findings("");
    story_fail("");
    assert_findings("warning shared-rename lib\n");
    assert_contains(printed(false), "--stage symlink");
}

Test(rules, on_the_hosts_network_only_its_own_ports_are_its_own)
{
    Access *bind = DO(BIND, NULL, 0);
    bind->address = "0.0.0.0:0";
    bind->bound = "0.0.0.0:8080";
    DO(CONNECT, NULL, 0)->address = "127.0.0.1:8080";
    DO(CONNECT, NULL, ECONNREFUSED)->address = "[::1]:81";
    DO(CONNECT, "/run/nscd/socket", 0);
    DO(CONNECT, "/run/absent.sock", ENOENT);
    assert_findings("");

    DO(CONNECT, "/run/daemon.sock", 0);
    DO(CONNECT, NULL, 0)->address = "127.0.0.1:5432";
    DO(CONNECT, NULL, 0)->address = "192.0.2.1:8080";
    story_fail("");
    assert_findings("warning network-access /run/daemon.sock\n"
                    "warning network-access 127.0.0.1:5432\n"
                    "warning network-access 192.0.2.1:8080\n");

    Action__ExecutionInfoEntry *tag = message_new(arena, &action__execution_info_entry__descriptor);
    tag->key = "requires-network";
    ARENA_PUSH(arena, record->action->execution_info, record->action->n_execution_info, tag);
    assert_findings("");
}

Test(rules, stamps_tell_which_inputs_changed)
{
    const char *names[] = {"a", "b", "c"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        fixture_write(arena_printf(arena, "ws/%s", names[i]), "1");
        story_input(names[i]);
    }
    story_survey();
    cr_assert_eq(survey_changed_inputs(arena, record).count, 0);
    struct timespec times[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
    cr_assert_eq(utimensat(AT_FDCWD, "ws/b", times, 0), 0);
    Strings changed = survey_changed_inputs(arena, record);
    cr_assert_eq(changed.count, 1);
    cr_assert_str_eq(changed.items[0], "b");
}

Test(rules, a_record_whose_paths_end_in_a_slash_is_still_diagnosed)
{
    fixture_write("ws/a", "");
    DO(READ, "ws/a", 0);
    DO(STAT, "ws/b", ENOENT);
    DO(STAT, "ws/c", ENOENT);
    story_survey();
    /* Only a damaged Record has such paths. */
    const char *odd = arena_printf(arena, "%s/", story_path("ws/a"));
    record->trace->accesses[0]->requested = record->survey->touched[0]->path = odd;
    DO(MKDIR, NULL, 0)->requested = odd;
    cr_assert_eq(diagnose(arena, record, &(DiagnoseOptions){0})->n_findings, 1);
}
