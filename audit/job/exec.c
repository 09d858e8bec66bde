#include "audit/job/exec.h"

#include <sys/stat.h>

#include "audit/job/actions.h"
#include "audit/job/admission.h"
#include "base/path.h"
#include "base/table.h"
#include "spawn/policy/command/script.h"
#include "spawn/policy/finding_rules.h"

static bool uses_a_bazel_server(const char *program, Strings args)
{
    if (strings_contain(args, "--batch") || strings_contain(args, "--version"))
        return false;
    /* A server calls itself "bazel(WORKSPACE)", whatever started it. */
    return strings_contain(STRINGS("bazel", "bazel-real", "bazelisk"), path_name(program)) ||
           (args.count > 0 && string_after(args.items[0], "bazel("));
}

static bool names_bazel(Arena *arena, Strings args)
{
    Script script = script_split(arena, script_of(&args) ?: "");
    FOR_EACH_IN (const Strings *command, script.commands, script.count)
        if (uses_a_bazel_server(command->items[0], *command))
            return true;
    return uses_a_bazel_server(args.items[0], args);
}

static bool ran_bazel(const Trace *trace)
{
    FOR_EACH_OF (const Process *process, trace, processes)
        if (!process->forked && uses_a_bazel_server(process->program, STRINGS_OF(process, args)))
            return true;
    return false;
}

static void speak_of_bazel(const Job *job)
{
    const Confinement *confinement = job->policy.confinement;
    if (confinement->share_processes || confinement->backend != CONFINEMENT__BACKEND__NAMESPACES)
        return;
    job_notice(job,
               "note: profile \"%s\" has a PID namespace, which hides a running Bazel server and "
               "kills a new one when the command ends. To keep the server, use a profile with "
               "share_processes = True; see \"Bazel inside the sandbox\" in docs/exec.md.",
               confinement->profile);
}

static const char *state_of(Arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return "";
    return arena_printf(arena, "%llu %lld.%ld", (unsigned long long)status.st_ino,
                        (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/* From the path of each policy file that the next run here would read, to its state. */
static Table watch_policy_files(const Job *job)
{
    Arena *arena = job->arena;
    const JobOptions *options = job->options;
    Strings paths = policy_locations(arena, job->action->workspace);
    strings_add(arena, &paths, path_join(arena, options->pipeline.directory, POLICY_FILE_NAME));
    if (options->policy.policy_file)
        strings_add(arena, &paths, options->policy.policy_file);
    strings_sort_unique(&paths);
    Table states = {0};
    FOR_EACH (const char *path, paths)
        table_put(arena, &states, path, state_of(arena, path));
    return states;
}

/* No mount can protect a file that does not exist yet, or the link that leads to one. */
static void warn_of_policy_changes(const Job *job, const Table *states)
{
    FOR_EACH_ENTRY (entry, states) {
        const char *before = entry->value;
        if (!string_equal(state_of(job->arena, entry->key), before))
            job_notice(job,
                       "warning: the policy file %s was %s while the command ran; "
                       "read it before the next run",
                       entry->key, *before ? "changed" : "made");
    }
}

int exec_run(Job *job, Strings command, Error *error)
{
    Arena *arena = job->arena;
    PipelineOptions *pipeline = &job->options->pipeline;
    pipeline->place = PLACE_IN_PLACE;
    pipeline->streams = STREAMS_SHARED;
    pipeline->directory = job->options->policy.directory;
    job->action = action_in_place(arena, command, &pipeline->directory, error);
    if (!job->action || admission_decide(job, error) < 0)
        return -1;
    if (string_equal(pipeline->directory, "/") && FIELD_HAS(job->policy.confinement, writable, "/"))
        job_notice(job, "warning: the working directory is /, so the whole host is writable");
    Table policy_files = watch_policy_files(job);
    bool named_bazel = names_bazel(arena, command);
    if (named_bazel)
        speak_of_bazel(job);

    if (job_start(job, error) < 0)
        return -1;
    job_finish(job, true);

    if (!named_bazel && ran_bazel(job->record->trace))
        speak_of_bazel(job);
    warn_of_policy_changes(job, &policy_files);
    /* Having said that a rule could not apply, say whether its program did run. */
    FOR_EACH_OF (const Finding *finding, job->diagnosis, findings)
        if (job->record->ruling->n_notes && finding->level == FINDING__LEVEL__NOTE &&
            finding_is(finding, RULE_PREFIX_RULE))
            job_notice(job, "note: %s. %s", finding->message, finding->why);
    return 0;
}
