/* Absolute paths of this machine in the bytes of an action's outputs, and of its fetched inputs. */
#include <fts.h>
#include <limits.h>

#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/survey/path_scan.h"
#include "diagnosis/survey/surveyor.h"
#include "proto/action.h"
#include "proto/codec/message.h"

enum {
    MOST_NEEDLES = 4,
    /* A launcher or a template is read early, while a compiler goes on to hundreds of headers. */
    MOST_FETCHED_INPUTS = 8,
};

typedef struct {
    const char *path;
    EmbeddedPath__Place place;
    enum {
        ORIGIN_UNKNOWN,
        ORIGIN_ACTION,
        ORIGIN_INPUT, /* it was only passed on, and is charged to the action that made the input */
    } origin;
} Needle;

typedef struct {
    Surveyor *surveyor;
    Needle needles[MOST_NEEDLES]; /* the one that says the most comes first */
    size_t needle_count;
    bool small_files_only;
} OutputScanner;

/* The first of the needles that is found in a file, and may be the action's own doing; or NULL. */
static Needle *scan_file(OutputScanner *scanner, const char *path, Needle *needles, size_t count,
                         uint64_t *offset)
{
    const char *paths[MOST_NEEDLES];
    for (size_t i = 0; i < count; i++)
        paths[i] = needles[i].origin == ORIGIN_INPUT ? NULL : needles[i].path;
    int found = path_scan_file(path, &(PathScan){paths, count, scanner->small_files_only}, offset);
    return found < 0 ? NULL : &needles[found];
}

/*
 * Whether an input that was read holds the path too. None can hold this sandbox's own, and a tool's
 * bytes are not copied into outputs.
 */
static bool came_with_an_input(OutputScanner *scanner, Needle *needle)
{
    Surveyor *surveyor = scanner->surveyor;
    const Record *record = surveyor->record;
    Table scanned = {0};
    for (size_t i = 0;
         needle->place != EMBEDDED_PATH__PLACE__SANDBOX && i < record->trace->n_accesses; i++) {
        const Access *access = record->trace->accesses[i];
        bool opened = access_read(access) && access->operation == ACCESS__OPERATION__READ;
        const Input *input = opened ? layout_entrance(&surveyor->layout, access) : NULL;
        if (!input || input->tool || !table_add(surveyor->arena, &scanned, access->requested))
            continue;
        const char *exec_path = layout_exec_path(&surveyor->layout, access->requested);
        const char *source =
            path_join(surveyor->arena, record->action->exec_root, input_source(input));
        source = path_join(surveyor->arena, source, path_beneath(exec_path, input->path) ?: "");
        uint64_t offset;
        if (scan_file(scanner, source, needle, 1, &offset))
            return true;
    }
    return false;
}

/* Returns whether the file has a path that the action put there. */
static bool check_file(OutputScanner *scanner, const char *path, const char *exec_path)
{
    Surveyor *surveyor = scanner->surveyor;
    uint64_t offset;
    Needle *needle;
    while ((needle = scan_file(scanner, path, scanner->needles, scanner->needle_count, &offset))) {
        if (needle->origin == ORIGIN_UNKNOWN)
            needle->origin = came_with_an_input(scanner, needle) ? ORIGIN_INPUT : ORIGIN_ACTION;
        if (needle->origin == ORIGIN_ACTION)
            break;
    }
    if (!needle || KNOWN_PATH(programs_any_tool(surveyor->programs), logs, exec_path))
        return false;
    EmbeddedPath *embedded = message_new(surveyor->arena, &embedded_path__descriptor);
    embedded->output = exec_path;
    embedded->place = needle->place;
    embedded->offset = offset;
    Survey *survey = surveyor->survey;
    FIELD_ADD(surveyor->arena, survey, embedded_paths, embedded);
    return true;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void check_folder(OutputScanner *scanner, const char *folder, const char *exec_path)
{
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return;
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        const char *member =
            entry->fts_info == FTS_F ? path_beneath(entry->fts_path, folder) : NULL;
        if (member && check_file(scanner, entry->fts_path,
                                 path_join(scanner->surveyor->arena, exec_path, member)))
            break;
    }
    fts_close(walk);
}

static void add_needle(OutputScanner *scanner, const char *path, EmbeddedPath__Place place)
{
    if (strlen(path) > 1 && strlen(path) < PATH_MAX)
        scanner->needles[scanner->needle_count++] = (Needle){path, place, ORIGIN_UNKNOWN};
}

static void add_needles_of_machine(OutputScanner *scanner)
{
    const Action *action = scanner->surveyor->record->action;
    if (!string_equal(action->exec_root, action->workspace))
        add_needle(scanner, *action->output_base ? action->output_base : action->exec_root,
                   EMBEDDED_PATH__PLACE__OUTPUT_BASE);
    add_needle(scanner, action->workspace, EMBEDDED_PATH__PLACE__WORKSPACE);
}

static void add_needles(OutputScanner *scanner)
{
    const Record *record = scanner->surveyor->record;
    const char *sandbox = record->presentation->sandbox;
    add_needle(scanner, sandbox, EMBEDDED_PATH__PLACE__SANDBOX);
    const char *forest = record->presentation->exec_root;
    if (!record->confinement->fixed_exec_root && !path_beneath(forest, sandbox) &&
        !scanner->surveyor->layout.traits->shares_exec_root)
        add_needle(scanner, forest, EMBEDDED_PATH__PLACE__SANDBOX);
    add_needles_of_machine(scanner);
}

void survey_embedded_paths(Surveyor *surveyor)
{
    const Action *action = surveyor->record->action;
    const Outcome *outcome = surveyor->record->outcome;
    /* All that a test leaves is its log, which nothing is built from. */
    if (!action->n_outputs || record_is_test(surveyor->record))
        return;
    OutputScanner scanner = {.surveyor = surveyor};
    add_needles(&scanner);
    for (size_t i = 0; i < action->n_outputs && i < outcome->n_products; i++) {
        const Output *output = action->outputs[i];
        const char *path =
            path_join(surveyor->arena, surveyor->options->output_root, output_destination(output));
        if (outcome->products[i]->type == PRODUCT__TYPE__FILE)
            check_file(&scanner, path, output->path);
        else if (outcome->products[i]->type == PRODUCT__TYPE__FOLDER)
            check_folder(&scanner, path, output->path);
    }
}

void survey_paths_in_inputs(Surveyor *surveyor)
{
    const Record *record = surveyor->record;
    Survey *survey = surveyor->survey;
    OutputScanner scanner = {.surveyor = surveyor, .small_files_only = true};
    add_needles_of_machine(&scanner);
    Table scanned = {0};
    for (size_t i = 0; i < record->trace->n_accesses && scanned.count < MOST_FETCHED_INPUTS; i++) {
        const Access *access = record->trace->accesses[i];
        const Input *input =
            access_read(access) ? layout_entrance(&surveyor->layout, access) : NULL;
        const char *name = input ? layout_source_name(&surveyor->layout, input) : NULL;
        if (!name || !exec_path_within_external(name) ||
            !table_add(surveyor->scratch, &scanned, name))
            continue;
        const char *path =
            path_join(surveyor->scratch, record->action->exec_root, input_source(input));
        uint64_t offset;
        const Needle *needle =
            scan_file(&scanner, path, scanner.needles, scanner.needle_count, &offset);
        if (!needle)
            continue;
        EmbeddedPath *embedded = message_new(surveyor->arena, &embedded_path__descriptor);
        embedded->output = name;
        embedded->place = needle->place;
        embedded->offset = offset;
        FIELD_ADD(surveyor->arena, survey, paths_in_inputs, embedded);
    }
}
