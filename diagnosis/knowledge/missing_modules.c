#include "diagnosis/knowledge/missing_modules.h"

#include <regex.h>

#define NAME_MARK "{}"

enum {
    MOST_MODULES = 64,
    LONGEST_LINE = 4096,
};

const char *module_pattern_fill(Arena *arena, const char *pattern, const char *name)
{
    const char *mark = strstr(pattern, NAME_MARK);
    if (!mark)
        return pattern;
    return arena_printf(arena, "%.*s%s%s", (int)(mark - pattern), pattern, name,
                        mark + strlen(NAME_MARK));
}

static const char *group_of(Arena *arena, const char *line, regmatch_t group)
{
    return group.rm_so < 0 ? "" : arena_bytes(arena, line + group.rm_so, group.rm_eo - group.rm_so);
}

Complaints complaints_matching(const Mentions *mentions, const RuleKind *kind,
                               const char *expression)
{
    Arena *arena = mentions->text.arena;
    Complaints complaints = {0};
    regex_t pattern;
    if (regcomp(&pattern, expression, REG_EXTENDED) != 0) /* the policy's reader has checked it */
        return complaints;

    const char *separator = *kind->module_separator ? kind->module_separator : "/";
    for (size_t i = 0; i < mentions->lines.count; i++) {
        const char *line = mentions->lines.items[i];
        regmatch_t groups[3];
        if (strlen(line) > LONGEST_LINE || regexec(&pattern, line, COUNT_OF(groups), groups, 0))
            continue;
        const char *name = group_of(arena, line, groups[1]);
        const char *container = group_of(arena, line, groups[2]);
        if (*container)
            name = arena_printf(arena, "%s%s%s", container, separator, name);
        LIST_ADD(arena, &complaints, (Complaint){name, i, *container != '\0'});
    }
    regfree(&pattern);
    return complaints;
}

/* Where the text goes on after `length` bytes of a message, whose spaces match any run; or NULL. */
static const char *skip_words(const char *text, const char *words, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (*text != words[i])
            return NULL;
        text += words[i] == ' ' ? strspn(text, " ") : 1;
    }
    return text;
}

static void add_module(Arena *arena, Strings *modules, const char *module)
{
    module = string_after(module, "./") ?: module;
    if (*module && modules->count < MOST_MODULES && !strings_contain(*modules, module))
        strings_add(arena, modules, module);
}

/* A dotted name is a module's path as often as it is a file's name, so it is taken as both. */
static void add_spellings(Arena *arena, Strings *modules, const char *module)
{
    add_module(arena, modules, module);
    if (!strchr(module, '/') && *module != '.')
        add_module(arena, modules, strings_join(arena, strings_split(arena, module, '.'), "/"));
}

static void find_modules(const Mentions *mentions, const char *message, Strings *modules)
{
    Arena *arena = mentions->text.arena;
    const char *mark = strstr(message, NAME_MARK);
    const char *ending = mark + strlen(NAME_MARK);
    for (const char *at = mentions->text.bytes; *at && modules->count < MOST_MODULES; at++) {
        const char *module = skip_words(at, message, mark - message);
        if (!module)
            continue;
        size_t length = 0;
        while (mentions_is_name_byte(module[length]) || module[length] == '/')
            length++;
        if (length && skip_words(module + length, ending, strlen(ending)))
            add_spellings(arena, modules, arena_bytes(arena, module, length));
        at = length ? module + length - 1 : at;
    }
}

/* Adds the modules that a language calls missing, and its patterns that are plain paths. */
static void take_language(const Mentions *mentions, const RuleKind *kind, Strings *modules,
                          Strings *patterns)
{
    Arena *arena = mentions->text.arena;
    FOR_EACH_OF (const char *expression, kind, missing_modules)
        FOR_EACH (const Complaint *complaint, complaints_matching(mentions, kind, expression))
            add_spellings(arena, modules, complaint->name);
    FOR_EACH_OF (const char *file, kind, module_files)
        if (!strpbrk(file, "*?["))
            strings_add(arena, patterns, file);
}

const MissingModules *missing_modules_of(Mentions *mentions, const Knowledge *knowledge,
                                         const Tool *tool)
{
    Arena *arena = mentions->text.arena;
    TableEntry *entry = table_insert_number(arena, &mentions->modules, (uintptr_t)tool, NULL);
    if (entry->value)
        return entry->value;
    MissingModules *missing = entry->value = ARENA_NEW(arena, MissingModules);
    Strings patterns = {0};
    if (*tool->language)
        FOR_EACH (const RuleKind *kind, knowledge_rule_kinds(arena, knowledge->rules))
            if (string_equal(kind->language, tool->language))
                take_language(mentions, kind, &missing->names, &patterns);

    FOR_EACH_OF (const char *message, tool, missing_module_messages)
        find_modules(mentions, message, &missing->names);
    strings_add_all(arena, &patterns, STRINGS_OF(tool, module_paths));

    FOR_EACH (const char *name, missing->names)
        FOR_EACH (const char *pattern, patterns)
            strings_add(arena, &missing->files, module_pattern_fill(arena, pattern, name));
    return missing;
}
