#include "diagnosis/rules/route.h"

#include "diagnosis/rules/python.h"
#include "diagnosis/rules/rule.h"
#include "proto/action.h"

/* In a key of Evidence.links_read: any process that only prints where a link leads, as realpath. */
#define HELPER (-1)

/* The name in the tree of the folder that holds an input's source. */
static const char *folder_of(const Evidence *evidence, const Input *input)
{
    return path_parent(evidence->arena, layout_source_name(evidence->layout, input));
}

static const char *key_of(const Evidence *evidence, int64_t process, const char *folder)
{
    return arena_printf(evidence->arena, "%lld %s", (long long)process, folder);
}

/* For each process, whether it read anything but the host's own files. `realpath` does not. */
static bool *find_readers(const Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    bool *readers = ARENA_ARRAY(evidence->arena, bool, trace->n_processes);
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        int64_t image = programs_image(trace, access->process);
        if (image < 0 || readers[image] || !access_read(access))
            continue;
        Zone zone = layout_locate(evidence->layout, access_path(access)).zone;
        readers[image] = zone == ZONE_TREE || zone == ZONE_FOREST;
    }
    return readers;
}

static void note_link(Evidence *evidence, int64_t process, const char *folder, Observation *link)
{
    for (bool added = true; added; folder = path_parent(evidence->arena, folder)) {
        TableEntry *entry = table_insert(evidence->arena, evidence->links_read,
                                         key_of(evidence, process, folder), &added);
        entry->value = entry->value ?: link;
    }
}

/* From a process and a folder of the tree to the first link that it read into there or beneath. */
static const Table *links_read(Evidence *evidence)
{
    if (evidence->links_read)
        return evidence->links_read;
    evidence->links_read = ARENA_NEW(evidence->arena, Table);
    const bool *readers = find_readers(evidence);
    const Observations *links_seen = &evidence->observations[OBSERVED_LINK_SEEN];
    for (size_t i = 0; i < links_seen->count; i++) {
        Observation *link = &links_seen->items[i];
        const Input *input = link->access->operation == ACCESS__OPERATION__READLINK
                                 ? layout_input(evidence->layout, link->location.name)
                                 : NULL;
        int64_t image = programs_image(evidence->record->trace, link->access->process);
        if (!input || !input_source(input) || image < 0)
            continue;
        note_link(evidence, image, folder_of(evidence, input), link);
        if (!readers[image])
            note_link(evidence, HELPER, folder_of(evidence, input), link);
    }
    return evidence->links_read;
}

/* A real path comes from the process itself, from one that started it, or from a helper. */
static const Observation *link_into(Evidence *evidence, const Observation *observation,
                                    const char *folder)
{
    const Trace *trace = evidence->record->trace;
    for (int64_t process = programs_image(trace, observation->access->process);;
         process = programs_image(trace, trace->processes[process]->parent)) {
        const Observation *link =
            table_get(links_read(evidence), key_of(evidence, process, folder));
        if (link && link->index < observation->index)
            return link;
        if (process == HELPER)
            return NULL;
    }
}

/* The link, read before the observation, whose real file lies nearest to what that reached. */
static const Observation *nearest_link(Evidence *evidence, const Observation *observation,
                                       bool *beside)
{
    const char *folder = observation->location.name;
    if (!access_listed(observation->access))
        folder = path_parent(evidence->arena, folder);
    for (*beside = true;; *beside = false) {
        const Observation *link = link_into(evidence, observation, folder);
        if (link || !*folder || *folder == '/')
            return link;
        folder = path_parent(evidence->arena, folder);
    }
}

/* The setting of the tool that resolved the link, if it would have made a difference; or NULL. */
static const char *setting_against(Evidence *evidence, const Observation *link,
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

static const char *describe_link(Evidence *evidence, const Observation *link,
                                 const Observation *observation, bool beside)
{
    Text text = text_new(evidence->arena);
    text_printf(&text, "%s is a link; %s resolved it and looked %s the real file",
                link->location.name, diagnosis_program(evidence->builder, link->access),
                beside ? "beside" : "around");
    const char *setting = setting_against(evidence, link, observation);
    bool can_seal = rule_can_seal(evidence->record);
    if (setting && can_seal)
        text_printf(&text, " (%s would stop that); so would the profile \"sealed\"", setting);
    else if (setting || can_seal)
        text_printf(&text, " (%s would stop that)", setting ?: "the profile \"sealed\"");
    return text.bytes;
}

const char *route_describe(Evidence *evidence, const Observation *observation)
{
    Arena *arena = evidence->arena;
    const Access *access = observation->access;
    const char *requested = layout_exec_path(evidence->layout, access->requested);
    const Input *entrance = layout_entrance(evidence->layout, access);
    if (entrance)
        return arena_printf(arena, "%s, a link that leads out of the folder input %s", requested,
                            entrance->path);
    if (evidence->layout->unsandboxed && observation->location.zone == ZONE_TREE)
        return "the shared execroot, since it runs without a sandbox";
    if (requested)
        return arena_printf(arena, "%s, which leads out of the sandbox", requested);
    if (observation->location.zone != ZONE_TREE)
        return "";
    bool beside;
    const Observation *link = nearest_link(evidence, observation, &beside);
    if (!link)
        return "its real path, which the sandbox leaves readable";
    return describe_link(evidence, link, observation, beside);
}
