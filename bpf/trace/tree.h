/*
 * The sandbox's files as they were when a call was made, learnt from the real ones name by name.
 *
 * A live tree serves a tracer that holds each process while it looks. It remembers a name until
 * tree_distrust says that the action is about to change it. It remembers that a name is absent only
 * within the action's own folder, where nobody else makes any, and until tree_expect.
 *
 * Any other tree serves a tracer that looks afterwards, when the real files show only their final
 * state. The action's changes are therefore replayed twice. The first time shows where each of
 * the original files ended up; tree_rewind then goes back to the start with that knowledge.
 *
 * Paths here are absolute and free of links.
 */
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "proto/trace.pb-c.h"

typedef struct Node {
    Access__Type type;   /* UNKNOWN if it is absent, or was removed before it could be seen */
    const char *target;  /* of a link */
    const char *backing; /* where the real files have it, or NULL if they do not */
    struct Node *parent; /* NULL once it is removed */
    const char *name;
    Table children;
    long patience; /* the misses left before listing it is cheaper than asking name by name */
    bool listed;   /* `children` has every real name, though perhaps no Node for it yet */
    bool changing; /* it, and all beneath it, must be looked up anew each time */
    bool own;      /* it lies within Tree.own_folder */
    bool growing;  /* the action makes names in it, so no listing holds */
} Node;

typedef struct {
    Arena *arena;
    int view; /* the sandbox's root */
    bool live;
    const char *own_folder; /* or NULL */
    Node *root;
    Node nothing;
    int error;       /* why `nothing` was last returned */
    bool troubled;   /* a lookup failed for a reason that says nothing about the path */
    Table displaced; /* the original path of each Node that was moved or removed */
    Text path;
    /* The last folder that was found by its path. The next search starts where the two part. */
    Text trail;
    Node *trail_end;
} Tree;

/* An absolute path of the sandbox, for the *at calls that start at its root. */
static inline const char *from_view(const char *path)
{
    return path[1] ? path + 1 : ".";
}

/* Whether an errno value comes from the state of the machine, and not from a path. */
static inline bool is_trouble(int error)
{
    return error == EIO || error == ENOMEM || error == EMFILE || error == ENFILE || error == EINTR;
}

void tree_start(Tree *tree, Arena *arena, int view, bool live);

/* These never return NULL. */
Node *tree_child(Tree *tree, Node *folder, const char *name, size_t length);
Node *tree_find(Tree *tree, const char *path);

/* Opens a regular file for reading, or returns -1. */
int tree_open(const Tree *tree, const Node *node);

/* For a live tree: the action is about to remove or replace a name, or to make one. */
void tree_distrust(Tree *tree, const char *path);
void tree_expect(Tree *tree, const char *path);

/* Puts a new file at `path`; one of UNKNOWN type leaves the name empty. `target` is borrowed. */
void tree_put(Tree *tree, const char *path, Access__Type type, const char *target);
void tree_move(Tree *tree, const char *from, const char *to, bool exchange);

/* `staged_link` is as in ObserverOptions. */
void tree_rewind(Tree *tree, const char *(*staged_link)(void *, const char *), void *context);
