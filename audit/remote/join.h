/* From a remote worker's trace and the client's Action to one Record. */
#pragma once

#include "diagnosis/survey/host/inventory.h"
#include "proto/remote.pb-c.h"
#include "spawn/policy/policy.h"

typedef struct {
    Action *action;             /* with its inputs sorted; the Record takes it over */
    const PolicyResult *policy; /* the client's */
    const char *home;           /* the client's */
    const char *platform;       /* as in RemoteHost */
    const HostIndex *packages;  /* the worker's; NULL if it has some and they could not be had */
} RemoteClient;

/* For bytes from anybody who can write to the cache. NULL if they are damaged. */
RemoteTrace *remote_trace_decode(Arena *arena, ProtobufCBinaryData frame);

/* A Record that has yet to be surveyed, or NULL. It takes over the trace's parts. */
Record *remote_join(Arena *arena, RemoteTrace *trace, const RemoteClient *client, Error *error);

/* Surveys it against this checkout, and takes the worker's word for the worker's files. */
void remote_survey(Arena *arena, Record *record, const RemoteTrace *trace,
                   const RemoteClient *client);

/* What only a stored Record needs: survey_complete, and the inventory of the worker's files. */
void remote_complete(Arena *arena, Record *record, const RemoteClient *client);
