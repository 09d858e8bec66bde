/* An action that lists a folder also wants the next file that is added there, so it gets a glob. */
#pragma once

#include "diagnosis/builder.h"
#include "diagnosis/fixes/graph.h"

/* Sets Finding.listed_folder, in those findings that need a file. */
void globs_note_listings(DiagnosisBuilder *builder);

typedef struct {
    Strings patterns; /* relative to the folder's package; none if no glob fits */
    Table files;      /* the short paths of the needed files that they match */
} FolderGlob;

/*
 * The glob for a Finding.listed_folder. It matches no file that the action does not use already, or
 * has among `needed`, which are short paths.
 */
FolderGlob glob_for_folder(TargetGraph *graph, const BazelTarget *target, const char *folder,
                           const Table *needed);
