#include "audit/build/plan.h"

#include "audit/build/log_import.h"
#include "audit/build/origin.h"
#include "base/caller.h"
#include "base/path.h"
#include "base/processors.h"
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
    plan->audit->drop_in = bazel_release_route(&plan->release) == BAZEL_ROUTE_DROP_IN;
    const char *flag = flag_for_the_strategy(&plan->audit->options);
    if (!plan->audit->drop_in || !flag)
        return 0;
    return error_set(error, ENOTSUP,
                     "Bazel %s is audited through the drop-in, which takes no %s; leave it out",
                     plan->release.name, flag);
}

static int choose_strategy(AuditPlan *plan, Error *error)
{
    Arena *arena = plan->arena;
    Strings *arguments = &plan->build_only;
    const AuditOptions *options = &plan->audit->options;
    const char *policy = options->report.policy;
    if (policy && !(policy = path_absolute(arena, policy, error)))
        return -1;
    /* The build's own strategies say what runs remotely. Spinney has the name of every other. */
    if (!options->remote)
        strings_add(arena, arguments, AGENT_STRATEGY_FLAG);
    strings_add(arena, arguments, "--spinney_audit");
    strings_add(arena, arguments, options->remote ? "--spinney_remote" : "--nospinney_remote");
    strings_add_all(arena, arguments, STRINGS("--spinney_fail_on=", "--spinney_baseline="));
    strings_add(arena, arguments, "--track_incremental_state"); /* for what a fetch watches */
    FOR_EACH (const char *root, plan->toolchain_roots)
        add_option(arena, arguments, "--spinney_toolchain_root", root);
    add_option(arena, arguments, "--spinney_records", plan->audit->folder);
    add_option(arena, arguments, "--spinney_profile", options->profile);
    add_option(arena, arguments, "--spinney_tracer", options->tracer);
    const char *backend = bazel_options_last(&plan->rc, "--spinney_backend");
    add_option(arena, arguments, "--spinney_backend", options->backend ?: backend ?: "auto");
    add_option(arena, arguments, "--spinney_policy", policy);
    return 0;
}

static int choose_drop_in(AuditPlan *plan, Error *error)
{
    Arena *arena = plan->arena;
    frontend_notice(plan->audit->options.frontend, arena,
                    "the strategy knows Bazel %s, so this one (%s) is audited through the drop-in",
                    bazel_release_range(arena),
                    *plan->release.name ? plan->release.name : "of no known release");
    const char *original = option_last_value(plan->rc.startup, "--install_base") ?: "";
    const char *install_base = install_base_drop_in(arena, original, error);
    if (!install_base)
        return -1;
    add_option(arena, &plan->audit->command.startup, "--install_base", install_base);
    strings_add(arena, &plan->audit->command.startup, AGENT_WITHOUT_STRATEGY);
    return 0;
}

static int choose_startup(AuditPlan *plan, Error *error)
{
    Arena *arena = plan->arena;
    const char *base = plan->audit->output_base;
    Strings *startup = &plan->audit->command.startup;
    /* Under --batch each query would start a JVM. */
    *startup = strings_concat(arena, *startup, STRINGS("--nobatch", "--max_idle_secs=120"));
    add_option(arena, startup, "--output_base", base);
    if (option_last_value(plan->rc.startup, "--server_jvm_out"))
        strings_addf(arena, startup, "--server_jvm_out=%s/spinney-audit.jvm.out", base);
    return agent_add_for_audit(arena, startup, error);
}

/* Deals the added options out to the build, the queries and the shutdown. */
static void assemble_commands(AuditPlan *plan)
{
    Arena *arena = plan->arena;
    Audit *audit = plan->audit;
    BazelCommand *command = &audit->command;
    audit->bazel = bazel_command_client(arena, command, plan->workspace);
    audit->bazel.overrides = strings_concat(arena, plan->every_verb, plan->loading);
    audit->bazel.build_overrides = plan->building;
    audit->bazel.search_overrides = plan->searching;

    audit->shutdown = strings_concat(arena, command->startup, STRINGS("shutdown"));
    strings_add_all(arena, &audit->shutdown, plan->every_verb);

    command->arguments = strings_concat(arena, command->arguments, audit->bazel.overrides);
    strings_add_all(arena, &command->arguments, plan->building);
    strings_add_all(arena, &command->arguments, plan->build_only);
}

/* The absolute path of the --vendor_dir that is in effect, or NULL. */
static const char *find_vendor(const AuditPlan *plan)
{
    const char *folder = bazel_options_last(&plan->rc, "--vendor_dir");
    if (!folder || !*folder)
        return NULL;
    folder = path_expand_home(plan->arena, folder, caller.home);
    return path_normalize(plan->arena, path_join(plan->arena, plan->workspace, folder));
}

int audit_plan_make(AuditPlan *plan, Error *error)
{
    Arena *arena = plan->arena;
    Audit *audit = plan->audit;
    if (bazel_options_ask(arena, plan->given, audit->output_base, &plan->rc, error) < 0)
        return -1;
    audit->command = *plan->given;
    audit_plan_add_overrides(plan);
    const char *vendor = find_vendor(plan);
    if ((vendor && audit_plan_mirror_vendor(plan, vendor, error) < 0) ||
        audit_plan_ignore_folders(plan, vendor, error) < 0 || choose_startup(plan, error) < 0 ||
        (audit->drop_in ? choose_drop_in : choose_strategy)(plan, error) < 0)
        return -1;
    audit_plan_pin(plan, &plan->build_only, bazel_release_log_flag(&plan->release),
                   audit->execution_log);
    assemble_commands(plan);

    audit->origin = origin_describe(arena, plan->workspace, plan->given, &plan->rc);
    audit->user_path = log_user_path(arena, &plan->rc);
    audit->jobs = bazel_options_jobs(&plan->rc, processors_count());
    return agent_pin_options(arena, audit->output_base, &plan->pinned, error);
}
