#include "spawn/policy/command/ruling.h"

#include "base/program.h"
#include "spawn/policy/command/script.h"
#include "tests/support/policy.h"

TestSuite(ruling, .init = fixture_start, .fini = fixture_end);

static Judgement judge(const char *line)
{
    Layers layers =
        load("prefix_rule(pattern = ['git'])\n"
             "prefix_rule(pattern = ['git', 'push'], decision = 'prompt')\n"
             "prefix_rule(pattern = ['git', 'push', ['-f', '--force']], decision = 'forbidden')\n"
             "prefix_rule(pattern = ['bazel'], profile = 'bazel')\n"
             "prefix_rule(pattern = ['bazel', 'query'], profile = 'read-only')\n"
             "prefix_rule(pattern = ['tools/gen'], profile = 'hermetic')\n");
    Strings command;
    cr_assert(script_split_words(arena, line, &command));
    return ruling_judge(arena, layers.rules, &command, "/ws");
}

static const char *profile_of(const char *line)
{
    const PrefixRule *rule = judge(line).chose;
    return rule ? rule->profile : "";
}

static const char *note_on(const char *line)
{
    const Ruling *ruling = judge(line).ruling;
    return strings_join(arena, STRINGS_OF(ruling, notes), "\n");
}

Test(ruling, the_strictest_match_wins)
{
    const struct {
        const char *line;
        Ruling__Decision decision;
        size_t matches;
    } cases[] = {
        {"ls", RULING__DECISION__ALLOW, 0},
        {"gitk push", RULING__DECISION__ALLOW, 0},
        {"git pushy", RULING__DECISION__ALLOW, 1},
        {"git push origin -f", RULING__DECISION__PROMPT, 2},
        {"/usr/bin/git push --force", RULING__DECISION__FORBIDDEN, 3},
        {"bash -lc 'ls | wc && git status; git \"push\" -f || true'", RULING__DECISION__FORBIDDEN,
         3},
        {"sh -euo pipefail -c 'ls\ngit push'", RULING__DECISION__PROMPT, 2},
        {"bash -c 'sh -c \"git push\"'", RULING__DECISION__PROMPT, 2},
        {"bash -c 'echo \"a; git push\" # && git push'", RULING__DECISION__ALLOW, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Ruling *ruling = judge(cases[i].line).ruling;
        cr_expect_eq(ruling->decision, cases[i].decision, "%s", cases[i].line);
        cr_expect_eq(ruling->n_matched_rules, cases[i].matches, "%s", cases[i].line);
    }
}

Test(ruling, only_a_named_profile_changes_the_sandbox)
{
    cr_assert_str_eq(profile_of("git status"), "");
    cr_assert_str_eq(profile_of("bazel build"), "bazel");
    cr_assert_str_eq(profile_of("bazel query"), "read-only");
}

Test(ruling, a_script_gets_a_profile_only_if_every_part_resolves_to_it)
{
    cr_assert_str_eq(profile_of("bash -c 'bazel build //... && bazel test //...'"), "bazel");
    cr_assert_str_eq(profile_of("bash -c 'bazel build | tee log'"), "");
    assert_contains(note_on("bash -c 'bazel build | tee log'"), "the part `tee log` does not");
    assert_contains(note_on("bash -c 'bazel build; bazel query'"),
                    "the part `bazel query` resolves to \"read-only\"");
}

Test(ruling, a_program_in_the_workspace_cannot_borrow_a_profile_by_its_name)
{
    cr_assert_str_eq(profile_of("/opt/bin/bazel build"), "bazel");
    cr_assert_str_eq(profile_of("tools/gen"), "hermetic");
    const char *impostors[] = {"./bazel build", "/ws/bin/bazel build", "./bash -c 'bazel build'"};
    for (size_t i = 0; i < COUNT_OF(impostors); i++) {
        cr_assert_str_eq(profile_of(impostors[i]), "");
        assert_contains(note_on(impostors[i]), "was not applied");
    }
}

Test(ruling, any_other_script_is_said_to_be_beyond_the_rule)
{
    const char *scripts[] = {
        "bazel build > log", "bazel build $T",          "bazel build \"$(ls)\"",
        "bazel `ls`",        "X=1 bazel build",         "(bazel build)",
        "bazel build &",     "bazel build *",           "bazel {a,b}",
        "bazel --out=~/x",   "if true; then bazel; fi", "bazel build &&",
        "bazel \"build",     "eval bazel build",        "; bazel",
        "bazel |& cat",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        const char *line = arena_printf(arena, "bash -c '%s'", scripts[i]);
        cr_expect_str_eq(profile_of(line), "", "%s", line);
        assert_contains(note_on(line), "(/ws/p.rules:4) could not apply");
    }
    assert_contains(note_on("env A=1 bazel build"), "could not apply");
    cr_assert_str_eq(note_on("bash -c 'echo > a'"), "");
    assert_contains(judge("bash -c 'echo > a'").aside, "it has a redirection");
    assert_contains(judge("bash ci.sh").aside, "could not apply");
}

Test(ruling, plain_words_are_those_that_bash_would_pass)
{
    const char *arguments[] = {
        "a  'b c'\t\"d e\" f\\ g",  "'' \"\" a''b",       "\"a\\\"b\\\\c\\d\\$\" '\\$*'",
        "a\\\nb \\\n c \"d\\\ne\"", "HEAD~1 a#b = a=b ]", "a # b",
    };
    for (size_t i = 0; i < COUNT_OF(arguments); i++) {
        const char *text = arena_printf(arena, "printf '<%%s>' %s", arguments[i]);
        Text seen;
        assert_ok(program_capture(
            arena, &(Program){.argv = (const char *[]){"bash", "-c", text, NULL}}, &seen, error));
        Script script = script_split(arena, text);
        cr_assert_eq(script.count, 1, "%s", text);
        const Strings *words = &script.commands[0];
        cr_expect_str_eq(
            arena_printf(arena, "<%s>",
                         strings_join(arena, (Strings){words->items + 2, words->count - 2}, "><")),
            seen.bytes);
    }
}
