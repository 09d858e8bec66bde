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

void changes_apply(Resolver *resolver, const Call *call, const Target targets[2])
{
    Tree *tree = &resolver->tree;
    CallKind kind = call->syscall->kind;
    if (tree->live && (kind == CALL_RENAME || kind == CALL_UNLINK || kind == CALL_RMDIR)) {
        /* Even if it is expected to fail: that is only a forecast. */
        tree_distrust(tree, targets[0].resolved.bytes);
        if (call->operands[1].name)
            tree_distrust(tree, targets[1].resolved.bytes);
    } else if (!tree->live && call_makes_or_removes(call)) {
        apply_late(tree, call, targets);
        resolver->last_base = NULL;
    }
}
