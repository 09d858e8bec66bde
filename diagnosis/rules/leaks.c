/* Rules about what gets out of one run: its absolute paths, and its processes. */
#include "diagnosis/rules/rule.h"

static const char *place_in_words(EmbeddedPath__Place place)
{
    if (place == EMBEDDED_PATH__PLACE__OUTPUT_BASE)
        return "the output base";
    return place == EMBEDDED_PATH__PLACE__WORKSPACE ? "the workspace" : "its sandbox";
}

static const char *cure_for_embedded(const Evidence *evidence, const Access *writer)
{
    const Trace *trace = evidence->record->trace;
    const char *fix = NULL;
    for (int64_t process = writer ? programs_image(trace, writer->process) : -1;
         !fix && process >= 0; process = programs_image(trace, trace->processes[process]->parent))
        fix = knowledge_varying_fix(evidence->arena, evidence->options->rules,
                                    path_name(trace->processes[process]->program), "path");
    return rule_or_sealed_profile(evidence, fix ?: "write paths relative to the execroot");
}

void review_embedded_paths(const Evidence *evidence, Reporter *out)
{
    const Survey *survey = evidence->record->survey;
    FOR_EACH_OF (const EmbeddedPath *embedded, survey, embedded_paths) {
        /* An archive of links holds their targets, and link-not-followed has said so. */
        bool of_link =
            out->claims[CLAIM_FOLDER].count && embedded->place != EMBEDDED_PATH__PLACE__SANDBOX;
        if (of_link || KNOWN_PATH(evidence_any_tool(evidence), logs, embedded->output))
            continue;
        const Access *writer = rule_maker_of(evidence, embedded->output);
        Finding *finding = rule_report(out, writer, embedded->output,
                                       "put the absolute path of %s in its output %s",
                                       place_in_words(embedded->place), embedded->output);
        finding->where =
            arena_printf(evidence->arena, "at byte %llu", (unsigned long long)embedded->offset);
        finding->fix = cure_for_embedded(evidence, writer);
        if (writer)
            rule_group_by_program(out, finding);
    }
}

/* The exec path, if `path` lies in the execroot of a sandbox other than the action's; or NULL. */
static const char *within_other_sandbox(const Evidence *evidence, const Observation *observation)
{
    const Record *record = evidence->record;
    const char *path = access_path(observation->access);
    const char *mark = strstr(path, "/" BAZEL_EXEC_ROOTS "/");
    if (!mark || observation->location.zone <= ZONE_TREE)
        return NULL;
    const char *base = arena_bytes(evidence->arena, path, mark - path);
    const char *own = record->presentation->sandbox;
    /* A prefix before the action's own sandbox, as DESTDIR makes, leads to no other. */
    if (*own && string_ends_with(base, own))
        return NULL;
    const char *in_output_base = path_beneath(base, record->action->output_base);
    bool beside_own =
        *own && string_equal(path_parent(evidence->arena, base), path_parent(evidence->arena, own));
    if (!beside_own && !(in_output_base && *in_output_base) && !strstr(base, "/sandbox/"))
        return NULL;
    const char *exec_path = strchr(mark + strlen("/" BAZEL_EXEC_ROOTS "/"), '/');
    return exec_path ? exec_path + 1 : ".";
}

void review_other_sandboxes(const Evidence *evidence, Reporter *out)
{
    const Observations *lookups = &evidence->observations[OBSERVED_OTHER_ROOT];
    const char *cause = NULL;
    FOR_EACH (const Observation *lookup, *lookups) {
        const char *exec_path = within_other_sandbox(evidence, lookup);
        if (!exec_path)
            continue;
        /* The sandbox's own name is different each time. */
        const char *shown = arena_printf(evidence->arena, "SANDBOX/%s", exec_path);
        Finding *finding =
            rule_report(out, lookup->access, shown,
                        "looked for %s in the sandbox of an earlier action", exec_path);
        finding->via = evidence_shown(evidence, lookup->access);
        finding->fix =
            "make the action that produced that input write relative paths, or use runfiles";
        cause = cause ?: diagnosis_cause(evidence->arena, finding);
        finding->cause = cause;
        out->failure_explained |= evidence->failed;
    }
}

/* An access that stands for the last program that ran under a pid, for the chain. May be NULL. */
static const Access *access_by(const Evidence *evidence, const Leftover *leftover)
{
    const Trace *trace = evidence->record->trace;
    for (size_t i = trace->n_processes; i-- > 0;)
        if (trace->processes[i]->pid == leftover->pid)
            return access_standing_for(evidence->arena, i);
    return NULL;
}

void review_leaked_processes(const Evidence *evidence, Reporter *out)
{
    const Trace *trace = evidence->record->trace;
    /* After a timeout everything is killed, and a failed action's outputs are not used. */
    for (size_t i = 0; !evidence->failed && i < trace->n_leftovers; i++) {
        const Leftover *leftover = trace->leftovers[i];
        for (size_t j = 0; j < leftover->n_writing; j++) {
            const char *output = layout_exec_path(evidence->layout, leftover->writing[j]);
            if (!output || !layout_is_output(evidence->layout, output))
                continue;
            rule_report(out, access_by(evidence, leftover), output,
                        "ended while %s was still writing its output %s",
                        path_name(leftover->program), output)
                ->fix = "wait for it before the command ends, or send its output elsewhere";
        }
    }
}
