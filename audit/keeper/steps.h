/* What the keeper's steps share. Each step fills in a reply that lives in `arena`. */
#pragma once

#include "audit/index/parts.h"
#include "audit/keeper/gate.h"
#include "audit/keeper/inputs.h"
#include "audit/keeper/keeper.h"
#include "audit/keeper/profile_key.h"
#include "proto/remote.pb-c.h"

/* For the closing line. */
typedef struct {
    size_t unchecked_hits;
    Table lost_hits; /* from a file of the host to how many */
    size_t skipped;
    uint64_t skipped_micros;
} Tally;

struct Keeper {
    Arena *arena;
    const BuildSettings *settings;
    const JobOptions *options;
    bool audits;
    Index *index;
    ProfileKeys profiles;
    Gate gate;
    uint64_t strategies;
    Table announced; /* the observed inputs whose change the console has told of */
    Table published; /* the groups of inputs that this build has put in the cache */
    Table workers;   /* from the stamp of a remote worker's packages to their HostIndex */
    LIST(const IndexedAction *) trusted; /* those that were up to date as the build began */
    bool has_planned;                    /* any spawn, so this is no null build */
    Tally tally;
};

/* An entry of the cache, as one spawn found it. */
typedef struct {
    const char *key; /* NULL if there can be none */
    CacheEntry *entry;
} FoundEntry;

/* A result that the cache may hold, and the run that speaks for it. */
typedef struct {
    Offer *offer;
    CachedRun *run;
    ObservedInputs observed; /* with their states on this machine */
    Diagnosis *diagnosis;
    bool is_judged; /* that diagnosis holds here */
} Candidate;

/* One spawn, from its PLAN to its NOTE. */
typedef struct {
    Arena arena;
    const KeeperRequest *plan;
    Action *action;
    Remembered *remembered; /* which may hold some of its inputs */
    SpawnPolicy policy;
    KeyHashes hashes;
    IndexedSpawn spawn;
    uint32_t attempt;

    FoundEntry by_key, by_names;
    Table inputs; /* by exec path, once they are needed */
    LIST(Candidate) candidates;
    const char *lost_to;     /* a file of the host that differs from a cached run's */
    CacheEntry *counterpart; /* while its inputs are being fetched */
    RemoteTrace *received;   /* from a remote worker */
} Ticket;

/* Whether only results that Spinney saw made will do. */
static inline bool keeper_is_strict(const Keeper *keeper)
{
    return keeper->audits || (keeper->gate.fails && keeper->settings->observed_inputs);
}

/* Findings are sorted, the worst first. A clean result may have no diagnosis. */
static inline Finding__Level worst_level(const Diagnosis *diagnosis)
{
    return diagnosis && diagnosis->n_findings ? diagnosis->findings[0]->level
                                              : FINDING__LEVEL__NOTE;
}

/* review.c and fetches.c: OPEN, REVIEW, and what has changed by CLOSE. */
void review_actions(Keeper *keeper, Arena *arena, KeeperReply *reply);
void review_regenerated(Keeper *keeper, Arena *arena, KeeperReply *reply);
void review_fetches(Keeper *keeper, Arena *arena, KeeperReply *reply);
void note_fetch(Keeper *keeper, const FinishedFetch *fetch);

/* The first of a spawn's observed inputs, or with `twins` of its twins, that is no longer so. */
const ObservedInput *first_outdated(Keeper *keeper, const IndexedSpawn *spawn, bool twins);
bool has_observed_inputs(const Index *index, const IndexedSpawn *spawn);

/* lookup.c */
int plan_spawn(Keeper *keeper, Ticket *ticket, KeeperReply *reply, Error *error);
int match_entry(Keeper *keeper, Ticket *ticket, const CacheItem *item, KeeperReply *reply,
                Error *error);

/* The one that was offered with this salt, or NULL. */
Candidate *candidate_for(const Ticket *ticket, const Offer *offer);

/* Makes its diagnosis hold here. False if that takes the Record, and the Record is damaged. */
bool candidate_judge(Keeper *keeper, Ticket *ticket, Candidate *candidate);

/* The salt of a run's result, given its observed inputs' states. NULL if one is unknown. */
Offer *offer_for(Ticket *ticket, const FoundEntry *found, uint64_t run,
                 const ObservedInputs *inputs);

/* The state of an observed input on this machine, or for a declared one in the ticket's Action. */
uint64_t ticket_answer(Keeper *keeper, Ticket *ticket, const ObservedInput *input);

/* Copies of observed inputs, with the states that they have here. */
ObservedInputs ticket_answer_all(Keeper *keeper, Ticket *ticket, ObservedInputs inputs);

/* publish.c: COMPARE, and what goes into the cache with a result that ran here. */
void compare_with_cache(Keeper *keeper, Ticket *ticket, const KeeperRequest *request,
                        KeeperReply *reply);
void publish_run(Keeper *keeper, Ticket *ticket, const RunEvidence *evidence, KeeperReply *reply);

/* remote.c. Says whether the spawn can be traced on its platform's workers. */
bool plan_remote(const Keeper *keeper, Ticket *ticket, KeeperReply *reply);
void receive_trace(Keeper *keeper, Ticket *ticket, const KeeperRequest *request,
                   KeeperReply *reply);

/* What the helper would have replied, had it run the spawn whose trace was received. Or NULL. */
StrategyReply *conclude_remote(Keeper *keeper, Ticket *ticket, const char *folder, Error *error);

/* note.c */
int note_result(Keeper *keeper, Ticket *ticket, const KeeperRequest *request, KeeperReply *reply,
                Error *error);

/* Gives the observed inputs of a run that has just ended their states. False if one changed. */
bool take_states(Keeper *keeper, const ObservedInputs *inputs, int64_t start_unix_micros);

/* judge.c. A hash of all that a diagnosis depends on, besides the Record and its twins. */
uint64_t judged_by(const Keeper *keeper, uint64_t policy, const IndexedSpawn *spawn);

/* A Record that has travelled, for this checkout and today's policy. NULL if it is damaged. */
Record *judge_unpack(Keeper *keeper, Arena *arena, ProtobufCBinaryData frame, const Action *action,
                     const SpawnPolicy *policy);

/* Its errors, warnings and gaps; or NULL. */
Diagnosis *judge_record(Arena *arena, const Record *record, const SpawnPolicy *policy);

/* Why the gate fails a spawn, or NULL. `diagnosis` is NULL if it is clean or was never traced. */
const char *judge_objection(Keeper *keeper, Arena *arena, const IndexedSpawn *spawn,
                            Diagnosis *diagnosis);
