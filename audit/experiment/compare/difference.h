/*
 * Where two files differ, in the terms of their format: the member of an archive, the section of
 * an ELF file, the tag of an RPM header. Files are read as streams, so memory does not follow their
 * size. One that is damaged, nested too deep or unpacks to far more than its size is plain bytes.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/string_list.h"

enum {
    DIFFERENCE_CONTEXT = 512 /* bytes on either side: enough to hold a whole credential */
};

/* The bytes of one file around the difference. */
typedef struct {
    unsigned char bytes[2 * DIFFERENCE_CONTEXT];
    size_t length;
    size_t at; /* where the difference is; `length` if the file ends there */
} Surroundings;

typedef struct {
    Strings members;  /* that lead to it, outermost first */
    const char *part; /* of the innermost one: "section .debug_str", "its owner"; or "" */
    int64_t offset;   /* within the innermost one; -1 if it is in none of its bytes */
    Surroundings surroundings[2];
    const char *values[2]; /* if the format says what the part holds on each side; else NULL */
    bool is_time;          /* the format says that the part is a time */
} Difference;

/* `scratch` is a folder in which members are unpacked, to files that have no name. */
int difference_find(Arena *arena, const char *const paths[2], const char *scratch, Difference *out,
                    Error *error);

/* Sets the text around the difference on both sides. False if either is not text. */
bool difference_excerpts(Arena *arena, const Difference *difference, const char *excerpts[2]);

/* Cuts two texts down to what is near their first difference. */
void difference_shorten(Arena *arena, const char *excerpts[2]);

/* Whether one side holds a time between these seconds since 1970, in any usual encoding. */
bool difference_holds_time(const Difference *difference, int side, int64_t from, int64_t to);
