/*
 * What a remote worker tells its client of one run.
 *
 * This folder is linked into the program that is sent to workers, whose bytes are in every traced
 * action's key. So it gathers facts and leaves all knowledge of tools and rules to the client.
 */
#pragma once

#include "proto/remote.pb-c.h"
#include "spawn/trace_only.h"

/* `outputs` are exec paths, in the order of the client's Action; the last ones may be left out. */
RemoteTrace *remote_report_make(Arena *arena, const TraceOnlyRun *run, const Strings *command,
                                const Strings *outputs);

/* Writes a frame that the worker's own user can collect, whoever that is. */
int remote_report_write(Arena *arena, const ProtobufCMessage *message, const char *path,
                        Error *error);
