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
    FOR_EACH (const Observation *link, evidence->observations[OBSERVED_LINK_SEEN]) {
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
static const Observation *link_into(const Evidence *evidence, const Observation *escape,
                                    const char *folder)
{
    const Trace *trace = evidence->record->trace;
    const Table *folders = evidence_index(evidence, find_links_read);
    for (int64_t process = programs_image(trace, escape->access->process);;
         process = programs_image(trace, trace->processes[process]->parent)) {
        const Observation *link = table_get(&folders[process], folder);
        if (link && link->index < escape->index)
            return link;
        if (process == HELPER)
            return NULL;
    }
}

/* The setting of the tool that resolved the link, if it would have made a difference; or NULL. */
static const char *setting_against(const Evidence *evidence, const Observation *link,
                                   const Observation *escape)
{
    const Tool *tool = evidence_tool(evidence, link->access);
    if (!*tool->stays_inside_with ||
        rule_is_set_already(evidence, link->access, tool->stays_inside_with) ||
        (tool->python_finder && !python_escaped_by_itself(evidence, link, escape)))
        return NULL;
    return tool->stays_inside_with;
}

/* By the link, read before the escape, whose real file lies nearest to what that reached. */
static const char *describe_link(Arena *arena, const Evidence *evidence, const Observation *escape)
{
    const char *folder = escape->location.name, *place = "beside";
    if (!access_listed(escape->access))
        folder = path_parent(arena, folder);
    const Observation *link;
    while (!(link = link_into(evidence, escape, folder))) {
        if (!*folder || *folder == '/')
            return "its real path, which the sandbox leaves readable";
        folder = path_parent(arena, folder);
        place = "around";
    }
    Text text = text_new(arena);
    text_printf(&text, "%s is a link; %s resolved it and looked %s the real file",
                link->location.name, path_name(evidence_process(evidence, link->access)->program),
                place);
    const char *setting = setting_against(evidence, link, escape);
    bool sealed = rule_can_advise_sealed(evidence);
    if (setting && sealed)
        text_printf(&text, " (%s would stop that); so would the profile \"sealed\"", setting);
    else if (setting || sealed)
        text_printf(&text, " (%s would stop that)", setting ?: "the profile \"sealed\"");
    return text.bytes;
}

static const char *describe(Arena *arena, const Evidence *evidence, const Observation *escape)
{
    const Access *access = escape->access;
    const char *requested = layout_exec_path(evidence->layout, access->requested);
    const Input *entrance = layout_entrance(evidence->layout, access);
    if (entrance)
        return arena_printf(arena, "%s, a link that leads out of the folder input %s", requested,
                            entrance->path);
    if (evidence->layout->traits->shares_exec_root && escape->location.zone == ZONE_TREE)
        return "the shared execroot, since it runs without a sandbox";
    if (requested)
        return arena_printf(arena, "%s, which leads out of the sandbox", requested);
    return escape->location.zone == ZONE_TREE ? describe_link(arena, evidence, escape) : "";
}

void route_describe(Reporter *out, const Observation *escape)
{
    SCOPED_ARENA Arena scratch = arena_like(out->evidence->arena);
    out->finding->via = rule_share(out, describe(&scratch, out->evidence, escape));
}
