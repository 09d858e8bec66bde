#include "audit/investigate/diff.h"

#include "audit/investigate/action_diff.h"
#include "base/path.h"
#include "diagnosis/diagnose.h"
#include "proto/store/record_file.h"
#include "proto/store/record_folder.h"
#include "spawn/policy/describe.h"

typedef struct {
    const char *path;
    Facts facts;
    ComparedActions actions; /* if it is a folder */
    const Record *record;    /* unless it is a folder */
    bool versions_are_todays;
} Side;

/* Also finds the host's packages: an audit stores them, and otherwise this machine is asked. */
static int read_index(Side *side, const char *folder, const RecordSource *source,
                      HostInventory **out, Error *error)
{
    Arena *arena = side->facts.arena;
    AuditIndex *index = NULL;
    if (record_folder_read_index(arena, folder, &index, error) < 0)
        return -1;
    if (index && source->folder)
        compared_actions_add_index(&side->actions, index);
    if (index && index->inventory) {
        *out = index->inventory;
        return 0;
    }

    HostFiles files = {0};
    for (size_t i = 0; i < source->count; i++) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        const Record *record = record_read(&scratch, source->entries[i].path, error);
        if (!record)
            return -1;
        inventory_note(arena, &files, record);
    }
    side->versions_are_todays = true;
    *out = inventory_take(arena, &files);
    return 0;
}

static void add_packages_used(Facts *facts, const HostIndex *host, const Record *record)
{
    HostFiles files = {0};
    inventory_note(facts->arena, &files, record);
    for (size_t i = 0; i < files.programs.count; i++) {
        const HostPackage *package = inventory_owner(host, files.programs.entries[i].key);
        if (package)
            facts_add_package(facts, package);
    }
}

static int read_source(Side *side, const RecordSource *source, const DiffRequest *request,
                       Error *error)
{
    Facts *facts = &side->facts;
    const char *folder = source->folder ?: path_parent(facts->arena, side->path);
    HostInventory *inventory = NULL;
    if (read_index(side, *folder ? folder : ".", source, &inventory, error) < 0)
        return -1;
    for (size_t i = 0; source->folder && i < inventory->n_packages; i++)
        facts_add_package(facts, inventory->packages[i]);

    DiagnoseOptions how = {.rules = request->rules,
                           .host = inventory_index(facts->arena, inventory)};
    for (size_t i = 0; i < source->count; i++) {
        SCOPED_ARENA Arena scratch = arena_like(facts->arena);
        const Record *record =
            record_read(source->folder ? &scratch : facts->arena, source->entries[i].path, error);
        if (!record)
            return -1;
        facts_add_findings(facts, diagnose(&scratch, record, &how));
        if (source->folder) {
            facts_add_action(facts, record);
            compared_actions_add_record(&side->actions, record, source->entries[i].path, how.host);
        } else {
            side->record = record;
            facts_add_run(facts, record, request->show_env);
            add_packages_used(facts, how.host, record);
        }
    }
    return 0;
}

static int read_side(Side *side, const DiffRequest *request, Error *error)
{
    RecordSources sources = {0};
    if (record_sources_add(side->facts.arena, &sources, side->path, error) < 0)
        return -1;
    size_t count = 0;
    for (size_t i = 0; i < sources.count; i++) {
        count += sources.items[i].count;
        if (read_source(side, &sources.items[i], request, error) < 0)
            return -1;
    }
    return count ? 0 : error_set(error, ENOENT, "%s holds no records", side->path);
}

int diff_take(Arena *arena, const DiffRequest *request, Differences *out, Error *error)
{
    Side before = {.path = request->before, .facts.arena = arena, .actions.arena = arena};
    Side after = {.path = request->after, .facts.arena = arena, .actions.arena = arena};
    if (read_side(&before, request, error) < 0 || read_side(&after, request, error) < 0)
        return -1;
    if (!before.record != !after.record)
        return error_set(error, EINVAL,
                         "a Record cannot be compared with a folder; see `spinney diff --help`");

    *out = (Differences){.versions_are_todays =
                             before.versions_are_todays || after.versions_are_todays};
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
        out->lines[topic] = facts_differences(&before.facts, &after.facts, topic);
    if (before.record) {
        out->lines[TOPIC_SETTINGS] =
            policy_differences(arena, before.record->confinement, after.record->confinement);
        return 0;
    }
    ActionDifferences actions =
        compared_actions_differ(&before.actions, &after.actions, request->show_env);
    out->lines[TOPIC_FIRST_ACTIONS] = actions.first_actions;
    out->lines[TOPIC_ENVIRONMENT] = actions.variables;
    out->outputs_not_compared = actions.lacks_digests;
    return 0;
}
