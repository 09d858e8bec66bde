#include "proto/store/migration.h"

#include "base/path.h"
#include "base/string_list.h"
#include "base/table.h"
#include "proto/access.h"
#include "proto/codec/message.h"
#include "proto/gap.h"

/* Release 1.0 took every file that was opened for writing for the action's own. */
static void assume_creation(Trace *trace)
{
    for (size_t i = 0; i < trace->n_accesses; i++) {
        Access *write = trace->accesses[i], *before = i ? trace->accesses[i - 1] : write;
        /* A write to a folder is O_TMPFILE, which makes no name. */
        if (write->operation != ACCESS__OPERATION__WRITE || write->error ||
            write->type == ACCESS__TYPE__FOLDER)
            continue;
        write->created = true;
        if (before->operation == ACCESS__OPERATION__READ && !before->error &&
            string_equal(access_path(before), access_path(write)))
            before->created = true;
    }
    trace->knows_creation = true;
}

/* Release 1.0 kept these folders visible beneath a private /tmp, and did not list them. */
static void list_visible_folders(Arena *arena, const Record *record)
{
    const Action *action = record->action;
    Confinement *confinement = record->confinement;
    const char *folders[] = {action->workspace, action->output_base, action->exec_root,
                             record->home};
    for (size_t i = 0; confinement->private_tmp && i < COUNT_OF(folders); i++) {
        const char *rest = path_beneath(folders[i], "/tmp");
        if (rest && *rest && !path_is_beneath_any(folders[i], STRINGS_OF(confinement, writable)))
            FIELD_ADD(arena, confinement, readable, folders[i]);
    }
}

void record_migrate(Arena *arena, Record *record)
{
    if (!string_after(record->spinney_version, "1.0.") || record->trace->knows_creation)
        return;
    assume_creation(record->trace);
    list_visible_folders(arena, record);
    Gap *gap = gap_new(arena, "old-record",
                       "release 1.0 did not record what the rules about the host, shared state and "
                       "leaks need; run the action again");
    FIELD_ADD(arena, record, missing_facts, gap);
}

void record_migrate_owners(Record *record, HostInventory *inventory)
{
    if (!record->survey->revision && !record->action->fetch)
        record->survey->owners = inventory;
}

static BazelTarget *target_of(Arena *arena, BazelFacts *facts, Table *targets,
                              const BazelSupplier *supplier)
{
    BazelTarget *target = table_get(targets, supplier->label);
    if (!target) {
        target = message_new(arena, &bazel_target__descriptor);
        target->label = supplier->label;
        table_put(arena, targets, target->label, target);
        FIELD_ADD(arena, facts, targets, target);
    }
    target->kind = supplier->kind;
    target->visibility = supplier->visibility;
    target->n_visibility = supplier->n_visibility;
    target->declared_visibility = supplier->declared_visibility;
    target->n_declared_visibility = supplier->n_declared_visibility;
    return target;
}

static void add_value(Arena *arena, BazelTarget *rule, const char *name, const char *label)
{
    size_t i = 0;
    while (i < rule->n_values && !string_equal(rule->values[i]->name, name))
        i++;
    if (i == rule->n_values)
        FIELD_ADD(arena, rule, values, message_new(arena, &bazel_attribute__descriptor));
    rule->values[i]->name = name;
    FIELD_ADD(arena, rule->values[i], values, label);
}

void facts_migrate(Arena *arena, BazelFacts *facts)
{
    Table targets = {0};
    for (size_t i = 0; facts->n_files && i < facts->n_targets; i++)
        table_put(arena, &targets, facts->targets[i]->label, facts->targets[i]);
    FOR_EACH_OF (const BazelFile *file, facts, files) {
        const char *in_bin = string_after(file->path, "bazel-out/");
        in_bin = in_bin ? string_after(in_bin + strcspn(in_bin, "/"), "/bin/") : NULL;
        const char *path = in_bin ?: file->path;
        if (file->generator) {
            BazelTarget *generator = target_of(arena, facts, &targets, file->generator);
            FIELD_ADD(arena, generator, outputs, path);
        }
        /* A file is looked up by its path, so any label with that path will do. */
        const char *label = file->target ? target_of(arena, facts, &targets, file->target)->label
                                         : arena_printf(arena, "//:%s", path);
        FOR_EACH_OF (const BazelSupplier *owner, file, owners)
            add_value(arena, target_of(arena, facts, &targets, owner), owner->attribute, label);
    }
    facts->n_files = 0;
}
