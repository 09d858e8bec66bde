#include "diagnosis/rules/evidence.h"

/* The Survey's lists by path, which only the one pass over the trace needs. */
typedef struct {
    Table touched, twins;
} SurveyIndex;

static bool is_undeclared(const Touched *touched)
{
    return touched && !touched->n_inputs;
}

/* Without a sandbox, runfiles lie in the tree. Bazel makes them, and they hold only inputs. */
static bool is_of_runfiles_tree(const Evidence *evidence, const Observation *observation)
{
    const char *name = observation->location.name;
    if (!evidence->layout->traits->shares_exec_root || observation->location.zone != ZONE_TREE)
        return false;
    return exec_path_within_runfiles(name) || exec_path_is_runfiles(name) ||
           exec_path_describes_runfiles(name);
}

static ObservationKind sort_in_forest(const Access *access)
{
    bool stops_at_link = access->no_follow || access->operation == ACCESS__OPERATION__READLINK;
    bool may_be_link = access->type == ACCESS__TYPE__LINK || access->type == ACCESS__TYPE__UNKNOWN;
    bool link = stops_at_link && may_be_link && !access->error;
    return link || access_listed(access) ? OBSERVED_LINK_SEEN : OBSERVED_NONE;
}

static ObservationKind sort_found(const Evidence *evidence, const SurveyIndex *survey,
                                  Observation *observation)
{
    const Access *access = observation->access;
    Zone zone = observation->location.zone;
    if (zone == ZONE_FOREST)
        return sort_in_forest(access);
    /* To Bazel, a link in the tree is a source file like any other, wherever it leads. */
    const Touched *touched =
        *access->resolved ? table_get(&survey->touched, access->requested) : NULL;
    if (!is_undeclared(touched))
        touched = table_get(&survey->touched, access_path(access));
    bool beyond_system = zone == ZONE_HOST && !path_is_of_system(access_path(access));
    bool suspect = touched ? is_undeclared(touched) : beyond_system;
    if (!suspect || layout_route(evidence->layout, access))
        return OBSERVED_NONE;
    observation->touched = touched;
    if (touched && !string_equal(touched_file(touched), access_path(access)))
        observation->location = layout_locate(evidence->layout, touched_file(touched));
    return is_of_runfiles_tree(evidence, observation) ? OBSERVED_NONE : OBSERVED_ESCAPE;
}

static ObservationKind sort_miss(const Evidence *evidence, const SurveyIndex *survey,
                                 Observation *observation)
{
    const Access *access = observation->access;
    if (!survey->twins.count)
        return OBSERVED_NONE;
    observation->twin =
        table_get(&survey->twins, layout_target(evidence->layout, access) ?: access_path(access));
    if (!observation->twin)
        return OBSERVED_NONE;
    return observation->twin->folder ? OBSERVED_FOLDER_MISS : OBSERVED_MISS;
}

static ObservationKind sort_access(const Evidence *evidence, const SurveyIndex *survey,
                                   Observation *observation)
{
    const Access *access = observation->access;
    if (access_missed(access))
        return sort_miss(evidence, survey, observation);
    if (access->operation == ACCESS__OPERATION__CONNECT)
        return OBSERVED_CONNECTION;
    if (access_is_change(access)) {
        observation->touched = table_get(&survey->touched, access_path(access));
        return OBSERVED_CHANGE;
    }
    if (access->error == ELOOP && observation->location.zone == ZONE_FOREST)
        return OBSERVED_LINK_REFUSED;
    bool found = access_found(access) || layout_tested_mode(evidence->layout, access);
    if (!found || !record_declares_inputs(evidence->record))
        return OBSERVED_NONE;
    return sort_found(evidence, survey, observation);
}

static void observe(Evidence *evidence, ObservationKind kind, const Observation *observation)
{
    Observation *kept = ARENA_NEW(evidence->scratch, Observation);
    *kept = *observation;
    Observations *list = &evidence->observations[kind];
    LIST_ADD(evidence->scratch, list, kept);
}

static bool uses_source_folder(const Evidence *evidence, const Access *access)
{
    if (!*access->resolved || !(access_read(access) || access_listed(access)))
        return false;
    const Input *input = layout_entrance(evidence->layout, access);
    return input && !input->directory &&
           (access_listed(access) ||
            !string_equal(layout_exec_path(evidence->layout, access->requested), input->path));
}

static void observe_host_file(Evidence *evidence, const SurveyIndex *survey,
                              Observation observation)
{
    const char *path = access_path(observation.access);
    if (!inventory_counts(evidence->layout, &survey->touched, observation.access))
        return;
    observation.package = evidence->owners ? inventory_owner(evidence->owners, path) : NULL;
    if (observation.package || evidence->options->host)
        observe(evidence, OBSERVED_HOST, &observation);
}

/* The kinds that do not exclude one another. */
static void observe_further(Evidence *evidence, const SurveyIndex *survey,
                            const Observation *observation)
{
    const Access *access = observation->access;
    const char *path = access_path(access);
    if (access->error && evidence->failed && layout_exec_path(evidence->layout, access->requested))
        observe(evidence, OBSERVED_FOREST_FAILURE, observation);
    if (observation->location.zone == ZONE_FOREST || *path != '/')
        return;
    if (uses_source_folder(evidence, access))
        observe(evidence, OBSERVED_SOURCE_FOLDER, observation);
    if (evidence->owners || evidence->options->host)
        observe_host_file(evidence, survey, *observation);
    if (!access->error && access->type != ACCESS__TYPE__SPECIAL &&
        layout_is_shared(evidence->layout, path))
        observe(evidence, OBSERVED_SHARED, observation);
    if (access->error && !access_found(access) && !access_is_change(access) &&
        (evidence->failed || !record_declares_inputs(evidence->record)))
        observe(evidence, OBSERVED_FAILURE, observation);
    if (observation->location.zone > ZONE_TREE && strstr(path, "/" BAZEL_EXEC_ROOTS "/"))
        observe(evidence, OBSERVED_OTHER_ROOT, observation);
}

/* A survey has the owners that matter, unless it never looked. Then the inventory stands in. */
static const HostIndex *owners_of(Arena *arena, const Survey *survey,
                                  const DiagnoseOptions *options)
{
    if (!survey->revision)
        return options->host;
    return survey->owners ? inventory_index(arena, survey->owners) : NULL;
}

static SurveyIndex index_survey(Arena *scratch, Evidence *evidence)
{
    const Survey *survey = evidence->record->survey;
    SurveyIndex index = {0};
    FOR_EACH_OF (const Twin *twin, survey, twins)
        table_put(scratch, &index.twins, twin->path, twin);
    FOR_EACH_OF (const HostPath *path, survey, host_paths)
        table_put(evidence->arena, &evidence->host_paths, path->path, path);
    FOR_EACH_OF (Touched *touched, survey, touched) {
        if (*touched->output)
            continue;
        table_put(scratch, &index.touched, touched->path, touched);
        if (touched->n_inputs)
            table_add(evidence->arena, &evidence->declared, touched->path);
    }
    return index;
}

const Evidence *evidence_gather(Arena *scratch, const Layout *layout, Programs *programs,
                                const DiagnoseOptions *options)
{
    Arena *arena = layout->arena;
    const Record *record = layout->record;
    Evidence *evidence = ARENA_NEW(scratch, Evidence);
    *evidence = (Evidence){
        .arena = arena,
        .scratch = scratch,
        .record = record,
        .layout = layout,
        .programs = programs,
        .options = options,
        .failed = !record_succeeded(record),
        .owners = owners_of(arena, record->survey, options),
        .indexes = ARENA_NEW(arena, Table),
    };
    SCOPED_ARENA Arena this_pass = arena_like(arena);
    SurveyIndex survey = index_survey(&this_pass, evidence);
    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        Observation observation = {.access = record->trace->accesses[i], .index = i};
        observation.location = layout_locate(layout, access_path(observation.access));
        observe_further(evidence, &survey, &observation);
        ObservationKind kind = sort_access(evidence, &survey, &observation);
        if (kind != OBSERVED_NONE)
            observe(evidence, kind, &observation);
    }
    return evidence;
}
