/* Where a path lies, as one Record has it, and which input stands there. Looks at no file. */
#pragma once

#include "base/table.h"
#include "bazel/names/exec_root.h"
#include "proto/presentation.h"
#include "spawn/policy/mount_table.h"

/* The first that fits is taken: all before ZONE_HOME often lie under the home folder. */
typedef enum {
    ZONE_FOREST,  /* the action's own execroot */
    ZONE_SCRATCH, /* its sandbox's folder, mounts that were made empty, /proc, /sys, devices */
    ZONE_TREE,    /* the shared execroot, repositories, the workspace, and where their links lead */
    ZONE_TOOLCHAIN, /* a named toolchain root */
    ZONE_HOME,
    ZONE_HOST,
} Zone;

typedef struct {
    Zone zone;
    /* An exec path in the forest or the tree, relative in the home folder, else absolute. */
    const char *name;
} Location;

/* Where roots overlap, the earlier kind wins. */
typedef enum {
    ROOT_SCRATCH,
    ROOT_TREE,
    ROOT_TOOLCHAIN,
    ROOT_LINKED_FOLDER,
    ROOT_HOME,
} RootKind;

typedef struct {
    const char *path;
    size_t length;
    RootKind kind;
    const char *prefix; /* what stands for `path` in a name; NULL keeps the name absolute */
} LayoutRoot;

typedef LIST(Input *) SortedInputs;

typedef struct {
    Arena *arena;
    const Record *record;
    const PresentationTraits *traits;
    /* Where exec paths start, if anywhere. If that is the shared execroot, ZONE_FOREST is empty. */
    LayoutRoot forest;
    LIST(LayoutRoot) roots;
    MountTable mounts;
    /* Three kinds of mount by their targets, which spare most paths a search of the table. */
    Strings emptied;       /* they held nothing at the start, and go with the sandbox */
    Strings moved;         /* they show a path of the host at another place */
    Strings shared;        /* they are writable, and outlive the sandbox */
    Table outputs;         /* from an exec path to its Output */
    SortedInputs *members; /* filled in when they are first needed */
    Table planted; /* the exec paths at which the action put a link or a folder of its own */
    Table made;    /* the paths at which the action made a name */
} Layout;

/* Takes the external repositories from the Record's survey, as it is now. */
Layout layout_of(Arena *arena, const Record *record);

/* Adds the toolchain roots that a policy gives the Record's profile. `rules` may be NULL. */
void layout_add_toolchain_roots(Layout *layout, const Rules *rules);

/* Where the host has what the sandbox shows at `path`. It differs only beneath a bind. */
const char *layout_host_path(const Layout *layout, const char *path);

/* Whether the command may write at a path, and others would see what it wrote. */
bool layout_is_shared(const Layout *layout, const char *path);

/* Whether it is shared by a setting for that place, and not because all of the host is writable. */
bool layout_was_opened_up(const Layout *layout, const char *path);

/* Whether the action made a path, or a folder above it, at any time. */
bool layout_is_new(const Layout *layout, const char *path);

Location layout_locate(const Layout *layout, const char *path);

/* The same, without the cost of spelling its name. */
Zone layout_zone(const Layout *layout, const char *path);

/* The exec path of a path in the forest, or NULL. */
const char *layout_exec_path(const Layout *layout, const char *path);

/* The normal exec path at which an access ended, or NULL if that is not in the forest. */
const char *layout_target(const Layout *layout, const Access *access);

/* As a finding's path: relative in the forest and the tree, "~/..." under home, else absolute. */
const char *layout_display(const Layout *layout, const char *path);

/* The input, or member of a directory input, at an exec path; or NULL. */
const Input *layout_input(const Layout *layout, const char *exec_path);

/* The input of the Action that is at an exec path or holds it; or NULL. */
const Input *layout_input_over(const Layout *layout, const char *exec_path);

/* The inputs beneath a folder of the forest; or the members, if it is in a directory input. */
Input *const *layout_inputs_beneath(const Layout *layout, const char *folder, size_t *count);

/* The input whose own link in the forest an access went to or through; or NULL. */
const Input *layout_entrance(const Layout *layout, const Access *access);

/* The same, unless the access may have left a folder input again by a link in it. */
const Input *layout_route(const Layout *layout, const Access *access);

/* An input's source by its name in the tree, or absolute if it lies elsewhere; or NULL. */
const char *layout_source_name(const Layout *layout, const Input *input);

/* The same, or its exec path if it has no source. */
static inline const char *layout_input_name(const Layout *layout, const Input *input)
{
    return layout_source_name(layout, input) ?: input->path;
}

/* Whether something was found by a name in the tree that led elsewhere. */
bool layout_passed_link(const Layout *layout, const Access *access);

/* Whether access(2) was refused by a file's mode, and not by a mount that hides the file. */
bool layout_tested_mode(const Layout *layout, const Access *access);

/* Whether an input is staged as a link to its real file. */
bool layout_is_link(const Layout *layout, const Input *input);

/* Whether an exec path is a declared output, or lies in one. */
bool layout_is_output(const Layout *layout, const char *exec_path);

/* Whether an exec path is an output that is declared as a symbolic link. */
bool layout_is_declared_link(const Layout *layout, const char *exec_path);

/* Whether an absolute path belongs to the operating system: /usr but for /usr/local, /etc... */
bool path_is_of_system(const char *path);
