#include "audit/experiment/compare/difference.h"

#include "base/program.h"
#include "tests/support/fixture.h"

TestSuite(difference, .init = fixture_start, .fini = fixture_end);

/* Runs the script in the folders a and b, with $1 as the folder's name, and compares its `out`. */
static Difference compare_made_by(const char *script)
{
    const char *both = arena_printf(
        arena, "make() { %s; }; for s in a b; do mkdir $s; (cd $s; make $s); done", script);
    Text output;
    Program shell = {.argv = (const char *[]){"bash", "-ec", both, NULL}};
    cr_assert_eq(program_capture(arena, &shell, &output, error), 0);
    Difference difference;
    assert_ok(
        difference_find(arena, (const char *[]){"a/out", "b/out"}, scratch, &difference, error));
    return difference;
}

static const char *members_of(const Difference *difference)
{
    return strings_join(arena, difference->members, " > ");
}

Test(difference, text_gives_the_line_on_both_sides)
{
    Difference difference =
        compare_made_by("seq 100000 > out; echo \"built by $1, é\" >> out; echo end >> out");
    const char *excerpts[2];
    cr_assert(difference_excerpts(arena, &difference, excerpts));
    cr_assert_str_eq(excerpts[0], "built by a, é");
    cr_assert_str_eq(excerpts[1], "built by b, é");
    cr_assert_eq(difference.offset, 588895 + 9);
}

Test(difference, binary_data_gives_no_excerpt)
{
    Difference difference = compare_made_by("printf '\\1\\2%s\\3\\0' $1 > out");
    cr_assert_not(difference_excerpts(arena, &difference, (const char *[2]){0}));
    cr_assert_eq(difference.offset, 2);
}

Test(difference, a_file_that_is_cut_short_differs_at_its_end)
{
    cr_assert_eq(compare_made_by("printf same > out; [ $1 = a ] || printf more >> out").offset, 4);
}

Test(difference, it_is_followed_through_a_zip_and_an_ar_into_a_section)
{
    Difference difference = compare_made_by(
        "echo \"char *s = \\\"side $1\\\";\" | gcc -c -xc - -o x.o; ar rcD lib.a x.o; echo same > "
        "first;"
        "touch -t 201001010000 first lib.a; zip -Xq out.zip first lib.a; mv out.zip out");
    cr_assert_str_eq(members_of(&difference), "lib.a > x.o");
    cr_assert_str_eq(difference.part, "section .rodata");
}

Test(difference, members_in_another_order_are_named)
{
    Difference difference = compare_made_by("touch a b; tar --mtime=@0 -cf out $1 a b");
    cr_assert_str_eq(difference.part, "the list of members");
    cr_assert_str_eq(difference.values[1], "b");
}

Test(difference, a_damaged_archive_is_plain_bytes)
{
    Difference difference =
        compare_made_by("{ seq 100000; echo $1; } | gzip -n | head -c 50000 > out; echo $1 >> out");
    cr_assert_eq(difference.members.count, 0);
    cr_assert_eq(difference.offset, 50000);
}

Test(difference, an_archive_that_is_nested_too_deep_is_plain_bytes)
{
    Difference difference = compare_made_by(
        "echo $1 > out; for i in $(seq 12); do tar --mtime=@0 -cf next out; mv next out; done");
    cr_assert_eq(difference.members.count, 0);
    cr_assert_eq(difference.offset, 12 * 512);
}

Test(difference, one_that_unpacks_to_far_more_than_its_size_is_plain_bytes)
{
    Difference difference = compare_made_by("{ head -c 200M /dev/zero; echo $1; } | zstd -q > out");
    cr_assert_eq(difference.members.count, 0);
    cr_assert_geq(difference.offset, 0);
}

Test(difference, a_time_is_recognised_in_its_usual_encodings_and_nothing_else_is)
{
    enum {
        NOW = 1700000000
    }; /* 22:13:20 UTC */
    static const struct {
        const char *bytes;
        size_t at;
        bool is_time;
    } cases[] = {
        {"at 1700000001123\n", 12, true}, {"\x01\xf1\x53\x65", 0, true},
        {"Tue 03:43:21 IST", 11, true},   {"20231114T221321Z", 14, true},
        {"at 1600000001\n", 12, false},   {"tmp.Xq1321aB", 5, false},
        {"took 22:41:07", 12, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Difference difference = {
            .surroundings = {{.length = strlen(cases[i].bytes), .at = cases[i].at}}};
        memcpy(difference.surroundings[0].bytes, cases[i].bytes, strlen(cases[i].bytes));
        cr_assert_eq(difference_holds_time(&difference, 0, NOW, NOW + 3), cases[i].is_time, "%s",
                     cases[i].bytes);
    }
}
