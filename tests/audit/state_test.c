#include <fcntl.h>
#include <sys/stat.h>

#include "audit/index/index.h"
#include "tests/support/fixture.h"

TestSuite(state, .init = fixture_start, .fini = fixture_end, .timeout = 30);

static uint64_t look(ObservedInput__Aspect aspect, const char *path, Sighting *sighting)
{
    ObservedInput__Place place =
        *path == '/' ? OBSERVED_INPUT__PLACE__HOST : OBSERVED_INPUT__PLACE__WORKSPACE;
    state_look(arena, &(Places){scratch, "/nowhere", ""},
               observed_input_new(arena, place, aspect, path), sighting);
    return sighting->state;
}

#define STATE(aspect, path) look(OBSERVED_INPUT__ASPECT__##aspect, path, &(Sighting){0})

Test(state, goes_by_contents_and_the_execute_bit)
{
    cr_assert_eq(STATE(CONTENTS, "a"), STATE_ABSENT);
    fixture_write("a", "same");
    fixture_write("b", "same");
    fixture_write("c", "else");
    cr_assert_eq(STATE(CONTENTS, "a"), STATE(CONTENTS, "b"));
    cr_assert_neq(STATE(CONTENTS, "a"), STATE(CONTENTS, "c"));
    cr_assert_eq(STATE(STATUS, "a"), STATE(STATUS, "c"));
    assert_ok(chmod("b", 0755));
    cr_assert_neq(STATE(CONTENTS, "a"), STATE(CONTENTS, "b"));
    cr_assert_neq(STATE(STATUS, "a"), STATE(STATUS, "b"));
}

Test(state, notices_an_edit_in_the_same_tick_that_keeps_the_size)
{
    Sighting sighting = {0};
    uint64_t last = STATE_UNKNOWN;
    for (int i = 100; i < 400; i++) {
        fixture_write("a", arena_printf(arena, "%d", i));
        cr_assert_neq(look(OBSERVED_INPUT__ASPECT__CONTENTS, "a", &sighting), last);
        last = sighting.state;
    }
}

Test(state, opens_nothing_that_could_block_or_never_end)
{
    assert_ok(mkfifo("pipe", 0600));
    cr_assert_eq(STATE(CONTENTS, "pipe"), STATE_SPECIAL);
    cr_assert_eq(STATE(CONTENTS, "/dev/zero"), STATE_SPECIAL);
    cr_assert_eq(STATE(CONTENTS, "/proc/self/environ"), STATE_UNREADABLE);
}

Test(state, lists_a_folder_without_its_by_products)
{
    fixture_write("d/a.py", "");
    uint64_t entries = STATE(ENTRIES, "d"), modules = STATE(MODULES, "d");
    fixture_write("d/__pycache__/a.pyc", "");
    assert_ok(symlink("/base/execroot/_main/bazel-out", "d/bazel-out"));
    cr_assert_eq(STATE(ENTRIES, "d"), entries);
    fixture_write("d/notes.txt", "");
    cr_assert_neq(STATE(ENTRIES, "d"), entries);
    cr_assert_eq(STATE(MODULES, "d"), modules);
    fixture_write("d/b.py", "");
    cr_assert_neq(STATE(MODULES, "d"), modules);
}

Test(state, tells_links_apart_by_their_targets)
{
    assert_ok(symlink("one", "a"));
    assert_ok(symlink("two", "b"));
    cr_assert_neq(STATE(LINK, "a"), STATE(LINK, "b"));
    cr_assert_eq(STATE(CONTENTS, "a"), STATE_ABSENT);
}
