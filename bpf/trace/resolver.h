/* Looks a name up as the kernel did for the process that used it, in a Tree. */
#pragma once

#include "bpf/trace/builder.h"
#include "bpf/trace/call.h"
#include "bpf/trace/tree.h"

/* Where an operand led. One Target can be used again and again, and keeps its memory. */
typedef struct {
    Text requested, resolved; /* as in Access, but `resolved` is never empty */
    Node *node;
    bool followed;
    int error;        /* why the lookup stopped, or 0 */
    bool only_absent; /* it stopped at the last component, so the name could be made */
} Target;

/* The sandbox's files, as its supervisor can reach them. The descriptors are lent. */
typedef struct {
    int root;
    int mountinfo;
    const char *own_folder; /* one that only the action changes, or NULL */
    /* The host's paths of standard output and error, where those are files. The caller chose them,
     * so a name that leads there through /proc/PID/fd is resolved no further than that link. */
    Strings output_files;
} SandboxView;

typedef struct {
    Arena *arena;
    Builder *builder;
    Tree tree;
    const SandboxView *view;
    MountInfoList own_mounts; /* the sandbox's; read once a process has other mounts */
    Table private_mounts;     /* by device: where a file system that only the action has is shown */
    Table processes;          /* by pid: what its links in /proc last meant */
    struct ProcLinks *caller;
    /* Most names start where the last one did. */
    const char *last_base;
    Node *last_node;
    Text path;
} Resolver;

void resolver_start(Resolver *resolver, Arena *arena, Builder *builder, const SandboxView *view,
                    bool live);

Target target_new(Arena *arena);

/* Resolves an operand of `call`, or another name that the call made the kernel look up. */
void resolver_resolve(Resolver *resolver, const Call *call, const Operand *operand, bool follow,
                      Target *out);

/* Resolves both operands, in whichever way the call allows. */
void resolver_resolve_call(Resolver *resolver, const Call *call, Target targets[2]);

/* As tree_rewind. */
void resolver_rewind(Resolver *resolver, const char *(*staged_link)(void *, const char *),
                     void *context);
