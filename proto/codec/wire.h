/* The protobuf wire format, a field at a time. Failures return the cause, and success NULL. */
#pragma once

#include <protobuf-c/protobuf-c.h>

typedef struct {
    const uint8_t *next, *end;
} Wire;

typedef struct {
    uint32_t number; /* 0 if not even that could be read */
    ProtobufCWireType type;
    uint64_t value;       /* of a number */
    Wire payload;         /* of a length-prefixed field; what there is of it, if it is cut */
    const uint8_t *start; /* just after the tag */
} WireField;

#define WIRE_CUT "is cut short"

/* Called for every input of a spec, and the compiler would leave it out of line. */
#define WIRE_HOT static inline __attribute__((always_inline))

static inline size_t wire_left(const Wire *wire)
{
    return wire->end - wire->next;
}

static inline const char *wire_read_varint(Wire *wire, uint64_t *out)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (wire->next == wire->end)
            return WIRE_CUT;
        uint8_t byte = *wire->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *out = value;
            return NULL;
        }
    }
    return "has a number of more than 10 bytes";
}

static inline const char *wire_read_fixed(Wire *wire, size_t size, uint64_t *out)
{
    if (wire_left(wire) < size)
        return WIRE_CUT;
    *out = 0;
    for (size_t i = 0; i < size; i++)
        *out |= (uint64_t)*wire->next++ << 8 * i;
    return NULL;
}

/* Reads what follows a tag of `field->type`. */
WIRE_HOT const char *wire_read_value(Wire *wire, WireField *field)
{
    if (field->type == PROTOBUF_C_WIRE_TYPE_32BIT)
        return wire_read_fixed(wire, 4, &field->value);
    if (field->type == PROTOBUF_C_WIRE_TYPE_64BIT)
        return wire_read_fixed(wire, 8, &field->value);
    if (field->type == PROTOBUF_C_WIRE_TYPE_VARINT)
        return wire_read_varint(wire, &field->value);
    if (field->type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return "has a wire type that proto3 does not use";

    const char *fault = wire_read_varint(wire, &field->value);
    field->payload = *wire;
    if (fault || field->value > wire_left(wire))
        return fault ?: WIRE_CUT;
    wire->next += field->value;
    field->payload.end = wire->next;
    return NULL;
}

WIRE_HOT const char *wire_read_field(Wire *wire, WireField *field)
{
    uint64_t tag;
    *field = (WireField){0};
    const char *fault = wire_read_varint(wire, &tag);
    if (fault)
        return fault;
    if (tag >> 3 == 0 || tag > UINT32_MAX)
        return "has a field number that protobuf does not allow";
    field->number = tag >> 3;
    field->type = tag & 7;
    field->start = wire->next;
    return wire_read_value(wire, field);
}
