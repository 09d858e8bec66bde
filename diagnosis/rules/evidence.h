/*
 * What rules read: the few accesses of a Record that they may care about, sorted out in one pass.
 *
 * Evidence is a function of the Record and the policy alone, and no rule can change it. So a
 * function that takes only an Evidence gives the same answer whatever other rules have found. What
 * rules do to one another goes through the Reporter, in reporter.h.
 */
#pragma once

#include "diagnosis/access.h"
#include "diagnosis/diagnose.h"
#include "diagnosis/knowledge/mentions.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/programs.h"

/* The kinds up to OBSERVED_LINK_REFUSED exclude one another. The others can be added to any. */
typedef enum {
    OBSERVED_NONE,
    OBSERVED_ESCAPE,         /* something undeclared was found outside the sandbox */
    OBSERVED_MISS,           /* a failed lookup that has a twin file */
    OBSERVED_FOLDER_MISS,    /* one that has a twin folder */
    OBSERVED_CHANGE,         /* tried or made */
    OBSERVED_CONNECTION,     /* tried or made */
    OBSERVED_BIND,           /* tried or made */
    OBSERVED_LINK_SEEN,      /* a link of the forest was looked at, or a folder of it was listed */
    OBSERVED_LINK_REFUSED,   /* a link of the forest was opened with O_NOFOLLOW */
    OBSERVED_SOURCE_FOLDER,  /* an input that was taken for a file was used as a folder */
    OBSERVED_HOST,           /* a file of the host was read, whose owner is known */
    OBSERVED_SHARED,         /* a path was used that the command and others can write */
    OBSERVED_FAILURE,        /* a lookup failed; only if the action did too, or declares nothing */
    OBSERVED_FOREST_FAILURE, /* a call of a failed action failed on a path of the forest */
    OBSERVED_OTHER_ROOT,     /* a path was used that may lie in another sandbox's execroot */
    OBSERVATION_KINDS,
} ObservationKind;

typedef struct {
    const Access *access;
    size_t index; /* in the trace */
    Location location;
    const Touched *touched;     /* the real file or folder, if the survey has it */
    const Twin *twin;           /* of a miss */
    const HostPath *host;       /* what the host has where a call failed; may be NULL */
    const HostPackage *package; /* of a host file; NULL if the survey did not ask */
} Observation;

typedef LIST(const Observation *) Observations;

typedef struct {
    Arena *arena;   /* the diagnosis's own, for what a finding keeps */
    Arena *scratch; /* ends with the rules */
    const Record *record;
    const Layout *layout;
    Programs *programs;
    const DiagnoseOptions *options;
    bool failed;
    Observations observations[OBSERVATION_KINDS];
    Table declared;          /* the paths by which inputs were reached outside the forest */
    const HostIndex *owners; /* decides which of the host's files are findings; may be NULL */
    Table *indexes;          /* what evidence_index and the sorted trace have worked out */
} Evidence;

const Evidence *evidence_gather(Arena *scratch, const Layout *layout, Programs *programs,
                                const DiagnoseOptions *options);

/* What `make` returns. It is called only once, when first needed; for a correct action, seldom. */
typedef void *IndexMaker(const Evidence *evidence);
void *evidence_index(const Evidence *evidence, IndexMaker *make);

/* An index of the trace is a sorted array of these. A Table of lists would take far more memory. */
typedef struct {
    uint64_t key;
    size_t index; /* in the trace */
    const Access *access;
} Step;

/* Some of the trace's accesses, in its order. */
typedef LIST(const Step) Steps;

/* The accesses that ended at a path; the lookups, from an index on, that found a name anywhere. */
Steps evidence_at(const Evidence *evidence, const char *path);
Steps evidence_found(const Evidence *evidence, const char *name, size_t from);

/* What one process did before or after an access, as far as one search or import goes. */
Steps evidence_before(const Evidence *evidence, size_t index);
Steps evidence_after(const Evidence *evidence, size_t index);

/* The first lookup, from an index on, that found a file whose path ends with `end`; or NULL. */
const Access *evidence_found_file(const Evidence *evidence, const char *end, size_t from);

/* Where an access led, as findings show it. */
static inline const char *evidence_shown(const Evidence *evidence, const Access *access)
{
    return layout_display(evidence->layout, access_path(access));
}

/* The process that made an access, or the one that it was forked from, which has the arguments. */
static inline const Process *evidence_process(const Evidence *evidence, const Access *access)
{
    return programs_process(evidence->record->trace, access);
}

/* What is known of the program that made an access, and what holds for every program. */
static inline const Tool *evidence_tool(const Evidence *evidence, const Access *access)
{
    return programs_tool(evidence->programs, access->process);
}

static inline const Tool *evidence_any_tool(const Evidence *evidence)
{
    return programs_any_tool(evidence->programs);
}

/* Whether the action made or removed the name `path`, or one above it, before access `before`. */
bool evidence_made(const Evidence *evidence, const char *path, size_t before);

/* Whether all that an observation can have found there is what the action itself put there. */
bool evidence_is_own(const Evidence *evidence, const Observation *observation);

/* Whether an access reached an input, by any route. */
bool evidence_declared(const Evidence *evidence, const Access *access);

/* Whether something got past an input's link, to the file. */
bool evidence_followed(const Evidence *evidence, const Input *input);

/* A failed command's output; how it spells a path, or NULL; whether it has a text, in any case. */
Mentions *evidence_mentions(const Evidence *evidence);
const char *evidence_spelling(const Evidence *evidence, const char *path);
bool evidence_output_says(const Evidence *evidence, const char *text);
