/* Rules about what gets out of one run or one machine: absolute paths, bytecode and processes. */
#include <inttypes.h>

#include "diagnosis/rules/rule.h"

static const char *place_in_words(const EmbeddedPath *embedded)
{
    if (embedded->place == EMBEDDED_PATH__PLACE__OUTPUT_BASE)
        return "the output base";
    return embedded->place == EMBEDDED_PATH__PLACE__WORKSPACE ? "the workspace" : "its sandbox";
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

/* An archive of links holds their targets, and link-not-followed has said so. */
static bool is_target_of_link(const Reporter *out, const EmbeddedPath *embedded)
{
    return out->claims[CLAIM_FOLDER].count && embedded->place != EMBEDDED_PATH__PLACE__SANDBOX;
}

static bool is_in_log(const Evidence *evidence, const EmbeddedPath *embedded)
{
    return KNOWN_PATH(evidence_any_tool(evidence), logs, embedded->output);
}

void review_embedded_paths(const Evidence *evidence, Reporter *out)
{
    FOR_EACH_OF (const EmbeddedPath *embedded, evidence->record->survey, embedded_paths) {
        if (is_target_of_link(out, embedded) || is_in_log(evidence, embedded))
            continue;
        const Access *writer = rule_maker_of(evidence, embedded->output);
        rule_report(out, writer, embedded->output, "put the absolute path of %s in its output %s",
                    place_in_words(embedded), embedded->output);
        out->finding->where = arena_printf(evidence->arena, "at byte %" PRIu64, embedded->offset);
        out->finding->fix = cure_for_embedded(evidence, writer);
        if (writer)
            rule_group_by_program(out);
    }
}

void review_machine_specific_inputs(const Evidence *evidence, Reporter *out)
{
    Arena *arena = evidence->arena;
    FOR_EACH_OF (const EmbeddedPath *embedded, evidence->record->survey, paths_in_inputs) {
        rule_report(out, NULL, embedded->output, "has the input %s, which holds the path of %s",
                    embedded->output, place_in_words(embedded));
        out->finding->where = arena_printf(arena, "at byte %" PRIu64, embedded->offset);
        rule_fix(out, "make its repository rule write a relative path, or find the file through "
                      "runfiles");
    }
    FOR_EACH_OF (const char *path, evidence->record->survey, local_bytecode) {
        rule_report(out, NULL, path, "has the input %s, which Python wrote on this machine", path);
        rule_fix(out, "add \"**/__pycache__/**\" to the exclude of the glob that takes it");
        const char *repository = path_repository(arena, path) ?: "the workspace";
        rule_group(out, arena_printf(arena, "bytecode of %s", repository));
    }
}

/* A prefix before the action's own sandbox, as DESTDIR makes, leads to no other. */
static bool ends_with_own_sandbox(const Presentation *presentation, const char *base)
{
    return *presentation->sandbox && string_ends_with(base, presentation->sandbox);
}

/* The exec path, if `path` lies in the execroot of a sandbox other than the action's; or NULL. */
static const char *within_other_sandbox(Arena *arena, const Record *record, const char *path)
{
    const char *mark = strstr(path, "/" BAZEL_EXEC_ROOTS "/");
    const char *base = arena_bytes(arena, path, mark - path), *own = record->presentation->sandbox;
    const char *in_output_base = path_beneath(base, record->action->output_base);
    bool beside_own = *own && string_equal(path_parent(arena, base), path_parent(arena, own));
    bool is_sandbox =
        beside_own || (in_output_base && *in_output_base) || strstr(base, "/sandbox/");
    if (!is_sandbox || ends_with_own_sandbox(record->presentation, base))
        return NULL;
    const char *exec_path = strchr(mark + strlen("/" BAZEL_EXEC_ROOTS "/"), '/');
    return exec_path ? exec_path + 1 : ".";
}

void review_other_sandboxes(const Evidence *evidence, Reporter *out)
{
    Arena *arena = evidence->arena;
    const char *cause = NULL;
    FOR_EACH (const Observation *lookup, evidence->observations[OBSERVED_OTHER_ROOT]) {
        const Access *access = lookup->access;
        const char *exec_path = within_other_sandbox(arena, evidence->record, access_path(access));
        if (!exec_path)
            continue;
        /* The sandbox's own name is different each time. */
        rule_report(out, access, arena_printf(arena, "SANDBOX/%s", exec_path),
                    "looked for %s in the sandbox of an earlier action", exec_path);
        rule_fix(out,
                 "make the action that produced that input write relative paths, or use runfiles");
        out->finding->via = evidence_shown(evidence, access);
        out->finding->cause = cause = cause ?: diagnosis_cause(arena, out->finding);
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
    if (rule_outputs_are_void(evidence))
        return;
    FOR_EACH_OF (const Leftover *leftover, evidence->record->trace, leftovers) {
        FOR_EACH_OF (const char *file, leftover, writing) {
            const char *output = layout_exec_path(evidence->layout, file);
            if (!output || !layout_is_output(evidence->layout, output))
                continue;
            rule_report(out, access_by(evidence, leftover), output,
                        "ended while %s was still writing its output %s",
                        path_name(leftover->program), output);
            rule_fix(out, "wait for it before the command ends, or send its output elsewhere");
        }
    }
}
