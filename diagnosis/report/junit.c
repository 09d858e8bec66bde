#include <string.h>

#include "base/escape.h"
#include "base/string_list.h"
#include "diagnosis/report/coverage.h"
#include "diagnosis/report/details.h"
#include "diagnosis/report/failures.h"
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

typedef struct {
    Text cases;
    size_t counts[CASE_RESULTS];
} Suite;

/* XML cannot hold control characters, U+FFFE or U+FFFF, not even as references. */
static void add_xml(Text *out, const char *string)
{
    static const char *const replacements[][2] = {
        {"&", "&amp;"},
        {"<", "&lt;"},
        {">", "&gt;"},
        {"\"", "&quot;"},
        {"\xef\xbf\xbe", "\\xef\\xbf\\xbe"},
        {"\xef\xbf\xbf", "\\xef\\xbf\\xbf"},
    };
    for (const char *at = escape_for_display(out->arena, string); *at;) {
        size_t plain = strcspn(at, "&<>\"\xef"), i = 0;
        text_add_bytes(out, at, plain);
        at += plain;
        while (i < COUNT_OF(replacements) && !string_after(at, replacements[i][0]))
            i++;
        if (i < COUNT_OF(replacements)) {
            text_add(out, replacements[i][1]);
            at += strlen(replacements[i][0]);
        } else if (*at) {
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

static void open_case(Suite *suite, const char *group, const char *name, CaseResult result,
                      const char *message)
{
    Text *out = &suite->cases;
    suite->counts[result]++;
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

static void close_case(Suite *suite, CaseResult result)
{
    text_printf(&suite->cases, "</%s>\n    </testcase>\n", result_elements[result]);
}

static CaseResult result_of(const Finding *finding, Finding__Level fail_on)
{
    if (finding->baselined)
        return CASE_SKIPPED;
    return threshold_is_met(fail_on, finding) ? CASE_FAILED : CASE_PASSED;
}

static void add_cause(Suite *suite, const Report *report, const Cause *cause)
{
    Text *out = &suite->cases;
    Finding *const *findings = report->findings + cause->first;
    const Finding *first = findings[0];
    CaseResult result = result_of(first, report->fail_on);
    open_case(suite, first->rule, first->message, result,
              first->baselined ? "accepted by the baseline" : first->message);
    add_line(out, "", first->why);
    FindingDetails details = finding_details(out->arena, first);
    for (size_t i = 0; i < details.count; i++)
        add_line(out, arena_printf(out->arena, "%-3s  ", details.items[i].key),
                 details.items[i].value);
    for (size_t i = 0; i < cause->count; i++) {
        const char *level =
            message_enum_name(out->arena, &finding__level__descriptor, findings[i]->level);
        text_printf(out, "%s%s", findings[i]->baselined ? "accepted " : "", level);
        add_line(out, ": ", findings[i]->message);
        add_line(out, "  fix  ", findings[i]->fix);
    }
    close_case(suite, result);
}

static void add_failed_build(Suite *suite, const Coverage *coverage)
{
    Text *out = &suite->cases;
    bool only_tests = coverage->build == COVERAGE__BUILD__TESTS_FAILED;
    open_case(suite, "build", "the build and its tests pass", CASE_ERRED,
              only_tests ? "tests failed" : "the build failed");
    for (size_t i = 0; i < coverage->n_failures; i++)
        add_line(out, "", failure_in_words(out->arena, coverage->failures[i]));
    close_case(suite, CASE_ERRED);
}

static void add_coverage(Suite *suite, const Coverage *coverage)
{
    Text *out = &suite->cases;
    CaseResult result = coverage->n_shortfalls ? CASE_ERRED : CASE_PASSED;
    open_case(suite, "coverage", "the evidence is complete", result,
              coverage->n_shortfalls ? coverage->shortfalls[0] : "");
    add_line(out, "", coverage_in_words(out->arena, coverage));
    for (size_t i = 0; i < coverage->n_shortfalls; i++)
        add_line(out, "", coverage->shortfalls[i]);
    for (size_t i = 0; i < coverage->n_damaged; i++)
        add_line(out, "", coverage->damaged[i]);
    for (size_t i = 0; i < coverage->n_uncovered; i++)
        add_line(out, "", uncovered_in_words(out->arena, coverage->uncovered[i]));
    Strings notes = coverage_notes_in_words(out->arena, coverage);
    for (size_t i = 0; i < notes.count; i++)
        add_line(out, "", notes.items[i]);
    close_case(suite, result);
}

void format_junit(const Report *report, Text *out)
{
    SCOPED_ARENA Arena scratch = arena_like(out->arena);
    Suite suite = {.cases = text_new(&scratch)};
    for (size_t i = 0; i < report->n_causes; i++)
        if (report->causes[i]->level > FINDING__LEVEL__NOTE)
            add_cause(&suite, report, report->causes[i]);
    if (coverage_build_failed(report->coverage))
        add_failed_build(&suite, report->coverage);
    add_coverage(&suite, report->coverage);

    const size_t *counts = suite.counts;
    const char *totals = arena_printf(
        &scratch, "name=\"spinney\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
        counts[CASE_PASSED] + counts[CASE_FAILED] + counts[CASE_SKIPPED] + counts[CASE_ERRED],
        counts[CASE_FAILED], counts[CASE_ERRED]);
    text_printf(out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                "  <testsuite %s skipped=\"%zu\">\n",
                totals, totals, counts[CASE_SKIPPED]);
    text_add_bytes(out, suite.cases.bytes, suite.cases.length);
    text_add(out, "  </testsuite>\n</testsuites>\n");
}
