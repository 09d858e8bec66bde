#include "audit/investigate/facts.h"

#include <xxhash.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/path.h"
#include "diagnosis/redact.h"
#include "diagnosis/survey/stamps.h"
#include "proto/action.h"
#include "proto/codec/message.h"

void fact_put(Arena *arena, Table *facts, const char *name, FactValue fact)
{
    FactValue *kept = table_obtain(arena, facts, name, sizeof(FactValue));
    if (!kept->shown || !string_equal(kept->shown, fact.shown))
        kept->shown = arena_string(arena, fact.shown);
    kept->hidden = fact.hidden;
}

void fact_put_variable(Arena *arena, Table *facts, const char *name, const char *value, bool show)
{
    fact_put(arena, facts, name,
             (FactValue){show ? escape_for_shell(arena, value) : "", string_hash(0, value)});
}

void fact_put_packages_used(Arena *arena, Table *facts, const Record *record, const HostIndex *host)
{
    HostFiles files = {0};
    inventory_note(arena, &files, record);
    FOR_EACH_ENTRY (entry, &files.programs) {
        const HostPackage *package = inventory_owner(host, entry->key);
        if (package)
            fact_put(arena, facts, package->name, (FactValue){.shown = package->version});
    }
}

static void add(Facts *facts, Topic topic, const char *name, const char *shown)
{
    fact_put(facts->arena, &facts->topics[topic], name, (FactValue){.shown = shown});
}

static const char *describe_stamp(Arena *arena, int64_t size, uint64_t nanoseconds)
{
    return arena_printf(arena, "%lld bytes, modified %s.%09uZ", (long long)size,
                        clock_format(arena, (time_t)(nanoseconds / 1000000000), 'T'),
                        (unsigned)(nanoseconds % 1000000000));
}

static void add_input(Facts *facts, const Input *input, const char *stamp)
{
    Arena *arena = facts->arena;
    const char *source = input_source(input);
    Strings parts = {0};
    if (source && !string_equal(source, input->path))
        strings_addf(arena, &parts, "from %s", source);
    if (input->origin_case == INPUT__ORIGIN_SYMLINK_TARGET)
        strings_addf(arena, &parts, "a link to %s", input->symlink_target);
    if (input->origin_case == INPUT__ORIGIN_CONTENT)
        strings_addf(arena, &parts, "%zu bytes, inline", input->content.len);
    if (input->directory)
        strings_add(arena, &parts, "a directory");
    if (input->tool)
        strings_add(arena, &parts, "a tool");
    if (stamp && !input->digest)
        strings_add(arena, &parts, stamp);
    FactValue fact = {strings_join(arena, parts, ", "), input->digest};
    if (input->origin_case == INPUT__ORIGIN_CONTENT)
        fact.hidden = XXH3_64bits(input->content.data, input->content.len);
    fact_put(arena, &facts->topics[TOPIC_INPUTS], input->path, fact);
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
    return escape_command(arena, words);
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
    const char *command = escape_command(arena, STRINGS_OF(action, args));
    fact_put(arena, &facts->topics[TOPIC_RUN], "command",
             (FactValue){describe_command(arena, record), string_hash(0, command)});
    FOR_EACH_OF (const Action__ExecutionInfoEntry *tag, action, execution_info)
        add(facts, TOPIC_RUN, arena_printf(arena, "tag %s", tag->key),
            redact_text(arena, record, tag->value));
    FOR_EACH_OF (const MatchedRule *rule, record->ruling, matched_rules)
        add(facts, TOPIC_RUN, arena_printf(arena, "rule %s", rule->pattern),
            arena_printf(arena, "%s:%u", rule->file, rule->line));
    FOR_EACH_OF (const Gap *gap, record->trace, gaps)
        add(facts, TOPIC_RUN, arena_printf(arena, "gap %s", gap->kind), "");
}

void facts_add_run(Facts *facts, const Record *record, bool show_environment)
{
    add_circumstances(facts, record);
    add_inputs(facts, record);
    FOR_EACH_OF (const Product *product, record->outcome, products)
        add(facts, TOPIC_OUTPUTS, product->path,
            message_enum_name(facts->arena, &product__type__descriptor, product->type));
    FOR_EACH_OF (const Action__EnvEntry *variable, record->action, env)
        fact_put_variable(facts->arena, &facts->topics[TOPIC_ENVIRONMENT], variable->key,
                          variable->value, show_environment);
}

void facts_add_action(Facts *facts, const Record *record)
{
    SCOPED_ARENA Arena scratch = arena_like(facts->arena);
    const Action *action = record->action;
    const char *output = action->n_outputs ? action->outputs[0]->path : "";
    const char *words[] = {action->label, action->mnemonic, path_name(output)};
    const char *name = *action->label
                           ? strings_join(&scratch, (Strings){words, *output ? 3 : 2}, " ")
                           : describe_command(&scratch, record);
    add(facts, TOPIC_ACTIONS, name, describe_outcome(&scratch, record->outcome));
    if (action->fetch) /* Bazel confines no fetch, so its settings say nothing of the build's */
        return;

    add(facts, TOPIC_SETTINGS, arena_printf(&scratch, "tracer %s", record->trace->tracer), "");
    FOR_EACH_OF (const Setting *setting, record->confinement, settings) {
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
    FOR_EACH_OF (const Finding *finding, diagnosis, findings) {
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
    const FactValue *known = table_get(&facts->topics[TOPIC_PACKAGES], package->name);
    Strings versions = known ? strings_split(facts->arena, known->shown, ',') : (Strings){0};
    strings_add(facts->arena, &versions, package->version);
    strings_sort_unique(&versions);
    add(facts, TOPIC_PACKAGES, package->name, strings_join(facts->arena, versions, ","));
}

static bool values_differ(const void *a, const void *b)
{
    const FactValue *old = a, *new = b;
    return old->hidden != new->hidden || !string_equal(old->shown, new->shown);
}

Strings facts_differing(Arena *arena, const Table *before, const Table *after)
{
    Strings names =
        before && after ? table_differences(arena, before, after, values_differ) : (Strings){0};
    strings_sort_unique(&names);
    return names;
}

const char *fact_change_in_words(Arena *arena, const Table *before, const Table *after,
                                 const char *name)
{
    const FactValue *old = table_get(before, name), *new = table_get(after, name);
    if (!old || !new) {
        const char *shown = (old ?: new)->shown, *verb = old ? "removed" : "added";
        return *shown ? arena_printf(arena, "%s: %s (%s)", name, verb, shown)
                      : arena_printf(arena, "%s: %s", name, verb);
    }
    if (string_equal(old->shown, new->shown))
        return arena_printf(arena, "%s: changed", name);
    return arena_printf(arena, "%s: %s -> %s", name, *old->shown ? old->shown : "(none)",
                        *new->shown ? new->shown : "(none)");
}

Strings facts_differences(const Facts *before, const Facts *after, Topic topic)
{
    const Table *old = &before->topics[topic], *new = &after->topics[topic];
    Strings lines = facts_differing(before->arena, old, new);
    for (size_t i = 0; i < lines.count; i++)
        lines.items[i] = fact_change_in_words(before->arena, old, new, lines.items[i]);
    return lines;
}
