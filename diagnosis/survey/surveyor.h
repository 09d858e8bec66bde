/* A survey in the making, and its steps. */
#pragma once

#include "base/table.h"
#include "diagnosis/layout.h"
#include "diagnosis/survey/twin_folder.h"

typedef struct {
    Arena *arena;
    const Record *record;
    Survey *survey;
    Layout layout;
    Table packages;     /* from a real folder to whether it has a BUILD file */
    Table twin_folders; /* from an exec path to its TwinFolder */
} Surveyor;

/* Survey.touched and Survey.repositories. `all_hosts` asks of every host file if it is an input. */
void survey_touched(Surveyor *surveyor, bool all_hosts);

/* The label of the source file at `real`, whose name in the tree is `name`; or "". */
const char *survey_label(Surveyor *surveyor, const char *name, const char *real);

/* Adds the external repositories that hold one of Survey.touched. */
void survey_repositories(Surveyor *surveyor);

TwinFolder *survey_twin_folder(Surveyor *surveyor, const char *exec_path);

/* The twin of an exec path at which the action has neither an input nor an output. */
TwinEntry survey_twin(Surveyor *surveyor, const char *exec_path);

Neighbour *survey_add_neighbour(Surveyor *surveyor, uint32_t access, const TwinEntry *entry);

/* The indices of the accesses that listed a folder of the forest, or missed one that has a twin. */
typedef struct {
    uint32_t *accesses;
    size_t count;
} FolderVisits;

/* Survey.twins. */
FolderVisits survey_twins(Surveyor *surveyor);

/* Survey.neighbours: those that the host stood in for, and those that a failed action names. */
void survey_shadowed(Surveyor *surveyor, const FolderVisits *visits);
void survey_named(Surveyor *surveyor, const FolderVisits *visits);
