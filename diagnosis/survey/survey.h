/* The one part of diagnosis that looks at files. It puts what the rules will need in the Record. */
#pragma once

#include "diagnosis/survey/host/inventory.h"
#include "proto/record.pb-c.h"
#include "proto/remote.pb-c.h"

/* What a remote worker has told of its own files. */
typedef struct {
    const HostIndex *packages;
    Table files; /* a RemoteFile by its path, for those that have one */
} RemoteFacts;

/* A zeroed one suits an action whose outputs were discarded. */
typedef struct {
    const Rules *rules; /* the policy's knowledge of tools, or NULL */
    /* The folder under which the outputs now lie, each at its destination; or NULL. */
    const char *output_root;
    const Memo *memo; /* the build's, or NULL */
    /* If the action ran on a remote worker. Of this machine, only the tree is then looked at. */
    const RemoteFacts *remote;
} SurveyOptions;

/*
 * Fills in record->survey, straight after a run; the sandbox itself may be gone. The cost follows
 * the accesses and the size of the outputs. The package database is read only if the action used a
 * file of the host that could be a finding.
 */
void survey_action(Arena *arena, Record *record, const SurveyOptions *options);

/*
 * The same for a command of a repository rule or a module extension: the files of the tree that it
 * read. Adds to the fetch's watched trees what their links lead to.
 */
void survey_fetch(Arena *arena, Record *record);

/* Twins describe a checkout and not the action, so a result from elsewhere needs them anew. */
void survey_twins_again(Arena *arena, Record *record, const SurveyOptions *options);

/*
 * Adds what only a stored Record needs, which changes no error or warning: the size and mtime of
 * every source input, and which of the host's files are inputs.
 */
void survey_complete(Arena *arena, Record *record);

/* The exec paths of the inputs whose size or mtime is no longer what a stored Record says. */
Strings survey_changed_inputs(Arena *arena, const Record *record);
