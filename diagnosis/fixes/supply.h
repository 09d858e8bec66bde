/* What could give a command the thing that it lacks. */
#pragma once

#include "proto/diagnosis.pb-c.h"

typedef enum {
    SUPPLY_FILE,     /* the command opens it by its path */
    SUPPLY_CODE,     /* it has to be compiled, linked or imported */
    SUPPLY_RESOURCE, /* it has to be packed with the code */
} SupplyUse;

/* A file, or a target that is wanted as a whole. */
typedef struct {
    const char *path;           /* a short path */
    const char *label;          /* of a source file, or "" */
    const BazelTarget *library; /* or NULL */
    SupplyUse use;
    const char *referrer; /* the short path of the source that wants it, or NULL if unknown */
} Supply;

typedef struct {
    Supply *items; /* the likeliest first */
    size_t count;
    bool is_ambiguous; /* each would do, and a build could not tell which is meant */
} Supplies;
