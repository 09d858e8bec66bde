#include "bpf/trace/resolver.h"

#include "base/file.h"
#include "base/path.h"

enum {
    MOST_LINKS = 40,
    MOST_MOUNTINFO_BYTES = 64 << 20,
};

/* What a process's links in /proc last meant. */
typedef struct {
    const Viewpoint *viewpoint;
    const char *program;
} ProcLinks;

typedef struct {
    Resolver *resolver;
    const Call *call;
    const char *root;
    Text *path; /* in the process's own mount namespace; "" is its root */
    Node *node;
    int links;
    int error;
    size_t beyond; /* components that came after the error */
} Walk;

void resolver_start(Resolver *resolver, Arena *arena, Observer *observer, bool live)
{
    *resolver = (Resolver){arena, observer, .targets = {target_new(arena), target_new(arena)},
                           .path = text_new(arena)};
    tree_start(&resolver->tree, arena, observer->root, live);
    resolver->tree.own_folder = observer->own_folder;
}

Target target_new(Arena *arena)
{
    return (Target){.requested = text_new(arena), .resolved = text_new(arena)};
}

static uint32_t pid_of(const Resolver *resolver, const Call *call)
{
    return resolver->observer->builder.trace->processes[call->process]->pid;
}

static ProcLinks *links_of(Resolver *resolver, uint32_t pid)
{
    TableEntry *entry = table_insert_number(resolver->arena, &resolver->processes, pid, NULL);
    return entry->value = entry->value ?: ARENA_NEW(resolver->arena, ProcLinks);
}

static const MountInfoList *own_mounts(Resolver *resolver)
{
    if (!resolver->own_mounts.count) {
        Text text;
        Error ignored; /* the gap says all that a user can act on */
        if (fd_read_all(resolver->arena, resolver->observer->mountinfo, "mountinfo",
                        MOST_MOUNTINFO_BYTES, &text, &ignored) == 0)
            resolver->own_mounts = mounts_parse(resolver->arena, text.bytes, "/");
        if (!resolver->own_mounts.count)
            observer_gap(resolver->observer, GAP_UNREADABLE);
    }
    return &resolver->own_mounts;
}

/* A file system that the action mounted has no path in the sandbox but the one through /proc. */
static const char *locate_private(Resolver *resolver, Arena *scratch, const Call *call,
                                  const MountInfo *mount, const char *path, const char *inner)
{
    bool first;
    TableEntry *shown =
        table_insert_number(resolver->arena, &resolver->private_mounts, mount->device, &first);
    if (first) {
        shown->value = arena_printf(resolver->arena, "/proc/%u/root%s", pid_of(resolver, call),
                                    mount->point[1] ? mount->point : "");
        if (string_equal(mount->file_system, "overlay"))
            observer_gap(resolver->observer, GAP_NESTED_OVERLAY);
    }
    if (resolver->tree.live)
        return arena_printf(scratch, "/proc/%u/root%s", pid_of(resolver, call),
                            path[1] ? path : "");
    return path_join(scratch, shown->value, inner + 1);
}

/* Sets `out` to the sandbox's path for a path of the caller's mount namespace. */
static void locate(Resolver *resolver, const Call *call, const char *path, Text *out)
{
    const MountInfoList *mounts = call->viewpoint->mounts;
    SCOPED_ARENA Arena scratch = arena_like(resolver->arena);
    path = *path ? path : "/";
    const MountInfo *mount = mounts ? mounts_covering(mounts, path) : NULL;
    if (mount && mount->root[0] == '/' && !string_equal(mount->file_system, "proc")) {
        const char *inner = path_join(&scratch, mount->root, path_beneath(path, mount->point));
        path = mounts_find(&scratch, own_mounts(resolver), mount->device, inner)
                   ?: locate_private(resolver, &scratch, call, mount, path, inner);
    }
    text_cut(out, 0);
    text_add(out, path);
}

static void find_node(Walk *walk)
{
    Resolver *resolver = walk->resolver;
    locate(resolver, walk->call, walk->path->bytes, &resolver->path);
    walk->node = tree_find(&resolver->tree, resolver->path.bytes);
}

static void go_to(Walk *walk, const char *path)
{
    text_cut(walk->path, 0);
    text_add(walk->path, path[1] ? path : "");
    find_node(walk);
}

static void go_up(Walk *walk)
{
    const char *slash = strrchr(walk->path->bytes, '/');
    if (!slash || string_equal(walk->path->bytes, walk->root))
        return;
    text_cut(walk->path, slash - walk->path->bytes);
    if (walk->node->parent && !walk->call->viewpoint->mounts)
        walk->node = walk->node->parent;
    else
        find_node(walk);
}

static void append(Text *path, const char *name, size_t length)
{
    char *end = text_reserve(path, 1 + length);
    *end = '/';
    memcpy(end + 1, name, length);
    text_cut(path, path->length + 1 + length);
}

static const char *skip_slashes(const char *name)
{
    while (*name == '/')
        name++;
    return name;
}

/* What follows the component `word` at the start of `name`, or NULL. */
static const char *after_component(const char *name, const char *word)
{
    const char *rest = string_after(skip_slashes(name), word);
    return rest && (!*rest || *rest == '/') ? rest : NULL;
}

static const char *after_number(const char *name)
{
    name = skip_slashes(name);
    const char *rest = name + strspn(name, "0123456789");
    return rest > name && (!*rest || *rest == '/') ? rest : NULL;
}

/* Whether a link in /proc leads to what has no name in the sandbox, such as "pipe:[7]". */
static bool names_nothing(const Resolver *resolver, const char *target)
{
    return strings_contain(resolver->observer->output_files, target) ||
           (target[0] != '/' && strchr(target, ':')) || string_ends_with(target, " (deleted)");
}

static const char *program_of(Resolver *resolver, const Call *call, uint32_t pid)
{
    const Trace *trace = resolver->observer->builder.trace;
    const Process *process = trace->processes[call->process];
    while (pid == pid_of(resolver, call) && process->forked)
        process = trace->processes[process->parent];
    return links_of(resolver, pid == pid_of(resolver, call) ? process->pid : pid)->program;
}

/*
 * The links in /proc/PID that lead straight to a file. `name` follows that folder. Returns what
 * follows the link, having gone where it leads; or NULL if there is no such link, or its end is
 * not known.
 */
static const char *follow_proc_link(Walk *walk, uint32_t pid, const char *name, bool follow_last)
{
    Resolver *resolver = walk->resolver;
    const Viewpoint *viewpoint = links_of(resolver, pid)->viewpoint;
    const char *rest, *target = NULL;
    if ((rest = after_component(name, "cwd")))
        target = viewpoint ? viewpoint->directory : NULL;
    else if ((rest = after_component(name, "root")))
        target = viewpoint ? viewpoint->root : NULL;
    else if ((rest = after_component(name, "exe")))
        target = program_of(resolver, walk->call, pid);
    else if ((rest = after_component(name, "fd")))
        rest = after_number(rest);
    if (!rest || (!*rest && !follow_last))
        return NULL;

    SCOPED_ARENA Arena scratch = arena_like(resolver->arena);
    if (resolver->tree.live) {
        const char *link = arena_printf(&scratch, "proc/%u%.*s", pid, (int)(rest - name), name);
        target = file_read_link(&scratch, resolver->tree.view, link);
    }
    if (!target || names_nothing(resolver, target))
        return NULL;
    go_to(walk, target);
    return rest;
}

/* In /proc, "self" means the caller, not whoever looks. Returns the part of `name` that is left. */
static const char *enter_proc(Walk *walk, const char *name, bool follow_last)
{
    uint32_t pid = pid_of(walk->resolver, walk->call);
    const char *rest = after_component(name, "self") ?: after_component(name, "thread-self");
    if (rest && !*rest && !follow_last)
        return name;
    if (!rest && (rest = after_number(name)))
        pid = strtoul(name, NULL, 10);
    if (!rest)
        return name;
    const char *left = follow_proc_link(walk, pid, rest, follow_last);
    if (left)
        return left;
    text_printf(walk->path, "/%u", pid);
    find_node(walk);
    return rest;
}

static void walk_name(Walk *walk, const char *name, bool follow_last);

static void step(Walk *walk, const char *name, size_t length, bool follow)
{
    Tree *tree = &walk->resolver->tree;
    Node *folder = walk->node;
    size_t folder_length = walk->path->length;
    append(walk->path, name, length);
    if (walk->call->viewpoint->mounts)
        find_node(walk);
    else
        walk->node = tree_child(tree, folder, name, length);

    const char *target = walk->node->type == ACCESS__TYPE__LINK && follow ? walk->node->target : "";
    if (*target &&
        !(string_after(walk->path->bytes, "/proc/") && names_nothing(walk->resolver, target))) {
        if (++walk->links > MOST_LINKS) {
            walk->error = ELOOP;
            return;
        }
        text_cut(walk->path, folder_length);
        walk->node = folder;
        walk_name(walk, target, true);
    } else if (walk->node->type == ACCESS__TYPE__UNKNOWN && (tree->live || walk->call->error)) {
        /* Otherwise the call is known to have worked, so something was there at the time. */
        walk->error = tree->error;
    }
}

static void walk_name(Walk *walk, const char *name, bool follow_last)
{
    if (*name == '/' && !walk->error)
        go_to(walk, walk->root);
    while (*(name = skip_slashes(name))) {
        const char *left = name;
        if (!walk->error && string_equal(walk->path->bytes, "/proc") &&
            (left = enter_proc(walk, name, follow_last)) != name) {
            name = left;
            continue;
        }
        size_t length = strchrnul(name, '/') - name;
        const char *rest = skip_slashes(name + length);
        Access__Type type = walk->node->type;
        if (!walk->error && type != ACCESS__TYPE__FOLDER && type != ACCESS__TYPE__UNKNOWN)
            walk->error = ENOTDIR;

        bool dot = length == 1 && name[0] == '.';
        if (walk->error) {
            walk->beyond++;
            if (!dot)
                append(walk->path, name, length);
        } else if (length == 2 && name[0] == '.' && name[1] == '.') {
            go_up(walk);
        } else if (!dot) {
            step(walk, name, length, *rest || follow_last);
        }
        name = rest;
    }
}

static const char *base_of(const Call *call, const Operand *operand)
{
    bool in_root = call_opens(call->syscall->kind) && call->flags & OPEN_IN_ROOT;
    if (operand->name[0] == '/' && !in_root)
        return call->viewpoint->root;
    if (operand->base)
        return operand->base;
    /* A working directory is unknown only if its path was cut, which is a gap already. */
    return call->viewpoint->directory ?: call->viewpoint->root;
}

/* What follows "/dev/fd/3" or the like, if the tracer has said what that descriptor was. */
static const char *after_descriptor(const Operand *operand)
{
    const char *folder = operand->base ? strstr(operand->name, "/fd/") : NULL;
    return folder ? after_number(folder + strlen("/fd")) : NULL;
}

static void spell_request(Resolver *resolver, const Call *call, const Operand *operand, Text *out)
{
    const char *name = operand->name, *base = base_of(call, operand);
    locate(resolver, call, base, out);
    if (out->length == 1 || (base == call->viewpoint->root && call->viewpoint->mounts))
        text_cut(out, 0);
    while (*(name = skip_slashes(name))) {
        size_t length = strchrnul(name, '/') - name;
        if (length > 1 || name[0] != '.')
            append(out, name, length);
        name += length;
    }
    if (!out->length)
        text_add_char(out, '/');
}

static ProcLinks *note_caller(Resolver *resolver, const Call *call)
{
    ProcLinks *links = links_of(resolver, pid_of(resolver, call));
    links->viewpoint = resolver->tree.live ? NULL : call->viewpoint;
    return links;
}

void resolver_resolve(Resolver *resolver, const Call *call, const Operand *operand, bool follow,
                      Target *out)
{
    const char *name = operand->name, *base = base_of(call, operand);
    CallKind kind = call->syscall->kind;
    bool slash = string_ends_with(name, "/") && !call_changes_names(kind);
    Walk walk = {
        .resolver = resolver,
        .call = call,
        .root = call_opens(kind) && call->flags & OPEN_IN_ROOT ? base : call->viewpoint->root,
        .path = &out->requested, /* it is free until the walk has ended */
    };
    note_caller(resolver, call);
    const char *rest =
        name[0] == '/' && base == call->viewpoint->root ? after_descriptor(operand) : NULL;
    if (rest && (*rest || follow)) {
        base = operand->base;
        name = rest;
    }
    go_to(&walk, base);
    walk_name(&walk, skip_slashes(name), follow || slash);
    if (!walk.error && slash && walk.node->type == ACCESS__TYPE__FILE)
        walk.error = ENOTDIR;

    out->node = walk.error ? &resolver->tree.nothing : walk.node;
    out->followed = follow || slash;
    out->error = walk.error;
    out->only_absent = walk.error == ENOENT && !walk.beyond;
    locate(resolver, call, walk.path->bytes, &out->resolved);
    spell_request(resolver, call, operand, &out->requested);
}

/* Takes the kernel's word for where the first operand led. */
static void accept_reached(Resolver *resolver, const Call *call, Target *out)
{
    ProcLinks *links = note_caller(resolver, call);
    if (call->syscall->kind == CALL_EXEC && call->operands[0].name != call->reached)
        links->program = call->reached; /* a loader has no other name */
    *out = (Target){out->requested, out->resolved, &resolver->tree.nothing,
                    .followed = call_follows(call, 0)};
    locate(resolver, call, call->reached, &out->resolved);
    spell_request(resolver, call, &call->operands[0], &out->requested);
}

void resolver_resolve_call(Resolver *resolver, const Call *call)
{
    for (size_t i = 0; i < 2; i++) {
        if (i == 0 && call->reached)
            accept_reached(resolver, call, &resolver->targets[i]);
        else if (call->operands[i].name)
            resolver_resolve(resolver, call, &call->operands[i], call_follows(call, i),
                             &resolver->targets[i]);
    }
    if (resolver->tree.troubled)
        observer_gap(resolver->observer, GAP_UNREADABLE);
    resolver->tree.troubled = false;
}

void resolver_rewind(Resolver *resolver)
{
    const ObserverOptions *options = &resolver->observer->options;
    tree_rewind(&resolver->tree, options->staged_link, options->context);
    resolver->processes = (Table){0};
}
