#include "bpf/ebpf/journal.h"

#include <sys/syscall.h>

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

static void **slot(Journal *journal, Table *table, uint32_t key)
{
    return &table_insert_number(&journal->arena, table, key, NULL)->value;
}

static const char *name_in(Journal *journal, EventField field)
{
    size_t length = journal->event->lengths[field];
    return length ? arena_bytes(&journal->arena, journal->fields[field], length - 1) : "";
}

/* The kernel sends a path leaf first; reverse it. NULL if the kernel had no path. */
static const char *path_in(Journal *journal, EventField field)
{
    size_t length = journal->event->lengths[field];
    if (length <= 1)
        return length ? "/" : NULL;
    char *path = ARENA_ARRAY(&journal->arena, char, length);
    const char *component = journal->fields[field];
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
        Running *process = *known = ARENA_NEW(&journal->arena, Running);
        process->process = builder_fork(&journal->observer->builder, 0, pid);
    }
    return *known;
}

static void note_fork(Journal *journal, const Event *event)
{
    Running *child = ARENA_NEW(&journal->arena, Running);
    *child = *running(journal, event->pid);
    child->process = builder_fork(&journal->observer->builder, child->process, event->number);
    *slot(journal, &journal->processes, event->number) = child;
}

static void note_mount(Journal *journal, const Event *event)
{
    void **known = slot(journal, &journal->mounts, event->number);
    MountInfoList *mounts = *known = *known ?: ARENA_NEW(&journal->arena, MountInfoList);
    MountInfo mount = {
        .id = event->mount.id,
        .parent = event->mount.parent,
        .device = event->mount.device,
        .point = path_in(journal, FIELD_MOUNT_POINT),
        .root = path_in(journal, FIELD_MOUNT_ROOT),
        .file_system = name_in(journal, FIELD_FILE_SYSTEM),
    };
    if (mount.point && mount.root)
        LIST_ADD(&journal->arena, mounts, mount);
}

/* The kernel announces a viewpoint anew after each change to a name, so equal ones are shared. */
static void note_viewpoint(Journal *journal, const Event *event)
{
    const MountInfoList *mounts = *slot(journal, &journal->mounts, event->number);
    size_t size = event->lengths[FIELD_ROOT] + event->lengths[FIELD_DIRECTORY];
    TableEntry *same = table_insert_bytes(&journal->arena, &journal->places,
                                          journal->fields[FIELD_ROOT], size, NULL);
    Viewpoint *viewpoint = same->value;
    if (!viewpoint || viewpoint->mounts != mounts) {
        viewpoint = same->value = ARENA_NEW(&journal->arena, Viewpoint);
        viewpoint->root = path_in(journal, FIELD_ROOT);
        viewpoint->directory = path_in(journal, FIELD_DIRECTORY);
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
        observer_gap(journal->observer, GAP_CUT_PATH);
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
static const char *unless_output_file(const Journal *journal, const char *path)
{
    return path && strings_contain(journal->observer->output_files, path) ? NULL : path;
}

/* False if the call named nothing. */
static bool take_operands(Journal *journal, Call *call)
{
    if (call_takes_address(call->syscall->kind))
        return call_take_address(&journal->arena, call, journal->fields[FIELD_NAME],
                                 journal->event->lengths[FIELD_NAME]);
    for (size_t i = 0; i < (call->syscall->operands[1].name ? 2 : 1); i++)
        call->operands[i] =
            (Operand){name_in(journal, FIELD_NAME + i), path_in(journal, FIELD_BASE + i)};
    call->operands[0].base = unless_output_file(journal, call->operands[0].base);
    call->reached = unless_output_file(journal, path_in(journal, FIELD_REACHED));
    call_settle_operands(call);
    return call->operands[0].name[0] || (call->operands[0].base && call->error != ENOENT);
}

static void note_call(Journal *journal, const Event *event)
{
    const Viewpoint *before;
    Call call = begin_call(journal, event, &before);
    CallKind kind = call.syscall->kind;
    if (kind < CALL_OPEN || !take_operands(journal, &call))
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
    if (event->number)
        *slot(journal, &journal->awaited, event->number) = noted;
}

static void note_result(Journal *journal, const Event *event)
{
    Call *call = *slot(journal, &journal->awaited, event->number);
    if (call) {
        call->error = error_in(event);
        call->flags |= event->flags & OPEN_CREATED;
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

static void note_exec(Journal *journal, const Event *event)
{
    const Viewpoint *before;
    Call call = begin_call(journal, event, &before);
    if (call.syscall->kind != CALL_EXEC) /* it became a 32-bit program, with other numbers */
        call.syscall = &syscalls[SYS_execve];
    Operand program = {name_in(journal, FIELD_NAME), path_in(journal, FIELD_BASE)};
    const char *interpreter = name_in(journal, FIELD_INTERPRETER);
    const char *arguments = journal->fields[FIELD_ARGUMENTS];
    size_t length = event->lengths[FIELD_ARGUMENTS];
    size_t skipped = *interpreter ? offset_of_script(arguments, length, program.name) : 0;
    call.process = running(journal, event->pid)->process =
        builder_exec(&journal->observer->builder, call.process, program.name, arguments + skipped,
                     length - skipped);

    call.operands[0] = program;
    if (*interpreter) {
        call.text = interpreter;
        append(journal, &call);
        call.operands[0] = (Operand){.name = interpreter};
        call.text = NULL;
    }
    call.type = ACCESS__TYPE__FILE;
    call.reached = path_in(journal, FIELD_REACHED);
    append(journal, &call);
    call.operands[0] = (Operand){.name = call.reached = path_in(journal, FIELD_LOADER)};
    if (call.reached)
        append(journal, &call);
}

static void (*const notes[])(Journal *, const Event *) = {
    [EVENT_CALL] = note_call, [EVENT_RESULT] = note_result,       [EVENT_FORK] = note_fork,
    [EVENT_EXEC] = note_exec, [EVENT_VIEWPOINT] = note_viewpoint, [EVENT_MOUNT] = note_mount,
};

void journal_note(Journal *journal, const char *bytes, size_t size)
{
    const Event *event = journal->event = (const void *)bytes;
    size_t at = sizeof(Event);
    for (size_t i = 0; i < FIELD_COUNT && at <= size; at += event->lengths[i++])
        journal->fields[i] = bytes + at;
    if (journal->arena.size > MOST_BYTES)
        observer_gap(journal->observer, GAP_TOO_MANY);
    else if (at != size || event->kind >= COUNT_OF(notes) || event->row >= SYSCALL_ROWS)
        observer_gap(journal->observer, GAP_UNDECODED);
    else
        notes[event->kind](journal, event);
}

/* The kernel names neither the middle of a chain of scripts nor an interpreter that is missing. */
static void add_exec(Resolver *resolver, const Call *call)
{
    SCOPED_ARENA Arena scratch = arena_like(resolver->arena);
    Interpreters interpreters = {0};
    if (call->text || call->error == ENOENT)
        interpreters_follow(&scratch, resolver, call, call->text, &interpreters);
    accesses_add_exec(resolver, call, &interpreters);
}

void journal_resolve(Journal *journal)
{
    Resolver resolver;
    resolver_start(&resolver, &journal->arena, journal->observer, false);
    for (const JournalEntry *entry = journal->first; entry; entry = entry->next) {
        if (call_makes_or_removes(&entry->call)) {
            resolver_resolve_call(&resolver, &entry->call);
            accesses_apply_changes(&resolver, &entry->call);
        }
    }
    resolver_rewind(&resolver);
    for (const JournalEntry *entry = journal->first; entry; entry = entry->next) {
        const Call *call = &entry->call;
        if (call->awaited)
            observer_gap(journal->observer, GAP_UNKNOWN_RESULT);
        resolver_resolve_call(&resolver, call);
        if (call->syscall->kind == CALL_EXEC)
            add_exec(&resolver, call);
        else
            accesses_add(&resolver, call);
        accesses_apply_changes(&resolver, call);
    }
}
