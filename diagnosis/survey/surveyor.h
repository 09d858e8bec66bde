/* A survey in the making, its steps, and what they share. */
#pragma once

#include "diagnosis/access.h"
#include "diagnosis/knowledge/mentions.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/programs.h"
#include "diagnosis/survey/survey.h"
#include "diagnosis/survey/twin_folder.h"
#include "proto/codec/message.h"

/* An access that listed a folder of the forest, or missed one that has a twin. */
typedef struct {
    uint32_t index; /* in the trace */
    const Access *access;
    const char *folder; /* its exec path */
    bool beside_copy;   /* the access was to a copy of that folder */
} FolderVisit;

typedef LIST(FolderVisit) FolderVisits;

typedef struct {
    Arena *arena;
    Arena *scratch; /* for what the Survey does not keep */
    const Record *record;
    const SurveyOptions *options;
    Survey *survey;
    Layout layout;
    Programs *programs;
    bool failed;
    Mentions mentions;              /* of a failed action, for survey_named and survey_failure */
    FolderVisits visits;            /* in the order of the trace; survey_twins finds them */
    Table twin_paths;               /* those of Survey.twins */
    Table twin_folders;             /* from an exec path to its TwinFolder */
    Table packages;                 /* from a real folder to whether it has a BUILD file */
    struct InputResolver *resolver; /* what suspects_identify has learnt */
    Table *copied_folders;          /* from a folder of copies to its originals' folders */
    Table holds_copies; /* from a generated folder to whether it holds copies of sources */
} Surveyor;

#define SURVEY_ADD(surveyor, field, item)                                                          \
    FIELD_ADD((surveyor)->arena, (surveyor)->survey, field, item)

Surveyor surveyor_of(Arena *arena, Arena *scratch, const Record *record,
                     const SurveyOptions *options);

/* The steps, each with the fields of the Survey that it fills in. */
void survey_touched(Surveyor *surveyor);         /* touched, repositories, linked_folders */
void survey_owners(Surveyor *surveyor);          /* owners, library_copies */
void survey_host_inputs(Surveyor *surveyor);     /* touched, for inputs among the host's files */
void survey_host_paths(Surveyor *surveyor);      /* host_paths */
void survey_listeners(Surveyor *surveyor);       /* listeners */
void survey_twins(Surveyor *surveyor);           /* twins */
void survey_shadowed(Surveyor *surveyor);        /* neighbours that the host stood in for */
void survey_named(Surveyor *surveyor);           /* neighbours that a failed action names */
void survey_failure(Surveyor *surveyor);         /* those that only a failed action has */
void survey_embedded_paths(Surveyor *surveyor);  /* embedded_paths */
void survey_paths_in_inputs(Surveyor *surveyor); /* paths_in_inputs */
void survey_bytecode(Surveyor *surveyor);        /* local_bytecode */

/* The label of the source file at `real`, whose name in the tree is `name`; or "". */
const char *survey_label(Surveyor *surveyor, const char *name, const char *real);

/* Adds a Touched for a path that stands for `file`, and that is these inputs. */
Touched *survey_add_touched(Surveyor *surveyor, const char *path, const char *file, Strings inputs);

Repository *survey_new_root(Arena *arena, const char *name, const char *root);

/* Adds to the tree the repositories and the linked folders that hold one of these real paths. */
void survey_widen_tree(Surveyor *surveyor, Strings paths);

static inline TwinFolder *survey_twin_folder(Surveyor *surveyor, const char *exec_path)
{
    return twin_folder(&surveyor->layout, &surveyor->twin_folders, exec_path, strlen(exec_path));
}

/* The twin of an exec path at which the action has neither an input nor an output. In scratch. */
TwinEntry survey_twin(Surveyor *surveyor, const char *exec_path);

/* Each keeps a twin as a message, with its label. */
Twin *survey_new_twin(Surveyor *surveyor, const char *path, TwinEntry entry);
Neighbour *survey_add_neighbour(Surveyor *surveyor, const FolderVisit *visit, TwinEntry entry);

/*
 * The exec paths for which a path of the sandbox stands because it lies beside copies of inputs,
 * or links to them: those that the action made, and those that an earlier one put in bazel-out.
 */
Strings survey_originals(Surveyor *surveyor, const char *path);

/* Whether a path in the forest may have any. It is quick, and false for most. */
bool survey_may_have_original(Surveyor *surveyor, const char *exec_path);

/* A real file that may be an input. */
typedef struct {
    const char *path; /* on the host; its folder is real */
    /* It is a folder or a link, and so is also accounted for by lying on the way to an input. */
    bool passage;
    /* It is worth resolving every input for. Otherwise only those of a like name are tried. */
    bool matters;

    /* The answer. */
    Strings inputs; /* the exec paths of those that resolve to it, or hold it */
    bool on_the_way;
} Suspect;

typedef LIST(Suspect *) Suspects;

static inline bool suspect_is_declared(const Suspect *suspect)
{
    return suspect->inputs.count || suspect->on_the_way;
}

/* Answers for each, and overwrites the list. Called again, it builds on what it has learnt. */
void suspects_identify(Surveyor *surveyor, Suspects suspects);

/* Resolves many paths with one readlink for each folder. Set `arena`, and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    Table steps; /* from each file, folder and link that was passed, in order, to where it leads */
} RealPaths;

/* As path_resolve, for a path that starts at a folder which is real already. */
const char *real_path(RealPaths *paths, const char *folder, const char *path);
