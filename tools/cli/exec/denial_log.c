#include "tools/cli/exec/denial_log.h"

#include "base/escape.h"
#include "diagnosis/inquiry.h"
#include "spawn/policy/describe.h"
#include "tools/cli/exec/denials.h"

static void add_row(Text *out, const char *name, const char *value)
{
    if (value)
        text_printf(out, "    %-7s %s\n", name, escape_for_display(out->arena, value));
}

static const char *chain_of(Inquiry *inquiry, const Access *access)
{
    const Finding *finding =
        inquiry_add(inquiry, "denial", FINDING__LEVEL__NOTE,
                    arena_printf(inquiry->arena, "%p", (const void *)access), access);
    return strings_join(inquiry->arena, finding->chain, finding->n_chain, " > ");
}

static void write_denial(Text *out, Inquiry *inquiry, const Denial *denial)
{
    Arena *arena = out->arena;
    text_printf(out, "  %s %s\n", denial->kind, escape_for_display(arena, denial->subject));
    add_row(out, "by",
            arena_printf(arena, "%s (%s: %s)", chain_of(inquiry, denial->access),
                         denial->access->call, strerror((int)denial->access->error)));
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
    Inquiry inquiry = inquiry_open(arena, record);
    if (denials.count > 0)
        text_printf(out, "Denied (%zu, seen by the %s tracer)\n", denials.count, trace->tracer);
    for (size_t i = 0; i < denials.count; i++)
        write_denial(out, &inquiry, &denials.items[i]);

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
