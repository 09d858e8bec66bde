/* Rules about files that the real tree has, and that the action looked for in vain. */
#include "diagnosis/rules/rule.h"

static bool ends_with_path(const char *path, const char *end)
{
    return string_ends_with(path, end) &&
           (strlen(path) == strlen(end) || path[strlen(path) - strlen(end) - 1] == '/');
}

/* The first later lookup that found a file whose path ends with `end`; or NULL. */
static const Access *found_later(Evidence *evidence, const Observation *observation,
                                 const char *end)
{
    Occurrences same_name = evidence_found(evidence, path_name(end));
    for (size_t i = occurrences_after(same_name, observation->index); i < same_name.count; i++) {
        const Access *later = evidence_access(evidence, same_name.items[i]);
        if (later->type != ACCESS__TYPE__FOLDER && ends_with_path(later->requested, end))
            return later;
    }
    return NULL;
}

/* To make or remove a file, tools first see whether it is there. */
static bool is_for_scratch(Evidence *evidence, const Observation *observation)
{
    Occurrences here = evidence_at(evidence, access_path(observation->access));
    for (size_t i = 0; i < here.count; i++) {
        const Access *access = evidence_access(evidence, here.items[i]);
        /* A rename, unlike a removal, needs the file. */
        bool removal = access->operation == ACCESS__OPERATION__REMOVE && !*access->other;
        if (access_is_change(access) && (!access->error || removal))
            return true;
    }
    return string_equal(diagnosis_program(evidence->builder, observation->access), "rm");
}

/* Node names "./u" after trying u and u.js, and a linker names -lz after trying libz.a. */
static bool is_named_by_stem(Evidence *evidence, const Observation *observation)
{
    Arena *arena = evidence->arena;
    const Mentions *mentions = evidence_mentions(evidence);
    const char *path = access_path(observation->access), *stem = name_stem(arena, path_name(path));
    if (!mentions_as_absent(mentions, stem))
        return false;
    const char *library = string_after(stem, "lib");
    if (library && table_find(&mentions->words, arena_printf(arena, "-l%s", library)))
        return true;
    const char *bare = path_join(arena, path_parent(arena, path), stem);
    return evidence_at(evidence, bare).count && mentions_path(mentions, bare);
}

static Finding *report_miss(Evidence *evidence, const Observation *observation, const char *outcome)
{
    const Twin *twin = observation->twin;
    Finding *finding =
        rule_report(evidence, observation->access, twin->name,
                    "looked for %s, which exists but is not an input%s", twin->name, outcome);
    if (!string_equal(twin->path, twin->name))
        finding->via = arena_printf(evidence->arena, "its runfiles, as %s", twin->path);
    rule_need_file(evidence, finding, observation->access, twin->label);
    return finding;
}

bool judge_missing_input(Evidence *evidence, const Observation *observation)
{
    if (is_for_scratch(evidence, observation))
        return true;
    if (!evidence->failed)
        return false;
    const Mentions *mentions = evidence_mentions(evidence);
    const char *spelling = mentions_path(mentions, access_path(observation->access))
                               ?: mentions_path(mentions, observation->access->requested);
    if (!spelling && is_named_by_stem(evidence, observation))
        spelling = path_name(observation->twin->path);
    if (!spelling || found_later(evidence, observation, spelling))
        return false;
    report_miss(evidence, observation, ", and failed");
    return true;
}

static bool failed_unexplained(const Evidence *evidence)
{
    return evidence->failed && !evidence->error_found;
}

bool judge_probable_missing_input(Evidence *evidence, const Observation *observation)
{
    const char *name = path_name(observation->twin->path);
    if (!failed_unexplained(evidence) || found_later(evidence, observation, name) ||
        name_is_searched_upwards(name) ||
        !mentions_as_absent(evidence_mentions(evidence), name_stem(evidence->arena, name)))
        return false;
    report_miss(evidence, observation, ", and failed");
    return true;
}

/* NULL if the survey is damaged. */
static const Access *access_of(const Evidence *evidence, const Neighbour *neighbour)
{
    bool valid = neighbour->access < evidence->record->trace->n_accesses;
    return valid ? evidence_access(evidence, neighbour->access) : NULL;
}

static void trace_neighbour(Evidence *evidence, Finding *finding, const Neighbour *neighbour)
{
    const Access *access = access_of(evidence, neighbour);
    finding->via =
        arena_printf(evidence->arena,
                     access->error ? "the folder %s, which is absent from the sandbox"
                                   : "a listing of %s, which in the sandbox has only inputs",
                     layout_display(evidence->layout, access_path(access)));
    if (neighbour->folder)
        finding->fix = "declare the files that it needs from that folder (a guess)";
    else
        rule_need_file(evidence, finding, access, neighbour->label);
}

void review_probable_missing_inputs(Evidence *evidence)
{
    const Survey *survey = evidence->record->survey;
    for (size_t i = 0; failed_unexplained(evidence) && i < survey->n_neighbours; i++) {
        const Neighbour *neighbour = survey->neighbours[i];
        const Access *access = access_of(evidence, neighbour);
        if (!access || *neighbour->host_file)
            continue;
        Finding *finding =
            rule_report(evidence, access, neighbour->name,
                        "failed, probably for want of %s, which is not an input", neighbour->name);
        trace_neighbour(evidence, finding, neighbour);
    }
}

static bool descends_from(const Trace *trace, int64_t process, int64_t ancestor)
{
    while (process > ancestor)
        process = trace->processes[process]->parent;
    return process == ancestor;
}

bool judge_host_fallback(Evidence *evidence, const Observation *observation)
{
    const char *name = path_name(observation->twin->path);
    const Access *later =
        name_is_searched_upwards(name) ? NULL : found_later(evidence, observation, name);
    if (!later || evidence_declared(evidence, later) ||
        layout_locate(evidence->layout, access_path(later)).zone < ZONE_TOOLCHAIN ||
        !descends_from(evidence->record->trace, later->process, observation->access->process))
        return false;
    report_miss(evidence, observation,
                arena_printf(evidence->arena, ", and used %s instead",
                             layout_display(evidence->layout, later->requested)));
    return true;
}

void review_host_fallbacks(Evidence *evidence)
{
    const Survey *survey = evidence->record->survey;
    for (size_t i = 0; i < survey->n_neighbours; i++) {
        const Neighbour *neighbour = survey->neighbours[i];
        const Access *access = access_of(evidence, neighbour);
        if (!access || !*neighbour->host_file)
            continue;
        Finding *finding = rule_report(
            evidence, access, neighbour->name, "used %s instead of %s, which is not an input",
            layout_display(evidence->layout, neighbour->host_file), neighbour->name);
        trace_neighbour(evidence, finding, neighbour);
    }
}

/* A linker takes the archive where there is no shared library. */
static const char *alternative_to(Arena *arena, const char *name)
{
    if (!string_after(name, "lib") || !string_ends_with(name, ".so"))
        return NULL;
    return arena_printf(arena, "%s.a", name_stem(arena, name));
}

static bool is_reported(const Evidence *evidence, const char *name)
{
    static const char *const graver[] = {"undeclared-read", "config-discovery", "missing-input",
                                         "probable-missing-input", "host-fallback"};
    for (size_t i = 0; i < COUNT_OF(graver); i++)
        if (diagnosis_has(evidence->builder, graver[i], name))
            return true;
    return false;
}

static bool was_satisfied(Evidence *evidence, const Observation *observation, const char *name)
{
    const Access *later = name ? found_later(evidence, observation, name) : NULL;
    return later && evidence_declared(evidence, later);
}

bool judge_absent_input(Evidence *evidence, const Observation *observation)
{
    const char *name = path_name(observation->twin->path);
    if (was_satisfied(evidence, observation, name) ||
        was_satisfied(evidence, observation, alternative_to(evidence->arena, name)) ||
        table_find(&evidence_use(evidence)->followed, observation->twin->name) ||
        is_reported(evidence, observation->twin->name) ||
        table_find(&evidence_mentions(evidence)->places, name))
        return true;
    report_miss(evidence, observation, "");
    return true;
}
