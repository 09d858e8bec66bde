#include "tools/cli/investigate/account.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/escape.h"
#include "base/path.h"
#include "diagnosis/print.h"
#include "proto/action.h"
#include "proto/message.h"
#include "spawn/policy/describe.h"

enum {
    FEW_INPUTS = 10,
    FEW_LINES = 10,
};

static void add_row(Account *account, const char *name, const char *shown)
{
    text_printf(account->out, "  %-18s %s\n", name, shown);
}

void account_row(Account *account, const char *name, const char *format, ...)
{
    SCOPED_ARENA Arena scratch = arena_like(account->out->arena);
    char *value;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&value, format, arguments);
    va_end(arguments);
    if (length < 0)
        arena_exhausted(&scratch);
    add_row(account, name, escape_for_display(&scratch, value));
    free(value);
}

void account_untraced(Account *account)
{
    account_row(account, "tracer", "none: Spinney did not run it; `spinney replay` will trace it");
}

const char *account_origin(Arena *arena, const Input *input)
{
    const char *source = input_source(input);
    if (input->origin_case == INPUT__ORIGIN_CONTENT)
        return arena_printf(arena, " (%zu bytes, inline)", input->content.len);
    if (!source)
        return arena_printf(arena, " (a link to %s)", input->symlink_target);
    return arena_printf(
        arena, "%s%s%s", input->directory ? " (a folder)" : "", input->tool ? " (a tool)" : "",
        string_equal(source, input->path) ? "" : arena_printf(arena, " (from %s)", source));
}

static const char *ending_of(Arena *arena, const Outcome *outcome)
{
    switch (outcome->ending) {
    case OUTCOME__ENDING__SIGNALLED:
        return arena_printf(arena, "was killed by signal %d", outcome->command_exit_code - 128);
    case OUTCOME__ENDING__TIMED_OUT:
        return "timed out";
    case OUTCOME__ENDING__NOT_STARTED:
        return arena_printf(arena, "did not start: %s", outcome->failure);
    case OUTCOME__ENDING__SPINNEY_FAILED:
        return arena_printf(arena, "ran, but Spinney failed: %s", outcome->failure);
    default:
        return arena_printf(arena, "exited with %d", outcome->command_exit_code);
    }
}

static void tell_heading(Account *account)
{
    Arena *arena = account->out->arena;
    const Subject *subject = account->subject;
    const Record *record = subject->record;
    const Action *action = record->action;
    Text line = text_new(arena);
    text_add(&line, *action->label ? action->label : "An action without a label");
    if (*action->mnemonic)
        text_printf(&line, " (%s)", action->mnemonic);
    if (subject_is_recorded(subject) || subject->spawn || record->confinement->n_settings)
        text_printf(&line, " %s", ending_of(arena, record->outcome));
    text_printf(account->out, "%s\n", escape_for_display(arena, line.bytes));

    account_row(account, "evidence", "%s", subject->origin);
    time_t seconds = record->start_unix_micros / 1000000;
    struct tm parts;
    char date[64];
    if (seconds && gmtime_r(&seconds, &parts) && strftime(date, sizeof(date), "%F %T UTC", &parts))
        account_row(account, "started", "%s, under Spinney %s", date, record->spinney_version);
    if (subject->spawn)
        account_row(account, "runner", "%s", subject->spawn->runner);
}

static void tell_environment(Account *account, const Action *action)
{
    Strings names = {0};
    Arena *arena = account->out->arena;
    for (size_t i = 0; i < action->n_env; i++) {
        strings_add(arena, &names, action->env[i]->key);
        if (account->options->show_env)
            account_row(account, i ? "" : "environment", "%s=%s", action->env[i]->key,
                        action->env[i]->value);
    }
    if (!names.count)
        account_row(account, "environment", "%s", action->n_args ? "empty" : "unknown");
    else if (!account->options->show_env)
        account_row(account, "environment", "%s (--show-env gives the values)",
                    strings_join(arena, names.items, names.count, " "));
}

static void tell_inputs(Account *account, const Action *action)
{
    Arena *arena = account->out->arena;
    size_t shown = account->options->all_inputs ? action->n_inputs : FEW_INPUTS;
    account_row(account, "inputs", "%zu", action->n_inputs);
    for (size_t i = 0; i < action->n_inputs && i < shown; i++)
        account_row(account, "", "%s%s", action->inputs[i]->path,
                    account_origin(arena, action->inputs[i]));
    if (action->n_inputs > shown)
        account_row(account, "", "and %zu more (--inputs lists all)", action->n_inputs - shown);
    Strings changed = subject_changed_inputs(arena, account->subject);
    for (size_t i = 0; i < changed.count && i < shown; i++)
        account_row(account, i ? "" : "since then", "%s", changed.items[i]);
    if (changed.count > shown)
        account_row(account, "", "and %zu more", changed.count - shown);
}

static void tell_declared(Account *account)
{
    const Record *record = account->subject->record;
    const Action *action = record->action;
    text_add(account->out, "\nDeclared\n");
    add_row(account, "command",
            action->n_args ? escape_command(account->out->arena, action->args, action->n_args)
                           : "unknown: Bazel keeps it only in the --execution-log");
    tell_environment(account, action);
    account_row(account, "workspace", "%s", action->workspace);
    account_row(account, "execroot", "%s", action->exec_root);
    tell_inputs(account, action);
    if (record->presentation->method == PRESENTATION__METHOD__ADOPTED && !action->n_outputs)
        account_row(account, "outputs", "unknown: Bazel does not tell its sandbox");
    else
        account_row(account, "outputs", "%zu", action->n_outputs);
    for (size_t i = 0; i < action->n_outputs; i++) {
        const Output *output = action->outputs[i];
        bool absent = i < record->outcome->n_products &&
                      record->outcome->products[i]->type == PRODUCT__TYPE__ABSENT;
        account_row(account, "", "%s%s%s%s", output->path, output->directory ? " (a folder)" : "",
                    output->optional ? " (optional)" : "", absent ? " (not made)" : "");
    }
    if (action->timeout_millis)
        account_row(account, "timeout", "%g s", action->timeout_millis / 1000.0);
    for (size_t i = 0; i < action->n_execution_info; i++)
        account_row(account, i ? "" : "tags", "%s", action->execution_info[i]->key);
}

static void tell_presented(Account *account)
{
    static const char *const methods[] = {
        [PRESENTATION__METHOD__SYMLINK] = "symlink: a forest of links, made for this action",
        [PRESENTATION__METHOD__SHARED] = "shared: a forest of links, large subtrees from the cache",
        [PRESENTATION__METHOD__COPY] = "copy: real files",
        [PRESENTATION__METHOD__IN_PLACE] = "in place: nothing was staged",
        [PRESENTATION__METHOD__ADOPTED] = "adopted: Bazel made the forest",
    };
    const Presentation *presentation = account->subject->record->presentation;
    text_add(account->out, "\nPresented\n");
    if (!*presentation->exec_root) {
        account_row(account, "method", "unknown: an execution log does not say");
        return;
    }
    account_row(account, "method", "%s", methods[presentation->method]);
    if (*presentation->reason)
        account_row(account, "because", "%s", presentation->reason);
    account_row(account, "working directory", "%s", presentation->exec_root);
    account_row(account, "entries", "%" PRIu64 ", of which %" PRIu64 " were reused",
                presentation->entries, presentation->reused_entries);
    if (*presentation->sandbox)
        account_row(account, "sandbox", "%s (%s)", presentation->sandbox,
                    presentation->kept ? "kept" : "removed");
}

static void tell_enforced(Account *account)
{
    const Record *record = account->subject->record;
    const Confinement *confinement = record->confinement;
    text_add(account->out, "\nEnforced\n");
    if (!confinement->n_settings)
        account_row(account, "settings", "unknown: Bazel did not note them");
    else if (!subject_is_recorded(account->subject))
        account_row(account, "settings",
                    "from Bazel's debug log, which has only mounts and network");
    policy_describe_settings(account->out, confinement);
    for (size_t i = 0; i < confinement->n_cgroups; i++)
        account_row(account, "cgroup", "%s", confinement->cgroups[i]);
    if (record->ruling->n_matched_rules || record->ruling->n_notes) {
        text_add(account->out, "\nDecided by the rules, before it ran\n");
        policy_describe_ruling(account->out, record->ruling);
    }
}

static void tell_output_tail(Account *account, const ProtobufCBinaryData *tail)
{
    Arena *arena = account->out->arena;
    char *text = arena_bytes(arena, tail->data, tail->len);
    for (size_t i = 0; i < tail->len; i++)
        text[i] = text[i] ?: ' ';
    Strings lines = strings_split(arena, text, '\n');
    lines.count -= !*lines.items[lines.count - 1];
    size_t first = lines.count > FEW_LINES ? lines.count - FEW_LINES : 0;
    for (size_t i = first; i < lines.count; i++)
        account_row(account, i == first ? "its last words" : "", "%s", lines.items[i]);
}

static void tell_observed(Account *account)
{
    Arena *arena = account->out->arena;
    const Record *record = account->subject->record;
    const Trace *trace = record->trace;
    text_add(account->out, "\nObserved\n");
    if (!account->diagnosis) {
        account_untraced(account);
        return;
    }
    account_row(account, "tracer", "%s%s%s", trace->tracer, *trace->reason ? ": " : "",
                trace->reason);
    if (!trace->n_gaps)
        account_row(account, "missed", "nothing");
    for (size_t i = 0; i < trace->n_gaps; i++)
        account_row(account, i ? "" : "missed", "%s: %s", trace->gaps[i]->kind,
                    trace->gaps[i]->detail);

    Strings programs = {0};
    size_t failed = 0;
    for (size_t i = 0; i < trace->n_processes; i++)
        if (*trace->processes[i]->program)
            strings_add(arena, &programs, path_name(trace->processes[i]->program));
    strings_sort_unique(&programs);
    for (size_t i = 0; i < trace->n_accesses; i++)
        failed += trace->accesses[i]->error != 0;
    if (programs.count)
        account_row(account, "programs", "%s",
                    strings_join(arena, programs.items, programs.count, " "));
    account_row(account, "accesses", "%zu, of which %zu failed (--accesses lists them)",
                trace->n_accesses, failed);
    tell_output_tail(account, &record->outcome->output_tail);
    account_row(
        account, "verdict", "%s",
        message_enum_name(arena, &diagnosis__verdict__descriptor, account->diagnosis->verdict));
}

static void tell_time(Account *account)
{
    const Record *record = account->subject->record;
    const Timings *timings = record->timings;
    const Usage *usage = record->outcome->usage;
    text_add(account->out, "\nTime\n");
    account_row(account, "staging", "%.1f ms", timings->stage_micros / 1000.0);
    account_row(account, "running",
                "%.1f ms (user %.1f ms, system %.1f ms, %" PRId64 " KiB at most)",
                timings->run_micros / 1000.0, usage->user_micros / 1000.0,
                usage->system_micros / 1000.0, usage->max_resident_kib);
    account_row(account, "collecting", "%.1f ms", timings->collect_micros / 1000.0);
    account_row(account, "disposing", "%.1f ms", timings->dispose_micros / 1000.0);
}

void account_overview(Account *account)
{
    tell_heading(account);
    tell_declared(account);
    tell_presented(account);
    tell_enforced(account);
    tell_observed(account);
    if (!account->diagnosis)
        return;
    tell_time(account);
    if (account->diagnosis->verdict != DIAGNOSIS__VERDICT__CLEAN)
        text_add_char(account->out, '\n');
    print_diagnosis(account->out, account->diagnosis, account->colour);
}
