#include "audit/build/overrides.h"

#include <strings.h>

#include "base/path.h"

#define SANDBOX_OR_LOCAL "linux-sandbox,local"

static const char *const for_every_verb[] = {
    "--bes_backend=",
    "--bes_results_url=",
    "--remote_executor=",
    "--experimental_remote_downloader=",
    /* An action that a cache answers is not seen. */
    "--disk_cache=",
    "--remote_cache=",
    "--noremote_accept_cached",
    "--noremote_upload_local_results",
};

typedef enum {
    EMPTIED,              /* in every release, so also where a wrapper adds it unseen */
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

static bool is_needed(Arena *arena, const Override *override, const RcOptions *rc)
{
    if (override->remedy == EMPTIED_IF_IN_EFFECT)
        return rc_options_in_effect(arena, rc, override->name).count > 0;
    if (override->remedy == MOVED_IF_MENTIONED)
        return rc_options_mentioned(arena, rc, override->name).count > 0;
    return true;
}

static void add_override(Arena *arena, const Override *override, const BazelCommand *command,
                         const char *folder, Overrides *out)
{
    const char *value = "";
    if (override->remedy == MOVED || override->remedy == MOVED_IF_MENTIONED)
        value = path_join(arena, folder, arena_printf(arena, "spinney-audit%s", override->name));
    strings_add(arena, override->only_building ? &out->building : &out->every_verb,
                arena_printf(arena, "%s=%s", override->name, value));

    Strings asked = option_values(arena, &command->arguments, override->name);
    if (override->is_file && asked.count)
        strings_add(arena, &out->requested,
                    arena_printf(arena, "%s=%s", override->name, asked.items[asked.count - 1]));
}

Overrides overrides_choose(Arena *arena, const BazelCommand *command, const RcOptions *rc,
                           const BazelRelease *release, const char *folder)
{
    Overrides chosen = {0};
    for (size_t i = 0; i < COUNT_OF(for_every_verb); i++)
        strings_add(arena, &chosen.every_verb, for_every_verb[i]);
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

/*
 * Bazel has no mode that reads the file and never writes it. A file that is there must be read, or
 * an offline build would turn to the registry; Bazel then changes it only if it is out of date.
 */
void overrides_add_lockfile(Arena *arena, const RcOptions *rc, const BazelRelease *release,
                            const char *workspace, Overrides *out)
{
    const char *mode = rc_options_last(arena, rc, "--lockfile_mode");
    bool writes = mode ? strcasecmp(mode, "error") != 0 : release->major >= 7;
    if (writes && access(path_join(arena, workspace, "MODULE.bazel.lock"), F_OK) < 0)
        strings_add(arena, &out->every_verb, "--lockfile_mode=off");
}

/* Whether a list of strategies prefers to run an action with no sandbox. */
static bool prefers_local(const char *strategies)
{
    return string_after(strategies, "local") || string_after(strategies, "standalone");
}

void overrides_add_sandboxing(Arena *arena, const RcOptions *rc, Overrides *out)
{
    strings_add(arena, &out->building, "--spawn_strategy=" SANDBOX_OR_LOCAL);
    const char *for_genrules = rc_options_last(arena, rc, "--genrule_strategy");
    if (for_genrules && !prefers_local(for_genrules))
        strings_add(arena, &out->building, "--genrule_strategy=" SANDBOX_OR_LOCAL);

    const char *const names[] = {"--strategy", "--strategy_regexp"};
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        Strings choices = rc_options_in_effect(arena, rc, names[n]);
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
