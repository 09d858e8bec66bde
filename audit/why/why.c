#include "audit/why/why.h"

#include <fcntl.h>

#include "audit/index/parts.h"
#include "audit/why/changes.h"
#include "audit/why/direct.h"
#include "base/file.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "proto/action.h"
#include "proto/codec/message.h"

enum {
    /* After a switch of branches, the last link would otherwise list every file. */
    MOST_CAUSES_OF_AN_ACTION = 256,
    MOST_LINKS = 16,
};

typedef LIST(FirstCause *) Causes;

/* What has been found out about an action, against one of its other versions. */
typedef struct {
    bool is_begun;
    bool has_same_key;
    Causes causes;
} Blame;

typedef struct {
    const IndexedAction *action;
    const IndexedSpawn *spawn;  /* its first */
    bool is_recent;             /* the last build executed it */
    ExplainedAction *explained; /* if the actions are listed */
    Blame blame[AGAINST_COUNT];
} Node;

typedef struct {
    Arena *arena;
    Index *index;
    const WhyRequest *request;
    Why *why;
    bool had_cache;              /* in the last build */
    Node **nodes;                /* for each of the index's actions; NULL for one without a spawn */
    Against against;             /* what actions are being compared with */
    Table *makers;               /* from an output that is not primary to its Node, once needed */
    const Action *folders;       /* any, for its folders, once needed */
    Table causes[AGAINST_COUNT]; /* by their text */
} Inquiry;

/* Only an action that has changed can be the maker of a changed file. */
static void list_makers(Inquiry *inquiry)
{
    inquiry->makers = ARENA_NEW(inquiry->arena, Table);
    FOR_EACH_IN (Node *node, inquiry->nodes, inquiry->index->actions.count) {
        SCOPED_ARENA Arena scratch = arena_like(inquiry->arena);
        const KeyParts *parts = node && node->action->earlier.count
                                    ? key_parts_load(inquiry->index, &scratch, node->spawn->parts)
                                    : NULL;
        if (parts)
            FOR_EACH_OF (const Output *output, parts->action, outputs)
                if (!string_equal(output_destination(output), node->action->primary_output))
                    table_put(inquiry->arena, inquiry->makers, output_destination(output), node);
    }
}

/* The action that makes a file, or the folder that holds it. NULL if Bazel writes it itself. */
static Node *maker_of(Inquiry *inquiry, const char *path)
{
    if (!path_beneath(path, BAZEL_OUT))
        return NULL;
    const Table *actions = &inquiry->index->actions;
    const TableEntry *entry = table_find_upwards(actions, path, strlen(path));
    if (entry)
        return inquiry->nodes[entry - actions->entries];
    if (!inquiry->makers)
        list_makers(inquiry);
    entry = table_find_upwards(inquiry->makers, path, strlen(path));
    return entry ? entry->value : NULL;
}

/* The exec path to which a generated file, or a folder above it, is a link. Otherwise NULL. */
static const char *link_target(const Inquiry *inquiry, Arena *arena, const char *path)
{
    const Action *folders = inquiry->folders;
    for (const char *link = path; path_beneath(link, BAZEL_OUT); link = path_parent(arena, link)) {
        const char *target =
            file_read_link(arena, AT_FDCWD, path_join(arena, folders->exec_root, link));
        if (!target)
            continue;
        target = path_join(arena, target, path_beneath(path, link));
        if (*target != '/')
            return path_normalize(arena, path_join(arena, path_parent(arena, link), target));
        return path_beneath(target, folders->exec_root)
                   ?: path_beneath(target, folders->output_base)
                   ?: path_beneath(target, folders->workspace);
    }
    return NULL;
}

/* Bazel makes links without a spawn, as for shared libraries, so only the disk tells of them. */
static const char *original_of(Inquiry *inquiry, Arena *arena, const Node *user, const char *path)
{
    if (!inquiry->folders) {
        const KeyParts *parts = key_parts_load(inquiry->index, inquiry->arena, user->spawn->parts);
        if (!parts)
            return path;
        inquiry->folders = parts->action;
    }
    for (int links = 0; links < MOST_LINKS && !maker_of(inquiry, path); links++) {
        const char *target = link_target(inquiry, arena, path);
        if (!target)
            break;
        path = target;
    }
    return path;
}

static void add_cause(Inquiry *inquiry, Node *node, FirstCause *cause)
{
    Causes *causes = &node->blame[inquiry->against].causes;
    FOR_EACH (const FirstCause *known, *causes)
        if (known == cause)
            return;
    if (causes->count < MOST_CAUSES_OF_AN_ACTION)
        LIST_ADD(inquiry->arena, causes, cause);
}

static void add_reason(Inquiry *inquiry, Node *node, const char *text, const Node *maker)
{
    ExplainedAction *explained = node->explained;
    if (!explained)
        return;
    Reason *reason = message_new(inquiry->arena, &reason__descriptor);
    reason->text = arena_string(inquiry->arena, text);
    reason->made_by = maker ? maker->action->primary_output : "";
    if (inquiry->against == AGAINST_EARLIER)
        FIELD_ADD(inquiry->arena, explained, reasons, reason);
    else
        FIELD_ADD(inquiry->arena, explained, miss_reasons, reason);
}

/* Gives an action a first cause. Returns that if no action has had it before, and else NULL. */
static FirstCause *blame(Inquiry *inquiry, Node *node, FirstCause__Kind kind, const char *subject,
                         const char *text)
{
    bool is_new;
    TableEntry *entry =
        table_insert(inquiry->arena, &inquiry->causes[inquiry->against], text, &is_new);
    if (is_new) {
        FirstCause *cause = entry->value = message_new(inquiry->arena, &first_cause__descriptor);
        cause->kind = kind;
        cause->subject = arena_string(inquiry->arena, subject);
        cause->text = entry->key;
    }
    add_cause(inquiry, node, entry->value);
    add_reason(inquiry, node, text, NULL);
    return is_new ? entry->value : NULL;
}

static uint64_t micros_of(const IndexedAction *action)
{
    uint64_t micros = 0;
    FOR_EACH (const IndexedSpawn *spawn, action->spawns)
        micros += spawn->micros;
    return micros;
}

static void list_action(Inquiry *inquiry, Node *node)
{
    const IndexedSpawn *spawn = node->spawn;
    ExplainedAction *explained = message_new(inquiry->arena, &explained_action__descriptor);
    explained->label = spawn->label;
    explained->mnemonic = spawn->mnemonic;
    explained->output = spawn->primary_output;
    explained->micros = micros_of(node->action);
    explained->full_key = spawn->doubt;
    explained->ending = node->is_recent ? (ExplainedAction__Ending)spawn->source
                                        : EXPLAINED_ACTION__ENDING__UP_TO_DATE;
    node->explained = explained;
    FIELD_ADD(inquiry->arena, inquiry->why, actions, explained);
}

/* Whether a change is of a link or a copy that Bazel made of another changed input. */
static bool follows_another(Inquiry *inquiry, const Changes *changes, const Change *change)
{
    FOR_EACH_OF (const Change *other, changes, changes)
        if (other->digests == change->digests && other->kind == CHANGE__KIND__INPUT &&
            (!path_beneath(other->subject, BAZEL_OUT) || maker_of(inquiry, other->subject)))
            return true;
    return false;
}

static void explain(Inquiry *inquiry, Node *node);

static void blame_varying_output(Inquiry *inquiry, Node *node, const Node *maker,
                                 const char *output)
{
    SCOPED_ARENA Arena scratch = arena_like(inquiry->arena);
    const char *label = maker->spawn->label;
    const char *text =
        arena_printf(&scratch, "%s made another %s, although nothing changed", label, output);
    FirstCause *cause = blame(inquiry, node, FIRST_CAUSE__KIND__VARYING_OUTPUT, output, text);
    if (cause)
        cause->cure = arena_printf(
            inquiry->arena, "find what varies: spinney audit --verify -- bazel build %s", label);
}

static void follow(Inquiry *inquiry, Node *node, const Changes *all, const Change *change,
                   Arena *scratch)
{
    bool is_generated =
        change->kind == CHANGE__KIND__INPUT && path_beneath(change->subject, BAZEL_OUT);
    Node *maker = is_generated ? maker_of(inquiry, change->subject) : NULL;
    if (is_generated && !maker && follows_another(inquiry, all, change))
        return;
    const char *original = change->subject;
    if (is_generated && !maker && change->how == CHANGE__HOW__CHANGED) {
        original = original_of(inquiry, scratch, node, change->subject);
        maker = maker_of(inquiry, original);
    }
    if (maker)
        explain(inquiry, maker);
    const Blame *further = maker ? &maker->blame[inquiry->against] : &(Blame){0};
    const char *text =
        original == change->subject
            ? change_in_words(scratch, change)
            : arena_printf(scratch, "%s changed, as a link to %s", change->subject, original);

    if (further->has_same_key && change->how == CHANGE__HOW__CHANGED) {
        blame_varying_output(inquiry, node, maker, original);
    } else if (further->causes.count && further->causes.items[0]->kind < FIRST_CAUSE__KIND__NEW) {
        FOR_EACH (FirstCause *cause, further->causes)
            add_cause(inquiry, node, cause);
        add_reason(inquiry, node, text, maker);
    } else {
        FirstCause *cause = blame(inquiry, node, (FirstCause__Kind)change->kind, original, text);
        if (cause)
            cause->cure = direct_cure(inquiry->arena, inquiry->index, change, inquiry->against);
    }
}

static void explain(Inquiry *inquiry, Node *node)
{
    Against against = inquiry->against;
    if (node->blame[against].is_begun)
        return;
    node->blame[against].is_begun = true;
    if (inquiry->request->lists_actions && !node->explained)
        list_action(inquiry, node);
    if (against == AGAINST_CACHE && !(inquiry->had_cache && node->is_recent))
        return;
    SCOPED_ARENA Arena scratch = arena_like(inquiry->arena);
    DirectReasons direct = direct_reasons(&scratch, inquiry->index, node->action, against);
    FOR_EACH_OF (const Change *change, &direct.changes, changes)
        follow(inquiry, node, &direct.changes, change, &scratch);
    if (direct.changes.n_changes || !direct.text)
        return;
    node->blame[against].has_same_key = direct.kind == FIRST_CAUSE__KIND__UNCHANGED;
    blame(inquiry, node, direct.kind, "", direct.text);
}

static void count_action(Inquiry *inquiry, Node *node)
{
    const IndexedSpawn *spawn = node->spawn;
    bool ran = spawn->source == INDEXED_SPAWN__SOURCE__RAN && node->is_recent;
    if (node->is_recent) {
        inquiry->why->ran += ran;
        inquiry->why->cached += !ran;
        inquiry->why->skipped += spawn->source == INDEXED_SPAWN__SOURCE__SKIPPED;
    }
    for (Against against = 0; against < AGAINST_COUNT && (ran || inquiry->request->lists_actions);
         against++) {
        inquiry->against = against;
        explain(inquiry, node);
        const Causes *causes = &node->blame[against].causes;
        for (size_t i = 0; ran && i < causes->count; i++) {
            FirstCause *cause = causes->items[i];
            cause->example = cause->actions++ ? cause->example : spawn->label;
            cause->micros += micros_of(node->action);
        }
    }
}

static int compare_dearest_first(const void *left, const void *right)
{
    const FirstCause *a = *(FirstCause *const *)left, *b = *(FirstCause *const *)right;
    return COMPARE(b->micros, a->micros) ?: strcmp(a->text, b->text);
}

/* The causes for which some action ran. */
static Causes rank(Arena *arena, const Table *all)
{
    Causes ranked = {0};
    FOR_EACH_ENTRY (entry, all)
        if (((FirstCause *)entry->value)->actions)
            LIST_ADD(arena, &ranked, entry->value);
    LIST_SORT(ranked, compare_dearest_first);
    return ranked;
}

/* `matched` has a flag for each pattern. */
static bool is_asked_about(const Inquiry *inquiry, const Node *node, bool *matched)
{
    const Strings *patterns = &inquiry->request->patterns;
    if (patterns->count == 0)
        return node->is_recent;
    SCOPED_ARENA Arena scratch = arena_like(inquiry->arena);
    bool any = false;
    for (size_t i = 0; i < patterns->count; i++)
        if (label_matches(&scratch, patterns->items[i], node->spawn->label))
            any = matched[i] = true;
    return any;
}

static void make_nodes(Inquiry *inquiry)
{
    const Table *actions = &inquiry->index->actions;
    inquiry->nodes = ARENA_ARRAY(inquiry->arena, Node *, actions->count);
    for (size_t i = 0; i < actions->count; i++) {
        const IndexedAction *action = actions->entries[i].value;
        if (!action->spawns.count || *action->primary_output == '@')
            continue;
        Node *node = inquiry->nodes[i] = ARENA_NEW(inquiry->arena, Node);
        *node = (Node){action, action->spawns.items[0],
                       .is_recent = action->build == inquiry->index->build};
        FOR_EACH (const IndexedSpawn *spawn, action->spawns)
            inquiry->had_cache |=
                node->is_recent && (spawn->missed || spawn->source != INDEXED_SPAWN__SOURCE__RAN);
    }
}

Why *why_ask(Arena *arena, Index *index, const WhyRequest *request, Error *error)
{
    Inquiry inquiry = {arena, index, request, .why = message_new(arena, &why__descriptor)};
    make_nodes(&inquiry);
    bool *matched = ARENA_ARRAY(arena, bool, request->patterns.count);
    FOR_EACH_IN (Node *node, inquiry.nodes, index->actions.count)
        if (node && is_asked_about(&inquiry, node, matched))
            count_action(&inquiry, node);
    for (size_t i = 0; i < request->patterns.count; i++)
        if (!matched[i])
            return error_set_null(error, ENOENT,
                                  "no build with Spinney in %s has executed an action of %s",
                                  index->places.output_base, request->patterns.items[i]);
    FIELD_SET(inquiry.why, causes, rank(arena, &inquiry.causes[AGAINST_EARLIER]));
    FIELD_SET(inquiry.why, misses, rank(arena, &inquiry.causes[AGAINST_CACHE]));
    return inquiry.why;
}
