#include "diagnosis/report/print.h"

#include "base/escape.h"
#include "base/string_list.h"
#include "base/table.h"

enum {
    MOST_LISTED = 4
};

#define BOLD "\033[1m"
#define PLAIN "\033[0m"

typedef struct {
    Text *out;
    bool colour;
    int key_width;
} Printer;

static const char *paint(const Printer *printer, const char *code)
{
    return printer->colour ? code : "";
}

static void print_headline(const Printer *printer, Finding__Level level, const char *message,
                           const char *tag)
{
    static const struct {
        const char *word, *code;
    } levels[] = {
        [FINDING__LEVEL__NOTE] = {"note", "\033[1;36m"},
        [FINDING__LEVEL__WARNING] = {"warning", "\033[1;35m"},
        [FINDING__LEVEL__ERROR] = {"error", "\033[1;31m"},
    };
    Arena *arena = printer->out->arena;
    size_t row = (size_t)level < COUNT_OF(levels) ? level : FINDING__LEVEL__ERROR;
    text_printf(printer->out, "%s%s:%s %s%s%s  [%s]\n", paint(printer, levels[row].code),
                levels[row].word, paint(printer, PLAIN), paint(printer, BOLD),
                escape_for_display(arena, message), paint(printer, PLAIN),
                escape_for_display(arena, tag));
}

static void print_row(const Printer *printer, const char *key, const char *value)
{
    if (*value)
        text_printf(printer->out, "  %s%-*s%s  %s\n", paint(printer, BOLD), printer->key_width, key,
                    paint(printer, PLAIN), escape_for_display(printer->out->arena, value));
}

/* The different values that a string field has among the findings, in order. */
static Table distinct(Arena *arena, Finding *const *findings, size_t count, size_t field)
{
    Table values = {0};
    for (size_t i = 0; i < count; i++)
        table_add(arena, &values, *(const char *const *)((const char *)findings[i] + field));
    return values;
}

/* The headline has the first value; this names a few of the others. */
static void print_others(const Printer *printer, const char *key, const Table *values)
{
    Text list = text_new(printer->out->arena);
    for (size_t i = 1; i < values->count && i <= MOST_LISTED; i++)
        text_printf(&list, "%s%s", i > 1 ? ", " : "", values->entries[i].key);
    if (values->count > MOST_LISTED + 1)
        text_printf(&list, " and %zu more", values->count - MOST_LISTED - 1);
    print_row(printer, key, list.bytes);
}

static void print_fixes(const Printer *printer, const Table *fixes)
{
    for (size_t i = 0; i < fixes->count && i < MOST_LISTED; i++)
        print_row(printer, i ? "" : "fix", fixes->entries[i].key);
    if (fixes->count > MOST_LISTED)
        print_row(printer, "",
                  arena_printf(printer->out->arena, "and %zu more", fixes->count - MOST_LISTED));
}

void print_cause(Text *out, Finding *const *findings, size_t count, bool colour)
{
    Arena *arena = out->arena;
    const Finding *first = findings[0];
    Table paths = distinct(arena, findings, count, offsetof(Finding, path));
    Table labels = distinct(arena, findings, count, offsetof(Finding, label));
    Table fixes = distinct(arena, findings, count, offsetof(Finding, fix));
    Printer printer = {out, colour, *first->writable ? 8 : paths.count > 1 ? 4 : 3};

    const char *message = first->message;
    if (count > 1)
        message = arena_printf(arena, "%s (%zu findings with this cause)", message, count);
    print_headline(&printer, first->level, message, first->rule);
    if (*first->why)
        text_printf(out, "  %s\n", escape_for_display(arena, first->why));
    print_others(&printer, "also", &paths);
    print_others(&printer, "in", &labels);
    print_row(&printer, "by", strings_join(arena, first->chain, first->n_chain, " > "));
    print_row(&printer, "via", first->via);
    print_row(&printer, "writable", first->writable);
    print_fixes(&printer, &fixes);
}

typedef struct {
    Finding **findings;
    size_t count;
} CauseGroup;

static Table group_by_cause(Arena *arena, const Diagnosis *diagnosis)
{
    Table causes = {0};
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        Finding *finding = diagnosis->findings[i];
        if (finding->level == FINDING__LEVEL__NOTE)
            continue;
        const char *key = arena_printf(arena, "%d %s", finding->level, finding->cause);
        TableEntry *entry = table_insert(arena, &causes, key, NULL);
        CauseGroup *group = entry->value = entry->value ?: ARENA_NEW(arena, CauseGroup);
        ARENA_PUSH(arena, group->findings, group->count, finding);
    }
    return causes;
}

void print_diagnosis(Text *out, const Diagnosis *diagnosis, bool colour)
{
    Table causes = group_by_cause(out->arena, diagnosis);
    for (size_t i = 0; i < causes.count; i++) {
        const CauseGroup *group = causes.entries[i].value;
        text_add(out, i ? "\n" : "");
        print_cause(out, group->findings, group->count, colour);
    }

    Printer printer = {.out = out, .colour = colour};
    for (size_t i = 0; i < diagnosis->n_gaps; i++) {
        const Gap *gap = diagnosis->gaps[i];
        text_add(out, i == 0 && causes.count ? "\n" : "");
        print_headline(&printer, FINDING__LEVEL__WARNING,
                       arena_printf(out->arena, "the trace%s%s is incomplete: %s",
                                    *diagnosis->label ? " of " : "", diagnosis->label, gap->detail),
                       gap->kind);
    }
}
