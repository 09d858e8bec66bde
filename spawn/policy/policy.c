#include "spawn/policy/policy.h"

#include "bazel/client/workspace.h"
#include "proto/presentation.h"
#include "spawn/policy/command/ruling.h"
#include "spawn/policy/describe.h"
#include "spawn/policy/layers.h"

const char *policy_find_workspace(Arena *arena, const char *start)
{
    return workspace_find_marked(arena, start, POLICY_FILE_NAME) ?: start;
}

static PolicyResult result_of(const Layers *layers)
{
    return (PolicyResult){
        .rules = layers->rules, .warnings = layers->warnings, .digest = layers->digest};
}

int policy_read_rules(Arena *arena, const char *policy_file, const char *workspace,
                      PolicyResult *out, Error *error)
{
    const Layers *layers = layers_load(arena, workspace, policy_file, error);
    if (!layers)
        return -1;
    *out = result_of(layers);
    return 0;
}

static void note_unapplied(Arena *arena, const Judgement *judgement, const char *reason)
{
    FIELD_ADD(arena, judgement->ruling, notes, ruling_unapplied(arena, judgement->chose, reason));
}

static const char *choose_profile(const Layers *layers, const Judgement *judgement,
                                  const char *flag, bool in_place, Settings *settings)
{
    Arena *arena = layers->arena;
    settings_put(settings, "profile", in_place ? "workspace-write" : "bazel", LAYER_BUILT_IN,
                 "default");
    FOR_EACH (const ProfileUse *use, layers->uses)
        if (string_equal(use->argument->name, in_place ? "exec_profile" : "action_profile"))
            settings_put(settings, "profile", use->argument->value.string, use->layer,
                         position_source(arena, use->argument->value.position));
    const PrefixRule *rule = judgement->chose;
    if (rule)
        settings_put(settings, "profile", rule->profile, rule->layer,
                     arena_printf(arena, "%s:%u", rule->file, rule->line));
    if (flag)
        settings_put(settings, "profile", flag, LAYER_FLAG, "--profile");
    if (rule && flag && !string_equal(rule->profile, flag))
        note_unapplied(arena, judgement, "--profile names another");
    return settings_get(settings, "profile")->value;
}

/* Makes a policy file read-only wherever the command could otherwise write it. */
static void protect(Settings *settings, const char *file)
{
    static const char source[] = "policy files are read-only";
    Arena *arena = settings->arena;
    if (string_equal(settings_get(settings, "host")->value, "writable"))
        return;
    if (settings_allow_writing(settings, file))
        settings_put(settings, "readable", file, LAYER_BUILT_IN, source);
    for (size_t i = 0, count = settings->top.count; i < count; i++) {
        const Setting *setting = settings->top.entries[i].value;
        if (!string_equal(setting->name, "binds"))
            continue;
        Bind *bind = bind_parse(arena, setting->value);
        const char *rest = path_beneath(file, path_resolve(arena, bind->source));
        if (!rest)
            continue;
        bool writable = settings_bind_is_writable(settings, bind);
        bind->target = path_join(arena, bind->target, rest);
        if (!writable && !settings_allow_writing(settings, bind->target))
            continue;
        settings_put(settings, "binds", bind_format(arena, file, bind->target), LAYER_BUILT_IN,
                     source);
        settings_put(settings, "readable", bind->target, LAYER_BUILT_IN, source);
    }
}

/* The last step, once every layer that can loosen a setting is in place. */
static int conclude(const Layers *layers, const Judgement *judgement, Settings *settings,
                    PolicyResult *out, Error *error)
{
    if (requirements_enforce(layers, settings, false, error) < 0)
        return -1;
    FOR_EACH_ENTRY (entry, &layers->files.top) {
        const Setting *file = entry->value;
        settings_put_copy(settings, file);
        protect(settings, file->value);
    }
    *out = result_of(layers);
    out->confinement = settings_confine(settings);
    out->ruling = judgement->ruling;
    out->ruling->profile = out->confinement->profile;
    out->aside = judgement->aside;
    return 0;
}

static Judgement judge(const Layers *layers, const Action *action)
{
    return ruling_judge(layers->arena, layers->rules, &STRINGS_OF(action, args), action->workspace);
}

static int resolve(const Layers *layers, const PolicyFlags *flags, const Action *action,
                   const char *in_place, PolicyResult *out, Error *error)
{
    Judgement judgement = judge(layers, action);
    Settings settings = settings_new(layers->arena);
    const char *profile = choose_profile(layers, &judgement, flags->profile, in_place, &settings);
    const char *unknown = profile_unknown(layers, profile);
    if (unknown)
        return error_set(error, EINVAL, "%s", unknown);
    if (overrides_prepare(flags, &settings, error) < 0)
        return -1;
    profile_apply(layers, profile, in_place, &settings);
    if (in_place)
        settings_put(&settings, "working_directory", in_place,
                     flags->directory ? LAYER_FLAG : LAYER_BUILT_IN,
                     flags->directory ? "-C" : "the caller's");
    else
        settings_put(&settings, "working_directory", "the action's own execroot", LAYER_BUILT_IN,
                     "default");
    if (overrides_apply(flags, action, &settings, error) < 0)
        return -1;
    /* If a list of paths names /tmp itself, that replaces the private /tmp. */
    const Setting *tmp = settings_get(&settings, "/tmp");
    if (tmp && string_equal(settings_get(&settings, "private_tmp")->value, "true"))
        settings_put(&settings, "private_tmp", "false", tmp->layer, tmp->source);
    return conclude(layers, &judgement, &settings, out, error);
}

int policy_resolve(Arena *arena, const PolicyFlags *flags, const Action *action,
                   const char *in_place, PolicyResult *out, Error *error)
{
    const Layers *layers = layers_load(arena, action->workspace, flags->policy_file, error);
    return layers ? resolve(layers, flags, action, in_place, out, error) : -1;
}

int policy_impose(Settings *settings, const Action *action, PolicyResult *out, Error *error)
{
    const Layers *layers = layers_load(settings->arena, action->workspace, NULL, error);
    if (!layers)
        return -1;
    Judgement judgement = judge(layers, action);
    if (judgement.chose)
        note_unapplied(settings->arena, &judgement, "the caller gives every setting itself");
    return conclude(layers, &judgement, settings, out, error);
}

int policy_revisit(Arena *arena, const Record *record, const char *policy_file, PolicyResult *out,
                   Strings *differences, Error *error)
{
    PolicyFlags flags = overrides_recall(arena, record->confinement);
    if (!policy_file && flags.policy_file && access(flags.policy_file, F_OK) == 0)
        policy_file = flags.policy_file;
    Layers *layers = layers_load(arena, record->action->workspace, policy_file, error);
    if (!layers)
        return -1;
    /* Recorded settings cannot be tightened, so any that break a requirement are refused. */
    Settings recorded = settings_of(arena, record->confinement);
    if (requirements_enforce(layers, &recorded, true, error) < 0)
        return -1;

    const Presentation *presentation = record->presentation;
    bool in_place = !presentation_traits(presentation)->declares_inputs;
    PolicyResult today;
    Error failure;
    *differences = (Strings){0};
    /* Without a profile, the settings were the caller's alone, and no policy would change them. */
    if (*record->confinement->profile) {
        if (resolve(layers, &flags, record->action, in_place ? presentation->exec_root : NULL,
                    &today, &failure) < 0)
            strings_add(arena, differences, arena_string(arena, failure.message));
        else
            *differences =
                policy_differences(arena, settings_confine(&recorded), today.confinement);
    }
    *out = (PolicyResult){
        .confinement = record->confinement,
        .ruling = judge(layers, record->action).ruling,
        .rules = layers->rules,
        .warnings = layers->warnings,
    };
    out->ruling->profile = record->confinement->profile;
    return 0;
}
