#include "bpf/trace/changes.h"

#include <stdio.h>

static void apply_late(Tree *tree, const Call *call, const Target targets[2])
{
    const char *first = targets[0].resolved.bytes, *second = targets[1].resolved.bytes;
    switch (call->syscall->kind) {
    case CALL_MKDIR:
        return tree_put(tree, first, ACCESS__TYPE__FOLDER, NULL);
    case CALL_MKNOD:
        return tree_put(tree, first, type_of_mode(call->flags) ?: ACCESS__TYPE__FILE, NULL);
    case CALL_BIND:
        return tree_put(tree, first, ACCESS__TYPE__SPECIAL, NULL);
    case CALL_SYMLINK:
        return tree_put(tree, first, ACCESS__TYPE__LINK, call->text);
    case CALL_LINK:
        return tree_put(tree, second, targets[0].node->type, targets[0].node->target);
    case CALL_RENAME:
        return tree_move(tree, first, second, call->flags & RENAME_EXCHANGE);
    case CALL_UNLINK:
    case CALL_RMDIR:
        return tree_put(tree, first, ACCESS__TYPE__UNKNOWN, NULL);
    default:
        if (tree_find(tree, first)->type == ACCESS__TYPE__UNKNOWN)
            tree_put(tree, first, call->type ?: ACCESS__TYPE__FILE, NULL);
    }
}

/* This goes by what the call tries, since its result is only a forecast. */
static void apply_live(Tree *tree, const Call *call, const Target targets[2])
{
    CallKind kind = call->syscall->kind;
    bool removes = kind == CALL_RENAME || kind == CALL_UNLINK || kind == CALL_RMDIR;
    bool makes = call_changes_names(kind) || kind == CALL_BIND || call_creates_file(call);
    for (size_t i = 0; i < 2 && call->operands[i].name; i++) {
        if (makes)
            tree_expect(tree, targets[i].resolved.bytes);
        if (removes)
            tree_distrust(tree, targets[i].resolved.bytes);
    }
}

void changes_apply(Resolver *resolver, const Call *call, const Target targets[2])
{
    Tree *tree = &resolver->tree;
    if (tree->live) {
        apply_live(tree, call, targets);
    } else if (call_makes_or_removes(call)) {
        apply_late(tree, call, targets);
        resolver->last_base = NULL;
    }
}
