/* Which conditions each file depends on, by changing one at a time. */
#include "audit/experiment/compare/difference.h"
#include "audit/experiment/verify/verifier.h"
#include "base/path.h"
#include "diagnosis/redact.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

/* Stands for the action's success, among the exec paths of its files. */
#define RESULT ""

/* What a file depends on, and two runs that show it. */
typedef struct {
    Conditions conditions;
    const Rerun *before, *after; /* NULL if it does not vary */
} Dependence;

static bool differ_at(const Rerun *a, const Rerun *b, const char *path)
{
    if (a->ending == RERUN_NOT_RUN || b->ending == RERUN_NOT_RUN)
        return false;
    bool first = a->ending == RERUN_SUCCEEDED, second = b->ending == RERUN_SUCCEEDED;
    if (string_equal(path, RESULT))
        return first != second;
    return first && second && snapshots_differ_at(&a->outputs, &b->outputs, path);
}

static Conditions with_prerequisites(const Verifier *verifier, Condition condition)
{
    Conditions changed = CONDITION_BIT(condition);
    if (changed & CONDITIONS_OF_INPUTS)
        changed |= verifier->changeable & CONDITION_BIT(CONDITION__LINKS);
    return changed;
}

/* The run that differs from a condition's own in nothing else. */
static const Rerun *counterpart(const Verifier *verifier, Condition condition)
{
    const Rerun *with_files = verifier->one_changed[CONDITION__LINKS];
    if (CONDITION_BIT(condition) & CONDITIONS_OF_INPUTS && with_files)
        return with_files;
    return verifier->control;
}

static const Rerun *run_once(Verifier *verifier, Rerun **rerun, Change change)
{
    *rerun = *rerun ?: verifier_run(verifier, change);
    return *rerun;
}

static void change_each(Verifier *verifier)
{
    /* Backwards, so that LINKS comes before the two that build on it. */
    for (int condition = CONDITION_COUNT - 1; condition >= 0; condition--) {
        if (!(verifier->changeable & CONDITION_BIT(condition)))
            continue;
        if (condition == CONDITION__CLOCK) /* its new files get the real time */
            wait_past(verifier_frozen_at(verifier));
        Rerun *rerun =
            verifier_run(verifier, (Change){.changed = with_prerequisites(verifier, condition)});
        if (rerun->ending == RERUN_NOT_RUN) {
            conditions_give_up(verifier, CONDITION_BIT(condition), rerun->obstacle);
        } else if (condition == CONDITION__CLOCK && rerun->ending != RERUN_SUCCEEDED) {
            /* Files keep the real time, which is likelier to be the cause than the date is. */
            conditions_give_up(verifier, CONDITION_BIT(condition),
                               "the action fails when its clock is set back");
        } else {
            verifier->one_changed[condition] = rerun;
            if (condition != CONDITION__LINKS &&
                !reruns_differ(verifier->arena, rerun, counterpart(verifier, condition)))
                rerun_discard(verifier->arena, rerun);
        }
    }
}

static bool locate(const Verifier *verifier, const Dependence *dependence, const char *path,
                   Difference *out)
{
    const SnapshotFile *before = table_get(&dependence->before->outputs.files, path);
    const SnapshotFile *after = table_get(&dependence->after->outputs.files, path);
    if (!before || !after) {
        *out = (Difference){.part = "whether it is made at all", .offset = -1};
        return true;
    }
    if (!before->has_contents || !after->has_contents) {
        *out =
            (Difference){.part = "the link's target",
                         .offset = -1,
                         .values = {before->target ?: "(no link)", after->target ?: "(no link)"}};
        return true;
    }
    const char *paths[] = {path_join(verifier->arena, dependence->before->outputs.root, path),
                           path_join(verifier->arena, dependence->after->outputs.root, path)};
    return difference_find(verifier->arena, paths, verifier->series->scratch.path, out,
                           &(Error){0}) == 0;
}

/*
 * For a file that differs between two runs under the same conditions. That is chance, unless each
 * holds the time of its run: a static program reads the clock without the preloaded library.
 */
static Dependence unsteady(const Verifier *verifier, const Rerun *before, const Rerun *after,
                           const char *path)
{
    Dependence dependence = {CONDITION_BIT(CONDITION__CHANCE), before, after};
    Difference difference;
    if (!string_equal(path, RESULT) && locate(verifier, &dependence, path, &difference) &&
        difference_holds_time(&difference, 0, before->started - 1, before->ended + 1) &&
        difference_holds_time(&difference, 1, after->started - 1, after->ended + 1))
        dependence.conditions = CONDITION_BIT(CONDITION__CLOCK);
    return dependence;
}

/* The time zone is changed by a variable, which an output that lists the environment would show. */
static bool shows_environment(Verifier *verifier, const char *path)
{
    const Rerun *rerun =
        run_once(verifier, &verifier->extra_variable, (Change){.extra_variable = true});
    return differ_at(verifier->control, rerun, path);
}

/* For a file that no single condition changes. Chance still may, or several conditions together. */
static Dependence judge_together(Verifier *verifier, const char *path)
{
    Change all = {.changed = verifier->changeable};
    const Rerun *first = run_once(verifier, &verifier->all_changed, all);
    if (!differ_at(verifier->control, first, path) || shows_environment(verifier, path))
        return (Dependence){0};
    const Rerun *second = run_once(verifier, &verifier->all_changed_again, all);
    if (differ_at(first, second, path))
        return unsteady(verifier, first, second, path);
    return (Dependence){0, verifier->control, first};
}

static Dependence judge(Verifier *verifier, const char *path)
{
    const Rerun *again = control_repeat(verifier);
    if (differ_at(verifier->control, again, path) ||
        (verifier->flaky && string_equal(path, RESULT)))
        return unsteady(verifier, verifier->control, again, path);

    Dependence dependence = {0};
    for (Condition condition = 0; (int)condition < CONDITION_COUNT; condition++) {
        const Rerun *rerun = verifier->one_changed[condition];
        const Rerun *unchanged = counterpart(verifier, condition);
        if (!rerun || !differ_at(unchanged, rerun, path))
            continue;
        if (condition == CONDITION__TIME_ZONE && shows_environment(verifier, path))
            continue;
        /* Two controls can agree by luck, so a cause has to give the same result twice. */
        if (condition != CONDITION__CLOCK) {
            Change change = {.changed = with_prerequisites(verifier, condition)};
            const Rerun *repeated =
                run_once(verifier, &verifier->one_changed_again[condition], change);
            if (differ_at(rerun, repeated, path))
                return unsteady(verifier, rerun, repeated, path);
        }
        if (!dependence.conditions)
            dependence = (Dependence){0, unchanged, rerun};
        dependence.conditions |= CONDITION_BIT(condition);
    }
    return dependence.conditions ? dependence : judge_together(verifier, path);
}

static void describe_place(const Verifier *verifier, const Dependence *dependence,
                           Variation *variation)
{
    Difference difference;
    if (!locate(verifier, dependence, variation->path, &difference))
        return;
    FIELD_SET(variation, members, difference.members);
    variation->part = difference.part;
    variation->offset = difference.offset;

    const char **excerpts = ARENA_ARRAY(verifier->arena, const char *, 2);
    if (!difference_excerpts(verifier->arena, &difference, excerpts))
        return;
    for (int side = 0; side < 2; side++)
        excerpts[side] = redact_text(verifier->arena, verifier->record, excerpts[side]);
    if (string_equal(excerpts[0], excerpts[1]))
        return;
    difference_shorten(verifier->arena, excerpts);
    variation->excerpts = excerpts;
    variation->n_excerpts = 2;
}

/* `output` is NULL for RESULT. Files of one output folder that vary alike are one Variation. */
static void examine(Verifier *verifier, const char *path, const Output *output)
{
    Arena *arena = verifier->arena;
    Dependence dependence = judge(verifier, path);
    if (!dependence.before)
        return;
    const char *key =
        arena_printf(arena, "%x %s", dependence.conditions, output ? output->path : RESULT);
    Variation *variation = table_get(&verifier->reported, key);
    if (variation) {
        variation->more_files++;
        return;
    }
    variation = message_new(arena, &variation__descriptor);
    table_put(arena, &verifier->reported, key, variation);
    variation->path = output ? path : record_first_output(verifier->record->action);
    variation->fails = !output;
    variation->offset = -1;
    for (Condition condition = 0; (int)condition < CONDITION_COUNT; condition++)
        if (dependence.conditions & CONDITION_BIT(condition))
            FIELD_ADD(arena, variation, conditions, condition);
    if (output)
        describe_place(verifier, &dependence, variation);
    else
        variation->complaint = clues_complaint(verifier, dependence.before, dependence.after);
    if (dependence.conditions & CONDITION_BIT(CONDITION__LINKS))
        FIELD_SET(variation, aliases, clues_aliases(verifier, dependence.after));
    FIELD_ADD(arena, verifier->verification, variations, variation);
}

static void add_files(Arena *arena, Table *outputs, const Rerun *rerun)
{
    for (size_t i = 0; rerun && i < rerun->outputs.files.count; i++) {
        const TableEntry *entry = &rerun->outputs.files.entries[i];
        const SnapshotFile *file = entry->value;
        table_put(arena, outputs, entry->key, file->output);
    }
}

/* The first run may have made something that no rerun makes. That must not pass for verified. */
static void note_unexplained(Verifier *verifier)
{
    FOR_EACH_ENTRY (entry, &verifier->series->first.outputs.files) {
        const char *path = entry->key;
        if (!differ_at(&verifier->series->first, verifier->control, path) ||
            shows_environment(verifier, path))
            continue;
        verifier->verification->skip = VERIFICATION__SKIP__NOT_REPEATABLE;
        verifier->verification->skip_detail = arena_printf(
            verifier->arena, "%s is no longer made as it first was, and no condition explains that",
            path);
        return;
    }
}

void isolate_conditions(Verifier *verifier)
{
    Arena *arena = verifier->arena;
    change_each(verifier);

    Table outputs = {0}; /* from each file that any run made to its Output */
    add_files(arena, &outputs, verifier->control);
    add_files(arena, &outputs, control_repeat(verifier));
    add_files(arena, &outputs, verifier->all_changed);
    for (int condition = 0; condition < CONDITION_COUNT; condition++)
        add_files(arena, &outputs, verifier->one_changed[condition]);

    examine(verifier, RESULT, NULL);
    FOR_EACH (const char *path, table_sorted_keys(arena, &outputs))
        examine(verifier, path, table_get(&outputs, path));
    if (!verifier->verification->n_variations)
        note_unexplained(verifier);
}
