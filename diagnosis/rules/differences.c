/*
 * Failures that come from one of the ways in which Spinney differs from linux-sandbox, as
 * docs/differences.md lists them. Each must have left a sign in the trace.
 */
#include "diagnosis/rules/rule.h"

#define USE_EBPF "trace with eBPF (`spinney doctor` says what that needs), or pass --tracer none"
#define NO_SANDBOX "tag the target no-sandbox"

static bool hit_locked_mount(const Evidence *evidence, const Access *access)
{
    bool refused = (access->error == EINVAL && string_equal(access->call, "umount2")) ||
                   (access->error == EPERM && string_equal(access->call, "mount"));
    return refused && evidence->record->confinement->keep_capabilities &&
           table_find(&evidence->layout->mounts.mounts, access_path(access));
}

static bool hit_kernel_setting(const Evidence *evidence, const Access *access)
{
    (void)evidence;
    return access->error == EROFS && path_beneath(access_path(access), "/proc/sys");
}

static bool hit_forest_cache(const Evidence *evidence, const Access *access)
{
    (void)evidence;
    bool refused = access->error == EACCES || access->error == EBUSY;
    return refused && string_after(access_path(access), "/dev/shm/spinney-");
}

static bool has_roots_capabilities(const Record *record)
{
    Confinement__Identity identity = record->confinement->identity;
    bool is_root = identity == CONFINEMENT__IDENTITY__ROOT ||
                   (identity == CONFINEMENT__IDENTITY__CALLER && record->survey->caller_is_root);
    return is_root && record->confinement->keep_capabilities;
}

static bool ran_capable_program(const Evidence *evidence, const Access *access)
{
    const Survey *survey = evidence->record->survey;
    return access->operation == ACCESS__OPERATION__EXEC &&
           !has_roots_capabilities(evidence->record) &&
           FIELD_HAS(survey, capable_programs, access_path(access));
}

/* ps and its like go through all processes, and pass over what they cannot read. */
static bool lists_processes(const Evidence *evidence, const Access *access)
{
    FOR_EACH (const Step *step, evidence_at(evidence, "/proc"))
        if (step->access->process == access->process && access_listed(step->access))
            return true;
    return false;
}

/* linux-sandbox's own process 1 is open only to a command with all of its capabilities. */
static bool was_refused_by_init(const Evidence *evidence, const Access *access)
{
    const Confinement *confinement = evidence->record->confinement;
    if (access->error != EACCES || !path_beneath(access->requested, "/proc/1") ||
        confinement->backend != CONFINEMENT__BACKEND__NAMESPACES || confinement->share_processes ||
        !has_roots_capabilities(evidence->record))
        return false;
    return evidence_output_says(evidence, "/proc/1/") || !lists_processes(evidence, access);
}

static bool walked_one_device(const Evidence *evidence, const Access *access)
{
    return access_listed(access) && presentation_is_overlay(evidence->record->presentation) &&
           layout_target(evidence->layout, access) &&
           rule_has_argument(evidence, access,
                             STRINGS_OF(evidence_tool(evidence, access), stays_on_device_with));
}

/* Many programs try io_uring and do without, so that takes the command's own complaint. */
static const char *refused_call(const Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    FOR_EACH_OF (const RefusedCall *call, trace, refused_calls)
        if (string_equal(call->call, "seccomp"))
            return "seccomp";
    bool complains = evidence_output_says(evidence, "function not implemented") ||
                     evidence_output_says(evidence, "ENOSYS") ||
                     evidence_output_says(evidence, "io_uring");
    return trace->n_refused_calls && complains ? trace->refused_calls[0]->call : NULL;
}

static const char *interrupted_call(const Evidence *evidence)
{
    FOR_EACH_OF (const Gap *gap, evidence->record->trace, gaps)
        if (string_equal(gap->kind, "interrupted-call"))
            return "EINTR";
    return NULL;
}

typedef struct {
    /* One of these two finds it: by an access, or else by the finding's path. */
    bool (*shows)(const Evidence *evidence, const Access *access);
    const char *(*find)(const Evidence *evidence);
    const char *event;   /* what the action did, up to that path */
    const char *fact;    /* what holds under Spinney, and not under linux-sandbox */
    const char *way_out; /* NULL if that is a forest without an overlay */
} SandboxDifference;

/* The more telling come first, since a failure gets one guess. */
static const SandboxDifference differences[] = {
    {hit_locked_mount, NULL, "could not change the mount at", "the sandbox's own mounts are locked",
     "make the path writable with --sandbox_writable_path (--writable outside Bazel), "
     "or " NO_SANDBOX},
    {hit_kernel_setting, NULL, "could not set", "/proc/sys is read-only", NO_SANDBOX},
    {hit_forest_cache, NULL, "ran into Spinney's cache,",
     "/dev/shm has an entry that cannot be opened or removed",
     "leave alone what it did not make in /dev/shm, or pass --sandbox_tmpfs_path=/dev/shm "
     "(--tmpfs outside Bazel)"},
    {ran_capable_program, NULL, "did not get the file capabilities of",
     "programs run without their file capabilities",
     "tag the target requires-fakeroot, and for raw sockets block-network too"},
    {was_refused_by_init, NULL, "could not read",
     "process 1 is Spinney, and is closed to the command",
     "look at /proc/self in place of /proc/1, or " NO_SANDBOX},
    {walked_one_device, NULL, "kept to one file system as it went through",
     "folders, inputs and new files lie on different devices", NULL},
    {NULL, refused_call, "was refused the system call",
     "the seccomp tracer refuses io_uring, the newest system calls and a second listener",
     USE_EBPF},
    {NULL, interrupted_call, "may have had a call fail with",
     "a signal can fail a call of a process under gdb or strace", USE_EBPF},
};

/* What came last is nearest to the failure. */
static const Access *last_sign(const Evidence *evidence, const SandboxDifference *difference)
{
    const Trace *trace = evidence->record->trace;
    for (size_t i = trace->n_accesses; difference->shows && i-- > 0;)
        if (difference->shows(evidence, trace->accesses[i]))
            return trace->accesses[i];
    return NULL;
}

void review_sandbox_differences(const Evidence *evidence, Reporter *out)
{
    for (size_t i = 0; i < COUNT_OF(differences) && rule_may_guess(out); i++) {
        const SandboxDifference *difference = &differences[i];
        const Access *access = last_sign(evidence, difference);
        const char *path = difference->find ? difference->find(evidence) : NULL;
        if (access)
            path = evidence_shown(evidence, access);
        if (!path)
            continue;
        Finding *finding = rule_report(out, access, path, "%s %s", difference->event, path);
        finding->why = arena_printf(evidence->arena, "Under Spinney, %s. %s", difference->fact,
                                    out->rule->why);
        finding->fix = difference->way_out ?: rule_way_out_of_overlay(evidence);
        rule_mark_guess(out);
    }
}
