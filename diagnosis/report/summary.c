#include "diagnosis/report/summary.h"

#include "base/escape.h"
#include "base/table.h"
#include "diagnosis/report/failures.h"
#include "diagnosis/report/judge.h"
#include "diagnosis/report/print.h"
#include "diagnosis/report/wording.h"
#include "proto/codec/message.h"

enum {
    MOST_LINES_IN_A_ROW = 4,
    MOST_PACKAGES = 3,
    MOST_TARGETS = 3,
    NOTABLE_PERCENT = 20,
    NOTABLE_MICROS = 3 * 1000 * 1000,
    HEADLINES_IN_RESERVE = 4, /* so that one long entry does not crowd out the other causes */
};

typedef struct {
    Text text;
    bool colour;
} Footer;

static void add_row(Footer *footer, const char *key, const char *value)
{
    text_printf(&footer->text, "%s%-10s%s %s\n", footer->colour ? "\033[1m" : "", key,
                footer->colour ? "\033[0m" : "", escape_for_display(footer->text.arena, value));
}

static void add_list(Footer *footer, const char *key, const char *const *lines, size_t count)
{
    size_t shown = count > MOST_LINES_IN_A_ROW ? MOST_LINES_IN_A_ROW - 1 : count;
    for (size_t i = 0; i < shown; i++)
        add_row(footer, i ? "" : key, lines[i]);
    if (shown < count)
        add_row(footer, "", arena_printf(footer->text.arena, "and %zu more", count - shown));
}

static void add_coverage(Footer *footer, const Coverage *coverage)
{
    Arena *arena = footer->text.arena;
    const char *untraced[MOST_LINES_IN_A_ROW] = {0};
    for (size_t i = 0; i < coverage->n_uncovered && i < COUNT_OF(untraced); i++)
        untraced[i] = uncovered_in_words(arena, coverage->uncovered[i]);
    add_row(footer, "coverage", coverage_in_words(arena, coverage));
    add_list(footer, "not traced", untraced, coverage->n_uncovered);
    Strings blind_spots = blind_spots_in_words(arena, coverage);
    add_list(footer, "not seen", blind_spots.items, blind_spots.count);
    add_list(footer, "damaged", coverage->damaged, coverage->n_damaged);
    add_list(footer, "weakened", coverage->downgrades, coverage->n_downgrades);
}

/* A failed action that has a finding is already named above the footer. */
static void add_failures(Footer *footer, const Coverage *coverage)
{
    const char *lines[MOST_LINES_IN_A_ROW] = {0};
    size_t count = 0;
    for (; count < coverage->n_failures && !*coverage->failures[count]->cause; count++)
        if (count < COUNT_OF(lines))
            lines[count] = failure_in_words(footer->text.arena, coverage->failures[count]);
    add_list(footer, "failed", lines, count);
}

static void add_reruns(Footer *footer, const Coverage *coverage)
{
    Arena *arena = footer->text.arena;
    const char *omitted[MOST_LINES_IN_A_ROW] = {0};
    for (size_t i = 0; i < coverage->n_not_rerun && i < COUNT_OF(omitted); i++)
        omitted[i] = unverified_in_words(arena, coverage->not_rerun[i]);
    if (coverage->reruns)
        add_row(footer, "reruns", reruns_in_words(arena, coverage));
    add_list(footer, "not rerun", omitted, coverage->n_not_rerun);
}

static void add_verification(Footer *footer, const Coverage *coverage)
{
    Arena *arena = footer->text.arena;
    const char *verified = verified_in_words(arena, coverage);
    if (!*verified)
        return;
    const char *skipped[MOST_LINES_IN_A_ROW] = {0};
    for (size_t i = 0; i < coverage->n_unverified && i < COUNT_OF(skipped); i++)
        skipped[i] = unverified_in_words(arena, coverage->unverified[i]);
    add_row(footer, "verified", verified);
    add_list(footer, "skipped", skipped, coverage->n_unverified);
    add_list(footer, "not varied", coverage->unchanged_conditions,
             coverage->n_unchanged_conditions);
}

/* The packages that are not of one version on all the machines of one platform. */
static Strings differing_packages(Arena *arena, const Report *report)
{
    Table versions = {0};
    Strings names = {0};
    for (size_t i = 0; i < report->n_inventories; i++) {
        for (size_t j = 0; j < report->inventories[i]->n_packages; j++) {
            HostPackage *package = report->inventories[i]->packages[j];
            const char *key =
                arena_printf(arena, "%s %s", report->inventories[i]->platform, package->name);
            TableEntry *first = table_insert(arena, &versions, key, NULL);
            first->value = first->value ?: package;
            if (!string_equal(((HostPackage *)first->value)->version, package->version))
                strings_add(arena, &names, package->name);
        }
    }
    strings_sort_unique(&names);
    return names;
}

/* The page and the JSON describe the host. The console has only what the reader should act on. */
static void add_host(Footer *footer, const Report *report)
{
    Arena *arena = footer->text.arena;
    const Coverage *coverage = report->coverage;
    Strings differing = differing_packages(arena, report);
    if (differing.count)
        add_row(footer, "host",
                arena_printf(arena, "the machines have different versions of %s; make them alike",
                             first_few(arena, differing.items, differing.count, MOST_PACKAGES)));
    bool has_cache = false;
    for (size_t i = 0; i < coverage->n_origins; i++)
        has_cache |= coverage->origins[i]->has_cache;
    if (coverage->user_path_actions && has_cache)
        add_row(footer, "cache key", user_path_in_words(arena, coverage));
}

static const char *unused_in_words(Arena *arena, const Report *report, size_t index)
{
    if (!report->n_unused_entries) {
        const UnusedInputs *unused = report->unused_inputs[index];
        return arena_printf(arena, "%s in %s", counted(arena, unused->count, "input"),
                            unused->label);
    }
    const UnusedEntry *entry = report->unused_entries[index];
    return arena_printf(arena, "%s in %s", entry->entry,
                        first_few(arena, entry->targets, entry->n_targets, MOST_TARGETS));
}

/* By entry where Bazel was asked, and otherwise by target. */
static void add_unused(Footer *footer, const Report *report)
{
    const char *lines[MOST_LINES_IN_A_ROW] = {0};
    size_t count = report->n_unused_entries ?: report->n_unused_inputs;
    for (size_t i = 0; i < count && i < COUNT_OF(lines); i++)
        lines[i] = unused_in_words(footer->text.arena, report, i);
    add_list(footer, "unused", lines, count);
}

/* The console has it only for tests, and only if it is worth the reader's while. */
static void add_saving(Footer *footer, const Report *report)
{
    for (size_t i = 0; i < report->n_key_on_reads; i++) {
        const KeyOnReads *saving = report->key_on_reads[i];
        if (string_equal(saving->mnemonic, "TestRunner") &&
            saving->percent_saved >= NOTABLE_PERCENT && saving->run_micros >= NOTABLE_MICROS)
            add_row(footer, "saving",
                    arena_printf(footer->text.arena,
                                 "--spinney_key_on_reads=TestRunner would skip about %u%% of the "
                                 "time spent rerunning tests",
                                 saving->percent_saved));
    }
}

static void add_baseline(Footer *footer, const BaselineUse *use)
{
    const struct {
        uint32_t count;
        const char *words;
    } others[] = {
        {use->expired, "expired"},
        {use->added, "added"},
        {use->removed, "removed"},
        {use->mended, "mended, which --prune-baseline would remove"},
    };
    Text line = text_new(footer->text.arena);
    text_printf(&line, "%u accepted", use->accepted);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].count)
            text_printf(&line, ", %u %s", others[i].count, others[i].words);
    if (use->used)
        add_row(footer, "baseline", line.bytes);
}

static void add_verdict(Footer *footer, const Report *report, size_t new_causes)
{
    Arena *arena = footer->text.arena;
    const Coverage *coverage = report->coverage;
    size_t errors = judge_count_new(report, FINDING__LEVEL__ERROR);
    size_t warnings = judge_count_new(report, FINDING__LEVEL__WARNING) - errors;
    Strings parts = {0};
    if (coverage->build == COVERAGE__BUILD__FAILED)
        strings_add(arena, &parts, "the build failed");
    if (coverage->build == COVERAGE__BUILD__TESTS_FAILED)
        strings_add(arena, &parts, "tests failed");
    for (size_t i = 0; i < coverage->n_shortfalls; i++)
        strings_add(arena, &parts, coverage->shortfalls[i]);
    if (new_causes)
        strings_add(arena, &parts,
                    arena_printf(arena, "%s and %s%s, from %s", counted(arena, errors, "error"),
                                 counted(arena, warnings, "warning"),
                                 report->baseline->used ? " not in the baseline" : "",
                                 counted(arena, new_causes, "cause")));
    else if (report->baseline->accepted)
        strings_add(arena, &parts, "nothing new");

    const char *verdict = message_enum_name(arena, &report__verdict__descriptor, report->verdict);
    /* Only outside an audit can an action fail in a build that is not known to have failed. */
    if (report->verdict == REPORT__VERDICT__CLEAN && coverage->failed)
        verdict = "no findings";
    if (coverage->failed && !new_causes && !report->baseline->accepted)
        strings_add(arena, &parts,
                    arena_printf(arena, "the trace shows no cause for %s",
                                 counted(arena, coverage->failed, "failed action")));
    add_row(footer, "verdict",
            arena_printf(arena, "%s%s%s", verdict, parts.count ? ": " : "",
                         strings_join(arena, parts.items, parts.count, "; ")));
}

static size_t rows_of(const Text *text, Screen screen)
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

        size_t others = count - shown - 1;
        size_t reserve = others < HEADLINES_IN_RESERVE ? others : HEADLINES_IN_RESERVE;
        whole = shown == 0 || (whole && used + rows_of(&entry, screen) + reserve <= screen.rows);
        if (!whole)
            text_cut(&entry, strcspn(entry.bytes, "\n") + 1);
        used += rows_of(&entry, screen);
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

void summary_write(const Report *report, Screen screen, Text *out)
{
    size_t new_causes = 0;
    while (new_causes < report->n_causes && report->causes[new_causes]->new_count)
        new_causes++;

    Footer footer = {text_new(out->arena), screen.colour};
    add_failures(&footer, report->coverage);
    add_coverage(&footer, report->coverage);
    add_reruns(&footer, report->coverage);
    add_verification(&footer, report->coverage);
    add_host(&footer, report);
    add_unused(&footer, report);
    add_saving(&footer, report);
    add_baseline(&footer, report->baseline);
    add_verdict(&footer, report, new_causes);

    size_t footer_rows = rows_of(&footer.text, screen);
    screen.rows = screen.rows > footer_rows ? screen.rows - footer_rows : 0;
    add_causes(report, new_causes, screen, out);
    text_add(out, footer.text.bytes);
}
