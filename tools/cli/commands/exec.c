#include "audit/job/exec.h"
#include "base/escape.h"
#include "proto/codec/message.h"
#include "spawn/policy/describe.h"
#include "tools/cli/console.h"
#include "tools/cli/running.h"

static bool log_denials;

static const Flag exec_flags[] = {
    {"-C", "DIR", "Run the command here", .string = &running.job.policy.directory},
    {"--log-denials", NULL, "List what was denied, and what would allow it", .on = &log_denials},
    {0},
};

static void add_row(Text *out, const char *name, const char *value)
{
    if (*value)
        text_printf(out, "    %-7s %s\n", name, escape_for_display(out->arena, value));
}

static const char *describe_attempt(Arena *arena, const Denial__Attempt *attempt)
{
    /* A connection that does not wait learns only later that it was refused. */
    int cause = attempt->error == EINPROGRESS ? ECONNREFUSED : (int)attempt->error;
    return arena_printf(arena, "%s (%s: %s)",
                        strings_join(arena, STRINGS_OF(attempt, chain), " > "), attempt->call,
                        strerror(cause));
}

static void write_denial(Text *out, const Denial *denial)
{
    Arena *arena = out->arena;
    text_printf(out, "  %s %s\n", message_enum_name(arena, &denial__kind__descriptor, denial->kind),
                escape_for_display(arena, denial->subject));
    for (size_t i = 0; i < denial->n_attempts; i++)
        add_row(out, i ? "" : "by", describe_attempt(arena, denial->attempts[i]));
    add_row(out, "because", denial->because);
    add_row(out, "allow", denial->flag);
    if (*denial->profile_line)
        add_row(out, "", arena_printf(arena, "or in a profile: %s", denial->profile_line));
    add_row(out, *denial->flag ? "" : "allow", denial->advice);
}

/* What the rules decided, what the kernel enforced, and each of `count` denials, kept apart. */
static void write_denial_log(Text *out, const Record *record, const Diagnosis *diagnosis,
                             size_t count)
{
    const Trace *trace = record->trace;
    text_add(out, "Decided by the rules\n");
    policy_describe_ruling(out, record->ruling);
    text_add(out, "Enforced by the kernel\n");
    policy_describe_limits(out, record->confinement);
    if (count > 0)
        text_printf(out, "Denied (%zu, seen by the %s tracer)\n", count, trace->tracer);
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (finding->denial)
            write_denial(out, finding->denial);

    if (trace->n_gaps == 0 && count == 0)
        text_printf(out, "None were denied: the %s tracer saw every write, read and connection.\n",
                    trace->tracer);
    FOR_EACH_OF (const Gap *gap, trace, gaps)
        text_printf(out, "Could not observe %s: %s\n",
                    trace->n_accesses ? "every denial" : "denials",
                    escape_for_display(out->arena, gap->detail));
}

static int execute(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    if (operands.count > 0 || trailing.count == 0)
        return error_misused(error, "exec takes a command, after --");
    Job job = running_job(arena);
    if (exec_run(&job, trailing, error) < 0)
        return -1;
    if (!log_denials)
        return running_report(&job, error);

    Diagnosis unlogged = DIAGNOSIS__INIT;
    FOR_EACH_OF (Finding *finding, job.diagnosis, findings)
        if (!finding->denial)
            FIELD_ADD(arena, &unlogged, findings, finding);
    running_tell(&job, &unlogged);
    Text log = text_new(arena);
    write_denial_log(&log, job.record, job.diagnosis,
                     job.diagnosis->n_findings - unlogged.n_findings);
    console_tell(log.bytes);
    return running_save(&job, error);
}

const Command exec_command = {
    .name = "exec",
    .synopsis = "-- COMMAND...",
    .summary = "Run any command in place, under a profile",
    .description = "Runs the command where it is, with your environment and terminal. The default\n"
                   "profile, workspace-write, lets it write only to the working directory and a\n"
                   "private /tmp, and gives it no network. The exit status is as for `run`.",
    .example = "spinney exec --log-denials -- make\n"
               "spinney exec --writable ~/.npm --network shared -- npm install",
    .flags = {exec_flags, running_flags, policy_flags},
    .failure_status = JOB_SPINNEY_FAILED,
    .main = execute,
};
