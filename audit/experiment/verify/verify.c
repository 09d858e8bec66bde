#include "audit/experiment/verify/verifier.h"

#include "bazel/names/mnemonic.h"
#include "proto/codec/message.h"
#include "spawn/policy/finding_rules.h"

enum {
    MILLION = 1000 * 1000
};

static int read_first_run(Verifier *verifier, Error *error)
{
    const Record *record = verifier->record;
    const Timings *timings = record->timings;
    verifier->first.started = record->start_unix_micros / MILLION;
    verifier->first.ended =
        (record->start_unix_micros + timings->stage_micros + timings->run_micros) / MILLION;
    verifier->frozen_at = verifier->first.ended + 1; /* after every input was made */
    if (verifier->is_test)
        return 0;
    const char *root = verifier->options->outputs ?: record->action->exec_root;
    return snapshot_take(verifier->arena, record->action, root, "", &verifier->first.outputs,
                         error);
}

static bool has_undeclared_reads(const Diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->n_findings; i++)
        if (finding_is(diagnosis->findings[i], RULE_UNDECLARED_READ))
            return true;
    return false;
}

static int fail_for_control(const Verifier *verifier, Error *error)
{
    return error_set(error, 0, "%s",
                     verifier->control->obstacle ?: "it fails each time that it is run again");
}

static int run_experiments(Verifier *verifier, const Diagnosis *diagnosis, Error *error)
{
    conditions_choose(verifier);
    if (read_first_run(verifier, error) < 0)
        return -1;
    if (has_undeclared_reads(diagnosis)) {
        if (!control_establish(verifier))
            return fail_for_control(verifier, error);
        absences_try(verifier, diagnosis);
    }

    if (!verifier->is_test)
        trial_wait_past(verifier->first.ended);
    Conditions changed = verifier->changeable;
    Trial *all_changed = trial_run(verifier, &(TrialChange){.changed = changed});
    if (!trials_differ(&verifier->first, all_changed) && !verifier->flaky)
        return 0;
    if (!control_establish(verifier))
        return fail_for_control(verifier, error);
    isolate_conditions(verifier, changed == verifier->changeable ? all_changed : NULL);
    return 0;
}

Verification *verify_record(Arena *arena, const Record *record, const Diagnosis *diagnosis,
                            const VerifyOptions *options)
{
    Verifier verifier = {
        .arena = arena,
        .record = record,
        .options = options,
        .verification = message_new(arena, &verification__descriptor),
        .scratch = SANDBOX_FOLDER_NONE,
        .is_test = mnemonic_is_test(record->action->mnemonic),
    };
    if (conditions_forbid_rerun(&verifier, diagnosis))
        return verifier.verification;
    Error error;
    if (sandbox_folder_make(arena, record->action, options->sandbox_base, false, &verifier.scratch,
                            &error) < 0 ||
        run_experiments(&verifier, diagnosis, &error) < 0) {
        verifier.verification->skip = VERIFICATION__SKIP__NOT_REPEATABLE;
        verifier.verification->skip_detail = arena_string(arena, error.message);
        verifier.verification->n_unchanged = 0;
    }
    Error ignored; /* a later run sweeps up what is left */
    sandbox_folder_dispose(arena, &verifier.scratch, &ignored);
    return verifier.verification;
}

void verify_job(Job *job)
{
    if (job->record->outcome->exit_code != 0)
        return;
    const PipelineOptions *pipeline = &job->options->pipeline;
    VerifyOptions options = {.outputs = job->output_root, .sandbox_base = pipeline->sandbox_base};
    job->record->verification = verify_record(job->arena, job->record, job->diagnosis, &options);
    job_diagnose(job);
}
