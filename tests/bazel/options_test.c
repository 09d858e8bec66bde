#include "bazel/client/options.h"

#include "base/text.h"
#include "tests/support/fixture.h"

TestSuite(options, .init = fixture_start, .fini = fixture_end);

/* Java's arguments as the client makes them. `rc` has a "VERB[:CONFIG]=WORD" for each word. */
static BazelOptions parse(const char *rc, const char *verb, const char *arguments)
{
    Text sent = text_new(arena);
    text_printf(&sent, "-Xverify:none -jar A-server.jar --batch --install_base=/base %s", verb);
    Strings words = strings_split(arena, rc, ' ');
    for (size_t i = 0; i < words.count; i++)
        text_printf(&sent, " --default_override=1:%s", words.items[i]);
    text_printf(&sent, " --client_env=A=b --client_cwd=/ %s ", arguments);
    for (size_t i = 0; i < sent.length; i++)
        sent.bytes[i] = sent.bytes[i] == ' ' ? '\0' : sent.bytes[i];
    BazelOptions options;
    cr_assert(bazel_options_parse(arena, sent.bytes, sent.length, &options));
    return options;
}

static const char *in_effect(const char *rc, const char *verb, const char *arguments)
{
    BazelOptions options = parse(rc, verb, arguments);
    Strings values = bazel_options_in_effect(&options, "--x");
    return strings_join(arena, values, ",");
}

Test(options, lines_apply_by_verb_and_configs_where_they_are_named)
{
    const char *rc = "test=--x=test build=--x=build build=--xy=other common=--x=common "
                     "query=--x=query build:ci=--x=ci build:ci=--config=ci build:ci=--config "
                     "build:ci=deep build:deep=--x build:deep=a=b:c";
    cr_assert_str_eq(in_effect(rc, "build", ""), "common,build");
    cr_assert_str_eq(in_effect(rc, "coverage", "--config=ci --x=mine"),
                     "common,build,test,ci,a=b:c,mine");
    BazelOptions options = parse(rc, "build", "");
    cr_assert_eq(bazel_options_mentioned(&options, "--x").count, 6);
    cr_assert_str_eq(option_last_value(options.startup, "--install_base"), "/base");
}

Test(options, the_lines_for_linux_apply_however_they_are_switched_on)
{
    const char *rc = "build:linux=--x=linux build:macos=--x=macos";
    cr_assert_str_eq(in_effect(rc, "build", "--enable_platform_specific_config"), "linux");
    cr_assert_str_eq(in_effect(rc, "build", "--enable_platform_specific_config=true"), "linux");
    cr_assert_str_eq(in_effect(rc, "build", "--enable_platform_specific_config=false"), "");
}

Test(options, a_command_that_starts_no_bazel_fails_with_what_it_said)
{
    BazelCommand command = {.verb = "build"};
    command.startup = (Strings){(const char *[]){"sh", "-c", "echo out of order", NULL}, 3};
    cr_assert_eq(bazel_options_ask(arena, &command, scratch, &(BazelOptions){0}, error), -1);
    cr_assert(strstr(error->message, "does not start Bazel: out of order"), "%s", error->message);
}

Test(options, jobs_may_be_a_number_or_a_share_of_the_host)
{
    const struct {
        const char *arguments;
        size_t jobs;
    } cases[] = {
        {"", 0},
        {"--jobs=9 -j 3", 3},
        {"--jobs=auto", 8},
        {"--jobs=500", 8},
        {"--jobs HOST_CPUS*.5", 4},
        {"--jobs=HOST_CPUS-9", 1},
        {"--jobs=HOST_RAM*.001", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        BazelOptions options = parse("", "build", cases[i].arguments);
        cr_assert_eq(bazel_options_jobs(&options, 8), cases[i].jobs, "%s", cases[i].arguments);
    }
}
