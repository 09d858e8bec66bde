#include "diagnosis/rules/evidence.h"

/* The one pass over the trace, with the Survey's lists by path. */
typedef struct {
    Evidence *evidence;
    const Layout *layout;
    Table touched, twins, host_paths;
} Pass;

static bool is_undeclared(const Touched *touched)
{
    return touched && !touched->n_inputs;
}

/* Without a sandbox, runfiles lie in the tree. Bazel makes them, and they hold only inputs. */
static bool is_of_runfiles_tree(const Layout *layout, Location at)
{
    return layout->traits->shares_exec_root && at.zone == ZONE_TREE &&
           (exec_path_within_runfiles(at.name) || exec_path_is_runfiles(at.name) ||
            exec_path_describes_runfiles(at.name));
}

static ObservationKind sort_in_forest(const Access *access)
{
    bool stops_at_link = access->no_follow || access->operation == ACCESS__OPERATION__READLINK;
    bool may_be_link = access->type == ACCESS__TYPE__LINK || access->type == ACCESS__TYPE__UNKNOWN;
    bool link = stops_at_link && may_be_link && !access->error;
    return link || access_listed(access) ? OBSERVED_LINK_SEEN : OBSERVED_NONE;
}

static ObservationKind sort_outside(const Pass *pass, Observation *found)
{
    const Access *access = found->access;
    const char *path = access_path(access);
    /* To Bazel, a link in the tree is a source file like any other, wherever it leads. */
    const Touched *touched =
        *access->resolved ? table_get(&pass->touched, access->requested) : NULL;
    if (!is_undeclared(touched))
        touched = table_get(&pass->touched, path);
    bool beyond_system = found->location.zone == ZONE_HOST && !path_is_of_system(path);
    bool suspect = touched ? is_undeclared(touched) : beyond_system;
    if (!suspect || layout_route(pass->layout, access))
        return OBSERVED_NONE;
    found->touched = touched;
    if (touched && !string_equal(touched_file(touched), path))
        found->location = layout_locate(pass->layout, touched_file(touched));
    return is_of_runfiles_tree(pass->layout, found->location) ? OBSERVED_NONE : OBSERVED_ESCAPE;
}

static ObservationKind sort_access(const Pass *pass, Observation *observation)
{
    const Access *access = observation->access;
    const char *path = access_path(access);
    bool in_forest = observation->location.zone == ZONE_FOREST;
    if (access_missed(access) && pass->twins.count)
        observation->twin = table_get(&pass->twins, layout_target(pass->layout, access) ?: path);
    if (observation->twin)
        return observation->twin->folder ? OBSERVED_FOLDER_MISS : OBSERVED_MISS;
    if (access->operation == ACCESS__OPERATION__CONNECT)
        return OBSERVED_CONNECTION;
    if (access->operation == ACCESS__OPERATION__BIND)
        return OBSERVED_BIND;
    if (access_is_change(access)) {
        observation->touched = table_get(&pass->touched, path);
        return OBSERVED_CHANGE;
    }
    if (access->error == ELOOP && in_forest)
        return OBSERVED_LINK_REFUSED;
    bool found = access_found(access) || layout_tested_mode(pass->layout, access);
    if (!found || !pass->layout->traits->declares_inputs)
        return OBSERVED_NONE;
    return in_forest ? sort_in_forest(access) : sort_outside(pass, observation);
}

static void observe(Evidence *evidence, ObservationKind kind, const Observation *observation)
{
    Observation *kept = ARENA_NEW(evidence->scratch, Observation);
    *kept = *observation;
    LIST_ADD(evidence->scratch, &evidence->observations[kind], kept);
}

static bool uses_source_folder(const Layout *layout, const Access *access)
{
    if (!*access->resolved || !(access_read(access) || access_listed(access)))
        return false;
    const Input *input = layout_entrance(layout, access);
    return input && !input->directory &&
           (access_listed(access) ||
            !string_equal(layout_exec_path(layout, access->requested), input->path));
}

/* The kinds that do not exclude one another. */
static void observe_further(const Pass *pass, Observation *observation)
{
    Evidence *evidence = pass->evidence;
    const Layout *layout = pass->layout;
    const Access *access = observation->access;
    const char *path = access_path(access);
    if (access->error && evidence->failed && layout_exec_path(layout, access->requested))
        observe(evidence, OBSERVED_FOREST_FAILURE, observation);
    if (observation->location.zone == ZONE_FOREST || *path != '/')
        return;
    if (uses_source_folder(layout, access))
        observe(evidence, OBSERVED_SOURCE_FOLDER, observation);
    if (evidence->owners)
        observation->package = inventory_owner(evidence->owners, path);
    if ((observation->package || evidence->options->host) &&
        inventory_counts(layout, &pass->touched, access))
        observe(evidence, OBSERVED_HOST, observation);
    if (!access->error && access->type != ACCESS__TYPE__SPECIAL && layout_is_shared(layout, path))
        observe(evidence, OBSERVED_SHARED, observation);
    if (access->error && !access_found(access) && !access_is_change(access) &&
        (evidence->failed || !layout->traits->declares_inputs))
        observe(evidence, OBSERVED_FAILURE, observation);
    if (observation->location.zone > ZONE_TREE && strstr(path, "/" BAZEL_EXEC_ROOTS "/"))
        observe(evidence, OBSERVED_OTHER_ROOT, observation);
}

const Evidence *evidence_gather(Arena *scratch, const Layout *layout, Programs *programs,
                                const DiagnoseOptions *options)
{
    const Record *record = layout->record;
    const Survey *survey = record->survey;
    Evidence *evidence = ARENA_NEW(scratch, Evidence);
    *evidence = (Evidence){
        .arena = layout->arena,
        .scratch = scratch,
        .record = record,
        .layout = layout,
        .programs = programs,
        .options = options,
        .failed = !record_succeeded(record),
        .owners = survey->owners ? inventory_index(layout->arena, survey->owners) : NULL,
        .indexes = ARENA_NEW(scratch, Table),
    };

    SCOPED_ARENA Arena this_pass = arena_like(scratch);
    Pass pass = {.evidence = evidence, .layout = layout};
    FOR_EACH_OF (const Twin *twin, survey, twins)
        table_put(&this_pass, &pass.twins, twin->path, twin);
    FOR_EACH_OF (const HostPath *host, survey, host_paths)
        table_put(&this_pass, &pass.host_paths, host->path, host);
    FOR_EACH_OF (const Touched *touched, survey, touched) {
        if (*touched->output)
            continue;
        table_put(&this_pass, &pass.touched, touched->path, touched);
        if (touched->n_inputs)
            table_add(scratch, &evidence->declared, touched->path);
    }
    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        const Access *access = record->trace->accesses[i];
        Observation observation = {access, i, layout_locate(layout, access_path(access)),
                                   .host = table_get(&pass.host_paths, access_path(access))};
        observe_further(&pass, &observation);
        ObservationKind kind = sort_access(&pass, &observation);
        if (kind != OBSERVED_NONE)
            observe(evidence, kind, &observation);
    }
    return evidence;
}
