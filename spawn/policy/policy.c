#include "spawn/policy/policy.h"

#include "proto/message.h"
#include "spawn/policy/overrides.h"
#include "spawn/policy/profiles.h"

/* A list that names /tmp itself says what is to be there, in place of a private folder. */
static void yield_tmp(Settings *settings)
{
    const Setting *tmp = settings_get(settings, "/tmp");
    if (tmp && string_equal(settings_get(settings, "private_tmp")->value, "true"))
        settings_put(settings, "private_tmp", "false", tmp->layer, tmp->source);
}

int policy_resolve(Arena *arena, const PolicyFlags *flags, const Action *action,
                   const char *in_place, PolicyResult *out, Error *error)
{
    Profiles profiles = {0};
    Settings settings = settings_new(arena);
    settings_put(&settings, "profile", in_place ? "workspace-write" : "bazel", LAYER_BUILT_IN,
                 "default");
    if (flags->profile)
        settings_put(&settings, "profile", flags->profile, LAYER_FLAG, "--profile");
    const char *profile = settings_get(&settings, "profile")->value;
    if (profiles_know(arena, &profiles, profile, error) < 0)
        return -1;
    profiles_apply(&profiles, profile, in_place, action->workspace, &settings);
    if (overrides_apply(flags, action, &settings, error) < 0)
        return -1;
    yield_tmp(&settings);

    *out = (PolicyResult){
        .confinement = settings_confine(&settings),
        .ruling = message_new(arena, &ruling__descriptor),
        .rules = message_new(arena, &rules__descriptor),
    };
    out->ruling->profile = profile;
    return 0;
}
