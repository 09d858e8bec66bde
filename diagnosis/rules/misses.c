/* Rules about files that the real tree has, and that the action looked for in vain. */
#include "diagnosis/knowledge/missing_modules.h"
#include "diagnosis/rules/rule.h"

/* Tools look for a file before they make or remove it, though none opens it only to remove it. */
bool rule_is_for_scratch(const Evidence *evidence, const Observation *observation)
{
    Access__Operation operation = observation->access->operation;
    bool is_probe = operation != ACCESS__OPERATION__READ && operation != ACCESS__OPERATION__EXEC;
    for (Walk walk = evidence_at(evidence, access_path(observation->access)); walk_step(&walk);) {
        const Access *access = walk.access;
        /* A rename, unlike a removal, needs the file. */
        bool removal = access->operation == ACCESS__OPERATION__REMOVE && !*access->other;
        if (access_is_change(access) && (!access->error || (removal && is_probe)))
            return true;
    }
    return evidence_tool(evidence, observation->access)->only_removes;
}

Strings rule_missing_modules(const Evidence *evidence, const Access *access)
{
    const Knowledge *knowledge = &evidence->programs->knowledge;
    const Tool *tool = evidence_tool(evidence, access);
    return missing_modules_of(evidence_mentions(evidence), knowledge, tool)->files;
}

/* The end of the missed path that is the file of a module which the tool calls missing; or NULL. */
static const char *spelling_as_module(const Evidence *evidence, const Observation *observation)
{
    FOR_EACH (const char *path, rule_missing_modules(evidence, observation->access)) {
        while (string_after(path, "../"))
            path += strlen("../");
        if (path_ends_with(access_path(observation->access), path))
            return path;
    }
    return NULL;
}

/* A tool names "./u" after trying both u and u.js. */
static bool is_named_without_suffix(const Evidence *evidence, const Observation *observation)
{
    Arena *arena = evidence->arena;
    const Mentions *mentions = evidence_mentions(evidence);
    const char *path = access_path(observation->access), *stem = name_stem(arena, path_name(path));
    const char *bare = path_join(arena, path_parent(arena, path), stem);
    return mentions_as_absent(mentions, stem) && evidence_at(evidence, bare).count &&
           mentions_path(mentions, bare);
}

/* How the failed command's output spells the missed file, or NULL if it does not name it. */
static const char *spelling_of_miss(const Evidence *evidence, const Observation *observation)
{
    const Mentions *mentions = evidence_mentions(evidence);
    const char *spelling = mentions_path(mentions, access_path(observation->access));
    spelling = spelling ?: mentions_path(mentions, observation->access->requested);
    spelling = spelling ?: spelling_as_module(evidence, observation);
    if (!spelling && is_named_without_suffix(evidence, observation))
        return path_name(observation->twin->path);
    return spelling;
}

static Finding *report_miss(const Evidence *evidence, Reporter *out, const Observation *observation,
                            const char *outcome)
{
    const Twin *twin = observation->twin;
    Finding *finding =
        rule_report(out, observation->access, twin->name,
                    "looked for %s, which exists but is not an input%s", twin->name, outcome);
    if (twin->beside_copy)
        finding->via = arena_printf(evidence->arena, "a copy of its inputs, as %s",
                                    evidence_shown(evidence, observation->access));
    else if (!string_equal(twin->path, twin->name))
        finding->via = arena_printf(evidence->arena, "its runfiles, as %s", twin->path);
    rule_need_file(out, finding, observation->access, twin->label);
    return finding;
}

/* The file is an input under another name, as a source is whose copy is in bazel-out. */
static bool was_used_elsewhere(const Evidence *evidence, const Observation *observation)
{
    return evidence_followed(evidence, &(Input){.path = observation->twin->name});
}

bool judge_missing_input(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    if (rule_is_for_scratch(evidence, observation))
        return true;
    const char *spelling = evidence->failed ? spelling_of_miss(evidence, observation) : NULL;
    if (!spelling || evidence_found_file(evidence, spelling, observation->index + 1))
        return false;
    report_miss(evidence, out, observation, ", and failed");
    rule_claim(out, CLAIM_FILE_NAME, path_name(observation->twin->path));
    return true;
}

/* The miss or the listing that led to a neighbour. NULL if the survey is damaged. */
static const Access *access_of(const Evidence *evidence, const Neighbour *neighbour)
{
    bool valid = neighbour->access < evidence->record->trace->n_accesses;
    return valid ? evidence_access(evidence, neighbour->access) : NULL;
}

/* The message is `before`, the neighbour's name, and `after`. */
static Finding *report_neighbour(const Evidence *evidence, Reporter *out,
                                 const Neighbour *neighbour, const char *before, const char *after)
{
    const Access *access = access_of(evidence, neighbour);
    Finding *finding =
        rule_report(out, access, neighbour->name, "%s %s, %s", before, neighbour->name, after);
    finding->via =
        arena_printf(evidence->arena,
                     access->error ? "the folder %s, which is absent from the sandbox"
                                   : "a listing of %s, which in the sandbox has only inputs",
                     evidence_shown(evidence, access));
    if (neighbour->folder)
        finding->fix = "declare the files that it needs from that folder";
    else
        rule_need_file(out, finding, access, neighbour->label);
    return finding;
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
    const Survey *survey = evidence->record->survey;
    if (!evidence->failed || !evidence->record->confinement->hide_workspace)
        return;
    FOR_EACH_OF (const Neighbour *neighbour, survey, neighbours) {
        if (!is_missed_import(evidence, neighbour))
            continue;
        report_neighbour(evidence, out, neighbour, "looked for",
                         "which exists but is not an input, and failed");
        return; /* Python stops at the first, and would have taken the likeliest */
    }
}

/* The survey has put the likeliest first, and an action gets one guess. */
void review_probable_missing_inputs(const Evidence *evidence, Reporter *out)
{
    const Survey *survey = evidence->record->survey;
    for (size_t i = 0; rule_may_guess(out) && i < survey->n_neighbours; i++) {
        const Neighbour *neighbour = survey->neighbours[i];
        if (access_of(evidence, neighbour) && !*neighbour->host_file)
            rule_mark_guess(out, report_neighbour(evidence, out, neighbour,
                                                  "failed, probably for want of",
                                                  "which is not an input"));
    }
}

static bool descends_from(const Trace *trace, int64_t process, int64_t ancestor)
{
    while (process > ancestor)
        process = trace->processes[process]->parent;
    return process == ancestor;
}

static bool is_searched_upwards(const Evidence *evidence, const char *name)
{
    return KNOWN_NAME(evidence_any_tool(evidence), searches_upwards, name);
}

bool judge_host_fallback(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const char *name = path_name(observation->twin->path);
    const Access *later = evidence_found_file(evidence, name, observation->index + 1);
    if (!later || is_searched_upwards(evidence, name) || evidence_declared(evidence, later) ||
        layout_zone(evidence->layout, access_path(later)) < ZONE_TOOLCHAIN ||
        !descends_from(evidence->record->trace, later->process, observation->access->process))
        return false;
    report_miss(evidence, out, observation,
                arena_printf(evidence->arena, ", and used %s instead",
                             layout_display(evidence->layout, later->requested)));
    rule_claim(out, CLAIM_FILE_NAME, name);
    return true;
}

void review_host_fallbacks(const Evidence *evidence, Reporter *out)
{
    const Survey *survey = evidence->record->survey;
    FOR_EACH_OF (const Neighbour *neighbour, survey, neighbours) {
        if (!access_of(evidence, neighbour) || !*neighbour->host_file)
            continue;
        const char *used = layout_display(evidence->layout, neighbour->host_file);
        report_neighbour(evidence, out, neighbour,
                         arena_printf(evidence->arena, "used %s instead of", used),
                         "which is not an input");
        rule_claim(out, CLAIM_FILE_NAME, path_name(neighbour->name));
    }
}

/* The next lookup after a miss that found a file of this name, if that is an input; or NULL. */
static const Access *found_declared(const Evidence *evidence, const Observation *miss,
                                    const char *name)
{
    const Access *later = evidence_found_file(evidence, name, miss->index + 1);
    return later && evidence_declared(evidence, later) ? later : NULL;
}

/*
 * The process that missed a file went on to a declared one of that name, as along a search path. If
 * another process took that, a script has fallen back from an override to a default.
 */
static bool search_ended_at_input(const Evidence *evidence, const Observation *miss,
                                  const char *name)
{
    const Access *later = found_declared(evidence, miss, name);
    if (!later)
        return false;
    /* The same file may have been copied into bazel-out, or built in another configuration. */
    const char *short_path = exec_path_within_configuration(miss->twin->name) ?: miss->twin->name;
    if (path_ends_with(later->requested, short_path) ||
        evidence_tool(evidence, miss->access)->has_search_paths)
        return true;
    /* Processes that run side by side may have found that name in between. */
    for (Walk walk = evidence_after(evidence, miss->index); walk_step(&walk);)
        if (access_found(walk.access) && path_ends_with(walk.access->requested, name))
            return true;
    return evidence_process(evidence, later) == evidence_process(evidence, miss->access);
}

/* A linker takes the archive where there is no shared library, and tsc a.d.ts for a.ts. */
bool rule_found_alternative(const Evidence *evidence, const Observation *observation)
{
    const Tool *tool = evidence_tool(evidence, observation->access);
    const char *name = path_name(observation->twin->path);
    for (size_t i = 0; i < tool->n_alternative_suffixes; i++) {
        const char *suffix = tool->alternative_suffixes[i];
        if (!string_ends_with(name, suffix))
            continue;
        int stem = (int)(strlen(name) - strlen(suffix));
        FOR_EACH_OF (const char *alternative_suffix, tool, alternative_suffixes)
            if (found_declared(
                    evidence, observation,
                    arena_printf(evidence->arena, "%.*s%s", stem, name, alternative_suffix)))
                return true;
    }
    return false;
}

/* A search upwards from a copy says nothing of what lies above the original. */
static bool searched_above_copy(const Evidence *evidence, const Twin *twin)
{
    return twin->beside_copy && is_searched_upwards(evidence, path_name(twin->path));
}

/* A compiler opens the file that a #line names, only to quote it in an error. */
static bool is_place_of_error(const Evidence *evidence, const Twin *twin)
{
    return table_find(&evidence_mentions(evidence)->places, path_name(twin->path));
}

bool judge_absent_input(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Twin *twin = observation->twin;
    if (rule_reported(out, twin->name) || searched_above_copy(evidence, twin) ||
        search_ended_at_input(evidence, observation, path_name(twin->path)) ||
        rule_found_alternative(evidence, observation) ||
        rule_is_harmless_probe(evidence, observation->access, twin->name) ||
        was_used_elsewhere(evidence, observation) || is_place_of_error(evidence, twin))
        return true;
    rule_excuse_repository_search(evidence, report_miss(evidence, out, observation, ""),
                                  observation);
    return true;
}
