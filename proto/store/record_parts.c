#include "proto/store/record_parts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <xxhash.h>

#include "base/folder.h"
#include "base/path.h"
#include "proto/codec/field.h"
#include "proto/codec/message.h"
#include "proto/store/frame.h"

#define SHARED_FOLDER "shared"

enum {
    LONG_LIST = 1024,
    SHORTEST_RUN = 64,
    USUAL_RUN = 1024,
    LONGEST_RUN = 16 * USUAL_RUN,
    NAME_LENGTH = 32,
};

static void *copy_or_make(Arena *arena, const void *message, const ProtobufCMessageDescriptor *type)
{
    void *copy = message_new(arena, type);
    return message ? memcpy(copy, message, type->sizeof_message) : copy;
}

/* A Record with its own copy of each message that holds a shared list. The lists are borrowed. */
static Record *copy_holders(Arena *arena, const Record *record)
{
    Record *copy = copy_or_make(arena, record, &record__descriptor);
    copy->action = copy_or_make(arena, copy->action, &action__descriptor);
    copy->presentation = copy_or_make(arena, copy->presentation, &presentation__descriptor);
    copy->survey = copy_or_make(arena, copy->survey, &survey__descriptor);
    copy->survey->stamps = copy_or_make(arena, copy->survey->stamps, &input_stamps__descriptor);
    return copy;
}

/* A run ends before a path whose hash is a multiple of USUAL_RUN, wherever that path stands. */
static size_t run_length(Input *const *inputs, size_t count)
{
    size_t length = SHORTEST_RUN;
    while (length < count && length < LONGEST_RUN &&
           string_hash(0, inputs[length]->path) % USUAL_RUN)
        length++;
    return length < count ? length : count;
}

static int store_part(Arena *arena, Record *rest, const Record *part, const char *folder,
                      Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text message = message_bytes(&scratch, &part->base);
    XXH128_hash_t hash = XXH3_128bits(message.bytes, message.length);
    const char *name = arena_printf(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    FIELD_ADD(arena, rest, shared_parts, name);

    const char *path = path_join(&scratch, path_join(&scratch, folder, SHARED_FOLDER), name);
    /* A damaged one is replaced, or no later build could mend the folder. */
    if (frame_is_sound(&scratch, FRAME_SHARED_PART, path))
        return 0;
    return frame_write(&scratch, (FrameHeader){.kind = FRAME_SHARED_PART}, &message, path, error);
}

/* Moves as many as there are, up to `count`, from the front of one list to another. */
#define TAKE(to, from, list, count)                                                                \
    do {                                                                                           \
        (to)->n_##list = (count) < (from)->n_##list ? (count) : (from)->n_##list;                  \
        (to)->list = (from)->list;                                                                 \
        if ((to)->n_##list) {                                                                      \
            (from)->list += (to)->n_##list;                                                        \
            (from)->n_##list -= (to)->n_##list;                                                    \
        }                                                                                          \
    } while (0)

/* Moves the next run out of `rest`: of the inputs while any are left, and then of the members. */
static int store_run(Arena *arena, Record *rest, const char *folder, Error *error)
{
    Record *part = copy_holders(arena, &(Record)RECORD__INIT);
    Action *action = rest->action;
    Presentation *presentation = rest->presentation;
    size_t length = action->n_inputs ? run_length(action->inputs, action->n_inputs)
                                     : run_length(presentation->members, presentation->n_members);
    if (action->n_inputs)
        TAKE(part->action, action, inputs, length);
    else
        TAKE(part->presentation, presentation, members, length);
    TAKE(part->survey->stamps, rest->survey->stamps, sizes, length);
    TAKE(part->survey->stamps, rest->survey->stamps, mtime_steps, length);
    return store_part(arena, rest, part, folder, error);
}

const Record *record_parts_store(Arena *arena, const Record *record, const char *folder,
                                 Error *error)
{
    Record *rest = copy_holders(arena, record);
    rest->shared_parts = NULL;
    rest->n_shared_parts = 0;
    if (rest->action->n_inputs + rest->presentation->n_members < LONG_LIST)
        return rest;
    while (rest->action->n_inputs || rest->presentation->n_members)
        if (store_run(arena, rest, folder, error) < 0)
            return NULL;
    return rest;
}

static bool is_part_name(const char *name)
{
    return strspn(name, "0123456789abcdef") == NAME_LENGTH && !name[NAME_LENGTH];
}

#define APPEND(arena, to, from, list)                                                              \
    FOR_EACH_OF (typeof(*(from)->list) item, from, list)                                           \
    FIELD_ADD(arena, to, list, item)

static int load_run(Arena *arena, Record *record, const char *path, Error *error)
{
    const Record *part = frame_read(arena, FRAME_SHARED_PART, &record__descriptor, path, error);
    if (!part)
        return error_wrap(error, "its shared part %s", path);
    part = copy_holders(arena, part);
    APPEND(arena, record->action, part->action, inputs);
    APPEND(arena, record->presentation, part->presentation, members);
    APPEND(arena, record->survey->stamps, part->survey->stamps, sizes);
    APPEND(arena, record->survey->stamps, part->survey->stamps, mtime_steps);
    if (record->action->n_inputs + record->presentation->n_members > FIELD_MOST_VALUES)
        return error_set(error, EFBIG, "it has more than %d inputs", FIELD_MOST_VALUES);
    return 0;
}

int record_parts_load(Arena *arena, Record *record, const char *path, Error *error)
{
    if (record->n_shared_parts == 0)
        return 0;
    *record = *copy_holders(arena, record);
    const char *absolute = path_absolute(arena, path, error);
    if (!absolute)
        return -1;
    const char *folder = path_parent(arena, path_resolve(arena, absolute));
    FOR_EACH_OF (const char *name, record, shared_parts) {
        if (!is_part_name(name))
            return error_set(error, EBADMSG, "\"%s\" cannot be the name of a shared part", name);
        const char *part = arena_printf(arena, "%s/" SHARED_FOLDER "/%s", folder, name);
        if (load_run(arena, record, part, error) < 0)
            return -1;
    }
    return 0;
}

/* The name is not proof enough: a user's own files may be named for their MD5. */
static bool is_part(const char *path)
{
    FrameHeader header;
    return is_part_name(path_name(path)) && frame_peek(path, &header) &&
           header.kind == FRAME_SHARED_PART;
}

int record_parts_sweep(Arena *arena, const char *folder, const Table *wanted, Error *error)
{
    const char *shared = path_join(arena, folder, SHARED_FOLDER);
    Strings names;
    if (folder_list(arena, AT_FDCWD, shared, &names, error) < 0)
        return error->code == ENOENT ? 0 : -1;
    FOR_EACH (const char *name, names) {
        const char *path = path_join(arena, shared, name);
        if (!table_find(wanted, name) && is_part(path) && unlink(path) < 0)
            return error_errno(error, "remove %s", path);
    }
    return 0;
}
