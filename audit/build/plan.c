#include "audit/build/plan.h"

#include "audit/build/ignored.h"
#include "audit/build/overrides.h"
#include "audit/build/vendor.h"
#include "base/caller.h"
#include "base/path.h"
#include "bazel/client/agent.h"
#include "bazel/client/install_base.h"
#include "bazel/client/top_level.h"

/* What actions get under --incompatible_strict_action_env. */
#define BAZELS_OWN_PATH "/bin:/usr/bin:/sbin:/usr/sbin:/usr/local/bin"
#define BAZELS_EARLIER_PATH "/bin:/usr/bin:/usr/local/bin"

static void add_option(Arena *arena, Strings *list, const char *name, const char *value)
{
    if (value)
        strings_add(arena, list, arena_printf(arena, "%s=%s", name, value));
}

/* The first flag of the audit that only the strategy can honour, or NULL. */
static const char *flag_for_the_strategy(const AuditOptions *options)
{
    if (options->cached)
        return options->remote ? "--remote" : "--cached";
    if (options->backend && string_equal(options->backend, "landlock"))
        return "--backend landlock";
    if (options->profile)
        return "--profile";
    return options->tracer ? "--tracer" : NULL;
}

int audit_plan_check(Arena *arena, const AuditRequest *request, BazelRelease *release, Error *error)
{
    const AuditOptions *options = request->options;
    if (bazel_release_ask(arena, &request->command->startup, release, error) < 0)
        return -1;
    const char *flag = flag_for_the_strategy(options);
    if (bazel_release_route(release) == BAZEL_ROUTE_STRATEGY || !flag)
        return 0;
    return error_set(error, ENOTSUP,
                     "Bazel %s is audited through the drop-in, which takes no %s; leave it out",
                     release->name, flag);
}

static int choose_strategy(Arena *arena, const AuditRequest *request, Strings *arguments,
                           Error *error)
{
    const AuditOptions *options = request->options;
    const char *policy = options->report.policy;
    if (policy && !(policy = path_absolute(arena, policy, error)))
        return -1;
    /* The build's own strategies say what runs remotely. Spinney has the name of every other. */
    if (!options->remote)
        strings_add(arena, arguments, AGENT_STRATEGY_FLAG);
    strings_add(arena, arguments, "--spinney_audit");
    strings_add(arena, arguments, options->remote ? "--spinney_remote" : "--nospinney_remote");
    strings_add(arena, arguments, "--spinney_fail_on=");
    strings_add(arena, arguments, "--spinney_baseline=");
    strings_add(arena, arguments, "--track_incremental_state"); /* for what a fetch watches */
    for (size_t i = 0; i < request->toolchain_roots.count; i++)
        add_option(arena, arguments, "--spinney_toolchain_root", request->toolchain_roots.items[i]);
    add_option(arena, arguments, "--spinney_records", request->folder);
    add_option(arena, arguments, "--spinney_profile", options->profile);
    add_option(arena, arguments, "--spinney_tracer", options->tracer);
    const char *backend = bazel_options_last(arena, request->rc, "--spinney_backend");
    add_option(arena, arguments, "--spinney_backend", options->backend ?: backend ?: "auto");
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
    const char *original = bazel_options_startup(arena, request->rc, "--install_base") ?: "";
    const char *install_base = install_base_drop_in(arena, original, error);
    if (!install_base)
        return -1;
    add_option(arena, startup, "--install_base", install_base);
    strings_add(arena, startup, AGENT_WITHOUT_STRATEGY);
    overrides_add_sandboxing(arena, request->rc, overrides);
    return 0;
}

static Strings choose_startup(Arena *arena, const AuditRequest *request)
{
    const char *base = request->base->path;
    Strings startup = {0};
    strings_add_all(arena, &startup, &request->command->startup);
    add_option(arena, &startup, "--output_base", base);
    strings_add(arena, &startup, "--nobatch"); /* or each query would start a JVM */
    strings_add(arena, &startup, "--max_idle_secs=120");
    if (bazel_options_startup(arena, request->rc, "--server_jvm_out"))
        add_option(arena, &startup, "--server_jvm_out",
                   path_join(arena, base, "spinney-audit.jvm.out"));
    return startup;
}

/*
 * With a second root Bazel no longer builds while it still analyses, which takes longer. So the
 * build gets that root only if it has to.
 */
static int ignore_folders(Arena *arena, const AuditRequest *request, const char *vendor,
                          Overrides *overrides, Error *error)
{
    const char *workspace = request->workspace;
    Strings paths = ignored_find_links(arena, request->rc, workspace);
    bool build_needs_it = ignored_are_reached(arena, request->rc, workspace, &paths);
    const char *vendor_inside = vendor ? path_beneath(vendor, workspace) : NULL;
    if (vendor_inside && *vendor_inside) {
        strings_add(arena, &paths, vendor_inside);
        build_needs_it = true; /* a glob may reach it too */
    }
    bool stops_merging = build_needs_it && request->release->major >= 7;
    if (top_level_request(arena, request->base->path, stops_merging, error) < 0)
        return -1;
    if (!paths.count)
        return 0;
    const char *option =
        ignored_make_root(arena, request->rc, workspace, request->base->path, &paths, error);
    if (!option)
        return -1;
    strings_add(arena, build_needs_it ? &overrides->loading : &overrides->searching, option);
    if (stops_merging) /* without this option Bazel does the same, and warns */
        strings_add(arena, &overrides->building,
                    "--noexperimental_merged_skyframe_analysis_execution");
    return 0;
}

static int choose_overrides(Arena *arena, const AuditRequest *request, Overrides *out, Error *error)
{
    const char *base = request->base->path;
    const AuditOptions *options = request->options;
    *out = overrides_choose(arena, request->command, request->rc, request->release, base);
    overrides_add_services(arena, request->command, request->rc, options, out);
    overrides_add_lockfile(arena, request->rc, request->release, request->workspace, out);
    const char *vendor = vendor_find(arena, request->rc, request->workspace, caller.home);
    if (vendor) {
        const char *mirror = vendor_mirror(arena, vendor, base, error);
        if (!mirror)
            return -1;
        add_option(arena, &out->every_verb, "--vendor_dir", mirror);
        add_option(arena, &out->pinned, "--vendor_dir", mirror);
    }
    return ignore_folders(arena, request, vendor, out, error);
}

static Strings choose_arguments(Arena *arena, const BazelCommand *given, const Overrides *overrides,
                                const Strings *recording)
{
    const Strings *parts[] = {
        &given->arguments,    &overrides->every_verb, &overrides->loading,
        &overrides->building, &overrides->requested,  recording,
    };
    Strings arguments = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        strings_add_all(arena, &arguments, parts[i]);
    return arguments;
}

int audit_plan_make(Arena *arena, const AuditRequest *request, AuditPlan *out, Error *error)
{
    Overrides overrides;
    BazelCommand command = *request->command;
    command.startup = choose_startup(arena, request);
    if (choose_overrides(arena, request, &overrides, error) < 0 ||
        agent_add_for_audit(arena, &command.startup, error) < 0)
        return -1;
    Strings recording = {0};
    bool drop_in = bazel_release_route(request->release) == BAZEL_ROUTE_DROP_IN;
    int chosen = drop_in ? choose_drop_in(arena, request, &command.startup, &overrides, error)
                         : choose_strategy(arena, request, &recording, error);
    const char *log_flag = bazel_release_log_flag(request->release);
    add_option(arena, &recording, log_flag, request->base->execution_log);
    add_option(arena, &overrides.pinned, log_flag, request->base->execution_log);
    if (chosen < 0 || agent_pin_options(arena, request->base->path, &overrides.pinned, error) < 0)
        return -1;

    BazelClient bazel = bazel_command_client(arena, &command, request->workspace);
    strings_add_all(arena, &bazel.overrides, &overrides.every_verb);
    strings_add_all(arena, &bazel.overrides, &overrides.loading);
    bazel.build_overrides = overrides.building;
    bazel.search_overrides = overrides.searching;
    Strings shutdown = bazel_command_with_verb(arena, &command, "shutdown");
    strings_add_all(arena, &shutdown, &overrides.every_verb);
    command.arguments = choose_arguments(arena, request->command, &overrides, &recording);
    *out =
        (AuditPlan){.command = command, .bazel = bazel, .shutdown = shutdown, .drop_in = drop_in};
    return 0;
}

/* Whether one list of folders is a run within another. */
static bool is_within(Arena *arena, const char *part, const char *whole)
{
    return strstr(arena_printf(arena, ":%s:", whole), arena_printf(arena, ":%s:", part));
}

const char *audit_plan_user_path(Arena *arena, const AuditRequest *request)
{
    const char *path = caller.search_path;
    if (!path || is_within(arena, path, BAZELS_OWN_PATH) ||
        is_within(arena, path, BAZELS_EARLIER_PATH))
        return NULL;
    Strings variables = bazel_options_in_effect(arena, request->rc, "--action_env");
    for (size_t i = 0; i < variables.count; i++) {
        const char *fixed = string_after(variables.items[i], "PATH=");
        if (fixed && is_within(arena, path, fixed))
            return NULL;
    }
    return path;
}
