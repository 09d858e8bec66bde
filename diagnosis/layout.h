/* Where a path lies, as one Record has it, and which input stands there. Looks at no file. */
#pragma once

#include <stdbool.h>

#include "base/table.h"
#include "bazel/names/exec_root.h"
#include "proto/record.pb-c.h"

/* The first that fits is taken: all before ZONE_HOME often lie under the home folder. */
typedef enum {
    ZONE_FOREST,    /* the action's own execroot */
    ZONE_SCRATCH,   /* the rest of its sandbox, its private /tmp, and /proc, /sys and /dev */
    ZONE_TREE,      /* the shared execroot, external repositories and the workspace */
    ZONE_TOOLCHAIN, /* a named toolchain root */
    ZONE_HOME,
    ZONE_HOST,
} Zone;

typedef struct {
    Zone zone;
    /* An exec path in the forest or the tree, relative in the home folder, else absolute. */
    const char *name;
} Location;

typedef struct {
    const char *path;
    size_t length;
    Zone zone;
    const char *prefix; /* what stands for `path` in a name; NULL keeps the name absolute */
} LayoutRoot;

typedef struct {
    Arena *arena;
    const Record *record;
    LayoutRoot forest;
    LayoutRoot *roots;
    size_t root_count;
    Input **members; /* sorted when they are first needed */
    Table planted;   /* the exec paths at which the action put a link or a folder of its own */
} Layout;

/* Takes the external repositories from the Record's survey, as it is now. */
Layout layout_of(Arena *arena, const Record *record);

Location layout_locate(const Layout *layout, const char *path);

/* The exec path of a path in the forest, or NULL. */
const char *layout_exec_path(const Layout *layout, const char *path);

/* The normal exec path at which an access ended, or NULL if that is not in the forest. */
const char *layout_target(const Layout *layout, const Access *access);

/* As a finding's path: relative in the forest and the tree, "~/..." under home, else absolute. */
const char *layout_display(const Layout *layout, const char *path);

/* The input, or member of a directory input, at an exec path; or NULL. */
const Input *layout_input(Layout *layout, const char *exec_path);

/* The input of the Action that is at an exec path or holds it; or NULL. */
const Input *layout_input_over(const Layout *layout, const char *exec_path);

/* The inputs beneath a folder of the forest; or the members, if it is in a directory input. */
Input *const *layout_inputs_beneath(Layout *layout, const char *folder, size_t *count);

/* The input whose own link in the forest an access went to or through; or NULL. */
const Input *layout_route(const Layout *layout, const Access *access);

/* Whether a file of the host was read by a name in the tree, through a link that lies there. */
bool layout_led_to_host(const Layout *layout, const Access *access);

/* Whether an input is staged as a link to its real file. */
bool layout_is_link(const Layout *layout, const Input *input);

/* Whether an exec path is a declared output, or lies in one. */
bool layout_is_output(const Layout *layout, const char *exec_path);

/* Whether an absolute path belongs to the operating system: /usr but for /usr/local, /etc... */
bool path_is_of_system(const char *path);
