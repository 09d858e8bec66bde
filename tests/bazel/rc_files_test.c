#include "bazel/client/rc_files.h"

#include "bazel/client/rc_copy.h"
#include "tests/support/fixture.h"

TestSuite(rc_files, .init = fixture_start, .fini = fixture_end);

static RcOptions read_for(const char *arguments)
{
    const char *line = arena_printf(arena, "bazel --nosystem_rc --nohome_rc %s", arguments);
    Strings words = strings_split(arena, line, ' ');
    BazelCommand command;
    cr_assert(bazel_command_parse(arena, &words, &command));
    return rc_options_read(arena, &command, scratch, NULL);
}

static const char *in_effect(const char *arguments)
{
    RcOptions options = read_for(arguments);
    Strings values = rc_options_in_effect(arena, &options, "--x");
    return strings_join(arena, values.items, values.count, ",");
}

Test(rc_files, lines_apply_by_verb_and_configs_where_they_are_named)
{
    fixture_write(".bazelrc", "test --x=test\n"
                              "build --x=build --xy=other\n"
                              "common --x=common\n"
                              "query --x=query\n"
                              "build:ci --x=ci --config=ci --config deep\n"
                              "import %workspace%/more.rc\n");
    fixture_write("more.rc", "build:deep --x deep\nimport %workspace%/.bazelrc\n");
    cr_assert_str_eq(in_effect("build"), "common,build");
    cr_assert_str_eq(in_effect("coverage --config=ci --x=mine"), "common,build,test,ci,deep,mine");
    cr_assert_str_eq(in_effect("--ignore_all_rc_files build"), "");
    RcOptions options = read_for("build");
    cr_assert_eq(rc_options_mentioned(arena, &options, "--x").count, 6);
}

Test(rc_files, a_copy_overrides_each_option_at_once_and_keeps_the_conditions)
{
    fixture_write(".bazelrc", "build:ci --x=ci\n"
                              "build --x 'a b' --xy --experimental_x=c\n"
                              "try-import-if-bazel-version >=9.0.0 %workspace%/new.rc\n"
                              "try-import-if-bazel-version <9.0.0 %workspace%/new.rc\n"
                              "coverage --x --jobs 2\n");
    fixture_write("new.rc", "test --x=new\n");
    RcOptions options = read_for("test");
    Strings overrides = strings_split(arena, "--x=ours", ' ');
    const char *copy;
    cr_assert_eq(rc_copy_make(arena, &options, &overrides, scratch, &copy, &(Error){0}), 0);

    const char *command = arena_printf(arena, "--noworkspace_rc --bazelrc=%s test", copy);
    cr_assert_str_eq(in_effect(command), "a b,ours,ours,new,ours,new,ours");
    options = read_for(command);
    cr_assert_eq(options.lines[0].words.count, 1);
    cr_assert_eq(options.lines[1].conditions.count, 0);
    cr_assert_str_eq(options.lines[2].conditions.items[0], ">=9.0.0");
    cr_assert_str_eq(options.lines[3].conditions.items[0], "<9.0.0");
    const Strings *bare = &options.lines[4].words;
    cr_assert_str_eq(strings_join(arena, bare->items, bare->count, " "), "--x --x=ours --jobs 2");
}

Test(rc_files, options_that_need_a_config_need_no_copy)
{
    fixture_write(".bazelrc", "build:ci --x=ci\nbuild --config=ci --xy\n");
    RcOptions options = read_for("build --x=mine");
    Strings overrides = strings_split(arena, "--x=ours", ' ');
    const char *copy;
    cr_assert_eq(rc_copy_make(arena, &options, &overrides, scratch, &copy, &(Error){0}), 0);
    cr_assert_null(copy);
}

Test(rc_files, the_lines_for_linux_apply_however_they_are_switched_on)
{
    fixture_write(".bazelrc", "build:linux --x=linux\nbuild:macos --x=macos\n");
    cr_assert_str_eq(in_effect("build --enable_platform_specific_config"), "linux");
    cr_assert_str_eq(in_effect("build --enable_platform_specific_config=true"), "linux");
    cr_assert_str_eq(in_effect("build --enable_platform_specific_config=false"), "");
}

Test(rc_files, words_are_split_as_bazel_splits_them)
{
    fixture_write(".bazelrc", "# build --x=no\r\n"
                              "build '--x=a b' \\\r\n  --x=c\\ \"#d\" # --x=no\r\n"
                              "build --x='unclosed\n"
                              "build --x=last\\");
    cr_assert_str_eq(in_effect("build"), "a b,c #d,unclosed,last\\");
}

Test(rc_files, jobs_may_be_a_number_or_a_share_of_the_host)
{
    const struct {
        const char *arguments;
        size_t jobs;
    } cases[] = {
        {"build", 0},
        {"build --jobs=9 -j 3", 3},
        {"build --jobs=auto", 8},
        {"build --jobs=500", 8},
        {"build --jobs HOST_CPUS*.5", 4},
        {"build --jobs=HOST_CPUS-9", 1},
        {"build --jobs=HOST_RAM*.001", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RcOptions options = read_for(cases[i].arguments);
        cr_assert_eq(rc_options_jobs(arena, &options, 8), cases[i].jobs, "%s", cases[i].arguments);
    }
}
