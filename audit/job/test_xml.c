#include "audit/job/test_xml.h"

#include "base/escape.h"
#include "base/file.h"
#include "base/string_list.h"

#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

enum {
    LARGEST_REPORT = 1 << 30 /* bytes */
};

/* As ASCII, since the report may declare any encoding. */
static const char *escape_for_xml(Arena *arena, const char *string)
{
    const char *rest = escape_for_display(arena, string);
    Text escaped = text_new(arena);
    for (size_t left = strlen(rest); left > 0;) {
        uint32_t character = '?';
        size_t length = utf8_decode(rest, left, &character) ?: 1;
        if (character == 0xfffe || character == 0xffff) /* XML has no such characters */
            character = '?';
        if (character > '~' || strchr("&<>\"", (int)character))
            text_printf(&escaped, "&#%u;", character);
        else
            text_add_char(&escaped, (char)character);
        rest += length;
        left -= length;
    }
    return escaped.bytes;
}

/* Skips a byte order mark, the declaration, comments and a document type. NULL without a root. */
static const char *find_root(const char *xml)
{
    while (xml && (xml = strchr(xml, '<'))) {
        if (xml[1] != '?' && xml[1] != '!')
            return xml;
        xml = strstr(xml, string_after(xml, "<!--") ? "-->" : ">");
    }
    return NULL;
}

/* What follows a start tag, whose attributes may hold ">". NULL if it is cut short. */
static const char *after_tag(const char *tag)
{
    char quote = 0;
    for (; *tag; tag++) {
        if (*tag == '>' && !quote)
            return tag + 1;
        if (*tag == quote)
            quote = 0;
        else if (!quote && (*tag == '"' || *tag == '\''))
            quote = *tag;
    }
    return NULL;
}

static const char *find_last(const char *text, const char *wanted)
{
    const char *last = NULL;
    for (const char *at = text; (at = strstr(at, wanted)); at++)
        last = at;
    return last;
}

/* Appends the <testsuite> elements. The root's own totals would no longer be true, so they go. */
static void add_suites(Text *out, const char *root)
{
    if (!string_after(root, "<testsuites")) {
        const char *end = find_last(root, "</testsuite>");
        if (end)
            text_add_bytes(out, root, end - root + strlen("</testsuite>"));
        return;
    }
    const char *start = after_tag(root);
    const char *end = start ? find_last(start, "</testsuites") : NULL;
    if (end)
        text_add_bytes(out, start, end - start);
}

Text test_xml_with_failure(Arena *arena, const char *report, const char *label, const char *message)
{
    Text out = text_new(arena);
    const char *root = find_root(report);
    if (root && string_after(root, "<testsuite")) {
        text_add_bytes(&out, report, root - report);
        text_add(&out, "<testsuites>");
        add_suites(&out, root);
    } else {
        text_add(&out, DECLARATION "<testsuites>");
    }
    message = escape_for_xml(arena, message);
    text_printf(&out,
                "\n<testsuite name=\"spinney\" tests=\"1\" failures=\"1\" errors=\"0\">\n"
                "<testcase name=\"findings\" classname=\"%s\" status=\"run\">"
                "<failure message=\"%s\">%s</failure></testcase>\n"
                "</testsuite>\n</testsuites>\n",
                escape_for_xml(arena, label), message, message);
    return out;
}

int test_xml_add_failure(Arena *arena, const char *path, const char *label, const char *message,
                         Error *error)
{
    Text report = text_new(arena);
    if (access(path, F_OK) == 0 && file_read(arena, path, LARGEST_REPORT, &report, error) < 0)
        return -1;
    Text amended = test_xml_with_failure(arena, report.bytes, label, message);
    unlink(path); /* if the test left a link, its target is not ours to write */
    return file_write_atomically(arena, path, amended.bytes, amended.length, error);
}
