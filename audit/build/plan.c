#include "audit/build/plan.h"

#include "audit/build/overrides.h"
#include "base/path.h"
#include "bazel/client/agent.h"
#include "bazel/client/install_base.h"

/* What actions get under --incompatible_strict_action_env. */
#define BAZELS_OWN_PATH "/bin:/usr/bin:/sbin:/usr/sbin:/usr/local/bin"
#define BAZELS_EARLIER_PATH "/bin:/usr/bin:/usr/local/bin"

static void add_option(Arena *arena, Strings *list, const char *name, const char *value)
{
    if (value)
        strings_add(arena, list, arena_printf(arena, "%s=%s", name, value));
}

int audit_plan_check(const AuditOptions *options, const BazelRelease *release, Error *error)
{
    if (bazel_release_route(release) == BAZEL_ROUTE_STRATEGY ||
        !(options->profile || options->tracer))
        return 0;
    return error_set(error, ENOTSUP,
                     "Bazel %s is audited through the drop-in, which takes no %s; leave it out",
                     release->name, options->profile ? "--profile" : "--tracer");
}

static int choose_strategy(Arena *arena, const AuditRequest *request, Strings *startup,
                           Strings *arguments, Error *error)
{
    const AuditOptions *options = request->options;
    const char *agent = agent_startup_option(arena, error);
    if (!agent)
        return -1;
    const char *policy = options->report.policy;
    if (policy && !(policy = path_absolute(arena, policy, error)))
        return -1;
    strings_add(arena, startup, agent);
    strings_add(arena, arguments, AGENT_STRATEGY_FLAG);
    strings_add(arena, arguments, "--spinney_audit");
    strings_add(arena, arguments, "--spinney_fail_on=");
    strings_add(arena, arguments, "--spinney_baseline=");
    strings_add(arena, arguments, "--track_incremental_state"); /* for what a fetch watches */
    for (size_t i = 0; i < request->toolchain_roots.count; i++)
        add_option(arena, arguments, "--spinney_toolchain_root", request->toolchain_roots.items[i]);
    add_option(arena, arguments, "--spinney_records", request->folder);
    add_option(arena, arguments, "--spinney_profile", options->profile);
    add_option(arena, arguments, "--spinney_tracer", options->tracer);
    add_option(arena, arguments, "--spinney_policy", policy);
    return 0;
}

static int choose_drop_in(Arena *arena, const AuditRequest *request, Strings *startup,
                          Overrides *overrides, Error *error)
{
    frontend_notice(request->options->frontend, arena,
                    "the strategy knows Bazel %s, so this one (%s) is audited through the drop-in",
                    bazel_release_range(arena),
                    *request->release->name ? request->release->name : "of no known release");
    Strings options = {0};
    strings_add_all(arena, &options, &overrides->every_verb);
    strings_add_all(arena, &options, &overrides->building);
    const char *install_base = install_base_drop_in(arena, startup, &options, error);
    if (!install_base)
        return -1;
    add_option(arena, startup, "--install_base", install_base);
    overrides_add_sandboxing(arena, request->rc, overrides);
    return 0;
}

int audit_plan_make(Arena *arena, const AuditRequest *request, AuditPlan *out, Error *error)
{
    const BazelCommand *given = request->command;
    const AuditBase *base = request->base;
    BazelCommand command = {.verb = given->verb, .rest = given->rest};
    strings_add_all(arena, &command.startup, &given->startup);
    add_option(arena, &command.startup, "--output_base", base->path);
    strings_add(arena, &command.startup, "--nobatch"); /* or each query would start a JVM */
    strings_add(arena, &command.startup, "--max_idle_secs=120");
    if (rc_options_mentioned(arena, request->rc, "--server_jvm_out").count)
        add_option(arena, &command.startup, "--server_jvm_out",
                   path_join(arena, base->path, "spinney-audit.jvm.out"));

    Overrides overrides = overrides_choose(arena, given, request->rc, request->release, base->path);
    Strings recording = {0};
    bool drop_in = bazel_release_route(request->release) == BAZEL_ROUTE_DROP_IN;
    int chosen = drop_in ? choose_drop_in(arena, request, &command.startup, &overrides, error)
                         : choose_strategy(arena, request, &command.startup, &recording, error);
    if (chosen < 0)
        return -1;
    add_option(arena, &recording, bazel_release_log_flag(request->release), base->execution_log);

    BazelClient bazel = bazel_command_client(arena, given, request->workspace);
    bazel.command = command.startup;
    bazel.overrides = overrides.every_verb;
    bazel.build_overrides = overrides.building;
    /* Given a mistaken option, Bazel still reports its failure as the options before that say. */
    strings_add_all(arena, &command.arguments, &overrides.every_verb);
    strings_add_all(arena, &command.arguments, &given->arguments);
    strings_add_all(arena, &command.arguments, &overrides.every_verb);
    strings_add_all(arena, &command.arguments, &overrides.building);
    strings_add_all(arena, &command.arguments, &overrides.requested);
    strings_add_all(arena, &command.arguments, &recording);
    *out = (AuditPlan){.command = command, .bazel = bazel, .drop_in = drop_in};
    return 0;
}

static bool is_within(Arena *arena, const char *part, const char *whole)
{
    return strstr(arena_printf(arena, ":%s:", whole), arena_printf(arena, ":%s:", part));
}

const char *audit_plan_user_path(Arena *arena, const AuditRequest *request)
{
    const char *path = request->options->user_path;
    if (!path || is_within(arena, path, BAZELS_OWN_PATH) ||
        is_within(arena, path, BAZELS_EARLIER_PATH))
        return NULL;
    Strings variables = rc_options_in_effect(arena, request->rc, "--action_env");
    for (size_t i = 0; i < variables.count; i++) {
        const char *fixed = string_after(variables.items[i], "PATH=");
        if (fixed && is_within(arena, path, fixed))
            return NULL;
    }
    return path;
}
