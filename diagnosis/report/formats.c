/* The formats that take only a few lines each. */
#include "diagnosis/report/formats.h"

#include <string.h>

#include "diagnosis/fixes/edits.h"
#include "diagnosis/survey/host/roots.h"
#include "proto/codec/json.h"
#include "spawn/policy/match.h"

/* The files of page/ as one string, with REPORT_MARK where the Report goes. */
static const char page[] =
#include "diagnosis/report/page.inc"
    ;

#define REPORT_MARK "{\"report\": \"goes here\"}"
#define NO_FINDINGS "\"findings\": []"

enum {
    AMPLE_FOR_A_FINDING = 2048
};

/* The codec builds a tree ten times the size of its text, so it gets the findings one by one. */
void format_json(const Report *report, Text *out)
{
    SCOPED_ARENA Arena scratch = arena_like(out->arena);
    Report rest = *report;
    rest.n_findings = 0;
    Text frame = text_new(&scratch), finding = text_new(&scratch);
    json_encode(&rest.base, &frame);

    const char *list_end = strstr(frame.bytes, NO_FINDINGS) + strlen(NO_FINDINGS) - 1;
    /* Room that is never written to costs nothing, while growing leaves copies behind. */
    text_reserve(out, frame.length + report->n_findings * AMPLE_FOR_A_FINDING);
    text_add_bytes(out, frame.bytes, list_end - frame.bytes);
    for (size_t i = 0; i < report->n_findings; i++) {
        text_cut(&finding, 0);
        json_encode(&report->findings[i]->base, &finding);
        text_add(out, i ? "," : "");
        for (const char *line = finding.bytes, *end; (end = strchr(line, '\n')); line = end + 1) {
            text_add(out, "\n    ");
            text_add_bytes(out, line, end - line);
        }
    }
    text_add(out, report->n_findings ? "\n  " : "");
    text_add(out, list_end);
}

void format_html(const Report *report, Text *out)
{
    SCOPED_ARENA Arena scratch = arena_like(out->arena);
    Text json = text_new(&scratch);
    format_json(report, &json);

    const char *mark = strstr(page, REPORT_MARK);
    text_reserve(out, sizeof(page) + json.length);
    text_add_bytes(out, page, mark - page);
    /* Only a "<" could end the script element early. Indentation would only add weight. */
    for (const char *at = json.bytes; *at;) {
        size_t plain = strcspn(at, "<\n");
        text_add_bytes(out, at, plain);
        at += plain;
        if (*at == '<') {
            text_add(out, "\\u003c");
            at++;
        } else {
            at += strspn(at, "\n ");
        }
    }
    text_add(out, mark + strlen(REPORT_MARK));
}

void format_buildozer(const Report *report, Text *out)
{
    fixes_script(report, out);
}

void format_profile(const Report *report, Text *out)
{
    text_add(out, "# The host paths that the audited build needs. For Bazel's own sandbox:\n"
                  "#   build --experimental_use_hermetic_linux_sandbox\n");
    for (size_t i = 0; i < report->n_host_roots; i++)
        text_printf(out, "#   build %s\n", host_root_flag(out->arena, report->host_roots[i]));

    text_add(out, "profile(\n    name = \"audited\",\n    extends = \"hermetic\",\n"
                  "    readable = [\n");
    for (size_t i = 0; i < report->n_host_roots; i++)
        text_printf(out, "        %s,\n", rules_quote(out->arena, report->host_roots[i]));
    text_add(out, "    ],\n)\n");
}
