/* The few accesses of a Record that a rule may care about, sorted out in one pass. */
#pragma once

#include "diagnosis/diagnose.h"
#include "diagnosis/inquiry.h"
#include "diagnosis/mentions.h"
#include "diagnosis/use.h"

typedef enum {
    EVENT_NONE,
    EVENT_ESCAPE,     /* something undeclared was found outside the sandbox */
    EVENT_MISS,       /* a failed lookup that has a twin file */
    EVENT_CHANGE,     /* tried or made */
    EVENT_CONNECTION, /* tried or made */
    EVENT_GLANCE,     /* a link of the forest was looked at, or a folder of it was listed */
    EVENT_KINDS,
} EventKind;

typedef struct {
    const Access *access;
    size_t index; /* in the trace */
    Location location;
    const Touched *touched; /* may be NULL */
    const Twin *twin;       /* of a miss */
    bool explained;         /* a rule has taken it */
} Event;

typedef struct {
    Event *items;
    size_t count;
} Events;

/* Indices into the trace, in order. */
typedef struct {
    uint32_t *items;
    size_t count;
} Occurrences;

typedef struct {
    Inquiry *inquiry;
    Arena *arena;
    const Record *record;
    Layout *layout;
    const DiagnoseOptions *options;
    bool failed;
    Events events[EVENT_KINDS];
    Table touched;    /* by path */
    Table discovered; /* paths that upward searches found */
    Table glanced;    /* folders with an input that was seen only as a link */
    Table neglected;  /* from a folder to how many inputs it has, if none was followed */
    Table shares;     /* what was used of each of the host's packages */
    bool error_found;
    const struct Rule *rule; /* the one that is being applied */

    /* Made when first needed, which for a correct action is seldom. */
    Table *by_path, *by_name, *made, *links_read, *pythons, *bound;
    Mentions *mentions;
    InputUse *use;
} Evidence;

Evidence evidence_gather(Inquiry *inquiry, const DiagnoseOptions *options);

/* The accesses that ended at a path, and those that asked for a name in any folder. */
Occurrences evidence_at(Evidence *evidence, const char *path);
Occurrences evidence_named(Evidence *evidence, const char *name);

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

const Mentions *evidence_mentions(Evidence *evidence);
const InputUse *evidence_use(Evidence *evidence);
