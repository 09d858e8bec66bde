#include "diagnosis/rules/rule.h"

#include <limits.h>
#include <stdio.h>

#include "diagnosis/knowledge/missing_modules.h"

size_t rule_package_folder(const Evidence *evidence, const char *path)
{
    const Tool *any = evidence_any_tool(evidence);
    for (const char *start = path, *slash; (slash = strchr(start, '/')); start = slash + 1) {
        char name[NAME_MAX + 1];
        snprintf(name, sizeof(name), "%.*s", (int)(slash - start), start);
        if (KNOWN_NAME(any, package_folders, name))
            return slash - path;
    }
    return 0;
}

const Access *rule_maker_of(const Evidence *evidence, const char *exec_path)
{
    const char *path =
        path_join(evidence->arena, evidence->record->presentation->exec_root, exec_path);
    const Access *maker = NULL;
    FOR_EACH (const Step *step, evidence_at(evidence, path))
        if (access_wrote(step->access))
            maker = step->access;
    return maker;
}

const Twin *twin_at(Twin *const *twins, size_t count, const char *path)
{
    FOR_EACH_IN (const Twin *twin, twins, count)
        if (string_equal(twin->path, path))
            return twin;
    return NULL;
}

bool rule_is_above_action(const Evidence *evidence, const char *folder)
{
    const Record *record = evidence->record;
    return path_beneath(record->presentation->exec_root, folder) ||
           path_beneath(record->action->workspace, folder) ||
           path_beneath(record->action->exec_root, folder);
}

bool rule_is_by_product(const Evidence *evidence, const char *path)
{
    return KNOWN_PATH(evidence_any_tool(evidence), by_products, path);
}

bool rule_is_harmless_probe(const Evidence *evidence, const Access *access, const char *path)
{
    return KNOWN_PATH(evidence_tool(evidence, access), harmless_probes, path) ||
           rule_is_by_product(evidence, path);
}

/* Tools look for a file before they make or remove it, though none opens it only to remove it. */
bool rule_is_for_scratch(const Evidence *evidence, const Observation *miss)
{
    Access__Operation operation = miss->access->operation;
    bool is_probe = operation != ACCESS__OPERATION__READ && operation != ACCESS__OPERATION__EXEC;
    FOR_EACH (const Step *step, evidence_at(evidence, access_path(miss->access))) {
        const Access *access = step->access;
        /* A rename, unlike a removal, needs the file. */
        bool removal = access->operation == ACCESS__OPERATION__REMOVE && !*access->other;
        if (access_is_change(access) && (!access->error || (removal && is_probe)))
            return true;
    }
    return evidence_tool(evidence, miss->access)->only_removes;
}

Strings rule_missing_modules(const Evidence *evidence, const Access *access)
{
    const Tool *tool = evidence_tool(evidence, access);
    return missing_modules_of(evidence_mentions(evidence), &evidence->programs->knowledge, tool)
        ->files;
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

/* The action's variables and its command, as one text. */
static void *spell_out_action(const Evidence *evidence)
{
    const Action *action = evidence->record->action;
    Text text = text_new(evidence->arena);
    FOR_EACH_OF (const Action__EnvEntry *variable, action, env)
        text_printf(&text, "%s=%s\n", variable->key, variable->value);
    FOR_EACH_OF (const char *arg, action, args)
        text_printf(&text, "%s\n", arg);
    return text.bytes;
}

bool rule_is_set_already(const Evidence *evidence, const Access *access, const char *setting)
{
    SCOPED_ARENA Arena scratch = arena_like(evidence->arena);
    const char *words = strchr(setting, ' '); /* of several, the first is the program */
    FOR_EACH (const char *word, strings_split(&scratch, words ? words + 1 : setting, ' '))
        if (!FIELD_HAS(evidence_process(evidence, access), args, word) &&
            !holds_word(evidence_index(evidence, spell_out_action), word))
            return false;
    return true;
}

bool rule_has_argument(const Evidence *evidence, const Access *access, Strings globs)
{
    const Process *process = evidence_process(evidence, access);
    for (size_t i = 0; globs.count && i < process->n_args; i++) {
        const char *word = process->args[i];
        const char *pair =
            i ? arena_printf(evidence->scratch, "%s %s", process->args[i - 1], word) : word;
        if (globs_match_name(globs, word) || globs_match_name(globs, pair))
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

bool rule_can_advise_sealed(const Evidence *evidence)
{
    const Record *record = evidence->record;
    return !record->confinement->hide_workspace &&
           presentation_traits(record->presentation)->staged &&
           record->confinement->backend == CONFINEMENT__BACKEND__NAMESPACES;
}

const char *rule_or_sealed_profile(const Evidence *evidence, const char *fix)
{
    if (!rule_can_advise_sealed(evidence))
        return fix;
    return arena_printf(evidence->arena, "%s, or use the profile \"sealed\"", fix);
}
