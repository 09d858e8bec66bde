/* Once a spawn has a result: it is judged, entered in the index, and perhaps stored. */
#include "audit/job/job.h"
#include "audit/job/request.h"
#include "audit/job/test_xml.h"
#include "audit/keeper/steps.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/path.h"
#include "bazel/client/folders.h"
#include "diagnosis/survey/survey.h"
#include "proto/action.h"
#include "proto/store/record_file.h"

/* Removing a file changes the nearest folder that remains. */
static bool went_since(Keeper *keeper, const ObservedInput *input, int64_t start)
{
    SCOPED_ARENA Arena scratch = arena_like(keeper->arena);
    ObservedInput folder = OBSERVED_INPUT__INIT;
    folder.path = state_path(&scratch, &keeper->index->places, input);
    Sighting sighting = {.state = STATE_ABSENT};
    while (sighting.state == STATE_ABSENT && strlen(folder.path) > 1) {
        folder.path = path_parent(&scratch, folder.path);
        state_look(&scratch, &keeper->index->places, &folder, &sighting);
    }
    return state_changed_since(&sighting, start);
}

static bool changed_during_run(Keeper *keeper, const ObservedInput *input, const Sighting *before,
                               const Sighting *now, int64_t start)
{
    if (now->state == STATE_ABSENT)
        return input->found && went_since(keeper, input, start);
    if (*input->resolved && !state_is_at(now, input->resolved))
        return true;
    if (!state_changed_since(now, start) || (now->state == STATE_FOLDER && input->found))
        return false;
    /* A folder's time moves with its by-products, and a file server's clock may be ahead. */
    bool time_says_little = input->aspect == OBSERVED_INPUT__ASPECT__ENTRIES ||
                            input->aspect == OBSERVED_INPUT__ASPECT__MODULES ||
                            now->changed_micros > clock_wall_micros();
    return !time_says_little || now->state != before->state;
}

bool take_states(Keeper *keeper, const ObservedInputs *inputs, int64_t start_unix_micros)
{
    bool steady = true;
    FOR_EACH (ObservedInput *input, *inputs) {
        Question *question = index_question(keeper->index, input);
        Sighting before = question->sighting;
        bool needs_no_look =
            !observed_input_counts(input) || (!input->found && before.state == STATE_ABSENT);
        input->state = index_answer(keeper->index, question, !needs_no_look);
        if (observed_input_counts(input) &&
            changed_during_run(keeper, input, &before, &question->sighting, start_unix_micros)) {
            input->state = STATE_UNKNOWN;
            steady = false;
        }
    }
    return steady;
}

/* Any other gap would be there again in the next run. */
static IndexedSpawn__Standing standing_with_gaps(const Diagnosis *diagnosis)
{
    static const char *const mishaps[] = {"lost-events", "tracer-died", "interrupted-call",
                                          "unknown-result", "unknown-packages"};
    FOR_EACH_OF (const Gap *gap, diagnosis, gaps)
        if (!STRING_AMONG(gap->kind, mishaps))
            return INDEXED_SPAWN__STANDING__UNTRACEABLE;
    return INDEXED_SPAWN__STANDING__DOUBTFUL;
}

static void keep_evidence(Keeper *keeper, Ticket *ticket, const ObservedInputs *observed,
                          ProtobufCBinaryData record, const Diagnosis *diagnosis)
{
    Index *index = keeper->index;
    IndexedSpawn *spawn = &ticket->spawn;
    ObservedInputs undeclared = {0};
    FOR_EACH (ObservedInput *input, *observed)
        if (input->place != OBSERVED_INPUT__PLACE__INPUT)
            LIST_ADD(&ticket->arena, &undeclared, input);
    index_set_facts(index, &ticket->arena, spawn, &undeclared);
    spawn->record = index_put_frame(index, 0, record);
    spawn->diagnosis = diagnosis ? index_put_message(index, 0, &diagnosis->base) : 0;
}

/* The diagnosis of an attempt that failed earlier in this build, unless they were all clean. */
static Diagnosis *earlier_findings(Keeper *keeper, Ticket *ticket, const char **objection)
{
    const IndexedAction *action = table_get(&keeper->index->actions, ticket->spawn.primary_output);
    Diagnosis *found = NULL;
    for (size_t i = 0; ticket->attempt && i < action->spawns.count && !*objection; i++) {
        const IndexedSpawn *attempt = action->spawns.items[i];
        Diagnosis *diagnosis = index_diagnosis(keeper->index, &ticket->arena, attempt);
        if (diagnosis && attempt->name == ticket->spawn.name) {
            found = diagnosis;
            *objection = judge_objection(keeper, &ticket->arena, attempt, diagnosis);
        }
    }
    return found;
}

/* Fails an action whose command succeeded, and says so where a test's result is looked up. */
static int fail_at_gate(Ticket *ticket, const char *objection, KeeperReply *reply, Error *error)
{
    Arena *arena = &ticket->arena;
    const Action *action = ticket->action;
    const char *message =
        arena_printf(arena, "the command succeeded, but --spinney_fail_on fails it: %s", objection);
    reply->refusal = escape_for_display(arena, message);
    ticket->spawn.failed = true;

    const char *report = action_getenv(action, "XML_OUTPUT_FILE");
    for (size_t i = 0; report && i < action->n_outputs; i++) {
        const Output *output = action->outputs[i];
        if (string_equal(output->path, report))
            return test_xml_add_failure(
                arena, path_join(arena, action->exec_root, output_destination(output)),
                action->label, message, error);
    }
    return 0;
}

/* Shows the findings, and returns the gate's objection. An audit leaves both to its report. */
static const char *show(Keeper *keeper, Ticket *ticket, Diagnosis *diagnosis, KeeperReply *reply)
{
    Arena *arena = &ticket->arena;
    const IndexedSpawn *spawn = &ticket->spawn;
    const char *objection = judge_objection(keeper, arena, spawn, diagnosis);
    if (keeper->audits || !diagnosis)
        return objection;
    gate_show_findings(arena, &keeper->gate, diagnosis, spawn->failed, reply->reply);
    if (string_equal(keeper->options->pipeline.tracer ?: "", "none"))
        notices_warn(arena, reply->reply, "actions are not traced (--spinney_tracer=none)");
    else
        gate_show_gaps(arena, spawn->label, diagnosis, objection != NULL, reply->reply);
    return objection;
}

static void store(Keeper *keeper, Ticket *ticket, const RunEvidence *evidence, KeeperReply *reply)
{
    IndexedSpawn__Standing standing = ticket->spawn.standing;
    if (!keeper->settings->observed_inputs ||
        (standing == INDEXED_SPAWN__STANDING__UNTRACEABLE && ticket->policy.is_default))
        reply->plain_key = KEEPER_REPLY__PLAIN_KEY__AS_BAZEL_DOES;
    else if (standing == INDEXED_SPAWN__STANDING__TRACED && !evidence->is_private)
        publish_run(keeper, ticket, evidence, reply);
}

/* A file that changed on this machine is no difference between hosts. */
static void count_lost_hit(Keeper *keeper, const Ticket *ticket)
{
    if (ticket->lost_to && !table_find(&keeper->announced, ticket->lost_to))
        table_insert(keeper->arena, &keeper->tally.lost_hits, ticket->lost_to, NULL)->number++;
}

static int note_run(Keeper *keeper, Ticket *ticket, const StrategyReply *ran, KeeperReply *reply,
                    Error *error)
{
    Arena *arena = &ticket->arena;
    IndexedSpawn *spawn = &ticket->spawn;
    RunEvidence *evidence = ran->evidence;
    if (!evidence || !ran->result || !ran->result->timings)
        return error_set(error, EINVAL, "the helper's reply has no evidence");
    ObservedInputs observed = OBSERVED_OF(evidence);
    bool steady = take_states(keeper, &observed, evidence->start_unix_micros);
    spawn->standing = steady ? INDEXED_SPAWN__STANDING__TRACED : INDEXED_SPAWN__STANDING__DOUBTFUL;
    if (steady && evidence->diagnosis && evidence->diagnosis->n_gaps)
        spawn->standing = standing_with_gaps(evidence->diagnosis);
    spawn->failed = ran->result->exit_code != 0;
    spawn->micros = ran->result->timings->run_micros;
    spawn->judged_by = judged_by(keeper, evidence->policy, spawn);
    spawn->doubt = evidence->doubt;
    keep_evidence(keeper, ticket, &observed, evidence->record, evidence->diagnosis);
    count_lost_hit(keeper, ticket);

    const char *objection = show(keeper, ticket, evidence->diagnosis, reply);
    bool owes_findings = earlier_findings(keeper, ticket, &objection);
    if (objection && !spawn->failed && fail_at_gate(ticket, objection, reply, error) < 0)
        return -1;
    if (spawn->failed && *ran->record && !keeper->audits)
        notices_inform(arena, reply->reply, "to investigate %s: spinney explain %s", spawn->label,
                       escape_for_shell(arena, ran->record));
    if (!spawn->failed && !owes_findings && ticket->plan->has_cache && !ticket->received)
        store(keeper, ticket, evidence, reply);
    return 0;
}

static const char *records_folder(const Keeper *keeper, Ticket *ticket)
{
    return keeper->options->records ?: bazel_records_folder(&ticket->arena, ticket->action);
}

/* Unpacking takes longer than the rest of a hit, so a mere warning does not get its Record. */
static int restore_record(Keeper *keeper, Ticket *ticket, const Candidate *taken, Error *error)
{
    Arena *arena = &ticket->arena;
    if (!keeper->options->records && worst_level(taken->diagnosis) != FINDING__LEVEL__ERROR)
        return 0;
    Record *record =
        judge_unpack(keeper, arena, taken->run->record, ticket->action, &ticket->policy);
    if (!record)
        return 0;
    record->presentation->kept = false;
    survey_complete(arena, record);
    return record_store(arena, record, records_folder(keeper, ticket), error) ? 0 : -1;
}

static int note_hit(Keeper *keeper, Ticket *ticket, const Offer *offer, KeeperReply *reply,
                    Error *error)
{
    IndexedSpawn *spawn = &ticket->spawn;
    Candidate *taken = candidate_for(ticket, offer);
    if (!taken)
        return error_set(error, EINVAL, "the result that was taken was never offered");
    bool is_judged = candidate_judge(keeper, ticket, taken);
    spawn->standing = INDEXED_SPAWN__STANDING__TRACED;
    spawn->source = INDEXED_SPAWN__SOURCE__CACHED;
    spawn->micros = taken->run->micros;
    spawn->judged_by = judged_by(keeper, ticket->policy.resolved.digest, spawn) + !is_judged;
    if (taken->offer->without_inputs && taken->run->key != spawn->key) {
        spawn->source = INDEXED_SPAWN__SOURCE__SKIPPED;
        keeper->tally.skipped++;
        keeper->tally.skipped_micros += spawn->micros;
    }
    keep_evidence(keeper, ticket, &taken->observed, taken->run->record, taken->diagnosis);
    show(keeper, ticket, taken->diagnosis, reply);
    return restore_record(keeper, ticket, taken, error);
}

static int note_other(Keeper *keeper, Ticket *ticket, const OtherResult *result, KeeperReply *reply,
                      Error *error)
{
    IndexedSpawn *spawn = &ticket->spawn;
    spawn->source = result->cached ? INDEXED_SPAWN__SOURCE__CACHED : INDEXED_SPAWN__SOURCE__RAN;
    spawn->failed = result->failed;
    spawn->micros = result->micros;
    keeper->tally.unchecked_hits += result->cached && keeper->settings->observed_inputs &&
                                    spawn->standing == INDEXED_SPAWN__STANDING__UNCHECKED;
    if (!result->handed_back)
        return 0;
    spawn->standing = INDEXED_SPAWN__STANDING__UNTRACEABLE;
    const char *objection = judge_objection(keeper, &ticket->arena, spawn, NULL);
    if (objection && !spawn->failed)
        return fail_at_gate(ticket, objection, reply, error);
    if (!spawn->failed && ticket->plan->has_cache && ticket->policy.is_default)
        reply->plain_key = KEEPER_REPLY__PLAIN_KEY__AS_BAZEL_DOES;
    return 0;
}

static int note_remote(Keeper *keeper, Ticket *ticket, const OtherResult *result,
                       KeeperReply *reply, Error *error)
{
    const StrategyReply *ran =
        conclude_remote(keeper, ticket, records_folder(keeper, ticket), error);
    ticket->spawn.unconfined = true;
    if (result->cached)
        ticket->spawn.source = INDEXED_SPAWN__SOURCE__CACHED;
    return ran ? note_run(keeper, ticket, ran, reply, error) : -1;
}

int note_result(Keeper *keeper, Ticket *ticket, const KeeperRequest *request, KeeperReply *reply,
                Error *error)
{
    /* An earlier Record says nothing of this result. The helper has seen to that for its own. */
    bool is_remote = ticket->received && request->other && !request->other->handed_back;
    if (!request->ran)
        attempts_make_way(&ticket->arena, ticket->action, records_folder(keeper, ticket),
                          request->taken || is_remote ? ticket->attempt : 0);
    int result;
    if (request->ran)
        result = note_run(keeper, ticket, request->ran, reply, error);
    else if (request->taken)
        result = note_hit(keeper, ticket, request->taken, reply, error);
    else if (is_remote)
        result = note_remote(keeper, ticket, request->other, reply, error);
    else if (request->other)
        result = note_other(keeper, ticket, request->other, reply, error);
    else
        result = error_set(error, EINVAL, "the note has no result");
    if (result < 0)
        return -1;
    /* Bazel must not learn of the result before the index has it. For a hit, see match_entry. */
    index_put_spawn(keeper->index, &ticket->spawn);
    return request->taken ? 0 : index_flush(keeper->index, error);
}
