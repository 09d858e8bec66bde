/*
 * A cursor in JSON text. The caller leads the way through objects and lists, and jansson reads the
 * values in them that are not plain. Having jansson build a tree of the whole document takes five
 * times as long and 400 MB more for a million inputs, and cannot say in which field an error lies.
 *
 * `path` is the field at the cursor, for errors. Blank space is passed over.
 */
#pragma once

#include "proto/codec/field.h"

typedef struct {
    Arena *arena;
    const char *start, *next, *end;
    bool foreign; /* as in json_decode_foreign */
    Error *error;
} JsonReader;

/* The next byte, or -1 at the end. */
int reader_peek(JsonReader *reader);

/* Steps over the word if it is next. */
bool reader_accept_word(JsonReader *reader, const char *word);

int reader_string(JsonReader *reader, const FieldPath *path, const char *expected,
                  const char **out);

/* In quotes or not. A long double holds every 64-bit integer exactly. */
int reader_number(JsonReader *reader, const FieldPath *path, long double *out);
int reader_skip_value(JsonReader *reader, const FieldPath *path);

/* Steps to the next member of an object ("{}") or a list ("[]"): 1, or 0 at its end, or -1. */
int reader_next_member(JsonReader *reader, const FieldPath *path, const char *brackets,
                       size_t done);

/* A member's name, and its colon. */
int reader_name(JsonReader *reader, const FieldPath *path, const char **out);

/* Both give -1, with the field, the cause and the line in the error. */
int reader_fail_expecting(JsonReader *reader, const FieldPath *path, const char *expected);
#define reader_fail(reader, path, ...) (reader_describe(reader, path, __VA_ARGS__), error_failure())
void reader_describe(JsonReader *reader, const FieldPath *path, const char *format, ...)
    PRINTF_LIKE(3);
