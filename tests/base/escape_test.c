#include "base/escape.h"

#include "base/program.h"
#include "base/string_list.h"
#include "tests/support/fixture.h"

TestSuite(escape, .init = fixture_start, .fini = fixture_end);

Test(escape, display_keeps_text_and_disarms_the_rest)
{
    cr_assert_str_eq(escape_for_display(arena, "c d é.txt"), "c d é.txt");
    cr_assert_str_eq(escape_for_display(arena, "a\n\033[2J\xff\xc2\x9b"),
                     "a\\n\\x1b[2J\\xff\\xc2\\x9b");
}

Test(escape, display_shows_the_invisible_marks_that_change_the_direction_of_text)
{
    cr_assert_str_eq(escape_for_display(arena, "1\u200f2\u061c"), "1\\xe2\\x80\\x8f2\\xd8\\x9c");
    cr_assert_str_eq(escape_for_display(arena, "\u05d0\u05d1"), "\u05d0\u05d1");
}

Test(escape, overlong_and_surrogate_sequences_are_not_utf8)
{
    uint32_t code_point;
    cr_assert_eq(utf8_decode("\xc0\xaf", 2, &code_point), 0);
    cr_assert_eq(utf8_decode("\xed\xa0\x80", 3, &code_point), 0);
    cr_assert_eq(utf8_decode("\xe2\x82\xac", 2, &code_point), 0);
    cr_assert_eq(utf8_decode("\xe2\x82\xac", 3, &code_point), 3);
    cr_assert_eq(code_point, 0x20ac);
}

Test(escape, a_shell_reads_back_exactly_the_bytes)
{
    const char *words[] = {"", "a b", "it's", "$(touch x)`x`", "a\n'\\n\377b", "*"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const char *script =
            arena_printf(arena, "printf %%s %s", escape_for_shell(arena, words[i]));
        Program shell = {.argv = (const char *[]){"/bin/bash", "-c", script, NULL}};
        Text output;
        cr_assert_eq(program_capture(arena, &shell, &output, error), 0);
        cr_assert_str_eq(output.bytes, words[i]);
    }
}

Test(escape, a_misspelling_gets_the_nearest_name_and_nonsense_none)
{
    const char *names[] = {"report", "replay", "run"};
    cr_assert_str_eq(strings_nearest(STRINGS_IN(names), "reprot"), "report");
    cr_assert_null(strings_nearest(STRINGS_IN(names), "xylophone"));
}
