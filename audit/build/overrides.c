/*
 * The options by which an audit keeps to itself, whatever the user's own say: nothing is sent to a
 * server and no cache answers, unless the audit is asked to use them, and no file or link that
 * belongs to the everyday build is written. What Bazel insists on writing goes to its output base.
 */
#include <strings.h>

#include "audit/build/plan.h"
#include "base/file.h"

#define SANDBOX_OR_LOCAL "linux-sandbox,local"

typedef enum {
    EMPTIED,              /* every release has it */
    EMPTIED_IF_IN_EFFECT, /* some releases lack it */
    MOVED,                /* an empty value would name a folder */
    MOVED_IF_MENTIONED,   /* likewise, and Bazel would not otherwise write it */
} Remedy;

typedef struct {
    const char *name;
    Remedy remedy;
    bool only_building;
    bool is_file; /* which the user may ask for on the audit's command line */
} Override;

static const Override overrides[] = {
    {"--bes_backend", .remedy = EMPTIED},
    {"--bes_results_url", .remedy = EMPTIED},
    {"--experimental_remote_downloader", .remedy = EMPTIED},
    {"--build_event_binary_file", EMPTIED, .is_file = true},
    {"--build_event_json_file", EMPTIED, .is_file = true},
    {"--build_event_text_file", EMPTIED, .is_file = true},
    {"--profile", MOVED, .is_file = true},
    {"--memory_profile", MOVED_IF_MENTIONED, .is_file = true},
    {"--starlark_cpu_profile", EMPTIED, .is_file = true},
    {"--remote_grpc_log", MOVED_IF_MENTIONED, .is_file = true},
    {"--experimental_remote_grpc_log", MOVED_IF_MENTIONED, .is_file = true},
    {"--experimental_workspace_rules_log_file", MOVED_IF_MENTIONED, .is_file = true},
    {"--experimental_remote_output_service", .remedy = EMPTIED_IF_IN_EFFECT},
    {"--experimental_remote_analysis_cache", EMPTIED_IF_IN_EFFECT, .only_building = true},
    {"--explain", MOVED_IF_MENTIONED, .only_building = true, .is_file = true},
    {"--experimental_execution_graph_log_path", MOVED_IF_MENTIONED, .only_building = true,
     .is_file = true},
    {"--experimental_repository_resolved_file", EMPTIED_IF_IN_EFFECT, .only_building = true,
     .is_file = true},
    /* Bazel writes only one kind of log, and the audit needs that one. */
    {"--execution_log_binary_file", EMPTIED, .only_building = true},
    {"--execution_log_compact_file", EMPTIED_IF_IN_EFFECT, .only_building = true},
    {"--experimental_execution_log_compact_file", EMPTIED_IF_IN_EFFECT, .only_building = true},
    {"--execution_log_json_file", EMPTIED, .only_building = true},
};

void audit_plan_pin(AuditPlan *plan, Strings *list, const char *name, const char *value)
{
    strings_addf(plan->arena, list, "%s=%s", name, value);
    strings_addf(plan->arena, &plan->pinned, "%s=%s", name, value);
}

static void add_override(AuditPlan *plan, const Override *override)
{
    const char *name = override->name, *value = "";
    if ((override->remedy == EMPTIED_IF_IN_EFFECT && !bazel_options_last(&plan->rc, name)) ||
        (override->remedy == MOVED_IF_MENTIONED && !bazel_options_mentioned(&plan->rc, name).count))
        return;
    if (override->remedy == MOVED || override->remedy == MOVED_IF_MENTIONED)
        value = arena_printf(plan->arena, "%s/spinney-audit%s", plan->audit->output_base, name);
    audit_plan_pin(plan, override->only_building ? &plan->building : &plan->every_verb, name,
                   value);

    const char *asked = option_last_value(plan->given->arguments, name);
    if (override->is_file && asked)
        audit_plan_pin(plan, &plan->build_only, name, asked);
}

/* A .bazelrc speaks for every build, but whoever typed the option expects this build to use it. */
static void set_aside(AuditPlan *plan, const char *name, const char *flag)
{
    audit_plan_pin(plan, &plan->every_verb, name, "");
    const char *typed = option_last_value(plan->given->arguments, name);
    if (typed && *typed)
        frontend_notice(plan->audit->options.frontend, plan->arena,
                        "this audit sets aside your %s; `spinney audit %s` uses it", name, flag);
}

/* Sets aside the caches and the executor that the audit was not asked to use. */
static void set_services_aside(AuditPlan *plan)
{
    const AuditOptions *options = &plan->audit->options;
    const char *executor = bazel_options_last(&plan->rc, "--remote_executor");
    if (options->remote && !(executor && *executor))
        frontend_notice(options->frontend, plan->arena,
                        "this build has no --remote_executor, so its actions run here");
    if (options->remote)
        return;

    set_aside(plan, "--remote_executor", "--remote");
    if (!options->cached) {
        set_aside(plan, "--disk_cache", "--cached");
        set_aside(plan, "--remote_cache", "--cached");
        return;
    }
    /* An executor is also the cache, unless another is named. */
    const char *cache = bazel_options_last(&plan->rc, "--remote_cache");
    if (executor && !(cache && *cache))
        strings_addf(plan->arena, &plan->build_only, "--remote_cache=%s", executor);
}

/*
 * Keeps Bazel from making a MODULE.bazel.lock in a workspace that has none. One that is there must
 * be read, or an offline build would turn to the registry. Bazel has no mode that reads the file
 * and never writes it, but changes it only if it is out of date.
 */
static void spare_lockfile(AuditPlan *plan)
{
    const char *mode = bazel_options_last(&plan->rc, "--lockfile_mode");
    bool writes = mode ? strcasecmp(mode, "error") != 0 : plan->release.major >= 7;
    if (writes && !file_exists_in(plan->arena, plan->workspace, "MODULE.bazel.lock"))
        strings_add(plan->arena, &plan->every_verb, "--lockfile_mode=off");
}

/* Whether a list of strategies prefers to run an action with no sandbox. */
static bool prefers_local(const char *strategies)
{
    return string_after(strategies, "local") || string_after(strategies, "standalone");
}

/* For the drop-in: gives linux-sandbox every action that no line says to run locally. */
static void force_sandboxing(Arena *arena, const BazelOptions *rc, Strings *building)
{
    strings_add(arena, building, "--spawn_strategy=" SANDBOX_OR_LOCAL);
    const char *for_genrules = bazel_options_last(rc, "--genrule_strategy");
    if (for_genrules && !prefers_local(for_genrules))
        strings_add(arena, building, "--genrule_strategy=" SANDBOX_OR_LOCAL);

    FOR_EACH (const char *name, STRINGS("--strategy", "--strategy_regexp")) {
        FOR_EACH (const char *choice, bazel_options_in_effect(rc, name)) {
            const char *equals = strrchr(choice, '=');
            if (equals && !prefers_local(equals + 1))
                choice =
                    arena_printf(arena, "%.*s=" SANDBOX_OR_LOCAL, (int)(equals - choice), choice);
            strings_addf(arena, building, "%s=%s", name, choice);
        }
    }
}

void audit_plan_add_overrides(AuditPlan *plan)
{
    /* A repository that this cache answers for is not fetched, and so not seen. */
    if (bazel_release_is_at_least(&plan->release, 8, 3))
        strings_add(plan->arena, &plan->every_verb, "--repo_contents_cache=");
    strings_add(plan->arena, &plan->building, "--experimental_convenience_symlinks=ignore");
    FOR_EACH_IN (const Override *override, overrides, COUNT_OF(overrides))
        add_override(plan, override);
    set_services_aside(plan);
    spare_lockfile(plan);
    if (plan->audit->drop_in)
        force_sandboxing(plan->arena, &plan->rc, &plan->building);
}
