/*
 * A Record as it goes with its result, into the index and into a shared cache.
 *
 * It leaves out the Action, which whoever looks the result up has anyway, and all that Bazel would
 * not send: the command's output, and its children's arguments but for those that give nothing
 * away.
 */
#pragma once

#include "audit/index/index.h"
#include "audit/job/job.h"

/* The evidence of a job that has been diagnosed. */
RunEvidence *travel_pack(const Job *job, bool key_on_reads);

/* A copy with only the errors, the warnings and the gaps; NULL if there are none. */
Diagnosis *travel_diagnosis(Arena *arena, const Diagnosis *diagnosis);

/*
 * The Record in a frame from anywhere, as if it had been made on this machine for `action`, which
 * is settled. NULL if it is damaged.
 */
Record *travel_unpack(Arena *arena, ProtobufCBinaryData frame, const Action *action,
                      const char *home);
