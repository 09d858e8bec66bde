#include "bpf/ebpf/journal.h"

#include <sys/syscall.h>

#include "bpf/kernel/event.h"
#include "bpf/trace/accesses.h"

enum {
    MOST_BYTES = 256 << 20,
    /* ERESTARTSYS and its kin, which a process sees as EINTR or not at all. */
    FIRST_RESTART_ERROR = 512,
};

typedef struct JournalEntry {
    Call call;
    struct JournalEntry *next;
} JournalEntry;

typedef struct {
    uint32_t process;
    const Viewpoint *viewpoint; /* at its last call */
} Running;

typedef struct {
    const Event *event;
    const char *fields[FIELD_COUNT];
} JournalMessage;

void journal_start(Journal *journal, Watch *watch)
{
    *journal = (Journal){.watch = watch, .arena = arena_like(watch->arena), .end = &journal->first};
}

void journal_release(Journal *journal)
{
    arena_release(&journal->arena);
    journal_start(journal, journal->watch);
}

static void **slot(Journal *journal, Table *table, uint32_t key)
{
    return &table_insert_number(&journal->arena, table, key, NULL)->value;
}

static const char *name_in(Journal *journal, const JournalMessage *message, EventField field)
{
    size_t length = message->event->lengths[field];
    return length ? arena_bytes(&journal->arena, message->fields[field], length - 1) : "";
}

/* The kernel sends a path leaf first; reverse it. NULL if the kernel had no path. */
static const char *path_in(Journal *journal, const JournalMessage *message, EventField field)
{
    size_t length = message->event->lengths[field];
    if (length <= 1)
        return length ? "/" : NULL;
    char *path = ARENA_ARRAY(&journal->arena, char, length);
    const char *component = message->fields[field];
    for (size_t left = length - 1; left;) {
        size_t size = 0;
        while (size < left - 1 && component[size])
            size++;
        left -= size + 1;
        path[left] = '/';
        for (size_t i = 0; i < size; i++) /* names are too short for memcpy to pay */
            path[left + 1 + i] = component[i];
        component += size + 1;
    }
    return path;
}

static Running *running(Journal *journal, uint32_t pid)
{
    void **known = slot(journal, &journal->processes, pid);
    if (!*known) {
        /* After the command, only a process whose fork was lost comes unannounced. */
        Builder *builder = &journal->watch->builder;
        Running *process = *known = ARENA_NEW(&journal->arena, Running);
        process->process = builder->trace->n_processes ? builder_fork(builder, 0, pid)
                                                       : builder_command(builder, pid);
    }
    return *known;
}

static void note_fork(Journal *journal, const JournalMessage *message)
{
    const Event *event = message->event;
    Running *child = ARENA_NEW(&journal->arena, Running);
    *child = *running(journal, event->pid);
    child->process = builder_fork(&journal->watch->builder, child->process, event->number);
    *slot(journal, &journal->processes, event->number) = child;
}

static void note_mount(Journal *journal, const JournalMessage *message)
{
    const Event *event = message->event;
    void **known = slot(journal, &journal->mounts, event->number);
    MountInfoList *mounts = *known = *known ?: ARENA_NEW(&journal->arena, MountInfoList);
    MountInfo mount = {
        .id = event->mount.id,
        .parent = event->mount.parent,
        .device = event->mount.device,
        .point = path_in(journal, message, FIELD_MOUNT_POINT),
        .root = path_in(journal, message, FIELD_MOUNT_ROOT),
        .file_system = name_in(journal, message, FIELD_FILE_SYSTEM),
    };
    if (mount.point && mount.root)
        LIST_ADD(&journal->arena, mounts, mount);
}

/* The kernel announces a viewpoint anew after each change to a name, so equal ones are shared. */
static void note_viewpoint(Journal *journal, const JournalMessage *message)
{
    const Event *event = message->event;
    const MountInfoList *mounts = *slot(journal, &journal->mounts, event->number);
    size_t size = event->lengths[FIELD_ROOT] + event->lengths[FIELD_DIRECTORY];
    TableEntry *same = table_insert_bytes(&journal->arena, &journal->places,
                                          message->fields[FIELD_ROOT], size, NULL);
    Viewpoint *viewpoint = same->value;
    if (!viewpoint || viewpoint->mounts != mounts) {
        viewpoint = same->value = ARENA_NEW(&journal->arena, Viewpoint);
        viewpoint->root = path_in(journal, message, FIELD_ROOT);
        viewpoint->directory = path_in(journal, message, FIELD_DIRECTORY);
        viewpoint->mounts = mounts;
    }
    *slot(journal, &journal->viewpoints, event->viewpoint) = viewpoint;
}

static int error_in(const Event *event)
{
    return event->error < FIRST_RESTART_ERROR ? (int)event->error : EINTR;
}

static bool lacks_start(const Call *call, const Operand *operand)
{
    return operand->name && operand->name[0] != '/' && !operand->base &&
           !call->viewpoint->directory;
}

/* NULL if it cannot be resolved, because a path on the way was cut. */
static Call *append(Journal *journal, const Call *call)
{
    if (!call->viewpoint || !call->viewpoint->root || lacks_start(call, &call->operands[0]) ||
        lacks_start(call, &call->operands[1])) {
        builder_gap(&journal->watch->builder, GAP_CUT_PATH, 1);
        return NULL;
    }
    JournalEntry *entry = *journal->end = ARENA_NEW(&journal->arena, JournalEntry);
    journal->end = &entry->next;
    entry->call = *call;
    return &entry->call;
}

/* `before` is where the process stood at its previous call, if it made one. */
static Call begin_call(Journal *journal, const Event *event, const Viewpoint **before)
{
    Running *caller = running(journal, event->pid);
    *before = caller->viewpoint;
    caller->viewpoint = *slot(journal, &journal->viewpoints, event->viewpoint);
    return (Call){
        .syscall = &syscalls[event->row],
        .viewpoint = caller->viewpoint,
        .process = caller->process,
        .flags = event->flags,
        .error = error_in(event),
        .port = event->port,
        .type = type_of_mode(event->mode),
        .awaited = event->number && !event->quiet,
    };
}

/* Leaves /dev/stdout to be resolved as far as /proc/PID/fd/1, as it is when that is a pipe. */
static void forget_output_files(const Journal *journal, Call *call)
{
    const Strings *files = &journal->watch->view.output_files;
    const char **paths[] = {&call->reached, &call->operands[0].base};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (*paths[i] && strings_contain(files->items, files->count, *paths[i]))
            *paths[i] = NULL;
}

/* False if the call named nothing. */
static bool take_operands(Journal *journal, const JournalMessage *message, Call *call)
{
    if (call_takes_address(call->syscall->kind))
        return call_take_address(&journal->arena, call, message->fields[FIELD_NAME],
                                 message->event->lengths[FIELD_NAME]);
    for (size_t i = 0; i < (call->syscall->operands[1].name ? 2 : 1); i++)
        call->operands[i] = (Operand){name_in(journal, message, FIELD_NAME + i),
                                      path_in(journal, message, FIELD_BASE + i)};
    call->reached = path_in(journal, message, FIELD_REACHED);
    forget_output_files(journal, call);
    call_settle_operands(call);
    return call->operands[0].name[0] || (call->operands[0].base && call->error != ENOENT);
}

static void note_call(Journal *journal, const JournalMessage *message)
{
    const Viewpoint *before;
    Call call = begin_call(journal, message->event, &before);
    CallKind kind = call.syscall->kind;
    if (kind < CALL_OPEN || !take_operands(journal, message, &call))
        return;
    /* Such a call is seen after it has moved the process, but its names start where that was. */
    if ((kind == CALL_CHDIR || kind == CALL_MOUNT) && !call.error && before && call.viewpoint) {
        if (kind == CALL_CHDIR && before->mounts == call.viewpoint->mounts) {
            call.reached = call.viewpoint->directory;
            call.type = ACCESS__TYPE__FOLDER;
        }
        call.viewpoint = before;
    }
    Call *noted = append(journal, &call);
    if (message->event->number)
        *slot(journal, &journal->awaited, message->event->number) = noted;
}

static void note_result(Journal *journal, const JournalMessage *message)
{
    Call *call = *slot(journal, &journal->awaited, message->event->number);
    if (call) {
        call->error = error_in(message->event);
        call->flags |= message->event->flags & OPEN_CREATED;
        call->awaited = false;
    }
}

/* The kernel has put a script's interpreters before its name. */
static size_t offset_of_script(const char *arguments, size_t length, const char *script)
{
    for (size_t at = 0; at < length; at += strnlen(arguments + at, length - at) + 1)
        if (strncmp(arguments + at, script, length - at) == 0)
            return at;
    return 0;
}

static void note_exec(Journal *journal, const JournalMessage *message)
{
    const Event *event = message->event;
    const Viewpoint *before;
    Call call = begin_call(journal, event, &before);
    if (call.syscall->kind != CALL_EXEC) /* it became a 32-bit program, with other numbers */
        call.syscall = &syscalls[SYS_execve];
    Operand program = {name_in(journal, message, FIELD_NAME),
                       path_in(journal, message, FIELD_BASE)};
    const char *interpreter = name_in(journal, message, FIELD_INTERPRETER);
    const char *arguments = message->fields[FIELD_ARGUMENTS];
    size_t length = event->lengths[FIELD_ARGUMENTS];
    size_t skipped = *interpreter ? offset_of_script(arguments, length, program.name) : 0;
    call.process = running(journal, event->pid)->process =
        builder_exec(&journal->watch->builder, call.process, program.name, arguments + skipped,
                     length - skipped);

    call.operands[0] = program;
    if (*interpreter) {
        call.text = interpreter;
        append(journal, &call);
        call.operands[0] = (Operand){.name = interpreter};
        call.text = NULL;
    }
    call.type = ACCESS__TYPE__FILE;
    call.reached = path_in(journal, message, FIELD_REACHED);
    append(journal, &call);
    call.operands[0] = (Operand){.name = call.reached = path_in(journal, message, FIELD_LOADER)};
    if (call.reached)
        append(journal, &call);
}

static void (*const notes[])(Journal *, const JournalMessage *) = {
    [EVENT_CALL] = note_call, [EVENT_RESULT] = note_result,       [EVENT_FORK] = note_fork,
    [EVENT_EXEC] = note_exec, [EVENT_VIEWPOINT] = note_viewpoint, [EVENT_MOUNT] = note_mount,
};

static bool split(const void *bytes, size_t size, JournalMessage *out)
{
    const Event *event = out->event = bytes;
    size_t at = sizeof(Event);
    for (size_t i = 0; i < FIELD_COUNT && at <= size; at += event->lengths[i++])
        out->fields[i] = (const char *)bytes + at;
    return at == size && event->kind < COUNT_OF(notes) && event->row < SYSCALL_ROWS;
}

void journal_note(void *context, const void *event, size_t size)
{
    Journal *journal = context;
    JournalMessage message;
    if (journal->arena.size > MOST_BYTES)
        builder_gap(&journal->watch->builder, GAP_TOO_MANY, 1);
    else if (!split(event, size, &message))
        builder_gap(&journal->watch->builder, GAP_UNDECODED, 1);
    else
        notes[message.event->kind](journal, &message);
}

/* The kernel names neither the middle of a chain of scripts nor an interpreter that is missing. */
static void add_exec(Resolver *resolver, const Call *call, const Target *program)
{
    SCOPED_ARENA Arena scratch = arena_like(resolver->arena);
    Interpreters interpreters = {0};
    if (call->text || call->error == ENOENT)
        interpreters_follow(&scratch, resolver, call, program, call->text, &interpreters);
    accesses_add_exec(resolver->builder, call, program, &interpreters);
}

void journal_resolve(Journal *journal)
{
    Watch *watch = journal->watch;
    Resolver resolver;
    Target targets[] = {target_new(&journal->arena), target_new(&journal->arena)};
    resolver_start(&resolver, &journal->arena, &watch->builder, &watch->view, false);
    for (const JournalEntry *entry = journal->first; entry; entry = entry->next) {
        if (call_makes_or_removes(&entry->call)) {
            resolver_resolve_call(&resolver, &entry->call, targets);
            accesses_apply_changes(&resolver, &entry->call, targets);
        }
    }
    resolver_rewind(&resolver, watch->options.staged_link, watch->options.context);
    for (const JournalEntry *entry = journal->first; entry; entry = entry->next) {
        const Call *call = &entry->call;
        builder_gap(&watch->builder, GAP_UNKNOWN_RESULT, call->awaited);
        resolver_resolve_call(&resolver, call, targets);
        if (call->syscall->kind == CALL_EXEC)
            add_exec(&resolver, call, &targets[0]);
        else
            accesses_add(&watch->builder, call, targets);
        accesses_apply_changes(&resolver, call, targets);
    }
}
