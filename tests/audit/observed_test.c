#include <errno.h>

#include "audit/index/reads.h"
#include "audit/index/state.h"
#include "proto/codec/message.h"
#include "tests/diagnosis/story.h"

TestSuite(observed, .init = story_start, .fini = fixture_end);

static const char *in_words(ObservedInputs inputs)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < inputs.count; i++) {
        const ObservedInput *input = inputs.items[i];
        text_printf(&text, "%s %s\n",
                    message_enum_name(arena, &observed_input__aspect__descriptor, input->aspect),
                    state_display(arena, input));
    }
    return text.bytes;
}

static void assert_observed(const char *expected)
{
    story_survey();
    const char *found = in_words(observed_inputs_of(arena, record, NULL));
    cr_assert_str_eq(found, expected, "found: %s", found);
}

/* The inputs that were used, or else the doubt. */
static void assert_reads(const char *expected)
{
    story_survey();
    ObservedInputs reads;
    const char *found = reads_of(arena, record, NULL, &reads) ?: in_words(reads);
    cr_assert_str_eq(found, expected, "found: %s", found);
}

static void declare(const char *path)
{
    fixture_write(arena_printf(arena, "ws/%s", path), "");
    story_input(path)->digest = 1;
}

static void run(const char *program)
{
    story_exec(program);
    DO(EXEC, program, 0);
}

Test(observed, are_what_was_read_or_sought_and_not_declared)
{
    declare("py/gen.py");
    fixture_write("ws/py/table.py", "");
    DO(READ, "ws/py/gen.py", 0);
    DO(STAT, "ws/py/table.py", 0);
    DO(READ, "ws/py/table.py", 0);
    DO(STAT, "home/.toolrc", ENOENT);
    DO(READ, "@/py/missed", ENOENT);
    assert_observed("contents py/table.py\nstatus ~/.toolrc\ntwin py/missed\n");
}

Test(observed, leave_out_the_base_system_and_keep_other_programs)
{
    run("/usr/bin/sed");
    DO(READ, "/etc/ld.so.cache", 0);
    DO(READ, "/usr/lib/x86_64-linux-gnu/libc.so.6", 0);
    DO(READ, "/proc/filesystems", 0);
    run("/usr/bin/gcc");
    DO(READ, "/usr/lib/x86_64-linux-gnu/libisl.so.23", 0);
    assert_observed("contents /usr/bin/gcc\ncontents /usr/lib/x86_64-linux-gnu/libisl.so.23\n");
}

Test(observed, keep_a_base_program_that_is_shadowed)
{
    run("/opt/gnu/bin/sed");
    assert_observed("contents /opt/gnu/bin/sed\n");
}

Test(observed, leave_out_pythons_search_beside_a_generated_script)
{
    static const char *args[] = {"python3", "-B", "bazel-out/bin/tool"};
    declare("bazel-out/bin/tool");
    story_exec("/usr/bin/python3");
    Process *python = record->trace->processes[1];
    python->args = args;
    python->n_args = COUNT_OF(args);
    DO(READ, "@/bazel-out/bin/tool", 0)->resolved = story_path("ws/bazel-out/bin/tool");
    DO(LIST, "ws/bazel-out/bin", 0);
    DO(LIST, "ws/bazel-out/bin/other", 0);
    assert_observed("entries bazel-out/bin/other\n");
    DO(LIST, "ws/bazel-out/bin", 0);
    assert_observed("entries bazel-out/bin/other\nentries bazel-out/bin\n");
}

Test(observed, reads_are_the_inputs_that_were_touched_in_any_way)
{
    declare("lib/asked");
    declare("lib/idle");
    declare("lib/read");
    DO(STAT, "@/lib/asked", 0);
    DO(LIST, "@/lib", 0);
    DO(READ, "@/lib/../lib/read", EACCES);
    assert_reads("contents lib/asked\ncontents lib/read\n");
}

Test(observed, reads_include_one_by_its_real_path)
{
    declare("lib/read");
    DO(READ, "ws/lib/read", 0);
    assert_reads("contents lib/read\n");
}

Test(observed, reads_are_in_doubt_after_a_call_to_a_server_that_is_not_its_own)
{
    DO(BIND, NULL, 0)->address = "127.0.0.1:8000";
    DO(CONNECT, NULL, 0)->address = "127.0.0.1:8000";
    assert_reads("");
    DO(CONNECT, NULL, 0)->address = "127.0.0.1:8001";
    assert_reads("it talks to something outside its sandbox");
}

Test(observed, reads_are_in_doubt_after_inputs_are_moved)
{
    declare("lib/read");
    DO(REMOVE, "@/lib", 0)->other = story_path("@/moved");
    assert_reads("it renames a folder of inputs");
}

Test(observed, reads_are_in_doubt_with_a_gap)
{
    Gap *gap = message_new(arena, &gap__descriptor);
    ARENA_PUSH(arena, record->trace->gaps, record->trace->n_gaps, gap);
    assert_reads("its trace has a gap");
}
