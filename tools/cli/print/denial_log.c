#include "tools/cli/print/denial_log.h"

#include "base/escape.h"
#include "diagnosis/builder.h"
#include "diagnosis/rules/denials.h"
#include "proto/codec/message.h"
#include "spawn/policy/describe.h"

static void add_row(Text *out, const char *name, const char *value)
{
    if (value)
        text_printf(out, "    %-7s %s\n", name, escape_for_display(out->arena, value));
}

static void write_denial(Text *out, const DiagnosisBuilder *builder, const DeniedAccess *denial)
{
    Arena *arena = out->arena;
    text_printf(out, "  %s %s\n", denial->kind, escape_for_display(arena, denial->subject));
    for (size_t i = 0; i < denial->programs.count; i++) {
        const Access *access = denial->programs.entries[i].value;
        Strings chain = diagnosis_chain(builder, access);
        /* A connection that does not wait learns only later that it was refused. */
        int cause = access->error == EINPROGRESS ? ECONNREFUSED : (int)access->error;
        add_row(out, i ? "" : "by",
                arena_printf(arena, "%s (%s: %s)",
                             strings_join(arena, chain.items, chain.count, " > "), access->call,
                             strerror(cause)));
    }
    add_row(out, "because", denial->reason);
    add_row(out, "allow", denial->flag);
    if (denial->profile_line)
        add_row(out, "", arena_printf(arena, "or in a profile: %s", denial->profile_line));
    add_row(out, denial->flag ? "" : "allow", denial->advice);
}

static void write_observed(Text *out, const Record *record)
{
    Arena *arena = out->arena;
    const Trace *trace = record->trace;
    Denials denials = denials_find(arena, record);
    DiagnosisBuilder builder = diagnosis_begin(arena, record);
    if (denials.count > 0)
        text_printf(out, "Denied (%zu, seen by the %s tracer)\n", denials.count, trace->tracer);
    for (size_t i = 0; i < denials.count; i++)
        write_denial(out, &builder, &denials.items[i]);

    if (trace->n_gaps == 0 && denials.count == 0)
        text_printf(out, "None were denied: the %s tracer saw every write, read and connection.\n",
                    trace->tracer);
    for (size_t i = 0; i < trace->n_gaps; i++)
        text_printf(out, "Could not observe %s: %s\n",
                    trace->n_accesses ? "every denial" : "denials",
                    escape_for_display(arena, trace->gaps[i]->detail));
}

void denial_log_write(Text *out, const Record *record)
{
    text_add(out, "Decided by the rules\n");
    policy_describe_ruling(out, record->ruling);
    text_add(out, "Enforced by the kernel\n");
    policy_describe_limits(out, record->confinement);
    write_observed(out, record);
}

static bool is_about_a_denial(const Finding *finding)
{
    return string_equal(finding->rule, "write-denied") ||
           string_equal(finding->rule, "network-access");
}

Diagnosis *denial_log_reconcile(Arena *arena, const Record *record, Diagnosis *diagnosis)
{
    Diagnosis *rest = message_new(arena, &diagnosis__descriptor);
    if (diagnosis->n_findings == 0)
        return rest;
    Layout layout = layout_of(arena, record);
    Denials denials = denials_find(arena, record);
    Table logged = {0};
    for (size_t i = 0; i < denials.count; i++)
        if (!string_equal(denials.items[i].kind, "read"))
            table_insert(arena, &logged, layout_display(&layout, denials.items[i].subject), NULL)
                ->value = &denials.items[i];

    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        Finding *finding = diagnosis->findings[i];
        const DeniedAccess *denial =
            is_about_a_denial(finding) ? table_get(&logged, finding->path) : NULL;
        if (!denial)
            ARENA_PUSH(arena, rest->findings, rest->n_findings, finding);
        else
            finding->fix =
                denial->flag ? arena_printf(arena, "if it should be allowed, pass %s", denial->flag)
                             : denial->advice;
    }
    return rest;
}
