#include "diagnosis/rules/evidence.h"

#include <string.h>

#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"

enum {
    /* The steps of one search or import are this close in the trace, whatever else is running. */
    NEAR = 512
};

static bool is_undeclared(const Touched *touched)
{
    return touched && !touched->n_inputs;
}

/* Bazel makes these for the action, and a sandbox would have held nothing but inputs there. */
static bool is_bazels_own(const Evidence *evidence, const Observation *observation)
{
    const char *name = observation->location.name;
    if (!evidence->layout->unsandboxed || observation->location.zone != ZONE_TREE)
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

static ObservationKind sort_found(Evidence *evidence, Observation *observation)
{
    const Access *access = observation->access;
    Zone zone = observation->location.zone;
    if (zone == ZONE_FOREST)
        return sort_in_forest(access);
    /* To Bazel, a link in the tree is a source file like any other, wherever it leads. */
    const Touched *touched =
        *access->resolved ? table_get(&evidence->touched, access->requested) : NULL;
    if (!is_undeclared(touched))
        touched = table_get(&evidence->touched, access_path(access));
    bool beyond_system = zone == ZONE_HOST && !path_is_of_system(access_path(access));
    bool suspect = touched ? is_undeclared(touched) : beyond_system;
    if (!suspect || layout_route(evidence->layout, access))
        return OBSERVED_NONE;
    observation->touched = touched;
    if (touched)
        observation->location = layout_locate(evidence->layout, touched_file(touched));
    return is_bazels_own(evidence, observation) ? OBSERVED_NONE : OBSERVED_ESCAPE;
}

static ObservationKind sort_miss(Evidence *evidence, const Table *twins, Observation *observation)
{
    const Access *access = observation->access;
    if (!twins->count)
        return OBSERVED_NONE;
    observation->twin =
        table_get(twins, layout_target(evidence->layout, access) ?: access_path(access));
    if (!observation->twin)
        return OBSERVED_NONE;
    return observation->twin->folder ? OBSERVED_FOLDER_MISS : OBSERVED_MISS;
}

static ObservationKind sort_access(Evidence *evidence, const Table *twins, Observation *observation)
{
    const Access *access = observation->access;
    if (access_missed(access))
        return sort_miss(evidence, twins, observation);
    if (access->operation == ACCESS__OPERATION__CONNECT)
        return OBSERVED_CONNECTION;
    if (access_is_change(access)) {
        observation->touched = table_get(&evidence->touched, access_path(access));
        return OBSERVED_CHANGE;
    }
    if (access->error == ELOOP && observation->location.zone == ZONE_FOREST)
        return OBSERVED_LINK_REFUSED;
    bool found = access_found(access) || layout_tested_mode(evidence->layout, access);
    if (!found || record_ran_in_place(evidence->record))
        return OBSERVED_NONE;
    return sort_found(evidence, observation);
}

static void observe(Evidence *evidence, ObservationKind kind, const Observation *observation)
{
    ARENA_PUSH(evidence->arena, evidence->observations[kind].items,
               evidence->observations[kind].count, *observation);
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

static void observe_host_file(Evidence *evidence, Observation observation)
{
    const char *path = access_path(observation.access);
    if (!inventory_counts(evidence->layout, &evidence->touched, observation.access))
        return;
    observation.package = evidence->owners ? inventory_owner(evidence->owners, path) : NULL;
    if (observation.package || evidence->options->host)
        observe(evidence, OBSERVED_HOST, &observation);
}

/* The kinds that do not exclude one another. */
static void observe_further(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const char *path = access_path(access);
    if (observation->location.zone == ZONE_FOREST || *path != '/')
        return;
    if (uses_source_folder(evidence, access))
        observe(evidence, OBSERVED_SOURCE_FOLDER, observation);
    if (evidence->owners || evidence->options->host)
        observe_host_file(evidence, *observation);
    if (!access->error && access->type != ACCESS__TYPE__SPECIAL &&
        layout_is_shared(evidence->layout, path))
        observe(evidence, OBSERVED_SHARED, observation);
    if (access->error && !access_found(access) && !access_is_change(access) &&
        (evidence->failed || record_ran_in_place(evidence->record)))
        observe(evidence, OBSERVED_FAILURE, observation);
    if (observation->location.zone > ZONE_TREE && strstr(path, "/" BAZEL_EXEC_ROOTS "/"))
        observe(evidence, OBSERVED_OTHER_ROOT, observation);
}

/* The survey knows the owners that matter. For a Record of release 1.0, only an inventory does. */
static const HostIndex *owners_of(Arena *arena, const Survey *survey,
                                  const DiagnoseOptions *options)
{
    if (survey->revision == 0)
        return options->host;
    return survey->owners ? inventory_index(arena, survey->owners) : NULL;
}

Evidence evidence_gather(DiagnosisBuilder *builder, const DiagnoseOptions *options)
{
    Arena *arena = builder->arena;
    const Record *record = builder->record;
    const Survey *survey = record->survey;
    Evidence evidence = {
        .builder = builder,
        .arena = arena,
        .record = record,
        .layout = &builder->layout,
        .options = options,
        .failed = !record_succeeded(record),
        .owners = owners_of(arena, survey, options),
    };
    Table twins = {0};
    for (size_t i = 0; i < survey->n_twins; i++)
        table_insert(arena, &twins, survey->twins[i]->path, NULL)->value = survey->twins[i];
    for (size_t i = 0; i < survey->n_host_paths; i++)
        table_insert(arena, &evidence.host_paths, survey->host_paths[i]->path, NULL)->value =
            survey->host_paths[i];
    for (size_t i = 0; i < survey->n_touched; i++)
        if (!*survey->touched[i]->output)
            table_insert(arena, &evidence.touched, survey->touched[i]->path, NULL)->value =
                survey->touched[i];

    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        Observation observation = {.access = record->trace->accesses[i], .index = i};
        observation.location = layout_locate(evidence.layout, access_path(observation.access));
        observe_further(&evidence, &observation);
        ObservationKind kind = sort_access(&evidence, &twins, &observation);
        if (kind != OBSERVED_NONE)
            observe(&evidence, kind, &observation);
    }
    return evidence;
}

static Occurrences look_up(Evidence *evidence, Table **index, bool by_name, const char *key)
{
    Arena *arena = evidence->arena;
    const Trace *trace = evidence->record->trace;
    if (!*index) {
        *index = ARENA_NEW(arena, Table);
        for (size_t i = 0; i < trace->n_accesses; i++) {
            const Access *access = trace->accesses[i];
            if (by_name && !access_found(access))
                continue;
            TableEntry *entry = table_insert(
                arena, *index, by_name ? path_name(access->requested) : access_path(access), NULL);
            Occurrences *list = entry->value = entry->value ?: ARENA_NEW(arena, Occurrences);
            ARENA_PUSH(arena, list->items, list->count, i);
        }
    }
    const Occurrences *list = table_get(*index, key);
    return list ? *list : (Occurrences){0};
}

Occurrences evidence_at(Evidence *evidence, const char *path)
{
    return look_up(evidence, &evidence->by_path, false, path);
}

Occurrences evidence_found(Evidence *evidence, const char *name)
{
    return look_up(evidence, &evidence->by_name, true, name);
}

size_t occurrences_after(Occurrences list, size_t index)
{
    size_t low = 0, high = list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list.items[middle] <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Access *evidence_found_later(Evidence *evidence, const Observation *observation,
                                   const char *end)
{
    Occurrences same_name = evidence_found(evidence, path_name(end));
    for (size_t i = occurrences_after(same_name, observation->index); i < same_name.count; i++) {
        const Access *later = evidence_access(evidence, same_name.items[i]);
        if (later->type != ACCESS__TYPE__FOLDER && path_ends_with(later->requested, end))
            return later;
    }
    return NULL;
}

TableEntry *evidence_of_process(Evidence *evidence, Table *table, const Access *access)
{
    int64_t image = programs_image(evidence->record->trace, access->process);
    return table_insert_bytes(evidence->arena, table, &image, sizeof(image), NULL);
}

bool evidence_declared(Evidence *evidence, const Access *access)
{
    const Touched *touched = table_get(&evidence->touched, access_path(access));
    if ((touched && touched->n_inputs) || layout_route(evidence->layout, access))
        return true;
    const char *exec_path = layout_target(evidence->layout, access);
    return exec_path && layout_input_over(evidence->layout, exec_path);
}

const Access *evidence_step(const Evidence *evidence, const Observation *observation, size_t *index,
                            int step)
{
    const Trace *trace = evidence->record->trace;
    for (*index += step; *index < trace->n_accesses; *index += step) {
        if (*index + NEAR < observation->index || *index > observation->index + NEAR)
            break;
        if (trace->accesses[*index]->process == observation->access->process)
            return trace->accesses[*index];
    }
    return NULL;
}

Mentions *evidence_mentions(Evidence *evidence)
{
    if (!evidence->mentions) {
        evidence->mentions = ARENA_NEW(evidence->arena, Mentions);
        *evidence->mentions = mentions_of(evidence->arena, evidence->record);
    }
    return evidence->mentions;
}

const InputUse *evidence_use(Evidence *evidence)
{
    if (!evidence->use) {
        evidence->use = ARENA_NEW(evidence->arena, InputUse);
        *evidence->use = use_of(evidence->layout);
    }
    return evidence->use;
}
