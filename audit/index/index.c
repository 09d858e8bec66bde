#include "audit/index/index.h"

#include <stdlib.h>
#include <xxhash.h>

#include "proto/codec/message.h"
#include "proto/store/frame.h"

/* A blob's offset and size share one word. */
enum {
    SIZE_BITS = 27
};

_Static_assert(FRAME_EVIDENCE_LIMIT < 1 << SIZE_BITS, "a blob's size fits");

typedef struct {
    Index *index;
    uint64_t blobs_size;
} Loading;

static void clear_pending(Index *index)
{
    arena_release(&index->scratch);
    index_update__init(&index->pending);
    index->pending_blobs = text_new(&index->scratch);
}

Index *index_new(Arena *arena, const Places *places, IndexLog log)
{
    Index *index = ARENA_NEW(arena, Index);
    *index = (Index){.arena = arena, .places = *places, .log = log, .scratch = arena_like(arena)};
    clear_pending(index);
    return index;
}

void index_close(Index *index)
{
    index_log_close(&index->log);
    arena_release(&index->scratch);
}

static Question *look_up(Index *index, const ObservedInput *input)
{
    TableEntry *entry = observed_input_insert(index->arena, &index->questions, input, NULL);
    if (entry->value)
        return entry->value;
    Question *question = entry->value = ARENA_NEW(index->arena, Question);
    observed_input__init(&question->input);
    question->input.place = input->place;
    question->input.aspect = input->aspect;
    question->input.path = entry->key + entry->length - strlen(input->path);
    return question;
}

/* Actions use the same paths in much the same order, so the last one's successor is tried first. */
Question *index_question(Index *index, const ObservedInput *input)
{
    Question *last = index->last_sought, *found = last ? last->next : NULL;
    if (!found || found->input.place != input->place || found->input.aspect != input->aspect ||
        !string_equal(found->input.path, input->path))
        found = look_up(index, input);
    if (last)
        last->next = found;
    return index->last_sought = found;
}

/* Returns 1 + the fact's number, or 0 if it is new. */
static uint32_t find_fact(const Index *index, const Question *question, uint64_t state)
{
    uint32_t fact = question->latest_fact;
    while (fact && index->facts[fact - 1].state != state)
        fact = index->facts[fact - 1].earlier_fact;
    return fact;
}

static uint32_t add_fact(Index *index, Question *question, uint64_t state)
{
    uint32_t known = find_fact(index, question, state);
    if (known)
        return known - 1;
    ARENA_PUSH(index->arena, index->facts, index->fact_count,
               (Fact){question, state, question->latest_fact});
    question->latest_fact = index->fact_count;
    return question->latest_fact - 1;
}

static uint32_t log_fact(Index *index, Question *question, uint64_t state)
{
    ObservedInput *logged = ARENA_NEW(&index->scratch, ObservedInput);
    *logged = question->input;
    logged->state = state;
    logged->stamp = question->sighting.state == state ? question->sighting.stamp : 0;
    FIELD_ADD(&index->scratch, &index->pending, facts, logged);
    return add_fact(index, question, state);
}

uint64_t index_answer(Index *index, Question *question, bool again)
{
    if (question->is_current && !again)
        return question->sighting.state;
    SCOPED_ARENA Arena scratch = arena_like(index->arena);
    uint64_t stamp = question->sighting.stamp;
    state_look(&scratch, &index->places, &question->input, &question->sighting);
    question->is_current = true;
    if (question->sighting.stamp && question->sighting.stamp != stamp)
        log_fact(index, question, question->sighting.state); /* so that it is not read again */
    return question->sighting.state;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void index_set_facts(Index *index, Arena *arena, IndexedSpawn *spawn, const ObservedInputs *inputs)
{
    uint32_t *numbers = ARENA_ARRAY(arena, uint32_t, inputs->count);
    for (size_t i = 0; i < inputs->count; i++) {
        Question *question = index_question(index, inputs->items[i]);
        uint32_t known = find_fact(index, question, inputs->items[i]->state);
        numbers[i] = known ? known - 1 : log_fact(index, question, inputs->items[i]->state);
    }
    qsort(numbers, inputs->count, sizeof(*numbers), compare_numbers);

    spawn->facts = NULL;
    spawn->n_facts = 0;
    uint32_t next = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        if (i == 0 || numbers[i] > next) {
            FIELD_ADD(arena, spawn, facts, numbers[i] - next);
            FIELD_ADD(arena, spawn, facts, 0);
        }
        spawn->facts[spawn->n_facts - 1] += numbers[i] >= next;
        next = numbers[i] + 1;
    }
}

ObservedInputs index_facts_of(const Index *index, Arena *arena, const IndexedSpawn *spawn)
{
    ObservedInputs inputs = {0};
    for (FactCursor at = {.spawn = spawn}; index_next_fact(&at);) {
        ObservedInput *input = ARENA_NEW(arena, ObservedInput);
        *input = index->facts[at.number].question->input;
        input->state = index->facts[at.number].state;
        LIST_ADD(arena, &inputs, input);
    }
    return inputs;
}

/* Also makes way for the spawns of a later build than the action's. */
static IndexedAction *action_in(Index *index, const char *primary_output, uint32_t build)
{
    TableEntry *entry = table_insert(index->arena, &index->actions, primary_output, NULL);
    IndexedAction *action = entry->value = entry->value ?: ARENA_NEW(index->arena, IndexedAction);
    action->primary_output = entry->key;
    if (action->build != build) {
        if (action->spawns.count)
            action->earlier = action->spawns;
        action->spawns = (IndexedSpawns){0};
        action->build = build;
    }
    return action;
}

static IndexedSpawn *add_spawn(Index *index, const IndexedSpawn *given)
{
    Arena *arena = index->arena;
    IndexedAction *action = action_in(index, given->primary_output, given->build);
    IndexedSpawn *spawn = ARENA_NEW(arena, IndexedSpawn);
    index->logged_spawns++;
    *spawn = *given;
    spawn->base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&indexed_spawn__descriptor);
    spawn->primary_output = action->primary_output;
    spawn->label = table_insert(arena, &index->names, given->label, NULL)->key;
    spawn->mnemonic = table_insert(arena, &index->names, given->mnemonic, NULL)->key;
    spawn->doubt = table_insert(arena, &index->names, given->doubt, NULL)->key;
    spawn->facts = ARENA_ARRAY(arena, uint32_t, given->n_facts);
    if (given->n_facts)
        memcpy(spawn->facts, given->facts, given->n_facts * sizeof(uint32_t));

    if (spawn->position < action->spawns.count) {
        action->spawns.items[spawn->position] = spawn;
    } else {
        spawn->position = action->spawns.count;
        LIST_ADD(arena, &action->spawns, spawn);
        action->identity = 0;
    }
    return spawn;
}

void index_put_spawn(Index *index, const IndexedSpawn *spawn)
{
    IndexedSpawn *copy = add_spawn(index, spawn);
    FIELD_ADD(&index->scratch, &index->pending, spawns, copy);
}

void index_settle(Index *index, const char *primary_output, uint32_t build, uint64_t identity)
{
    IndexedAction *action = action_in(index, primary_output, build);
    action->identity = identity;
    SettledAction *settled = message_new(&index->scratch, &settled_action__descriptor);
    settled->primary_output = action->primary_output;
    settled->identity = identity;
    settled->build = build;
    FIELD_ADD(&index->scratch, &index->pending, settled, settled);
}

void index_begin_build(Index *index)
{
    index->pending.build = ++index->build;
}

int index_flush(Index *index, Error *error)
{
    int result = index_log_append(&index->scratch, &index->log, &index->pending,
                                  &index->pending_blobs, error);
    clear_pending(index);
    return result;
}

static void place_blob(Index *index, uint64_t id, uint64_t offset, size_t size)
{
    table_insert_number(index->arena, &index->blobs, id, NULL)->number = offset << SIZE_BITS | size;
}

bool index_has_blob(const Index *index, uint64_t id)
{
    const TableEntry *entry = table_find_number(&index->blobs, id);
    return entry && entry->number;
}

uint64_t index_put_frame(Index *index, uint64_t id, ProtobufCBinaryData frame)
{
    size_t size = frame.len;
    if (size == 0 || size > FRAME_EVIDENCE_LIMIT)
        return 0;
    id = id ?: XXH3_64bits(frame.data, size);
    if (index_has_blob(index, id))
        return id;
    place_blob(index, id, index->log.blobs_size + index->pending_blobs.length, sizeof(id) + size);
    text_add_bytes(&index->pending_blobs, &id, sizeof(id));
    text_add_bytes(&index->pending_blobs, frame.data, size);
    FIELD_ADD(&index->scratch, &index->pending, blob_ids, id);
    FIELD_ADD(&index->scratch, &index->pending, blob_sizes, sizeof(id) + size);
    return id;
}

uint64_t index_put_message(Index *index, uint64_t id, const ProtobufCMessage *message)
{
    SCOPED_ARENA Arena scratch = arena_like(index->arena);
    Text bytes = message_bytes(&scratch, message), frame = text_new(&scratch);
    id = id ?: XXH3_64bits(bytes.bytes, bytes.length);
    if (index_has_blob(index, id))
        return id;
    Error too_large;
    frame_encode((FrameHeader){.kind = FRAME_EVIDENCE}, &bytes, &frame, &too_large);
    return index_put_frame(index, id, text_as_data(frame));
}

/* What is found damaged is taken for absent, so that the next action to have it writes it again. */
static ProtobufCBinaryData lose_blob(Index *index, uint64_t id)
{
    place_blob(index, id, 0, 0);
    return (ProtobufCBinaryData){0};
}

ProtobufCBinaryData index_get_frame(Index *index, Arena *arena, uint64_t id)
{
    if (!index_has_blob(index, id))
        return (ProtobufCBinaryData){0};
    uint64_t place = table_find_number(&index->blobs, id)->number;
    uint64_t offset = place >> SIZE_BITS;
    size_t size = place & ((1 << SIZE_BITS) - 1);
    uint8_t *bytes = arena_allocate(arena, size, 1);
    if (offset >= index->log.blobs_size)
        memcpy(bytes, index->pending_blobs.bytes + (offset - index->log.blobs_size), size);
    else if (pread(index->log.blobs, bytes, size, (off_t)offset) != (ssize_t)size)
        return lose_blob(index, id);
    if (memcmp(bytes, &id, sizeof(id)) != 0)
        return lose_blob(index, id);
    return (ProtobufCBinaryData){size - sizeof(id), bytes + sizeof(id)};
}

void *index_get_message(Index *index, Arena *arena, uint64_t id,
                        const ProtobufCMessageDescriptor *type)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    ProtobufCBinaryData frame = index_get_frame(index, &scratch, id);
    void *message = evidence_decode(arena, type, frame);
    if (frame.len && !message)
        lose_blob(index, id);
    return message;
}

static bool has_known_facts(const Index *index, const IndexedSpawn *spawn)
{
    uint64_t end = 0;
    FOR_EACH_OF (uint32_t fact, spawn, facts)
        end += fact;
    return spawn->n_facts % 2 == 0 && end <= index->fact_count;
}

static bool load_blobs(Loading *loading, const IndexUpdate *update)
{
    if (update->n_blob_ids != update->n_blob_sizes)
        return false;
    for (size_t i = 0; i < update->n_blob_ids; i++) {
        uint32_t size = update->blob_sizes[i];
        if (size <= sizeof(uint64_t) || size >> SIZE_BITS)
            return false;
        place_blob(loading->index, update->blob_ids[i], loading->blobs_size, size);
        loading->blobs_size += size;
    }
    return true;
}

static bool load_update(void *context, const IndexUpdate *update)
{
    Index *index = ((Loading *)context)->index;
    index->build = update->build ?: index->build;
    FOR_EACH_OF (const ObservedInput *fact, update, facts) {
        Question *question = index_question(index, fact);
        add_fact(index, question, fact->state);
        if (fact->stamp || !question->sighting.stamp)
            question->sighting = (Sighting){.state = fact->state, .stamp = fact->stamp};
    }
    FOR_EACH_OF (const IndexedSpawn *spawn, update, spawns) {
        if (!has_known_facts(index, spawn))
            return false;
        add_spawn(index, spawn);
    }
    FOR_EACH_OF (const SettledAction *settled, update, settled)
        action_in(index, settled->primary_output, settled->build)->identity = settled->identity;
    return load_blobs(context, update);
}

Index *index_open(Arena *arena, const Places *places, bool writes, Error *error)
{
    Index *index = index_new(arena, places, INDEX_LOG_NONE);
    Loading loading = {.index = index};
    if (index_log_open(arena, places->output_base, writes, load_update, &loading, &index->log,
                       error) == 0)
        return index;
    index_close(index);
    return NULL;
}
