#include "proto/codec/json.h"

#include "proto/record.pb-c.h"
#include "tests/support/fixture.h"

TestSuite(json, .init = fixture_start, .fini = fixture_end);

#define DECODE(type, text) json_decode(arena, &type##__descriptor, text, strlen(text), error)

static const char *encoded(const void *message)
{
    Text text = text_new(arena);
    json_encode(message, &text);
    return text.bytes;
}

Test(json, names_are_camel_case_maps_are_objects_and_enums_have_dashes)
{
    const char *text =
        encoded(DECODE(record, "{\"action\": {\"exec_root\": \"/e\", \"env\": {\"A\": "
                               "\"b\"}}, \"outcome\": {\"ending\": \"TIMED_OUT\"}}"));
    assert_contains(text, "\"execRoot\": \"/e\"");
    assert_contains(text, "\"env\": {\n      \"A\": \"b\"\n    }");
    assert_contains(text, "\"ending\": \"timed-out\"");
    assert_contains(text, "\"exitCode\": 0");
}

Test(json, any_bytes_come_back)
{
    cr_assert_str_eq(json_escape_bytes(arena, "é\xff"), "é\uefff");
    cr_assert_str_eq(json_escape_bytes(arena, "\uefff"), "\uefee\uefbf\uefbf");
    char every[256] = {0};
    for (int i = 0; i < 255; i++)
        every[i] = i + 1;
    Input input = INPUT__INIT;
    input.path = arena_printf(arena, "%s\uef41\uef80\xed\xa0\x80😀", every);
    input.origin_case = INPUT__ORIGIN_CONTENT;
    for (size_t length = 250; length <= sizeof(every); length++) {
        input.content = (ProtobufCBinaryData){length, (uint8_t *)every};
        const char *text = encoded(&input);
        Input *copy = DECODE(input, text);
        cr_assert_str_eq(copy->path, input.path);
        cr_assert_eq(copy->content.len, length);
        cr_assert_arr_eq(copy->content.data, every, length);
    }
}

Test(json, whole_numbers_are_exact_in_every_spelling)
{
    static const struct {
        const char *text;
        uint64_t value;
    } cases[] = {{"3", 3},
                 {"\"3\"", 3},
                 {"3e5", 300000},
                 {"3.0", 3},
                 {"\"18446744073709551615\"", UINT64_MAX}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = arena_printf(arena, "{\"timeoutMillis\": %s}", cases[i].text);
        text = encoded(DECODE(action, text));
        cr_assert_eq(((Action *)DECODE(action, text))->timeout_millis, cases[i].value);
    }
}

Test(json, mistakes_name_the_field_and_the_line)
{
    static const char *const cases[][2] = {
        {"{\"timeoutMillis\": 1.5}", "timeoutMillis: is 1.5, not a whole number"},
        {"{\"timeoutMillis\": -1}", "timeoutMillis: is -1, not a whole number"},
        {"{\"timeoutMillis\": \"5s\"}", "timeoutMillis: expected only a number"},
        {"{\n\"env\": {\"A\": 1}}", "env[\"A\"]: expected a string, but found 1}} (line 2)"},
        {"{\"execRoot\": \"a\", \"exec_root\": \"b\"}", "execRoot: is given twice"},
        {"{\"exeRoot\": 1}", "unknown field \"exeRoot\"; the nearest is execRoot"},
        {"{\"inputs\": [{\"content\": \"a b\"}]}", "inputs[0].content: is not base64"},
        {"{\"inputs\": [{\"source\": \"a\", \"content\": \"\"}]}", "together with source"},
        {"{\"inputs\": [{\"tool\": \"yes\"}]}", "inputs[0].tool: expected true or false"},
        {"{\"args\": [\"a\",]}", "args[1]: expected a string"},
        {"{\"args\": [\"\\q\"]}", "args[0]: bad JSON"},
        {"{\"args\": [\"\xff\"]}", "args[0]: bad JSON"},
        {"{} {}", "nothing after the closing brace"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_null(DECODE(action, cases[i][0]), "%s", cases[i][0]);
        assert_contains(error->message, cases[i][1]);
    }
    cr_assert_null(DECODE(outcome, "{\"ending\": \"late\"}"));
    assert_contains(error->message, "ending: \"late\" is not one of exited, signalled");
}

Test(json, every_cut_is_refused_as_a_cut)
{
    const char *text = "{\"args\": [\"\\u00e9é\"], \"label\": null, \"timeoutMillis\": \"1e1\", "
                       "\"inputs\": [{\"tool\": true, \"directory\": false}]}";
    for (size_t length = 1; length < strlen(text); length++) {
        const char *exact = memcpy(arena_allocate(arena, length, 1), text, length);
        cr_assert_null(json_decode(arena, &action__descriptor, exact, length, error));
        assert_contains(error->message, "is cut short");
    }
}

Test(json, foreign_text_may_have_unknown_fields_and_private_code_points)
{
    const char *text = "{\"new\": {\"a\": [1, \"}\"]}, \"n\": 5, \"path\": \"\uefff\"}";
    Input *input = json_decode_foreign(arena, &input__descriptor, text, strlen(text), error);
    cr_assert_str_eq(input->path, "\uefff");
}
