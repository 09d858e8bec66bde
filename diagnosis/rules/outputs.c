/* Rules about what an action left as its outputs. */
#include "diagnosis/rules/rule.h"

/* Keys for lists of stray files, which no file can have as its name. */
#define IN_FOREST "/forest"
#define ANYWHERE "/"

enum {
    MOST_STRAYS = 3
};

/* Whether a change made or removed a file that may have been meant as an output. */
static bool concerns_stray(const Evidence *evidence, const Observation *change)
{
    const Access *access = change->access;
    const char *name = change->location.name;
    return !access->error && access->type != ACCESS__TYPE__SPECIAL &&
           access->operation != ACCESS__OPERATION__MKDIR &&
           access->operation != ACCESS__OPERATION__CHANGE && !path_beneath(name, "/dev") &&
           !path_beneath(name, "/proc") && !layout_is_output(evidence->layout, name);
}

static void add_stray(Arena *arena, Table *strays, const char *key, const Observation *stray)
{
    Observations *list = table_obtain(arena, strays, key, sizeof(Observations));
    if (list->count < MOST_STRAYS)
        LIST_ADD(arena, list, stray);
}

/* The first few files that the action left beside its outputs: by name, and under two more keys. */
static void *find_strays(const Evidence *evidence)
{
    Arena *arena = evidence->arena;
    Table left = {0}, *strays = ARENA_NEW(arena, Table);
    FOR_EACH (const Observation *change, evidence->observations[OBSERVED_CHANGE]) {
        bool removed = change->access->operation == ACCESS__OPERATION__REMOVE;
        if (concerns_stray(evidence, change))
            table_put(arena, &left, access_path(change->access), removed ? NULL : change);
    }
    FOR_EACH_ENTRY (entry, &left) {
        const Observation *stray = entry->value;
        if (!stray)
            continue;
        add_stray(arena, strays, path_name(stray->location.name), stray);
        add_stray(arena, strays, ANYWHERE, stray);
        if (stray->location.zone == ZONE_FOREST)
            add_stray(arena, strays, IN_FOREST, stray);
    }
    return strays;
}

static void report_absent(const Evidence *evidence, Reporter *out, const char *output)
{
    Arena *arena = evidence->arena;
    const Table *strays = evidence_index(evidence, find_strays);
    const Observations *likely = table_get(strays, path_name(output));
    likely = likely ?: table_get(strays, IN_FOREST) ?: table_get(strays, ANYWHERE);
    if (likely) {
        Strings names = {0};
        FOR_EACH (const Observation *stray, *likely)
            strings_add(arena, &names, evidence_shown(evidence, stray->access));
        rule_report(out, likely->items[0]->access, output,
                    "did not make its output %s; it wrote %s instead", output,
                    strings_join(arena, names, ", "));
        rule_group_by_folder(out);
    } else {
        rule_report(out, NULL, output, "did not make its output %s", output);
    }
    const char *program = absent_program(evidence);
    if (program)
        rule_fix(out,
                 "it looked for the program %s and found none: declare that as a tool, or "
                 "install it",
                 program);
    else
        rule_fix(out, "write to the output's full path ($@ or $(location ...) in a genrule), or "
                      "stop declaring it");
}

void review_missing_outputs(const Evidence *evidence, Reporter *out)
{
    const Action *action = evidence->record->action;
    const Outcome *outcome = evidence->record->outcome;
    if (rule_outputs_are_void(evidence))
        return;
    for (size_t i = 0; i < outcome->n_products && i < action->n_outputs; i++) {
        const Output *output = action->outputs[i];
        Product__Type type = outcome->products[i]->type;
        if (output->directory && type == PRODUCT__TYPE__FILE)
            rule_report(out, NULL, output->path, "made a file in place of its output folder %s",
                        output->path)
                ->fix = "write into the folder, or declare the output as a file";
        else if (type == PRODUCT__TYPE__ABSENT && !output->optional)
            report_absent(evidence, out, output->path);
    }
}

/* The target of an output from declare_symlink need not exist. */
static bool may_dangle(const Evidence *evidence, const OutputLink *link)
{
    return !link->into_sandbox && layout_is_declared_link(evidence->layout, link->path);
}

void review_dangling_outputs(const Evidence *evidence, Reporter *out)
{
    if (rule_outputs_are_void(evidence))
        return;
    FOR_EACH_OF (const OutputLink *link, evidence->record->outcome, links) {
        if (!(link->into_sandbox || link->dangling) || may_dangle(evidence, link))
            continue;
        const char *target = layout_exec_path(evidence->layout, link->target) ?: link->target;
        rule_report(out, rule_maker_of(evidence, link->path), link->path,
                    "made its output %s a link to %s, %s", link->path, target,
                    link->into_sandbox ? "in the sandbox" : "which does not exist");
        rule_fix(out, link->into_sandbox
                          ? "copy the file (cp -L), or make the link relative"
                          : "copy the file (cp -L), or declare the output with declare_symlink");
        rule_group(out, path_without_configuration(link->output));
    }
}
