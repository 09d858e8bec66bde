#include "audit/build/overrides.h"

#include <strings.h>

#include "base/path.h"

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

static bool is_needed(Arena *arena, const Override *override, const BazelOptions *rc)
{
    if (override->remedy == EMPTIED_IF_IN_EFFECT)
        return bazel_options_in_effect(arena, rc, override->name).count > 0;
    if (override->remedy == MOVED_IF_MENTIONED)
        return bazel_options_mentioned(arena, rc, override->name).count > 0;
    return true;
}

static void pin(Arena *arena, Overrides *out, Strings *list, const char *name, const char *value)
{
    const char *option = arena_printf(arena, "%s=%s", name, value);
    strings_add(arena, list, option);
    strings_add(arena, &out->pinned, option);
}

static void add_override(Arena *arena, const Override *override, const BazelCommand *command,
                         const char *folder, Overrides *out)
{
    const char *value = "";
    if (override->remedy == MOVED || override->remedy == MOVED_IF_MENTIONED)
        value = path_join(arena, folder, arena_printf(arena, "spinney-audit%s", override->name));
    pin(arena, out, override->only_building ? &out->building : &out->every_verb, override->name,
        value);

    const char *asked = option_last_value(arena, &command->arguments, override->name);
    if (override->is_file && asked)
        pin(arena, out, &out->requested, override->name, asked);
}

Overrides overrides_choose(Arena *arena, const BazelCommand *command, const BazelOptions *rc,
                           const BazelRelease *release, const char *folder)
{
    Overrides chosen = {0};
    /* A repository that this cache answers for is not fetched, and so not seen. */
    if (bazel_release_is_at_least(release, 8, 3))
        strings_add(arena, &chosen.every_verb, "--repo_contents_cache=");
    strings_add(arena, &chosen.building, "--experimental_convenience_symlinks=ignore");

    for (size_t i = 0; i < COUNT_OF(overrides); i++) {
        const Override *override = &overrides[i];
        if (is_needed(arena, override, rc))
            add_override(arena, override, command, folder, &chosen);
    }
    return chosen;
}

/* A .bazelrc speaks for every build, but whoever typed the option expects this build to use it. */
static void set_aside(Arena *arena, const BazelCommand *command, const AuditOptions *options,
                      const char *name, const char *flag, Overrides *out)
{
    pin(arena, out, &out->every_verb, name, "");
    const char *typed = option_last_value(arena, &command->arguments, name);
    if (typed && *typed)
        frontend_notice(options->frontend, arena,
                        "this audit sets aside your %s; `spinney audit %s` uses it", name, flag);
}

void overrides_add_services(Arena *arena, const BazelCommand *command, const BazelOptions *rc,
                            const AuditOptions *options, Overrides *out)
{
    const char *executor = bazel_options_last(arena, rc, "--remote_executor");
    if (options->remote && !(executor && *executor))
        frontend_notice(options->frontend, arena,
                        "this build has no --remote_executor, so its actions run here");
    if (options->remote)
        return;
    set_aside(arena, command, options, "--remote_executor", "--remote", out);
    if (!options->cached) {
        set_aside(arena, command, options, "--disk_cache", "--cached", out);
        set_aside(arena, command, options, "--remote_cache", "--cached", out);
        return;
    }
    /* An executor is also the cache, unless another is named. */
    const char *cache = bazel_options_last(arena, rc, "--remote_cache");
    if (executor && !(cache && *cache))
        strings_add(arena, &out->requested, arena_printf(arena, "--remote_cache=%s", executor));
}

/*
 * Bazel has no mode that reads the file and never writes it. A file that is there must be read, or
 * an offline build would turn to the registry; Bazel then changes it only if it is out of date.
 */
void overrides_add_lockfile(Arena *arena, const BazelOptions *rc, const BazelRelease *release,
                            const char *workspace, Overrides *out)
{
    const char *mode = bazel_options_last(arena, rc, "--lockfile_mode");
    bool writes = mode ? strcasecmp(mode, "error") != 0 : release->major >= 7;
    if (writes && access(path_join(arena, workspace, "MODULE.bazel.lock"), F_OK) < 0)
        strings_add(arena, &out->every_verb, "--lockfile_mode=off");
}

/* Whether a list of strategies prefers to run an action with no sandbox. */
static bool prefers_local(const char *strategies)
{
    return string_after(strategies, "local") || string_after(strategies, "standalone");
}

void overrides_add_sandboxing(Arena *arena, const BazelOptions *rc, Overrides *out)
{
    strings_add(arena, &out->building, "--spawn_strategy=" SANDBOX_OR_LOCAL);
    const char *for_genrules = bazel_options_last(arena, rc, "--genrule_strategy");
    if (for_genrules && !prefers_local(for_genrules))
        strings_add(arena, &out->building, "--genrule_strategy=" SANDBOX_OR_LOCAL);

    const char *const names[] = {"--strategy", "--strategy_regexp"};
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        Strings choices = bazel_options_in_effect(arena, rc, names[n]);
        for (size_t i = 0; i < choices.count; i++) {
            const char *choice = choices.items[i];
            const char *equals = strrchr(choice, '=');
            if (equals && !prefers_local(equals + 1))
                choice =
                    arena_printf(arena, "%.*s=" SANDBOX_OR_LOCAL, (int)(equals - choice), choice);
            strings_add(arena, &out->building, arena_printf(arena, "%s=%s", names[n], choice));
        }
    }
}
