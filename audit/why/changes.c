#include "audit/why/changes.h"

#include <inttypes.h>
#include <xxhash.h>

#include "audit/index/parts.h"
#include "base/path.h"
#include "diagnosis/redact.h"
#include "diagnosis/report/wording.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

enum {
    MOST_WORDS = 6
};

typedef struct {
    Arena *arena;
    const Action *before, *after;
    Table paths; /* of the inputs and outputs that only one has */
    Changes *out;
} Comparison;

Change *changes_add(Arena *arena, Changes *changes, Change__Kind kind, const char *subject)
{
    Change *change = message_new(arena, &change__descriptor);
    change->kind = kind;
    change->subject = arena_string(arena, subject);
    FIELD_ADD(arena, changes, changes, change);
    return change;
}

static Change__How how_it_changed(bool was_there, bool is_there)
{
    if (was_there && is_there)
        return CHANGE__HOW__CHANGED;
    return was_there ? CHANGE__HOW__REMOVED : CHANGE__HOW__ADDED;
}

static Strings without_secrets(Arena *arena, const Action *action, Strings words)
{
    Action command = *action;
    command.n_inputs = 0;
    return redact_arguments(arena, record_new(arena, &command), words.items, words.count);
}

static Strings lines_of(Arena *arena, const Input *input)
{
    return strings_split(arena, arena_bytes(arena, input->content.data, input->content.len), '\n');
}

/* A genrule's whole script is one argument, so the unit is the word. */
static Table count_words(Arena *arena, const Action *action, Strings arguments)
{
    Table counts = {0};
    FOR_EACH (const char *argument, without_secrets(arena, action, arguments))
        for (const char *word = argument; *(word += strspn(word, " \t\n;"));) {
            size_t length = strcspn(word, " \t\n;");
            table_insert_bytes(arena, &counts, word, length, NULL)->number++;
            word += length;
        }
    return counts;
}

/* A word that only names an input which came or went is part of that change. */
static const char *surplus(const Comparison *comparison, const Table *words, const Table *others,
                           bool *any)
{
    Strings more = {0};
    FOR_EACH_ENTRY (word, words) {
        const TableEntry *other = table_find(others, word->key);
        if (other && other->number >= word->number)
            continue;
        *any = true;
        if (!table_find(&comparison->paths, word->key))
            strings_add(comparison->arena, &more, word->key);
    }
    return more.count ? first_few(comparison->arena, more, MOST_WORDS) : "";
}

static bool are_equal(Strings a, Strings b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!string_equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

static void compare_arguments(const Comparison *comparison, const char *file, Strings before,
                              Strings after)
{
    if (are_equal(before, after))
        return;
    Arena *arena = comparison->arena;
    Table old = count_words(arena, comparison->before, before);
    Table new = count_words(arena, comparison->after, after);
    bool any = false;
    const char *gone = surplus(comparison, &old, &new, &any);
    const char *come = surplus(comparison, &new, &old, &any);
    if (any && !*gone && !*come)
        return;
    Change *change = changes_add(arena, comparison->out, CHANGE__KIND__ARGUMENT, file);
    change->how = any ? how_it_changed(*gone, *come) : CHANGE__HOW__CHANGED;
    change->before = gone;
    change->after = come;
}

static uint64_t contents_of(const Input *input)
{
    if (input->origin_case == INPUT__ORIGIN_CONTENT)
        return XXH3_64bits(input->content.data, input->content.len);
    if (input->origin_case == INPUT__ORIGIN_SYMLINK_TARGET)
        return string_hash(0, input->symlink_target);
    return input->digest;
}

/* A runfile goes by its source, which is the name that the user knows. */
static void note_input(Comparison *comparison, const Input *input, Change__How how,
                       uint64_t contents_before)
{
    Change *change = changes_add(comparison->arena, comparison->out, CHANGE__KIND__INPUT,
                                 input_source(input) ?: input->path);
    change->how = how;
    change->digests = 3 * contents_before + (how == CHANGE__HOW__REMOVED ? 0 : contents_of(input));
    if (how != CHANGE__HOW__CHANGED)
        table_add(comparison->arena, &comparison->paths, input->path);
}

static bool is_parameter_file(const Input *input)
{
    return input->origin_case == INPUT__ORIGIN_CONTENT && input->content.len > 0;
}

static void compare_inputs(Comparison *comparison)
{
    Arena *arena = comparison->arena;
    const Action *before = comparison->before, *after = comparison->after;
    Table old = {0}, new = {0};
    FOR_EACH_OF (const Input *input, before, inputs)
        table_put(arena, &old, input->path, input);
    FOR_EACH_OF (const Input *input, after, inputs)
        table_put(arena, &new, input->path, input);
    FOR_EACH_ENTRY (entry, &old)
        if (!table_find(&new, entry->key))
            note_input(comparison, entry->value, CHANGE__HOW__REMOVED, contents_of(entry->value));
    FOR_EACH_ENTRY (entry, &new)
        if (!table_find(&old, entry->key))
            note_input(comparison, entry->value, CHANGE__HOW__ADDED, 0);
    FOR_EACH_ENTRY (entry, &new) {
        const Input *now = entry->value, *was = table_get(&old, now->path);
        if (was && is_parameter_file(was) && is_parameter_file(now))
            compare_arguments(comparison, now->path, lines_of(arena, was), lines_of(arena, now));
        else if (was && contents_of(was) && contents_of(now) &&
                 contents_of(was) != contents_of(now))
            note_input(comparison, now, CHANGE__HOW__CHANGED, contents_of(was));
    }
}

static bool strings_differ(const void *a, const void *b)
{
    return !string_equal(a, b);
}

/* Adds a Change for each name whose values differ, and returns those. */
static Changes compare_named(const Comparison *comparison, Change__Kind kind, Table before,
                             Table after)
{
    Changes added = CHANGES__INIT;
    FOR_EACH (const char *name,
              table_differences(comparison->arena, &before, &after, strings_differ)) {
        Change *change = changes_add(comparison->arena, comparison->out, kind, name);
        change->how = how_it_changed(table_find(&before, name), table_find(&after, name));
        FIELD_ADD(comparison->arena, &added, changes, change);
    }
    return added;
}

Table changes_variables_of(Arena *arena, const Action *action)
{
    Table variables = {0};
    FOR_EACH_OF (const Action__EnvEntry *entry, action, env)
        if (!string_equal(entry->key, "TMPDIR") && !path_beneath(entry->value, action->output_base))
            table_put(arena, &variables, entry->key, entry->value);
    return variables;
}

static const char *shown_property(Arena *arena, const Action *action, const char *name,
                                  const char *value)
{
    const char *setting = arena_printf(arena, "%s=%s", name, value);
    const char *shown = without_secrets(arena, action, STRINGS(setting)).items[0];
    return strchr(shown, '=') ? strchr(shown, '=') + 1 : shown;
}

static Table properties_of(Arena *arena, const Action *action)
{
    Table properties = {0};
    FOR_EACH_OF (const Action__PlatformEntry *entry, action, platform)
        table_put(arena, &properties, entry->key, entry->value);
    return properties;
}

static void compare_platforms(const Comparison *comparison)
{
    Arena *arena = comparison->arena;
    Table old = properties_of(arena, comparison->before);
    Table new = properties_of(arena, comparison->after);
    Changes changed = compare_named(comparison, CHANGE__KIND__PLATFORM, old, new);
    FOR_EACH_OF (Change *change, &changed, changes) {
        const char *name = change->subject;
        change->before =
            shown_property(arena, comparison->before, name, table_get(&old, name) ?: "");
        change->after = shown_property(arena, comparison->after, name, table_get(&new, name) ?: "");
    }
}

static Table outputs_of(Arena *arena, const Action *action)
{
    Table outputs = {0};
    FOR_EACH_OF (const Output *output, action, outputs)
        table_put(arena, &outputs, output->path, "");
    return outputs;
}

void changes_in_action(Arena *arena, const Action *before, const Action *after, Changes *out)
{
    Comparison comparison = {.arena = arena, .before = before, .after = after, .out = out};
    Changes outputs = compare_named(&comparison, CHANGE__KIND__OUTPUT, outputs_of(arena, before),
                                    outputs_of(arena, after));
    FOR_EACH_OF (const Change *change, &outputs, changes)
        table_add(arena, &comparison.paths, change->subject);
    compare_inputs(&comparison);
    compare_arguments(&comparison, "", STRINGS_OF(before, args), STRINGS_OF(after, args));
    compare_named(&comparison, CHANGE__KIND__VARIABLE, changes_variables_of(arena, before),
                  changes_variables_of(arena, after));
    compare_platforms(&comparison);
    if (before->timeout_millis != after->timeout_millis)
        changes_add(arena, out, CHANGE__KIND__TIMEOUT, "");
}

typedef LIST(uint64_t) Ids;

static Ids only_in(Arena *arena, Ids ids, Ids others)
{
    Table known = {0};
    Ids only = {0};
    FOR_EACH (uint64_t other, others)
        table_insert_number(arena, &known, other, NULL);
    FOR_EACH (uint64_t id, ids)
        if (!table_find_number(&known, id))
            LIST_ADD(arena, &only, id);
    return only;
}

typedef struct {
    Index *index;
    KeyParts *parts;
    Ids runs;
} StoredSide;

static bool list_own_runs(Arena *arena, StoredSide *side, const StoredSide *other)
{
    Ids groups = only_in(arena, (Ids){side->parts->groups, side->parts->n_groups},
                         (Ids){other->parts->groups, other->parts->n_groups});
    FOR_EACH (uint64_t id, groups) {
        const InputRun *group = index_get_message(side->index, arena, id, &input_run__descriptor);
        if (!group)
            return false;
        FOR_EACH_OF (uint64_t run, group, runs)
            LIST_ADD(arena, &side->runs, run);
    }
    return true;
}

static bool load_own_inputs(Arena *arena, const StoredSide *side, const StoredSide *other)
{
    InputRun all = INPUT_RUN__INIT;
    FOR_EACH (uint64_t run, only_in(arena, side->runs, other->runs))
        if (!key_parts_add_run(side->index, arena, run, &all))
            return false;
    side->parts->action->inputs = all.inputs;
    side->parts->action->n_inputs = all.n_inputs;
    return true;
}

void changes_in_parts(Arena *arena, Index *old_index, uint64_t old_parts, Index *new_index,
                      uint64_t new_parts, Changes *out)
{
    StoredSide old = {.index = old_index, .parts = key_parts_load(old_index, arena, old_parts)};
    StoredSide new = {.index = new_index, .parts = key_parts_load(new_index, arena, new_parts)};
    if (old.parts && new.parts && list_own_runs(arena, &old, &new) &&
        list_own_runs(arena, &new, &old) && load_own_inputs(arena, &old, &new) &&
        load_own_inputs(arena, &new, &old))
        changes_in_action(arena, old.parts->action, new.parts->action, out);
    else
        out->basis = CHANGES__BASIS__PARTIAL;
}

void changes_in_observed(Arena *arena, const ObservedInputs *before, const ObservedInputs *after,
                         Changes *out)
{
    Table old = {0}, named = {0};
    FOR_EACH (const ObservedInput *input, *before)
        observed_input_insert(arena, &old, input, NULL)->number = input->state;
    FOR_EACH (const ObservedInput *input, *after) {
        uint64_t was = observed_input_insert(arena, &old, input, NULL)->number;
        if (!observed_input_counts(input) || was == STATE_UNKNOWN || was == input->state ||
            input->state == STATE_UNKNOWN || !table_add(arena, &named, state_display(arena, input)))
            continue;
        changes_add(arena, out, CHANGE__KIND__OBSERVED_INPUT, state_display(arena, input))->how =
            how_it_changed(was != STATE_ABSENT, input->state != STATE_ABSENT);
    }
}

static const char *arguments_in_words(Arena *arena, const Change *change)
{
    if (change->how == CHANGE__HOW__ADDED)
        return arena_printf(arena, "the command gained %s", change->after);
    if (change->how == CHANGE__HOW__REMOVED)
        return arena_printf(arena, "the command lost %s", change->before);
    if (!*change->before)
        return "the command changed in its order, or in a secret";
    return arena_printf(arena, "the command has %s in place of %s", change->after, change->before);
}

const char *change_in_words(Arena *arena, const Change *change)
{
    static const char *const verbs[] = {"changed", "was added", "was removed"};
    static const char *const events[] = {"changed", "appeared", "went"};
    size_t how = (size_t)change->how < COUNT_OF(verbs) ? change->how : CHANGE__HOW__CHANGED;
    switch (change->kind) {
    case CHANGE__KIND__ARGUMENT:
        return arguments_in_words(arena, change);
    case CHANGE__KIND__VARIABLE:
        return arena_printf(arena, "the variable %s %s", change->subject, verbs[how]);
    case CHANGE__KIND__OBSERVED_INPUT:
        return arena_printf(arena, "the undeclared %s %s", change->subject, events[how]);
    case CHANGE__KIND__PLATFORM:
        return arena_printf(arena, "the platform's %s is \"%s\" in place of \"%s\"",
                            change->subject, change->after, change->before);
    case CHANGE__KIND__OUTPUT:
        return arena_printf(arena, "the output %s %s", change->subject, verbs[how]);
    case CHANGE__KIND__TIMEOUT:
        return "the timeout changed";
    case CHANGE__KIND__PROFILE:
        return "Spinney's profile changed";
    default:
        return arena_printf(arena, "%s %s", change->subject, verbs[how]);
    }
}

static Input *publish_input(Arena *arena, const Action *action, Input *input)
{
    if (!is_parameter_file(input))
        return input;
    Strings lines = without_secrets(arena, action, lines_of(arena, input));
    Input *copy = ARENA_NEW(arena, Input);
    *copy = *input;
    char *text = strings_join(arena, lines, "\n");
    copy->content = (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
    return copy;
}

Action *changes_publish(Arena *arena, const Action *action)
{
    Action *copy = message_new(arena, &action__descriptor);
    FIELD_SET(copy, args, without_secrets(arena, action, STRINGS_OF(action, args)));
    copy->outputs = action->outputs;
    copy->n_outputs = action->n_outputs;
    copy->timeout_millis = action->timeout_millis;
    FOR_EACH_OF (const Action__EnvEntry *entry, action, env)
        action_setenv(arena, copy, entry->key,
                      arena_printf(arena, "%016" PRIx64, string_hash(0, entry->value)));
    FOR_EACH_OF (const Action__PlatformEntry *entry, action, platform) {
        Action__PlatformEntry *property = message_copy(arena, &entry->base);
        property->value = shown_property(arena, action, property->key, property->value);
        FIELD_ADD(arena, copy, platform, property);
    }
    FOR_EACH_OF (Input *input, action, inputs)
        FIELD_ADD(arena, copy, inputs, publish_input(arena, action, input));
    return copy;
}
