#include "base/escape.h"
#include "base/path.h"
#include "diagnosis/diagnose.h"
#include "proto/record_file.h"
#include "proto/record_folder.h"
#include "spawn/policy/describe.h"
#include "tools/cli/console.h"
#include "tools/cli/diff/facts.h"
#include "tools/cli/policy_flags.h"

typedef struct {
    const char *policy;
    bool show_env;
    bool exit_code;
} DiffOptions;

static const Flag diff_flags[] = {
    {"--show-env", FLAG_SWITCH, offsetof(DiffOptions, show_env), NULL,
     "Show the values of environment variables"},
    {"--exit-code", FLAG_SWITCH, offsetof(DiffOptions, exit_code), NULL,
     "Exit with 1 if anything differs"},
    {"--policy", FLAG_STRING, offsetof(DiffOptions, policy), "FILE",
     "Load this policy file after the usual ones"},
    {0},
};

typedef struct {
    const char *path;
    Facts facts;
    const Record *record; /* unless it is a folder */
    bool versions_are_todays;
} Side;

/* An audit stores the host's packages with its records. Otherwise this machine has to be asked. */
static int find_inventory(Side *side, const char *folder, const RecordSource *source,
                          HostInventory **out, Error *error)
{
    Arena *arena = side->facts.arena;
    AuditIndex *index = NULL;
    if (record_folder_read_index(arena, folder, &index, error) < 0)
        return -1;
    if (index && (*out = index->inventory))
        return 0;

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

static int read_source(Side *side, const RecordSource *source, const DiffOptions *options,
                       const Rules *rules, Error *error)
{
    Facts *facts = &side->facts;
    const char *folder = source->folder ?: path_parent(facts->arena, side->path);
    HostInventory *inventory = NULL;
    if (find_inventory(side, *folder ? folder : ".", source, &inventory, error) < 0)
        return -1;
    for (size_t i = 0; source->folder && i < inventory->n_packages; i++)
        facts_add_package(facts, inventory->packages[i]);

    DiagnoseOptions how = {.rules = rules, .host = inventory_index(facts->arena, inventory)};
    for (size_t i = 0; i < source->count; i++) {
        SCOPED_ARENA Arena scratch = arena_like(facts->arena);
        const Record *record =
            record_read(source->folder ? &scratch : facts->arena, source->entries[i].path, error);
        if (!record)
            return -1;
        facts_add_findings(facts, diagnose(&scratch, record, &how));
        if (source->folder) {
            facts_add_action(facts, record);
        } else {
            side->record = record;
            facts_add_run(facts, record, options->show_env);
            add_packages_used(facts, how.host, record);
        }
    }
    return 0;
}

static int read_side(Side *side, const DiffOptions *options, const Rules *rules, Error *error)
{
    RecordSources sources = {0};
    if (record_sources_add(side->facts.arena, &sources, side->path, error) < 0)
        return -1;
    size_t count = 0;
    for (size_t i = 0; i < sources.count; i++) {
        count += sources.items[i].count;
        if (read_source(side, &sources.items[i], options, rules, error) < 0)
            return -1;
    }
    return count ? 0 : error_set(error, ENOENT, "%s holds no records", side->path);
}

static void write_differences(Text *out, const Side *a, const Side *b)
{
    static const char *const titles[TOPIC_COUNT] = {
        [TOPIC_RUN] = "Run",
        [TOPIC_SETTINGS] = "Settings",
        [TOPIC_ACTIONS] = "Actions",
        [TOPIC_INPUTS] = "Inputs",
        [TOPIC_OUTPUTS] = "Outputs",
        [TOPIC_ENVIRONMENT] = "Environment",
        [TOPIC_PACKAGES] = "Host packages",
        [TOPIC_FINDINGS] = "Findings",
    };
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++) {
        Strings lines =
            topic == TOPIC_SETTINGS && a->record && b->record
                ? policy_differences(out->arena, a->record->confinement, b->record->confinement)
                : facts_differences(&a->facts, &b->facts, topic);
        if (lines.count > 0)
            text_printf(out, "%s\n", titles[topic]);
        for (size_t i = 0; i < lines.count; i++)
            text_printf(out, "  %s\n", escape_for_display(out->arena, lines.items[i]));
    }
}

static int diff(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    const DiffOptions *options = invocation->options;
    if (invocation->operands.count != 2 || invocation->trailing.count > 0)
        return command_misused(invocation, error, "diff takes two Records, or two folders of them");
    Rules *rules;
    Side a = {.path = invocation->operands.items[0], .facts = {.arena = arena}};
    Side b = {.path = invocation->operands.items[1], .facts = {.arena = arena}};
    if (policy_load_rules(arena, options->policy, NULL, &rules, error) < 0 ||
        read_side(&a, options, rules, error) < 0 || read_side(&b, options, rules, error) < 0)
        return -1;
    if (!a.record != !b.record)
        return command_misused(invocation, error, "a Record cannot be compared with a folder");

    Text text = text_new(arena);
    write_differences(&text, &a, &b);
    bool differ = text.length > 0;
    if (!differ)
        text_add(&text, "No differences.\n");
    if (a.versions_are_todays || b.versions_are_todays)
        text_add(&text, "Only an audit stores package versions; this machine's were assumed.\n");
    if (console_print(&text, error) < 0)
        return -1;
    return differ && options->exit_code ? STATUS_FINDINGS : 0;
}

const Command diff_command = {
    .name = "diff",
    .synopsis = "A B",
    .summary = "Show what changed between two runs, or two audits",
    .description =
        "For two Records: the command, settings and their sources, inputs, outputs,\n"
        "environment, host packages and findings. For two folders of records: settings,\n"
        "actions, host packages and findings.",
    .example = "spinney diff monday.record tuesday.record\n"
               "spinney diff audit-from-ci audit-from-laptop",
    .groups = {{diff_flags, 0}},
    .options_size = sizeof(DiffOptions),
    .failure_status = STATUS_TROUBLE,
    .main = diff,
};
