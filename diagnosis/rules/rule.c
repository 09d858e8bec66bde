#include "diagnosis/rules/rule.h"

#include <stdarg.h>
#include <stdio.h>

#include "diagnosis/fixes/tool.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/presentation.h"

Finding *rule_report(Evidence *evidence, const Access *access, const char *path, const char *format,
                     ...)
{
    const RuleSummary *about = &finding_rules[evidence->rule->id];
    Finding *finding = diagnosis_add(evidence->builder, about->name, about->level, path, access);
    if (!finding)
        return message_new(evidence->arena, &finding__descriptor);

    va_list arguments;
    va_start(arguments, format);
    size_t size = vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    Text message = text_new(evidence->arena);
    text_add(&message, evidence->builder->subject);
    text_add_char(&message, ' ');
    char *rest = text_reserve(&message, size);
    va_start(arguments, format);
    vsnprintf(rest, size, format, arguments);
    va_end(arguments);

    finding->message = message.bytes;
    finding->why = evidence->rule->why;
    return finding;
}

void rule_mark_guess(Evidence *evidence, Finding *finding)
{
    finding->guess = true;
    finding->level = FINDING__LEVEL__WARNING;
    evidence->failure_explained = true;
}

const char *rule_package_folder(const Evidence *evidence, const char *path)
{
    const Tool *any = evidence_any_tool(evidence);
    for (const char *name = path, *slash; (slash = strchr(name, '/')); name = slash + 1)
        if (KNOWN_NAME(any, package_folders, arena_bytes(evidence->arena, name, slash - name)))
            return arena_bytes(evidence->arena, path, slash - path);
    return NULL;
}

/* A folder of installed packages is one place however deep it is, and so is "~/.cache/tool". */
static const char *place_of(const Evidence *evidence, const char *path)
{
    const char *packages = rule_package_folder(evidence, path);
    if (packages)
        return packages;
    const char *end = string_after(path, "~/");
    if (!end)
        return path_parent(evidence->arena, path);
    end = strchrnul(end, '/');
    return arena_bytes(evidence->arena, path, (*end ? strchrnul(end + 1, '/') : end) - path);
}

void rule_group_by_folder(Evidence *evidence, Finding *finding, const Access *access)
{
    Arena *arena = evidence->arena;
    /* What a repository's glob leaves out is one mistake, whoever comes across it. */
    const char *repository = path_repository(arena, finding->path);
    if (repository) {
        finding->cause = arena_printf(arena, "%s %s/", finding->rule, repository);
        return;
    }
    /* Each target has a launcher of its own name, so only the host's programs tell causes apart. */
    const char *program = diagnosis_process(evidence->builder, access)->program;
    bool of_host = *program == '/' && layout_locate(evidence->layout, program).zone > ZONE_TREE;
    const char *path = exec_path_within_configuration(finding->path) ?: finding->path;
    finding->cause = arena_printf(arena, "%s %s/%s%s", finding->rule, place_of(evidence, path),
                                  of_host ? " by " : "", of_host ? path_name(program) : "");
}

static Finding__Need need_of(const Record *record, const Access *access)
{
    if (exec_path_within_runfiles(access->requested) || record_is_test(record) ||
        record_has_own_runfiles(record))
        return FINDING__NEED__DATA;
    return access->operation == ACCESS__OPERATION__EXEC ? FINDING__NEED__TOOL
                                                        : FINDING__NEED__SOURCE;
}

void rule_need_file(Evidence *evidence, Finding *finding, const Access *access, const char *label)
{
    const Tool *any = evidence_any_tool(evidence);
    const char *instead =
        knowledge_advice(any->never_declared, any->n_never_declared, finding->path);
    rule_group_by_folder(evidence, finding, access);
    if (instead) {
        finding->fix = instead;
        finding->cause = arena_printf(evidence->arena, "%s: %s", finding->rule, instead);
        return;
    }
    finding->file_label = label;
    finding->need = need_of(evidence->record, access);
    finding->tool = fixes_tool_behind(evidence->builder, access);
}

const Access *rule_maker_of(Evidence *evidence, const char *exec_path)
{
    Occurrences here = evidence_at(
        evidence, path_join(evidence->arena, evidence->record->presentation->exec_root, exec_path));
    for (size_t i = here.count; i-- > 0;)
        if (access_wrote(evidence_access(evidence, here.items[i])))
            return evidence_access(evidence, here.items[i]);
    return NULL;
}

bool rule_is_above_action(const Evidence *evidence, const char *folder)
{
    const Record *record = evidence->record;
    return path_beneath(record->presentation->exec_root, folder) ||
           path_beneath(record->action->workspace, folder) ||
           path_beneath(record->action->exec_root, folder);
}

bool rule_is_harmless_probe(const Evidence *evidence, const Access *access, const char *path)
{
    return KNOWN_PATH(evidence_tool(evidence, access), harmless_probes, path) ||
           KNOWN_PATH(evidence_any_tool(evidence), by_products, path);
}

/* Whether a text has `word` in it, other than as the start of a longer word. */
static bool holds_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; (at = strstr(at, word)); at++)
        if (!at[length] || strchr(" \t\n;=\"'", at[length]))
            return true;
    return false;
}

static bool action_gives(const Action *action, Arena *arena, const char *word)
{
    for (size_t i = 0; i < action->n_env; i++)
        if (holds_word(arena_printf(arena, "%s=%s", action->env[i]->key, action->env[i]->value),
                       word))
            return true;
    for (size_t i = 0; i < action->n_args; i++)
        if (holds_word(action->args[i], word))
            return true;
    return false;
}

static bool is_given(Evidence *evidence, const Access *access, const char *word)
{
    bool added;
    TableEntry *known = table_insert(evidence->arena, &evidence->settings_given, word, &added);
    if (added)
        known->number = action_gives(evidence->record->action, evidence->arena, word);
    const Process *process = diagnosis_process(evidence->builder, access);
    return known->number || strings_contain(process->args, process->n_args, word);
}

bool rule_is_set_already(Evidence *evidence, const Access *access, const char *setting)
{
    Strings words = strings_split(evidence->arena, setting, ' ');
    size_t first = words.count > 1; /* of several, the first is the program */
    for (size_t i = first; i < words.count; i++)
        if (!is_given(evidence, access, words.items[i]))
            return false;
    return true;
}

bool rule_has_argument(const Evidence *evidence, const Access *access, const char *const *globs,
                       size_t count)
{
    const Process *process = diagnosis_process(evidence->builder, access);
    for (size_t i = 0; count && i < process->n_args; i++) {
        const char *word = process->args[i];
        if (globs_match_name(globs, count, word))
            return true;
        if (i + 1 == process->n_args)
            break;
        const char *pair = arena_printf(evidence->arena, "%s %s", word, process->args[i + 1]);
        if (globs_match_name(globs, count, pair))
            return true;
    }
    return false;
}

const char *rule_way_out_of_overlay(const Evidence *evidence)
{
    if (presentation_has_real_files(evidence->record->presentation))
        return "pass --stage copy (--spinney_stage=copy under Bazel)";
    return "pass --stage symlink (--spinney_stage=symlink under Bazel)";
}

const Setting *rule_setting(const Evidence *evidence, const char *name)
{
    const Confinement *confinement = evidence->record->confinement;
    for (size_t i = confinement->n_settings; i-- > 0;)
        if (string_equal(confinement->settings[i]->name, name))
            return confinement->settings[i];
    return NULL;
}

bool rule_can_seal(const Record *record)
{
    Presentation__Method method = record->presentation->method;
    return !record->confinement->hide_workspace && method != PRESENTATION__METHOD__ADOPTED &&
           method != PRESENTATION__METHOD__UNSANDBOXED &&
           record->confinement->backend == CONFINEMENT__BACKEND__NAMESPACES;
}

const char *rule_or_seal(Arena *arena, const Record *record, const char *fix)
{
    if (!rule_can_seal(record))
        return fix;
    return arena_printf(arena, "%s, or use the profile \"sealed\"", fix);
}
