/* Works out everything that init and the command will need, before either exists. */
#include <fcntl.h>

#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "spawn/launch.h"
#include "spawn/needs.h"
#include "spawn/policy/downgrade.h"
#include "spawn/policy/mount_table.h"

/* As in Bazel, a TMPDIR in the action's own environment gives way to the sandbox's. */
static const char *const *make_environment(const Launch *launch, const Action *action)
{
    Arena *arena = launch->arena;
    Table variables = {0};
    for (size_t i = 0; i < action->n_env; i++)
        table_put(arena, &variables, action->env[i]->key, action->env[i]->value);
    Place place = launch->options.place;
    bool keeps_own_tmp =
        !launch->private_tmp && (place == PLACE_IN_PLACE || place == PLACE_UNSANDBOXED);
    /* Without mounts, the private folder can only be offered, not put in the place of /tmp. */
    const char *offered = launch_has_namespaces(launch) ? NULL : launch->private_tmp;
    if (!launch->options.exact_environment && !keeps_own_tmp)
        table_put(arena, &variables, "TMPDIR", offered ?: "/tmp");

    Strings environment = {ARENA_NEW(arena, const char *), 0};
    FOR_EACH_ENTRY (variable, &variables)
        strings_addf(arena, &environment, "%s=%s", variable->key, (const char *)variable->value);
    return environment.items;
}

static Session choose_session(Streams streams)
{
    if (streams == STREAMS_CAPTURED)
        return SESSION_OWN;
    SCOPED_FD int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal < 0)
        return SESSION_OWN;
    return streams == STREAMS_SHARED ? SESSION_CALLERS : SESSION_FOREGROUND;
}

static int plan_namespaces(Launch *launch, Record *record, const Inputs *entries, Error *error)
{
    Confinement *confinement = record->confinement;
    launch->identity = identity_choose(confinement);
    if (launch->identity.unmapped) {
        confinement->identity = CONFINEMENT__IDENTITY__NOBODY;
        downgrade_note(launch->arena, confinement, "identity", "nobody",
                       "root cannot be mapped into a user namespace without CAP_SETFCAP");
    }
    return mount_plan_make(launch, record, entries, error);
}

/* Bazel makes a private /tmp as we do: beside the execroot, in the sandbox's folder. */
static bool is_made_empty(const Launch *launch, const char *source)
{
    if (launch->private_tmp && string_equal(source, launch->private_tmp))
        return true;
    const char *sandbox = launch->options.place == PLACE_ADOPTED
                              ? exec_root_base(launch->arena, launch->place)
                              : NULL;
    return sandbox && string_equal(path_parent(launch->arena, source), sandbox) &&
           !path_beneath(launch->place, source);
}

static void record_mount(const Launch *launch, const PlannedMount *mount, MountTable *table)
{
    static const SandboxMount__Kind kinds[] = {
        [MOUNT_READ_ONLY] = SANDBOX_MOUNT__KIND__READ_ONLY,
        [MOUNT_WRITABLE] = SANDBOX_MOUNT__KIND__WRITABLE,
        [MOUNT_TMPFS] = SANDBOX_MOUNT__KIND__WRITABLE,
        [MOUNT_HIDDEN] = SANDBOX_MOUNT__KIND__HIDDEN,
        [MOUNT_EMPTY] = SANDBOX_MOUNT__KIND__ABSENT,
        [MOUNT_PROC] = SANDBOX_MOUNT__KIND__KERNEL,
        [MOUNT_SYS] = SANDBOX_MOUNT__KIND__KERNEL,
    };
    bool shows_source = mount_binds(mount) || (mount->kind == MOUNT_PROC && mount->source);
    SandboxMount *noted = mount_table_add(table, kinds[mount->kind],
                                          shows_source ? mount->source : "", mount->target);
    bool has_forest =
        launch->options.place == PLACE_FOREST || launch->options.place == PLACE_ADOPTED;
    if (mount->kind != MOUNT_WRITABLE)
        noted->made_empty = mount->kind == MOUNT_TMPFS;
    else if (has_forest && string_equal(mount->source, launch->place))
        noted->kind = SANDBOX_MOUNT__KIND__FOREST;
    else
        noted->made_empty = is_made_empty(launch, mount->source);
}

static void record_mounts(const Launch *launch, Record *record)
{
    const MountPlan *plan = &launch->mounts;
    MountTable table = mount_table_new(launch->arena, plan->host);
    FOR_EACH (const PlannedMount *mount, plan->list)
        if (mount->kind != MOUNT_LINK && !path_is_beneath_any(mount->target, plan->absent))
            record_mount(launch, mount, &table);
    FOR_EACH (const char *path, plan->absent)
        mount_table_add(&table, SANDBOX_MOUNT__KIND__ABSENT, "", path);
    mount_table_store(&table, record);
}

int launch_plan(Launch *launch, Record *record, const Inputs *entries, Error *error)
{
    Arena *arena = launch->arena;
    const PipelineOptions *options = &launch->options;
    const Action *action = record->action;
    launch->environment = make_environment(launch, action);
    launch->argv = strings_concat(arena, (Strings){0}, STRINGS_OF(action, args)).items;
    launch->session = choose_session(options->streams);
    launch->keep_umask = options->place == PLACE_IN_PLACE && !options->exact_environment;
    launch->timeout_millis = action->timeout_millis;
    for (int i = 0; i < 3; i++)
        launch->descriptors[i] = options->descriptors ? options->descriptors[i] : i;

    if (!launch_has_namespaces(launch))
        landlock_plan(launch);
    else if (plan_namespaces(launch, record, entries, error) < 0)
        return -1;
    record_mounts(launch, record);
    if (!options->isolated)
        return 0;
    Strings vital =
        strings_concat(arena, needs_tree_folders(arena, action), STRINGS("/usr", "/etc"));
    return mounts_isolate(arena, &launch->mounts, record->presentation->sandbox, vital, error);
}
