#include "audit/remote/hosts.h"

#include "diagnosis/survey/host/inventory.h"

typedef struct {
    HostFiles files;
    HostIndex *packages;
} Platform;

void remote_hosts_note(Arena *arena, RemoteHosts *hosts, const Record *record)
{
    if (!record->remote)
        return;
    Platform *platform =
        table_obtain(arena, &hosts->platforms, record->remote->platform, sizeof(*platform));
    platform->packages = inventory_index_add(arena, platform->packages, record->remote->inventory);
    platform->files.elsewhere = platform->packages;
    inventory_note(arena, &platform->files, record);
}

void remote_hosts_report(Arena *arena, const RemoteHosts *hosts, Report *report)
{
    Strings names = table_sorted_keys(arena, &hosts->platforms);
    if (names.count && report->n_inventories == 1 && report->inventories[0]->n_packages == 0)
        report->n_inventories = 0;
    FOR_EACH (const char *name, names) {
        const Platform *platform = table_get(&hosts->platforms, name);
        HostInventory *inventory = inventory_take(arena, &platform->files);
        inventory->platform = name;
        FIELD_ADD(arena, report, inventories, inventory);
    }
}
