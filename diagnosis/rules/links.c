/* The rule about tools that treat the forest's links as links. */
#include "diagnosis/rules/python.h"
#include "diagnosis/rules/rule.h"

/* A listing gives these all that they want, or they follow links whatever the listing says. */
static bool wants_only_names(Evidence *evidence, const Access *access)
{
    static const char *const programs[] = {"ls",    "sh",    "bash", "dash",  "zsh", "make",
                                           "gmake", "javac", "java", "cmake", "rm"};
    const Process *process = diagnosis_process(evidence->builder, access);
    const char *program = path_name(process->program);
    if (string_equal(program, "find"))
        return process->n_args < 8 && !strings_contain(process->args, process->n_args, "-type");
    return strings_contain(programs, COUNT_OF(programs), program) ||
           string_ends_with(program, ".sh");
}

/* How many links to inputs a folder has directly in it, if none of them was followed; else 0. */
static size_t count_neglected(Evidence *evidence, const char *folder)
{
    bool added;
    TableEntry *known = table_insert(evidence->arena, &evidence->neglected, folder, &added);
    if (!added)
        return known->number;
    size_t count, links = 0, length = strlen(folder) + (*folder != '\0');
    Input *const *inputs = layout_inputs_beneath(evidence->layout, folder, &count);
    for (size_t i = 0; i < count; i++) {
        const char *path = inputs[i]->path, *slash = strchr(path + length, '/');
        if (slash) {
            size_t deeper;
            layout_inputs_beneath(evidence->layout,
                                  arena_bytes(evidence->arena, path, slash - path), &deeper);
            i += deeper ? deeper - 1 : 0;
        } else if (layout_is_link(evidence->layout, inputs[i])) {
            if (use_followed(evidence_use(evidence), inputs[i]))
                return 0;
            links++;
        }
    }
    return known->number = links;
}

static const char *cure_for(const char *program)
{
    static const struct {
        const char *program, *fix;
    } cures[] = {
        {"tar", "use tar -h (--dereference)"},
        {"find", "use find -L, or -xtype f"},
        {"cp", "use cp -L"},
        {"grep", "use grep -R in place of -r"},
        {"rsync", "use rsync -L"},
        {"zip", "leave out zip's -y"},
        {"cpio", "use cpio -L"},
        {"stat", "use stat -L"},
        {"du", "use du -L"},
        {"ls", "use ls -L"},
    };
    for (size_t i = 0; i < COUNT_OF(cures); i++)
        if (string_equal(program, cures[i].program))
            return cures[i].fix;
    return "make the tool follow links, or stage real files with --stage copy";
}

static void advise(Evidence *evidence, Finding *finding)
{
    finding->fix = cure_for(finding->program);
    finding->cause = arena_printf(evidence->arena, "link-not-followed by %s", finding->program);
}

static void judge_listing(Evidence *evidence, const Observation *observation)
{
    const char *folder = observation->location.name;
    if (wants_only_names(evidence, observation->access) ||
        table_find(&evidence->seen_as_links, folder) || !count_neglected(evidence, folder) ||
        python_lists_like_finder(evidence, observation))
        return;
    const char *shown = *folder ? folder : ".";
    advise(evidence, rule_report(evidence, observation->access, shown,
                                 "listed %s, and opened none of its inputs there", shown));
}

bool judge_link_not_followed(Evidence *evidence, const Observation *observation)
{
    if (evidence->failed || access_listed(observation->access))
        return false;
    const char *path = observation->location.name;
    const Input *input = layout_input(evidence->layout, path);
    if (!input || !layout_is_link(evidence->layout, input) ||
        use_followed(evidence_use(evidence), input) ||
        evidence_made(evidence, access_path(observation->access), SIZE_MAX))
        return true;
    /* Whatever walks a folder looks at its links in passing; to copy one, it must be read. */
    const char *folder = path_parent(evidence->arena, path);
    bool copied = observation->access->operation == ACCESS__OPERATION__READLINK &&
                  !string_equal(diagnosis_program(evidence->builder, observation->access), "ls");
    if (!copied && !count_neglected(evidence, folder))
        return true;
    table_add(evidence->arena, &evidence->seen_as_links, folder);
    advise(evidence, rule_report(evidence, observation->access, path,
                                 "saw its input %s only as a link", path));
    return true;
}

void review_listings(Evidence *evidence)
{
    const Observations *links_seen = &evidence->observations[OBSERVED_LINK_SEEN];
    for (size_t i = 0; !evidence->failed && i < links_seen->count; i++)
        if (access_listed(links_seen->items[i].access))
            judge_listing(evidence, &links_seen->items[i]);
}
