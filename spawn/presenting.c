#include "spawn/presenting.h"

#include "bazel/names/exec_root.h"
#include "spawn/mount_plan.h"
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

Strings presenting_mirrored(Arena *arena, const Record *record, const PipelineOptions *options)
{
    /* An absent host shows each input by itself, and must not show the folders around them. */
    const Confinement *confinement = record->confinement;
    if (!options->variation.mirror || varies_files(&options->variation) ||
        !stages_links(confinement) || confinement->host == CONFINEMENT__HOST__ABSENT)
        return (Strings){0};
    return needs_tree_folders(arena, record->action);
}

Forest *presenting_stage(Arena *arena, const Plan *plan, const SandboxFolder *sandbox,
                         const PipelineOptions *options, const Memo *memo, Record *record,
                         Error *error)
{
    const Confinement *confinement = record->confinement;
    const RunVariation *variation = &options->variation;
    ForestOptions how = {
        .stage = confinement->stage,
        .without_mounts = confinement->backend != CONFINEMENT__BACKEND__NAMESPACES,
        .changes = {variation->other_modes, variation->reversed_times},
        .memo = memo,
        .reuse = options->reuse_forests,
    };
    /* Whoever asks for the plain forest wants no overlay. */
    if (varies_files(variation) && how.stage == CONFINEMENT__STAGE__SYMLINK)
        how.stage = CONFINEMENT__STAGE__COPY;
    if (varies_files(variation) && how.stage == CONFINEMENT__STAGE__AUTO)
        how.stage = CONFINEMENT__STAGE__FILES;

    Plan staged = *plan;
    Strings mirrored = presenting_mirrored(arena, record, options);
    if (mirrored.count)
        staged.entries = sources_mirror(arena, plan, &mirrored, variation->mirror);
    return forest_stage(arena, &staged, sandbox, &how, record->presentation, error);
}

const char *presenting_exec_root(const Confinement *confinement, const PipelineOptions *options,
                                 const char *place)
{
    if (options->variation.exec_root)
        return options->variation.exec_root;
    return confinement->fixed_exec_root ? FIXED_EXEC_ROOT
                                        : mount_plan_inner_path(options->root, place);
}
