/*
 * What an action's key is made of, kept so that a later run can be compared with it.
 *
 * The inputs are cut into runs, and the runs into groups, at places that their paths choose. So two
 * lists that differ in a few inputs differ in a few runs, and share all others.
 */
#pragma once

#include <xxhash.h>

#include "audit/index/index.h"

/* None of these holds a path of this machine, or anything that Bazel's own key lacks. */
typedef struct {
    uint64_t name;       /* of its outputs' names */
    XXH128_hash_t whole; /* of its command, its platform, and its inputs with their digests */
} KeyHashes;

KeyHashes key_parts_hash(const Action *action);

/* As KeyHashes.whole, without the digests. */
XXH128_hash_t key_parts_hash_names(const Action *action);

/* Returns the id of a KeyParts. */
uint64_t key_parts_store(Index *index, const Action *action);

/* These return NULL, or false, if a blob is missing. */
KeyParts *key_parts_load(Index *index, Arena *arena, uint64_t id);
bool key_parts_add_run(Index *index, Arena *arena, uint64_t id, InputRun *out);
bool key_parts_add_group(Index *index, Arena *arena, uint64_t id, InputRun *out);

/* The Action as it was stored, with its inputs in their order. */
Action *key_parts_load_action(Index *index, Arena *arena, uint64_t id);
