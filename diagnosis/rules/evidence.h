/* The few accesses of a Record that a rule may care about, sorted out in one pass. */
#pragma once

#include "diagnosis/builder.h"
#include "diagnosis/diagnose.h"
#include "diagnosis/rules/mentions.h"
#include "diagnosis/rules/use.h"

typedef enum {
    OBSERVED_NONE,
    OBSERVED_ESCAPE,     /* something undeclared was found outside the sandbox */
    OBSERVED_MISS,       /* a failed lookup that has a twin file */
    OBSERVED_CHANGE,     /* tried or made */
    OBSERVED_CONNECTION, /* tried or made */
    OBSERVED_LINK_SEEN,  /* a link of the forest was looked at, or a folder of it was listed */
    OBSERVED_HOST,       /* a file of the host was read; only with an inventory */
    OBSERVATION_KINDS,
} ObservationKind;

typedef struct {
    const Access *access;
    size_t index; /* in the trace */
    Location location;
    const Touched *touched;     /* may be NULL */
    const Twin *twin;           /* of a miss */
    const HostPackage *package; /* of a host file */
    bool explained;             /* a rule has taken it */
} Observation;

typedef struct {
    Observation *items;
    size_t count;
} Observations;

/* Indices into the trace, in order. */
typedef struct {
    uint32_t *items;
    size_t count;
} Occurrences;

typedef struct {
    DiagnosisBuilder *builder;
    Arena *arena;
    const Record *record;
    Layout *layout;
    const DiagnoseOptions *options;
    bool failed;
    Observations observations[OBSERVATION_KINDS];
    Table touched; /* Survey.touched, by path */

    /* What the rules have made of it so far. */
    const struct FindingRule *rule; /* the one that is being applied */
    bool error_found;
    Table discovered;    /* paths that upward searches found */
    Table seen_as_links; /* folders with an input that was seen only as a link */

    /* Indexes that are made when first needed, which for a correct action is seldom. */
    Table *by_path, *by_name, *made; /* evidence.c */
    Mentions *mentions;
    InputUse *use;
    Table *links_read; /* route.c */
    Table *pythons;    /* python.c */
    Table *bound;      /* network.c */
    Table neglected;   /* links.c */
} Evidence;

Evidence evidence_gather(DiagnosisBuilder *builder, const DiagnoseOptions *options);

/* The accesses that ended at a path, and the lookups that found a name in any folder. */
Occurrences evidence_at(Evidence *evidence, const char *path);
Occurrences evidence_found(Evidence *evidence, const char *name);

/* The position in the list of the first access after `index`. */
size_t occurrences_after(Occurrences list, size_t index);

static inline const Access *evidence_access(const Evidence *evidence, size_t index)
{
    return evidence->record->trace->accesses[index];
}

/* Whether the action made or replaced `path`, or a folder above it, before the access `before`. */
bool evidence_made(Evidence *evidence, const char *path, size_t before);

/* Whether an access reached an input, by any route. */
bool evidence_declared(Evidence *evidence, const Access *access);

/* The same process's access before, or after, the one at `*index`, if it is near; else NULL. */
const Access *evidence_step(const Evidence *evidence, const Observation *observation, size_t *index,
                            int step);

const Mentions *evidence_mentions(Evidence *evidence);
const InputUse *evidence_use(Evidence *evidence);
