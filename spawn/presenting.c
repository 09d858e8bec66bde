/* From a run's settings and its RunVariation to the way in which its inputs are presented. */
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "spawn/launch.h"
#include "spawn/needs.h"

#define FIXED_EXEC_ROOT "/" BAZEL_EXEC_ROOTS "/_main"

static bool stages_links(const Confinement *confinement)
{
    return confinement->stage == CONFINEMENT__STAGE__AUTO ||
           confinement->stage == CONFINEMENT__STAGE__SYMLINK;
}

static bool varies_files(const RunVariation *variation)
{
    return variation->real_files || variation->reversed_times || variation->other_modes;
}

/* What is asked for that takes a mount, in words; or NULL. */
static const char *first_to_need_mounts(const Confinement *confinement,
                                        const RunVariation *variation)
{
    if (confinement->hide_workspace)
        return "hide the workspace (hide_workspace, as in the profile \"sealed\")";
    if (confinement->fixed_exec_root)
        return "move the execroot (fixed_exec_root, as in the profile \"sealed\")";
    if (variation->exec_root || variation->mirror)
        return "show files at another path";
    return variation->absent.count ? "make a file absent" : NULL;
}

/* Whether the command has an execroot apart from the shared one, as in a sandbox that was kept. */
static bool has_own_exec_root(const Action *action, const PipelineOptions *options)
{
    return options->place == PLACE_FOREST || (options->place == PLACE_ADOPTED &&
                                              !string_equal(options->directory, action->exec_root));
}

int presenting_check(const Record *record, const PipelineOptions *options, Error *error)
{
    const Confinement *confinement = record->confinement;
    const RunVariation *variation = &options->variation;
    const char *wish = first_to_need_mounts(confinement, variation);
    if (options->place != PLACE_FOREST && (varies_files(variation) || variation->mirror))
        return error_set(error, ENOTSUP, "Spinney cannot change inputs that it does not stage");
    if (wish && !has_own_exec_root(record->action, options))
        return error_set(error, ENOTSUP, "the command runs in place, so Spinney cannot %s", wish);
    if (wish && confinement->backend != CONFINEMENT__BACKEND__NAMESPACES)
        return error_set(error, ENOTSUP, "the landlock backend has no mounts, so it cannot %s",
                         wish);
    if (confinement->hide_workspace && stages_links(confinement))
        return error_set(error, ENOTSUP,
                         "links to the inputs would lead nowhere, since the workspace is hidden "
                         "(hide_workspace, as in the profile \"sealed\"); use --stage files");
    return 0;
}

static Forest *stage_forest(Launch *launch, Record *record, Plan plan, const SandboxFolder *folder,
                            const Memo *memo, Error *error)
{
    Arena *arena = launch->arena;
    const Confinement *confinement = record->confinement;
    const RunVariation *variation = &launch->options.variation;
    ForestOptions how = {
        .stage = confinement->stage,
        .without_mounts = !launch_has_namespaces(launch),
        .changes = {variation->other_modes, variation->reversed_times},
        .memo = memo,
        .reuse = launch->options.reuse_forests,
    };
    if (stages_links(confinement) && varies_files(variation)) {
        /* Whoever asks for the plain forest wants no overlay. */
        bool plain = how.stage == CONFINEMENT__STAGE__SYMLINK;
        how.stage = plain ? CONFINEMENT__STAGE__COPY : CONFINEMENT__STAGE__FILES;
    } else if (stages_links(confinement) && variation->mirror &&
               confinement->host != CONFINEMENT__HOST__ABSENT) {
        /* An absent host shows each input by itself, and must not show the folders around them. */
        launch->mirrored = needs_tree_folders(arena, record->action);
        plan.entries = sources_mirror(arena, &plan, &launch->mirrored, variation->mirror);
    }
    return forest_stage(arena, &plan, folder, &how, record->presentation, error);
}

int presenting_stage(Launch *launch, Record *record, const Plan *plan, const SandboxFolder *folder,
                     const Memo *memo, Error *error)
{
    static const Presentation__Method unstaged[] = {
        [PLACE_IN_PLACE] = PRESENTATION__METHOD__IN_PLACE,
        [PLACE_ADOPTED] = PRESENTATION__METHOD__ADOPTED,
        [PLACE_UNSANDBOXED] = PRESENTATION__METHOD__UNSANDBOXED,
    };
    const PipelineOptions *options = &launch->options;
    Presentation *presentation = record->presentation;
    presentation->entries = plan->entries.count;
    FIELD_SET(presentation, members, plan->members);
    if (options->place != PLACE_FOREST)
        presentation->method = unstaged[options->place];
    else if (!(launch->forest = stage_forest(launch, record, *plan, folder, memo, error)))
        return -1;

    launch->place = launch->forest ? forest_path(launch->forest)
                                   : path_resolve(launch->arena, options->directory);
    const char *usual = record->confinement->fixed_exec_root
                            ? FIXED_EXEC_ROOT
                            : mount_plan_inner_path(options->root, launch->place);
    launch->directory = presentation->exec_root = options->variation.exec_root ?: usual;
    return 0;
}
