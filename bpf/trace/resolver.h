/* Looks a name up as the kernel did for the process that used it, in a Tree. */
#pragma once

#include "bpf/trace/call.h"
#include "bpf/trace/tree.h"
#include "bpf/tracer.h"

/* Where an operand led. One Target can be used again and again, and keeps its memory. */
typedef struct {
    Text requested, resolved; /* as in Access, but `resolved` is never empty */
    Node *node;
    bool followed;
    int error;        /* why the lookup stopped, or 0 */
    bool only_absent; /* it stopped at the last component, so the name could be made */
} Target;

typedef struct {
    Arena *arena;
    Observer *observer;
    Tree tree;
    Target targets[2];        /* of the last call that was resolved */
    MountInfoList own_mounts; /* the sandbox's; read once a process has other mounts */
    Table private_mounts;     /* by device: where a file system that only the action has is shown */
    Table processes;          /* ProcLinks, by pid */
    Text path;
} Resolver;

void resolver_start(Resolver *resolver, Arena *arena, Observer *observer, bool live);

Target target_new(Arena *arena);

/* Resolves an operand of `call`, or another name that the call made the kernel look up. */
void resolver_resolve(Resolver *resolver, const Call *call, const Operand *operand, bool follow,
                      Target *out);

/* Resolves both operands into `targets`, in whichever way the call allows. */
void resolver_resolve_call(Resolver *resolver, const Call *call);

/* As tree_rewind. */
void resolver_rewind(Resolver *resolver);
