/* Rules about files that the real tree has, and whose absence made an action fail or fall back. */
#include "diagnosis/rules/rule.h"

/* The end of the missed path that is the file of a module which the tool calls missing; or NULL. */
static const char *spelling_as_module(const Evidence *evidence, const Access *access)
{
    FOR_EACH (const char *path, rule_missing_modules(evidence, access))
        if (path_ends_with(access_path(access), path_without_ups(path)))
            return path_without_ups(path);
    return NULL;
}

/* A tool names "./u" after trying both u and u.js. */
static bool is_named_without_suffix(const Evidence *evidence, const char *path)
{
    Arena *arena = evidence->arena;
    const char *stem = name_stem(arena, path_name(path));
    const char *bare = path_join(arena, path_parent(arena, path), stem);
    return mentions_as_absent(evidence_mentions(evidence), stem) &&
           evidence_at(evidence, bare).count && evidence_spelling(evidence, bare);
}

/* How the failed command's output spells the missed file, or NULL if it does not name it. */
static const char *spelling_of_miss(const Evidence *evidence, const Observation *miss)
{
    const char *spelling = evidence_spelling(evidence, access_path(miss->access));
    spelling = spelling ?: evidence_spelling(evidence, miss->access->requested);
    spelling = spelling ?: spelling_as_module(evidence, miss->access);
    if (!spelling && is_named_without_suffix(evidence, access_path(miss->access)))
        return path_name(miss->twin->path);
    return spelling;
}

void miss_report(Reporter *out, const Observation *miss, const char *outcome)
{
    const Evidence *evidence = out->evidence;
    const Twin *twin = miss->twin;
    Finding *finding =
        rule_report(out, miss->access, twin->name,
                    "looked for %s, which exists but is not an input%s", twin->name, outcome);
    if (twin->beside_copy)
        finding->via = arena_printf(evidence->arena, "a copy of its inputs, as %s",
                                    evidence_shown(evidence, miss->access));
    else if (!string_equal(twin->path, twin->name))
        finding->via = arena_printf(evidence->arena, "its runfiles, as %s", twin->path);
    rule_need_file(out, twin->label);
}

bool judge_missing_input(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    if (rule_is_for_scratch(evidence, miss))
        return true;
    const char *spelling = evidence->failed ? spelling_of_miss(evidence, miss) : NULL;
    if (!spelling || evidence_found_file(evidence, spelling, miss->index + 1))
        return false;
    miss_report(out, miss, ", and failed");
    rule_claim(out, CLAIM_FILE_NAME, path_name(miss->twin->path));
    return true;
}

/* The miss or the listing that led to a neighbour. NULL if the survey is damaged. */
static const Access *access_of(const Evidence *evidence, const Neighbour *neighbour)
{
    const Trace *trace = evidence->record->trace;
    return neighbour->access < trace->n_accesses ? trace->accesses[neighbour->access] : NULL;
}

/* The message is `before`, the neighbour's name, and `after`. */
static void report_neighbour(Reporter *out, const Neighbour *neighbour, const char *before,
                             const char *after)
{
    const Access *access = access_of(out->evidence, neighbour);
    rule_report(out, access, neighbour->name, "%s %s, %s", before, neighbour->name, after);
    out->finding->via =
        arena_printf(out->evidence->arena,
                     access->error ? "the folder %s, which is absent from the sandbox"
                                   : "a listing of %s, which in the sandbox has only inputs",
                     evidence_shown(out->evidence, access));
    if (neighbour->folder)
        rule_fix(out, "declare the files that it needs from that folder");
    else
        rule_need_file(out, neighbour->label);
}

/* Whether the neighbour is the file of a missing module, where Python's finder looked for it. */
static bool is_missed_import(const Evidence *evidence, const Neighbour *neighbour)
{
    const Access *access = access_of(evidence, neighbour);
    if (!access || neighbour->folder || *neighbour->host_file ||
        !evidence_tool(evidence, access)->python_finder)
        return false;
    const Observation lookup = {.access = access, .index = neighbour->access};
    if (!access_missed(access) && !python_lists_like_finder(evidence, &lookup))
        return false;
    FOR_EACH (const char *file, rule_missing_modules(evidence, access))
        if (path_ends_with(neighbour->name, file))
            return true;
    return false;
}

/*
 * Python never asks for a module's file: its lookup is a listing of the folder. Where the workspace
 * is out of reach, the forest is the only place from which the workspace's module could have come,
 * so that listing is as good as a failed open.
 */
void review_missed_imports(const Evidence *evidence, Reporter *out)
{
    if (!evidence->failed || !evidence->record->confinement->hide_workspace)
        return;
    FOR_EACH_OF (const Neighbour *neighbour, evidence->record->survey, neighbours) {
        if (!is_missed_import(evidence, neighbour))
            continue;
        report_neighbour(out, neighbour, "looked for",
                         "which exists but is not an input, and failed");
        return; /* Python stops at the first, and would have taken the likeliest */
    }
}

/* The survey has put the likeliest first, and an action gets one guess. */
void review_probable_missing_inputs(const Evidence *evidence, Reporter *out)
{
    FOR_EACH_OF (const Neighbour *neighbour, evidence->record->survey, neighbours) {
        if (!rule_may_guess(out) || !access_of(evidence, neighbour) || *neighbour->host_file)
            continue;
        report_neighbour(out, neighbour, "failed, probably for want of", "which is not an input");
        rule_mark_guess(out);
    }
}

static bool descends_from(const Trace *trace, int64_t process, int64_t ancestor)
{
    while (process > ancestor)
        process = trace->processes[process]->parent;
    return process == ancestor;
}

/* A search upwards goes on above the execroot, and config-discovery reports what it finds there. */
static bool is_searched_upwards(const Evidence *evidence, const char *name)
{
    return KNOWN_NAME(evidence_any_tool(evidence), searches_upwards, name);
}

bool judge_host_fallback(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    const char *name = path_name(miss->twin->path);
    const Access *later = evidence_found_file(evidence, name, miss->index + 1);
    if (!later || is_searched_upwards(evidence, name) || evidence_declared(evidence, later) ||
        layout_zone(evidence->layout, access_path(later)) < ZONE_TOOLCHAIN ||
        !descends_from(evidence->record->trace, later->process, miss->access->process))
        return false;
    const char *used = layout_display(evidence->layout, later->requested);
    miss_report(out, miss, arena_printf(evidence->arena, ", and used %s instead", used));
    rule_claim(out, CLAIM_FILE_NAME, name);
    return true;
}

void review_host_fallbacks(const Evidence *evidence, Reporter *out)
{
    FOR_EACH_OF (const Neighbour *neighbour, evidence->record->survey, neighbours) {
        if (!access_of(evidence, neighbour) || !*neighbour->host_file)
            continue;
        const char *used = layout_display(evidence->layout, neighbour->host_file);
        report_neighbour(out, neighbour, arena_printf(evidence->arena, "used %s instead of", used),
                         "which is not an input");
        rule_claim(out, CLAIM_FILE_NAME, path_name(neighbour->name));
    }
}
