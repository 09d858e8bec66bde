#include "audit/job/checkup.h"

#include "audit/job/job.h"
#include "base/path.h"
#include "bazel/client/agent.h"
#include "bazel/client/folders.h"
#include "bazel/client/options.h"
#include "bazel/client/workspace.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/presentation.h"

enum {
    LARGE_FOREST = 2000
};

/* One action to run, and what must be true of its Record. */
typedef struct {
    const char *name;
    /* Returns what there is to say, or NULL with the cause in `error`. */
    const char *(*judge)(Arena *arena, const Record *record, Error *error);
    const char *fix;
    PolicyFlags flags;  /* the profile is "bazel" unless they name another */
    const char *tracer; /* NULL for none */
    size_t inputs;
} HostCheck;

static const char *judge_sandbox(Arena *arena, const Record *record, Error *error)
{
    (void)error;
    return arena_printf(arena, "an action ran under the profile \"%s\"",
                        record->confinement->profile);
}

static const char *judge_network(Arena *arena, const Record *record, Error *error)
{
    (void)arena, (void)record, (void)error;
    return "an action ran with a loopback of its own";
}

static const char *judge_overlay(Arena *arena, const Record *record, Error *error)
{
    const Presentation *presentation = record->presentation;
    if (presentation_is_overlay(presentation) && presentation_traits(presentation)->links)
        return arena_printf(arena, "a forest of %d inputs was shared", LARGE_FOREST);
    return error_set_null(error, 0, "%s",
                          *presentation->reason ? presentation->reason
                                                : "the policy asks for another way of staging");
}

static const char *judge_files(Arena *arena, const Record *record, Error *error)
{
    const Presentation *presentation = record->presentation;
    if (presentation_traits(presentation)->uncopied)
        return arena_printf(arena, "%d inputs were real files, with no copy", LARGE_FOREST);
    bool cached = presentation_is_overlay(presentation);
    return error_set_null(error, 0, "inputs are %s: %s",
                          cached ? "cached copies" : "copied for each action",
                          presentation->reason);
}

static const char *judge_trace(Arena *arena, const Record *record, Error *error)
{
    const Trace *trace = record->trace;
    if (trace->n_accesses && !trace->n_gaps)
        return arena_printf(arena, "saw %zu accesses; %s", trace->n_accesses, trace->reason);
    return error_set_null(error, 0, "%s",
                          trace->n_gaps ? trace->gaps[0]->detail : "it saw nothing");
}

static const char *judge_landlock(Arena *arena, const Record *record, Error *error)
{
    (void)arena;
    if (record->confinement->backend == CONFINEMENT__BACKEND__LANDLOCK)
        return "an action ran without namespaces";
    return error_set_null(error, 0, "this kernel has no usable Landlock");
}

static const HostCheck host_checks[] = {
    {"sandbox", judge_sandbox,
     "An audit then uses the weaker Landlock backend, as does Bazel with --spinney_backend=auto.",
     .flags = {.profile = "bazel"}},
    {"network", judge_network,
     "Actions tagged block-network will fail. They need a network namespace and a fresh /sys.",
     .flags = {.network = "loopback"}},
    {"hermetic", judge_sandbox,
     "Only the profile \"hermetic\" needs this. It takes pivot_root, which an initramfs refuses.",
     .flags = {.profile = "hermetic"}},
    {"sealed", judge_sandbox,
     "Only the profile \"sealed\" needs this. It takes pivot_root, which an initramfs refuses.",
     .flags = {.profile = "sealed"}},
    {"overlay", judge_overlay,
     "Large forests will be slower. Put the sandbox base on a local file system, and "
     "$SPINNEY_CACHE on a tmpfs.",
     .inputs = LARGE_FOREST},
    {"files", judge_files,
     "--stage files and the profiles \"sealed\" and \"hermetic\" still work, but take more time "
     "and disk space.",
     .flags = {.stage = "files"}, .inputs = LARGE_FOREST},
    {"ebpf", judge_trace,
     "Tracing will use seccomp, which is slower. An administrator can run `systemctl enable --now "
     "spinney-tracer.socket`; it needs Linux 6.1 or later, with BTF.",
     .tracer = "ebpf"},
    {"seccomp", judge_trace,
     "This is needed only without eBPF. It cannot run under another seccomp listener.",
     .tracer = "seccomp"},
    {"landlock", judge_landlock,
     "Only --backend landlock needs this: Linux 5.19 or later, with landlock in the kernel's lsm= "
     "list.",
     .flags = {.backend = "landlock"}},
};

static Action *make_action(Arena *arena, size_t inputs, Error *error)
{
    Action *action = message_new(arena, &action__descriptor);
    FIELD_ADD(arena, action, args, "true");
    for (size_t i = 0; i < inputs; i++) {
        Input *input = message_new(arena, &input__descriptor);
        input->path = arena_printf(arena, "doctor/%zu", i);
        input->origin_case = INPUT__ORIGIN_SOURCE;
        input->source = "/etc/passwd"; /* any small file will do */
        FIELD_ADD(arena, action, inputs, input);
    }
    return action_settle(arena, action, ".", error) < 0 ? NULL : action;
}

static const char *run_check(Arena *arena, const HostCheck *check, bool with_namespaces,
                             Error *error)
{
    JobOptions options = {.pipeline = {.tracer = check->tracer ?: "none", .silent = true}};
    PolicyFlags flags = check->flags;
    flags.profile = flags.profile ?: "bazel";
    flags.backend = with_namespaces ? flags.backend : "landlock";
    Job job = {arena, .options = &options, .action = make_action(arena, check->inputs, error)};
    if (!job.action || policy_resolve(arena, &flags, job.action, NULL, &job.policy, error) < 0 ||
        job_start(&job, error) < 0 || pipeline_dispose(job.pipeline, error) < 0)
        return NULL;

    const Record *record = job.record;
    if (record->outcome->exit_code == 0)
        return check->judge(arena, record, error);
    return error_set_null(error, 0, "`true` ended with status %d. %s", record->outcome->exit_code,
                          record->outcome->failure);
}

const char *checkup_choose_backend(Arena *arena, Error *error)
{
    if (run_check(arena, &host_checks[0], true, error))
        return "";
    if (!run_check(arena, &host_checks[0], false, &(Error){0}))
        return NULL;
    return "there are no namespaces here, so the backend is landlock. Actions get only their "
           "inputs and are traced, but as under plain Bazel here they share the host's /tmp and "
           "network, and may write anywhere. `spinney doctor` says how to get full isolation";
}

/* `found` is NULL after a failure. */
static void note(Arena *arena, Checkup *checkup, const char *name, const char *found,
                 const Error *error, const char *fix)
{
    Check *check = message_new(arena, &check__descriptor);
    check->name = name;
    check->works = found != NULL;
    check->detail = found ?: arena_string(arena, error->message);
    check->fix = found ? "" : fix;
    FIELD_ADD(arena, checkup, checks, check);
}

static bool works(const Checkup *checkup, const char *name)
{
    FOR_EACH_OF (const Check *check, checkup, checks)
        if (string_equal(check->name, name))
            return check->works;
    return false;
}

/* Bazel cannot start at all if a .bazelrc loads an agent that is not on this machine. */
static bool check_workspace(Arena *arena, Checkup *checkup, Strings bazel)
{
    Error error;
    BazelOptions options;
    BazelCommand command = {.startup = bazel, .verb = "version"};
    const char *workspace = workspace_find_here(arena);
    const char *scratch = workspace ? user_cache_path(arena, "", &error) : NULL;
    if (!scratch || bazel_options_ask(arena, &command, scratch, &options, &error) < 0)
        return true; /* there is nothing to check, or Bazel itself will say what is wrong */

    FOR_EACH (const char *option, options.startup) {
        const char *agent = string_after(option, "--host_jvm_args=-javaagent:");
        const char *jar = agent ? arena_bytes(arena, agent, strcspn(agent, "=")) : "";
        if (!string_equal(path_name(jar), "spinney.jar"))
            continue;
        bool found = access(path_join(arena, workspace, jar), R_OK) == 0;
        error_describe_errno(&error, "a .bazelrc loads %s", jar);
        note(arena, checkup, "workspace", found ? arena_printf(arena, "it loads %s", jar) : NULL,
             &error, "No Bazel command can start. Remove that line, or run `spinney init`.");
        return found;
    }
    return true;
}

/*
 * Whether an audit could trace this Bazel's actions. An audit is told where Bazel is, so having
 * none on PATH does not rule one out.
 */
static bool check_bazel(Arena *arena, Checkup *checkup, Strings named)
{
    Error error;
    BazelRelease release;
    Strings bazel = named.count ? named : STRINGS("bazel");
    if (bazel_release_ask(arena, &bazel, &release, &error) < 0) {
        note(arena, checkup, "bazel", NULL, &error, "Name a Bazel: spinney doctor PATH/TO/BAZEL.");
        return !named.count && error.code == ENOENT && works(checkup, "strategy");
    }
    const char *found =
        arena_printf(arena, "bazel %s", *release.name ? release.name : "no_version");
    bool takes_strategy = bazel_release_route(&release) == BAZEL_ROUTE_STRATEGY;
    if (!takes_strategy)
        found = arena_printf(arena, "%s; the strategy knows %s, so an audit uses the drop-in",
                             found, bazel_release_range(arena));
    note(arena, checkup, "bazel", found, &error, "");
    return check_workspace(arena, checkup, bazel) && works(checkup, "strategy") &&
           (takes_strategy || works(checkup, "sandbox"));
}

Checkup *checkup_take(Arena *arena, Strings bazel)
{
    Checkup *checkup = message_new(arena, &checkup__descriptor);
    Error cause;
    FOR_EACH_IN (const HostCheck *check, host_checks, COUNT_OF(host_checks)) {
        bool has_sandbox = check == host_checks || works(checkup, "sandbox");
        if (has_sandbox || check->flags.backend || string_equal(check->name, "seccomp")) {
            note(arena, checkup, check->name, run_check(arena, check, has_sandbox, &cause), &cause,
                 check->fix);
        } else {
            error_describe(&cause, 0, "not tried");
            note(arena, checkup, check->name, NULL, &cause, "This needs the sandbox.");
        }
    }
    note(arena, checkup, "strategy",
         agent_startup_option(arena, &cause) ? "its jar is installed" : NULL, &cause,
         "Install Spinney again, whole.");
    checkup->can_audit =
        check_bazel(arena, checkup, bazel) && (works(checkup, "ebpf") || works(checkup, "seccomp"));
    return checkup;
}
