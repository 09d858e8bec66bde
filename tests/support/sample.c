#include "tests/support/sample.h"

#include "proto/codec/json.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "tests/support/fixture.h"

Record *sample_record(const char *label, const char *mnemonic, const char *output)
{
    const char *json = arena_printf(
        arena,
        "{\"formatVersion\": 1, \"home\": \"/home/user\","
        " \"action\": {\"label\": \"%s\", \"mnemonic\": \"%s\", \"args\": [\"tool\"],"
        "   \"workspace\": \"/ws\", \"execRoot\": \"/ws\", \"outputs\": [{\"path\": \"%s\"}]},"
        " \"presentation\": {\"execRoot\": \"/box/execroot\"},"
        " \"trace\": {\"tracer\": \"ebpf\", \"processes\": [{\"parent\": -1, \"program\": "
        "\"tool\"}]},"
        " \"outcome\": {}}",
        label, mnemonic, output);
    Record *record = json_decode(arena, &record__descriptor, json, strlen(json), error);
    cr_assert(record, "%s", error->message);
    assert_ok(record_check(arena, record, error));
    return record;
}

void sample_add_input(Record *record, const char *path)
{
    Input *input = message_new(arena, &input__descriptor);
    InputStamps *stamps = record->survey->stamps;
    input->path = path;
    ARENA_PUSH(arena, record->action->inputs, record->action->n_inputs, input);
    ARENA_PUSH(arena, stamps->sizes, stamps->n_sizes, (unsigned char)path[strlen(path) - 1]);
    ARENA_PUSH(arena, stamps->mtime_steps, stamps->n_mtime_steps, -(int64_t)strlen(path));
}

void sample_add_read(Record *record, const char *path)
{
    Access *access = message_new(arena, &access__descriptor);
    access->requested = path;
    access->type = ACCESS__TYPE__FILE;
    ARENA_PUSH(arena, record->trace->accesses, record->trace->n_accesses, access);
}
