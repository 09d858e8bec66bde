#include "forest/plan.h"

#include <stdlib.h>

#include "base/path.h"
#include "forest/inputs.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/codec/spec.h"
#include "tests/support/fixture.h"

TestSuite(plan, .init = fixture_start, .fini = fixture_end);

/* `fields` is JSON with single quotes. */
static int plan_of(const char *fields, Plan *plan)
{
    char *json = arena_printf(arena, "{'args': ['true'], %s}", fields);
    for (char *quote; (quote = strchr(json, '\''));)
        *quote = '"';
    Action *action = spec_decode(arena, json, strlen(json), error);
    cr_assert(action && action_settle(arena, action, ".", error) == 0, "%s", error->message);
    return plan_make(arena, action, plan, error);
}

static const char *paths_of(const Inputs *inputs)
{
    Strings paths = {0};
    for (size_t i = 0; i < inputs->count; i++)
        strings_add(arena, &paths, inputs->items[i]->path);
    return strings_join(arena, paths, " ");
}

Test(plan, paths_that_could_lead_astray_are_refused_by_name)
{
    const char *cases[][2] = {
        {"'inputs': [{'path': 'a'}, {'path': 'a/../../b'}]", "inputs[1].path: \"a/../../b\" has"},
        {"'inputs': [{'path': '../repo/b'}]", "sibling repository layout"},
        {"'inputs': [{'path': '/etc/passwd'}]", "inputs[0].path: \"/etc/passwd\" is absolute"},
        {"'inputs': [{}]", "inputs[0].path: is empty"},
        {"'inputs': [{'path': './'}]", "names the execroot itself"},
        {"'inputs': [{'path': 'a'}, {'path': 'a', 'source': 'b'}]", "conflicts with inputs[0]"},
        {"'inputs': [{'path': 'a/b'}, {'path': 'a.txt'}, {'path': 'a'}]",
         "beneath the input \"a\""},
        {"'inputs': [{'path': 'a', 'symlinkTarget': '/'}, {'path': 'a/b'}]", "beneath the input"},
        {"'inputs': [{'path': 'a', 'symlinkTarget': ''}]", "symlinkTarget: is empty"},
        {"'inputs': [{'path': 'a', 'content': '', 'directory': true}]", "inputs[0].directory"},
        {"'inputs': [{'path': 'a', 'directory': true}]", "No such file"},
        {"'inputs': [{'path': 'g', 'source': 'f'}], 'outputs': [{'path': 'f'}]",
         "is the source of"},
        {"'outputs': [{'path': '..'}]", "outputs[0].path"},
        {"'outputs': [{'path': 'a', 'destination': '/a'}]", "outputs[0].destination"},
        {"'inputs': [{'path': 'a'}], 'outputs': [{'path': './a'}]", "is also an input"},
        {"'inputs': [{'path': 'a'}], 'outputs': [{'path': 'b', 'destination': 'a'}]",
         "outputs[0].destination: \"a\" is also an input"},
        {"'inputs': [{'path': 'a'}], 'outputs': [{'path': 'a/b/c'}]", "beneath the input"},
        {"'inputs': [{'path': 'a/b'}], 'outputs': [{'path': 'a'}]", "holds the input"},
        {"'outputs': [{'path': 'a'}, {'path': 'a/b'}]", "beneath the output"},
        {"'outputs': [{'path': 'a'}, {'path': 'a', 'directory': true}]", "another kind"},
    };
    Plan plan;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(plan_of(cases[i][0], &plan), cases[i][1]);
}

Test(plan, an_input_may_be_repeated_in_another_spelling)
{
    Plan plan = {0};
    assert_ok(plan_of(
        "'inputs': [{'path': 'd/a'}, {'path': './d//a', 'source': 'd/a', 'tool': true}]", &plan));
    cr_assert_str_eq(paths_of(&plan.entries), "d/a");
    cr_assert(plan.entries.items[0]->tool);
}

Test(plan, a_file_within_a_directory_input_is_ordinary)
{
    Plan plan = {0};
    fixture_write("tree/a", "");
    fixture_write("tree/sub/b", "");
    assert_ok(plan_of("'inputs': [{'path': 'tree/a', 'source': 'other'}, {'path': 'tree', "
                      "'directory': true}, {'path': 'tree/sub', 'directory': true}]",
                      &plan));
    cr_assert_str_eq(paths_of(&plan.entries), "tree tree/a tree/sub tree/sub/b");
    cr_assert_str_eq(paths_of(&plan.members), "tree/sub/b");
    cr_assert_str_eq(plan.entries.items[1]->source, "other");
}

Test(plan, sorting_agrees_with_path_compare_on_random_paths)
{
    static const char alphabet[] = "//aab.-\x01\xff";
    unsigned seed = 7;
    Inputs inputs = {0};
    for (int i = 0; i < 20000; i++) {
        Text path = text_new(arena);
        text_add(&path, i % 2 ? "external/a-long-prefix/" : "");
        for (int length = rand_r(&seed) % 20; length > 0; length--)
            text_add_char(&path, alphabet[rand_r(&seed) % (sizeof(alphabet) - 1)]);
        Input *input = message_new(arena, &input__descriptor);
        input->path = path.bytes;
        ARENA_PUSH(arena, inputs.items, inputs.count, input);
    }
    inputs_sort(arena, &inputs);
    for (size_t i = 1; i < inputs.count; i++)
        cr_assert_leq(path_compare(inputs.items[i - 1]->path, inputs.items[i]->path), 0);
}
