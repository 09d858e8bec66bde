#include "diagnosis/builder.h"

#include "base/path.h"
#include "base/string_list.h"
#include "bazel/names/exec_root.h"
#include "proto/codec/message.h"
#include "spawn/policy/command/script.h"

enum {
    LONGEST_CHAIN = 12,
    LONGEST_ARGUMENT = 100,
};

DiagnosisBuilder diagnosis_begin(Arena *arena, const Record *record)
{
    Diagnosis *diagnosis = message_new(arena, &diagnosis__descriptor);
    diagnosis->label = record->action->label;
    diagnosis->exit_code = record->outcome->exit_code;
    diagnosis->tracer = record->trace->tracer;
    diagnosis->gaps = record->trace->gaps;
    diagnosis->n_gaps = record->trace->n_gaps;
    return (DiagnosisBuilder){
        .arena = arena,
        .record = record,
        .layout = layout_of(arena, record),
        .diagnosis = diagnosis,
        .subject = *record->action->label ? record->action->label : "the command",
    };
}

/* The process at `index`, or its nearest ancestor that began with an exec. NULL above the first. */
static const Process *image_at(const Trace *trace, int64_t index)
{
    if (index < 0 || (size_t)index >= trace->n_processes)
        return NULL;
    const Process *process = trace->processes[index];
    while (process->forked && process->parent >= 0)
        process = trace->processes[process->parent];
    return process;
}

const Process *diagnosis_process(const DiagnosisBuilder *builder, const Access *access)
{
    static const Process unknown = PROCESS__INIT;
    return image_at(builder->record->trace, access->process) ?: &unknown;
}

const char *diagnosis_program(const DiagnosisBuilder *builder, const Access *access)
{
    return path_name(diagnosis_process(builder, access)->program);
}

static bool runs_scripts(const char *name)
{
    return script_is_shell(name) || string_after(name, "python") || string_after(name, "perl") ||
           string_after(name, "ruby") || string_after(name, "node");
}

/* The input that follows an interpreter's short options, or "". After -c comes a command. */
static const char *script_after_options(const DiagnosisBuilder *builder, const Process *process)
{
    for (size_t i = 1; i < process->n_args; i++) {
        const char *word = process->args[i];
        if (*word != '-') {
            word = layout_exec_path(&builder->layout, word) ?: word;
            const Input *input = layout_input_over(&builder->layout, word);
            return input && !(input->directory && string_equal(input->path, word)) ? word : "";
        }
        if (!word[1] || word[1] == '-' || strchr(word, 'c'))
            break;
    }
    return "";
}

/* A program's name, and its script, or its first argument if that is a short operand. */
static const char *describe_process(const DiagnosisBuilder *builder, const Process *process)
{
    const char *name = path_name(process->program);
    const char *operand = process->n_args > 1 ? process->args[1] : "";
    if (*operand == '-' && runs_scripts(name))
        operand = script_after_options(builder, process);
    operand = layout_exec_path(&builder->layout, operand) ?: operand;
    if (!*operand || *operand == '-' || strlen(operand) > LONGEST_ARGUMENT ||
        string_equal(path_name(operand), name))
        return name;
    return arena_printf(builder->arena, "%s %s", name, operand);
}

Strings diagnosis_chain(const DiagnosisBuilder *builder, const Access *access)
{
    const Trace *trace = builder->record->trace;
    const char **chain = ARENA_ARRAY(builder->arena, const char *, LONGEST_CHAIN + 1);
    size_t first = LONGEST_CHAIN;
    const Process *process = image_at(trace, access->process);
    for (; process && first > 1; process = image_at(trace, process->parent))
        chain[--first] = describe_process(builder, process);
    if (process)
        chain[--first] = "...";
    size_t count = LONGEST_CHAIN - first;
    return (Strings){memmove(chain, chain + first, (count + 1) * sizeof(*chain)), count};
}

Finding *diagnosis_add(DiagnosisBuilder *builder, const char *rule, Finding__Level level,
                       const char *path, const Access *access)
{
    Arena *arena = builder->arena;
    if (!table_add(arena, &builder->reported, arena_printf(arena, "%s %s", rule, path)))
        return NULL;

    Finding *finding = message_new(arena, &finding__descriptor);
    finding->rule = rule;
    finding->level = level;
    finding->path = path;
    finding->label = builder->record->action->label;
    finding->mnemonic = builder->record->action->mnemonic;
    finding->cause =
        arena_printf(arena, "%s %s", rule, exec_path_within_configuration(path) ?: path);
    if (access) {
        finding->program = diagnosis_program(builder, access);
        Strings chain = diagnosis_chain(builder, access);
        finding->chain = chain.items;
        finding->n_chain = chain.count;
    }
    ARENA_PUSH(arena, builder->diagnosis->findings, builder->diagnosis->n_findings, finding);
    return finding;
}

bool diagnosis_has(const DiagnosisBuilder *builder, const char *rule, const char *path)
{
    return table_find(&builder->reported, arena_printf(builder->arena, "%s %s", rule, path));
}
