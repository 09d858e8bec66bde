/* What is particular to this machine in the bytes of an action's outputs, and of its inputs. */
#include <limits.h>

#include "base/walk.h"
#include "diagnosis/survey/inspect.h"
#include "diagnosis/survey/surveyor.h"

enum {
    /* A launcher or a template is read early, while a compiler goes on to hundreds of headers. */
    MOST_FETCHED_INPUTS = 8,
};

/* The paths that are looked for. The one that says the most comes first. */
enum {
    OF_SANDBOX,
    OF_FOREST,
    OF_OUTPUT_BASE,
    OF_WORKSPACE,
    NEEDLES,
};

typedef struct {
    const char *paths[NEEDLES]; /* NULL for one that is not looked for */
    bool in_no_input[NEEDLES];
} Needles;

static const char *if_telling(const char *path)
{
    return strlen(path) > 1 && strlen(path) < PATH_MAX ? path : NULL;
}

static Needles needles_of_machine(const Action *action)
{
    Needles needles = {.paths[OF_WORKSPACE] = if_telling(action->workspace)};
    if (!string_equal(action->exec_root, action->workspace))
        needles.paths[OF_OUTPUT_BASE] =
            if_telling(*action->output_base ? action->output_base : action->exec_root);
    return needles;
}

static EmbeddedPath *new_embedded(Arena *arena, const char *name, int needle, uint64_t offset)
{
    EmbeddedPath *embedded = message_new(arena, &embedded_path__descriptor);
    embedded->output = arena_string(arena, name);
    embedded->offset = offset;
    if (needle >= OF_OUTPUT_BASE)
        embedded->place = needle == OF_WORKSPACE ? EMBEDDED_PATH__PLACE__WORKSPACE
                                                 : EMBEDDED_PATH__PLACE__OUTPUT_BASE;
    return embedded;
}

static const char *source_file(const Surveyor *surveyor, const Input *input)
{
    return path_join(surveyor->scratch, surveyor->record->action->exec_root, input_source(input));
}

/* Whether an input that was read holds the path too. A tool's bytes are not copied into outputs. */
static bool came_with_an_input(Surveyor *surveyor, const char *needle)
{
    Table scanned = {0};
    FOR_EACH_OF (const Access *access, surveyor->record->trace, accesses) {
        bool opened = access_read(access) && access->operation == ACCESS__OPERATION__READ;
        const Input *input = opened ? layout_entrance(&surveyor->layout, access) : NULL;
        if (!input || input->tool || !table_add(surveyor->scratch, &scanned, access->requested))
            continue;
        const char *exec_path = layout_exec_path(&surveyor->layout, access->requested);
        const char *file = path_join(surveyor->scratch, source_file(surveyor, input),
                                     path_beneath(exec_path, input->path) ?: "");
        if (path_scan_file(file, &(PathScan){&needle, .count = 1}, &(uint64_t){0}) >= 0)
            return true;
    }
    return false;
}

/* Returns whether the file has a path that the action put there. */
static bool check_output(Surveyor *surveyor, Needles *needles, const char *file, const char *name)
{
    const PathScan scan = {needles->paths, .count = NEEDLES};
    uint64_t offset;
    int found;
    /* A path that was only passed on is charged to the action that made the input. */
    while ((found = path_scan_file(file, &scan, &offset)) >= 0 && !needles->in_no_input[found]) {
        if (came_with_an_input(surveyor, needles->paths[found]))
            needles->paths[found] = NULL;
        else
            needles->in_no_input[found] = true;
    }
    if (found < 0 || KNOWN_PATH(programs_any_tool(surveyor->programs), logs, name))
        return false;
    SURVEY_ADD(surveyor, embedded_paths, new_embedded(surveyor->arena, name, found, offset));
    return true;
}

void survey_embedded_paths(Surveyor *surveyor)
{
    Arena *scratch = surveyor->scratch;
    const Record *record = surveyor->record;
    const char *sandbox = record->presentation->sandbox, *forest = record->presentation->exec_root;
    /* All that a test leaves is its log, which nothing is built from. */
    if (record_is_test(record))
        return;
    Needles needles = needles_of_machine(record->action);
    needles.paths[OF_SANDBOX] = if_telling(sandbox);
    if (!record->confinement->fixed_exec_root && !path_beneath(forest, sandbox) &&
        !surveyor->layout.traits->shares_exec_root)
        needles.paths[OF_FOREST] = if_telling(forest);
    needles.in_no_input[OF_SANDBOX] = needles.in_no_input[OF_FOREST] = true;

    for (size_t i = 0; i < record->action->n_outputs && i < record->outcome->n_products; i++) {
        const Output *output = record->action->outputs[i];
        const char *path =
            path_join(scratch, surveyor->options->output_root, output_destination(output));
        if (record->outcome->products[i]->type == PRODUCT__TYPE__FILE)
            check_output(surveyor, &needles, path, output->path);
        if (record->outcome->products[i]->type != PRODUCT__TYPE__FOLDER)
            continue;
        FOR_EACH (const char *member, walk_find(scratch, path, DT_REG))
            if (check_output(surveyor, &needles, path_join(scratch, path, member),
                             path_join(scratch, output->path, member)))
                break;
    }
}

void survey_paths_in_inputs(Surveyor *surveyor)
{
    Needles needles = needles_of_machine(surveyor->record->action);
    const PathScan scan = {needles.paths, NEEDLES, .small_files_only = true};
    Table scanned = {0};
    FOR_EACH_OF (const Access *access, surveyor->record->trace, accesses) {
        const Input *input =
            access_read(access) ? layout_entrance(&surveyor->layout, access) : NULL;
        const char *name = input ? layout_source_name(&surveyor->layout, input) : "";
        if (!exec_path_within_external(name) || !table_add(surveyor->scratch, &scanned, name))
            continue;
        uint64_t offset;
        int found = path_scan_file(source_file(surveyor, input), &scan, &offset);
        if (found >= 0)
            SURVEY_ADD(surveyor, paths_in_inputs,
                       new_embedded(surveyor->arena, name, found, offset));
        if (scanned.count == MOST_FETCHED_INPUTS)
            return;
    }
}

/* Inputs that Python has compiled on this machine, and that a glob has then picked up. */
void survey_bytecode(Surveyor *surveyor)
{
    Table repositories = {0};
    FOR_EACH_OF (const Input *input, surveyor->record->action, inputs) {
        if (!string_ends_with(input->path, ".pyc") || !path_is_in_pycache(input->path))
            continue;
        const char *name = layout_source_name(&surveyor->layout, input);
        if (!name || exec_path_within_configuration(name))
            continue;
        const char *repository = path_repository(surveyor->scratch, name) ?: "";
        if (table_add(surveyor->scratch, &repositories, repository) &&
            bytecode_is_local(source_file(surveyor, input)))
            SURVEY_ADD(surveyor, local_bytecode, name);
    }
}
