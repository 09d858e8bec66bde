/*
 * The index: for each action of an output base, what its result depends on and what is known of it.
 *
 * Every build checks all of it before it starts, so that cost follows the distinct paths and not
 * the actions. Each path is a Question, asked once in a build. Each answer that it has had is a
 * numbered Fact, and a spawn lists its facts as runs of numbers. All that a null build does not
 * need is in blobs, which actions share. It is made for 100,000 actions and as many paths.
 *
 * It holds facts and no verdict. One process at a time writes it; log.h describes the files.
 */
#pragma once

#include "audit/index/log.h"
#include "audit/index/observed.h"
#include "audit/index/state.h"

typedef struct Question {
    ObservedInput input; /* without a state */
    Sighting sighting;   /* from an earlier build, unless `is_current` */
    bool is_current;
    uint32_t latest_fact;  /* 1 + its number, or 0 */
    struct Question *next; /* the one that was last sought after it */
} Question;

typedef struct {
    Question *question;
    uint64_t state;
    uint32_t earlier_fact; /* of the same question */
} Fact;

typedef LIST(IndexedSpawn *) IndexedSpawns;

typedef struct {
    const char *primary_output;
    uint32_t build;        /* the last in which Bazel executed it */
    IndexedSpawns spawns;  /* of that build, with every attempt */
    IndexedSpawns earlier; /* of the build before that which had any */
    uint64_t identity;     /* 0 unless it then ended well */
} IndexedAction;

typedef struct {
    Arena *arena;
    Places places;
    IndexLog log;
    uint32_t build;       /* the number of the latest */
    Table actions;        /* by primary output */
    size_t logged_spawns; /* with those that later ones have replaced */
    Table questions;
    Question *last_sought;
    Fact *facts;
    size_t fact_count;
    Table blobs; /* from an id to its offset and size */
    Table names; /* labels and mnemonics, each once */

    Arena scratch; /* for what follows, which is not written yet */
    IndexUpdate pending;
    Text pending_blobs;
} Index;

/* With `writes`, an absent index is an empty one. NULL on failure. */
Index *index_open(Arena *arena, const Places *places, bool writes, Error *error);
void index_close(Index *index);

/* Each change takes effect at once, and is written by the next index_flush. */
void index_begin_build(Index *index);
int index_flush(Index *index, Error *error);

/* Copies it. A spawn of a new build makes those before it the earlier ones. */
void index_put_spawn(Index *index, const IndexedSpawn *spawn);

/* Says that an action has ended well in a build, with the spawns that were put or with none. */
void index_settle(Index *index, const char *primary_output, uint32_t build, uint64_t identity);

Question *index_question(Index *index, const ObservedInput *input);

/* A question's state on this machine. It is looked up once in a build, unless `again`. */
uint64_t index_answer(Index *index, Question *question, bool again);

/* Sets a spawn's facts, in `arena`, to these inputs with their states. */
void index_set_facts(Index *index, Arena *arena, IndexedSpawn *spawn, const ObservedInputs *inputs);

/* `for (FactCursor at = {.spawn = spawn}; index_next_fact(&at);)` gives each fact's number. */
typedef struct {
    const IndexedSpawn *spawn;
    size_t number, end, pair;
} FactCursor;

static inline bool index_next_fact(FactCursor *at)
{
    for (at->number++; at->number >= at->end; at->pair += 2) {
        if (at->pair == at->spawn->n_facts)
            return false;
        at->number = at->end + at->spawn->facts[at->pair];
        at->end = at->number + at->spawn->facts[at->pair + 1];
    }
    return true;
}

/* A spawn's inputs with the states that they had. */
ObservedInputs index_facts_of(const Index *index, Arena *arena, const IndexedSpawn *spawn);

/* Whether it is there, as far as can be told without reading it. */
bool index_has_blob(const Index *index, uint64_t id);

/* `frame` is one of FRAME_EVIDENCE. Returns its id: the one given, or for 0 a hash of the frame. */
uint64_t index_put_frame(Index *index, uint64_t id, ProtobufCBinaryData frame);
uint64_t index_put_message(Index *index, uint64_t id, const ProtobufCMessage *message);

/* Empty, or NULL, if the blob is absent or damaged. */
ProtobufCBinaryData index_get_frame(Index *index, Arena *arena, uint64_t id);
void *index_get_message(Index *index, Arena *arena, uint64_t id,
                        const ProtobufCMessageDescriptor *type);

static inline Diagnosis *index_diagnosis(Index *index, Arena *arena, const IndexedSpawn *spawn)
{
    return index_get_message(index, arena, spawn->diagnosis, &diagnosis__descriptor);
}

/* An empty one that takes over these files. With INDEX_LOG_NONE it lives only in memory. */
Index *index_new(Arena *arena, const Places *places, IndexLog log);
