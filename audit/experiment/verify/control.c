/* Finding the steadiest way to run the action in which it still succeeds. */
#include "audit/experiment/verify/verifier.h"

static Rerun *try_control(Verifier *verifier)
{
    Rerun *rerun = verifier_run(verifier, &(Change){0});
    if (rerun->ending != RERUN_FAILED)
        return rerun;
    rerun = verifier_run(verifier, &(Change){0});
    verifier->flaky |= rerun->ending == RERUN_SUCCEEDED;
    return rerun;
}

/* Drops the preloaded library, or else the fixed path. False if neither is left to blame. */
static bool give_way(Verifier *verifier, const Rerun *failed)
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

int control_establish(Verifier *verifier, Error *error)
{
    Rerun *rerun = verifier->control ?: try_control(verifier);
    while (rerun->ending != RERUN_SUCCEEDED && give_way(verifier, rerun))
        rerun = try_control(verifier);
    verifier->control = rerun;
    if (rerun->ending == RERUN_SUCCEEDED)
        return 0;
    return error_set(error, 0, "%s",
                     rerun->obstacle
                         ?: "it fails each time that it is run again, cut off from the host");
}

const Rerun *control_repeat(Verifier *verifier)
{
    if (!verifier->second_control) {
        /* A static program reads the real clock, and must show it. */
        if (!verifier->series->is_test)
            wait_past(verifier->control->ended);
        verifier->second_control = verifier_run(verifier, &(Change){0});
        RerunEnding ending = verifier->second_control->ending;
        verifier->flaky |= ending == RERUN_FAILED || ending == RERUN_TIMED_OUT;
    }
    return verifier->second_control;
}
