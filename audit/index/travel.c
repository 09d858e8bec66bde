#include "audit/index/travel.h"

#include "audit/index/reads.h"
#include "base/path.h"
#include "diagnosis/programs.h"
#include "diagnosis/redact.h"
#include "forest/order.h"
#include "proto/codec/map.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

typedef struct {
    Arena *arena;
    const Tool *any_tool;
    Table known; /* the action's own arguments, and the last names of the files that were found */
} Trimming;

/* The rules go by some options, such as the -type f of find. */
static bool is_known_option(const Trimming *trimming, const Process *process, size_t i)
{
    const Tool *tool = trimming->any_tool;
    const char *word = process->args[i];
    if (*word != '-')
        return false;
    const char *with_value = arena_printf(trimming->arena, "%s %s", word,
                                          i + 1 < process->n_args ? process->args[i + 1] : "");
    return strings_contain(tool->skips_links_with, tool->n_skips_links_with, with_value) ||
           strings_contain(tool->keeps_links_with, tool->n_keeps_links_with, with_value) ||
           strings_contain(tool->stays_on_device_with, tool->n_stays_on_device_with, word);
}

static bool gives_nothing_away(const Trimming *trimming, const Process *process, size_t i)
{
    const char *word = process->args[i];
    bool is_file = !strpbrk(word, ":=@ ") && table_find(&trimming->known, path_name(word));
    return strlen(word) <= LONGEST_HARMLESS_ARGUMENT || is_file ||
           table_find(&trimming->known, word) || is_known_option(trimming, process, i);
}

static Process *trim_process(const Trimming *trimming, const Process *process)
{
    Process *copy = ARENA_NEW(trimming->arena, Process);
    *copy = *process;
    copy->args = ARENA_ARRAY(trimming->arena, const char *, process->n_args);
    for (size_t i = 0; i < process->n_args; i++)
        copy->args[i] =
            gives_nothing_away(trimming, process, i) ? process->args[i] : OMITTED_ARGUMENT;
    return copy;
}

static Trace *trim_trace(Arena *arena, const Record *record, const Rules *rules)
{
    Knowledge knowledge = knowledge_new(arena, rules);
    Trimming trimming = {.arena = arena, .any_tool = knowledge_of_all(&knowledge)};
    Trace *trace = ARENA_NEW(arena, Trace);
    *trace = *record->trace;
    for (size_t i = 0; i < record->action->n_args; i++)
        table_add(arena, &trimming.known, record->action->args[i]);
    for (size_t i = 0; i < trace->n_accesses; i++)
        if (!trace->accesses[i]->error)
            table_add(arena, &trimming.known, path_name(trace->accesses[i]->requested));
    trace->processes = ARENA_ARRAY(arena, Process *, trace->n_processes);
    for (size_t i = 0; i < trace->n_processes; i++)
        trace->processes[i] = trim_process(&trimming, record->trace->processes[i]);
    return trace;
}

static ProtobufCBinaryData pack_record(const Redactor *redactor, const Record *whole,
                                       const Rules *rules)
{
    Arena *arena = redactor->arena;
    Action folders = ACTION__INIT;
    folders.workspace = whole->action->workspace;
    folders.output_base = whole->action->output_base;
    Outcome outcome = *whole->outcome;
    outcome.output_tail = (ProtobufCBinaryData){0};
    Survey survey = *whole->survey;
    survey.stamps = NULL;

    Record record = *whole;
    record.action = &folders;
    record.outcome = &outcome;
    record.survey = &survey;
    record.ruling = NULL;
    record.trace = trim_trace(arena, whole, rules);
    Text bytes = text_new(arena), frame = text_new(arena);
    message_encode(redactor_apply_to_message(redactor, &record), &bytes);
    Error too_large; /* whoever has to judge it again then runs it again */
    frame_encode((FrameHeader){.kind = FRAME_EVIDENCE}, &bytes, &frame, &too_large);
    return (ProtobufCBinaryData){frame.length, (uint8_t *)frame.bytes};
}

Diagnosis *travel_diagnosis(Arena *arena, const Diagnosis *diagnosis)
{
    Diagnosis *copy = message_new(arena, &diagnosis__descriptor);
    copy->gaps = diagnosis->gaps;
    copy->n_gaps = diagnosis->n_gaps;
    copy->findings = diagnosis->findings;
    while (copy->n_findings < diagnosis->n_findings &&
           diagnosis->findings[copy->n_findings]->level != FINDING__LEVEL__NOTE)
        copy->n_findings++;
    return copy->n_findings || copy->n_gaps ? copy : NULL;
}

RunEvidence *travel_pack(const Job *job, bool key_on_reads)
{
    Arena *arena = job->arena;
    const Record *record = job->record;
    const Rules *rules = job->policy.rules;
    Redactor redactor = redactor_of(arena, record);
    RunEvidence *evidence = message_new(arena, &run_evidence__descriptor);
    evidence->record = pack_record(&redactor, record, rules);
    evidence->diagnosis = travel_diagnosis(arena, job->diagnosis);
    evidence->policy = job->policy.digest;
    evidence->start_unix_micros = record->start_unix_micros;

    ObservedInputs inputs = observed_inputs_of(arena, record, rules);
    evidence->observed = inputs.items;
    evidence->n_observed = inputs.count;
    for (size_t i = 0; i < inputs.count; i++)
        evidence->is_private |=
            redactor_apply(&redactor, inputs.items[i]->path) != inputs.items[i]->path;
    if (key_on_reads) {
        ObservedInputs reads = {0};
        evidence->doubt = reads_of(arena, record, rules, &reads) ?: "";
        evidence->reads = reads.items;
        evidence->n_reads = reads.count;
    }
    return evidence;
}

typedef struct {
    Arena *arena;
    struct {
        const char *from, *to;
    } folders[3];
} Move;

/* The workspace and the output base often lie in the home folder, so the deepest folder wins. */
static const char *move_path(const void *context, const char *path)
{
    const Move *move = context;
    const char *rest = NULL, *to = NULL;
    for (size_t i = 0; *path == '/' && i < COUNT_OF(move->folders); i++) {
        const char *beneath = path_beneath(path, move->folders[i].from);
        if (beneath && *move->folders[i].to && (!rest || beneath > rest)) {
            rest = beneath;
            to = move->folders[i].to;
        }
    }
    return rest ? path_join(move->arena, to, rest) : path;
}

Record *travel_unpack(Arena *arena, const void *frame, size_t size, const Action *action,
                      const char *home)
{
    Error damage;
    Record *record = frame_decode(arena, FRAME_EVIDENCE, &record__descriptor, frame, size, &damage);
    if (!record || !record->action)
        return NULL;
    const Move move = {arena,
                       {{record->action->workspace, action->workspace},
                        {record->action->output_base, action->output_base},
                        {record->home, home}}};
    record = message_map_strings(arena, record, move_path, &move);
    record->home = home;
    record->action = action_with_sorted_inputs(arena, action);
    return record_check(arena, record, &damage) < 0 ? NULL : record;
}
