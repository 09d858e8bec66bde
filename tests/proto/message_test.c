#include "proto/codec/message.h"

#include "base/string_list.h"
#include "proto/codec/field.h"
#include "proto/record.pb-c.h"
#include "tests/support/fixture.h"

TestSuite(message, .init = fixture_start, .fini = fixture_end);

#define DECODE(type, bytes)                                                                        \
    message_decode(arena, &type##__descriptor, bytes, sizeof(bytes) - 1, error)

static Text encoded(const void *message)
{
    Text text = text_new(arena);
    message_encode(message, &text);
    return text;
}

Test(message, numbers_of_every_sign_come_back)
{
    Process process = PROCESS__INIT;
    process.parent = -1;
    process.pid = UINT32_MAX;
    process.forked = true;
    Text text = encoded(&process);
    Process *copy = message_decode(arena, &process__descriptor, text.bytes, text.length, error);
    cr_assert(copy->parent == -1 && copy->pid == UINT32_MAX && copy->forked == 1);

    Outcome outcome = OUTCOME__INIT;
    outcome.exit_code = INT32_MIN;
    text = encoded(&outcome);
    Outcome *again = message_decode(arena, &outcome__descriptor, text.bytes, text.length, error);
    cr_assert_eq(again->exit_code, INT32_MIN);
}

Test(message, unknown_fields_are_written_back)
{
    static const char bytes[] = "\x0a\x01p\xa0\x06\x07\xaa\x06\x02hi\xad\x06wxyz";
    Input *input = DECODE(input, bytes);
    cr_assert_str_eq(encoded(input).bytes, bytes);
}

Test(message, a_repeated_message_is_merged_and_the_last_of_a_oneof_counts)
{
    Record *record = DECODE(record, "\x32\x03\x12\x01l\x32\x03\x1a\x01m");
    cr_assert(string_equal(record->action->label, "l") &&
              string_equal(record->action->mnemonic, "m"));
    Input *input = DECODE(input, "\x1a\x02\x00\x01\x12\x01s");
    cr_assert_eq(input->origin_case, INPUT__ORIGIN_SOURCE);
    cr_assert_str_eq(input->source, "s");
}

Test(message, every_cut_within_a_field_is_refused)
{
    static const char bytes[] = "\x4a\x07\x0a\x03xyz\x28\x01";
    for (size_t length = 1; length < sizeof(bytes) - 1; length++) {
        cr_assert_null(message_decode(arena, &action__descriptor, bytes, length, error));
        assert_contains(error->message, "inputs[0]");
        assert_contains(error->message, "is cut short");
    }
}

Test(message, faults_name_their_field)
{
    cr_assert_null(DECODE(action, "\x4a\x00\x4a\x02\x08\x01"));
    assert_contains(error->message, "inputs[1].path: has wire type 0");
    cr_assert_null(DECODE(action, "\x58\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"));
    assert_contains(error->message, "timeoutMillis: has a number of more than 10 bytes");
    cr_assert_null(DECODE(action, "\x00"));
    assert_contains(error->message, "field number");
}

Test(message, nesting_is_bounded)
{
    Setting *setting = message_new(arena, &setting__descriptor);
    for (int depth = 0; depth < 100; depth++) {
        Setting *outer = message_new(arena, &setting__descriptor);
        ARENA_PUSH(arena, outer->overrode, outer->n_overrode, setting);
        setting = outer;
    }
    Text text = encoded(setting);
    cr_assert_null(message_decode(arena, &setting__descriptor, text.bytes, text.length, error));
    assert_contains(error->message, "overrode[0]: is nested more than 64 deep");
}

Test(message, an_input_costs_little_more_than_its_path)
{
    enum {
        COUNT = 100000
    };
    Action action = ACTION__INIT;
    Input input = INPUT__INIT;
    input.path = "bazel-out/k8-fastbuild/bin/some/package/header.h";
    while (action.n_inputs < COUNT)
        ARENA_PUSH(arena, action.inputs, action.n_inputs, &input);
    Text text = encoded(&action);
    SCOPED_ARENA Arena own = {0};
    Action *copy = message_decode(&own, &action__descriptor, text.bytes, text.length, error);
    cr_assert_eq(copy->n_inputs, COUNT);
    cr_assert_lt(own.size / COUNT, 200);
}

Test(message, enums_have_two_spellings)
{
    const ProtobufCEnumDescriptor *type = &outcome__ending__descriptor;
    cr_assert_str_eq(message_enum_name(arena, type, OUTCOME__ENDING__TIMED_OUT), "timed-out");
    cr_assert_eq(message_enum_value(type, "timed-out"), OUTCOME__ENDING__TIMED_OUT);
    cr_assert_eq(message_enum_value(type, "TIMED_OUT"), OUTCOME__ENDING__TIMED_OUT);
    cr_assert_eq(message_enum_value(type, "timed"), -1);
}

Test(message, a_packed_list_has_the_limit_of_any_other)
{
    /* Field 1 with 10,000,001 bytes, each of which is the number 0. */
    static const char start[] = "\x0a\x81\xad\xe2\x04";
    size_t length = strlen(start) + FIELD_MOST_VALUES + 1;
    char *bytes = memcpy(arena_allocate(arena, length, 1), start, sizeof(start));
    cr_assert_null(message_decode(arena, &input_stamps__descriptor, bytes, length, error));
    assert_contains(error->message, "has more than 10000000 values");
}
