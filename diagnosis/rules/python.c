/* Tells Python's imports from what a script does on purpose. */
#include "diagnosis/rules/rule.h"

static bool is_python_module(const char *path)
{
    return string_ends_with_any(path, STRINGS(".py", ".pyc", ".so"));
}

static bool is_lstat(const Access *access)
{
    return access->operation == ACCESS__OPERATION__STAT && access->no_follow;
}

bool python_goes_on_importing(const Evidence *evidence, const Observation *observation)
{
    FOR_EACH (const Step *step, evidence_after(evidence, observation->index)) {
        const Access *next = step->access;
        if (is_python_module(next->requested))
            return true;
        if (!next->error && next->type != ACCESS__TYPE__FOLDER && !access_listed(next))
            return false;
    }
    return false;
}

bool python_lists_like_finder(const Evidence *evidence, const Observation *listing)
{
    if (!evidence_tool(evidence, listing->access)->python_finder)
        return false;
    bool timed = false;
    FOR_EACH (const Step *step, evidence_at(evidence, access_path(listing->access))) {
        const Access *earlier = step->access;
        if (step->index >= listing->index)
            break;
        if (earlier->process != listing->access->process)
            continue;
        if (access_listed(earlier))
            return false;
        timed |= earlier->operation == ACCESS__OPERATION__STAT && !earlier->no_follow &&
                 !string_after(earlier->call, "open");
    }
    return timed;
}

/* What the trace shows of one interpreter's import path. */
typedef struct {
    size_t started;            /* the access up to which it was starting, and ran nobody's code */
    Table folders;             /* those in which it looked for a module, as it spelt them */
    const char *script_folder; /* the real one, if the interpreter put that first on the path */
    const char *script;        /* the script's name */
    size_t script_located;     /* the access by which the script then asked for its own real path */
    Table opened;              /* until the script is known: from a name to the read of that file */
} ImportPath;

/*
 * A script may open a .py file as text. Only an import asks for bytecode or an extension, or probes
 * for a package's __init__. Bytecode may lie elsewhere, so the lookup of its source counts for it.
 */
static void note_module(const Evidence *evidence, ImportPath *path, size_t index)
{
    Arena *arena = evidence->arena;
    const Access *access = evidence->record->trace->accesses[index];
    if (!is_python_module(access->requested) || !access_is_lookup(access) || access->no_follow ||
        access->operation == ACCESS__OPERATION__READLINK)
        return;
    if (!path->started && access_read(access))
        path->started = index;
    bool is_package = string_after(path_name(access->requested), "__init__.");
    if (!is_package && string_ends_with(access->requested, ".py")) {
        Steps later = evidence_after(evidence, index);
        if (!later.count || !string_ends_with(later.items[0].access->requested, ".pyc"))
            return;
    }
    const char *folder = path_parent(arena, access->requested);
    table_add(arena, &path->folders, folder);
    if (is_package)
        table_add(arena, &path->folders, path_parent(arena, folder));
}

/*
 * The interpreter opens its script, and then reads its link to put the real folder first on the
 * path. A script's own os.path.realpath looks different, since it begins with lstat.
 */
static void note_script(const Evidence *evidence, ImportPath *path, size_t index)
{
    Arena *arena = evidence->arena;
    const Access *access = evidence->record->trace->accesses[index];
    const char *name = path_name(access->requested);
    if (path->script) {
        if (is_lstat(access) && !path->script_located && string_equal(name, path->script))
            path->script_located = index;
        return;
    }
    TableEntry *opened = table_find(&path->opened, name);
    if (access->operation == ACCESS__OPERATION__READ && access_read(access)) {
        table_insert(arena, &path->opened, name, NULL)->number = index;
    } else if (opened && is_lstat(access)) {
        opened->number = 0;
    } else if (opened && opened->number && access->operation == ACCESS__OPERATION__READLINK) {
        path->script = name;
        path->started = opened->number;
        path->script_folder =
            path_parent(arena, access_path(evidence->record->trace->accesses[opened->number]));
    }
}

/* One for each process. */
static void *find_import_paths(const Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    ImportPath *paths = ARENA_ARRAY(evidence->arena, ImportPath, trace->n_processes);
    for (size_t i = 0; i < trace->n_accesses; i++) {
        if (!evidence_tool(evidence, trace->accesses[i])->python_finder)
            continue;
        ImportPath *path = &paths[programs_image(trace, trace->accesses[i]->process)];
        note_module(evidence, path, i);
        note_script(evidence, path, i);
    }
    return paths;
}

/* Under -c and -m, and for standard input, the working directory is first on the path. */
static bool searches_working_directory(const Process *process)
{
    for (size_t i = 1; i < process->n_args; i++) {
        const char *word = process->args[i];
        if (string_equal(word, "-W") || string_equal(word, "-X"))
            i++;
        else if (*word != '-')
            return false;
        else if (!word[1] || strpbrk(word, "cm"))
            return true;
    }
    return true;
}

static bool was_working_directory(const Evidence *evidence, const char *folder)
{
    FOR_EACH (const Step *step, evidence_at(evidence, folder))
        if (string_ends_with(step->access->call, "chdir"))
            return true;
    return string_equal(folder, evidence->record->presentation->exec_root);
}

bool python_lists_for_import(const Evidence *evidence, const Observation *listing)
{
    const Access *access = listing->access;
    const Tool *tool = evidence_tool(evidence, access);
    const char *folder = access_path(access);
    /* It lists site-packages a second time, for the .pth files. */
    if (tool->python_finder && KNOWN_NAME(tool, package_folders, path_name(folder)))
        return true;
    if (!python_lists_like_finder(evidence, listing))
        return false;
    const ImportPath *paths = evidence_index(evidence, find_import_paths);
    const ImportPath *path = &paths[programs_image(evidence->record->trace, access->process)];
    if (listing->index < path->started || table_find(&path->folders, access->requested) ||
        string_equal(path_name(folder), "lib-dynload"))
        return true;
    if (path->script)
        return string_equal(folder, path->script_folder) &&
               (!path->script_located || listing->index < path->script_located ||
                python_goes_on_importing(evidence, listing));
    return searches_working_directory(evidence_process(evidence, access)) &&
           was_working_directory(evidence, folder);
}

bool python_escaped_by_itself(const Evidence *evidence, const Observation *link,
                              const Observation *escape)
{
    /* The interpreter reads its script's link at once. os.path.realpath first asks what it is. */
    FOR_EACH (const Step *step, evidence_at(evidence, access_path(link->access)))
        if (step->index < link->index && step->access->process == link->access->process &&
            is_lstat(step->access))
            return false;
    return is_python_module(access_path(escape->access));
}
