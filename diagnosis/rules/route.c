/* How an action got out of its forest, and what would keep it in. */
#include "diagnosis/rules/rule.h"

/* Stands for any process that only prints where a link leads, as realpath does. */
#define HELPER (-1)

/* For each process, whether it read anything but the host's own files. `realpath` does not. */
static bool *find_readers(const Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    bool *readers = ARENA_ARRAY(evidence->arena, bool, trace->n_processes);
    FOR_EACH_OF (const Access *access, trace, accesses) {
        int64_t image = programs_image(trace, access->process);
        if (image < 0 || readers[image] || !access_read(access))
            continue;
        Zone zone = layout_zone(evidence->layout, access_path(access));
        readers[image] = zone == ZONE_TREE || zone == ZONE_FOREST;
    }
    return readers;
}

static void note_link(Arena *arena, Table *folders, const char *source, const Observation *link)
{
    for (bool added = true; added;) {
        source = path_parent(arena, source);
        TableEntry *entry = table_insert(arena, folders, source, &added);
        entry->value = entry->value ?: (void *)link;
    }
}

/*
 * A Table for each process, and before them one for HELPER. It goes from a folder of the tree to
 * the first link that the process read whose real file lies in or beneath that folder.
 */
static void *find_links_read(const Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    Table *folders = ARENA_ARRAY(evidence->arena, Table, trace->n_processes + 1) + 1;
    const bool *readers = find_readers(evidence);
    const Observations *links_seen = &evidence->observations[OBSERVED_LINK_SEEN];
    FOR_EACH (const Observation *link, *links_seen) {
        const Input *input = link->access->operation == ACCESS__OPERATION__READLINK
                                 ? layout_input(evidence->layout, link->location.name)
                                 : NULL;
        const char *source = input ? layout_source_name(evidence->layout, input) : NULL;
        int64_t image = programs_image(trace, link->access->process);
        if (source)
            note_link(evidence->arena, &folders[image], source, link);
        if (source && !readers[image])
            note_link(evidence->arena, &folders[HELPER], source, link);
    }
    return folders;
}

/* A real path comes from the process itself, from one that started it, or from a helper. */
static const Observation *link_into(const Evidence *evidence, const Observation *observation,
                                    const char *folder)
{
    const Trace *trace = evidence->record->trace;
    const Table *folders = evidence_index(evidence, find_links_read);
    for (int64_t process = programs_image(trace, observation->access->process);;
         process = programs_image(trace, trace->processes[process]->parent)) {
        const Observation *link = table_get(&folders[process], folder);
        if (link && link->index < observation->index)
            return link;
        if (process == HELPER)
            return NULL;
    }
}

/* The link, read before the observation, whose real file lies nearest to what that reached. */
static const Observation *nearest_link(Arena *arena, const Evidence *evidence,
                                       const Observation *observation, bool *beside)
{
    const char *folder = observation->location.name;
    if (!access_listed(observation->access))
        folder = path_parent(arena, folder);
    for (*beside = true;; *beside = false) {
        const Observation *link = link_into(evidence, observation, folder);
        if (link || !*folder || *folder == '/')
            return link;
        folder = path_parent(arena, folder);
    }
}

/* The setting of the tool that resolved the link, if it would have made a difference; or NULL. */
static const char *setting_against(const Evidence *evidence, const Observation *link,
                                   const Observation *observation)
{
    const Tool *tool = evidence_tool(evidence, link->access);
    const char *setting = tool->stays_inside_with;
    if (!*setting || rule_is_set_already(evidence, link->access, setting))
        return NULL;
    if (tool->python_finder && !python_escaped_by_itself(evidence, link, observation))
        return NULL;
    return setting;
}

static const char *describe_link(Arena *arena, const Evidence *evidence, const Observation *link,
                                 const Observation *observation, bool beside)
{
    Text text = text_new(arena);
    text_printf(&text, "%s is a link; %s resolved it and looked %s the real file",
                link->location.name, path_name(evidence_process(evidence, link->access)->program),
                beside ? "beside" : "around");
    const char *setting = setting_against(evidence, link, observation);
    bool sealed = rule_can_advise_sealed(evidence);
    if (setting && sealed)
        text_printf(&text, " (%s would stop that); so would the profile \"sealed\"", setting);
    else if (setting || sealed)
        text_printf(&text, " (%s would stop that)", setting ?: "the profile \"sealed\"");
    return text.bytes;
}

static const char *describe(Arena *arena, const Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const char *requested = layout_exec_path(evidence->layout, access->requested);
    const Input *entrance = layout_entrance(evidence->layout, access);
    if (entrance)
        return arena_printf(arena, "%s, a link that leads out of the folder input %s", requested,
                            entrance->path);
    if (evidence->layout->traits->shares_exec_root && observation->location.zone == ZONE_TREE)
        return "the shared execroot, since it runs without a sandbox";
    if (requested)
        return arena_printf(arena, "%s, which leads out of the sandbox", requested);
    if (observation->location.zone != ZONE_TREE)
        return "";
    bool beside;
    const Observation *link = nearest_link(arena, evidence, observation, &beside);
    if (!link)
        return "its real path, which the sandbox leaves readable";
    return describe_link(arena, evidence, link, observation, beside);
}

const char *route_describe(Reporter *out, const Observation *observation)
{
    SCOPED_ARENA Arena scratch = arena_like(out->evidence->arena);
    return rule_share(out, describe(&scratch, out->evidence, observation));
}
