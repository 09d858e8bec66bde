/* The parts of an account that are about accesses. */
#include "tools/cli/investigate/account.h"

#include "base/escape.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/print.h"
#include "forest/scan.h"
#include "proto/action.h"
#include "proto/message.h"

enum {
    FEW_ACCESSES = 30
};

/* The path that the user typed, as findings would show it. */
static const char *typed_name(Account *account)
{
    const Layout *layout = &account->inquiry.layout;
    Arena *arena = layout->arena;
    const char *typed = account->options->path;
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
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *shown = layout_display(layout, paths[i]);
        if (path_beneath(shown, name) || path_beneath(paths[i], name) ||
            (string_equal(name, ".") && *shown != '/' && *shown != '~'))
            return true;
    }
    return false;
}

static const char *operation_name(Arena *arena, const Access *access)
{
    return message_enum_name(arena, &access__operation__descriptor, access->operation);
}

static bool passes(const Account *account, const Access *access, const char *name)
{
    const AccountOptions *options = account->options;
    const Inquiry *inquiry = &account->inquiry;
    return (!options->failed || access->error) &&
           (!options->operation ||
            string_equal(options->operation, operation_name(inquiry->arena, access))) &&
           (!options->program ||
            string_equal(options->program, inquiry_program(inquiry, access))) &&
           (!name || touches(&inquiry->layout, access, name));
}

/* An input's own link is not worth an arrow; a way out of the sandbox is. */
static const char *describe_target(const Layout *layout, const Access *access)
{
    if (*access->address)
        return access->address;
    const char *asked = layout_display(layout, access->requested);
    const char *reached = layout_display(layout, access_path(access));
    bool outside = layout_locate(layout, access->requested).zone == ZONE_TREE &&
                   layout->record->presentation->method != PRESENTATION__METHOD__IN_PLACE;
    asked = outside ? access->requested : asked;
    if (string_equal(asked, reached) || !*access->resolved)
        return asked;
    return arena_printf(layout->arena, "%s -> %s", asked, reached);
}

void account_accesses(Account *account)
{
    const Inquiry *inquiry = &account->inquiry;
    const Trace *trace = inquiry->record->trace;
    Arena *arena = inquiry->arena;
    const char *name = account->options->path ? typed_name(account) : NULL;
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        if (passes(account, access, name))
            text_printf(account->out, "%-8s %-8s %-12s %s\n", operation_name(arena, access),
                        access->error ? strerrorname_np(access->error) ?: "error" : "ok",
                        escape_for_display(arena, inquiry_program(inquiry, access)),
                        escape_for_display(arena, describe_target(&inquiry->layout, access)));
    }
}

/* The inputs that stand at `name`, come from it, or lie beneath it. */
static Inputs find_inputs(Account *account, const char *name)
{
    Layout *layout = &account->inquiry.layout;
    const Action *action = layout->record->action;
    Inputs found = {0};
    Input *exact = (Input *)layout_input(layout, name);
    if (exact)
        ARENA_PUSH(layout->arena, found.items, found.count, exact);
    for (size_t i = 0; i < action->n_inputs; i++) {
        Input *input = action->inputs[i];
        const char *source = input_source(input);
        if (!source)
            source = "";
        else if (*source == '/')
            source = layout_display(layout, source);
        if (input != exact && (path_beneath(input->path, name) || path_beneath(source, name) ||
                               (!input->directory && path_beneath(name, source))))
            ARENA_PUSH(layout->arena, found.items, found.count, input);
    }
    return found;
}

static void tell_whether_declared(Account *account, const char *name, const Inputs *inputs)
{
    const Layout *layout = &account->inquiry.layout;
    const Input *folder = layout_input_over(layout, name);
    if (inputs->count)
        account_row(account, "declared", "yes, as the input %s%s%s", inputs->items[0]->path,
                    account_origin(layout->arena, inputs->items[0]),
                    inputs->count > 1
                        ? arena_printf(layout->arena, " and %zu more", inputs->count - 1)
                        : "");
    else if (layout_is_output(layout, name))
        account_row(account, "declared", "yes, as an output");
    else if (folder)
        account_row(account, "declared", "no: it was not in the input folder %s", folder->path);
    else
        account_row(account, "declared", "no%s",
                    *name == '/' || *name == '~' ? ": it is a path of the host" : "");
}

static void tell_whether_staged(Account *account, const Inputs *inputs)
{
    const Record *record = account->subject->record;
    const Presentation *presentation = record->presentation;
    Arena *arena = account->inquiry.arena;
    if (presentation->method == PRESENTATION__METHOD__IN_PLACE) {
        account_row(account, "staged", "no: the command ran in place");
        return;
    }
    if (!inputs->count || !*presentation->exec_root) {
        account_row(account, "staged", "%s", inputs->count ? "unknown: a log does not say" : "no");
        return;
    }
    const Input *input = inputs->items[0];
    const char *source = input_source(input);
    bool copied = presentation->method == PRESENTATION__METHOD__COPY ||
                  (presentation->method == PRESENTATION__METHOD__ADOPTED &&
                   record->confinement->host == CONFINEMENT__HOST__ABSENT);
    if (!source || input->directory)
        account_row(account, "staged", "yes, at %s%s", input->path,
                    input->directory ? ", file by file" : "");
    else
        account_row(account, "staged", "yes, at %s, as a %s %s", input->path,
                    copied ? "copy of" : "link to",
                    path_join(arena, record->action->exec_root, source));
}

static void tell_who_touched(Account *account, const char *name)
{
    const Inquiry *inquiry = &account->inquiry;
    const Trace *trace = inquiry->record->trace;
    Arena *arena = inquiry->arena;
    const char *last = "";
    size_t count = 0;
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        if (!passes(account, access, name) || ++count > FEW_ACCESSES)
            continue;
        Strings chain = inquiry_chain(inquiry, access);
        const char *who = strings_join(arena, chain.items, chain.count, " > ");
        if (count == 1 || !string_equal(who, last))
            account_row(account, "touched by", "%s", who);
        last = who;
        account_row(account, "", "%s %s (%s): %s", operation_name(arena, access),
                    describe_target(&inquiry->layout, access), access->call,
                    access->error ? strerror(access->error) : "succeeded");
    }
    if (count == 0)
        account_row(account, "touched by", "%s",
                    trace->n_gaps ? "nobody that was seen, but the trace is incomplete" : "nobody");
    if (count > FEW_ACCESSES)
        account_row(account, "", "and %zu more (--accesses lists them)", count - FEW_ACCESSES);
}

void account_path(Account *account)
{
    const char *name = typed_name(account);
    Inputs inputs = find_inputs(account, name);
    text_printf(account->out, "%s\n", escape_for_display(account->out->arena, name));
    tell_whether_declared(account, name, &inputs);
    tell_whether_staged(account, &inputs);
    if (!account->diagnosis) {
        account_untraced(account);
        return;
    }
    tell_who_touched(account, name);
    for (size_t i = 0; i < account->diagnosis->n_findings; i++) {
        if (!path_beneath(account->diagnosis->findings[i]->path, name))
            continue;
        text_add_char(account->out, '\n');
        print_cause(account->out, &account->diagnosis->findings[i], 1, account->colour);
    }
}
