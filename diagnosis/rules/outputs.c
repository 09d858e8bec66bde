/* Rules about what an action left as its outputs. */
#include "diagnosis/rules/rule.h"

#include "bazel/names/exec_root.h"

enum {
    MOST_STRAYS = 3
};

/* The files that the action made and left behind, other than its outputs, by path. */
static Table find_strays(const Evidence *evidence)
{
    Table strays = {0};
    const Observations *changes = &evidence->observations[OBSERVED_CHANGE];
    for (size_t i = 0; i < changes->count; i++) {
        const Observation *observation = changes->items[i];
        Access__Operation operation = observation->access->operation;
        if (observation->access->error || observation->access->type == ACCESS__TYPE__SPECIAL ||
            operation == ACCESS__OPERATION__MKDIR || operation == ACCESS__OPERATION__CHANGE ||
            path_beneath(observation->location.name, "/dev") ||
            path_beneath(observation->location.name, "/proc") ||
            layout_is_output(evidence->layout, observation->location.name))
            continue;
        table_insert(evidence->arena, &strays, access_path(observation->access), NULL)->value =
            operation == ACCESS__OPERATION__REMOVE ? NULL : (void *)observation;
    }
    return strays;
}

/* The first few strays of each name, in the execroot, and anywhere: the likeliest come first. */
typedef struct {
    Table by_name;
    Observations in_forest, all;
} Strays;

static void add_stray(Arena *arena, Observations *list, const Observation *stray)
{
    if (list->count < MOST_STRAYS)
        ARENA_PUSH(arena, list->items, list->count, stray);
}

static Strays *sort_strays(const Evidence *evidence)
{
    Arena *arena = evidence->arena;
    Table found = find_strays(evidence);
    Strays *strays = ARENA_NEW(arena, Strays);
    for (size_t i = 0; i < found.count; i++) {
        const Observation *stray = found.entries[i].value;
        if (!stray)
            continue;
        TableEntry *entry =
            table_insert(arena, &strays->by_name, path_name(stray->location.name), NULL);
        entry->value = entry->value ?: ARENA_NEW(arena, Observations);
        add_stray(arena, entry->value, stray);
        add_stray(arena, &strays->all, stray);
        if (stray->location.zone == ZONE_FOREST)
            add_stray(arena, &strays->in_forest, stray);
    }
    return strays;
}

static void report_absent(const Evidence *evidence, Reporter *out, const Strays *strays,
                          const char *output)
{
    Arena *arena = evidence->arena;
    const Observations *likely = table_get(&strays->by_name, path_name(output));
    if (!likely)
        likely = strays->in_forest.count ? &strays->in_forest : &strays->all;
    Strings names = {0};
    for (size_t i = 0; i < likely->count; i++)
        strings_add(arena, &names,
                    layout_display(evidence->layout, access_path(likely->items[i]->access)));
    const Access *first = likely->count ? likely->items[0]->access : NULL;
    const char *instead = first ? arena_printf(arena, "; it wrote %s instead",
                                               strings_join(arena, names.items, names.count, ", "))
                                : "";
    Finding *finding =
        rule_report(out, first, output, "did not make its output %s%s", output, instead);
    finding->fix = "write to the output's full path ($@ or $(location ...) in a genrule), or stop "
                   "declaring it";
    const char *program = rule_absent_program(evidence);
    if (program)
        finding->fix = arena_printf(arena,
                                    "it looked for the program %s and found none: declare "
                                    "that as a tool, or install it",
                                    program);
    if (first)
        rule_group_by_folder(out, finding, first);
}

void review_missing_outputs(const Evidence *evidence, Reporter *out)
{
    const Action *action = evidence->record->action;
    const Outcome *outcome = evidence->record->outcome;
    const Strays *strays = NULL;
    for (size_t i = 0; !evidence->failed && i < outcome->n_products && i < action->n_outputs; i++) {
        const Output *output = action->outputs[i];
        Product__Type type = outcome->products[i]->type;
        if (output->directory && type == PRODUCT__TYPE__FILE) {
            rule_report(out, NULL, output->path, "made a file in place of its output folder %s",
                        output->path)
                ->fix = "write into the folder, or declare the output as a file";
        } else if (type == PRODUCT__TYPE__ABSENT && !output->optional) {
            strays = strays ?: sort_strays(evidence);
            report_absent(evidence, out, strays, output->path);
        }
    }
}

static Table declared_links(const Evidence *evidence)
{
    const Action *action = evidence->record->action;
    Table links = {0};
    for (size_t i = 0; i < action->n_outputs; i++)
        if (action->outputs[i]->symlink)
            table_add(evidence->arena, &links, action->outputs[i]->path);
    return links;
}

void review_dangling_outputs(const Evidence *evidence, Reporter *out)
{
    const Outcome *outcome = evidence->record->outcome;
    Table declared = declared_links(evidence);
    /* A failed action may not have got as far as making a link's target, or removing the link. */
    for (size_t i = 0; !evidence->failed && i < outcome->n_links; i++) {
        const OutputLink *link = outcome->links[i];
        if (!link->into_sandbox && (!link->dangling || table_find(&declared, link->path)))
            continue;
        const char *target = layout_exec_path(evidence->layout, link->target) ?: link->target;
        Finding *finding =
            rule_report(out, rule_maker_of(evidence, link->path), link->path,
                        "made its output %s a link to %s, %s", link->path, target,
                        link->into_sandbox ? "in the sandbox" : "which does not exist");
        finding->fix = link->into_sandbox
                           ? "copy the file (cp -L), or make the link relative"
                           : "copy the file (cp -L), or declare the output with declare_symlink";
        finding->cause = arena_printf(evidence->arena, "%s %s", finding->rule,
                                      exec_path_within_configuration(link->output) ?: link->output);
    }
}
