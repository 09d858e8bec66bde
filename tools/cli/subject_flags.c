#include "tools/cli/subject_flags.h"

#include "tools/cli/console.h"

static SubjectNames named;

const Flag subject_flags[] = {
    {"--execution-log", "FILE", "Bazel's log of the build: compact, binary or JSON",
     .string = &named.execution_log},
    {"--label", "LABEL", "Choose the action by its target", .string = &named.selection.label},
    {"--mnemonic", "NAME", "Choose it by its kind", .string = &named.selection.mnemonic},
    {"--output", "PATH", "Choose it by one of its outputs", .string = &named.selection.output},
    {"--pick", "NUMBER", "Choose it from the listed candidates", .number = &named.selection.pick},
    {"--exec-root", "DIR", "Bazel's execroot, if not that of the current workspace",
     .string = &named.exec_root},
    {0},
};

Subject *subject_from_flags(Arena *arena, Strings operands, const char *records, Error *error)
{
    Text candidates = text_new(arena);
    SubjectNames names = named;
    names.records = records;
    names.selection.candidates = &candidates;
    Subject *subject = subject_find(arena, operands, &names, error);
    console_tell(candidates.bytes);
    return subject;
}
