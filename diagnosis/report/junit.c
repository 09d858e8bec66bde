#include "base/escape.h"
#include "diagnosis/report/coverage.h"
#include "diagnosis/report/formats.h"
#include "diagnosis/report/threshold.h"
#include "diagnosis/report/wording.h"
#include "proto/codec/message.h"

typedef enum {
    CASE_PASSED,
    CASE_FAILED,
    CASE_SKIPPED,
    CASE_ERRED,
    CASE_RESULTS
} CaseResult;

static const char *const result_elements[CASE_RESULTS] = {"system-out", "failure", "skipped",
                                                          "error"};

/* XML cannot hold control characters, U+FFFE or U+FFFF, not even as references. */
static void add_xml(Text *out, const char *string)
{
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    for (const char *at = escape_for_display(out->arena, string); *at;) {
        size_t plain = strcspn(at, "&<>\"\xef");
        if (plain) {
            text_add_bytes(out, at, plain);
            at += plain;
        } else if (string_after(at, "\xef\xbf\xbe") || string_after(at, "\xef\xbf\xbf")) {
            text_printf(out, "\\xef\\xbf\\x%02x", (unsigned char)at[2]);
            at += strlen("\xef\xbf\xbe");
        } else if (strchr(special, *at)) {
            text_add(out, entities[strchr(special, *at++) - special]);
        } else {
            text_add_char(out, *at++);
        }
    }
}

static void add_line(Text *out, const char *heading, const char *line)
{
    if (!*line)
        return;
    text_add(out, heading);
    add_xml(out, line);
    text_add_char(out, '\n');
}

static void open_case(Text *out, const char *group, const char *name, CaseResult result,
                      const char *message)
{
    text_add(out, "    <testcase classname=\"spinney.");
    add_xml(out, group);
    text_add(out, "\" name=\"");
    add_xml(out, name);
    text_printf(out, "\">\n      <%s", result_elements[result]);
    if (result != CASE_PASSED) {
        text_add(out, " message=\"");
        add_xml(out, message);
        text_add_char(out, '"');
    }
    text_add_char(out, '>');
}

static void close_case(Text *out, CaseResult result)
{
    text_printf(out, "</%s>\n    </testcase>\n", result_elements[result]);
}

static CaseResult result_of_cause(const Report *report, const Cause *cause)
{
    const Finding *first = report->findings[cause->first];
    if (first->baselined)
        return CASE_SKIPPED;
    return threshold_is_met(report->fail_on, first) ? CASE_FAILED : CASE_PASSED;
}

static CaseResult result_of_coverage(const Coverage *coverage)
{
    return coverage->n_shortfalls ? CASE_ERRED : CASE_PASSED;
}

static int add_cause(Text *out, int fd, const Report *report, const Cause *cause)
{
    SCOPED_ARENA Arena scratch = arena_like(out->arena);
    Finding *const *findings = report->findings + cause->first;
    const Finding *first = findings[0];
    CaseResult result = result_of_cause(report, cause);
    open_case(out, first->rule, first->message, result,
              first->baselined ? "accepted by the baseline" : first->message);
    add_line(out, "", first->why);
    Rows rows = {.arena = &scratch};
    rows_add_evidence(&rows, first);
    FOR_EACH (const Row *row, rows)
        add_line(out, arena_printf(&scratch, "%-3s  ", row->key), row->value);
    FOR_EACH_IN (const Finding *finding, findings, cause->count) {
        const char *level =
            message_enum_name(&scratch, &finding__level__descriptor, finding->level);
        text_printf(out, "%s%s", finding->baselined ? "accepted " : "", level);
        add_line(out, ": ", finding->message);
        add_line(out, "  fix  ", finding->fix);
        if (format_drain(out, fd) < 0)
            return -1;
    }
    close_case(out, result);
    return 0;
}

static void add_failed_build(Text *out, const Coverage *coverage)
{
    open_case(out, "build", "the build and its tests pass", CASE_ERRED,
              coverage_build_failure(coverage));
    FOR_EACH_OF (const FailedAction *failure, coverage, failures)
        add_line(out, "", failure_in_words(out->arena, failure));
    close_case(out, CASE_ERRED);
}

static void add_coverage(Text *out, const Coverage *coverage)
{
    Arena *arena = out->arena;
    open_case(out, "coverage", "the evidence is complete", result_of_coverage(coverage),
              coverage->n_shortfalls ? coverage->shortfalls[0] : "");
    add_line(out, "", coverage_in_words(arena, coverage));
    FOR_EACH_OF (const char *shortfall, coverage, shortfalls)
        add_line(out, "", shortfall);
    FOR_EACH_OF (const char *damage, coverage, damaged)
        add_line(out, "", damage);
    FOR_EACH_OF (const UncoveredAction *action, coverage, uncovered)
        add_line(out, "", uncovered_in_words(arena, action));
    FOR_EACH (const char *note, coverage_notes(arena, coverage))
        add_line(out, "", note);
    close_case(out, result_of_coverage(coverage));
}

static void open_suite(Text *out, const Report *report)
{
    size_t counts[CASE_RESULTS] = {[CASE_ERRED] = coverage_build_failure(report->coverage) != NULL};
    counts[result_of_coverage(report->coverage)]++;
    FOR_EACH_OF (const Cause *cause, report, causes)
        if (cause->level > FINDING__LEVEL__NOTE)
            counts[result_of_cause(report, cause)]++;
    const char *totals = arena_printf(
        out->arena, "name=\"spinney\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
        counts[CASE_PASSED] + counts[CASE_FAILED] + counts[CASE_SKIPPED] + counts[CASE_ERRED],
        counts[CASE_FAILED], counts[CASE_ERRED]);
    text_printf(out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                "  <testsuite %s skipped=\"%zu\">\n",
                totals, totals, counts[CASE_SKIPPED]);
}

int format_junit(Arena *arena, int fd, const void *context)
{
    const Report *report = context;
    Text out = text_new(arena);
    open_suite(&out, report);
    FOR_EACH_OF (const Cause *cause, report, causes)
        if (cause->level > FINDING__LEVEL__NOTE && add_cause(&out, fd, report, cause) < 0)
            return -1;
    if (coverage_build_failure(report->coverage))
        add_failed_build(&out, report->coverage);
    add_coverage(&out, report->coverage);
    text_add(&out, "  </testsuite>\n</testsuites>\n");
    return fd_write_all(fd, out.bytes, out.length);
}
