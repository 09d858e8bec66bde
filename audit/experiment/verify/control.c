/* Finding the steadiest way to run the action in which it still succeeds. */
#include "audit/experiment/verify/verifier.h"

static Trial *try_control(Verifier *verifier)
{
    Trial *trial = trial_run(verifier, &(TrialChange){0});
    if (trial->ending != TRIAL_FAILED)
        return trial;
    trial = trial_run(verifier, &(TrialChange){0});
    verifier->flaky |= trial->ending == TRIAL_SUCCEEDED;
    return trial;
}

/* The preloaded library or the fixed path may be why it failed. Drops one; false if none is left.
 */
static bool give_way(Verifier *verifier, const Trial *failed)
{
    if (verifier->preloads) {
        verifier->preloads = false;
        conditions_give_up(
            verifier, CONDITION_BIT(CONDITION__CLOCK) | CONDITION_BIT(CONDITION__LISTING_ORDER),
            failed->obstacle ?: "the action fails with the library that would change it");
        return true;
    }
    if (verifier->pins_path) {
        verifier->pins_path = false;
        conditions_give_up(verifier, CONDITION_BIT(CONDITION__PATH),
                           failed->obstacle
                               ?: "the action fails unless its sandbox is in the usual place");
        return true;
    }
    return false;
}

bool control_establish(Verifier *verifier)
{
    Trial *trial = verifier->control ?: try_control(verifier);
    while (trial->ending != TRIAL_SUCCEEDED && give_way(verifier, trial))
        trial = try_control(verifier);
    verifier->control = trial;
    return trial->ending == TRIAL_SUCCEEDED;
}

const Trial *control_repeat(Verifier *verifier)
{
    if (!verifier->second_control) {
        /* A static program reads the real clock, and must show it. */
        if (!verifier->is_test)
            trial_wait_past(verifier->control->ended);
        verifier->second_control = trial_run(verifier, &(TrialChange){0});
        TrialEnding ending = verifier->second_control->ending;
        verifier->flaky |= ending == TRIAL_FAILED || ending == TRIAL_TIMED_OUT;
    }
    return verifier->second_control;
}
