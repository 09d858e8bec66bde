#include "diagnosis/rules/rule.h"

#include <stdarg.h>
#include <stdio.h>

#include "bazel/names/exec_root.h"
#include "proto/action.h"
#include "proto/codec/message.h"

Finding *rule_report(Evidence *evidence, const Access *access, const char *path, const char *format,
                     ...)
{
    const FindingRule *rule = evidence->rule;
    Finding *finding = diagnosis_add(evidence->builder, finding_rules[rule->id].name,
                                     finding_rules[rule->id].level, path, access);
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
    finding->why = rule->why;
    return finding;
}

/* An installed package, or a tool's folder in the home folder, is one place however deep it is. */
static const char *place_of(Arena *arena, const char *path)
{
    const char *modules = strstr(path, "node_modules/");
    if (modules)
        return arena_bytes(arena, path, modules - path + strlen("node_modules"));
    const char *end = string_after(path, "~/");
    if (!end)
        return path_parent(arena, path);
    end = strchrnul(end, '/');
    return arena_bytes(arena, path, (*end ? strchrnul(end + 1, '/') : end) - path);
}

void rule_group_by_folder(Evidence *evidence, Finding *finding, const Access *access)
{
    /* Each target has a launcher of its own name, so only the host's programs tell causes apart. */
    const char *program = diagnosis_process(evidence->builder, access)->program;
    bool of_host = *program == '/' && layout_locate(evidence->layout, program).zone > ZONE_TREE;
    const char *path = exec_path_within_configuration(finding->path) ?: finding->path;
    finding->cause =
        arena_printf(evidence->arena, "%s %s/%s%s", finding->rule, place_of(evidence->arena, path),
                     of_host ? " by " : "", of_host ? path_name(program) : "");
}

void rule_need_file(Evidence *evidence, Finding *finding, const Access *access, const char *label)
{
    const Action *action = evidence->record->action;
    finding->file_label = label;
    if (exec_path_within_runfiles(access->requested) || action_getenv(action, "TEST_SRCDIR") ||
        string_equal(action->mnemonic, "TestRunner"))
        finding->need = FINDING__NEED__DATA;
    else if (access->operation == ACCESS__OPERATION__EXEC)
        finding->need = FINDING__NEED__TOOL;
    else
        finding->need = FINDING__NEED__SOURCE;
    rule_group_by_folder(evidence, finding, access);
}
