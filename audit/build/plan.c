#include "audit/build/plan.h"

#include "audit/build/ignored.h"
#include "audit/build/overrides.h"
#include "audit/build/vendor.h"
#include "base/path.h"
#include "bazel/client/agent.h"
#include "bazel/client/install_base.h"
#include "bazel/client/rc_copy.h"
#include "bazel/client/top_level.h"

/* What actions get under --incompatible_strict_action_env. */
#define BAZELS_OWN_PATH "/bin:/usr/bin:/sbin:/usr/sbin:/usr/local/bin"
#define BAZELS_EARLIER_PATH "/bin:/usr/bin:/usr/local/bin"

static void add_option(Arena *arena, Strings *list, const char *name, const char *value)
{
    if (value)
        strings_add(arena, list, arena_printf(arena, "%s=%s", name, value));
}

static int override_version(Arena *arena, const void *context, const char *output_base,
                            BazelCommand *command, Error *error)
{
    const AuditRequest *request = context;
    const BazelRelease any = {.name = ""};
    Overrides overrides = overrides_choose(arena, request->command, request->rc, &any, output_base);
    if (rc_options_last(arena, request->rc, "--vendor_dir"))
        add_option(arena, &overrides.every_verb, "--vendor_dir", output_base);
    const char *copy;
    if (rc_copy_make(arena, request->rc, &overrides.every_verb, output_base, &copy, error) < 0)
        return -1;
    command->startup = rc_copy_startup(arena, &command->startup, copy);
    strings_add_all(arena, &command->arguments, &overrides.every_verb);
    return 0;
}

int audit_plan_check(Arena *arena, const AuditRequest *request, BazelRelease *release, Error *error)
{
    const AuditOptions *options = request->options;
    VersionOptions overrides = {override_version, request};
    if (bazel_release_ask_with(arena, &request->command->startup, overrides, release, error) < 0)
        return -1;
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

static Strings for_building(Arena *arena, const Overrides *overrides)
{
    Strings options = {0};
    strings_add_all(arena, &options, &overrides->every_verb);
    strings_add_all(arena, &options, &overrides->building);
    return options;
}

static int choose_drop_in(Arena *arena, const AuditRequest *request, const char *rc_copy,
                          Strings *startup, Overrides *overrides, Error *error)
{
    frontend_notice(request->options->frontend, arena,
                    "the strategy knows Bazel %s, so this one (%s) is audited through the drop-in",
                    bazel_release_range(arena),
                    *request->release->name ? request->release->name : "of no known release");
    Strings bazel = rc_copy_startup(arena, startup, rc_copy);
    Strings options = for_building(arena, overrides);
    const char *install_base = install_base_drop_in(arena, &bazel, &options, error);
    if (!install_base)
        return -1;
    add_option(arena, startup, "--install_base", install_base);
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
    if (rc_options_mentioned(arena, request->rc, "--server_jvm_out").count)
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
    bool build_needs_it =
        ignored_are_reached(arena, request->command, request->rc, workspace, &paths);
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
    *out = overrides_choose(arena, request->command, request->rc, request->release, base);
    overrides_add_lockfile(arena, request->rc, request->release, request->workspace, out);
    const char *vendor =
        vendor_find(arena, request->rc, request->workspace, request->options->home);
    if (vendor) {
        const char *mirror = vendor_mirror(arena, vendor, base, error);
        if (!mirror)
            return -1;
        add_option(arena, &out->every_verb, "--vendor_dir", mirror);
    }
    return ignore_folders(arena, request, vendor, out, error);
}

static Strings choose_arguments(Arena *arena, const BazelCommand *given, const Overrides *overrides,
                                const Strings *recording)
{
    const Strings *parts[] = {
        /* If Bazel rejects an option, it still acts on the .bazelrc and the options before that. */
        &overrides->every_verb,
        &given->arguments,
        &overrides->every_verb,
        &overrides->loading,
        &overrides->building,
        &overrides->requested,
        recording,
    };
    Strings arguments = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        strings_add_all(arena, &arguments, parts[i]);
    return arguments;
}

/* Whether Bazel may reject, for `verb`, a line that it takes for the build. */
static bool has_own_lines(const AuditRequest *request, const char *verb)
{
    const RcOptions *rc = request->rc;
    for (const RcLine *line = rc->lines; line < rc->lines + rc->count; line++)
        if (!*line->config &&
            (string_equal(line->verb, verb) || string_equal(line->verb, "always")))
            return true;
    return request->release->major < 7; /* there, `common` means `always` */
}

static Strings doubtful_queries(Arena *arena, const AuditRequest *request)
{
    static const char *const verbs[] = {"query", "aquery", "mod"};
    Strings doubtful = {0};
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (has_own_lines(request, verbs[i]))
            strings_add(arena, &doubtful, verbs[i]);
    return doubtful;
}

int audit_plan_make(Arena *arena, const AuditRequest *request, AuditPlan *out, Error *error)
{
    Overrides overrides;
    if (choose_overrides(arena, request, &overrides, error) < 0)
        return -1;
    Strings all = for_building(arena, &overrides);
    const char *rc_copy;
    if (rc_copy_make(arena, request->rc, &all, request->base->path, &rc_copy, error) < 0)
        return -1;
    BazelCommand command = *request->command;
    command.startup = choose_startup(arena, request);
    Strings recording = {0};
    bool drop_in = bazel_release_route(request->release) == BAZEL_ROUTE_DROP_IN;
    int chosen = drop_in
                     ? choose_drop_in(arena, request, rc_copy, &command.startup, &overrides, error)
                     : choose_strategy(arena, request, &command.startup, &recording, error);
    if (chosen < 0)
        return -1;
    add_option(arena, &recording, bazel_release_log_flag(request->release),
               request->base->execution_log);

    BazelClient bazel = bazel_command_client(arena, &command, request->workspace);
    strings_add_all(arena, &bazel.overrides, &overrides.every_verb);
    strings_add_all(arena, &bazel.overrides, &overrides.loading);
    bazel.build_overrides = overrides.building;
    bazel.search_overrides = overrides.searching;
    BazelCommand stopping = {.startup = rc_copy_startup(arena, &command.startup, rc_copy)};
    Strings shutdown = bazel_command_with_verb(arena, &stopping, "shutdown");
    strings_add_all(arena, &shutdown, &overrides.every_verb);
    command.arguments = choose_arguments(arena, request->command, &overrides, &recording);
    *out = (AuditPlan){
        .command = command,
        .bazel = bazel,
        .shutdown = shutdown,
        .drop_in = drop_in,
        .rc_copy = rc_copy,
        .doubtful_queries = doubtful_queries(arena, request),
    };
    return 0;
}

void audit_plan_shield(Arena *arena, AuditPlan *plan)
{
    if (!plan->rc_copy)
        return;
    Strings shielded = rc_copy_startup(arena, &plan->command.startup, plan->rc_copy);
    const Strings *overrides = &plan->bazel.overrides;
    bool rejected = rc_copy_is_rejected(arena, &shielded, plan->command.verb, overrides);
    if (rejected)
        plan->command.startup = shielded;
    for (size_t i = 0; i < plan->doubtful_queries.count && !rejected; i++)
        rejected =
            rc_copy_is_rejected(arena, &shielded, plan->doubtful_queries.items[i], overrides);
    if (rejected)
        plan->bazel.command = shielded;
}

/* Whether one list of folders is a run within another. */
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
