#include "audit/job/unsandboxed.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/escape.h"
#include "diagnosis/access.h"
#include "proto/action.h"
#include "spawn/policy/finding_rules.h"

PolicyFlags unsandboxed_flags(const PolicyFlags *given, const char *tracer)
{
    /*
     * An ordinary user's namespace shows root's files as nobody's, and ssh then refuses its own
     * configuration. Landlock makes no namespace, and with this profile it restricts nothing.
     */
    bool needs_namespace = geteuid() == 0 || (tracer && string_equal(tracer, "ebpf"));
    return (PolicyFlags){
        .profile = "unconfined",
        .policy_file = given->policy_file,
        .backend = needs_namespace ? given->backend : "landlock",
    };
}

/* Under no_new_privs, which tracing needs, such a program runs without what it would gain. */
static bool gains_privileges(const char *program)
{
    struct stat status;
    if (stat(program, &status) < 0)
        return false;
    if (status.st_mode & S_ISUID && status.st_uid != geteuid())
        return true;
    if (status.st_mode & S_ISGID && status.st_gid != getegid())
        return true;
    return geteuid() != 0 && getxattr(program, "security.capability", NULL, 0) > 0;
}

const char *unsandboxed_privileged_program(const Trace *trace)
{
    FOR_EACH_OF (const Access *access, trace, accesses) {
        bool ran = access->operation == ACCESS__OPERATION__EXEC && !access->error;
        if (ran && gains_privileges(access_path(access)))
            return access_path(access);
    }
    return NULL;
}

bool unsandboxed_met_tracer(const Trace *trace)
{
    FOR_EACH_OF (const Gap *gap, trace, gaps)
        if (string_equal(gap->kind, "interrupted-call"))
            return true;
    return trace->n_refused_calls > 0;
}

/* In its user namespace root cannot make a device, for example. Nobody else loses a right. */
static bool met_namespace(const Trace *trace)
{
    FOR_EACH_OF (const Access *access, trace, accesses)
        if (access->error == EPERM)
            return geteuid() == 0;
    return false;
}

/* A tool that needs to be a worker fails or makes nothing, with no undeclared file to blame. */
static bool failed_for_want_of_worker(const Job *job)
{
    bool failed = job->record->outcome->exit_code != 0;
    FOR_EACH_OF (const Finding *finding, job->diagnosis, findings) {
        if (finding_is(finding, RULE_MISSING_OUTPUT))
            failed = true;
        else if (finding->level == FINDING__LEVEL__ERROR)
            return false;
    }
    return failed;
}

static void advise(StrategyReply *reply, StrategyReply__Retry retry, const char *reason)
{
    reply->retry = retry;
    reply->retry_reason = reason;
}

void unsandboxed_advise_retry(const Job *job, StrategyReply *reply)
{
    const Outcome *outcome = job->record->outcome;
    if (outcome->ending == OUTCOME__ENDING__TIMED_OUT)
        return;
    if (action_supports_workers(job->action) && failed_for_want_of_worker(job)) {
        advise(reply, STRATEGY_REPLY__RETRY__TO_COMPARE, "its tool works only as a worker");
        return;
    }
    if (job->options->pipeline.place != PLACE_UNSANDBOXED)
        return;

    const Trace *trace = job->record->trace;
    const char *program = unsandboxed_privileged_program(trace);
    if (program)
        advise(reply, STRATEGY_REPLY__RETRY__ALWAYS,
               arena_printf(job->arena, "it needs the setuid program %s",
                            escape_for_display(job->arena, program)));
    else if (outcome->exit_code != 0 && (unsandboxed_met_tracer(trace) || met_namespace(trace)))
        advise(reply, STRATEGY_REPLY__RETRY__TO_COMPARE, "it fails when it is traced");
}
