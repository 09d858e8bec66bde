#include "spawn/presenting.h"

#include "bazel/names/exec_root.h"
#include "spawn/needs.h"

#define FIXED_EXEC_ROOT "/" BAZEL_EXEC_ROOTS "/_main"

static bool stages_links(const Confinement *confinement)
{
    return confinement->stage == CONFINEMENT__STAGE__AUTO ||
           confinement->stage == CONFINEMENT__STAGE__SYMLINK;
}

static bool varies_files(const RunVariation *variation)
{
    return variation->real_files || variation->age_seconds || variation->toggle_group_write;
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

int presenting_check(const Confinement *confinement, const PipelineOptions *options, Error *error)
{
    const RunVariation *variation = &options->variation;
    const char *wish = first_to_need_mounts(confinement, variation);
    if (options->place != PLACE_FOREST && (wish || varies_files(variation)))
        return error_set(error, ENOTSUP, "only for an action whose inputs it stages can Spinney %s",
                         wish ?: "change the inputs");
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
                         const PipelineOptions *options, Record *record, Error *error)
{
    const Confinement *confinement = record->confinement;
    const RunVariation *variation = &options->variation;
    ForestOptions how = {
        .stage = confinement->stage,
        .without_mounts = confinement->backend != CONFINEMENT__BACKEND__NAMESPACES,
        .changes = {.read_only = !stages_links(confinement),
                    .toggle_group_write = variation->toggle_group_write,
                    .age_seconds = variation->age_seconds},
        .build_id = options->build_id,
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
    Forest *forest = forest_stage(arena, &staged, sandbox, &how, record->presentation, error);

    if (variation->exec_root)
        record->presentation->exec_root = variation->exec_root;
    else if (confinement->fixed_exec_root)
        record->presentation->exec_root = FIXED_EXEC_ROOT;
    return forest;
}
