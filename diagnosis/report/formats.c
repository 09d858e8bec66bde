/* The formats that take only a few lines each. */
#include "diagnosis/report/formats.h"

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
    DRAIN_SIZE = 256 << 10
};

int format_drain(Text *text, int fd)
{
    if (text->length < DRAIN_SIZE)
        return 0;
    int result = fd_write_all(fd, text->bytes, text->length);
    text_cut(text, 0);
    return result;
}

/* Only a "<" could end the script element early. Indentation would only add weight. */
static void add_to_script(Text *out, const char *json)
{
    while (*json) {
        size_t plain = strcspn(json, "<\n");
        text_add_bytes(out, json, plain);
        json += plain;
        text_add(out, *json == '<' ? "\\u003c" : "");
        json += *json == '<' ? 1 : strspn(json, "\n ");
    }
}

int format_html(Arena *arena, int fd, const void *context)
{
    const Report *report = context;
    Report rest = *report;
    rest.n_findings = 0;
    Text out = text_new(arena), frame = text_new(arena), finding = text_new(arena);
    json_encode(&rest.base, &frame);
    const char *mark = strstr(page, REPORT_MARK);
    const char *list_end = strstr(frame.bytes, NO_FINDINGS) + strlen(NO_FINDINGS) - 1;

    text_add_bytes(&out, page, mark - page);
    add_to_script(&out, arena_bytes(arena, frame.bytes, list_end - frame.bytes));
    for (size_t i = 0; i < report->n_findings; i++) {
        text_cut(&finding, 0);
        json_encode(&report->findings[i]->base, &finding);
        text_add(&out, i ? "," : "");
        add_to_script(&out, finding.bytes);
        if (format_drain(&out, fd) < 0)
            return -1;
    }
    add_to_script(&out, list_end);
    text_add(&out, mark + strlen(REPORT_MARK));
    return fd_write_all(fd, out.bytes, out.length);
}

int format_buildozer(Arena *arena, int fd, const void *report)
{
    Text out = text_new(arena);
    fixes_script(report, &out);
    return fd_write_all(fd, out.bytes, out.length);
}

int format_profile(Arena *arena, int fd, const void *context)
{
    const Report *report = context;
    Text out = text_new(arena);
    text_add(&out, "# The host paths that the audited build needs. For Bazel's own sandbox:\n"
                   "#   build --experimental_use_hermetic_linux_sandbox\n");
    FOR_EACH_OF (const char *root, report, host_roots)
        text_printf(&out, "#   build %s\n", host_root_flag(arena, root));

    text_add(&out, "profile(\n    name = \"audited\",\n    extends = \"hermetic\",\n"
                   "    readable = [\n");
    FOR_EACH_OF (const char *root, report, host_roots)
        text_printf(&out, "        %s,\n", rules_quote(arena, root));
    text_add(&out, "    ],\n)\n");
    return fd_write_all(fd, out.bytes, out.length);
}
