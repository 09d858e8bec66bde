#include "audit/investigate/action_diff.h"

#include "proto/codec/message.h"
#include "tests/support/fixture.h"

TestSuite(action_diff, .init = fixture_start, .fini = fixture_end);

/* An audit of one action, which made these outputs. */
static ComparedActions audit_that_made(const char *paths)
{
    LoggedAction *action = message_new(arena, &logged_action__descriptor);
    action->label = "//a:b";
    action->mnemonic = "Genrule";
    Strings made = strings_split(arena, paths, ' ');
    for (size_t i = 0; i < made.count; i++) {
        OutputDigest *output = message_new(arena, &output_digest__descriptor);
        output->path = made.items[i];
        ARENA_PUSH(arena, action->outputs, action->n_outputs, output);
    }
    AuditIndex *index = message_new(arena, &audit_index__descriptor);
    ARENA_PUSH(arena, index->actions, index->n_actions, action);
    ComparedActions actions = {.arena = arena};
    compared_actions_add_index(&actions, index);
    return actions;
}

static const char *first_actions(const ComparedActions *before, const ComparedActions *after)
{
    Strings lines[TOPIC_COUNT];
    cr_assert(compared_actions_differ(before, after, lines));
    return strings_join(arena, lines[TOPIC_FIRST_ACTIONS], "\n");
}

Test(action_diff, an_output_that_only_one_audit_has_differs_in_either_order)
{
    ComparedActions both = audit_that_made("main extra");
    ComparedActions one = audit_that_made("main");
    cr_assert_str_eq(first_actions(&both, &one), "//a:b Genrule: outputs (extra)");
    cr_assert_str_eq(first_actions(&one, &both), "//a:b Genrule: outputs (extra)");
    cr_assert_str_eq(first_actions(&both, &both), "");
}
