#include "audit/arguments.h"

#include <criterion/criterion.h>
#include <errno.h>

static const char *trimmed(const char *sent, const char *line)
{
    static Arena arena;
    Access found = ACCESS__INIT, missed = ACCESS__INIT;
    found.requested = "/work/src/main.c";
    missed.requested = "/work/probed-secret";
    missed.error = ENOENT;
    Trace trace = TRACE__INIT;
    trace.accesses = (Access *[]){&found, &missed};
    trace.n_accesses = 2;
    ArgumentFilter filter = arguments_filter_for(&arena, &trace);
    arguments_allow(&filter, STRINGS(sent));
    Strings words = strings_split(&arena, line, ' ');
    return strings_join(&arena, arguments_trim(&filter, words), " ");
}

Test(arguments, files_and_plain_options_stay)
{
    const char *line = "cc -c -type --one-file-system -march=native src/main.c";
    cr_assert_str_eq(trimmed("", line), line);
}

Test(arguments, a_word_that_may_hold_a_secret_goes)
{
    cr_assert_str_eq(
        trimmed("", "hunter2 -phunter --password=hunter probed-secret me:pw@host/main.c pw=native"),
        "... ... ... ... ... ...");
}

Test(arguments, a_word_of_the_command_that_was_sent_stays)
{
    cr_assert_str_eq(trimmed("make 'LEVEL=high'|tee", "LEVEL=high LEVEL=low"), "LEVEL=high ...");
    cr_assert_str_eq(trimmed("gcc -Iabsent", "cc1 -I absent"), "cc1 -I absent");
}
