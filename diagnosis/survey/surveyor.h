/* A survey in the making, and its steps. */
#pragma once

#include "base/table.h"
#include "diagnosis/layout.h"
#include "diagnosis/programs.h"
#include "diagnosis/survey/survey.h"
#include "diagnosis/survey/twin_folder.h"

typedef struct {
    Arena *arena;
    Arena *scratch; /* for what the Survey does not keep */
    const Record *record;
    const SurveyOptions *options;
    Survey *survey;
    Layout layout;
    Programs *programs;
    Table packages;                 /* from a real folder to whether it has a BUILD file */
    Table twin_folders;             /* from an exec path to its TwinFolder */
    struct InputResolver *resolver; /* declared.c */
    Table *copied_folders;          /* copies.c */
    Table holds_copies;             /* the same */
} Surveyor;

Surveyor surveyor_of(Arena *arena, Arena *scratch, const Record *record,
                     const SurveyOptions *options);

/* The steps, each with the fields of the Survey that it fills in. */
void survey_touched(Surveyor *surveyor);         /* touched, repositories, linked_folders */
void survey_owners(Surveyor *surveyor);          /* owners, library_copies */
void survey_host_inputs(Surveyor *surveyor);     /* touched, for inputs among the host's files */
void survey_host_paths(Surveyor *surveyor);      /* host_paths */
void survey_listeners(Surveyor *surveyor);       /* listeners */
void survey_failure(Surveyor *surveyor);         /* those that only a failed action has */
void survey_embedded_paths(Surveyor *surveyor);  /* embedded_paths */
void survey_paths_in_inputs(Surveyor *surveyor); /* paths_in_inputs */
void survey_bytecode(Surveyor *surveyor);        /* local_bytecode */

/* The label of the source file at `real`, whose name in the tree is `name`; or "". */
const char *survey_label(Surveyor *surveyor, const char *name, const char *real);

Repository *survey_new_root(Arena *arena, const char *name, const char *root);

/* Adds to the tree the repositories and the linked folders that hold one of these real paths. */
void survey_widen_tree(Surveyor *surveyor, const Strings *paths);

static inline TwinFolder *survey_twin_folder(Surveyor *surveyor, const char *exec_path)
{
    return twin_folder(&surveyor->layout, &surveyor->twin_folders, exec_path, strlen(exec_path));
}

/* The twin of an exec path at which the action has neither an input nor an output. In scratch. */
TwinEntry survey_twin(Surveyor *surveyor, const char *exec_path);

/*
 * The exec paths for which a path of the sandbox stands because it lies beside copies of inputs,
 * or links to them: those that the action made, and those that an earlier one put in bazel-out.
 */
Strings survey_originals(Surveyor *surveyor, const char *path);

/* Whether a path in the forest may have any. It is quick, and false for most. */
bool survey_may_have_original(Surveyor *surveyor, const char *exec_path);

/* Each keeps a twin as a message, with its label. */
Twin *survey_new_twin(Surveyor *surveyor, const char *path, const TwinEntry *entry);
Neighbour *survey_add_neighbour(Surveyor *surveyor, uint32_t access, const TwinEntry *entry);

/* An access that listed a folder of the forest, or missed one that has a twin. */
typedef struct {
    uint32_t access;
    const char *folder; /* its exec path */
    bool beside_copy;   /* the access was to a copy of that folder */
} FolderVisit;

typedef struct {
    FolderVisit *items; /* in the order of the trace */
    size_t count;
} FolderVisits;

/* Survey.twins. */
FolderVisits survey_twins(Surveyor *surveyor);

/* Survey.neighbours: those that the host stood in for, and those that a failed action names. */
void survey_shadowed(Surveyor *surveyor, const FolderVisits *visits);
void survey_named(Surveyor *surveyor, const FolderVisits *visits);
