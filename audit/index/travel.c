#include "audit/index/travel.h"

#include "audit/arguments.h"
#include "audit/index/reads.h"
#include "base/path.h"
#include "diagnosis/redact.h"
#include "forest/inputs.h"
#include "proto/codec/map.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

static Trace *trim_trace(Arena *arena, const Record *record, const Rules *rules)
{
    ArgumentFilter filter = arguments_filter_for(arena, record->trace);
    arguments_allow(&filter, STRINGS_OF(record->action, args));
    /* The rules go by some options, which a policy may spell in any way. */
    Knowledge knowledge = knowledge_new(arena, rules);
    const Tool *any = knowledge_of_all(&knowledge);
    arguments_allow(&filter, STRINGS_OF(any, skips_links_with));
    arguments_allow(&filter, STRINGS_OF(any, keeps_links_with));
    arguments_allow(&filter, STRINGS_OF(any, stays_on_device_with));
    return arguments_trim_trace(&filter, record->trace);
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
    /* If it is too large, whoever has to judge it again runs it again. */
    return evidence_encode(arena, redactor_apply_to_message(redactor, &record));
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
    FIELD_SET(evidence, observed, inputs);
    FOR_EACH (const ObservedInput *input, inputs)
        evidence->is_private |= redactor_apply(&redactor, input->path) != input->path;
    if (key_on_reads) {
        ObservedInputs reads = {0};
        evidence->doubt = reads_of(arena, record, rules, &reads) ?: "";
        FIELD_SET(evidence, reads, reads);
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

Record *travel_unpack(Arena *arena, ProtobufCBinaryData frame, const Action *action,
                      const char *home)
{
    Record *record = evidence_decode(arena, &record__descriptor, frame);
    if (!record || !record->action)
        return NULL;
    const Move move = {arena,
                       {{record->action->workspace, action->workspace},
                        {record->action->output_base, action->output_base},
                        {record->home, home}}};
    record = message_map_strings(arena, record, move_path, &move);
    record->home = home;
    record->action = action_with_sorted_inputs(arena, action);
    return record_check(arena, record, &(Error){0}) < 0 ? NULL : record;
}
