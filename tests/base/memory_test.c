#include <setjmp.h>
#include <stdint.h>

#include "base/table.h"
#include "base/text.h"
#include "tests/support/fixture.h"

TestSuite(memory, .init = fixture_start, .fini = fixture_end);

Test(memory, a_growing_array_keeps_its_items)
{
    size_t *items = NULL, count = 0;
    for (size_t i = 0; i < 10000; i++)
        ARENA_PUSH(arena, items, count, i * i);
    cr_assert_eq(count, 10000);
    for (size_t i = 0; i < count; i++)
        cr_assert_eq(items[i], i * i);
}

static jmp_buf exhausted;

static void jump_out(void)
{
    longjmp(exhausted, 1);
}

Test(memory, a_size_that_overflows_is_exhaustion)
{
    Arena small = {.exhausted = jump_out};
    if (setjmp(exhausted) == 0) {
        arena_allocate(&small, SIZE_MAX / 2, 4);
        cr_assert_fail("the allocation returned");
    }
}

Test(memory, a_table_finds_every_key_and_keeps_their_order)
{
    Table table = {0};
    for (size_t i = 0; i < 5000; i++)
        table_insert(arena, &table, arena_printf(arena, "key/%zu", i), NULL)->number = i;
    cr_assert_not(table_add(arena, &table, "key/17"));
    cr_assert_null(table_find(&table, "key/5000"));
    for (size_t i = 0; i < 5000; i++)
        cr_assert_eq(table_find(&table, arena_printf(arena, "key/%zu", i)), &table.entries[i]);
}

Test(memory, text_holds_long_lines_and_nul_bytes)
{
    Text text = text_new(arena);
    text_printf(&text, "%1000s", "x");
    text_add_bytes(&text, "\0y", 2);
    cr_assert_eq(text.length, 1002);
    cr_assert_arr_eq(text.bytes + 999, "x\0y", 4);
}

Test(memory, a_long_context_does_not_push_out_the_cause)
{
    errno = ENOENT;
    error_errno(error, "open %5000s", "file");
    error_wrap(error, "inputs[%d]", 3);
    assert_contains(error->message, "inputs[3]: open ");
    assert_contains(error->message, "...: No such file or directory");
}
