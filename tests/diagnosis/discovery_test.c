/* What a rerun with undeclared files visible does to a failure's guess. */
#include "proto/codec/message.h"
#include "tests/diagnosis/story.h"

TestSuite(discovery, .init = story_start, .fini = fixture_end);

/* The rerun does nothing, or reads one file of the workspace, and then ends with `status`. */
static void add_discovery(const char *read, int status)
{
    Record *first = record;
    Record *rerun = ARENA_NEW(arena, Record);
    *rerun = *first;
    rerun->outcome = message_new(arena, &outcome__descriptor);
    rerun->outcome->exit_code = rerun->outcome->command_exit_code = status;
    rerun->trace = message_new(arena, &trace__descriptor);

    record = rerun;
    story_exec("/bin/bash");
    if (read)
        DO(READ, read, 0);
    story_survey();
    record = first;
    record->discovery = rerun;
}

static void miss_a_folder(void)
{
    fixture_write("ws/data/a.txt", "");
    DO(STAT, "@/data", ENOENT);
    story_fail("cd: data: No such file or directory\n");
}

Test(discovery, a_file_that_cures_the_action_replaces_the_guess)
{
    miss_a_folder();
    add_discovery("ws/data/a.txt", 0);
    assert_findings("error missing-input data/a.txt\n");
}

Test(discovery, a_cure_without_a_read_leaves_the_guess)
{
    miss_a_folder();
    add_discovery(NULL, 0);
    assert_findings("warning probable-missing-input data\n");
}

Test(discovery, a_second_failure_refutes_a_guess_about_an_input)
{
    miss_a_folder();
    add_discovery(NULL, 1);
    assert_findings("");
}

Test(discovery, a_second_failure_says_nothing_about_a_difference_of_the_sandbox)
{
    DO(WRITE, "/proc/sys/kernel/hostname", EROFS);
    story_fail("");
    add_discovery(NULL, 1);
    assert_findings("warning sandbox-difference /proc/sys/kernel/hostname\n");
}
