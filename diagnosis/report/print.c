#include "diagnosis/report/print.h"

#include <sys/param.h>

#include "base/escape.h"
#include "base/table.h"

enum {
    MOST_LISTED = 4
};

#define BOLD "\033[1m"
#define PLAIN "\033[0m"

static const char *paint(bool colour, const char *code)
{
    return colour ? code : "";
}

static void print_level(Text *out, Finding__Level level, bool colour)
{
    static const struct {
        const char *word, *code;
    } levels[] = {
        [FINDING__LEVEL__NOTE] = {"note", "\033[1;36m"},
        [FINDING__LEVEL__WARNING] = {"warning", "\033[1;35m"},
        [FINDING__LEVEL__ERROR] = {"error", "\033[1;31m"},
    };
    size_t row = (size_t)level < COUNT_OF(levels) ? level : FINDING__LEVEL__ERROR;
    text_printf(out, "%s%s:%s ", paint(colour, levels[row].code), levels[row].word,
                paint(colour, PLAIN));
}

static void print_headline(Text *out, const char *message, const char *tag, bool colour)
{
    text_printf(out, "%s%s%s  [%s]\n", paint(colour, BOLD), escape_for_display(out->arena, message),
                paint(colour, PLAIN), escape_for_display(out->arena, tag));
}

void print_row(Text *out, Row row, int width, bool colour)
{
    text_printf(out, "%s%-*s%s %s\n", paint(colour, BOLD), width, row.key, paint(colour, PLAIN),
                escape_for_display(out->arena, row.value));
}

/* The different values that a string field has among the findings, in order. */
static Strings distinct(Arena *arena, Finding *const *findings, size_t count, size_t field)
{
    Table seen = {0};
    Strings values = {0};
    FOR_EACH_IN (const Finding *finding, findings, count) {
        const char *value = *(const char *const *)((const char *)finding + field);
        if (table_add(arena, &seen, value))
            strings_add(arena, &values, value);
    }
    return values;
}

/* The headline has the first value; this names a few of the others. */
static const char *others(Arena *arena, Strings values)
{
    return first_few(arena, (Strings){values.items + 1, values.count - 1}, MOST_LISTED);
}

static Rows rows_of_cause(Arena *arena, Finding *const *findings, size_t count)
{
    Rows rows = {.arena = arena};
    rows_add(&rows, "also",
             others(arena, distinct(arena, findings, count, offsetof(Finding, path))));
    if (findings[0]->n_labels == 0) /* otherwise the evidence names every target */
        rows_add(&rows, "in",
                 others(arena, distinct(arena, findings, count, offsetof(Finding, label))));
    rows_add_evidence(&rows, findings[0]);
    Strings fixes = distinct(arena, findings, count, offsetof(Finding, fix));
    for (size_t i = 0; i < fixes.count && i < MOST_LISTED; i++)
        rows_add(&rows, i ? "" : "fix", fixes.items[i]);
    if (fixes.count > MOST_LISTED)
        rows_addf(&rows, "", "and %zu more", fixes.count - MOST_LISTED);
    return rows;
}

static void print_entry(Text *out, Finding *const *findings, size_t count, bool colour)
{
    SCOPED_ARENA Arena scratch = arena_like(out->arena);
    const Finding *first = findings[0];
    const char *message = first->message;
    if (count > 1)
        message = arena_printf(&scratch, "%s (%zu findings with this cause)", message, count);
    print_headline(out, message, first->rule, colour);
    if (*first->why)
        text_printf(out, "  %s\n", escape_for_display(&scratch, first->why));

    Rows rows = rows_of_cause(&scratch, findings, count);
    size_t width = 0;
    FOR_EACH (const Row *row, rows)
        width = MAX(width, strlen(row->key));
    FOR_EACH (const Row *row, rows) {
        text_add(out, "  ");
        print_row(out, *row, (int)width + 1, colour);
    }
}

void print_cause(Text *out, Finding *const *findings, size_t count, bool colour)
{
    print_level(out, findings[0]->level, colour);
    print_entry(out, findings, count, colour);
}

void print_cause_without_level(Text *out, Finding *const *findings, size_t count)
{
    print_entry(out, findings, count, false);
}

typedef LIST(Finding *) CauseGroup;

void print_diagnosis(Text *out, const Diagnosis *diagnosis, bool colour)
{
    size_t printed = 0;
    for (Finding__Level level = FINDING__LEVEL__ERROR; level > FINDING__LEVEL__NOTE; level--) {
        SCOPED_ARENA Arena scratch = arena_like(out->arena);
        Table causes = {0};
        FOR_EACH_OF (Finding *finding, diagnosis, findings) {
            if (finding->level != level)
                continue;
            CauseGroup *group = table_obtain(&scratch, &causes, finding->cause, sizeof(*group));
            LIST_ADD(&scratch, group, finding);
        }
        FOR_EACH_ENTRY (entry, &causes) {
            const CauseGroup *group = entry->value;
            text_add(out, printed++ ? "\n" : "");
            print_cause(out, group->items, group->count, colour);
        }
    }

    text_add(out, printed && diagnosis->n_gaps ? "\n" : "");
    FOR_EACH_OF (const Gap *gap, diagnosis, gaps) {
        print_level(out, FINDING__LEVEL__WARNING, colour);
        print_headline(out,
                       arena_printf(out->arena, "the trace%s%s is incomplete: %s",
                                    *diagnosis->label ? " of " : "", diagnosis->label, gap->detail),
                       gap->kind, colour);
    }
}
