#include "tools/cli/subject_flags.h"

#include "tools/cli/console.h"

#define AT(member) offsetof(SubjectOptions, member)

const Flag subject_flags[] = {
    {"--execution-log", FLAG_STRING, AT(execution_log), "FILE",
     "Bazel's log of the build: compact, binary or JSON"},
    {"--label", FLAG_STRING, AT(selection.label), "LABEL", "Choose the action by its target"},
    {"--mnemonic", FLAG_STRING, AT(selection.mnemonic), "NAME", "Choose it by its kind"},
    {"--output", FLAG_STRING, AT(selection.output), "PATH", "Choose it by one of its outputs"},
    {"--pick", FLAG_NUMBER, AT(selection.pick), "NUMBER", "Choose it from the listed candidates"},
    {"--exec-root", FLAG_STRING, AT(exec_root), "DIR",
     "Bazel's execroot, if not that of the current workspace"},
    {0},
};

int subject_from_flags(const Invocation *invocation, const SubjectOptions *options, Subject *out,
                       Error *error)
{
    Arena *arena = invocation->arena;
    Text candidates = text_new(arena);
    int result = subject_find(arena, &invocation->operands, options, out, &candidates, error);
    if (result == SUBJECT_MISNAMED)
        return command_misused(invocation, error, arena_string(arena, error->message));
    console_tell(&candidates);
    return result;
}
