#include "audit/job/exec_warnings.h"

#include <sys/stat.h>

#include "base/path.h"
#include "spawn/policy/command/script.h"
#include "spawn/policy/finding_rules.h"

static bool uses_a_bazel_server(const char *program, const char *const *args, size_t count)
{
    static const char *const clients[] = {"bazel", "bazel-real", "bazelisk"};
    static const char *const serverless[] = {"--batch", "--version"};
    const char *name = path_name(program);
    for (size_t i = 0; i < COUNT_OF(serverless); i++)
        if (strings_contain(args, count, serverless[i]))
            return false;
    /* A server calls itself "bazel(WORKSPACE)", whatever started it. */
    return STRING_AMONG(name, clients) || (count > 0 && string_after(args[0], "bazel("));
}

static bool names_bazel(Arena *arena, const Action *action)
{
    const char *text = script_of(&STRINGS_OF(action, args));
    Script script = script_split(arena, text ?: "");
    FOR_EACH_IN (const Strings *command, script.commands, script.count)
        if (uses_a_bazel_server(command->items[0], command->items, command->count))
            return true;
    return uses_a_bazel_server(action->args[0], action->args, action->n_args);
}

static bool ran_bazel(const Trace *trace)
{
    FOR_EACH_OF (const Process *process, trace, processes)
        if (!process->forked &&
            uses_a_bazel_server(process->program, process->args, process->n_args))
            return true;
    return false;
}

static bool speak_of_bazel(const Job *job)
{
    const Confinement *confinement = job->policy.confinement;
    if (confinement->share_processes || confinement->backend != CONFINEMENT__BACKEND__NAMESPACES)
        return false;
    frontend_notice(
        job->frontend, job->arena,
        "note: profile \"%s\" has a PID namespace, which hides a running Bazel server and "
        "kills a new one when the command ends. To keep the server, use a profile with "
        "share_processes = True; see \"Bazel inside the sandbox\" in docs/exec.md.",
        confinement->profile);
    return true;
}

static const char *state_of(Arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return "";
    return arena_printf(arena, "%llu %lld.%ld", (unsigned long long)status.st_ino,
                        (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

ExecWarnings exec_warn_before(const Job *job)
{
    Arena *arena = job->arena;
    const char *directory = job->options->pipeline.directory;
    const Confinement *confinement = job->policy.confinement;
    if (string_equal(directory, "/") && FIELD_HAS(confinement, writable, "/"))
        frontend_notice(job->frontend, arena,
                        "warning: the working directory is /, so the whole host is writable");

    ExecWarnings warnings = {.policy_paths = policy_locations(arena, job->action->workspace)};
    strings_add(arena, &warnings.policy_paths, path_join(arena, directory, POLICY_FILE_NAME));
    if (job->options->policy.policy_file)
        strings_add(arena, &warnings.policy_paths, job->options->policy.policy_file);
    strings_sort_unique(&warnings.policy_paths);
    FOR_EACH (const char *path, warnings.policy_paths)
        strings_add(arena, &warnings.states, state_of(arena, path));
    warnings.spoke_of_bazel = names_bazel(arena, job->action) && speak_of_bazel(job);
    return warnings;
}

void exec_warn_after(const Job *job, const ExecWarnings *warnings)
{
    if (!warnings->spoke_of_bazel && ran_bazel(job->record->trace))
        speak_of_bazel(job);

    /* No mount can protect a file that does not exist yet, or the link that leads to one. */
    for (size_t i = 0; i < warnings->policy_paths.count; i++) {
        const char *path = warnings->policy_paths.items[i];
        if (!string_equal(state_of(job->arena, path), warnings->states.items[i]))
            frontend_notice(job->frontend, job->arena,
                            "warning: the policy file %s was %s while the command ran; "
                            "read it before the next run",
                            path, *warnings->states.items[i] ? "changed" : "made");
    }

    /* Having said that a rule could not apply, say whether its program did run. */
    for (size_t i = 0; job->record->ruling->n_notes && i < job->diagnosis->n_findings; i++) {
        const Finding *finding = job->diagnosis->findings[i];
        if (finding->level == FINDING__LEVEL__NOTE && finding_is(finding, RULE_PREFIX_RULE))
            frontend_notice(job->frontend, job->arena, "note: %s. %s", finding->message,
                            finding->why);
    }
}
