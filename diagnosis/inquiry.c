#include "diagnosis/inquiry.h"

#include "base/path.h"
#include "base/string_list.h"
#include "proto/message.h"

enum {
    LONGEST_CHAIN = 12,
    LONGEST_ARGUMENT = 100,
};

Inquiry inquiry_open(Arena *arena, const Record *record)
{
    Diagnosis *diagnosis = message_new(arena, &diagnosis__descriptor);
    diagnosis->label = record->action->label;
    diagnosis->exit_code = record->outcome->exit_code;
    diagnosis->tracer = record->trace->tracer;
    diagnosis->gaps = record->trace->gaps;
    diagnosis->n_gaps = record->trace->n_gaps;
    return (Inquiry){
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

const Process *inquiry_process(const Inquiry *inquiry, const Access *access)
{
    static const Process unknown = PROCESS__INIT;
    return image_at(inquiry->record->trace, access->process) ?: &unknown;
}

const char *inquiry_program(const Inquiry *inquiry, const Access *access)
{
    return path_name(inquiry_process(inquiry, access)->program);
}

static bool runs_scripts(const char *name)
{
    static const char *const shells[] = {"sh", "bash", "dash", "zsh"};
    return strings_contain(shells, COUNT_OF(shells), name) || string_after(name, "python") ||
           string_after(name, "perl") || string_after(name, "ruby") || string_after(name, "node");
}

/* The input that follows an interpreter's short options, or "". After -c comes a command. */
static const char *script_after_options(const Inquiry *inquiry, const Process *process)
{
    for (size_t i = 1; i < process->n_args; i++) {
        const char *word = process->args[i];
        if (*word != '-') {
            word = layout_exec_path(&inquiry->layout, word) ?: word;
            const Input *input = layout_input_over(&inquiry->layout, word);
            return input && !(input->directory && string_equal(input->path, word)) ? word : "";
        }
        if (!word[1] || word[1] == '-' || strchr(word, 'c'))
            break;
    }
    return "";
}

/* A program's name, and its script, or its first argument if that is a short operand. */
static const char *describe_process(const Inquiry *inquiry, const Process *process)
{
    const char *name = path_name(process->program);
    const char *operand = process->n_args > 1 ? process->args[1] : "";
    if (*operand == '-' && runs_scripts(name))
        operand = script_after_options(inquiry, process);
    operand = layout_exec_path(&inquiry->layout, operand) ?: operand;
    if (!*operand || *operand == '-' || strlen(operand) > LONGEST_ARGUMENT ||
        string_equal(path_name(operand), name))
        return name;
    return arena_printf(inquiry->arena, "%s %s", name, operand);
}

Strings inquiry_chain(const Inquiry *inquiry, const Access *access)
{
    const Trace *trace = inquiry->record->trace;
    const char **chain = ARENA_ARRAY(inquiry->arena, const char *, LONGEST_CHAIN + 1);
    size_t first = LONGEST_CHAIN;
    const Process *process = image_at(trace, access->process);
    for (; process && first > 1; process = image_at(trace, process->parent))
        chain[--first] = describe_process(inquiry, process);
    if (process)
        chain[--first] = "...";
    size_t count = LONGEST_CHAIN - first;
    return (Strings){memmove(chain, chain + first, (count + 1) * sizeof(*chain)), count};
}

Finding *inquiry_add(Inquiry *inquiry, const char *rule, Finding__Level level, const char *path,
                     const Access *access)
{
    Arena *arena = inquiry->arena;
    if (!table_add(arena, &inquiry->reported, arena_printf(arena, "%s %s", rule, path)))
        return NULL;

    Finding *finding = message_new(arena, &finding__descriptor);
    finding->rule = rule;
    finding->level = level;
    finding->path = path;
    finding->label = inquiry->record->action->label;
    finding->mnemonic = inquiry->record->action->mnemonic;
    finding->cause = arena_printf(arena, "%s %s", rule, name_within_configuration(path) ?: path);
    if (access) {
        finding->program = inquiry_program(inquiry, access);
        Strings chain = inquiry_chain(inquiry, access);
        finding->chain = chain.items;
        finding->n_chain = chain.count;
    }
    ARENA_PUSH(arena, inquiry->diagnosis->findings, inquiry->diagnosis->n_findings, finding);
    return finding;
}

bool inquiry_has(const Inquiry *inquiry, const char *rule, const char *path)
{
    return table_find(&inquiry->reported, arena_printf(inquiry->arena, "%s %s", rule, path));
}
