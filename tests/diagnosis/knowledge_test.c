#include "diagnosis/knowledge/built_in.h"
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
