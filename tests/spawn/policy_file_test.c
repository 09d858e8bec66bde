#include "base/text.h"
#include "spawn/policy/finding_rules.h"
#include "spawn/policy/match.h"
#include "tests/support/policy.h"

TestSuite(policy_file, .init = fixture_start, .fini = fixture_end);

Test(policy_file, loads_the_same_however_it_was_saved)
{
    const char *spellings[] = {
        "# push\nprefix_rule(pattern = [\"git\", [\"push\", \"pull\"]])\n",
        "\xef\xbb\xbf# push\r\nprefix_rule(\r\n\tpattern\t= ['git', ['push', 'pull',],],\r\n)",
        "# push\rprefix_rule(pattern=[r'git', # why\r[\"\"\"push\"\"\", 'p\\x75\\154\\u006c']]);",
        "\"\"\"A docstring.\"\"\"\n  prefix_rule (pattern = ['gi\\\r\nt', ['push', 'pull']])",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const Rules *rules = load(spellings[i]).rules;
        cr_assert_eq(rules->n_prefix_rules, 1);
        cr_assert_eq(rules->prefix_rules[0]->line, 2);
        cr_assert_str_eq(prefix_rule_pattern(arena, rules->prefix_rules[0]),
                         "[\"git\", [\"push\", \"pull\"]]");
    }
}

Test(policy_file, a_quoted_string_loads_as_its_bytes)
{
    const char *bytes = "\"'\\\n\x1b\xff\xc3\xa9\xf0\x9f\x8c\xb3";
    Layers layers =
        load(arena_printf(arena, "prefix_rule(pattern = ['a', %s, '\\u00e9\\U0001f333'])",
                          rules_quote(arena, bytes)));
    cr_assert_str_eq(layers.rules->prefix_rules[0]->pattern[1]->alternatives[0], bytes);
    cr_assert_str_eq(layers.rules->prefix_rules[0]->pattern[2]->alternatives[0], bytes + 6);
}

Test(policy_file, a_quoted_string_has_nothing_that_a_terminal_would_obey)
{
    cr_assert_str_eq(rules_quote(arena, "a\xc2\x9b"), "\"a\\302\\233\"");
    cr_assert_str_eq(rules_quote(arena, "caf\xc3\xa9"), "\"caf\xc3\xa9\"");
}

Test(policy_file, a_mistake_gives_its_place_its_cause_and_the_nearest_name)
{
    const char *cases[][2] = {
        {"\nprefix_rul(pattern = ['a'])",
         ":2:1: unknown call \"prefix_rul\"; did you mean \"prefix_rule\"?"},
        {"prefix_rule(patern = ['a'])",
         ":1:13: unknown argument \"patern\"; did you mean \"pattern\"?"},
        {"prefix_rule(pattern = ['\xc3\xa9'], decision = 'forbid')",
         ":1:41: unknown decision \"forbid\"; did you mean \"forbidden\"?"},
        {"prefix_rule(pattern = ['a'], decision = 'no')",
         "the choices are allow, prompt, forbidden"},
        {"prefix_rule(pattern = ['a'], profile = 'hermetc')",
         ":1:40: unknown profile \"hermetc\"; did you mean \"hermetic\"?"},
        {"prefix_rule()", ":1:1: prefix_rule() needs the argument `pattern`"},
        {"prefix_rule(['a'])", ":1:13: expected a keyword argument"},
        {"prefix_rule(pattern = [])", ":1:23: pattern is empty"},
        {"prefix_rule(pattern = 'a')", ":1:23: pattern takes a list here, not a string"},
        {"prefix_rule(pattern = ['git push'])", ":1:24: \"git push\" has a space"},
        {"prefix_rule(pattern = ['a', []])", ":1:29: this list of alternatives is empty"},
        {"prefix_rule(pattern = [[['a']]])", ":1:25: pattern takes a string here, not a list"},
        {"prefix_rule(pattern = ['a' 'b'])", ":1:28: expected `,` or `]`, not a string"},
        {"prefix_rule(pattern = ['a'], pattern = ['b'])", ":1:30: pattern is given twice"},
        {"prefix_rule(pattern = ['a']", ":1:12: this `(` is not closed"},
        {"prefix_rule(pattern = ['a])\n", ":1:24: this string is not closed"},
        {"prefix_rule(pattern = ['a\\q'])", ":1:26: not a valid escape"},
        {"prefix_rule(pattern = ['a\\0'])", ":1:26: not a valid escape, or one for NUL"},
        {"prefix_rule(pattern = [\xe2\x80\x9c"
         "a\xe2\x80\x9d])",
         ":1:24: U+201C stands outside a string; write a plain quote"},
        {"prefix_rule(pattern = [[[[[[[[['a']]]]]]]]])",
         ":1:31: lists are nested more than 8 deep"},
        {"prefix_rule(pattern = ['a', 'b'], match = ['a c'])",
         ":1:44: the match example `a c` does not match"},
        {"prefix_rule(pattern = ['a'], not_match = [['a', 'c']])",
         ":1:43: the not_match example `a c` matches"},
        {"X = ['a']", ":1:1: expected `(` after X; a policy file holds only calls"},
        {"\xff\xfep", ":1:1: the file is UTF-16"},
        {"profile(name = 'bazel', private_tmp = true)",
         ":1:39: unknown name true; did you mean True?"},
        {"profile(name = 'bazel', writeable = [])", "did you mean \"writable\"?"},
        {"profile(name = 'bazel', network = 'lopback')", "did you mean \"loopback\"?"},
        {"profile(name = 'bazel', writable = ['$HOME/a'])",
         ":1:37: the path \"$HOME/a\" is not expanded"},
        {"profile(name = 'bazel', extends = 'unconfined')", ":1:16: \"bazel\" is built in"},
        {"profile(name = 'new')", ":1:16: a new profile needs `extends`"},
        {"profile(name = 'a', extends = 'read_only')",
         ":1:31: unknown profile \"read_only\"; did you mean \"read-only\"?"},
        {"profile(name = 'a', extends = 'b')\nprofile(name = 'b', extends = 'a')",
         ":1:31: profiles extend each other in a cycle: a > b > a"},
        {"profile(name = 'bazel')\nprofile(name = 'bazel')",
         ":2:16: profile \"bazel\" is already defined, on line 1"},
        {"require(network = 'none')", ":1:1: require() is only for the system's file"},
        {"path_rule(glob = '/opt/')", "did you mean \"/opt/**\"?"},
        {"path_rule(glob = 'a/**.h')", "** must stand alone"},
        {"path_rule(glob = 'a', label = [])", ":1:31: label is empty"},
        {"path_rule(glob = 'a', label = 'pkg:a')", "is no target pattern"},
        {"path_rule(glob = 'a', program = 'bin/cc')", "program takes a name"},
        {"path_rule(glob = 'a', decision = 'prompt')", "the choices are allow, warn, forbidden"},
        {"untraced_rule(mnemonic = [], justification = 'a')", ":1:26: mnemonic is empty"},
        {"untraced_rule(justification = 'a')", "needs a label or a mnemonic"},
        {"defaults(exec_profile = True)", "exec_profile takes a string here"},
        {"path_rule(glob = 'a', rule = 'home_read')", "did you mean \"home-read\"?"},
        {"path_rule(glob = '*.h', match = ['a/b.h'])",
         ":1:34: the match example `a/b.h` does not match"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Layers layers;
        cr_expect(try_to_load(cases[i][0], &layers) < 0 &&
                      string_after(error->message, "/ws/p.rules:") &&
                      strstr(error->message, cases[i][1]),
                  "%s gave %s", cases[i][0], error->message);
    }
}

Test(policy_file, profiles_cannot_extend_each_other_without_end)
{
    Text text = text_new(arena);
    text_add(&text, "profile(name = 'p0', extends = 'bazel')\n");
    for (int i = 1; i < 32; i++)
        text_printf(&text, "profile(name = 'p%d', extends = 'p%d')\n", i, i - 1);
    Layers layers = load(text.bytes);
    text_add(&text, "profile(name = 'p32', extends = 'p31')\n");
    assert_fails(try_to_load(text.bytes, &layers), "more than 32 deep");
}

Test(policy_file, paths_start_at_home_the_workspace_or_the_file)
{
    Layers layers =
        load("profile(name = 'bazel', writable = ['~/a/', '%workspace%/b', '../c', '/d//e', '~'])");
    const char *paths[] = {"/home/u/a", "/ws/b", "/c", "/d/e", "/home/u"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        cr_assert_str_eq(layers.profiles.items[0].settings.items[i]->value, paths[i]);
}

Test(policy_file, only_a_rule_that_covers_too_much_gets_a_warning)
{
    const char *broad[] = {
        "prefix_rule(pattern = ['bash'])",
        "prefix_rule(pattern = [['make', '/bin/sh'], ['-c', '-lc']])",
        "path_rule(glob = ['/opt/**', '/**'])",
    };
    for (size_t i = 0; i < COUNT_OF(broad); i++)
        cr_assert_eq(load(broad[i]).warnings.count, 1, "%s", broad[i]);
    cr_assert_eq(
        load("prefix_rule(pattern = ['bash', 'ci.sh']) path_rule(glob = '/**/*.h')").warnings.count,
        0);
}

Test(policy_file, a_path_rule_can_name_every_finding_rule)
{
    for (RuleId rule = 0; rule < RULE_COUNT; rule++) {
        const char *call =
            arena_printf(arena, "path_rule(glob = 'a', rule = '%s')", finding_rules[rule].name);
        if (rule != RULE_PATH_RULE)
            cr_assert_str_eq(load(call).rules->path_rules[0]->rules[0], finding_rules[rule].name);
    }
}
