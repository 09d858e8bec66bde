#include "diagnosis/rules/differences.h"

static bool output_mentions(const Evidence *evidence, const char *text)
{
    const ProtobufCBinaryData *tail = &evidence->record->outcome->output_tail;
    return tail->len && memmem(tail->data, tail->len, text, strlen(text));
}

/* Many programs try io_uring and do without, so only the command's own complaint is evidence. */
static void report_refused_call(Evidence *evidence, const RefusedCall *refused)
{
    bool is_listener = string_equal(refused->call, "seccomp");
    Access caller = ACCESS__INIT;
    caller.process = refused->process;
    Finding *finding =
        rule_report(evidence, &caller, refused->call, "could not use %s under the seccomp tracer",
                    is_listener ? "a seccomp listener of its own" : refused->call);
    finding->fix = "trace with eBPF (`spinney doctor` says what that needs), or pass --tracer none";
    finding->level = FINDING__LEVEL__NOTE;
    if (is_listener || output_mentions(evidence, "not implemented") ||
        output_mentions(evidence, "ENOSYS") || output_mentions(evidence, "io_uring"))
        rule_mark_guess(evidence, finding);
}

static bool is_mount_point(const Record *record, const char *path)
{
    for (size_t i = 0; i < record->n_mounts; i++)
        if (string_equal(record->mounts[i]->target, path))
            return true;
    return string_equal(path, "/");
}

/* Under linux-sandbox, root may undo the sandbox's mounts. */
static bool hit_locked_mount(const Record *record, const Access *access)
{
    bool refused = (string_equal(access->call, "umount2") && access->error == EINVAL) ||
                   (string_equal(access->call, "mount") && access->error == EPERM);
    return refused && record->confinement->keep_capabilities &&
           is_mount_point(record, access_path(access));
}

static bool hit_forest_cache(const Access *access)
{
    bool refused = access->error == EACCES || access->error == EBUSY;
    return refused && string_after(access_path(access), "/dev/shm/spinney-");
}

static bool hit_kernel_setting(const Access *access)
{
    return access->error == EROFS && string_after(access_path(access), "/proc/sys/");
}

static void report_access(Evidence *evidence, const Access *access)
{
    const char *path = access_path(access);
    const char *shown = layout_display(evidence->layout, path);
    Finding *finding;
    if (hit_locked_mount(evidence->record, access)) {
        finding = rule_report(evidence, access, shown, "could not change the mount at %s", shown);
        finding->fix = "make the path writable with --sandbox_writable_path (--writable outside "
                       "Bazel), or tag the target no-sandbox";
    } else if (hit_forest_cache(access)) {
        finding = rule_report(evidence, access, shown, "ran into Spinney's cache, %s", shown);
        finding->fix = "leave alone what it did not make in /dev/shm, or pass "
                       "--sandbox_tmpfs_path=/dev/shm (--tmpfs outside Bazel)";
    } else if (hit_kernel_setting(access)) {
        finding = rule_report(evidence, access, shown, "could not set %s", shown);
        finding->fix = "tag the target no-sandbox";
    } else {
        return;
    }
    rule_mark_guess(evidence, finding);
}

void review_sandbox_differences(Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    for (size_t i = trace->n_accesses; i-- > 0 && rule_may_guess(evidence);)
        if (trace->accesses[i]->error)
            report_access(evidence, trace->accesses[i]);
    for (size_t i = 0; i < trace->n_refused_calls && rule_may_guess(evidence); i++)
        report_refused_call(evidence, trace->refused_calls[i]);
}
