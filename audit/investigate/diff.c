#include "audit/investigate/diff.h"

#include <sys/stat.h>

#include "audit/investigate/action_diff.h"
#include "audit/why/changes.h"
#include "base/escape.h"
#include "base/path.h"
#include "bazel/log/exec_log.h"
#include "diagnosis/diagnose.h"
#include "proto/store/migration.h"
#include "proto/store/record_file.h"
#include "proto/store/record_folder.h"
#include "spawn/policy/describe.h"

typedef struct {
    const char *path;
    Facts facts;
    ComparedActions actions;  /* if it is a folder */
    const Record *record;     /* unless it is a folder */
    bool versions_are_todays; /* this machine was asked for the host's packages */
    bool is_log;
    ObservedInputs observed;
} Side;

static void add_index(Side *side, const AuditIndex *index)
{
    Arena *arena = side->facts.arena;
    compared_actions_add_index(&side->actions, index);
    FOR_EACH_OF (const ObservedFile *file, index, observed) {
        ObservedInput *input = observed_input_new(arena, OBSERVED_INPUT__PLACE__HOST,
                                                  (ObservedInput__Aspect)file->aspect, file->path);
        input->state = file->state;
        LIST_ADD(arena, &side->observed, input);
    }
}

/* An audit stores the host's packages. For other Records, this machine is asked. */
static HostInventory *take_inventory(Side *side, const RecordSource *source, Error *error)
{
    Arena *arena = side->facts.arena;
    HostFiles files = {0};
    FOR_EACH_IN (const RecordEntry *entry, source->entries, source->count) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        const Record *record = record_read(&scratch, entry->path, error);
        if (!record)
            return NULL;
        inventory_note(arena, &files, record);
    }
    side->versions_are_todays = true;
    return inventory_take(arena, &files);
}

static int read_source(Side *side, const RecordSource *source, const DiffRequest *request,
                       Error *error)
{
    Facts *facts = &side->facts;
    const char *folder = source->folder ?: path_parent(facts->arena, side->path);
    AuditIndex *index = NULL;
    if (record_folder_read_index(facts->arena, *folder ? folder : ".", &index, error) < 0)
        return -1;
    if (index && source->folder)
        add_index(side, index);
    HostInventory *inventory =
        (index ? index->inventory : NULL) ?: take_inventory(side, source, error);
    if (!inventory)
        return -1;
    for (size_t i = 0; source->folder && i < inventory->n_packages; i++)
        facts_add_package(facts, inventory->packages[i]);

    DiagnoseOptions how = {.rules = request->rules,
                           .host = inventory_index(facts->arena, inventory)};
    FOR_EACH_IN (const RecordEntry *entry, source->entries, source->count) {
        SCOPED_ARENA Arena scratch = arena_like(facts->arena);
        Record *record = record_read(source->folder ? &scratch : facts->arena, entry->path, error);
        if (!record)
            return -1;
        record_migrate_owners(record, inventory);
        facts_add_findings(facts, diagnose(&scratch, record, &how));
        if (source->folder) {
            facts_add_action(facts, record);
            compared_actions_add_record(&side->actions, record, how.host);
        } else {
            side->record = record;
            facts_add_run(facts, record, request->show_env);
            fact_put_packages_used(facts->arena, &facts->topics[TOPIC_PACKAGES], record, how.host);
        }
    }
    return 0;
}

static int read_log(Side *side, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(side->facts.arena);
    SCOPED(exec_log_close) ExecLog *log = exec_log_open(&scratch, side->path, error);
    if (!log)
        return -1;
    side->is_log = true;
    int more;
    for (const LoggedSpawn *spawn; (more = exec_log_next(log, &spawn, error)) > 0;) {
        if (exec_log_expand(log, error) < 0)
            return -1;
        compared_actions_add_spawn(&side->actions, spawn);
        const char *name = arena_printf(&scratch, "%s %s", spawn->target_label, spawn->mnemonic);
        fact_put(side->facts.arena, &side->facts.topics[TOPIC_ACTIONS], name,
                 (FactValue){.shown = ""});
    }
    return more;
}

static bool is_log(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           !string_ends_with(path, RECORD_SUFFIX) && !frame_peek(path, &(FrameHeader){0});
}

static int read_side(Side *side, const DiffRequest *request, Error *error)
{
    if (is_log(side->path))
        return read_log(side, error);
    RecordSources sources = {0};
    if (record_sources_add(side->facts.arena, &sources, side->path, error) < 0)
        return -1;
    size_t count = 0;
    FOR_EACH (const RecordSource *source, sources) {
        count += source->count;
        if (read_source(side, source, request, error) < 0)
            return -1;
    }
    return count ? 0 : error_set(error, ENOENT, "%s holds no records", side->path);
}

static Strings observed_differences(Arena *arena, const Side *before, const Side *after)
{
    Changes changes = CHANGES__INIT;
    changes_in_observed(arena, &before->observed, &after->observed, &changes);
    Strings lines = {0};
    FOR_EACH_OF (const Change *change, &changes, changes)
        strings_add(arena, &lines, change_in_words(arena, change));
    strings_sort_unique(&lines);
    return lines;
}

/* Returns whether there is any line. */
static bool write_topics(Text *out, const Strings lines[TOPIC_COUNT])
{
    static const char *const titles[TOPIC_COUNT] = {
        [TOPIC_FIRST_ACTIONS] = "First actions that differ",
        [TOPIC_RUN] = "Run",
        [TOPIC_SETTINGS] = "Settings",
        [TOPIC_ACTIONS] = "Actions",
        [TOPIC_INPUTS] = "Inputs",
        [TOPIC_OBSERVED] = "Observed inputs",
        [TOPIC_OUTPUTS] = "Outputs",
        [TOPIC_ENVIRONMENT] = "Environment",
        [TOPIC_PACKAGES] = "Host packages",
        [TOPIC_FINDINGS] = "Findings",
    };
    size_t start = out->length;
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++) {
        if (lines[topic].count > 0)
            text_printf(out, "%s\n", titles[topic]);
        FOR_EACH (const char *line, lines[topic])
            text_printf(out, "  %s\n", escape_for_display(out->arena, line));
    }
    return out->length > start;
}

int diff_describe(const DiffRequest *request, Text *out, Error *error)
{
    Arena *arena = out->arena;
    ComparedActions actions = {.arena = arena, .show_values = request->show_env};
    Side before = {.path = request->before, .facts = {.arena = arena}, .actions = actions};
    Side after = {.path = request->after, .facts = {.arena = arena}, .actions = actions};
    if (read_side(&before, request, error) < 0 || read_side(&after, request, error) < 0)
        return -1;
    if (!before.record != !after.record || before.is_log != after.is_log)
        return error_set(error, EINVAL,
                         "%s cannot be compared with %s: both must be Records, folders or logs",
                         before.path, after.path);

    Strings lines[TOPIC_COUNT];
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
        lines[topic] = facts_differences(&before.facts, &after.facts, topic);
    lines[TOPIC_OBSERVED] = observed_differences(arena, &before, &after);
    bool compared_outputs = true;
    if (before.record)
        lines[TOPIC_SETTINGS] =
            policy_differences(arena, before.record->confinement, after.record->confinement);
    else
        compared_outputs = compared_actions_differ(&before.actions, &after.actions, lines);

    bool differ = write_topics(out, lines);
    /* Only the strategy knows the digests of inputs. */
    bool lacks_digests = before.actions.lacks_input_digests || after.actions.lacks_input_digests;
    if (!differ)
        text_add(out, lacks_digests ? "No differences in what could be compared.\n"
                                    : "No differences.\n");
    if (before.versions_are_todays || after.versions_are_todays)
        text_add(out, "Only an audit stores package versions; this machine's were assumed.\n");
    if (!compared_outputs)
        text_add(out, "Outputs were not compared: only an audit stores their digests.\n");
    if (lacks_digests)
        text_add(out, "The contents of some inputs were not compared: no digest was stored.\n");
    return differ;
}
