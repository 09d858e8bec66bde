/* Puts a Trace together: its processes, its accesses without repeats, and its gaps. */
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "proto/trace.pb-c.h"

typedef enum {
    GAP_NOT_TRACED,
    GAP_LOST_EVENTS,
    GAP_CUT_PATH,
    GAP_UNREADABLE,
    GAP_UNDECODED,
    GAP_UNKNOWN_RESULT,
    GAP_TRACER_DIED,
    GAP_TOO_MANY,
    GAP_NESTED_LISTENER,
    GAP_NESTED_OVERLAY,
    GAP_SHARED_PROCESSES,
    GAP_UNSEEN_URING,
    GAP_INTERRUPTED_CALL,
} GapKind;

enum {
    /* Of a process's arguments, each with its NUL, this much is kept. */
    BUILDER_ARGUMENT_BYTES = 512,
};

typedef struct {
    Arena *arena;
    Trace *trace;
    Table accesses;
    Table ports; /* that the action has bound */
    Text key;
    size_t bytes;
    bool command_started;
} Builder;

Builder builder_new(Arena *arena);

/* A count of 0 adds nothing. */
void builder_gap(Builder *builder, GapKind kind, uint64_t count);

/* These return the index of the new Process. The first of all is the command, before its exec. */
uint32_t builder_fork(Builder *builder, uint32_t parent, uint32_t pid);
uint32_t builder_exec(Builder *builder, uint32_t process, const char *program,
                      const char *arguments, size_t length);

/* Notes a call that the tracer itself made fail, once for each name. */
void builder_refused_call(Builder *builder, uint32_t process, const char *call);

/* Copies the access, unless it repeats an earlier one and repeats mean nothing for its kind. */
void builder_access(Builder *builder, const Access *access);
