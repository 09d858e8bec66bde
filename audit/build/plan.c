#include "audit/build/plan.h"

#include "audit/build/ignored.h"
#include "audit/build/overrides.h"
#include "audit/build/vendor.h"
#include "base/path.h"
#include "bazel/client/agent.h"
#include "bazel/client/install_base.h"

static void add_option(Arena *arena, Strings *list, const char *name, const char *value)
{
    if (value)
        strings_addf(arena, list, "%s=%s", name, value);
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

int audit_plan_check(AuditPlan *plan, Error *error)
{
    if (bazel_release_ask(plan->arena, &plan->given->startup, &plan->release, error) < 0)
        return -1;
    plan->drop_in = bazel_release_route(&plan->release) == BAZEL_ROUTE_DROP_IN;
    const char *flag = flag_for_the_strategy(plan->options);
    if (!plan->drop_in || !flag)
        return 0;
    return error_set(error, ENOTSUP,
                     "Bazel %s is audited through the drop-in, which takes no %s; leave it out",
                     plan->release.name, flag);
}

static int choose_strategy(AuditPlan *plan, Error *error)
{
    Arena *arena = plan->arena;
    Strings *arguments = &plan->added.build_only;
    const AuditOptions *options = plan->options;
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
    FOR_EACH (const char *root, plan->toolchain_roots)
        add_option(arena, arguments, "--spinney_toolchain_root", root);
    add_option(arena, arguments, "--spinney_records", plan->folder);
    add_option(arena, arguments, "--spinney_profile", options->profile);
    add_option(arena, arguments, "--spinney_tracer", options->tracer);
    const char *backend = bazel_options_last(arena, &plan->rc, "--spinney_backend");
    add_option(arena, arguments, "--spinney_backend", options->backend ?: backend ?: "auto");
    add_option(arena, arguments, "--spinney_policy", policy);
    return 0;
}

static int choose_drop_in(AuditPlan *plan, Error *error)
{
    Arena *arena = plan->arena;
    frontend_notice(plan->options->frontend, arena,
                    "the strategy knows Bazel %s, so this one (%s) is audited through the drop-in",
                    bazel_release_range(arena),
                    *plan->release.name ? plan->release.name : "of no known release");
    const char *original = bazel_options_startup(arena, &plan->rc, "--install_base") ?: "";
    const char *install_base = install_base_drop_in(arena, original, error);
    if (!install_base)
        return -1;
    add_option(arena, &plan->command.startup, "--install_base", install_base);
    strings_add(arena, &plan->command.startup, AGENT_WITHOUT_STRATEGY);
    return 0;
}

static int choose_startup(AuditPlan *plan, Error *error)
{
    Arena *arena = plan->arena;
    Strings *startup = &plan->command.startup;
    strings_add_all(arena, startup, &plan->given->startup);
    add_option(arena, startup, "--output_base", plan->base.path);
    strings_add(arena, startup, "--nobatch"); /* or each query would start a JVM */
    strings_add(arena, startup, "--max_idle_secs=120");
    if (bazel_options_startup(arena, &plan->rc, "--server_jvm_out"))
        strings_addf(arena, startup, "--server_jvm_out=%s/spinney-audit.jvm.out", plan->base.path);
    return agent_add_for_audit(arena, startup, error);
}

/* Deals the added options out to the build, the queries and the shutdown. */
static void assemble_commands(AuditPlan *plan)
{
    Arena *arena = plan->arena;
    const AddedOptions *added = &plan->added;
    BazelCommand *command = &plan->command;
    strings_add_all(arena, &command->arguments, &plan->given->arguments);

    plan->bazel = bazel_command_client(arena, command, plan->workspace);
    strings_add_all(arena, &plan->bazel.overrides, &added->every_verb);
    strings_add_all(arena, &plan->bazel.overrides, &added->loading);
    plan->bazel.build_overrides = added->building;
    plan->bazel.search_overrides = added->searching;

    plan->shutdown = bazel_command_with_verb(arena, command, "shutdown");
    strings_add_all(arena, &plan->shutdown, &added->every_verb);

    strings_add_all(arena, &command->arguments, &plan->bazel.overrides);
    strings_add_all(arena, &command->arguments, &added->building);
    strings_add_all(arena, &command->arguments, &added->build_only);
}

int audit_plan_make(AuditPlan *plan, Error *error)
{
    Arena *arena = plan->arena;
    if (bazel_options_ask(arena, plan->given, plan->base.path, &plan->rc, error) < 0)
        return -1;
    plan->command = (BazelCommand){.verb = plan->given->verb, .rest = plan->given->rest};
    overrides_add(plan);
    const char *vendor = vendor_find(plan);
    if ((vendor && vendor_mirror(plan, vendor, error) < 0) ||
        ignored_add_root(plan, vendor, error) < 0 || choose_startup(plan, error) < 0 ||
        (plan->drop_in ? choose_drop_in : choose_strategy)(plan, error) < 0)
        return -1;

    const char *log_flag = bazel_release_log_flag(&plan->release);
    add_option(arena, &plan->added.build_only, log_flag, plan->base.execution_log);
    add_option(arena, &plan->added.pinned, log_flag, plan->base.execution_log);
    assemble_commands(plan);
    return agent_pin_options(arena, plan->base.path, &plan->added.pinned, error);
}
