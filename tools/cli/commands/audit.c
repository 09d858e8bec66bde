#include "audit/build/audit.h"

#include "audit/build/repair.h"
#include "tools/cli/console.h"
#include "tools/cli/reporting.h"

static AuditOptions options;
static bool fix, verify;

static const Flag audit_flags[] = {
    {"--fix", NULL, "Edit BUILD files with buildozer, keeping only what is shown to help",
     .on = &fix},
    {"--discover", NULL,
     "Also rerun each action with undeclared files visible, to find too few inputs",
     .on = &options.discover},
    {"--verify", NULL, "Also rerun each action, to find outputs that vary and to prove findings",
     .on = &verify},
    {"--out", "DIR", "Store the records here", .string = &options.out},
    {"--incremental", NULL,
     "Rerun only what changed since the last audit, and keep the other records",
     .on = &options.incremental},
    {"--cached", NULL, "Use the build's caches, and run only what has no evidence there",
     .on = &options.cached},
    {"--remote", NULL, "Use its remote executor too, and trace there; implies --cached",
     .on = &options.remote},
    {"--output-base", "DIR", "Build here, instead of under ~/.cache/spinney/audit",
     .string = &options.output_base},
    {"--profile", "NAME", "Confine the actions by this profile", .string = &options.profile},
    {"--tracer", "auto|ebpf|seccomp|none", "How accesses are observed", .string = &options.tracer},
    {"--backend", "auto|namespaces|landlock",
     "What confines the actions; auto takes landlock where there are no namespaces",
     .string = &options.backend},
    {0},
};

static int audit_main(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    BazelCommand command;
    if (operands.count || !bazel_command_parse(arena, &trailing, &command))
        return error_misused(error,
                             "after --, give a command such as `bazel build //...` or `bazel "
                             "test //...`");

    options.frontend = &console_frontend;
    options.cached |= options.remote;
    options.report = report_options;
    options.bazel_output = report_flags_use_stdout() ? STDERR_FILENO : STDOUT_FILENO;
    Audit *audit = audit_open(arena, &options, &command, error);
    if (!audit)
        return -1;
    Text summary = text_new(arena);
    int result = fix ? repair_run(audit, verify, &summary, error)
                     : audit_build(audit, &(AuditRound){.verify = verify}, error);
    console_tell(summary.bytes);
    audit_close(audit);
    if (result < 0)
        return -1;

    if (!options.out)
        console_say(arena, "the records are in %s", audit->folder);
    const Report *report = audit_report(audit, error);
    return report ? report_present(arena, report, error) : -1;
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
    .flags = {audit_flags, report_flags},
    .main = audit_main,
};
