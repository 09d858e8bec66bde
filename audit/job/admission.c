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
                         escape_command(arena, rule->matched_prefix, rule->n_matched_prefix), verb,
                         rule->file, rule->line, *rule->justification ? ": " : "",
                         rule->justification);
    return strings_join(arena, sentences.items, sentences.count, "; ");
}

static int ask(Arena *arena, const Frontend *frontend, const Action *action, const Ruling *ruling,
               Error *error)
{
    const char *reason = grounds(arena, ruling, "needs approval");
    if (!frontend || !frontend->can_confirm())
        return error_set(error, EPERM, "refused, as there is no terminal to prompt on: %s", reason);
    const char *question =
        arena_printf(arena, "Run %s under profile \"%s\"?",
                     escape_command(arena, action->args, action->n_args), ruling->profile);
    if (!frontend->confirm(arena, reason, question))
        return error_set(error, EPERM, "refused: it was not approved");
    return 0;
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

int admission_obey(Arena *arena, const Frontend *frontend, const Action *action,
                   const PolicyResult *policy, Error *error)
{
    const Ruling *ruling = policy->ruling;
    admission_warn(arena, frontend, policy);
    if (ruling->decision == RULING__DECISION__FORBIDDEN)
        return error_set(error, EPERM, "refused: %s", grounds(arena, ruling, "is forbidden"));
    FOR_EACH_OF (const char *note, ruling, notes)
        frontend_notice(frontend, arena, "%s", note);
    return ruling->decision == RULING__DECISION__PROMPT
               ? ask(arena, frontend, action, ruling, error)
               : 0;
}

int admission_decide(Arena *arena, const Frontend *frontend, const PolicyFlags *flags,
                     const Action *action, const char *in_place, PolicyResult *out, Error *error)
{
    if (policy_resolve(arena, flags, action, in_place, out, error) < 0 ||
        check_writable(arena, out->confinement, error) < 0)
        return -1;
    return admission_obey(arena, frontend, action, out, error);
}
