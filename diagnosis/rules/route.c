#include "diagnosis/rules/route.h"

#include "diagnosis/rules/python.h"
#include "diagnosis/rules/rule.h"
#include "proto/action.h"

/* The name in the tree of the folder that holds an input's source. */
static const char *folder_of(const Evidence *evidence, const Input *input)
{
    const char *exec_root = evidence->record->action->exec_root;
    const char *source = path_join(evidence->arena, exec_root, input_source(input));
    return path_parent(evidence->arena, layout_locate(evidence->layout, source).name);
}

/* From each folder of the tree to the first link that was read and leads to somewhere beneath it.
 */
static const Table *links_read(Evidence *evidence)
{
    if (evidence->links_read)
        return evidence->links_read;
    Arena *arena = evidence->arena;
    Table *links = evidence->links_read = ARENA_NEW(arena, Table);
    const Observations *links_seen = &evidence->observations[OBSERVED_LINK_SEEN];
    for (size_t i = 0; i < links_seen->count; i++) {
        Observation *observation = &links_seen->items[i];
        const Input *input = observation->access->operation == ACCESS__OPERATION__READLINK
                                 ? layout_input(evidence->layout, observation->location.name)
                                 : NULL;
        if (!input || !input_source(input))
            continue;
        const char *folder = folder_of(evidence, input);
        for (bool added = true; added; folder = path_parent(arena, folder)) {
            TableEntry *entry = table_insert(arena, links, folder, &added);
            entry->value = entry->value ?: observation;
        }
    }
    return links;
}

/* The link, read before the observation, whose real file lies nearest to what the observation
 * reached. */
static const Observation *nearest_link(Evidence *evidence, const Observation *observation,
                                       bool *beside)
{
    const Table *links = links_read(evidence);
    const char *folder = observation->location.name;
    if (!access_listed(observation->access))
        folder = path_parent(evidence->arena, folder);
    if (string_equal(path_name(folder), "__pycache__"))
        folder = path_parent(evidence->arena, folder);
    for (*beside = true;; *beside = false) {
        const Observation *link = table_get(links, folder);
        if (link && link->index < observation->index)
            return link;
        if (!*folder || *folder == '/')
            return NULL;
        folder = path_parent(evidence->arena, folder);
    }
}

bool route_leads_into(Evidence *evidence, const Observation *observation)
{
    const Observation *link = table_get(links_read(evidence), observation->location.name);
    const Input *input = link ? layout_input(evidence->layout, link->location.name) : NULL;
    return input && string_equal(folder_of(evidence, input), observation->location.name);
}

const char *route_setting(Evidence *evidence, const Observation *observation)
{
    static const struct {
        const char *program, *setting;
    } settings[] = {
        {"node", "node --preserve-symlinks --preserve-symlinks-main"},
        {"cc1", "gcc -fno-canonical-system-headers"},
        {"git", "GIT_CEILING_DIRECTORIES"},
    };
    if (python_is_process(evidence, observation->access))
        return "PYTHONSAFEPATH=1";
    const char *program = diagnosis_program(evidence->builder, observation->access);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (string_after(program, settings[i].program))
            return settings[i].setting;
    return NULL;
}

const char *route_describe(Evidence *evidence, const Observation *observation)
{
    Arena *arena = evidence->arena;
    const char *requested = layout_exec_path(evidence->layout, observation->access->requested);
    if (requested)
        return arena_printf(arena, "%s, which leads out of the sandbox", requested);
    if (observation->location.zone != ZONE_TREE)
        return "";
    bool beside;
    const Observation *link = nearest_link(evidence, observation, &beside);
    if (!link)
        return "its real path, which the sandbox leaves readable";
    return arena_printf(arena, "%s is a link; %s resolved it and looked %s the real file",
                        link->location.name, diagnosis_program(evidence->builder, link->access),
                        beside ? "beside" : "around");
}
