/* The parts of an explanation that are about accesses. */
#include "tools/cli/print/explanation.h"

#include "base/escape.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/report/print.h"
#include "forest/inputs.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/presentation.h"

enum {
    FEW_ACCESSES = 30
};

/* The path that the user typed, as findings would show it. */
static const char *typed_name(Explanation *explanation)
{
    const Layout *layout = &explanation->builder.layout;
    Arena *arena = layout->arena;
    const char *typed = explanation->options->path;
    if (*typed == '/')
        return layout_display(layout, path_normalize(arena, typed));
    /* An exec path, unless only the working directory makes sense of it. */
    const char *name = path_normalize(arena, typed);
    const char *here = path_absolute(arena, typed, &(Error){0});
    const char *there = path_join(arena, layout->record->action->exec_root, name);
    if (here && !layout_input_over(layout, name) && access(here, F_OK) == 0 &&
        (access(there, F_OK) < 0 || *typed == '.'))
        return layout_display(layout, path_resolve(arena, here));
    return *name ? name : ".";
}

static bool touches(const Layout *layout, const Access *access, const char *name)
{
    if (*access->address)
        return string_equal(access->address, name);
    const char *paths[] = {path_normalize(layout->arena, access->requested), access_path(access)};
    FOR_EACH_IN (const char *path, paths, COUNT_OF(paths)) {
        const char *shown = layout_display(layout, path);
        if (path_beneath(shown, name) || path_beneath(path, name) ||
            (string_equal(name, ".") && *shown != '/' && *shown != '~'))
            return true;
    }
    return false;
}

static const char *operation_name(Arena *arena, const Access *access)
{
    return message_enum_name(arena, &access__operation__descriptor, access->operation);
}

static bool passes(const Explanation *explanation, const Access *access, const char *name)
{
    const ExplanationOptions *options = explanation->options;
    const DiagnosisBuilder *builder = &explanation->builder;
    return (!options->failed || access->error) &&
           (!options->operation ||
            string_equal(options->operation, operation_name(builder->arena, access))) &&
           (!options->program ||
            string_equal(options->program, diagnosis_program(builder, access))) &&
           (!name || touches(&builder->layout, access, name));
}

/* An input's own link is not worth an arrow; a way out of the sandbox is. */
static const char *describe_target(const Layout *layout, const Access *access)
{
    if (*access->address)
        return access->address;
    const char *asked = layout_display(layout, access->requested);
    const char *reached = layout_display(layout, access_path(access));
    bool outside =
        layout_zone(layout, access->requested) == ZONE_TREE && layout->traits->declares_inputs;
    asked = outside ? access->requested : asked;
    if (string_equal(asked, reached) || !*access->resolved)
        return asked;
    return arena_printf(layout->arena, "%s -> %s", asked, reached);
}

void explain_accesses(Explanation *explanation)
{
    const DiagnosisBuilder *builder = &explanation->builder;
    const Trace *trace = builder->record->trace;
    Arena *arena = builder->arena;
    const char *name = explanation->options->path ? typed_name(explanation) : NULL;
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (!passes(explanation, access, name))
            continue;
        const char *program = diagnosis_program(builder, access);
        const char *target = describe_target(&builder->layout, access);
        text_printf(explanation->out, "%-8s %-8s %-12s %s\n", operation_name(arena, access),
                    access->error ? strerrorname_np(access->error) ?: "error" : "ok",
                    escape_for_display(arena, program),
                    escape_for_display(arena, explain_redacted(explanation, target)));
    }
}

/* The inputs that stand at `name`, come from it, or lie beneath it. */
static Inputs find_inputs(Explanation *explanation, const char *name)
{
    Layout *layout = &explanation->builder.layout;
    const Action *action = layout->record->action;
    Inputs found = {0};
    Input *exact = (Input *)layout_input(layout, name);
    if (exact)
        LIST_ADD(layout->arena, &found, exact);
    FOR_EACH_OF (Input *input, action, inputs) {
        const char *source = input_source(input) ?: "";
        if (*source == '/')
            source = layout_display(layout, source);
        if (input != exact && (path_beneath(input->path, name) || path_beneath(source, name) ||
                               (!input->directory && path_beneath(name, source))))
            LIST_ADD(layout->arena, &found, input);
    }
    return found;
}

static void tell_whether_declared(Explanation *explanation, const char *name, const Inputs *inputs)
{
    const Layout *layout = &explanation->builder.layout;
    const Input *folder = layout_input_over(layout, name);
    if (inputs->count)
        explain_row(explanation, "declared", "yes, as the input %s%s%s", inputs->items[0]->path,
                    explain_origin(layout->arena, inputs->items[0]),
                    inputs->count > 1
                        ? arena_printf(layout->arena, " and %zu more", inputs->count - 1)
                        : "");
    else if (layout_is_output(layout, name))
        explain_row(explanation, "declared", "yes, as an output");
    else if (folder)
        explain_row(explanation, "declared", "no: it was not in the input folder %s", folder->path);
    else
        explain_row(explanation, "declared", "no%s",
                    *name == '/' || *name == '~' ? ": it is a path of the host" : "");
}

static void tell_whether_staged(Explanation *explanation, const Inputs *inputs)
{
    const Record *record = explanation->record;
    const Presentation *presentation = record->presentation;
    Arena *arena = explanation->arena;
    const PresentationTraits *traits = presentation_traits(presentation);
    if (!traits->links && !traits->copies) {
        explain_row(explanation, "staged", "no: the command ran in place");
        return;
    }
    if (!inputs->count || !*presentation->exec_root) {
        explain_row(explanation, "staged", "%s",
                    inputs->count ? "unknown: a log does not say" : "no");
        return;
    }
    const Input *input = inputs->items[0];
    const char *source = input_source(input);
    /* Bazel's hermetic sandbox has hard links or copies. */
    bool copied = traits->copies ||
                  (!traits->staged && record->confinement->host == CONFINEMENT__HOST__ABSENT);
    if (!source || input->directory)
        explain_row(explanation, "staged", "yes, at %s%s", input->path,
                    input->directory ? ", file by file" : "");
    else
        explain_row(explanation, "staged", "yes, at %s, as a %s %s", input->path,
                    copied ? "copy of" : "link to",
                    path_join(arena, record->action->exec_root, source));
}

static void tell_who_touched(Explanation *explanation, const char *name)
{
    const DiagnosisBuilder *builder = &explanation->builder;
    const Trace *trace = builder->record->trace;
    Arena *arena = builder->arena;
    const char *last = "";
    size_t count = 0;
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (!passes(explanation, access, name) || ++count > FEW_ACCESSES)
            continue;
        const char *who = strings_join(arena, diagnosis_chain(builder, access), " > ");
        if (count == 1 || !string_equal(who, last))
            explain_row(explanation, "touched by", "%s", who);
        last = who;
        explain_row(explanation, "", "%s %s (%s): %s", operation_name(arena, access),
                    describe_target(&builder->layout, access), access->call,
                    access->error ? strerror(access->error) : "succeeded");
    }
    if (count == 0)
        explain_row(explanation, "touched by", "%s",
                    trace->n_gaps ? "nobody that was seen, but the trace is incomplete" : "nobody");
    if (count > FEW_ACCESSES)
        explain_row(explanation, "", "and %zu more (--accesses lists them)", count - FEW_ACCESSES);
}

void explain_path(Explanation *explanation)
{
    const char *name = typed_name(explanation);
    Inputs inputs = find_inputs(explanation, name);
    text_printf(explanation->out, "%s\n", escape_for_display(explanation->arena, name));
    tell_whether_declared(explanation, name, &inputs);
    tell_whether_staged(explanation, &inputs);
    if (!explanation->diagnosis) {
        explain_untraced(explanation);
        return;
    }
    tell_who_touched(explanation, name);
    FOR_EACH_OF (Finding *finding, explanation->diagnosis, findings) {
        if (!path_beneath(finding->path, name))
            continue;
        text_add_char(explanation->out, '\n');
        print_cause(explanation->out, &finding, 1, explanation->colour);
    }
}
