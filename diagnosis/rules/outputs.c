/* Rules about what an action left as its outputs. */
#include "diagnosis/rules/rule.h"

#include "bazel/names/exec_root.h"

enum {
    MOST_STRAYS = 3
};

/* The files that the action made and left behind, other than its outputs, by path. */
static Table find_strays(Evidence *evidence)
{
    Table strays = {0};
    const Observations *changes = &evidence->observations[OBSERVED_CHANGE];
    for (size_t i = 0; i < changes->count; i++) {
        Observation *observation = &changes->items[i];
        Access__Operation operation = observation->access->operation;
        if (observation->access->error || observation->access->type == ACCESS__TYPE__SPECIAL ||
            operation == ACCESS__OPERATION__MKDIR || operation == ACCESS__OPERATION__CHANGE ||
            path_beneath(observation->location.name, "/dev") ||
            path_beneath(observation->location.name, "/proc") ||
            layout_is_output(evidence->layout, observation->location.name))
            continue;
        table_insert(evidence->arena, &strays, access_path(observation->access), NULL)->value =
            operation == ACCESS__OPERATION__REMOVE ? NULL : observation;
    }
    return strays;
}

/* A file of the output's name comes first, then those in the execroot. */
static int likeness(const Observation *stray, const char *output)
{
    if (string_equal(path_name(stray->location.name), path_name(output)))
        return 2;
    return stray->location.zone == ZONE_FOREST;
}

static void report_absent(Evidence *evidence, const Table *strays, const char *output)
{
    Arena *arena = evidence->arena;
    Strings names = {0};
    const Access *first = NULL;
    for (int wanted = 2; wanted >= 0 && !first; wanted--) {
        for (size_t i = 0; i < strays->count && names.count < MOST_STRAYS; i++) {
            const Observation *stray = strays->entries[i].value;
            if (!stray || likeness(stray, output) != wanted)
                continue;
            first = first ?: stray->access;
            strings_add(arena, &names,
                        layout_display(evidence->layout, access_path(stray->access)));
        }
    }
    const char *instead = first ? arena_printf(arena, "; it wrote %s instead",
                                               strings_join(arena, names.items, names.count, ", "))
                                : "";
    Finding *finding =
        rule_report(evidence, first, output, "did not make its output %s%s", output, instead);
    finding->fix = "write to the output's full path ($@ or $(location ...) in a genrule), or stop "
                   "declaring it";
    if (first)
        rule_group_by_folder(evidence, finding, first);
}

void review_missing_outputs(Evidence *evidence)
{
    const Action *action = evidence->record->action;
    const Outcome *outcome = evidence->record->outcome;
    Table strays = {0};
    for (size_t i = 0; !evidence->failed && i < outcome->n_products && i < action->n_outputs; i++) {
        const Output *output = action->outputs[i];
        Product__Type type = outcome->products[i]->type;
        if (output->directory && type == PRODUCT__TYPE__FILE) {
            rule_report(evidence, NULL, output->path,
                        "made a file in place of its output folder %s", output->path)
                ->fix = "write into the folder, or declare the output as a file";
        } else if (type == PRODUCT__TYPE__ABSENT && !output->optional) {
            strays = strays.count ? strays : find_strays(evidence);
            report_absent(evidence, &strays, output->path);
        }
    }
}

static bool is_declared_link(const Action *action, const OutputLink *link)
{
    for (size_t i = 0; i < action->n_outputs; i++)
        if (action->outputs[i]->symlink && string_equal(action->outputs[i]->path, link->path))
            return true;
    return false;
}

static const Access *maker_of(Evidence *evidence, const char *exec_path)
{
    Occurrences here = evidence_at(
        evidence, path_join(evidence->arena, evidence->record->presentation->exec_root, exec_path));
    for (size_t i = here.count; i-- > 0;)
        if (evidence_access(evidence, here.items[i])->operation == ACCESS__OPERATION__CREATE)
            return evidence_access(evidence, here.items[i]);
    return NULL;
}

void review_dangling_outputs(Evidence *evidence)
{
    const Outcome *outcome = evidence->record->outcome;
    for (size_t i = 0; i < outcome->n_links; i++) {
        const OutputLink *link = outcome->links[i];
        /* A failed action may not have got as far as making the target. */
        if (!link->into_sandbox && (!link->dangling || evidence->failed ||
                                    is_declared_link(evidence->record->action, link)))
            continue;
        const char *target = layout_exec_path(evidence->layout, link->target) ?: link->target;
        Finding *finding =
            rule_report(evidence, maker_of(evidence, link->path), link->path,
                        "made its output %s a link to %s, %s", link->path, target,
                        link->into_sandbox ? "in the sandbox" : "which does not exist");
        finding->fix = link->into_sandbox
                           ? "copy the file (cp -L), or make the link relative"
                           : "copy the file (cp -L), or declare the output with declare_symlink";
        finding->cause = arena_printf(evidence->arena, "dangling-output %s",
                                      exec_path_within_configuration(link->output) ?: link->output);
    }
}
