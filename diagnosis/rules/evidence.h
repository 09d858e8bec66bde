/* The few accesses of a Record that a rule may care about, sorted out in one pass. */
#pragma once

#include "diagnosis/builder.h"
#include "diagnosis/diagnose.h"
#include "diagnosis/knowledge/mentions.h"
#include "diagnosis/rules/use.h"

/* The kinds up to OBSERVED_LINK_REFUSED exclude one another. The others can be added to any. */
typedef enum {
    OBSERVED_NONE,
    OBSERVED_ESCAPE,        /* something undeclared was found outside the sandbox */
    OBSERVED_MISS,          /* a failed lookup that has a twin file */
    OBSERVED_FOLDER_MISS,   /* one that has a twin folder */
    OBSERVED_CHANGE,        /* tried or made */
    OBSERVED_CONNECTION,    /* tried or made */
    OBSERVED_LINK_SEEN,     /* a link of the forest was looked at, or a folder of it was listed */
    OBSERVED_LINK_REFUSED,  /* a link of the forest was opened with O_NOFOLLOW */
    OBSERVED_SOURCE_FOLDER, /* an input that was taken for a file was used as a folder */
    OBSERVED_HOST,          /* a file of the host was read, whose owner is known */
    OBSERVED_SHARED,        /* a path was used that the command and others can write */
    OBSERVED_FAILURE,       /* a lookup failed; only if the action did too, or ran in place */
    OBSERVED_OTHER_ROOT,    /* a path was used that may lie in another sandbox's execroot */
    OBSERVATION_KINDS,
} ObservationKind;

typedef struct {
    const Access *access;
    size_t index; /* in the trace */
    Location location;
    const Touched *touched;     /* may be NULL */
    const Twin *twin;           /* of a miss */
    const HostPackage *package; /* of a host file; NULL if only an inventory would know */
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

/* A finding that is part of the same mistake as a graver one. */
typedef struct {
    Finding *finding;
    const Finding *leader;
} Follower;

typedef struct {
    DiagnosisBuilder *builder;
    Arena *arena;
    const Record *record;
    Layout *layout;
    const DiagnoseOptions *options;
    bool failed;
    Observations observations[OBSERVATION_KINDS];
    Table touched;           /* Survey.touched, by path */
    Table host_paths;        /* Survey.host_paths, by path */
    const HostIndex *owners; /* decides which of the host's files are findings; may be NULL */

    /* What the rules have made of it so far. */
    const struct FindingRule *rule; /* the one that is being applied */
    bool failure_explained;         /* by an error, or by a warning that names a cause */
    Table discovered;               /* paths that upward searches found */
    Table seen_as_links;            /* folders with an input that was seen only as a link */
    Table first_reads;              /* from a process to its first undeclared-read */
    Table first_listings;           /* from a process to its first source-listing */
    Table missed_names;             /* of the files whose absence has been reported */
    Follower *followers;
    size_t follower_count;

    /* Indexes that are made when first needed, which for a correct action is seldom. */
    Table *by_path, *by_name; /* evidence.c */
    Table *made, *owned;      /* ownership.c */
    Mentions *mentions;
    InputUse *use;
    Table *links_read;      /* route.c */
    Table *bound;           /* network.c */
    Table *folders_passed;  /* escapes.c */
    Table *home_toolchains; /* home.c */
    void *import_paths;     /* python.c */
    Table neglected;        /* links.c */
    Table settings_given;   /* rule.c */
    Table attempts;         /* denials.c */
} Evidence;

Evidence evidence_gather(DiagnosisBuilder *builder, const DiagnoseOptions *options);

/* The accesses that ended at a path, and the lookups that found a name in any folder. */
Occurrences evidence_at(Evidence *evidence, const char *path);
Occurrences evidence_found(Evidence *evidence, const char *name);

/* The position in the list of the first access after `index`. */
size_t occurrences_after(Occurrences list, size_t index);

/* The first lookup after an observation that found a file whose path ends with `end`; or NULL. */
const Access *evidence_found_later(Evidence *evidence, const Observation *observation,
                                   const char *end);

static inline const Access *evidence_access(const Evidence *evidence, size_t index)
{
    return evidence->record->trace->accesses[index];
}

/* What is known of the program that made an access, and what holds for every program. */
static inline const Tool *evidence_tool(const Evidence *evidence, const Access *access)
{
    return programs_tool(evidence->builder->programs, access->process);
}

static inline const Tool *evidence_any_tool(const Evidence *evidence)
{
    return programs_any_tool(evidence->builder->programs);
}

/* The entry of a table that is keyed by process. Forks share that of their parent. */
TableEntry *evidence_of_process(Evidence *evidence, Table *table, const Access *access);

/* Whether the action made or removed the name `path`, or one above it, before access `before`. */
bool evidence_made(Evidence *evidence, const char *path, size_t before);

/* Whether all that an observation can have found there is what the action itself put there. */
bool evidence_is_own(Evidence *evidence, const Observation *observation);

/* Whether an access reached an input, by any route. */
bool evidence_declared(Evidence *evidence, const Access *access);

/* The same process's access before, or after, the one at `*index`, if it is near; else NULL. */
const Access *evidence_step(const Evidence *evidence, const Observation *observation, size_t *index,
                            int step);

Mentions *evidence_mentions(Evidence *evidence);
const InputUse *evidence_use(Evidence *evidence);
