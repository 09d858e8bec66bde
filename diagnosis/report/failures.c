#include "diagnosis/report/failures.h"

#include "diagnosis/report/wording.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

static const char *ending_in_words(Arena *arena, const Outcome *outcome)
{
    switch (outcome->ending) {
    case OUTCOME__ENDING__TIMED_OUT:
        return "timed out";
    case OUTCOME__ENDING__NOT_STARTED:
        return "could not be started";
    case OUTCOME__ENDING__SPINNEY_FAILED:
        return "Spinney failed";
    default:
        break;
    }
    if (outcome->command_exit_code == 0)
        return "did not make its outputs";
    return arena_printf(arena, "exit status %d", outcome->command_exit_code);
}

FailedAction *failure_describe(Arena *arena, const Record *record, const Diagnosis *diagnosis)
{
    FailedAction *failure = message_new(arena, &failed_action__descriptor);
    failure->label = arena_string(arena, record->action->label);
    failure->mnemonic = arena_string(arena, record->action->mnemonic);
    failure->output = arena_string(arena, record_first_output(record->action));
    failure->ending = ending_in_words(arena, record->outcome);
    /* The gravest finding comes first. */
    if (diagnosis->n_findings && diagnosis->findings[0]->level > FINDING__LEVEL__NOTE)
        failure->cause = arena_string(arena, diagnosis->findings[0]->cause);
    return failure;
}

int failures_compare(const void *left, const void *right)
{
    const FailedAction *a = *(FailedAction *const *)left, *b = *(FailedAction *const *)right;
    const char *const fields[][2] = {
        {a->cause, b->cause},   {a->label, b->label},   {a->mnemonic, b->mnemonic},
        {a->output, b->output}, {a->ending, b->ending},
    };
    int order = 0;
    for (size_t i = 0; !order && i < COUNT_OF(fields); i++)
        order = strcmp(fields[i][0], fields[i][1]);
    return order;
}

const char *failure_in_words(Arena *arena, const FailedAction *action)
{
    return arena_printf(arena, "%s: %s%s", action_in_words(arena, action->label, action->mnemonic),
                        action->ending, *action->cause ? "" : "; the trace shows no cause");
}
