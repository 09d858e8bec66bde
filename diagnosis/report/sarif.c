/*
 * SARIF 2.1.0, in the subset that GitHub's code scanning takes. GitHub ignores `suppressions`, so
 * accepted findings are left out, and it refuses a run that is marked as unsuccessful, so what is
 * missing from the evidence is told in notifications.
 */
#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/table.h"
#include "base/version.h"
#include "bazel/names/exec_root.h"
#include "diagnosis/report/formats.h"
#include "diagnosis/report/wording.h"
#include "proto/codec/json.h"
#include "proto/codec/message.h"
#include "spawn/policy/finding_rules.h"

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/*
 * GitHub accepts 25,000 results in a run, but keeps only 5,000 and does not say which it dropped.
 * The bytes leave room for what follows the results, within its limit on one upload.
 */
enum {
    MOST_RESULTS = 5000,
    MOST_BYTES_OF_RESULTS = 9 * 1000 * 1000,
    MOST_NOTIFICATIONS = 100,
};

static int append(const char *bytes, size_t length, void *out)
{
    text_add_bytes(out, bytes, length);
    return 0;
}

/* Adds `value` to a list, and consumes it, so that no tree of all results is ever held. */
static void add_member(Text *out, size_t position, json_t *value)
{
    text_add(out, position ? ",\n  " : "\n  ");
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

/* A result must lie in a file of the repository, which another repository's BUILD file is not. */
static json_t *location_of(Arena *arena, const Finding *finding, const Checkout *checkout)
{
    const char *file = finding->build_file;
    json_int_t line = finding->build_line ?: 1;
    if (!*file || *file == '/' || exec_path_within_external(file)) {
        file = *checkout->module_file ? checkout->module_file : "MODULE.bazel";
        line = 1;
    }
    const char *uri = relative_uri(arena, path_join(arena, checkout->folder, file));
    return json_pack("{s:{s:{ss ss} s:{sI}} s:[{ss ss}]}", "physicalLocation", "artifactLocation",
                     "uri", uri, "uriBaseId", "%SRCROOT%", "region", "startLine", line,
                     "logicalLocations", "fullyQualifiedName",
                     json_escape_bytes(arena, finding->label), "kind", "module");
}

static json_t *message_of(Arena *arena, const Finding *finding)
{
    Text text = text_new(arena);
    add_sentence(&text, "", finding->message);
    add_sentence(&text, "\n", finding->why);
    Rows rows = {.arena = arena};
    rows_add_evidence(&rows, finding);
    rows_add(&rows, "fix", finding->fix);
    FOR_EACH (const Row *row, rows)
        add_sentence(&text, arena_printf(arena, "\n%c%s: ", toupper(*row->key), row->key + 1),
                     row->value);
    return json_pack("{ss}", "text", text.bytes);
}

/*
 * GitHub tells alerts apart by primaryLocationLineHash alone. Left to itself it would hash the
 * BUILD file's line, and so merge all of a target's findings. `occurrence` counts from 1.
 */
static json_t *fingerprints_of(Arena *arena, const Finding *finding, size_t occurrence)
{
    uint64_t hash = string_hash(0, finding->fingerprint);
    return json_pack("{ss ss}", "primaryLocationLineHash",
                     arena_printf(arena, "%016" PRIx64 ":%zu", hash, occurrence), "spinney/v1",
                     finding->fingerprint);
}

/* For json_pack, a "*" leaves out a member whose value is NULL. */
static json_t *properties_of(Arena *arena, const Finding *finding)
{
    json_t *conditions = finding->n_depends_on ? json_array() : NULL;
    FOR_EACH_OF (const char *condition, finding, depends_on)
        json_array_append_new(conditions, json_string(json_escape_bytes(arena, condition)));
    const char *proof = message_enum_name(arena, &finding__proof__descriptor, finding->proof);
    return json_pack("{ss ss so* ss* so*}", "label", json_escape_bytes(arena, finding->label),
                     "path", json_escape_bytes(arena, finding->path), "guess",
                     finding->guess ? json_true() : NULL, "proof", finding->proof ? proof : NULL,
                     "dependsOn", conditions);
}

static json_t *result_of(Arena *arena, const Report *report, const Finding *finding,
                         size_t occurrence)
{
    return json_pack(
        "{ss ss so s[o] so ss* so}", "ruleId", json_escape_bytes(arena, finding->rule), "level",
        message_enum_name(arena, &finding__level__descriptor, finding->level), "message",
        message_of(arena, finding), "locations", location_of(arena, finding, report->checkout),
        "partialFingerprints", fingerprints_of(arena, finding, occurrence), "baselineState",
        report->baseline->used ? "new" : NULL, "properties", properties_of(arena, finding));
}

/* Writes the new errors and warnings, most urgent first. Returns how many did not fit. */
static size_t add_results(Text *out, const Report *report)
{
    SCOPED_ARENA Arena arena = arena_like(out->arena);
    Table occurrences = {0};
    size_t start = out->length, written = 0, left_out = 0;
    FOR_EACH_OF (const Finding *finding, report, findings) {
        if (finding->level == FINDING__LEVEL__NOTE || finding->baselined)
            continue;
        if (written == MOST_RESULTS || out->length - start > MOST_BYTES_OF_RESULTS) {
            left_out++;
            continue;
        }
        SCOPED_ARENA Arena scratch = arena_like(out->arena);
        size_t occurrence =
            ++table_insert(&arena, &occurrences, finding->fingerprint, NULL)->number;
        add_member(out, written++, result_of(&scratch, report, finding, occurrence));
    }
    return left_out;
}

static json_t *describe_rule(Arena *arena, const RuleSummary *rule)
{
    const char *help =
        arena_printf(arena, "%s Each alert ends with its fix; Spinney's docs/findings.md has more.",
                     rule->summary);
    return json_pack("{ss s:{ss} s:{ss} s:{ss} s:{ss}}", "id", rule->name, "shortDescription",
                     "text", rule->summary, "fullDescription", "text", rule->summary, "help",
                     "text", help, "defaultConfiguration", "level",
                     message_enum_name(arena, &finding__level__descriptor, rule->level));
}

static void add_notifications(Text *out, const Coverage *coverage, size_t left_out)
{
    Arena *arena = out->arena;
    Strings sentences = {0};
    if (left_out)
        strings_addf(arena, &sentences, "%s did not fit this file; the JSON report has them all",
                     counted(arena, left_out, "finding"));
    if (coverage->build == COVERAGE__BUILD__FAILED)
        strings_add(arena, &sentences, "the build failed, so some actions may not have run");
    if (coverage->build == COVERAGE__BUILD__TESTS_FAILED)
        strings_add(arena, &sentences, "tests failed");
    strings_add_all(arena, &sentences, STRINGS_OF(coverage, shortfalls));
    strings_add_all(arena, &sentences, STRINGS_OF(coverage, damaged));
    for (size_t i = 0; i < coverage->n_failures && i < MOST_NOTIFICATIONS / 2; i++)
        strings_add(arena, &sentences, failure_in_words(arena, coverage->failures[i]));
    size_t warnings = sentences.count;
    sentences = strings_concat(arena, sentences, coverage_notes(arena, coverage));
    for (size_t i = 0; i < sentences.count && i < MOST_NOTIFICATIONS; i++) {
        Text text = text_new(arena);
        add_sentence(&text, "", sentences.items[i]);
        add_member(out, i,
                   json_pack("{ss s:{ss}}", "level", i < warnings ? "warning" : "note", "message",
                             "text", text.bytes));
    }
}

int format_sarif(Arena *arena, int fd, const void *context)
{
    const Report *report = context;
    Text out = text_new(arena);
    text_add(&out, "{\"$schema\": \"" SCHEMA "\",\n\"version\": \"2.1.0\",\n\"runs\": [{\n"
                   "\"tool\": {\"driver\": {\"name\": \"Spinney\", "
                   "\"version\": \"" SPINNEY_VERSION "\", \"rules\": [");
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        add_member(&out, rule, describe_rule(arena, &finding_rules[rule]));
    text_add(&out, "]}},\n\"results\": [");
    size_t left_out = add_results(&out, report);
    text_add(&out, "],\n\"invocations\": [{\"executionSuccessful\": true, "
                   "\"toolExecutionNotifications\": [");
    add_notifications(&out, report->coverage, left_out);
    text_add(&out, "]}]\n}]}\n");
    return fd_write_all(fd, out.bytes, out.length);
}
