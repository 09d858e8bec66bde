/* Tells Python's imports from what a script does on purpose. */
#include "diagnosis/rules/rule.h"

static bool is_python_module(const char *path)
{
    static const char *const suffixes[] = {".py", ".pyc", ".so"};
    return string_ends_with_any(path, suffixes, COUNT_OF(suffixes));
}

static bool is_lstat(const Access *access)
{
    return access->operation == ACCESS__OPERATION__STAT && access->no_follow;
}

bool python_goes_on_importing(const Evidence *evidence, const Observation *observation)
{
    for (Walk walk = evidence_after(evidence, observation->index); walk_step(&walk);) {
        const Access *next = walk.access;
        if (is_python_module(next->requested))
            return true;
        if (!next->error && next->type != ACCESS__TYPE__FOLDER && !access_listed(next))
            return false;
    }
    return false;
}

bool python_lists_like_finder(const Evidence *evidence, const Observation *observation)
{
    if (!evidence_tool(evidence, observation->access)->python_finder)
        return false;
    bool timed = false;
    Walk walk = evidence_at(evidence, access_path(observation->access));
    for (const Access *earlier; (earlier = walk_step(&walk)) && walk.index < observation->index;) {
        if (earlier->process != observation->access->process)
            continue;
        if (access_listed(earlier))
            return false;
        timed = timed || (earlier->operation == ACCESS__OPERATION__STAT && !earlier->no_follow &&
                          !string_after(earlier->call, "open"));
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
    const Access *access = evidence_access(evidence, index);
    if (!is_python_module(access->requested) || !access_is_lookup(access) || access->no_follow ||
        access->operation == ACCESS__OPERATION__READLINK)
        return;
    if (!path->started && access_read(access))
        path->started = index;
    bool is_package = string_after(path_name(access->requested), "__init__.");
    if (!is_package && string_ends_with(access->requested, ".py")) {
        Walk walk = evidence_after(evidence, index);
        const Access *next = walk_step(&walk);
        if (!next || !string_ends_with(next->requested, ".pyc"))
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
    const Access *access = evidence_access(evidence, index);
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
            path_parent(arena, access_path(evidence_access(evidence, opened->number)));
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
    for (Walk walk = evidence_at(evidence, folder); walk_step(&walk);)
        if (string_ends_with(walk.access->call, "chdir"))
            return true;
    return string_equal(folder, evidence->record->presentation->exec_root);
}

bool python_lists_for_import(const Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const Tool *tool = evidence_tool(evidence, access);
    const char *folder = access_path(access);
    /* It lists site-packages a second time, for the .pth files. */
    if (tool->python_finder && KNOWN_NAME(tool, package_folders, path_name(folder)))
        return true;
    if (!python_lists_like_finder(evidence, observation))
        return false;
    const ImportPath *paths = evidence_index(evidence, find_import_paths);
    const ImportPath *path = &paths[programs_image(evidence->record->trace, access->process)];
    if (observation->index < path->started || table_find(&path->folders, access->requested) ||
        string_equal(path_name(folder), "lib-dynload"))
        return true;
    if (path->script)
        return string_equal(folder, path->script_folder) &&
               (!path->script_located || observation->index < path->script_located ||
                python_goes_on_importing(evidence, observation));
    return searches_working_directory(evidence_process(evidence, access)) &&
           was_working_directory(evidence, folder);
}

bool python_escaped_by_itself(const Evidence *evidence, const Observation *link,
                              const Observation *escape)
{
    /* The interpreter reads its script's link at once. os.path.realpath first asks what it is. */
    Walk walk = evidence_at(evidence, access_path(link->access));
    while (walk_step(&walk) && walk.index < link->index)
        if (walk.access->process == link->access->process && is_lstat(walk.access))
            return false;
    return is_python_module(access_path(escape->access));
}
