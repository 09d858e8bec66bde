#include "diagnosis/knowledge/knowledge.h"
#include "tests/support/policy.h"

TestSuite(knowledge, .init = fixture_start, .fini = fixture_end);

Test(knowledge, every_built_in_file_loads)
{
    for (BuiltInFolder folder = 0; folder < BUILT_IN_FOLDERS; folder++) {
        Error failure;
        cr_assert(built_in_parse(arena, folder, &failure), "%s", failure.message);
    }
}

Test(knowledge, a_policy_adds_to_a_built_in_tool_by_its_name)
{
    Layers layers =
        load("tool(name = 'python', harmless_probes = '**/x', stays_inside_with = 'Y')");
    Knowledge knowledge = knowledge_new(arena, layers.rules);
    const Tool *python = knowledge_of_program(&knowledge, "python3.11");
    cr_assert(python->python_finder);
    cr_assert(KNOWN_PATH(python, harmless_probes, "a/x"));
    cr_assert_str_eq(python->stays_inside_with, "Y");
    cr_assert_not(KNOWN_PATH(knowledge_of_program(&knowledge, "node"), harmless_probes, "a/x"));
}

Test(knowledge, a_fix_is_found_by_program_and_cause)
{
    Layers layers = load("tool(name = 'pack', varies = [['clock', 'pack -n'], ['user', '-u']])");
    cr_assert_str_eq(knowledge_varying_fix(arena, layers.rules, "pack", "clock"), "pack -n");
    cr_assert_null(knowledge_varying_fix(arena, layers.rules, "pack", "chance"));
    cr_assert_null(knowledge_varying_fix(arena, NULL, "pack", "clock"));
}

Test(knowledge, a_policys_rule_kinds_come_last)
{
    Layers layers = load("rule_kind(kind = 'toy_*', sources = ['main', 'srcs'], language = 'toy')");
    RuleKinds kinds = knowledge_rule_kinds(arena, layers.rules);
    const RuleKind *toy = kinds.items[kinds.count - 1];
    cr_assert_str_eq(toy->kinds[0], "toy_*");
    cr_assert_str_eq(toy->sources[1], "srcs");
    cr_assert_str_eq(toy->language, "toy");
}

Test(knowledge, a_mistake_in_a_call_is_named_with_its_place)
{
    static const char *const mistakes[][2] = {
        {"tool(programs = 'a')", ":1:1: tool() needs the argument `name`"},
        {"tool(name = 'a', harmless_probe = 'b')", "did you mean \"harmless_probes\"?"},
        {"tool(name = 'a', wraps = 'yes')", ":1:26: wraps takes True or False"},
        {"tool(name = 'a', programs = '/bin/a')", "is not a name without a folder"},
        {"tool(name = 'a', module_paths = 'a.py')", "needs one {}"},
        {"tool(name = 'a', varies = ['clock', '-n'])", "takes a list of pairs"},
        {"tool(name = 'a', varies = [['time', '-n']])", "unknown cause \"time\""},
        {"rule_kind(kind = 'a', missing_modules = '(')", "no regular expression"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        Layers layers = layers_new(arena, "");
        const char *text = mistakes[i][0];
        cr_assert_lt(calls_load(&layers, "f", LAYER_USER, text, strlen(text), error), 0, "%s",
                     text);
        assert_contains(error->message, mistakes[i][1]);
    }
}
