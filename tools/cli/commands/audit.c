#include "audit/build/audit.h"

#include "audit/build/repair.h"
#include "tools/cli/console.h"
#include "tools/cli/reporting.h"

typedef struct {
    AuditOptions audit;
    bool fix, verify;
    ReportFlags reporting;
} AuditFlags;

#define AT(member) offsetof(AuditFlags, member)

static const Flag audit_flags[] = {
    {"--fix", FLAG_SWITCH, AT(fix), NULL,
     "Edit BUILD files with buildozer, keeping only what is shown to help"},
    {"--discover", FLAG_SWITCH, AT(audit.discover), NULL,
     "Also rerun each action with undeclared files visible, to find too few inputs"},
    {"--verify", FLAG_SWITCH, AT(verify), NULL,
     "Also rerun each action, to find outputs that vary and to prove findings"},
    {"--out", FLAG_STRING, AT(audit.out), "DIR", "Store the records here"},
    {"--incremental", FLAG_SWITCH, AT(audit.incremental), NULL,
     "Rerun only what changed since the last audit, and keep the other records"},
    {"--cached", FLAG_SWITCH, AT(audit.cached), NULL,
     "Use the build's caches, and run only what has no evidence there"},
    {"--remote", FLAG_SWITCH, AT(audit.remote), NULL,
     "Use its remote executor too, and trace there; implies --cached"},
    {"--output-base", FLAG_STRING, AT(audit.output_base), "DIR",
     "Build here, instead of under ~/.cache/spinney/audit"},
    {"--profile", FLAG_STRING, AT(audit.profile), "NAME", "Confine the actions by this profile"},
    {"--tracer", FLAG_CHOICE, AT(audit.tracer), "auto|ebpf|seccomp|none",
     "How accesses are observed"},
    {"--backend", FLAG_CHOICE, AT(audit.backend), "auto|namespaces|landlock",
     "What confines the actions; auto takes landlock where there are no namespaces"},
    {0},
};

static int build_and_repair(Arena *arena, Audit *audit, bool verify, Error *error)
{
    RepairOptions options = {.frontend = &console_frontend, .verify = verify};
    RepairResult repair;
    int result = repair_run(arena, audit, &options, &repair, error);
    if (result >= 0 || repair.edits.count) {
        Text text = text_new(arena);
        repair_describe(&repair, &text);
        console_tell(&text);
    }
    return result;
}

static int build(Arena *arena, Audit *audit, const AuditFlags *flags, Error *error)
{
    if (repair_recover(arena, audit, &console_frontend, error) < 0)
        return -1;
    if (flags->fix)
        return build_and_repair(arena, audit, flags->verify, error);
    return audit_build(audit, &(AuditRound){.verify = flags->verify}, error);
}

static int audit_main(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    const AuditFlags *flags = invocation->options;
    BazelCommand command;
    if (invocation->operands.count || !bazel_command_parse(arena, &invocation->trailing, &command))
        return command_misused(invocation, error,
                               "after --, give a command such as `bazel build //...` or `bazel "
                               "test //...`");

    AuditOptions options = flags->audit;
    options.frontend = &console_frontend;
    options.cached |= options.remote;
    options.report = flags->reporting.options;
    options.bazel_output =
        report_flags_use_stdout(&flags->reporting) ? STDERR_FILENO : STDOUT_FILENO;
    Audit *audit = audit_open(arena, &options, &command, error);
    if (!audit)
        return -1;
    int result = build(arena, audit, flags, error);
    audit_close(audit);
    if (result < 0)
        return -1;

    if (!options.out)
        console_say(arena, "the records are in %s", audit_folder(audit));
    const Report *report = audit_report(arena, audit, error);
    return report ? report_present(arena, &flags->reporting, report, error) : -1;
}

const Command audit_command = {
    .name = "audit",
    .synopsis = "-- BAZEL [STARTUP...] build|test|coverage ARGS...",
    .summary = "Run a Bazel build under Spinney, and report on it",
    .description =
        "Builds in an output base of its own, with caches off, so that every action runs\n"
        "and is traced. Your server, .bazelrc and bazel-* links are left as they are,\n"
        "and nothing is sent to any server without --cached or --remote.\n\n"
        "The exit status is 0 if nothing is new, 1 for new findings, 2 if Spinney failed,\n"
        "3 if the evidence is incomplete, and 4 if the build failed.",
    .example = "spinney audit -- bazel build //...\n"
               "spinney audit --fix -- bazel test //...\n"
               "spinney audit --out records --html report.html -- bazel test -k //...",
    .groups = {{audit_flags, 0}, {report_flags, AT(reporting)}},
    .options_size = sizeof(AuditFlags),
    .main = audit_main,
};
