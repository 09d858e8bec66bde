#include "diagnosis/report/print.h"

#include "base/escape.h"
#include "base/string_list.h"
#include "base/table.h"
#include "diagnosis/report/details.h"
#include "diagnosis/report/wording.h"

enum {
    MOST_LISTED = 4
};

#define BOLD "\033[1m"
#define PLAIN "\033[0m"

typedef struct {
    Text *out;
    bool colour;
} Printer;

static const char *paint(const Printer *printer, const char *code)
{
    return printer->colour ? code : "";
}

static void print_level(const Printer *printer, Finding__Level level)
{
    static const struct {
        const char *word, *code;
    } levels[] = {
        [FINDING__LEVEL__NOTE] = {"note", "\033[1;36m"},
        [FINDING__LEVEL__WARNING] = {"warning", "\033[1;35m"},
        [FINDING__LEVEL__ERROR] = {"error", "\033[1;31m"},
    };
    size_t row = (size_t)level < COUNT_OF(levels) ? level : FINDING__LEVEL__ERROR;
    text_printf(printer->out, "%s%s:%s ", paint(printer, levels[row].code), levels[row].word,
                paint(printer, PLAIN));
}

static void print_headline(const Printer *printer, const char *message, const char *tag)
{
    Arena *arena = printer->out->arena;
    text_printf(printer->out, "%s%s%s  [%s]\n", paint(printer, BOLD),
                escape_for_display(arena, message), paint(printer, PLAIN),
                escape_for_display(arena, tag));
}

static void print_rows(const Printer *printer, const FindingDetails *rows)
{
    size_t width = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (strlen(rows->items[i].key) > width)
            width = strlen(rows->items[i].key);
    for (size_t i = 0; i < rows->count; i++)
        text_printf(printer->out, "  %s%-*s%s  %s\n", paint(printer, BOLD), (int)width,
                    rows->items[i].key, paint(printer, PLAIN),
                    escape_for_display(printer->out->arena, rows->items[i].value));
}

/* The different values that a string field has among the findings, in order. */
static Strings distinct(Arena *arena, Finding *const *findings, size_t count, size_t field)
{
    Table seen = {0};
    Strings values = {0};
    for (size_t i = 0; i < count; i++) {
        const char *value = *(const char *const *)((const char *)findings[i] + field);
        if (table_add(arena, &seen, value))
            strings_add(arena, &values, value);
    }
    return values;
}

/* The headline has the first value; this names a few of the others. */
static void add_others(Arena *arena, FindingDetails *rows, const char *key, Strings values)
{
    finding_details_add(arena, rows, key,
                        first_few(arena, values.items + 1, values.count - 1, MOST_LISTED));
}

static void add_fixes(Arena *arena, FindingDetails *rows, Strings fixes)
{
    for (size_t i = 0; i < fixes.count && i < MOST_LISTED; i++)
        finding_details_add(arena, rows, i ? "" : "fix", fixes.items[i]);
    if (fixes.count > MOST_LISTED)
        finding_details_add(arena, rows, "",
                            arena_printf(arena, "and %zu more", fixes.count - MOST_LISTED));
}

static FindingDetails rows_of_cause(Arena *arena, Finding *const *findings, size_t count)
{
    FindingDetails rows = {0};
    add_others(arena, &rows, "also", distinct(arena, findings, count, offsetof(Finding, path)));
    if (findings[0]->n_labels == 0) /* otherwise the details name every target */
        add_others(arena, &rows, "in", distinct(arena, findings, count, offsetof(Finding, label)));
    FindingDetails details = finding_details(arena, findings[0]);
    for (size_t i = 0; i < details.count; i++)
        finding_details_add(arena, &rows, details.items[i].key, details.items[i].value);
    add_fixes(arena, &rows, distinct(arena, findings, count, offsetof(Finding, fix)));
    return rows;
}

static void print_entry(const Printer *printer, Finding *const *findings, size_t count)
{
    SCOPED_ARENA Arena scratch = arena_like(printer->out->arena);
    Arena *arena = &scratch;
    const Finding *first = findings[0];
    const char *message = first->message;
    if (count > 1)
        message = arena_printf(arena, "%s (%zu findings with this cause)", message, count);
    print_headline(printer, message, first->rule);
    if (*first->why)
        text_printf(printer->out, "  %s\n", escape_for_display(arena, first->why));
    FindingDetails rows = rows_of_cause(arena, findings, count);
    print_rows(printer, &rows);
}

void print_cause(Text *out, Finding *const *findings, size_t count, bool colour)
{
    Printer printer = {out, colour};
    print_level(&printer, findings[0]->level);
    print_entry(&printer, findings, count);
}

void print_cause_without_level(Text *out, Finding *const *findings, size_t count)
{
    print_entry(&(Printer){.out = out}, findings, count);
}

typedef struct {
    Finding **findings;
    size_t count;
} CauseGroup;

static Table group_by_cause(Arena *arena, const Diagnosis *diagnosis, Finding__Level level)
{
    Table causes = {0};
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        Finding *finding = diagnosis->findings[i];
        if (finding->level != level)
            continue;
        TableEntry *entry = table_insert(arena, &causes, finding->cause, NULL);
        if (!entry->value)
            entry->value = ARENA_NEW(arena, CauseGroup);
        CauseGroup *group = entry->value;
        ARENA_PUSH(arena, group->findings, group->count, finding);
    }
    return causes;
}

void print_diagnosis(Text *out, const Diagnosis *diagnosis, bool colour)
{
    size_t printed = 0;
    for (Finding__Level level = FINDING__LEVEL__ERROR; level > FINDING__LEVEL__NOTE; level--) {
        SCOPED_ARENA Arena scratch = arena_like(out->arena);
        Table causes = group_by_cause(&scratch, diagnosis, level);
        for (size_t i = 0; i < causes.count; i++) {
            const CauseGroup *group = causes.entries[i].value;
            text_add(out, printed++ ? "\n" : "");
            print_cause(out, group->findings, group->count, colour);
        }
    }

    Printer printer = {.out = out, .colour = colour};
    for (size_t i = 0; i < diagnosis->n_gaps; i++) {
        const Gap *gap = diagnosis->gaps[i];
        text_add(out, i == 0 && printed ? "\n" : "");
        print_level(&printer, FINDING__LEVEL__WARNING);
        print_headline(&printer,
                       arena_printf(out->arena, "the trace%s%s is incomplete: %s",
                                    *diagnosis->label ? " of " : "", diagnosis->label, gap->detail),
                       gap->kind);
    }
}
