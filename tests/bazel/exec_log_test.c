#include "bazel/log/exec_log.h"

#include "base/file.h"
#include "base/string_list.h"
#include "proto/codec/json.h"
#include "proto/codec/message.h"
#include "tests/support/fixture.h"

TestSuite(exec_log, .init = fixture_start, .fini = fixture_end);

#define INVOCATION "{'invocation': {'workspaceRunfilesDirectory': '_main'}}"

/* Appends a length and a message, which is given as JSON with single quotes. */
static void add(Text *log, const ProtobufCMessageDescriptor *type, const char *text)
{
    char *json = arena_string(arena, text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    const ProtobufCMessage *message = json_decode(arena, type, json, strlen(json), error);
    cr_assert(message, "%s", error->message);
    size_t length = protobuf_c_message_get_packed_size(message);
    for (; length >= 0x80; length >>= 7)
        text_add_char(log, (char)(length | 0x80));
    text_add_char(log, (char)length);
    message_encode(message, log);
}

static LoggedSpawn *first_spawn(const Text *bytes)
{
    assert_ok(file_write_atomically(arena, "log", bytes->bytes, bytes->length, error));
    SCOPED(exec_log_close) ExecLog *log = exec_log_open(arena, "log", error);
    const LoggedSpawn *spawn;
    return log && exec_log_next(log, &spawn, error) > 0 ? exec_log_keep(log, error) : NULL;
}

static LoggedSpawn *from_compact(const char *const *entries)
{
    Text log = text_new(arena);
    for (; *entries; entries++)
        add(&log, &compact_entry__descriptor, *entries);
    return first_spawn(&log);
}

#define COMPACT(...) from_compact((const char *[]){INVOCATION, __VA_ARGS__, NULL})

static const char *inputs_of(const LoggedSpawn *spawn)
{
    cr_assert(spawn, "%s", error->message);
    Strings lines = {0};
    for (size_t i = 0; i < spawn->n_inputs; i++)
        strings_add(arena, &lines,
                    arena_printf(arena, "%s<%s", spawn->inputs[i]->path, spawn->inputs[i]->source));
    strings_sort_unique(&lines);
    return strings_join(arena, lines, " ");
}

Test(exec_log, a_runfiles_tree_is_rebuilt_and_later_parts_win)
{
    const char *tree =
        "{'id': 6, 'runfilesTree': {'path': 't', 'inputSetId': 3, 'symlinksId': 4, "
        "'rootSymlinksId': 5, 'emptyFiles': ['p/__init__.py'], 'legacyExternalRunfiles': true}}";
    LoggedSpawn *spawn = COMPACT("{'id': 1, 'file': {'path': 'bazel-out/k8/bin/p/a'}}",
                                 "{'id': 2, 'file': {'path': 'external/r/b'}}",
                                 "{'id': 3, 'inputSet': {'inputIds': [1, 2]}}",
                                 "{'id': 4, 'linkSet': {'directEntries': {'p/a': 2, '../q/c': 1}}}",
                                 "{'id': 5, 'linkSet': {'directEntries': {'r/b': 1}}}", tree,
                                 "{'id': 7, 'inputSet': {'inputIds': [6]}}",
                                 "{'spawn': {'args': ['x'], 'inputSetId': 7}}");
    cr_assert_str_eq(inputs_of(spawn),
                     "t/_main/external/r/b<external/r/b t/_main/p/__init__.py< "
                     "t/_main/p/a<bazel-out/k8/bin/p/a t/q/c<bazel-out/k8/bin/p/a "
                     "t/r/b<bazel-out/k8/bin/p/a");
}

Test(exec_log, a_tree_of_other_repositories_still_has_the_main_folder)
{
    LoggedSpawn *spawn = COMPACT(
        "{'id': 1, 'file': {'path': 'external/r/b'}}", "{'id': 2, 'inputSet': {'fileIds': [1]}}",
        "{'id': 3, 'runfilesTree': {'path': 't', 'inputSetId': 2}}",
        "{'id': 4, 'inputSet': {'inputIds': [3]}}", "{'spawn': {'args': ['x'], 'inputSetId': 4}}");
    cr_assert_str_eq(inputs_of(spawn), "t/_main/.runfile< t/r/b<external/r/b");
}

Test(exec_log, sets_may_nest_deeply_and_be_shared)
{
    enum {
        DEPTH = 20000
    };
    Text log = text_new(arena);
    add(&log, &compact_entry__descriptor, INVOCATION);
    add(&log, &compact_entry__descriptor, "{'id': 1, 'file': {'path': 'a'}}");
    add(&log, &compact_entry__descriptor, "{'id': 2, 'inputSet': {'inputIds': [1]}}");
    for (int id = 3; id <= DEPTH; id++)
        add(&log, &compact_entry__descriptor,
            arena_printf(arena, "{'id': %d, 'inputSet': {'transitiveSetIds': [%d, %d, %d]}}", id,
                         id - 1, id - 1, id));
    add(&log, &compact_entry__descriptor,
        arena_printf(arena, "{'spawn': {'args': ['x'], 'inputSetId': %d}}", DEPTH));
    cr_assert_str_eq(inputs_of(first_spawn(&log)), "a<");
}

Test(exec_log, a_wrong_reference_is_named_with_its_offset)
{
    cr_assert_null(COMPACT("{'spawn': {'args': ['x'], 'inputSetId': 9}}"));
    assert_contains(error->message, "log: at offset 10: entry 9 is referred to, but was not given");
    cr_assert_null(COMPACT("{'id': 1, 'file': {}}", "{'spawn': {'args': ['x'], 'inputSetId': 1}}"));
    assert_contains(error->message, "entry 1 is not the set");
}

Test(exec_log, a_binary_log_that_starts_like_json_is_binary)
{
    Text log = text_new(arena);
    add(&log, &logged_spawn__descriptor,
        arena_printf(arena, "{'commandArgs': ['%34s'], 'mnemonic': '%85s'}", "", "M"));
    cr_assert_arr_eq(log.bytes, "{\n\"", 3);
    cr_assert_eq(first_spawn(&log)->n_command_args, 1);
}

Test(exec_log, latin_1_is_undone_only_where_it_hides_utf_8)
{
    Text log = text_new(arena);
    text_add(&log,
             "{\"commandArgs\": [\"naÃ¯ve\", \"naïve\", \"Ã¯→\"], \"metrics\": {\"t\": \"1s\"}}");
    LoggedSpawn *spawn = first_spawn(&log);
    cr_assert_str_eq(strings_join(arena, (Strings){spawn->command_args, 3}, " "),
                     "naïve naïve Ã¯→");
}

Test(exec_log, an_empty_log_has_no_spawns)
{
    fixture_write("log", "");
    SCOPED(exec_log_close) ExecLog *log = exec_log_open(arena, "log", error);
    const LoggedSpawn *spawn;
    cr_assert_eq(exec_log_next(log, &spawn, error), 0);
}
