/* Which conditions can be changed for an action, and which actions are not run again at all. */
#include "audit/experiment/preload/preload.h"
#include "audit/experiment/verify/verifier.h"
#include "base/path.h"
#include "base/processors.h"
#include "bazel/names/exec_root.h"
#include "diagnosis/access.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/presentation.h"
#include "spawn/policy/mount_table.h"

void conditions_give_up(Verifier *verifier, Conditions conditions, const char *reason)
{
    for (Condition condition = 0; (int)condition < CONDITION_COUNT; condition++) {
        if (!(conditions & verifier->changeable & CONDITION_BIT(condition)))
            continue;
        UnchangedCondition *unchanged =
            message_new(verifier->arena, &unchanged_condition__descriptor);
        unchanged->condition = condition;
        unchanged->reason = reason;
        FIELD_ADD(verifier->arena, verifier->verification, unchanged, unchanged);
        verifier->all_changed = NULL;
    }
    verifier->changeable &= ~conditions;
}

static bool has_source_inputs(const Action *action)
{
    FOR_EACH_OF (const Input *input, action, inputs)
        if (input_source(input))
            return true;
    return false;
}

/* What the action or its profile fixes is declared, and so stays as it is. */
static Conditions undeclared_conditions(const Verifier *verifier)
{
    const Record *record = verifier->record;
    const Confinement *confinement = record->confinement;
    bool has_sources = has_source_inputs(record->action);
    const bool applies[CONDITION_COUNT] = {
        /* A test's timed waits would all end at once on a clock that is set back. */
        [CONDITION__CLOCK] = !verifier->series->is_test,
        [CONDITION__PATH] = !confinement->fixed_exec_root,
        [CONDITION__HOST_NAME] = !confinement->fake_hostname,
        [CONDITION__USER] = confinement->identity == CONFINEMENT__IDENTITY__CALLER,
        [CONDITION__TIME_ZONE] = !action_getenv(record->action, "TZ"),
        [CONDITION__CPU_COUNT] = true,
        [CONDITION__INPUT_TIMES] = has_sources,
        [CONDITION__INPUT_MODES] = has_sources,
        [CONDITION__LISTING_ORDER] = true,
        [CONDITION__LINKS] = has_sources && !presentation_has_real_files(record->presentation),
    };
    Conditions conditions = 0;
    for (int i = 0; i < CONDITION_COUNT; i++)
        conditions |= applies[i] ? CONDITION_BIT(i) : 0;
    return conditions;
}

void conditions_choose(Verifier *verifier)
{
    const Confinement *confinement = verifier->record->confinement;
    verifier->changeable = undeclared_conditions(verifier);
    verifier->pins_path = !confinement->fixed_exec_root;

    const char *obstacle = preload_obstacle(verifier->series->scratch.path);
    verifier->preloads = !obstacle;
    if (obstacle)
        conditions_give_up(verifier, CONDITIONS_PRELOADED, obstacle);
    if (processors_count() < 2)
        conditions_give_up(verifier, CONDITION_BIT(CONDITION__CPU_COUNT),
                           "this host has only one processor to use");
}

/* What the action wrote outside its sandbox, if anything. A rerun would find that already there. */
static const char *find_outside_write(Arena *arena, const Record *record)
{
    MountTable mounts = mount_table_of(arena, record);
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        if (access->error || !access_is_change(access) || access->type == ACCESS__TYPE__SPECIAL)
            continue;
        const SandboxMount *mount = mount_table_find(&mounts, access_path(access));
        bool is_own =
            mount->made_empty || path_beneath(mount->source, record->presentation->sandbox);
        if (mount->kind == SANDBOX_MOUNT__KIND__WRITABLE && !is_own)
            return access_path(access);
    }
    return NULL;
}

/* A rule that stamps its output takes one of the workspace status files as an input. */
static const char *find_stamp(const Action *action)
{
    static const char *const names[] = {BAZEL_OUT "/volatile-status.txt",
                                        BAZEL_OUT "/stable-status.txt"};
    FOR_EACH_OF (const Input *input, action, inputs)
        if (STRING_AMONG(input->path, names))
            return input->path;
    return NULL;
}

Obstacle conditions_obstacle(Arena *arena, const Record *record)
{
    const char *written = find_outside_write(arena, record), *stamp = find_stamp(record->action);
    if (written)
        return (Obstacle){VERIFICATION__SKIP__WRITES_OUTSIDE, written};
    return stamp ? (Obstacle){VERIFICATION__SKIP__STAMPED, stamp} : (Obstacle){0};
}
