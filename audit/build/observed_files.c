/* An audit's folder keeps the states of the undeclared files that its build used. */
#include <inttypes.h>

#include "audit/build/folder.h"
#include "audit/index/index.h"
#include "base/caller.h"
#include "base/path.h"
#include "diagnosis/survey/host/inventory.h"
#include "proto/codec/message.h"

static bool *find_facts_in_use(Arena *arena, const Index *index, bool incremental)
{
    bool *used = ARENA_ARRAY(arena, bool, index->fact_count);
    FOR_EACH_ENTRY (entry, &index->actions) {
        const IndexedAction *action = entry->value;
        bool counts =
            incremental || action->build == index->build || *action->primary_output == '@';
        for (size_t j = 0; counts && j < action->spawns.count; j++)
            for (FactCursor at = {.spawn = action->spawns.items[j]}; index_next_fact(&at);)
                used[at.number] = true;
    }
    return used;
}

static bool is_unowned(Arena *arena, const Index *index, const HostIndex *host, const Fact *fact)
{
    const ObservedInput *input = &fact->question->input;
    if (input->aspect != OBSERVED_INPUT__ASPECT__CONTENTS || !observed_input_is_of_host(input))
        return false;
    const char *path = path_resolve(arena, state_path(arena, &index->places, input));
    const HostPackage *package = inventory_owner(host, path);
    return package && !*package->version;
}

void observed_files_store(Arena *arena, const Audit *audit, AuditIndex *out)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Error absent; /* as it is for the drop-in */
    Places places = {"", audit->output_base, caller.home ?: ""};
    Index *index = index_open(&scratch, &places, false, &absent);
    if (!index)
        return;
    const bool *used = find_facts_in_use(&scratch, index, audit->options.incremental);
    const HostIndex *host = out->inventory ? inventory_index(&scratch, out->inventory) : NULL;
    uint64_t unowned = 0;
    for (size_t i = 0; i < index->fact_count; i++) {
        const Fact *fact = &index->facts[i];
        if (!used[i] || !observed_input_counts(&fact->question->input))
            continue;
        ObservedFile *file = message_new(arena, &observed_file__descriptor);
        file->path = arena_string(arena, state_display(&scratch, &fact->question->input));
        file->aspect = fact->question->input.aspect;
        file->state = fact->state;
        FIELD_ADD(arena, out, observed, file);
        if (host && is_unowned(&scratch, index, host, fact))
            unowned += fact->state;
    }
    index_close(index);
    if (unowned) {
        const char *packages = out->inventory->fingerprint;
        out->inventory->fingerprint =
            arena_printf(arena, "%016" PRIx64, string_hash(unowned, packages));
    }
}
