#include <ctype.h>
#include <jansson.h>

#include "base/escape.h"
#include "base/string_list.h"
#include "base/version.h"
#include "diagnosis/diagnose.h"
#include "diagnosis/report/formats.h"
#include "proto/codec/json.h"
#include "proto/codec/message.h"

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

static int append(const char *bytes, size_t length, void *out)
{
    text_add_bytes(out, bytes, length);
    return 0;
}

/* Consumes `value`. Each is written as it is made, so that no tree of all results is ever held. */
static void add_json(Text *out, const char *before, json_t *value)
{
    text_add(out, before);
    if (!value || json_dump_callback(value, append, out, JSON_ENCODE_ANY) < 0)
        arena_exhausted(out->arena); /* every string is valid UTF-8, so nothing else can fail */
    json_decref(value);
}

/* In a SARIF message, braces mark a placeholder and "[text](target)" is a link. */
static void add_sentence(Text *text, const char *heading, const char *sentence)
{
    if (!*sentence)
        return;
    text_add(text, heading);
    bool like_a_link = strstr(sentence, "](");
    for (const char *at = escape_for_display(text->arena, sentence); *at; at++) {
        if (*at == '{' || *at == '}')
            text_add_char(text, *at);
        else if (like_a_link && strchr("[]\\", *at))
            text_add_char(text, '\\');
        text_add_char(text, *at);
    }
}

static const char *relative_uri(Arena *arena, const char *path)
{
    Text uri = text_new(arena);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        text_printf(&uri, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    return uri.bytes;
}

static json_t *location_of(Arena *arena, const Finding *finding)
{
    /* Code scanning refuses a result without a file, and an action may have no label. */
    const char *file = *finding->build_file ? finding->build_file : "BUILD.bazel";
    return json_pack("{s:{s:{ss ss} s:{sI}} s:[{ss ss}]}", "physicalLocation", "artifactLocation",
                     "uri", relative_uri(arena, file), "uriBaseId", "%SRCROOT%", "region",
                     "startLine", (json_int_t)(finding->build_line ?: 1), "logicalLocations",
                     "fullyQualifiedName", json_escape_bytes(arena, finding->label), "kind",
                     "module");
}

static json_t *result_of(Arena *arena, const Finding *finding, bool has_baseline)
{
    Text text = text_new(arena);
    add_sentence(&text, "", finding->message);
    add_sentence(&text, "\n", finding->why);
    add_sentence(&text, "\nBy: ", strings_join(arena, finding->chain, finding->n_chain, " > "));
    add_sentence(&text, "\nVia: ", finding->via);
    add_sentence(&text, "\nFix: ", finding->fix);

    const char *state = finding->baselined ? "unchanged" : "new";
    return json_pack(
        "{ss ss s:{ss} s:[o] s:{ss} ss* so* s:{ss ss}}", "ruleId",
        json_escape_bytes(arena, finding->rule), "level",
        message_enum_name(arena, &finding__level__descriptor, finding->level), "message", "text",
        text.bytes, "locations", location_of(arena, finding), "partialFingerprints", "spinney/v1",
        finding->fingerprint, "baselineState", has_baseline ? state : NULL, "suppressions",
        finding->baselined ? json_pack("[{ss}]", "kind", "external") : NULL, "properties", "label",
        json_escape_bytes(arena, finding->label), "path", json_escape_bytes(arena, finding->path));
}

static void add_rules(Text *out)
{
    const RuleSummary *rule;
    for (size_t i = 0; (rule = diagnose_rule(i)); i++)
        add_json(
            out, i ? ",\n  " : "\n  ",
            json_pack("{ss s:{ss} s:{ss}}", "id", rule->name, "shortDescription", "text",
                      rule->summary, "defaultConfiguration", "level",
                      message_enum_name(out->arena, &finding__level__descriptor, rule->level)));
}

static void add_notifications(Text *out, const Coverage *coverage)
{
    for (size_t i = 0; i < coverage->n_shortfalls + coverage->n_damaged; i++) {
        Text text = text_new(out->arena);
        add_sentence(&text, "",
                     i < coverage->n_shortfalls ? coverage->shortfalls[i]
                                                : coverage->damaged[i - coverage->n_shortfalls]);
        add_json(out, i ? ",\n  " : "\n  ",
                 json_pack("{ss s:{ss}}", "level", "error", "message", "text", text.bytes));
    }
}

void format_sarif(const Report *report, Finding__Level fail_on, Text *out)
{
    (void)fail_on;
    text_add(out, "{\"$schema\": \"" SCHEMA "\",\n\"version\": \"2.1.0\",\n\"runs\": [{\n"
                  "\"tool\": {\"driver\": {\"name\": \"Spinney\", "
                  "\"version\": \"" SPINNEY_VERSION "\", \"rules\": [");
    add_rules(out);
    text_printf(out,
                "]}},\n\"invocations\": [{\"executionSuccessful\": %s, "
                "\"toolExecutionNotifications\": [",
                report->verdict == DIAGNOSIS__VERDICT__INCOMPLETE ? "false" : "true");
    add_notifications(out, report->coverage);
    text_add(out, "]}],\n\"results\": [");
    /* Notes come last. They are no work for anybody, and would only bury the rest. */
    for (size_t i = 0; i < report->n_findings && report->findings[i]->level; i++) {
        SCOPED_ARENA Arena scratch = arena_like(out->arena);
        add_json(out, i ? ",\n  " : "\n  ",
                 result_of(&scratch, report->findings[i], report->baseline->used));
    }
    text_add(out, "]\n}]}\n");
}
