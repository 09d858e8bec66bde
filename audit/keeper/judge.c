/* Judging a result by its evidence, wherever it was made. */
#include "audit/index/travel.h"
#include "audit/keeper/steps.h"
#include "base/version.h"
#include "diagnosis/survey/survey.h"
#include "proto/action.h"
#include "spawn/policy/match.h"

uint64_t judged_by(const Keeper *keeper, uint64_t policy, const IndexedSpawn *spawn)
{
    const Strings *roots = &keeper->options->policy.toolchain_roots;
    uint64_t hash = string_hash(policy, SPINNEY_VERSION);
    hash = string_hash(string_hash(hash, spawn->label), spawn->mnemonic);
    FOR_EACH (const char *root, *roots)
        hash = string_hash(hash, root);
    return hash;
}

Record *judge_unpack(Keeper *keeper, Arena *arena, ProtobufCBinaryData frame, const Action *action,
                     const SpawnPolicy *policy)
{
    Action settled = *action;
    Error damage;
    if (action_settle(arena, &settled, "/", &damage) < 0)
        return NULL;
    Record *record = travel_unpack(arena, frame, &settled, keeper->index->places.home);
    if (!record)
        return NULL;
    const PolicyResult *today = &policy->resolved;
    record->ruling = today->ruling;
    FIELD_SET(record->confinement, toolchain_roots,
              STRINGS_OF(today->confinement, toolchain_roots));
    survey_twins_again(arena, record, &(SurveyOptions){.rules = today->rules});
    return record;
}

Diagnosis *judge_record(Arena *arena, const Record *record, const SpawnPolicy *policy)
{
    DiagnoseOptions how = {.rules = policy->resolved.rules};
    return travel_diagnosis(arena, diagnose(arena, record, &how));
}

const char *judge_objection(Keeper *keeper, Arena *arena, const IndexedSpawn *spawn,
                            Diagnosis *diagnosis)
{
    const Finding *finding = diagnosis ? gate_first_stopped(arena, &keeper->gate, diagnosis) : NULL;
    if (finding)
        return arena_printf(arena, "%s [%s]", finding->message, finding->rule);
    bool untraceable = spawn->standing == INDEXED_SPAWN__STANDING__UNTRACEABLE;
    const Rules *rules = keeper->profiles.usual.resolved.rules;
    if (!keeper->gate.fails ||
        (untraceable && untraced_rule_find(arena, rules, spawn->label, spawn->mnemonic)))
        return NULL;
    if (diagnosis && diagnosis->n_gaps)
        return arena_printf(arena, "the trace is incomplete: %s", diagnosis->gaps[0]->detail);
    if (!untraceable || !keeper->settings->enabled || !keeper_is_strict(keeper))
        return NULL;
    return arena_printf(arena,
                        "%s runs where Spinney cannot trace it. To accept that, add to %s: "
                        "untraced_rule(mnemonic = %s, justification = \"...\")",
                        spawn->label, POLICY_FILE_NAME, rules_quote(arena, spawn->mnemonic));
}
