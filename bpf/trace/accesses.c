#include "bpf/trace/accesses.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>

#define OPERATION(name) ACCESS__OPERATION__##name

/* The operation on each operand. That of an open is worked out from its flags. */
static const Access__Operation operations[][2] = {
    [CALL_STAT] = {OPERATION(STAT)},
    [CALL_ACCESS] = {OPERATION(STAT)},
    [CALL_READLINK] = {OPERATION(READLINK)},
    [CALL_LIST] = {OPERATION(LIST)},
    [CALL_EXEC] = {OPERATION(EXEC)},
    [CALL_TRUNCATE] = {OPERATION(WRITE)},
    [CALL_CHANGE] = {OPERATION(CHANGE)},
    [CALL_MKDIR] = {OPERATION(MKDIR)},
    [CALL_MKNOD] = {OPERATION(CREATE)},
    [CALL_SYMLINK] = {OPERATION(CREATE)},
    [CALL_LINK] = {OPERATION(STAT), OPERATION(CREATE)},
    [CALL_RENAME] = {OPERATION(REMOVE), OPERATION(CREATE)},
    [CALL_UNLINK] = {OPERATION(REMOVE)},
    [CALL_RMDIR] = {OPERATION(REMOVE)},
    [CALL_CHDIR] = {OPERATION(STAT)},
    [CALL_MOUNT] = {OPERATION(STAT), OPERATION(STAT)},
    [CALL_BIND] = {OPERATION(BIND)},
    [CALL_LISTEN] = {OPERATION(BIND)},
    [CALL_CONNECT] = {OPERATION(CONNECT)},
    [CALL_SENDMSG] = {OPERATION(CONNECT)},
    [CALL_SENDMMSG] = {OPERATION(CONNECT)},
};

/* What the call left at an operand, or else what it found there. */
static Access__Type type_at(const Call *call, const Target *targets, size_t operand)
{
    Access__Type found = targets[operand].node->type;
    if (call->error)
        return call->error == ENOENT ? ACCESS__TYPE__UNKNOWN : found;
    if (call->reached)
        return call->type;
    switch (call->syscall->kind) {
    case CALL_MKDIR:
    case CALL_RMDIR:
    case CALL_LIST:
        return ACCESS__TYPE__FOLDER;
    case CALL_MKNOD:
        return type_of_mode(call->flags) ?: ACCESS__TYPE__FILE;
    case CALL_BIND:
        return ACCESS__TYPE__SPECIAL;
    case CALL_SYMLINK:
    case CALL_READLINK:
        return ACCESS__TYPE__LINK;
    case CALL_LINK:
    case CALL_RENAME:
        return targets[0].node->type;
    case CALL_UNLINK:
        return call->flags & AT_REMOVEDIR ? ACCESS__TYPE__FOLDER : found;
    default:
        return !found && call_creates_file(call) ? ACCESS__TYPE__FILE : found;
    }
}

static Access describe(const Call *call, const Target *targets, size_t operand)
{
    Access access = ACCESS__INIT;
    access.process = call->process;
    access.operation = operations[call->syscall->kind][operand];
    access.error = call->error;
    access.call = call->syscall->name;
    if (!call->operands[operand].name) {
        access.address = call->text;
        return access;
    }
    const Target *target = &targets[operand];
    access.requested = target->requested.bytes;
    if (!string_equal(target->requested.bytes, target->resolved.bytes))
        access.resolved = target->resolved.bytes;
    access.type = type_at(call, targets, operand);
    access.no_follow = !target->followed;
    return access;
}

static void add_open(Builder *builder, const Call *call, Access *access)
{
    bool writes = call_writes_file(call);
    bool folder = access->type == ACCESS__TYPE__FOLDER || call->flags & O_DIRECTORY;
    bool reads = (call->flags & O_ACCMODE) != O_WRONLY && !(call->flags & O_TRUNC);
    access->created = call_created_file(call);
    access->truncated = writes && !call->error && call->flags & O_TRUNC;
    if (!writes || (reads && !folder)) {
        access->operation = folder || call->flags & O_PATH ? OPERATION(STAT) : OPERATION(READ);
        builder_access(builder, access);
    }
    if (writes) {
        access->operation = OPERATION(WRITE);
        builder_access(builder, access);
    }
}

/* For a bind or a listen that has left its socket with a port. */
static void add_port(Builder *builder, const Call *call, const Target *targets)
{
    bool is_new;
    table_insert_number(builder->arena, &builder->ports, call->port, &is_new);
    if (call->syscall->kind == CALL_LISTEN && !is_new)
        return; /* the socket was bound before, so the listen chose nothing */
    Access access = describe(call, targets, 0);
    char bound[INET6_ADDRSTRLEN + sizeof("[]:65535")];
    if (string_ends_with(call->text, ":0")) {
        int host_length = strrchr(call->text, ':') - call->text;
        snprintf(bound, sizeof(bound), "%.*s:%u", host_length, call->text, call->port);
        access.bound = bound;
    }
    builder_access(builder, &access);
}

void accesses_add(Resolver *resolver, const Call *call)
{
    Builder *builder = &resolver->observer->builder;
    const Target *targets = resolver->targets;
    CallKind kind = call->syscall->kind;
    if (call->port && !call->operands[0].name)
        return add_port(builder, call, targets);
    for (size_t i = 0; i < (call->operands[1].name ? 2 : 1); i++) {
        Access access = describe(call, targets, i);
        if (kind == CALL_SYMLINK)
            access.other = call->text;
        else if (call->operands[1].name && access.operation != OPERATION(STAT))
            access.other = targets[1 - i].resolved.bytes;
        if (call_opens(kind))
            add_open(builder, call, &access);
        else
            builder_access(builder, &access);
    }
}

void accesses_add_exec(Resolver *resolver, const Call *call, const Interpreters *interpreters)
{
    size_t count = interpreters->count;
    int missing = count ? interpreters->targets[count - 1].error : 0;
    for (size_t i = 0; i <= (call->error && !missing ? 0 : count); i++) {
        Call link = *call;
        link.error = missing && i < count ? 0 : call->error;
        Access access = describe(&link, i ? &interpreters->targets[i - 1] : resolver->targets, 0);
        builder_access(&resolver->observer->builder, &access);
    }
}

static void apply_late(Tree *tree, const Call *call, const Target targets[2])
{
    const char *first = targets[0].resolved.bytes, *second = targets[1].resolved.bytes;
    switch (call->syscall->kind) {
    case CALL_MKDIR:
    case CALL_MKNOD:
    case CALL_BIND:
    case CALL_SYMLINK:
        return tree_put(tree, first, type_at(call, targets, 0), call->text);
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
    for (size_t i = 0; i < 2 && call->operands[i].name; i++) {
        if (call_changes_names(kind) || kind == CALL_BIND || call_creates_file(call))
            tree_expect(tree, targets[i].resolved.bytes);
        if (removes)
            tree_distrust(tree, targets[i].resolved.bytes);
    }
}

void accesses_apply_changes(Resolver *resolver, const Call *call)
{
    if (resolver->tree.live)
        apply_live(&resolver->tree, call, resolver->targets);
    else if (call_makes_or_removes(call))
        apply_late(&resolver->tree, call, resolver->targets);
}
