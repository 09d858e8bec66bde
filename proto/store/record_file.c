#include "proto/store/record_file.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/string_list.h"
#include "base/version.h"
#include "proto/action.h"
#include "proto/codec/field.h"
#include "proto/codec/message.h"
#include "proto/store/migration.h"
#include "proto/store/record_parts.h"

uint64_t record_target_key(const char *label)
{
    return string_hash(0, label);
}

const char *record_first_output(const Action *action)
{
    const char *first = "";
    FOR_EACH_OF (const Output *output, action, outputs) {
        const char *path = output_destination(output);
        if (!*first || strcmp(path, first) < 0)
            first = path;
    }
    return first;
}

uint64_t record_action_key(const Action *action)
{
    uint64_t key = string_hash(0, action->mnemonic);
    if (action->fetch)
        return key + action->fetch->command;
    if (action->n_outputs)
        return string_hash(key, record_first_output(action));

    FOR_EACH_OF (const char *arg, action, args)
        key = string_hash(key, arg);
    /* A sum, since a map has no order. TMPDIR names the sandbox, and so differs in every run. */
    FOR_EACH_OF (const Action__EnvEntry *variable, action, env)
        if (!string_equal(variable->key, "TMPDIR"))
            key += string_hash(string_hash(0, variable->key), variable->value);
    return key;
}

static int write_as_it_is(Arena *arena, const Record *record, const char *path, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text message = message_bytes(&scratch, &record->base);
    FrameHeader header = {FRAME_RECORD, record_target_key(record->action->label)};
    return frame_write(&scratch, header, &message, path, error);
}

int record_write(Arena *arena, const Record *record, const char *path, Error *error)
{
    Record whole = *record;
    whole.n_shared_parts = 0;
    return write_as_it_is(arena, &whole, path, error);
}

const char *record_path(Arena *arena, const char *folder, const char *label, uint64_t action_key)
{
    return path_join(arena, folder,
                     arena_printf(arena, "%016" PRIx64 "-%016" PRIx64 RECORD_SUFFIX,
                                  record_target_key(label), action_key));
}

const char *record_store(Arena *arena, const Record *record, const char *folder, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const char *path =
        record_path(arena, folder, record->action->label, record_action_key(record->action));
    const Record *rest = record_parts_store(&scratch, record, folder, error);
    return !rest || write_as_it_is(arena, rest, path, error) < 0 ? NULL : path;
}

static int check_message(Arena *arena, ProtobufCMessage *message, Error *error);

/* Most Records have none of these messages, which then stay absent. */
static bool is_optional(const ProtobufCMessageDescriptor *type)
{
    return type == &record__descriptor || type == &verification__descriptor ||
           type == &fetch__descriptor || type == &remote_host__descriptor;
}

/* One value of a field that is an enum or a message. */
static int check_value(Arena *arena, const ProtobufCFieldDescriptor *field, void *value,
                       Error *error)
{
    if (field->type == PROTOBUF_C_TYPE_ENUM) {
        if (protobuf_c_enum_descriptor_get_value(field->descriptor, *(int *)value))
            return 0;
        return error_set(error, ENOTSUP, "%s is %d, which only a later Spinney knows", field->name,
                         *(int *)value);
    }
    ProtobufCMessage **inner = value;
    if (!*inner && is_optional(field->descriptor))
        return 0;
    if (!*inner)
        *inner = message_new(arena, field->descriptor);
    return check_message(arena, *inner, error);
}

static int check_message(Arena *arena, ProtobufCMessage *message, Error *error)
{
    FOR_EACH_OF (const ProtobufCFieldDescriptor *field, message->descriptor, fields) {
        if (field->type != PROTOBUF_C_TYPE_ENUM && field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        const void *values;
        size_t count = field_values(message, field, &values);
        bool plain = field->label != PROTOBUF_C_LABEL_REPEATED &&
                     !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF);
        if (plain) /* an absent message has its place too, which check_value fills */
            count = 1;
        for (size_t j = 0; j < count; j++)
            if (check_value(arena, field, (char *)values + j * field_value_size(field), error) < 0)
                return -1;
    }
    return 0;
}

static int check_trace(const Trace *trace, Error *error)
{
    for (size_t i = 0; i < trace->n_processes; i++)
        if (trace->processes[i]->parent < -1 || trace->processes[i]->parent >= (int64_t)i)
            return error_set(error, EBADMSG, "trace.processes[%zu].parent is out of range", i);
    for (size_t i = 0; i < trace->n_accesses; i++)
        if (trace->accesses[i]->process >= trace->n_processes)
            return error_set(error, EBADMSG, "trace.accesses[%zu].process is out of range", i);
    return 0;
}

Record *record_new(Arena *arena, Action *action)
{
    Record *record = message_new(arena, &record__descriptor);
    check_message(arena, &record->base, &(Error){0}); /* an empty one has no fault */
    record->format_version = RECORD_FORMAT_VERSION;
    record->spinney_version = SPINNEY_VERSION;
    record->action = action;
    return record;
}

int record_check(Arena *arena, Record *record, Error *error)
{
    if (record->format_version > RECORD_FORMAT_VERSION)
        return error_set(error, ENOTSUP,
                         "it has format version %u, and this Spinney reads up to %d; upgrade it",
                         record->format_version, RECORD_FORMAT_VERSION);
    /* Empty ones in their place would read as an action that did nothing wrong. */
    if (!record->action || !record->trace || !record->outcome)
        return error_set(error, EBADMSG, "it lacks its action, its trace or its outcome");
    if (check_message(arena, &record->base, error) < 0 ||
        (record->discovery && check_trace(record->discovery->trace, error) < 0) ||
        check_trace(record->trace, error) < 0)
        return -1;
    record_migrate(arena, record);
    return 0;
}

Record *record_read(Arena *arena, const char *path, Error *error)
{
    Record *record = frame_read(arena, FRAME_RECORD, &record__descriptor, path, error);
    if (record && record_parts_load(arena, record, path, error) == 0 &&
        record_check(arena, record, error) == 0)
        return record;
    return error_wrap_null(error, "cannot read the record %s", path);
}
