#include "spawn/launch_plan.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/table.h"
#include "proto/presentation.h"
#include "spawn/isolation.h"
#include "spawn/landlock.h"
#include "spawn/mount_record.h"
#include "spawn/needs.h"
#include "spawn/policy/downgrade.h"
#include "spawn/presenting.h"
#include "spawn/terminal.h"

enum {
    MOST_MOUNTINFO_BYTES = 64 << 20
};

/* As in Bazel, a TMPDIR in the action's own environment gives way to the sandbox's. */
static const char *const *make_environment(Arena *arena, const Action *action, const char *tmp)
{
    Table variables = {0};
    for (size_t i = 0; i < action->n_env; i++)
        table_put(arena, &variables, action->env[i]->key, action->env[i]->value);
    if (tmp)
        table_put(arena, &variables, "TMPDIR", tmp);

    const char **environment = ARENA_ARRAY(arena, const char *, variables.count + 1);
    for (size_t i = 0; i < variables.count; i++)
        environment[i] = arena_printf(arena, "%s=%s", variables.entries[i].key,
                                      (const char *)variables.entries[i].value);
    return environment;
}

static Session choose_session(Streams streams)
{
    if (streams == STREAMS_CAPTURED || !terminal_is_attached())
        return SESSION_OWN;
    return streams == STREAMS_SHARED ? SESSION_CALLERS : SESSION_FOREGROUND;
}

static int plan_mounts(Launch *launch, Record *record, const Inputs *entries, MountNeeds *needs,
                       Error *error)
{
    Arena *arena = launch->arena;
    Confinement *confinement = record->confinement;
    bool links_lead_out = !presentation_has_real_files(record->presentation) && !needs->root;
    if (confinement->hide_workspace)
        needs->emptied = needs_tree_folders(arena, record->action);
    if (confinement->host != CONFINEMENT__HOST__ABSENT && needs->private_tmp)
        needs->needed =
            needs_list(arena, record->action, confinement->hide_workspace ? &(Inputs){0} : entries,
                       record->home);
    else if (confinement->host == CONFINEMENT__HOST__ABSENT && links_lead_out)
        needs->needed = needs_of_each_input(arena, record->action, entries);
    needs->private_folders = forest_private_folders(arena);

    launch->identity = identity_choose(confinement);
    if (launch->identity.unmapped) {
        confinement->identity = CONFINEMENT__IDENTITY__NOBODY;
        downgrade_note(arena, confinement, "identity", "nobody",
                       "root cannot be mapped into a user namespace without CAP_SETFCAP");
    }
    return mount_plan_make(arena, confinement, needs, &launch->mounts, error);
}

static int isolate_mounts(Launch *launch, const Record *record, Error *error)
{
    Arena *arena = launch->arena;
    Text mountinfo;
    if (file_read(arena, "/proc/self/mountinfo", MOST_MOUNTINFO_BYTES, &mountinfo, error) < 0)
        return -1;
    Isolation isolation = {mountinfo.bytes, record->presentation->sandbox,
                           needs_tree_folders(arena, record->action)};
    strings_add(arena, &isolation.vital, "/usr");
    strings_add(arena, &isolation.vital, "/etc");
    launch->mounts = isolation_plan(arena, &launch->mounts, &isolation);
    return 0;
}

static void plan_writable(Launch *launch, const MountNeeds *needs)
{
    const Confinement *confinement = launch->confinement;
    for (size_t i = 0; i < confinement->n_writable; i++)
        strings_add(launch->arena, &launch->writable,
                    path_resolve(launch->arena, confinement->writable[i]));
    landlock_add_devices(launch->arena, &launch->writable);
    if (needs->exec_root)
        strings_add(launch->arena, &launch->writable, needs->exec_root);
    if (needs->private_tmp)
        strings_add(launch->arena, &launch->writable, needs->private_tmp);
}

int launch_plan(Launch *launch, Record *record, const PipelineOptions *options,
                const Inputs *entries, const SandboxFolder *sandbox_folder, Error *error)
{
    Arena *arena = launch->arena;
    MountNeeds needs = {.root = options->root, .shown_exec_root = record->presentation->exec_root};
    needs.directory =
        launch->forest ? forest_path(launch->forest) : path_resolve(arena, options->directory);
    needs.absent = options->variation.absent;
    needs.mirror = options->variation.mirror;
    needs.mirrored = presenting_mirrored(arena, record, options);
    needs.exec_root = options->place == PLACE_IN_PLACE ? NULL : needs.directory;
    if (record->confinement->private_tmp) {
        needs.private_tmp = path_join(arena, sandbox_folder->path, "tmp");
        if (mkdirat(sandbox_folder->fd, "tmp", 0755) < 0)
            return error_errno(error, "make the folder %s", needs.private_tmp);
    }

    /* Without mounts, the private folder can only be offered, not put in the place of /tmp. */
    const char *tmp =
        launch_has_namespaces(launch) || !needs.private_tmp ? "/tmp" : needs.private_tmp;
    bool keeps_own_tmp = !needs.private_tmp &&
                         (options->place == PLACE_IN_PLACE || options->place == PLACE_UNSANDBOXED);
    launch->environment = make_environment(
        arena, record->action, options->exact_environment || keeps_own_tmp ? NULL : tmp);
    Strings argv = {0};
    strings_add_all(arena, &argv, &STRINGS_OF(record->action, args));
    launch->argv = argv.items;
    launch->directory = record->presentation->exec_root;
    launch->session = choose_session(options->streams);
    launch->keep_umask = options->place == PLACE_IN_PLACE && !options->exact_environment;
    for (int i = 0; i < 3; i++)
        launch->descriptors[i] = options->descriptors ? options->descriptors[i] : i;

    if (!launch_has_namespaces(launch)) {
        plan_writable(launch, &needs);
        mount_record_landlock(arena, &launch->writable, &needs, record);
        return 0;
    }
    if (plan_mounts(launch, record, entries, &needs, error) < 0)
        return -1;
    mount_record_plan(arena, &launch->mounts, &needs, record);
    return launch->isolated ? isolate_mounts(launch, record, error) : 0;
}
