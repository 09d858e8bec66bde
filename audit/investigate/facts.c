#include "audit/investigate/facts.h"

#include <time.h>

#include "base/escape.h"
#include "base/path.h"
#include "diagnosis/redact.h"
#include "diagnosis/survey/stamps.h"
#include "proto/action.h"
#include "proto/codec/message.h"

typedef struct {
    const char *shown;
    /* Compared, and never shown. */
    const char *hidden;
    size_t hidden_length;
} Fact;

static Fact *add(Facts *facts, Topic topic, const char *name, const char *shown)
{
    TableEntry *entry = table_insert(facts->arena, &facts->topics[topic], name, NULL);
    if (!entry->value)
        entry->value = ARENA_NEW(facts->arena, Fact);
    Fact *fact = entry->value;
    if (!fact->shown || !string_equal(fact->shown, shown))
        *fact = (Fact){arena_string(facts->arena, shown), "", 0};
    return fact;
}

static void hide(Facts *facts, Fact *fact, const void *bytes, size_t length)
{
    fact->hidden = arena_bytes(facts->arena, length ? bytes : "", length);
    fact->hidden_length = length;
}

static const char *describe_stamp(Arena *arena, int64_t size, uint64_t nanoseconds)
{
    time_t seconds = (time_t)(nanoseconds / 1000000000);
    struct tm parts;
    char date[64] = "";
    if (gmtime_r(&seconds, &parts))
        strftime(date, sizeof(date), "%FT%T", &parts);
    return arena_printf(arena, "%lld bytes, modified %s.%09uZ", (long long)size, date,
                        (unsigned)(nanoseconds % 1000000000));
}

static void add_input(Facts *facts, const Input *input, const char *stamp)
{
    Arena *arena = facts->arena;
    const char *source = input_source(input);
    Strings parts = {0};
    if (source && !string_equal(source, input->path))
        strings_add(arena, &parts, arena_printf(arena, "from %s", source));
    if (input->origin_case == INPUT__ORIGIN_SYMLINK_TARGET)
        strings_add(arena, &parts, arena_printf(arena, "a link to %s", input->symlink_target));
    if (input->origin_case == INPUT__ORIGIN_CONTENT)
        strings_add(arena, &parts, arena_printf(arena, "%zu bytes, inline", input->content.len));
    if (input->directory)
        strings_add(arena, &parts, "a directory");
    if (input->tool)
        strings_add(arena, &parts, "a tool");
    if (stamp && !input->digest)
        strings_add(arena, &parts, stamp);
    Fact *fact =
        add(facts, TOPIC_INPUTS, input->path, strings_join(arena, parts.items, parts.count, ", "));
    if (input->origin_case == INPUT__ORIGIN_CONTENT)
        hide(facts, fact, input->content.data, input->content.len);
    else if (input->digest)
        hide(facts, fact, &input->digest, sizeof(input->digest));
}

static void add_inputs(Facts *facts, const Record *record)
{
    size_t count = record_input_count(record);
    const InputStamps *stamps = record->survey->stamps;
    bool stamped = stamps && stamps->n_sizes == count && stamps->n_mtime_steps == count;
    uint64_t mtime = 0;
    for (size_t i = 0; i < count; i++) {
        mtime += stamped ? (uint64_t)stamps->mtime_steps[i] : 0;
        add_input(facts, record_input(record, i),
                  stamped && stamps->sizes[i] >= 0
                      ? describe_stamp(facts->arena, stamps->sizes[i], mtime)
                      : NULL);
    }
}

static const char *describe_outcome(Arena *arena, const Outcome *outcome)
{
    return arena_printf(arena, "%s with status %d",
                        message_enum_name(arena, &outcome__ending__descriptor, outcome->ending),
                        outcome->exit_code);
}

static const char *describe_command(Arena *arena, const Record *record)
{
    Strings words = redact_arguments(arena, record, record->action->args, record->action->n_args);
    return escape_command(arena, words.items, words.count);
}

static void add_circumstances(Facts *facts, const Record *record)
{
    Arena *arena = facts->arena;
    const Action *action = record->action;
    const char *rows[][2] = {
        {"label", action->label},
        {"mnemonic", action->mnemonic},
        {"workspace", action->workspace},
        {"timeout", arena_printf(arena, "%llu ms", (unsigned long long)action->timeout_millis)},
        {"decision",
         message_enum_name(arena, &ruling__decision__descriptor, record->ruling->decision)},
        {"staged as",
         message_enum_name(arena, &presentation__method__descriptor, record->presentation->method)},
        {"tracer", record->trace->tracer},
        {"outcome", describe_outcome(arena, record->outcome)},
        {"Spinney", record->spinney_version},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        add(facts, TOPIC_RUN, rows[i][0], rows[i][1]);
    const char *command = escape_command(arena, action->args, action->n_args);
    hide(facts, add(facts, TOPIC_RUN, "command", describe_command(arena, record)), command,
         strlen(command));
    for (size_t i = 0; i < action->n_execution_info; i++)
        add(facts, TOPIC_RUN, arena_printf(arena, "tag %s", action->execution_info[i]->key),
            redact_text(arena, record, action->execution_info[i]->value));
    for (size_t i = 0; i < record->ruling->n_matched_rules; i++) {
        const MatchedRule *rule = record->ruling->matched_rules[i];
        add(facts, TOPIC_RUN, arena_printf(arena, "rule %s", rule->pattern),
            arena_printf(arena, "%s:%u", rule->file, rule->line));
    }
    for (size_t i = 0; i < record->trace->n_gaps; i++)
        add(facts, TOPIC_RUN, arena_printf(arena, "gap %s", record->trace->gaps[i]->kind), "");
}

void facts_add_run(Facts *facts, const Record *record, bool show_environment)
{
    const Action *action = record->action;
    add_circumstances(facts, record);
    add_inputs(facts, record);
    for (size_t i = 0; i < record->outcome->n_products; i++) {
        const Product *product = record->outcome->products[i];
        add(facts, TOPIC_OUTPUTS, product->path,
            message_enum_name(facts->arena, &product__type__descriptor, product->type));
    }
    for (size_t i = 0; i < action->n_env; i++) {
        const char *value = action->env[i]->value;
        const char *shown = show_environment ? escape_for_shell(facts->arena, value) : "";
        hide(facts, add(facts, TOPIC_ENVIRONMENT, action->env[i]->key, shown), value,
             strlen(value));
    }
}

void facts_add_name(Facts *facts, const char *label, const char *mnemonic)
{
    SCOPED_ARENA Arena scratch = arena_like(facts->arena);
    add(facts, TOPIC_ACTIONS, arena_printf(&scratch, "%s %s", label, mnemonic), "");
}

void facts_add_action(Facts *facts, const Record *record)
{
    SCOPED_ARENA Arena scratch = arena_like(facts->arena);
    const Action *action = record->action;
    const char *output = action->n_outputs ? action->outputs[0]->path : "";
    const char *words[] = {action->label, action->mnemonic, path_name(output)};
    const char *name = *action->label ? strings_join(&scratch, words, *output ? 3 : 2, " ")
                                      : describe_command(&scratch, record);
    add(facts, TOPIC_ACTIONS, name, describe_outcome(&scratch, record->outcome));
    if (action->fetch) /* Bazel confines no fetch, so its settings say nothing of the build's */
        return;

    add(facts, TOPIC_SETTINGS, arena_printf(&scratch, "tracer %s", record->trace->tracer), "");
    for (size_t i = 0; i < record->confinement->n_settings; i++) {
        const Setting *setting = record->confinement->settings[i];
        /* Some paths are each action's own, and would drown the rest. */
        if (!path_beneath(setting->value, action->output_base))
            add(facts, TOPIC_SETTINGS,
                arena_printf(&scratch, "%s %s (%s: %s)", setting->name, setting->value,
                             setting->layer, setting->source),
                "");
    }
}

void facts_add_findings(Facts *facts, const Diagnosis *diagnosis)
{
    SCOPED_ARENA Arena scratch = arena_like(facts->arena);
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (finding->level == FINDING__LEVEL__NOTE)
            continue;
        add(facts, TOPIC_FINDINGS,
            arena_printf(&scratch, "%s %s%s%s", finding->rule, finding->path,
                         *finding->label ? " in " : "", finding->label),
            message_enum_name(&scratch, &finding__level__descriptor, finding->level));
    }
}

void facts_add_package(Facts *facts, const HostPackage *package)
{
    /* The shards of one audit may have had different versions. */
    const Fact *known = table_get(&facts->topics[TOPIC_PACKAGES], package->name);
    Strings versions = known ? strings_split(facts->arena, known->shown, ',') : (Strings){0};
    strings_add(facts->arena, &versions, package->version);
    strings_sort_unique(&versions);
    add(facts, TOPIC_PACKAGES, package->name,
        strings_join(facts->arena, versions.items, versions.count, ","));
}

static const char *describe_presence(Arena *arena, const char *word, const Fact *fact)
{
    return *fact->shown ? arena_printf(arena, "%s (%s)", word, fact->shown) : word;
}

/* NULL if the fact is the same in both. */
static const char *describe_change(Arena *arena, const Fact *before, const Fact *after)
{
    if (!before)
        return describe_presence(arena, "added", after);
    if (!after)
        return describe_presence(arena, "removed", before);
    if (!string_equal(before->shown, after->shown))
        return arena_printf(arena, "%s -> %s", *before->shown ? before->shown : "(none)",
                            *after->shown ? after->shown : "(none)");
    bool same = before->hidden_length == after->hidden_length &&
                memcmp(before->hidden, after->hidden, before->hidden_length) == 0;
    return same ? NULL : "changed";
}

Strings facts_differences(const Facts *before, const Facts *after, Topic topic)
{
    Arena *arena = before->arena;
    const Table *old = &before->topics[topic], *new = &after->topics[topic];
    Strings names = {0}, lines = {0};
    for (size_t i = 0; i < old->count; i++)
        strings_add(arena, &names, old->entries[i].key);
    for (size_t i = 0; i < new->count; i++)
        strings_add(arena, &names, new->entries[i].key);
    strings_sort_unique(&names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *change = describe_change(arena, table_get(old, name), table_get(new, name));
        if (change)
            strings_add(arena, &lines, arena_printf(arena, "%s: %s", name, change));
    }
    return lines;
}
