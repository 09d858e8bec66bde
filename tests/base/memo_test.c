#include "base/memo.h"

#include "tests/support/fixture.h"

TestSuite(memo, .init = fixture_start, .fini = fixture_end);

static const MemoType sizes = {"sizes", sizeof(int)}, marks = {"marks", 0};

Test(memo, an_entry_is_found_under_its_own_type_and_name_and_in_its_own_build)
{
    Memo *memo = memo_open(arena, scratch, "first");
    MemoEntry entry = {{(const char *[]){"a\nb", ""}, 2}, (int[]){7, 0}}, found;
    memo_keep(arena, memo, &sizes, "name", &entry);
    cr_assert(memo_recall(arena, memo, &sizes, "name", &found));
    cr_assert_eq(found.strings.count, 2);
    cr_assert_str_eq(found.strings.items[0], "a\nb");
    cr_assert_arr_eq(found.records, entry.records, 2 * sizeof(int));
    cr_assert_not(memo_recall(arena, memo, &marks, "name", &found));
    cr_assert_not(memo_recall(arena, memo, &sizes, "other", &found));
    cr_assert_not(memo_recall(arena, memo_open(arena, scratch, "next"), &sizes, "name", &found));
}

Test(memo, an_entry_whose_records_have_another_size_is_not_found)
{
    Memo *memo = memo_open(arena, scratch, "build");
    MemoEntry entry = {{(const char *[]){"a"}, 1}, (int[]){7}};
    memo_keep(arena, memo, &sizes, "name", &entry);
    cr_assert_not(memo_recall(arena, memo, &(MemoType){"sizes", 64}, "name", &entry));
}
