#include "bpf/seccomp/tracees.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The exit is traced because a thread group's leader is not reported until all of it has ended. */
#define OPTIONS                                                                                    \
    (PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |         \
     PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD)

/* With this flag, wait passes over Spinney's ordinary children. Tracees always count. */
#define ONLY_TRACEES __WCLONE

enum {
    CALL_STOP = SIGTRAP | 0x80,
    MOST_AT_ONCE = 64,

    /* These are the same on i386 and on 32-bit Arm. */
    FOREIGN_PTRACE = 26,
    FOREIGN_SIGNAL = 48,
    FOREIGN_SIGACTION = 67,
    FOREIGN_RT_SIGACTION = 174,
};

/* The kernel's struct sigaction begins so. */
typedef struct {
    uint64_t handler, flags;
} HandlerRequest;

static Tracee *find(const Tracees *tracees, pid_t id)
{
    Tracee *tracee = tracees->attached;
    while (tracee && tracee->id != id)
        tracee = tracee->next;
    return tracee;
}

static Tracee *add(Tracees *tracees, pid_t id, bool guarded)
{
    Tracee *tracee = tracees->unused ?: ARENA_NEW(tracees->arena, Tracee);
    tracees->unused = tracee->next;
    *tracee = (Tracee){.next = tracees->attached, .id = id, .guarded = guarded};
    tracees->attached = tracee;
    return tracee;
}

static void forget(Tracees *tracees, pid_t id)
{
    Tracee **link = &tracees->attached;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    Tracee *tracee = *link;
    if (!tracee)
        return;
    *link = tracee->next;
    tracee->next = tracees->unused;
    tracees->unused = tracee;
    if (tracee->wanted)
        filter_answer(*tracees->listener, tracee->wanted_by, ANSWER_CONTINUE);
}

/* The kernel attaches a new child before it reports the fork, so the list may be behind. */
static bool is_attached(pid_t id)
{
    siginfo_t ignored;
    return waitid(P_PID, id, &ignored, WEXITED | WNOHANG | WNOWAIT | ONLY_TRACEES) == 0;
}

/* A ptrace call that has been let go may not have run yet. Attaching now would make it fail. */
static bool is_promised(const Tracees *tracees, pid_t id)
{
    if (!tracees->debugger || kill(tracees->debugger, 0) < 0)
        return false;
    SCOPED_ARENA Arena scratch = arena_like(tracees->arena);
    size_t level = proc_pid_level(&scratch, tracees->debugger);
    return proc_status_number(&scratch, proc_read(&scratch, id, "status"), "NSpid", level) ==
           tracees->debugged;
}

/* NULL if somebody else traces it or is about to, or it has ended. */
static Tracee *attach(Tracees *tracees, pid_t id)
{
    Tracee *tracee = find(tracees, id);
    if (tracee)
        return tracee;
    if (!is_promised(tracees, id) && ptrace(PTRACE_SEIZE, id, NULL, OPTIONS) == 0)
        return add(tracees, id, false);
    return is_attached(id) ? add(tracees, id, true) : NULL;
}

static void expose(Tracees *tracees, pid_t id)
{
    if (!pids_have(tracees->exposed, id))
        LIST_ADD(tracees->arena, &tracees->exposed, id);
}

bool tracees_were_exposed(Tracees *tracees)
{
    Pids *exposed = &tracees->exposed;
    bool any = exposed->count > 0;
    while (exposed->count && kill(exposed->items[exposed->count - 1], 0) < 0)
        exposed->count--;
    return any;
}

/* Returns whether any thread was new. */
static bool guard_listed_threads(Tracees *tracees, pid_t member)
{
    SCOPED_ARENA Arena scratch = arena_like(tracees->arena);
    bool any_new = false;
    FOR_EACH (pid_t id, proc_threads(&scratch, member)) {
        Tracee *tracee = attach(tracees, id);
        if (!tracee) {
            expose(tracees, id);
        } else if (!tracee->guarded && !tracee->wanted) {
            tracee->guarded = true;
            any_new |= id != member;
        }
    }
    return any_new;
}

/* A fault comes from the thread's own instructions, and so never while it is in a call. */
static bool is_fault(uint64_t signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
           signal == SIGTRAP || signal == SIGSYS || signal == SIGABRT;
}

static bool installs_interrupting_handler(pid_t thread, const RawCall *call)
{
    if (call->foreign)
        return call->number == FOREIGN_SIGNAL || call->number == FOREIGN_SIGACTION ||
               call->number == FOREIGN_RT_SIGACTION;
    if (call->number != SYS_rt_sigaction || is_fault(call->arguments[0]))
        return false;
    HandlerRequest request;
    if (proc_read_memory(thread, call->arguments[1], &request, sizeof(request)) < 0)
        return errno != EFAULT;
    return request.handler > (uintptr_t)SIG_IGN && !(request.flags & SA_RESTART);
}

/* The attached thread that `caller` knows by `number`, in its own PID namespace. */
static Tracee *find_for(const Tracees *tracees, pid_t caller, pid_t number)
{
    SCOPED_ARENA Arena scratch = arena_like(tracees->arena);
    size_t level = proc_pid_level(&scratch, caller);
    ino_t namespace = proc_namespace(&scratch, caller, "pid");
    Tracee *beneath = NULL;
    for (Tracee *tracee = tracees->attached; tracee; tracee = tracee->next) {
        Strings numbers =
            proc_status_words(&scratch, proc_read(&scratch, tracee->id, "status"), "NSpid");
        if (level >= numbers.count || strtol(numbers.items[level], NULL, 10) != number)
            continue;
        if (level + 1 < numbers.count)
            beneath = tracee;
        else if (proc_namespace(&scratch, tracee->id, "pid") == namespace)
            return tracee;
    }
    return beneath;
}

/* Only a stopped thread can be detached. */
static bool begin_release(Tracees *tracees, Tracee *tracee)
{
    if (!tracee || tracee->wanted || ptrace(PTRACE_INTERRUPT, tracee->id, NULL, NULL) < 0)
        return false;
    tracee->guarded = false;
    expose(tracees, tracee->id);
    return true;
}

static Answer make_way(Tracees *tracees, pid_t caller, const RawCall *call, uint64_t notification)
{
    uint64_t request = call->arguments[0];
    if (request == PTRACE_TRACEME)
        return begin_release(tracees, find(tracees, caller)) ? ANSWER_REPEAT : ANSWER_CONTINUE;
    if (request != PTRACE_ATTACH && request != PTRACE_SEIZE)
        return ANSWER_CONTINUE;
    tracees->debugger = caller;
    tracees->debugged = (pid_t)call->arguments[1];
    Tracee *target = find_for(tracees, caller, tracees->debugged);
    /* Neither the caller nor a parent that waits for it in vfork can stop while it is held. */
    if (!target || target->id == caller || target->vfork_child == caller ||
        !begin_release(tracees, target))
        return ANSWER_CONTINUE;
    target->wanted = true;
    target->wanted_by = notification;
    return ANSWER_LATER;
}

Answer tracees_note_call(Tracees *tracees, pid_t thread, const RawCall *call, uint64_t notification)
{
    Tracee *tracee = find(tracees, thread);
    if (tracee)
        signals_raise_postponed(tracee);
    if (thread == tracees->debugger)
        tracees->debugger = 0;
    if (call->number == (call->foreign ? FOREIGN_PTRACE : SYS_ptrace))
        return make_way(tracees, thread, call, notification);
    if ((tracee && tracee->guarded) || !installs_interrupting_handler(thread, call))
        return ANSWER_CONTINUE;
    /* A handler serves every thread, and those that are not attached yet may be starting others. */
    while (guard_listed_threads(tracees, thread)) {
    }
    return ANSWER_CONTINUE;
}

/* The thread is in a wait that only SIGKILL ends, so it stops after the call and not before. */
bool tracees_await_result(Tracees *tracees, pid_t thread, const RawCall *call)
{
    Tracee *tracee = attach(tracees, thread);
    if (!tracee || ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) < 0)
        return false;
    tracee->awaited = true;
    tracee->awaited_call = *call;
    return true;
}

static void report_result(Tracees *tracees, Tracee *tracee)
{
    Registers registers;
    tracee->awaited = false;
    if (registers_read(tracee->id, &registers) == 0 && registers.result > -ERESTARTSYS)
        examiner_add_returned(tracees->examiner, tracee->id, &tracee->awaited_call,
                              registers.result);
}

static pid_t event_subject(const Tracee *tracee)
{
    unsigned long id = 0;
    ptrace(PTRACE_GETEVENTMSG, tracee->id, NULL, &id); /* this fails only if it was killed */
    return (pid_t)id;
}

/* The child may have been heard from first, and may even have been let go since. */
static void note_child(Tracees *tracees, Tracee *parent, int event)
{
    pid_t child = event_subject(parent);
    parent->vfork_child = event == PTRACE_EVENT_VFORK ? child : 0;
    if (child && !find(tracees, child) && is_attached(child))
        add(tracees, child, true);
}

/* Each request fails only if the thread has been killed, which is then reported in its turn. */
static void resume(Tracees *tracees, Tracee *tracee, bool group_stop, long signal)
{
    pid_t id = tracee->id;
    if (tracee->write_stage != WRITE_IDLE) {
        ptrace(PTRACE_SYSCALL, id, NULL, signal);
    } else if (tracee->guarded) {
        ptrace(group_stop ? PTRACE_LISTEN : PTRACE_CONT, id, NULL, signal);
    } else {
        signals_raise_postponed(tracee);
        if (ptrace(PTRACE_DETACH, id, NULL, signal) == 0)
            forget(tracees, id);
    }
}

static void attend_stop(Tracees *tracees, pid_t id, int status)
{
    Tracee *tracee = find(tracees, id) ?: add(tracees, id, true);
    int event = status >> 16;
    int signal = WSTOPSIG(status);
    int delivered = 0;
    signals_follow_write(tracee, signal == CALL_STOP);
    if (tracee->awaited && event != PTRACE_EVENT_EXIT)
        report_result(tracees, tracee);

    if (event == PTRACE_EVENT_EXEC && event_subject(tracee) != id)
        forget(tracees, event_subject(tracee)); /* it has taken over its leader's number */
    if (event == PTRACE_EVENT_EXEC || event == PTRACE_EVENT_EXIT)
        tracee->guarded = false;
    else if (event && event != PTRACE_EVENT_STOP)
        note_child(tracees, tracee, event);
    else if (!event && signal != CALL_STOP)
        delivered = signals_decide(tracees, tracee, signal);
    resume(tracees, tracee, event == PTRACE_EVENT_STOP && signal != SIGTRAP, delivered);
}

/*
 * All are collected before any is resumed, or a thread that stops again at once could keep the
 * supervisor here for good. Its next stop brings another SIGCHLD.
 */
void tracees_attend(Tracees *tracees)
{
    pid_t ids[MOST_AT_ONCE];
    int statuses[MOST_AT_ONCE];
    size_t count = 0;
    while (count < MOST_AT_ONCE &&
           (ids[count] = waitpid(-1, &statuses[count], WNOHANG | ONLY_TRACEES)) > 0)
        count++;
    if (count == MOST_AT_ONCE)
        raise(SIGCHLD); /* it is blocked, and brings us back for the rest */
    for (size_t i = 0; i < count; i++) {
        if (WIFSTOPPED(statuses[i]))
            attend_stop(tracees, ids[i], statuses[i]);
        else
            forget(tracees, ids[i]);
    }
}

void tracees_close(Tracees *tracees)
{
    if (!tracees->attached)
        return;
    for (const Tracee *tracee = tracees->attached; tracee; tracee = tracee->next)
        kill(tracee->id, SIGKILL);
    int status;
    for (pid_t id; (id = TEMP_FAILURE_RETRY(waitpid(-1, &status, ONLY_TRACEES))) > 0;) {
        if (WIFSTOPPED(status)) {
            kill(id, SIGKILL);
            ptrace(PTRACE_DETACH, id, NULL, NULL);
        }
    }
    tracees->attached = NULL;
}
