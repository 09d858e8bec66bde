#include "proto/store/record_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/folder.h"
#include "proto/store/record_folder.h"
#include "tests/support/fixture.h"
#include "tests/support/sample.h"

TestSuite(record_file, .init = fixture_start, .fini = fixture_end);

static Text file_of(const Record *record)
{
    Text bytes;
    assert_ok(record_write(arena, record, "record", error));
    assert_ok(file_read(arena, "record", FRAME_LIMIT, &bytes, error));
    return bytes;
}

static void assert_refused(const Text *file, size_t length, const char *cause)
{
    cr_assert_null(
        frame_decode(arena, FRAME_RECORD, &record__descriptor, file->bytes, length, error));
    assert_contains(error->message, cause);
}

static void assert_reads_back(const Record *record, const char *path)
{
    Record *again = record_read(arena, path, error);
    cr_assert(again, "%s", error->message);
    Text expected = file_of(record), actual = file_of(again);
    cr_assert_eq(actual.length, expected.length);
    cr_assert_arr_eq(actual.bytes, expected.bytes, expected.length);
}

static Strings list(const char *folder)
{
    Strings names;
    assert_ok(folder_list(arena, AT_FDCWD, folder, &names, error));
    return names;
}

static Record *with_many_inputs(const char *label, const char *own_input)
{
    Record *record = sample_record(label, "Genrule", "out");
    sample_add_input(record, own_input);
    for (int i = 0; i < 10000; i++)
        sample_add_input(record, arena_printf(arena, "sdk/%05d", i));
    return record;
}

Test(record_file, every_cut_is_called_a_cut)
{
    Text file = file_of(sample_record("//a:b", "Genrule", "out"));
    assert_refused(&file, 0, "empty");
    for (size_t length = 1; length < file.length; length++)
        assert_refused(&file, length, "cut short");
}

Test(record_file, no_flipped_bit_or_added_byte_goes_unnoticed)
{
    Text file = file_of(sample_record("//a:b", "Genrule", "out"));
    for (size_t bit = 0; bit < 8 * file.length; bit++) {
        file.bytes[bit / 8] ^= 1 << bit % 8;
        assert_refused(&file, file.length, bit / 32 == 5 ? "it is c" : "corrupt");
        file.bytes[bit / 8] ^= 1 << bit % 8;
    }
    assert_refused(&file, file.length + 1, "corrupt");
}

/* As frame.h describes the header. */
static void reseal(Text *file)
{
    uint64_t sum =
        XXH3_64bits_withSeed(file->bytes + 40, file->length - 40, XXH3_64bits(file->bytes, 32));
    memcpy(file->bytes + 32, &sum, sizeof(sum));
}

Test(record_file, a_later_format_asks_for_an_upgrade)
{
    Text file = file_of(sample_record("//a:b", "Genrule", "out"));
    file.bytes[16] = 2;
    reseal(&file);
    assert_refused(&file, file.length, "format version 2, and this Spinney reads up to 1");
}

Test(record_file, a_stated_size_beyond_the_limit_is_refused_unread)
{
    static const char two_gibibytes[] = "\x28\xb5\x2f\xfd\xa0\0\0\0\x80\x01\0\0";
    Text file = file_of(sample_record("//a:b", "Genrule", "out"));
    memcpy(file.bytes + 40, two_gibibytes, sizeof(two_gibibytes));
    reseal(&file);
    assert_refused(&file, file.length, "2147483648 bytes, and the limit is 1073741824");
}

Test(record_file, what_would_mislead_a_reader_is_refused)
{
    Record *record = sample_record("//a:b", "Genrule", "out");
    sample_add_read(record, "/etc/passwd");
    record->trace->accesses[0]->process = 1;
    assert_fails(record_check(arena, record, error), "accesses[0].process is out of range");
    record->trace->processes[0]->parent = 0;
    assert_fails(record_check(arena, record, error), "processes[0].parent is out of range");
    record->trace->accesses[0]->operation = 99;
    assert_fails(record_check(arena, record, error), "operation is 99");
    record->trace = NULL;
    assert_fails(record_check(arena, record, error), "lacks");
}

Test(record_file, a_rerun_replaces_its_record_and_another_action_does_not)
{
    Record *record = sample_record("//a:b", "CppCompile", "x.o");
    const char *path = record_store(arena, record, "records", error);
    record->action->args[0] = "changed";
    cr_assert_str_eq(record_store(arena, record, "records", error), path);
    cr_assert(record_store(arena, sample_record("//a:b", "CppCompile", "y.o"), "records", error));
    cr_assert(record_store(arena, sample_record("//a:c", "CppCompile", "x.o"), "records", error));

    cr_assert_eq(list("records").count, 3);
    assert_reads_back(record, path);
}

Test(record_file, nearly_equal_input_sets_share_all_runs_but_one)
{
    Record *first = with_many_inputs("//a:first", "a/first.c");
    Record *second = with_many_inputs("//a:second", "a/second.c");
    const char *first_path = record_store(arena, first, "records", error);
    size_t runs = list("records/shared").count;
    const char *second_path = record_store(arena, second, "records", error);
    cr_assert_gt(runs, 3);
    cr_assert_eq(list("records/shared").count, runs + 1);
    assert_reads_back(first, first_path);
    assert_reads_back(second, second_path);
}

Test(record_file, members_are_shared_after_the_inputs_with_their_stamps)
{
    Record *record = with_many_inputs("//a:b", "a/b.c");
    record->presentation->members = record->action->inputs + 2;
    record->presentation->n_members = record->action->n_inputs - 2;
    record->action->n_inputs = 2;
    assert_reads_back(record, record_store(arena, record, "records", error));
}

Test(record_file, a_damaged_shared_part_is_named_and_mended_by_the_next_store)
{
    Record *record = with_many_inputs("//a:b", "a/b.c");
    const char *path = record_store(arena, record, "records", error);
    const char *part = list("records/shared").items[0];
    fixture_write(arena_printf(arena, "records/shared/%s", part), "");
    cr_assert_null(record_read(arena, path, error));
    assert_contains(error->message, part);
    assert_reads_back(record, record_store(arena, record, "records", error));
}

Test(record_file, clearing_a_folder_spares_the_users_files)
{
    cr_assert(record_store(arena, with_many_inputs("//a:b", "a/b.c"), "records", error));
    fixture_write("records/report.html", "mine");
    fixture_write("records/shared/notes", "mine");
    fixture_write("records/shared/0123456789abcdef0123456789abcdef", "mine");
    assert_ok(record_folder_clear(arena, "records", error));
    cr_assert_eq(list("records").count, 2);
    cr_assert_eq(list("records/shared").count, 2);
}

Test(record_file, a_listing_has_records_of_any_name_and_what_is_named_like_them)
{
    assert_ok(record_write(arena, sample_record("//a:b", "Genrule", "out"), "d/a.rec", error));
    fixture_write("d/b.rec", "");
    fixture_write("d/c.record", "rubbish");
    fixture_write("d/report.json", "{}");
    fixture_write("d/.unfinished.record", "");
    RecordSource source;
    assert_ok(record_folder_list(arena, "d", &source, error));
    cr_assert_eq(source.count, 3);
    cr_assert_eq(source.entries[0].target, record_target_key("//a:b"));
}

Test(record_file, only_its_owner_may_read_a_record_even_where_it_replaces_an_open_file)
{
    fixture_write("record", "");
    cr_assert_eq(chmod("record", 0666), 0);
    file_of(sample_record("//a:b", "Genrule", "out"));
    struct stat status;
    cr_assert_eq(stat("record", &status), 0);
    cr_assert_eq(status.st_mode & 0777, 0600);
}

/* Returns NULL if a read fails. */
static void *read_often(void *path)
{
    for (int i = 0; i < 500; i++) {
        SCOPED_ARENA Arena own = {0};
        if (!record_read(&own, path, &(Error){0}))
            return NULL;
    }
    return path;
}

Test(record_file, threads_may_read_at_once)
{
    assert_ok(record_write(arena, with_many_inputs("//a:b", "own"), "whole.record", error));
    pthread_t other;
    void *others_result;
    cr_assert_eq(pthread_create(&other, NULL, read_often, "whole.record"), 0);
    cr_expect(read_often("whole.record"));
    pthread_join(other, &others_result);
    cr_assert(others_result);
}
