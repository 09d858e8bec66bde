#include "audit/job/admission.h"

#include "base/escape.h"
#include "base/path.h"

void admission_warn(Arena *arena, const Frontend *frontend, const PolicyResult *policy)
{
    FOR_EACH (const char *warning, policy->warnings)
        frontend_notice(frontend, arena, "%s", warning);
}

int admission_load_rules(Arena *arena, const Frontend *frontend, const char *policy_file,
                         const char *workspace, Rules **out, Error *error)
{
    if (!workspace) {
        const char *here = path_absolute(arena, "", error);
        if (!here)
            return -1;
        workspace = policy_find_workspace(arena, here);
    }
    PolicyResult policy;
    if (policy_read_rules(arena, policy_file, workspace, &policy, error) < 0)
        return -1;
    admission_warn(arena, frontend, &policy);
    *out = policy.rules;
    return 0;
}

/* The rules that made the decision: "`git push` by the rule at FILE:LINE: JUSTIFICATION". */
static const char *grounds(Arena *arena, const Ruling *ruling, const char *verb)
{
    Strings sentences = {0};
    FOR_EACH_OF (const MatchedRule *rule, ruling, matched_rules)
        if (rule->decision == ruling->decision)
            strings_addf(arena, &sentences, "`%s` %s by the rule at %s:%u%s%s",
                         escape_command(arena, STRINGS_OF(rule, matched_prefix)), verb, rule->file,
                         rule->line, *rule->justification ? ": " : "", rule->justification);
    return strings_join(arena, sentences, "; ");
}

static int ask(const Job *job, Error *error)
{
    Arena *arena = job->arena;
    const Frontend *frontend = job->frontend;
    const Ruling *ruling = job->policy.ruling;
    const char *reason = grounds(arena, ruling, "needs approval");
    const char *question =
        arena_printf(arena, "Run %s under profile \"%s\"?",
                     escape_command(arena, STRINGS_OF(job->action, args)), ruling->profile);
    Answer answer =
        frontend && frontend->confirm ? frontend->confirm(arena, reason, question) : ANSWER_NOBODY;
    if (answer == ANSWER_NOBODY)
        return error_set(error, EPERM, "refused, as there is no terminal to prompt on: %s", reason);
    return answer == ANSWER_YES ? 0 : error_set(error, EPERM, "refused: it was not approved");
}

/* The pipeline would refuse such a path too, but cannot say who asked for it. */
static int check_writable(Arena *arena, const Confinement *confinement, Error *error)
{
    FOR_EACH_OF (const char *path, confinement, writable) {
        if (access(path, F_OK) == 0)
            continue;
        Settings settings = settings_of(arena, confinement);
        if (access(settings_host_path(&settings, path), F_OK) < 0)
            return error_errno(error, "%s: a writable path must exist: %s",
                               settings_get(&settings, path)->source, path);
    }
    return 0;
}

int admission_obey(const Job *job, Error *error)
{
    const Ruling *ruling = job->policy.ruling;
    admission_warn(job->arena, job->frontend, &job->policy);
    if (ruling->decision == RULING__DECISION__FORBIDDEN)
        return error_set(error, EPERM, "refused: %s", grounds(job->arena, ruling, "is forbidden"));
    FOR_EACH_OF (const char *note, ruling, notes)
        job_notice(job, "%s", note);
    return ruling->decision == RULING__DECISION__PROMPT ? ask(job, error) : 0;
}

int admission_decide(Job *job, Error *error)
{
    if (job->policy.confinement)
        return 0;
    const PipelineOptions *pipeline = &job->options->pipeline;
    const char *in_place = pipeline->place == PLACE_IN_PLACE ? pipeline->directory : NULL;
    if (policy_resolve(job->arena, &job->options->policy, job->action, in_place, &job->policy,
                       error) < 0 ||
        check_writable(job->arena, job->policy.confinement, error) < 0)
        return -1;
    return admission_obey(job, error);
}
