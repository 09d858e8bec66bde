#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "audit/index/compact.h"
#include "audit/index/own_cache.h"
#include "audit/index/parts.h"
#include "audit/why/changes.h"
#include "tests/support/fixture.h"
#include "tests/support/sample.h"

#define LOG "spinney/index/log"
#define BLOBS "spinney/index/blobs"

TestSuite(index, .init = fixture_start, .fini = fixture_end);

static Index *reopen(Index *old)
{
    if (old)
        index_close(old);
    Index *index = index_open(arena, &(Places){scratch, scratch, ""}, true, error);
    cr_assert(index, "%s", error->message);
    return index;
}

static off_t size_of(const char *path)
{
    struct stat status;
    cr_assert_eq(stat(path, &status), 0);
    return status.st_size;
}

static Action *with_inputs(size_t count)
{
    Record *record = sample_record("//a:b", "Genrule", "out");
    for (size_t i = 0; i < count; i++) {
        sample_add_input(record, arena_printf(arena, "lib/%06zu.h", i));
        record->action->inputs[i]->digest = i + 1;
    }
    return record->action;
}

/* One build, in which the action that makes `output` read `path`. */
static void build(Index *index, const char *output, const char *path, const Action *action)
{
    index_begin_build(index);
    ObservedInput *input = observed_input_new(arena, OBSERVED_INPUT__PLACE__WORKSPACE,
                                              OBSERVED_INPUT__ASPECT__CONTENTS, path);
    input->state = index_answer(index, index_question(index, input), true);
    IndexedSpawn spawn = INDEXED_SPAWN__INIT;
    spawn.primary_output = output;
    spawn.build = index->build;
    spawn.parts = key_parts_store(index, action);
    index_set_facts(index, arena, &spawn, &(ObservedInputs){&input, 1});
    index_put_spawn(index, &spawn);
    index_settle(index, output, index->build, 1);
    assert_ok(index_flush(index, error));
}

static const IndexedSpawn *spawn_of(const Index *index, const char *output)
{
    const IndexedAction *action = table_get(&index->actions, output);
    return action && action->identity ? action->spawns.items[0] : NULL;
}

static const char *path_read_by(const Index *index, const char *output)
{
    const IndexedSpawn *spawn = spawn_of(index, output);
    return spawn ? index_facts_of(index, arena, spawn).items[0]->path : "";
}

static Index *with_two_actions(void)
{
    Index *index = reopen(NULL);
    build(index, "one", "first", with_inputs(3));
    build(index, "two", "second", with_inputs(4));
    return index;
}

Test(index, gives_back_what_was_put)
{
    Index *index = reopen(with_two_actions());
    cr_assert(!index->log.lost);
    cr_assert_eq(index->build, 2);
    cr_assert_str_eq(path_read_by(index, "two"), "second");
    cr_assert_eq(key_parts_load_action(index, arena, spawn_of(index, "two")->parts)->n_inputs, 4);
    index_close(index);
}

Test(index, notices_every_cut_and_every_changed_byte)
{
    Index *index = with_two_actions();
    off_t size = size_of(LOG);
    index_close(index);
    const char *whole = fixture_read(LOG), *head = fixture_read("action_cache/spinney");
    SCOPED_FD int log = open(LOG, O_WRONLY | O_CLOEXEC);
    SCOPED_FD int noted = open("action_cache/spinney", O_WRONLY | O_CLOEXEC);
    for (off_t step = 0; step < 2 * size; step++) {
        off_t at = step / 2;
        cr_assert(pwrite(log, whole, size, 0) == size && pwrite(noted, head, 16, 0) == 16);
        cr_assert(step % 2 ? ftruncate(log, at) == 0
                           : pwrite(log, &(char){~whole[at]}, 1, at) == 1);
        index = reopen(NULL);
        cr_assert(index->log.lost || string_equal(path_read_by(index, "two"), "second"));
        cr_assert(index->log.lost || at < 24, "only the header has bytes that do not matter");
        index_close(index);
    }
}

Test(index, stays_lost_until_bazel_has_forgotten)
{
    index_close(with_two_actions());
    assert_ok(unlink(LOG));
    Index *index = reopen(reopen(NULL));
    cr_assert(index->log.lost);
    index_log_vouch(&index->log);
    index = reopen(index);
    cr_assert(!index->log.lost);
    index_close(index);
}

Test(index, drops_an_update_that_a_kill_cut_short)
{
    index_close(with_two_actions());
    assert_ok(truncate(LOG, size_of(LOG) + 5));
    Index *index = reopen(NULL);
    cr_assert(!index->log.lost);
    build(index, "three", "third", with_inputs(1));
    index = reopen(index);
    cr_assert_str_eq(path_read_by(index, "three"), "third");
    index_close(index);
}

Test(index, is_lost_when_the_disk_is_full)
{
    Index *index = with_two_actions();
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    cr_assert(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){size_of(LOG) + 3, usual.rlim_max});
    build(index, "three", "third", with_inputs(1));
    setrlimit(RLIMIT_FSIZE, &usual);
    index = reopen(index);
    cr_assert(index->log.lost);
    index_close(index);
}

Test(index, takes_a_damaged_blob_for_absent_and_writes_it_again)
{
    Index *index = with_two_actions();
    assert_ok(truncate(BLOBS, 0));
    uint64_t parts = spawn_of(index, "one")->parts;
    cr_assert_null(key_parts_load(index, arena, parts));
    build(index, "one", "first", with_inputs(3));
    cr_assert_not_null(key_parts_load(index, arena, parts));
    index_close(index);
}

Test(index, grows_with_distinct_inputs_and_compares_only_what_differs)
{
    Index *index = reopen(NULL);
    Action *action = with_inputs(20000);
    build(index, "one", "first", action);
    off_t first = size_of(BLOBS);
    action->inputs[7777]->digest++;
    build(index, "two", "first", action);
    cr_assert_lt(size_of(BLOBS) - first, first / 50);

    Changes changes = CHANGES__INIT;
    changes_in_parts(arena, index, spawn_of(index, "one")->parts, index,
                     spawn_of(index, "two")->parts, &changes);
    cr_assert_eq(changes.n_changes, 1);
    cr_assert_str_eq(change_in_words(arena, changes.changes[0]), "lib/007777.h changed");
    index_close(index);
}

Test(index, wants_compacting_once_most_of_its_spawns_are_replaced)
{
    Index *index = with_two_actions();
    const Action *action = with_inputs(1);
    for (int i = 0; i < 1100; i++)
        build(index, "one", "first", action);
    cr_assert(index_wants_compacting(index));
    assert_ok(index_compact(index, INDEX_MOST_BLOB_BYTES, error));
    index = reopen(index);
    cr_assert(!index_wants_compacting(index));
    index_close(index);
}

Test(index, keeps_every_fact_when_compacted_and_the_latest_blobs)
{
    Index *index = with_two_actions();
    for (int i = 0; i < 200; i++)
        build(index, "one", arena_printf(arena, "path%d", i), with_inputs(3));
    off_t before = size_of(LOG);
    assert_ok(index_compact(index, INDEX_MOST_BLOB_BYTES, error));
    index = reopen(index);
    cr_assert_lt(size_of(LOG), before / 20);
    cr_assert_not_null(key_parts_load_action(index, arena, spawn_of(index, "two")->parts));

    assert_ok(index_compact(index, 1, error));
    index = reopen(index);
    cr_assert(!index->log.lost);
    cr_assert_str_eq(path_read_by(index, "one"), "path199");
    cr_assert_str_eq(path_read_by(index, "two"), "second");
    cr_assert_not_null(key_parts_load(index, arena, spawn_of(index, "one")->parts));
    cr_assert_null(key_parts_load(index, arena, spawn_of(index, "two")->parts));
    index_close(index);
}

Test(index, trims_its_own_cache_of_what_was_used_longest_ago)
{
    const char *old = "spinney/results/ac/old", *new = "spinney/results/cas/new";
    fixture_write(old, "x");
    fixture_write(new, "x");
    assert_ok(utimensat(AT_FDCWD, old, (struct timespec[]){{1, 0}, {1, 0}}, 0));
    struct stat status;
    assert_ok(stat(new, &status));
    own_cache_trim(arena, scratch, (uint64_t)status.st_blocks * S_BLKSIZE);
    cr_assert(access(old, F_OK) < 0 && access(new, F_OK) == 0);
}
