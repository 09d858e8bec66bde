#include "audit/investigate/action_diff.h"

#include "audit/build/log_import.h"
#include "audit/index/parts.h"
#include "audit/why/changes.h"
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
    const Table *variables, *packages; /* of FactValues; NULL if they are not known */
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

/* A lasting copy of a table of FactValues, which all actions that have an equal one share. */
static const Table *share(ComparedActions *actions, const Table *facts)
{
    uint64_t sum = 0; /* of hashes, so that the order does not count */
    FOR_EACH_ENTRY (entry, facts) {
        const FactValue *fact = entry->value;
        sum += string_hash(string_hash(fact->hidden, entry->key), fact->shown);
    }
    TableEntry *shared = table_insert_number(actions->arena, &actions->shared, sum, NULL);
    if (!shared->value) {
        shared->value = ARENA_NEW(actions->arena, Table);
        FOR_EACH_ENTRY (entry, facts)
            fact_put(actions->arena, shared->value, entry->key, *(FactValue *)entry->value);
    }
    return shared->value;
}

static bool takes_test_log(const Action *action)
{
    FOR_EACH_OF (const Input *input, action, inputs)
        if (string_ends_with(input->path, "/test.log"))
            return true;
    return false;
}

static void add_key(ComparedActions *actions, ComparedAction *action, const Action *given)
{
    if (given->fetch)
        return;
    SCOPED_ARENA Arena scratch = arena_like(actions->arena);
    Table values = changes_variables_of(&scratch, given), facts = {0};
    FOR_EACH_ENTRY (entry, &values)
        fact_put_variable(&scratch, &facts, entry->key, entry->value, actions->show_values);
    action->variables = share(actions, &facts);
    /* A test's report is made from its log and its duration, which always differ. */
    if (action->is_test && takes_test_log(given))
        return;
    actions->parts = actions->parts ?: index_new(actions->arena, &(Places){0}, INDEX_LOG_NONE);
    action->key = key_parts_hash(given).whole.low64;
    action->parts = key_parts_store(actions->parts, given);
    bool has_source = false;
    FOR_EACH_OF (const Input *input, given, inputs) {
        if (input->digest)
            return;
        has_source |= input_source(input) && !input->directory;
    }
    actions->lacks_input_digests |= has_source;
}

void compared_actions_add_spawn(ComparedActions *actions, const LoggedSpawn *spawn)
{
    SCOPED_ARENA Arena scratch = arena_like(actions->arena);
    Action *given = message_new(&scratch, &action__descriptor);
    logged_key_action(&scratch, spawn, given);
    ComparedAction *action =
        find_or_add(actions, given->label, given->mnemonic, record_first_output(given));
    action->start_micros = (int64_t)actions->actions.count;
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
    /* All the commands of one fetch count as one action. */
    Table packages = {0};
    fact_put_packages_used(&scratch, &packages, record, host);
    if (action->packages)
        FOR_EACH_ENTRY (entry, action->packages)
            table_put(&scratch, &packages, entry->key, entry->value);
    add_key(actions, action, given);
    action->start_micros = record->start_unix_micros;
    action->packages = share(actions, &packages);
}

void compared_actions_add_index(ComparedActions *actions, const AuditIndex *index)
{
    FOR_EACH_OF (const LoggedAction *logged, index, actions)
        find_or_add(actions, logged->label, logged->mnemonic, logged->output)->logged = logged;
}

typedef struct {
    const ComparedAction *before, *after;
    Strings variables, packages, outputs; /* those that differ */
    Changes changes;                      /* in the key */
} ActionPair;

typedef LIST(ActionPair) ActionPairs;

/* Two machines may give one configuration, or one repository, different names. */
static const ComparedAction *counterpart(const ComparedActions *before,
                                         const ComparedActions *after, const TableEntry *entry)
{
    const ComparedAction *action = entry->value, *same = table_get(&before->actions, entry->key);
    if (same || table_get(&after->stable_names, action->stable_name) != action)
        return same;
    return table_get(&before->stable_names, action->stable_name);
}

/* From each output's stable path to its OutputDigest. */
static Table outputs_of(Arena *arena, const LoggedAction *action)
{
    Table outputs = {0};
    FOR_EACH_OF (const OutputDigest *output, action, outputs)
        table_put(arena, &outputs, stable_path(arena, output->path), output);
    return outputs;
}

static bool digests_differ(const void *a, const void *b)
{
    return ((const OutputDigest *)a)->digest != ((const OutputDigest *)b)->digest;
}

static Strings differing_outputs(Arena *arena, const LoggedAction *before,
                                 const LoggedAction *after)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Table earlier = outputs_of(&scratch, before), later = outputs_of(&scratch, after);
    Strings paths = {0};
    FOR_EACH (const char *name, table_differences(&scratch, &later, &earlier, digests_differ)) {
        const OutputDigest *output = table_get(&later, name) ?: table_get(&earlier, name);
        strings_add(arena, &paths, output->path);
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
    int order = COMPARE(a->after->start_micros, b->after->start_micros);
    return order ?: strcmp(a->after->stable_name, b->after->stable_name);
}

/* The variables have a list of their own. */
static void compare_keys(Arena *arena, const ComparedActions *before, const ComparedActions *after,
                         ActionPair *pair)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Changes all = CHANGES__INIT;
    changes_in_parts(&scratch, before->parts, pair->before->parts, after->parts, pair->after->parts,
                     &all);
    FOR_EACH_OF (const Change *change, &all, changes)
        if (change->kind != CHANGE__KIND__VARIABLE)
            FIELD_ADD(arena, &pair->changes, changes, message_copy(arena, &change->base));
}

/* Returns false if there were pairs, and none had the digests of its outputs. */
static bool find_differing(const ComparedActions *before, const ComparedActions *after,
                           ActionPairs *out)
{
    Arena *arena = after->arena;
    size_t paired = 0, with_digests = 0;
    FOR_EACH_ENTRY (entry, &after->actions) {
        ActionPair pair = {.before = counterpart(before, after, entry), .after = entry->value};
        if (!pair.before)
            continue;
        paired++;
        pair.variables = facts_differing(arena, pair.before->variables, pair.after->variables);
        pair.packages = facts_differing(arena, pair.before->packages, pair.after->packages);
        if (has_digests(pair.before) && has_digests(pair.after)) {
            with_digests++;
            if (!pair.after->is_test)
                pair.outputs = differing_outputs(arena, pair.before->logged, pair.after->logged);
        }
        if (pair.before->parts && pair.after->parts && pair.before->key != pair.after->key)
            compare_keys(arena, before, after, &pair);
        if (pair.variables.count || pair.packages.count || pair.outputs.count ||
            pair.changes.n_changes)
            LIST_ADD(arena, out, pair);
    }
    LIST_SORT(*out, compare_pairs);
    return !paired || with_digests;
}

/* In words, the changes in its key that no other action's output accounts for. */
static Strings own_changes(Arena *arena, const ActionPair *pair, const Table *outputs)
{
    Strings own = {0};
    FOR_EACH_OF (const Change *change, &pair->changes, changes)
        if (change->kind != CHANGE__KIND__INPUT ||
            !table_find_upwards(outputs, change->subject, strlen(change->subject)))
            strings_add(arena, &own, change_in_words(arena, change));
    return own;
}

/* Where the inputs have no digests, an action counts as downstream if it takes such an output. */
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
        strings_addf(arena, parts, "%s (%s)", what, first_few(arena, *names, MOST_NAMES));
}

static const char *describe_pair(Arena *arena, const ActionPair *pair, const Strings *own)
{
    Strings parts = {0};
    add_part(arena, &parts, "outputs", &pair->outputs);
    add_part(arena, &parts, "key", own);
    add_part(arena, &parts, "environment", &pair->variables);
    add_part(arena, &parts, "host packages", &pair->packages);
    return arena_printf(arena, "%s: %s", pair->after->name, strings_join(arena, parts, ", "));
}

static Strings describe_first_actions(const ComparedActions *after, const ActionPairs *pairs)
{
    Arena *arena = after->arena;
    Table outputs = {0};
    FOR_EACH (const ActionPair *pair, *pairs)
        table_add_all(arena, &outputs, pair->outputs);

    Strings lines = {0};
    size_t downstream = 0, more = 0;
    FOR_EACH (const ActionPair *pair, *pairs) {
        Strings own = own_changes(arena, pair, &outputs);
        if (!own.count && (pair->changes.n_changes || takes_any(after, pair, &outputs)))
            downstream++;
        else if (lines.count == MOST_ACTIONS)
            more++;
        else
            strings_add(arena, &lines, describe_pair(arena, pair, &own));
    }
    if (more)
        strings_addf(arena, &lines, "and %s", counted(arena, more, "more action"));
    if (downstream)
        strings_addf(arena, &lines, "and %s whose inputs differ because of these",
                     counted(arena, downstream, "action"));
    return lines;
}

static Strings describe_variables(Arena *arena, const ActionPairs *pairs)
{
    Table changes = {0}; /* to the number of actions */
    FOR_EACH (const ActionPair *pair, *pairs) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        FOR_EACH (const char *variable, pair->variables) {
            const char *change = fact_change_in_words(&scratch, pair->before->variables,
                                                      pair->after->variables, variable);
            table_insert(arena, &changes, change, NULL)->number++;
        }
    }
    Strings lines = {0};
    FOR_EACH (const char *change, table_sorted_keys(arena, &changes))
        strings_addf(arena, &lines, "%s, in %s", change,
                     counted(arena, table_find(&changes, change)->number, "action"));
    return lines;
}

bool compared_actions_differ(const ComparedActions *before, const ComparedActions *after,
                             Strings lines[TOPIC_COUNT])
{
    ActionPairs pairs = {0};
    bool compared_outputs = find_differing(before, after, &pairs);
    lines[TOPIC_FIRST_ACTIONS] = describe_first_actions(after, &pairs);
    lines[TOPIC_ENVIRONMENT] = describe_variables(after->arena, &pairs);
    return compared_outputs;
}
