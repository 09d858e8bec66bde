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
    const Events *glances = &evidence->events[EVENT_GLANCE];
    for (size_t i = 0; i < glances->count; i++) {
        Event *event = &glances->items[i];
        const Input *input = event->access->operation == ACCESS__OPERATION__READLINK
                                 ? layout_input(evidence->layout, event->location.name)
                                 : NULL;
        if (!input || !input_source(input))
            continue;
        const char *folder = folder_of(evidence, input);
        for (bool added = true; added; folder = path_parent(arena, folder)) {
            TableEntry *entry = table_insert(arena, links, folder, &added);
            entry->value = entry->value ?: event;
        }
    }
    return links;
}

/* The link, read before the event, whose real file lies nearest to what the event reached. */
static const Event *nearest_link(Evidence *evidence, const Event *event, bool *beside)
{
    const Table *links = links_read(evidence);
    const char *folder = event->location.name;
    if (!access_listed(event->access))
        folder = path_parent(evidence->arena, folder);
    if (string_equal(path_name(folder), "__pycache__"))
        folder = path_parent(evidence->arena, folder);
    for (*beside = true;; *beside = false) {
        const Event *link = table_get(links, folder);
        if (link && link->index < event->index)
            return link;
        if (!*folder || *folder == '/')
            return NULL;
        folder = path_parent(evidence->arena, folder);
    }
}

bool route_leads_into(Evidence *evidence, const Event *event)
{
    const Event *link = table_get(links_read(evidence), event->location.name);
    const Input *input = link ? layout_input(evidence->layout, link->location.name) : NULL;
    return input && string_equal(folder_of(evidence, input), event->location.name);
}

const char *route_setting(Evidence *evidence, const Event *event)
{
    static const struct {
        const char *program, *setting;
    } settings[] = {
        {"node", "node --preserve-symlinks --preserve-symlinks-main"},
        {"cc1", "gcc -fno-canonical-system-headers"},
        {"git", "GIT_CEILING_DIRECTORIES"},
    };
    if (python_is_process(evidence, event->access))
        return "PYTHONSAFEPATH=1";
    const char *program = inquiry_program(evidence->inquiry, event->access);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (string_after(program, settings[i].program))
            return settings[i].setting;
    return NULL;
}

const char *route_describe(Evidence *evidence, const Event *event)
{
    Arena *arena = evidence->arena;
    const char *requested = layout_exec_path(evidence->layout, event->access->requested);
    if (requested)
        return arena_printf(arena, "%s, which leads out of the sandbox", requested);
    if (event->location.zone != ZONE_TREE)
        return "";
    bool beside;
    const Event *link = nearest_link(evidence, event, &beside);
    if (!link)
        return "its real path, which the sandbox leaves readable";
    return arena_printf(arena, "%s is a link; %s resolved it and looked %s the real file",
                        link->location.name, inquiry_program(evidence->inquiry, link->access),
                        beside ? "beside" : "around");
}
