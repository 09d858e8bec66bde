/* A Report for a terminal. */
#include <sys/param.h>

#include "bazel/names/mnemonic.h"
#include "diagnosis/report/judge.h"
#include "diagnosis/report/print.h"
#include "proto/codec/message.h"

enum {
    KEY_WIDTH = 10,
    MOST_ROWS_OF_A_KEY = 4,
    MOST_PACKAGES = 3,
    MOST_TARGETS = 3,
    NOTABLE_PERCENT = 20,
    NOTABLE_MICROS = 3 * 1000 * 1000,
    HEADLINES_IN_RESERVE = 4, /* so that one long entry does not crowd out the other causes */
};

static void add_coverage(Rows *rows, const Coverage *coverage)
{
    Arena *arena = rows->arena;
    /* A failed action that has a finding is already named above these rows. */
    FOR_EACH_OF (const FailedAction *failure, coverage, failures)
        if (!*failure->cause)
            rows_add(rows, "failed", failure_in_words(arena, failure));
    rows_add(rows, "coverage", coverage_in_words(arena, coverage));
    FOR_EACH_OF (const UncoveredAction *action, coverage, uncovered)
        rows_add(rows, "not traced", uncovered_in_words(arena, action));
    rows_add_each(rows, "damaged", STRINGS_OF(coverage, damaged));
    rows_add_coverage_notes(rows, coverage);
}

/* The packages that are not of one version on all the machines of one platform. */
static Strings differing_packages(Arena *arena, const Report *report)
{
    Table versions = {0};
    Strings names = {0};
    FOR_EACH_OF (const HostInventory *inventory, report, inventories) {
        FOR_EACH_OF (const HostPackage *package, inventory, packages) {
            const char *key = arena_printf(arena, "%s %s", inventory->platform, package->name);
            const char *first = table_get(&versions, key);
            if (!first)
                table_put(arena, &versions, key, package->version);
            else if (!string_equal(first, package->version))
                strings_add(arena, &names, package->name);
        }
    }
    strings_sort_unique(&names);
    return names;
}

/* The page and the JSON describe the host. The console has only what the reader should act on. */
static void add_host(Rows *rows, const Report *report)
{
    const Coverage *coverage = report->coverage;
    Strings differing = differing_packages(rows->arena, report);
    if (differing.count)
        rows_addf(rows, "host", "the machines have different versions of %s; make them alike",
                  first_few(rows->arena, differing, MOST_PACKAGES));
    bool has_cache = false;
    FOR_EACH_OF (const Origin *origin, coverage, origins)
        has_cache |= origin->has_cache;
    if (coverage->user_path_actions && has_cache)
        rows_add_user_path(rows, coverage);
}

/* By entry where Bazel was asked, and otherwise by target. */
static void add_unused(Rows *rows, const Report *report)
{
    FOR_EACH_OF (const UnusedEntry *entry, report, unused_entries)
        rows_addf(rows, "unused", "%s in %s", entry->entry,
                  first_few(rows->arena, STRINGS_OF(entry, targets), MOST_TARGETS));
    if (!report->n_unused_entries)
        FOR_EACH_OF (const UnusedInputs *unused, report, unused_inputs)
            rows_addf(rows, "unused", "%s in %s", counted(rows->arena, unused->count, "input"),
                      unused->label);
}

/* The console has it only for tests, and only if it is worth the reader's while. */
static void add_saving(Rows *rows, const Report *report)
{
    FOR_EACH_OF (const KeyOnReads *saving, report, key_on_reads)
        if (mnemonic_is_test(saving->mnemonic) && saving->percent_saved >= NOTABLE_PERCENT &&
            saving->run_micros >= NOTABLE_MICROS)
            rows_addf(rows, "saving",
                      "--spinney_key_on_reads=TestRunner would skip about %u%% of the "
                      "time spent rerunning tests",
                      saving->percent_saved);
}

static void add_baseline(Rows *rows, const BaselineUse *use)
{
    Text others = text_new(rows->arena);
    add_count(&others, use->expired, "expired");
    add_count(&others, use->added, "added");
    add_count(&others, use->removed, "removed");
    add_count(&others, use->mended, "mended, which --prune-baseline would remove");
    if (use->used)
        rows_addf(rows, "baseline", "%u accepted%s", use->accepted, others.bytes);
}

static void add_verdict(Rows *rows, const Report *report, size_t new_causes)
{
    Arena *arena = rows->arena;
    const Coverage *coverage = report->coverage;
    size_t errors = judge_count_new(report, FINDING__LEVEL__ERROR);
    size_t warnings = judge_count_new(report, FINDING__LEVEL__WARNING) - errors;
    Strings parts = {0};
    if (coverage_build_failure(coverage))
        strings_add(arena, &parts, coverage_build_failure(coverage));
    strings_add_all(arena, &parts, STRINGS_OF(coverage, shortfalls));
    if (new_causes)
        strings_addf(arena, &parts, "%s and %s%s, from %s", counted(arena, errors, "error"),
                     counted(arena, warnings, "warning"),
                     report->baseline->used ? " not in the baseline" : "",
                     counted(arena, new_causes, "cause"));
    else if (report->baseline->accepted)
        strings_add(arena, &parts, "nothing new");

    const char *verdict = message_enum_name(arena, &report__verdict__descriptor, report->verdict);
    /* Only outside an audit can an action fail in a build that is not known to have failed. */
    if (report->verdict == REPORT__VERDICT__CLEAN && coverage->failed)
        verdict = "no findings";
    if (coverage->failed && !new_causes && !report->baseline->accepted)
        strings_addf(arena, &parts, "the trace shows no cause for %s",
                     counted(arena, coverage->failed, "failed action"));
    rows_addf(rows, "verdict", "%s%s%s", verdict, parts.count ? ": " : "",
              strings_join(arena, parts, "; "));
}

static size_t height_of(const Text *text, Screen screen)
{
    size_t rows = 0, column = 0;
    for (const char *at = text->bytes; *at; at++) {
        if (*at == '\033') { /* a colour, which ends with "m" */
            at = strchr(at, 'm');
        } else if (*at == '\n') {
            rows += screen.columns && column ? (column - 1) / screen.columns + 1 : 1;
            column = 0;
        } else {
            column += (*at & 0xc0) != 0x80; /* one for each character of UTF-8 */
        }
    }
    return rows;
}

/* Whole entries while there is room, then only their first lines, and then a count of the rest. */
static void add_causes(const Report *report, size_t count, Screen screen, Text *out)
{
    size_t used = 2, shown = 0; /* the count of the rest, and the blank line after it */
    bool whole = true;
    for (; shown < count; shown++) {
        SCOPED_ARENA Arena scratch = arena_like(out->arena);
        const Cause *cause = report->causes[shown];
        Text entry = text_new(&scratch);
        print_cause(&entry, report->findings + cause->first, cause->new_count, screen.colour);
        text_add_char(&entry, '\n');

        size_t reserve = MIN(count - shown - 1, HEADLINES_IN_RESERVE);
        whole = shown == 0 || (whole && used + height_of(&entry, screen) + reserve <= screen.rows);
        if (!whole)
            text_cut(&entry, strcspn(entry.bytes, "\n") + 1);
        used += height_of(&entry, screen);
        if (shown > 0 && used > screen.rows)
            break;
        text_add(out, entry.bytes);
    }
    if (shown < count)
        text_printf(out, "and %s; --html and --json have them all\n",
                    counted(out->arena, count - shown, "more cause"));
    if (shown < count || !whole)
        text_add_char(out, '\n');
}

/* A key is shown once, and of many rows with one key only the first few. */
static void print_closing_rows(Text *out, const Rows *rows, bool colour)
{
    for (size_t first = 0, count; first < rows->count; first += count) {
        const Row *run = rows->items + first;
        for (count = 1; first + count < rows->count && string_equal(run[count].key, run->key);)
            count++;
        size_t shown = count > MOST_ROWS_OF_A_KEY ? MOST_ROWS_OF_A_KEY - 1 : count;
        for (size_t i = 0; i < shown; i++)
            print_row(out, (Row){i ? "" : run->key, run[i].value}, KEY_WIDTH, colour);
        if (shown < count)
            print_row(out, (Row){"", arena_printf(out->arena, "and %zu more", count - shown)},
                      KEY_WIDTH, colour);
    }
}

void print_summary(Text *out, const Report *report, Screen screen)
{
    SCOPED_ARENA Arena scratch = arena_like(out->arena);
    size_t new_causes = 0;
    while (new_causes < report->n_causes && report->causes[new_causes]->new_count)
        new_causes++;

    Rows rows = {.arena = &scratch};
    add_coverage(&rows, report->coverage);
    add_host(&rows, report);
    add_unused(&rows, report);
    add_saving(&rows, report);
    add_baseline(&rows, report->baseline);
    add_verdict(&rows, report, new_causes);
    Text footer = text_new(&scratch);
    print_closing_rows(&footer, &rows, screen.colour);

    size_t footer_height = height_of(&footer, screen);
    screen.rows = screen.rows > footer_height ? screen.rows - footer_height : 0;
    add_causes(report, new_causes, screen, out);
    text_add(out, footer.bytes);
}
