#include "diagnosis/rules/differences.h"

#include "diagnosis/rules/difference_signs.h"

#define USE_EBPF "trace with eBPF (`spinney doctor` says what that needs), or pass --tracer none"
#define NO_SANDBOX "tag the target no-sandbox"

typedef struct {
    SignFinder *find;
    const char *fact;    /* what holds under Spinney, and not under linux-sandbox */
    const char *way_out; /* NULL if that is a forest without an overlay */
} SandboxDifference;

/* The more telling signs come first, since a finding has the path of its first. */
static const SandboxDifference differences[] = {
    {sign_of_locked_mount, "the sandbox's own mounts are locked",
     "make the path writable with --sandbox_writable_path (--writable outside Bazel), "
     "or " NO_SANDBOX},
    {sign_of_kernel_setting, "/proc/sys is read-only", NO_SANDBOX},
    {sign_of_forest_cache, "/dev/shm has an entry that cannot be opened or removed",
     "leave alone what it did not make in /dev/shm, or pass --sandbox_tmpfs_path=/dev/shm "
     "(--tmpfs outside Bazel)"},
    {sign_of_file_capabilities, "programs run without their file capabilities",
     "tag the target requires-fakeroot, and for raw sockets block-network too"},
    {sign_of_init, "process 1 is Spinney, and is closed to the command",
     "look at /proc/self in place of /proc/1, or " NO_SANDBOX},
    {sign_of_devices, "folders, inputs and new files lie on different devices", NULL},
    {sign_of_refused_call,
     "the seccomp tracer refuses io_uring, the newest system calls and a second listener",
     USE_EBPF},
    {sign_of_interrupted_call, "a signal can fail a call of a process under gdb or strace",
     USE_EBPF},
    {sign_of_restarted_wait, "an ignored signal starts a wait's timeout afresh", USE_EBPF},
    {sign_of_short_transfer, "an ignored signal can end a writev, sendmsg or recv early", USE_EBPF},
    {sign_of_restarted_open, "a signal does not interrupt an open that waits for a lease",
     USE_EBPF},
    {sign_of_traced_state, "/proc shows a process that has a signal handler as traced", USE_EBPF},
    {sign_of_typing, "the command cannot type into a terminal",
     "give Spinney no terminal: redirect its input and output"},
    {sign_of_piped_output, "output reaches the terminal through a pipe",
     "run it with `spinney exec` or `spinney shell`"},
    {sign_of_overlay,
     "input folders are an overlay, with another order of entries and other times and inode "
     "numbers",
     NULL},
    {sign_of_exec_root, "the execroot has another path",
     "assume nothing about the execroot's path"},
};

static const char *way_out_of(const Evidence *evidence, const SandboxDifference *difference)
{
    return difference->way_out ?: rule_way_out_of_overlay(evidence);
}

void review_sandbox_differences(Evidence *evidence)
{
    for (size_t i = 0; i < COUNT_OF(differences) && rule_may_guess(evidence); i++) {
        const SandboxDifference *difference = &differences[i];
        Sign sign = difference->find(evidence);
        if (sign.strength != SIGN_STRONG)
            continue;
        Finding *finding = rule_report(evidence, sign.access, sign.path, "%s", sign.event);
        finding->why = arena_printf(evidence->arena, "Under Spinney, %s. %s", difference->fact,
                                    evidence->rule->why);
        finding->fix = way_out_of(evidence, difference);
        rule_mark_guess(evidence, finding);
    }
}

/* As a compiler's error does, a failed assertion, or a complaint that something is absent. */
static bool output_gives_a_reason(Evidence *evidence)
{
    const Mentions *mentions = evidence_mentions(evidence);
    return mentions->places.count || mentions->complaints.count || output_says(evidence, "assert");
}

void differences_note_suspects(Evidence *evidence)
{
    Arena *arena = evidence->arena;
    SignStrength least = output_gives_a_reason(evidence) ? SIGN_WEAK : SIGN_FAINT;
    Sign first = {0};
    Strings facts = {0};
    Strings ways_out = {0};
    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        Sign sign = differences[i].find(evidence);
        if (sign.strength < least)
            continue;
        if (!facts.count)
            first = sign;
        strings_add(arena, &facts, differences[i].fact);
        const char *way_out = way_out_of(evidence, &differences[i]);
        if (!strings_contain(ways_out.items, ways_out.count, way_out))
            strings_add(arena, &ways_out, way_out);
    }
    if (!facts.count)
        return;

    const char *rule = finding_rules[RULE_SANDBOX_DIFFERENCE].name;
    Finding *finding =
        diagnosis_add(evidence->builder, rule, FINDING__LEVEL__NOTE, first.path, first.access);
    if (!finding)
        return;
    const char *list = strings_join(arena, facts.items, facts.count, "; ");
    finding->guess = true;
    finding->message =
        arena_printf(arena, "%s failed, perhaps for a difference from linux-sandbox: %s",
                     evidence->builder->subject, list);
    finding->why = "This matters only if it passes with --spawn_strategy=linux-sandbox.";
    finding->fix = strings_join(arena, ways_out.items, ways_out.count, "; ");
    finding->cause = arena_printf(arena, "%s %s", rule, list);
}
