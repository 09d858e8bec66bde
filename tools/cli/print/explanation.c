#include "tools/cli/print/explanation.h"

#include <inttypes.h>

#include "audit/experiment/rerun.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/report/print.h"
#include "diagnosis/report/wording.h"
#include "diagnosis/rules/experiments.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/presentation.h"
#include "spawn/policy/describe.h"
#include "spawn/policy/finding_rules.h"

enum {
    FEW_INPUTS = 10,
    FEW_LINES = 10,
};

static void add_row(Explanation *explanation, const char *name, const char *shown)
{
    text_printf(explanation->out, "  %-18s %s\n", name, shown);
}

const char *explain_redacted(const Explanation *explanation, const char *text)
{
    return explanation->options->show_env ? text : redactor_apply(&explanation->redactor, text);
}

void explain_row(Explanation *explanation, const char *name, const char *format, ...)
{
    SCOPED_ARENA Arena scratch = arena_like(explanation->arena);
    va_list arguments;
    va_start(arguments, format);
    const char *value = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    add_row(explanation, name, escape_for_display(&scratch, explain_redacted(explanation, value)));
}

void explain_untraced(Explanation *explanation)
{
    explain_row(explanation, "tracer",
                "none: Spinney did not run it; `spinney replay` will trace it");
}

const char *explain_origin(Arena *arena, const Input *input)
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

static void tell_heading(Explanation *explanation)
{
    Arena *arena = explanation->arena;
    const Subject *subject = explanation->subject;
    const Record *record = subject->record;
    const Action *action = record->action;
    Text line = text_new(arena);
    text_add(&line, *action->label ? action->label : "An action without a label");
    if (*action->mnemonic)
        text_printf(&line, " (%s)", action->mnemonic);
    if (subject_is_recorded(subject) || subject->spawn || record->confinement->n_settings)
        text_printf(&line, " %s", ending_of(arena, record->outcome));
    text_printf(explanation->out, "%s\n", escape_for_display(arena, line.bytes));

    explain_row(explanation, "evidence", "%s", subject->origin);
    time_t seconds = record->start_unix_micros / 1000000;
    if (seconds)
        explain_row(explanation, "started", "%s UTC, under Spinney %s",
                    clock_format(arena, seconds, ' '), record->spinney_version);
    if (subject->spawn)
        explain_row(explanation, "runner", "%s", subject->spawn->runner);
}

static void tell_environment(Explanation *explanation, const Action *action)
{
    Strings names = {0};
    Arena *arena = explanation->arena;
    for (size_t i = 0; i < action->n_env; i++) {
        strings_add(arena, &names, action->env[i]->key);
        if (explanation->options->show_env)
            explain_row(explanation, i ? "" : "environment", "%s=%s", action->env[i]->key,
                        action->env[i]->value);
    }
    if (!names.count)
        explain_row(explanation, "environment", "%s", action->n_args ? "empty" : "unknown");
    else if (!explanation->options->show_env)
        explain_row(explanation, "environment", "%s (--show-env gives the values)",
                    strings_join(arena, names, " "));
}

static void tell_inputs(Explanation *explanation, const Action *action)
{
    Arena *arena = explanation->arena;
    size_t shown = explanation->options->all_inputs ? action->n_inputs : FEW_INPUTS;
    explain_row(explanation, "inputs", "%zu", action->n_inputs);
    for (size_t i = 0; i < action->n_inputs && i < shown; i++)
        explain_row(explanation, "", "%s%s", action->inputs[i]->path,
                    explain_origin(arena, action->inputs[i]));
    if (action->n_inputs > shown)
        explain_row(explanation, "", "and %zu more (--inputs lists all)", action->n_inputs - shown);
    Strings changed = subject_changed_inputs(arena, explanation->subject);
    for (size_t i = 0; i < changed.count && i < shown; i++)
        explain_row(explanation, i ? "" : "since then", "%s", changed.items[i]);
    if (changed.count > shown)
        explain_row(explanation, "", "and %zu more", changed.count - shown);
}

static void tell_declared(Explanation *explanation)
{
    const Record *record = explanation->record;
    const Action *action = record->action;
    Arena *arena = explanation->arena;
    Strings command = STRINGS_OF(action, args);
    if (!explanation->options->show_env)
        command = redact_arguments(arena, record, action->args, action->n_args);
    text_add(explanation->out, "\nDeclared\n");
    add_row(explanation, "command",
            action->n_args ? escape_command(arena, command)
                           : "unknown: Bazel keeps it only in the --execution-log");
    tell_environment(explanation, action);
    explain_row(explanation, "workspace", "%s", action->workspace);
    explain_row(explanation, "execroot", "%s", action->exec_root);
    tell_inputs(explanation, action);
    if (!record_knows_outputs(record))
        explain_row(explanation, "outputs", "unknown: Bazel does not tell its sandbox");
    else
        explain_row(explanation, "outputs", "%zu", action->n_outputs);
    for (size_t i = 0; i < action->n_outputs; i++) {
        const Output *output = action->outputs[i];
        bool absent = i < record->outcome->n_products &&
                      record->outcome->products[i]->type == PRODUCT__TYPE__ABSENT;
        explain_row(explanation, "", "%s%s%s%s", output->path,
                    output->directory ? " (a folder)" : "", output->optional ? " (optional)" : "",
                    absent ? " (not made)" : "");
    }
    if (action->timeout_millis)
        explain_row(explanation, "timeout", "%g s", action->timeout_millis / 1000.0);
    for (size_t i = 0; i < action->n_execution_info; i++)
        explain_row(explanation, i ? "" : "tags", "%s", action->execution_info[i]->key);
}

static void tell_presented(Explanation *explanation)
{
    static const char *const methods[] = {
        [PRESENTATION__METHOD__SYMLINK] = "symlink: a forest of links, made for this action",
        [PRESENTATION__METHOD__SHARED] = "shared: a forest of links, large subtrees from the cache",
        [PRESENTATION__METHOD__COPY] = "copy: real files",
        [PRESENTATION__METHOD__IN_PLACE] = "in place: nothing was staged",
        [PRESENTATION__METHOD__ADOPTED] = "adopted: Bazel made the forest",
        [PRESENTATION__METHOD__FILES] = "files: real files, read straight from their sources",
        [PRESENTATION__METHOD__CACHED_COPIES] =
            "cached copies: real files, large subtrees from the cache",
        [PRESENTATION__METHOD__UNSANDBOXED] = "unsandboxed: it ran in the shared execroot",
        [PRESENTATION__METHOD__REMOTE] =
            "remote: a worker laid the inputs out; the settings below are for a rerun here",
    };
    const Presentation *presentation = explanation->record->presentation;
    text_add(explanation->out, "\nPresented\n");
    if (!*presentation->exec_root) {
        explain_row(explanation, "method", "unknown: an execution log does not say");
        return;
    }
    explain_row(explanation, "method", "%s", methods[presentation->method]);
    if (*presentation->reason)
        explain_row(explanation, "because", "%s", presentation->reason);
    explain_row(explanation, "working directory", "%s", presentation->exec_root);
    explain_row(explanation, "entries", "%" PRIu64 ", of which %" PRIu64 " were reused",
                presentation->entries, presentation->reused_entries);
    if (*presentation->sandbox)
        explain_row(explanation, "sandbox", "%s (%s)", presentation->sandbox,
                    presentation->kept ? "kept" : "removed");
}

static void tell_enforced(Explanation *explanation)
{
    const Record *record = explanation->record;
    const Confinement *confinement = record->confinement;
    text_add(explanation->out, "\nEnforced\n");
    if (!confinement->n_settings)
        explain_row(explanation, "settings", "unknown: Bazel did not note them");
    else if (!subject_is_recorded(explanation->subject))
        explain_row(explanation, "settings",
                    "from Bazel's debug log, which has only mounts and network");
    policy_describe_settings(explanation->out, confinement);
    FOR_EACH_OF (const char *cgroup, confinement, cgroups)
        explain_row(explanation, "cgroup", "%s", cgroup);
    if (record->ruling->n_matched_rules || record->ruling->n_notes) {
        text_add(explanation->out, "\nDecided by the rules, before it ran\n");
        policy_describe_ruling(explanation->out, record->ruling);
    }
}

static void tell_output_tail(Explanation *explanation, const ProtobufCBinaryData *tail)
{
    Arena *arena = explanation->arena;
    char *text = arena_bytes(arena, tail->data, tail->len);
    for (size_t i = 0; i < tail->len; i++)
        text[i] = text[i] ?: ' ';
    const char *shown =
        explanation->options->show_env ? text : redact_text(arena, explanation->record, text);
    Strings lines = strings_split(arena, shown, '\n');
    if (!*lines.items[lines.count - 1])
        lines.count--;
    size_t first = lines.count > FEW_LINES ? lines.count - FEW_LINES : 0;
    for (size_t i = first; i < lines.count; i++)
        explain_row(explanation, i == first ? "its last words" : "", "%s", lines.items[i]);
}

static void tell_verdict(Explanation *explanation)
{
    Arena *arena = explanation->arena;
    const Diagnosis *diagnosis = explanation->diagnosis;
    const char *verdict =
        message_enum_name(arena, &diagnosis__verdict__descriptor, diagnosis->verdict);
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (diagnosis->verdict == DIAGNOSIS__VERDICT__CLEAN &&
            finding_is(finding, RULE_UNEXPLAINED_FAILURE))
            verdict = "it failed, and the evidence shows no cause";
    explain_row(explanation, "verdict", "%s", verdict);

    const Record *record = explanation->record;
    if (record->discovery)
        explain_row(explanation, "discovery", "with undeclared files visible, it %s",
                    ending_of(arena, record->discovery->outcome));
    if (record->verification)
        explain_row(explanation, "verified", "%s",
                    verification_skip_in_words(arena, record->verification)
                        ?: counted(arena, record->verification->runs, "more run"));
    FOR_EACH (const char *omitted, experiments_omitted_in_words(arena, record))
        explain_row(explanation, "not rerun", "%s", omitted);
}

static void tell_observed(Explanation *explanation)
{
    Arena *arena = explanation->arena;
    const Record *record = explanation->record;
    const Trace *trace = record->trace;
    text_add(explanation->out, "\nObserved\n");
    if (!explanation->diagnosis) {
        explain_untraced(explanation);
        return;
    }
    explain_row(explanation, "tracer", "%s%s%s", trace->tracer, *trace->reason ? ": " : "",
                trace->reason);
    if (!trace->n_gaps)
        explain_row(explanation, "missed", "nothing");
    for (size_t i = 0; i < trace->n_gaps; i++)
        explain_row(explanation, i ? "" : "missed", "%s: %s", trace->gaps[i]->kind,
                    trace->gaps[i]->detail);

    Strings programs = {0};
    size_t failed = 0;
    FOR_EACH_OF (const Process *process, trace, processes)
        if (*process->program)
            strings_add(arena, &programs, path_name(process->program));
    strings_sort_unique(&programs);
    FOR_EACH_OF (const Access *access, trace, accesses)
        failed += access->error != 0;
    if (programs.count)
        explain_row(explanation, "programs", "%s", strings_join(arena, programs, " "));
    explain_row(explanation, "accesses", "%zu, of which %zu failed (--accesses lists them)",
                trace->n_accesses, failed);
    tell_output_tail(explanation, &record->outcome->output_tail);
    tell_verdict(explanation);
}

static void tell_time(Explanation *explanation)
{
    const Record *record = explanation->record;
    const Timings *timings = record->timings;
    const Usage *usage = record->outcome->usage;
    text_add(explanation->out, "\nTime\n");
    explain_row(explanation, "staging", "%.1f ms", timings->stage_micros / 1000.0);
    explain_row(explanation, "running",
                "%.1f ms (user %.1f ms, system %.1f ms, %" PRId64 " KiB at most)",
                timings->run_micros / 1000.0, usage->user_micros / 1000.0,
                usage->system_micros / 1000.0, usage->max_resident_kib);
    explain_row(explanation, "collecting", "%.1f ms", timings->collect_micros / 1000.0);
    explain_row(explanation, "disposing", "%.1f ms", timings->dispose_micros / 1000.0);
}

static void suggest_discovery(Explanation *explanation)
{
    const Record *record = explanation->record;
    const Diagnosis *diagnosis = explanation->diagnosis;
    bool explained =
        diagnosis->n_findings && diagnosis->findings[0]->level == FINDING__LEVEL__ERROR;
    if (record_succeeded(record) || explained || record->discovery || record->action->fetch ||
        rerun_obstacle(record, diagnosis).detail)
        return;
    text_printf(explanation->out,
                "\nTo see whether an undeclared file would help: spinney replay --discover %s\n",
                escape_for_shell(explanation->arena, explanation->subject->origin));
}

void explain_overview(Explanation *explanation)
{
    tell_heading(explanation);
    tell_declared(explanation);
    tell_presented(explanation);
    tell_enforced(explanation);
    tell_observed(explanation);
    if (!explanation->diagnosis)
        return;
    tell_time(explanation);
    if (explanation->diagnosis->verdict != DIAGNOSIS__VERDICT__CLEAN)
        text_add_char(explanation->out, '\n');
    print_diagnosis(explanation->out, explanation->diagnosis, explanation->colour);
    suggest_discovery(explanation);
}
