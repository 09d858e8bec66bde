#include "spawn/policy/match.h"
#include "tests/support/policy.h"

TestSuite(path_rule, .init = fixture_start, .fini = fixture_end);

static const PathRule *rule_with(const char *arguments)
{
    return load(arena_printf(arena, "path_rule(%s)", arguments)).rules->path_rules[0];
}

Test(path_rule, a_glob_covers_a_path_and_not_its_neighbour)
{
    const char *cases[][3] = {
        {"'/opt/sdk/**'", "/opt/sdk/a/b", "/opt/sdk2/a"},
        {"'/opt/sdk/**'", "/opt/sdk", "/opt"},
        {"'/usr/*/a.h'", "/usr/include/a.h", "/usr/include/sys/a.h"},
        {"'**/*.pem'", "a/.b/c.pem", "/etc/c.pem"},
        {"'**'", "a", "~/a"},
        {"'/**'", "/a", "a"},
        {"'~/**/b/**/c'", "~/b/a/b/c", "~/b/c/d"},
        {"'a/[bc]?'", "a/cd", "a/c/"},
        {"'/opt/**', exclude = '/opt/sdk/**'", "/opt/other", "/opt/sdk/cc"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const PathRule *rule = rule_with(arena_printf(arena, "glob = %s", cases[i][0]));
        cr_expect(path_rule_covers(rule, &(Strings){&cases[i][1], 1}), "%s", cases[i][1]);
        cr_expect(!path_rule_covers(rule, &(Strings){&cases[i][2], 1}), "%s", cases[i][2]);
    }
}

Test(path_rule, labels_are_target_patterns)
{
    const char *cases[][3] = {
        {"'//a:b'", "@@//a:b", "//a:bb"},
        {"'//a/b'", "//a/b:b", "//a/b:c"},
        {"'//a:all'", "//a:b", "//a/b:b"},
        {"'//a:*_test'", "//a:b_test", "//a:b"},
        {"'//a/...'", "//a/b:c", "//ab:c"},
        {"'//a/...'", "//a:c", ""},
        {"'//...'", "//:c", "@r//a:c"},
        {"'@r//...'", "@@r//a:c", "@rr//a:c"},
        {"['//...', '-//a/...']", "//b:c", "//a:c"},
        {"'-//a/...'", "@r//a:c", "//a:c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const PathRule *rule =
            rule_with(arena_printf(arena, "glob = 'a', label = %s", cases[i][0]));
        cr_expect(path_rule_concerns(arena, rule, cases[i][1], ""), "%s", cases[i][1]);
        cr_expect(!path_rule_concerns(arena, rule, cases[i][2], ""), "%s", cases[i][2]);
    }
}
