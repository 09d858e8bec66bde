#include "diagnosis/builder.h"

#include <xxhash.h>

#include "base/path.h"
#include "diagnosis/knowledge/names.h"
#include "proto/codec/message.h"
#include "spawn/policy/command/script.h"

enum {
    LONGEST_CHAIN = 12,
    CHAIN_WIDTH = 92,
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
        .scratch = arena,
        .record = record,
        .layout = layout_of(arena, record),
        .programs = programs_new(arena, record, NULL),
        .chains = ARENA_ARRAY(arena, Strings, record->trace->n_processes),
        .diagnosis = diagnosis,
        .subject = *record->action->label ? record->action->label : "the command",
    };
}

void diagnosis_use_rules(DiagnosisBuilder *builder, const Rules *rules)
{
    builder->programs = programs_new(builder->arena, builder->record, rules);
    layout_add_toolchain_roots(&builder->layout, rules);
}

const char *diagnosis_program(const DiagnosisBuilder *builder, const Access *access)
{
    return path_name(programs_process(builder->record->trace, access)->program);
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

/* A process's first operand, if that is a file or a subcommand. Any other may be a credential. */
static const char *harmless_operand(const DiagnosisBuilder *builder, int64_t index)
{
    const Process *process = builder->record->trace->processes[index];
    const Tool *tool = programs_tool(builder->programs, index);
    const char *first = process->n_args > 1 ? process->args[1] : "";
    if (*first == '-')
        return tool->runs_scripts ? script_after_options(builder, process) : "";
    const char *operand = layout_exec_path(&builder->layout, first) ?: first;
    bool harmless = layout_input_over(&builder->layout, operand) ||
                    programs_found_operand(builder->programs, index) ||
                    (tool->takes_subcommands && script_is_subcommand(operand));
    if (!harmless)
        return "";
    return *operand == '/' ? layout_display(&builder->layout, operand) : operand;
}

static const char *describe_process(const DiagnosisBuilder *builder, int64_t index)
{
    const char *name = path_name(builder->record->trace->processes[index]->program);
    const char *operand = harmless_operand(builder, index);
    if (!*operand || strlen(operand) > LONGEST_ARGUMENT || string_equal(path_name(operand), name))
        return name;
    return arena_printf(builder->arena, "%s %s", name, operand);
}

/* A chain that is too long loses its outer programs, since the innermost say the most. */
static Strings make_chain(const DiagnosisBuilder *builder, int64_t image)
{
    const Trace *trace = builder->record->trace;
    Strings inwards = {0};
    size_t width = 0;
    for (; image >= 0; image = programs_image(trace, trace->processes[image]->parent)) {
        if (inwards.count && programs_tool(builder->programs, image)->wraps)
            continue;
        const char *step = describe_process(builder, image);
        width += strlen(step) + strlen(" > ");
        bool full = inwards.count && (width > CHAIN_WIDTH || inwards.count + 1 == LONGEST_CHAIN);
        strings_add(builder->arena, &inwards, full ? "..." : step);
        if (full)
            break;
    }
    Strings chain = {0};
    for (size_t i = inwards.count; i-- > 0;)
        strings_add(builder->arena, &chain, inwards.items[i]);
    return chain;
}

Strings diagnosis_chain(const DiagnosisBuilder *builder, const Access *access)
{
    int64_t image = programs_image(builder->record->trace, access->process);
    if (image < 0)
        return (Strings){0};
    if (!builder->chains[image].count)
        builder->chains[image] = make_chain(builder, image);
    return builder->chains[image];
}

/* An action may have 300,000 findings, so the table keeps a hash and no copy of each path. */
static XXH128_hash_t key_of(const char *rule, const char *path)
{
    return XXH3_128bits_withSeed(path, strlen(path), XXH3_64bits(rule, strlen(rule)));
}

Finding *diagnosis_add(DiagnosisBuilder *builder, const char *rule, Finding__Level level,
                       const char *path, const Access *access)
{
    Arena *arena = builder->arena;
    XXH128_hash_t key = key_of(rule, path);
    TableEntry *entry =
        table_insert_bytes(builder->scratch, &builder->reported, &key, sizeof(key), NULL);
    if (entry->value)
        return NULL;

    Finding *finding = message_new(arena, &finding__descriptor);
    entry->value = finding;
    finding->rule = rule;
    finding->level = level;
    finding->path = path;
    finding->label = builder->record->action->label;
    finding->mnemonic = builder->record->action->mnemonic;
    if (access) {
        finding->program = diagnosis_program(builder, access);
        FIELD_SET(finding, chain, diagnosis_chain(builder, access));
    }
    FIELD_ADD(arena, builder->diagnosis, findings, finding);
    return finding;
}

Finding *diagnosis_find(const DiagnosisBuilder *builder, RuleId rule, const char *path)
{
    XXH128_hash_t key = key_of(finding_rules[rule].name, path);
    const TableEntry *entry = table_find_bytes(&builder->reported, &key, sizeof(key));
    return entry ? entry->value : NULL;
}

const char *diagnosis_cause(Arena *arena, const Finding *finding)
{
    if (*finding->cause)
        return finding->cause;
    return arena_printf(arena, "%s %s", finding->rule, path_without_configuration(finding->path));
}

Finding *diagnosis_guess(const Diagnosis *diagnosis)
{
    FOR_EACH_OF (Finding *finding, diagnosis, findings)
        if (finding->guess)
            return finding;
    return NULL;
}

void diagnosis_drop_guesses(Diagnosis *diagnosis)
{
    size_t kept = 0;
    FOR_EACH_OF (Finding *finding, diagnosis, findings)
        if (!finding->guess)
            diagnosis->findings[kept++] = finding;
    diagnosis->n_findings = kept;
}
