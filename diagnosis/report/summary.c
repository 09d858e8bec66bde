/* A Report for a terminal. */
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

static void add_coverage(Arena *arena, Rows *rows, const Coverage *coverage)
{
    /* A failed action that has a finding is already named above these rows. */
    for (size_t i = 0; i < coverage->n_failures && !*coverage->failures[i]->cause; i++)
        rows_add(arena, rows, "failed", failure_in_words(arena, coverage->failures[i]));
    rows_add(arena, rows, "coverage", coverage_in_words(arena, coverage));
    for (size_t i = 0; i < coverage->n_uncovered; i++)
        rows_add(arena, rows, "not traced", uncovered_in_words(arena, coverage->uncovered[i]));
    rows_add_each(arena, rows, "damaged", coverage->damaged, coverage->n_damaged);
    rows_add_coverage_notes(arena, rows, coverage);
}

/* The packages that are not of one version on all the machines of one platform. */
static Strings differing_packages(Arena *arena, const Report *report)
{
    Table versions = {0};
    Strings names = {0};
    FOR_EACH_OF (const HostInventory *inventory, report, inventories) {
        FOR_EACH_OF (HostPackage *package, inventory, packages) {
            const char *key = arena_printf(arena, "%s %s", inventory->platform, package->name);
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
static void add_host(Arena *arena, Rows *rows, const Report *report)
{
    const Coverage *coverage = report->coverage;
    Strings differing = differing_packages(arena, report);
    if (differing.count)
        rows_add(arena, rows, "host",
                 arena_printf(arena, "the machines have different versions of %s; make them alike",
                              first_few(arena, differing.items, differing.count, MOST_PACKAGES)));
    bool has_cache = false;
    FOR_EACH_OF (const Origin *origin, coverage, origins)
        has_cache |= origin->has_cache;
    if (coverage->user_path_actions && has_cache)
        rows_add_user_path(arena, rows, coverage);
}

/* By entry where Bazel was asked, and otherwise by target. */
static void add_unused(Arena *arena, Rows *rows, const Report *report)
{
    FOR_EACH_OF (const UnusedEntry *entry, report, unused_entries) {
        const char *targets = first_few(arena, entry->targets, entry->n_targets, MOST_TARGETS);
        rows_add(arena, rows, "unused", arena_printf(arena, "%s in %s", entry->entry, targets));
    }
    for (size_t i = 0; !report->n_unused_entries && i < report->n_unused_inputs; i++) {
        const UnusedInputs *unused = report->unused_inputs[i];
        const char *inputs = counted(arena, unused->count, "input");
        rows_add(arena, rows, "unused", arena_printf(arena, "%s in %s", inputs, unused->label));
    }
}

/* The console has it only for tests, and only if it is worth the reader's while. */
static void add_saving(Arena *arena, Rows *rows, const Report *report)
{
    FOR_EACH_OF (const KeyOnReads *saving, report, key_on_reads)
        if (string_equal(saving->mnemonic, "TestRunner") &&
            saving->percent_saved >= NOTABLE_PERCENT && saving->run_micros >= NOTABLE_MICROS)
            rows_add(arena, rows, "saving",
                     arena_printf(arena,
                                  "--spinney_key_on_reads=TestRunner would skip about %u%% of the "
                                  "time spent rerunning tests",
                                  saving->percent_saved));
}

static void add_baseline(Arena *arena, Rows *rows, const BaselineUse *use)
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
    Text line = text_new(arena);
    text_printf(&line, "%u accepted", use->accepted);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].count)
            text_printf(&line, ", %u %s", others[i].count, others[i].words);
    if (use->used)
        rows_add(arena, rows, "baseline", line.bytes);
}

static void add_verdict(Arena *arena, Rows *rows, const Report *report, size_t new_causes)
{
    const Coverage *coverage = report->coverage;
    size_t errors = judge_count_new(report, FINDING__LEVEL__ERROR);
    size_t warnings = judge_count_new(report, FINDING__LEVEL__WARNING) - errors;
    Strings parts = {0};
    if (coverage_build_failure(coverage))
        strings_add(arena, &parts, coverage_build_failure(coverage));
    strings_add_all(arena, &parts, &STRINGS_OF(coverage, shortfalls));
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
    rows_add(arena, rows, "verdict",
             arena_printf(arena, "%s%s%s", verdict, parts.count ? ": " : "",
                          strings_join(arena, parts.items, parts.count, "; ")));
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

        size_t others = count - shown - 1;
        size_t reserve = others < HEADLINES_IN_RESERVE ? others : HEADLINES_IN_RESERVE;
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

    Rows rows = {0};
    add_coverage(&scratch, &rows, report->coverage);
    add_host(&scratch, &rows, report);
    add_unused(&scratch, &rows, report);
    add_saving(&scratch, &rows, report);
    add_baseline(&scratch, &rows, report->baseline);
    add_verdict(&scratch, &rows, report, new_causes);
    Text footer = text_new(&scratch);
    print_closing_rows(&footer, &rows, screen.colour);

    size_t footer_height = height_of(&footer, screen);
    screen.rows = screen.rows > footer_height ? screen.rows - footer_height : 0;
    add_causes(report, new_causes, screen, out);
    text_add(out, footer.bytes);
}
