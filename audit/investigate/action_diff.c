#include "audit/investigate/action_diff.h"

#include <stdlib.h>

#include "audit/build/log_import.h"
#include "audit/index/parts.h"
#include "audit/why/changes.h"
#include "base/escape.h"
#include "base/path.h"
#include "bazel/log/action.h"
#include "bazel/names/mnemonic.h"
#include "diagnosis/report/wording.h"
#include "diagnosis/stable.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

enum {
    MOST_ACTIONS = 20,
    MOST_NAMES = 6,
};

typedef struct {
    const char *name; /* "//a:b Genrule" */
    const char *stable_name;
    uint64_t key, parts; /* 0 if the action was not traced */
    int64_t start_micros;
    const Table *variables; /* to their values */
    const Table *packages;  /* to their versions */
    const LoggedAction *logged;
    bool is_test; /* whose outputs are logs, which always differ */
} ComparedAction;

static ComparedAction *find_or_add(ComparedActions *actions, const char *label,
                                   const char *mnemonic, const char *output)
{
    Arena *arena = actions->arena;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const char *key = arena_printf(&scratch, "%s %s %s", label, mnemonic, output);
    TableEntry *entry = table_insert(arena, &actions->actions, key, NULL);
    if (entry->value)
        return entry->value;

    ComparedAction *action = ARENA_NEW(arena, ComparedAction);
    entry->value = action;
    action->name = arena_printf(arena, "%s %s", label, mnemonic);
    action->is_test = mnemonic_is_test(mnemonic);
    key = arena_printf(&scratch, "%s %s %s", stable_label(&scratch, label), mnemonic,
                       stable_path(&scratch, output));
    bool added;
    entry = table_insert(arena, &actions->stable_names, key, &added);
    entry->value = added ? action : NULL;
    action->stable_name = entry->key;
    return action;
}

/* A lasting copy of a table from strings to strings. */
static const Table *share(ComparedActions *actions, const Table *table)
{
    Arena *arena = actions->arena;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Strings names = table_sorted_keys(&scratch, table);
    Text key = text_new(&scratch);
    for (size_t i = 0; i < names.count; i++) {
        const char *value = table_get(table, names.items[i]);
        text_add_bytes(&key, names.items[i], strlen(names.items[i]) + 1);
        text_add_bytes(&key, value, strlen(value) + 1);
    }
    TableEntry *entry = table_insert_bytes(arena, &actions->shared, key.bytes, key.length, NULL);
    if (entry->value)
        return entry->value;
    entry->value = ARENA_NEW(arena, Table);
    for (size_t i = 0; i < names.count; i++)
        table_insert(arena, entry->value, names.items[i], NULL)->value =
            arena_string(arena, table_get(table, names.items[i]));
    return entry->value;
}

static Table packages_of(Arena *arena, const Record *record, const HostIndex *host)
{
    Table packages = {0};
    HostFiles files = {0};
    inventory_note(arena, &files, record);
    for (size_t i = 0; i < files.programs.count; i++) {
        const HostPackage *package = inventory_owner(host, files.programs.entries[i].key);
        if (package)
            table_insert(arena, &packages, package->name, NULL)->value = (void *)package->version;
    }
    return packages;
}

/* A test's report is made from its log and its duration, which always differ. */
static bool makes_test_report(const Action *action)
{
    for (size_t i = 0; mnemonic_is_test(action->mnemonic) && i < action->n_inputs; i++)
        if (string_ends_with(action->inputs[i]->path, "/test.log"))
            return true;
    return false;
}

static void add_key(ComparedActions *actions, ComparedAction *action, const Action *given)
{
    if (given->fetch || makes_test_report(given))
        return;
    actions->parts = actions->parts ?: index_new(actions->arena, &(Places){0}, INDEX_LOG_NONE);
    action->key = key_parts_hash(given).whole.low64;
    action->parts = key_parts_store(actions->parts, given);
    bool has_source = false, has_digest = false;
    for (size_t i = 0; i < given->n_inputs && !has_digest; i++) {
        has_source |= input_source(given->inputs[i]) && !given->inputs[i]->directory;
        has_digest = given->inputs[i]->digest;
    }
    actions->lacks_input_digests |= has_source && !has_digest;
}

void compared_actions_add_spawn(ComparedActions *actions, const LoggedSpawn *spawn)
{
    SCOPED_ARENA Arena scratch = arena_like(actions->arena);
    Action *given = message_new(&scratch, &action__descriptor);
    logged_key_action(&scratch, spawn, given);
    ComparedAction *action =
        find_or_add(actions, given->label, given->mnemonic, record_first_output(given));
    Table variables = changes_variables_of(&scratch, given);
    action->start_micros = (int64_t)actions->actions.count;
    action->variables = share(actions, &variables);
    action->logged = log_describe_spawn(actions->arena, spawn, given);
    add_key(actions, action, given);
}

void compared_actions_add_record(ComparedActions *actions, const Record *record,
                                 const HostIndex *host)
{
    SCOPED_ARENA Arena scratch = arena_like(actions->arena);
    const Action *given = record->action;
    if (!*given->label)
        return; /* nothing would tell which of the other audit's actions it is */
    ComparedAction *action =
        find_or_add(actions, given->label, given->mnemonic, record_first_output(given));
    Table variables = changes_variables_of(&scratch, given),
          packages = packages_of(&scratch, record, host);
    /* All the commands of one fetch count as one action. */
    for (size_t i = 0; action->packages && i < action->packages->count; i++) {
        const TableEntry *earlier = &action->packages->entries[i];
        table_insert(&scratch, &packages, earlier->key, NULL)->value = earlier->value;
    }
    add_key(actions, action, given);
    action->start_micros = record->start_unix_micros;
    action->variables = given->fetch ? NULL : share(actions, &variables);
    action->packages = share(actions, &packages);
}

void compared_actions_add_index(ComparedActions *actions, const AuditIndex *index)
{
    for (size_t i = 0; i < index->n_actions; i++) {
        const LoggedAction *logged = index->actions[i];
        find_or_add(actions, logged->label, logged->mnemonic, logged->output)->logged = logged;
    }
}

typedef struct {
    const ComparedAction *before, *after;
    Strings variables, packages, outputs; /* those that differ */
    Changes changes;                      /* in the key */
} ActionPair;

typedef struct {
    ActionPair *items;
    size_t count;
    bool lacks_digests;
} ActionPairs;

/* Two machines may give one configuration, or one repository, different names. */
static const ComparedAction *counterpart(const ComparedActions *before,
                                         const ComparedActions *after, const TableEntry *entry)
{
    const ComparedAction *action = entry->value, *same = table_get(&before->actions, entry->key);
    if (same || table_get(&after->stable_names, action->stable_name) != action)
        return same;
    return table_get(&before->stable_names, action->stable_name);
}

static Strings differing_keys(Arena *arena, const Table *before, const Table *after)
{
    Strings keys = {0};
    if (!before || !after)
        return keys;
    for (size_t i = 0; i < before->count; i++) {
        const char *value = table_get(after, before->entries[i].key);
        if (!value || !string_equal(value, before->entries[i].value))
            strings_add(arena, &keys, before->entries[i].key);
    }
    for (size_t i = 0; i < after->count; i++)
        if (!table_find(before, after->entries[i].key))
            strings_add(arena, &keys, after->entries[i].key);
    strings_sort_unique(&keys);
    return keys;
}

/* From each output's stable path to its OutputDigest. */
static Table outputs_of(Arena *arena, const LoggedAction *action)
{
    Table outputs = {0};
    for (size_t i = 0; i < action->n_outputs; i++) {
        OutputDigest *output = action->outputs[i];
        table_insert(arena, &outputs, stable_path(arena, output->path), NULL)->value = output;
    }
    return outputs;
}

static Strings differing_outputs(Arena *arena, const LoggedAction *before,
                                 const LoggedAction *after)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Table earlier = outputs_of(&scratch, before);
    Table later = outputs_of(&scratch, after);
    Strings paths = {0};
    for (size_t i = 0; i < later.count; i++) {
        const OutputDigest *output = later.entries[i].value;
        const OutputDigest *old = table_get(&earlier, later.entries[i].key);
        if (!old || old->digest != output->digest)
            strings_add(arena, &paths, output->path);
    }
    for (size_t i = 0; i < earlier.count; i++) {
        const OutputDigest *old = earlier.entries[i].value;
        if (!table_find(&later, earlier.entries[i].key))
            strings_add(arena, &paths, old->path);
    }
    return paths;
}

static bool has_digests(const ComparedAction *action)
{
    return action->logged && action->logged->n_outputs;
}

static int compare_pairs(const void *left, const void *right)
{
    const ActionPair *a = left, *b = right;
    if (!a->outputs.count != !b->outputs.count)
        return a->outputs.count ? -1 : 1;
    if (a->after->start_micros != b->after->start_micros)
        return a->after->start_micros < b->after->start_micros ? -1 : 1;
    return strcmp(a->after->stable_name, b->after->stable_name);
}

/* The variables have a list of their own. */
static void compare_keys(Arena *arena, const ComparedActions *before, const ComparedActions *after,
                         ActionPair *pair)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Changes all = CHANGES__INIT;
    changes_in_parts(&scratch, before->parts, pair->before->parts, after->parts, pair->after->parts,
                     &all);
    for (size_t i = 0; i < all.n_changes; i++) {
        const Change *change = all.changes[i];
        if (change->kind == CHANGE__KIND__VARIABLE)
            continue;
        Change *kept = changes_add(arena, &pair->changes, change->kind, change->subject);
        kept->how = change->how;
        kept->before = arena_string(arena, change->before);
        kept->after = arena_string(arena, change->after);
    }
}

static ActionPairs differing_pairs(const ComparedActions *before, const ComparedActions *after)
{
    Arena *arena = after->arena;
    ActionPairs pairs = {.items = ARENA_ARRAY(arena, ActionPair, 0)};
    size_t paired = 0, with_digests = 0;
    for (size_t i = 0; i < after->actions.count; i++) {
        const TableEntry *entry = &after->actions.entries[i];
        ActionPair pair = {.before = counterpart(before, after, entry), .after = entry->value};
        if (!pair.before)
            continue;
        paired++;
        pair.variables = differing_keys(arena, pair.before->variables, pair.after->variables);
        pair.packages = differing_keys(arena, pair.before->packages, pair.after->packages);
        if (has_digests(pair.before) && has_digests(pair.after)) {
            with_digests++;
            if (!pair.after->is_test)
                pair.outputs = differing_outputs(arena, pair.before->logged, pair.after->logged);
        }
        if (pair.before->parts && pair.after->parts && pair.before->key != pair.after->key)
            compare_keys(arena, before, after, &pair);
        if (pair.variables.count || pair.packages.count || pair.outputs.count ||
            pair.changes.n_changes)
            ARENA_PUSH(arena, pairs.items, pairs.count, pair);
    }
    qsort(pairs.items, pairs.count, sizeof(*pairs.items), compare_pairs);
    pairs.lacks_digests = paired && !with_digests;
    return pairs;
}

static bool comes_from(const Change *change, const Table *outputs)
{
    return change->kind == CHANGE__KIND__INPUT &&
           table_find_upwards(outputs, change->subject, strlen(change->subject));
}

/* In words, the changes in its key that no other action's output accounts for. */
static Strings own_changes(Arena *arena, const ActionPair *pair, const Table *outputs)
{
    Strings own = {0};
    for (size_t i = 0; i < pair->changes.n_changes; i++)
        if (!comes_from(pair->changes.changes[i], outputs))
            strings_add(arena, &own, change_in_words(arena, pair->changes.changes[i]));
    return own;
}

/* Without the inputs' digests, merely taking such an output has to do. */
static bool takes_any(const ComparedActions *actions, const ActionPair *pair, const Table *outputs)
{
    SCOPED_ARENA Arena scratch = arena_like(actions->arena);
    const Action *action = actions->parts && outputs->count
                               ? key_parts_load_action(actions->parts, &scratch, pair->after->parts)
                               : NULL;
    for (size_t i = 0; action && i < action->n_inputs; i++) {
        const char *source = input_source(action->inputs[i]);
        if (!source)
            continue;
        source = path_beneath(source, action->exec_root) ?: source;
        if (table_find_upwards(outputs, source, strlen(source)))
            return true;
    }
    return false;
}

static void add_part(Arena *arena, Strings *parts, const char *what, const Strings *names)
{
    if (names->count)
        strings_add(arena, parts,
                    arena_printf(arena, "%s (%s)", what,
                                 first_few(arena, names->items, names->count, MOST_NAMES)));
}

static const char *describe_pair(Arena *arena, const ActionPair *pair, const Strings *own)
{
    Strings parts = {0};
    add_part(arena, &parts, "outputs", &pair->outputs);
    add_part(arena, &parts, "key", own);
    add_part(arena, &parts, "environment", &pair->variables);
    add_part(arena, &parts, "host packages", &pair->packages);
    return arena_printf(arena, "%s: %s", pair->after->name,
                        strings_join(arena, parts.items, parts.count, ", "));
}

static Strings describe_first_actions(const ComparedActions *after, const ActionPairs *pairs)
{
    Arena *arena = after->arena;
    Table outputs = {0};
    for (size_t i = 0; i < pairs->count; i++)
        for (size_t j = 0; j < pairs->items[i].outputs.count; j++)
            table_add(arena, &outputs, pairs->items[i].outputs.items[j]);

    Strings lines = {0};
    size_t downstream = 0, more = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        const ActionPair *pair = &pairs->items[i];
        Strings own = own_changes(arena, pair, &outputs);
        if (!own.count && (pair->changes.n_changes || takes_any(after, pair, &outputs)))
            downstream++;
        else if (lines.count == MOST_ACTIONS)
            more++;
        else
            strings_add(arena, &lines, describe_pair(arena, pair, &own));
    }
    if (more)
        strings_add(arena, &lines,
                    arena_printf(arena, "and %s", counted(arena, more, "more action")));
    if (downstream)
        strings_add(arena, &lines,
                    arena_printf(arena, "and %s whose inputs differ because of these",
                                 counted(arena, downstream, "action")));
    return lines;
}

static const char *describe_change(Arena *arena, const ActionPair *pair, const char *name,
                                   bool show_values)
{
    const char *old = table_get(pair->before->variables, name);
    const char *new = table_get(pair->after->variables, name);
    if (show_values)
        return arena_printf(arena, "%s: %s -> %s", name,
                            old ? escape_for_shell(arena, old) : "(none)",
                            new ? escape_for_shell(arena, new) : "(none)");
    if (old && new)
        return arena_printf(arena, "%s: changed", name);
    return arena_printf(arena, "%s: %s", name, old ? "removed" : "added");
}

static Strings describe_variables(Arena *arena, const ActionPairs *pairs, bool show_values)
{
    Table changes = {0}; /* to the number of actions */
    for (size_t i = 0; i < pairs->count; i++) {
        const ActionPair *pair = &pairs->items[i];
        SCOPED_ARENA Arena scratch = arena_like(arena);
        for (size_t j = 0; j < pair->variables.count; j++) {
            const char *change =
                describe_change(&scratch, pair, pair->variables.items[j], show_values);
            table_insert(arena, &changes, change, NULL)->number++;
        }
    }
    Strings lines = table_sorted_keys(arena, &changes);
    for (size_t i = 0; i < lines.count; i++) {
        size_t count = table_find(&changes, lines.items[i])->number;
        lines.items[i] =
            arena_printf(arena, "%s, in %s", lines.items[i], counted(arena, count, "action"));
    }
    return lines;
}

ActionDifferences compared_actions_differ(const ComparedActions *before,
                                          const ComparedActions *after, bool show_values)
{
    ActionPairs pairs = differing_pairs(before, after);
    return (ActionDifferences){
        .first_actions = describe_first_actions(after, &pairs),
        .variables = describe_variables(after->arena, &pairs, show_values),
        .lacks_digests = pairs.lacks_digests,
    };
}
