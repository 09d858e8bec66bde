#include "audit/index/observed.h"

#include <limits.h>

#include "audit/index/base_system.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "proto/codec/message.h"

typedef struct {
    Arena *arena;
    const Record *record;
    Layout layout;
    Programs *programs;
    BaseSystem *base;
    Table declared; /* the real paths that are inputs, and to NULL those that are not */
    Table made;     /* what the action itself made outside its sandbox, so far */
    Table passed;   /* the folders above all that was found; to 1 if a module lies in one */
    Table listings; /* by process and folder */
    Table inputs;
} Observing;

ObservedInput *observed_input_new(Arena *arena, ObservedInput__Place place,
                                  ObservedInput__Aspect aspect, const char *path)
{
    ObservedInput *input = message_new(arena, &observed_input__descriptor);
    input->place = place;
    input->aspect = aspect;
    input->path = path;
    return input;
}

TableEntry *observed_input_insert(Arena *arena, Table *table, const ObservedInput *input,
                                  bool *added)
{
    char room[PATH_MAX];
    size_t length = strlen(input->path) + 2;
    char *key = length <= sizeof(room) ? room : arena_allocate(arena, length, 1);
    key[0] = (char)input->place;
    key[1] = (char)input->aspect;
    memcpy(key + 2, input->path, length - 2);
    return table_insert_bytes(arena, table, key, length, added);
}

static void add(Observing *observing, ObservedInput *input)
{
    TableEntry *entry = observed_input_insert(observing->arena, &observing->inputs, input, NULL);
    if (!entry->value)
        entry->value = input;
}

/* The execroot's links come and go with each build, so a name is looked for where it really is. */
static ObservedInput *place_in_tree(Observing *observing, const char *name,
                                    ObservedInput__Aspect aspect)
{
    Arena *arena = observing->arena;
    const Action *action = observing->record->action;
    const char *exec_root = path_beneath(action->exec_root, action->output_base);
    if (exec_root && path_beneath(name, BAZEL_OUT))
        return observed_input_new(arena, OBSERVED_INPUT__PLACE__OUTPUT_BASE, aspect,
                                  path_join(arena, exec_root, name));
    bool fetched = exec_root && path_beneath(name, BAZEL_EXTERNAL);
    return observed_input_new(
        arena, fetched ? OBSERVED_INPUT__PLACE__OUTPUT_BASE : OBSERVED_INPUT__PLACE__WORKSPACE,
        aspect, name);
}

/* Bazel makes these for itself, some of them only when it has to. */
static bool is_bazels_own(const Observing *observing, const char *name)
{
    return layout_is_output(&observing->layout, name) || exec_path_within_runfiles(name) ||
           exec_path_is_runfiles(name) || exec_path_describes_runfiles(name);
}

/* NULL if what lies at that path of the sandbox is nothing that another run could differ in. */
static ObservedInput *place(Observing *observing, const char *path, ObservedInput__Aspect aspect)
{
    const Layout *layout = &observing->layout;
    Location location = layout_locate(layout, path);
    if (location.zone <= ZONE_SCRATCH)
        return NULL;
    if (location.zone == ZONE_TREE && *location.name != '/')
        return is_bazels_own(observing, location.name)
                   ? NULL
                   : place_in_tree(observing, location.name, aspect);

    const char *on_host = layout_host_path(layout, path);
    if (path_beneath(on_host, observing->record->action->output_base))
        return NULL;
    const char *home = observing->record->home;
    const char *in_home = path_is_of_system(home) ? NULL : path_beneath(on_host, home);
    if (in_home)
        return observed_input_new(observing->arena, OBSERVED_INPUT__PLACE__HOME, aspect, in_home);
    return observed_input_new(observing->arena, OBSERVED_INPUT__PLACE__HOST, aspect, on_host);
}

static void add_twin(Observing *observing, const char *exec_path)
{
    const char *runfile = exec_path_within_runfiles(exec_path);
    if (runfile)
        exec_path = path_beneath(runfile, path_name(observing->record->action->exec_root))
                        ?: path_join(observing->arena, BAZEL_EXTERNAL, runfile);
    /* What is generated depends on what else was built. */
    if (!path_beneath(exec_path, BAZEL_OUT) && !path_is_in_pycache(exec_path))
        add(observing, place_in_tree(observing, exec_path, OBSERVED_INPUT__ASPECT__TWIN));
}

static void note_passed(Observing *observing, const char *path, bool holds_module)
{
    bool added = true;
    for (const char *end = strrchr(path, '/'); end && added; holds_module = false) {
        size_t length = end == path ? 1 : (size_t)(end - path);
        table_insert_bytes(observing->arena, &observing->passed, path, length, &added)->number |=
            holds_module;
        end = memrchr(path, '/', end - path);
    }
}

/* Python looks for modules beside the real file of its script, whatever that is called. */
static bool reads_python_script(const Observing *observing, const Access *access)
{
    if (!access_read(access) || !programs_tool(observing->programs, access->process)->python_finder)
        return false;
    const Process *process = programs_process(observing->record->trace, access);
    size_t i = 1;
    while (i < process->n_args && *process->args[i] == '-')
        i++;
    return i < process->n_args &&
           string_equal(path_name(process->args[i]), path_name(access->requested));
}

static void note_folders_passed(Observing *observing)
{
    const Record *record = observing->record;
    const char *roots[] = {record->action->workspace, record->action->exec_root, record->home};
    FOR_EACH_IN (const char *root, roots, COUNT_OF(roots))
        note_passed(observing, path_join(observing->arena, root, "."), false);
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        if (!access_found(access))
            continue;
        bool is_module = string_ends_with_any(access->requested, STRINGS(".py", ".so"));
        note_passed(observing, access->requested, is_module);
        note_passed(observing, access->resolved, is_module);
        if (!is_module && reads_python_script(observing, access))
            note_passed(observing, access_path(access), true);
    }
}

/*
 * Python's finder lists a folder once, and takes only modules from it. A script's own listing looks
 * the same, so the folder must also have given a module, and any second listing counts in full.
 */
static bool is_search_for_modules(Observing *observing, const Access *listing)
{
    const TableEntry *folder = table_find(&observing->passed, access_path(listing));
    if (!folder || !folder->number ||
        !programs_tool(observing->programs, listing->process)->python_finder)
        return false;
    const char *key = arena_printf(observing->arena, "%u %s", listing->process, folder->key);
    return table_add(observing->arena, &observing->listings, key);
}

static ObservedInput__Aspect aspect_of(Observing *observing, const Access *access)
{
    if (access_read(access))
        return OBSERVED_INPUT__ASPECT__CONTENTS;
    if (access_listed(access))
        return is_search_for_modules(observing, access) ? OBSERVED_INPUT__ASPECT__MODULES
                                                        : OBSERVED_INPUT__ASPECT__ENTRIES;
    bool saw_link = !access->error && (access->operation == ACCESS__OPERATION__READLINK ||
                                       access->type == ACCESS__TYPE__LINK);
    return saw_link ? OBSERVED_INPUT__ASPECT__LINK : OBSERVED_INPUT__ASPECT__STATUS;
}

/* Bazel 7 and 8 take a source folder for one input, and do not notice what changes in it. */
static void observe_input(Observing *observing, const Access *access, const Input *input)
{
    Arena *arena = observing->arena;
    const char *member =
        path_beneath(layout_exec_path(&observing->layout, access->requested), input->path);
    const char *source = input_source(input);
    if (observing->record->action->tracks_source_folders || *source == '/' ||
        path_beneath(source, BAZEL_OUT) || path_is_in_pycache(member) ||
        (!*member && !access_listed(access)))
        return;
    ObservedInput__Aspect aspect = aspect_of(observing, access);
    if (aspect == OBSERVED_INPUT__ASPECT__LINK) /* the link is the sandbox's */
        aspect = OBSERVED_INPUT__ASPECT__STATUS;
    ObservedInput *observed = place_in_tree(observing, path_join(arena, source, member), aspect);
    observed->found = access_found(access);
    add(observing, observed);
}

static bool is_declared(const Observing *observing, const Access *access)
{
    const TableEntry *touched = table_find(&observing->declared, access->requested)
                                    ?: table_find(&observing->declared, access_path(access));
    return touched && touched->value;
}

/* The sandbox decided what the action saw there, or other actions may write there as they like. */
static bool is_not_of_host(const Observing *observing, const char *path)
{
    const Layout *layout = &observing->layout;
    SandboxMount__Kind kind = mount_table_find(&layout->mounts, path)->kind;
    if (kind == SANDBOX_MOUNT__KIND__HIDDEN || kind == SANDBOX_MOUNT__KIND__ABSENT)
        return true;
    if (layout_locate(layout, path).zone == ZONE_TREE)
        return false;
    bool temporary = path_beneath(path, "/tmp") || path_beneath(path, "/dev");
    return temporary ? layout_is_shared(layout, path) &&
                           path_beneath(path, observing->record->home) == NULL
                     : layout_was_opened_up(layout, path);
}

/* The name as it was given counts, so that a link that is pointed elsewhere is noticed. */
static const char *name_that_counts(const Observing *observing, const Access *access)
{
    Zone zone = layout_locate(&observing->layout, access->requested).zone;
    bool began_inside = zone <= ZONE_SCRATCH;
    bool leaves_tree = zone == ZONE_TREE && (path_goes_up(access->requested) ||
                                             exec_path_within_runfiles(access->requested));
    return began_inside || leaves_tree ? access_path(access) : access->requested;
}

/*
 * Finding what lies beneath a folder says that it exists. Bazel's own links say nothing. What lies
 * beside a generated script depends on what else was built, and a module taken from there is read.
 */
static bool adds_nothing(const Observing *observing, const Access *access, const char *path,
                         ObservedInput__Aspect aspect)
{
    if (aspect == OBSERVED_INPUT__ASPECT__STATUS)
        return access_found(access) && table_find(&observing->passed, path);
    if (aspect == OBSERVED_INPUT__ASPECT__MODULES) {
        Location location = layout_locate(&observing->layout, path);
        return location.zone == ZONE_TREE && path_beneath(location.name, BAZEL_OUT);
    }
    return aspect == OBSERVED_INPUT__ASPECT__LINK &&
           (path_beneath(path, observing->record->action->output_base) ||
            string_after(path_name(path), "bazel-"));
}

static void observe_outside(Observing *observing, const Access *access)
{
    const char *end = access_path(access);
    if (layout_locate(&observing->layout, end).zone <= ZONE_SCRATCH ||
        base_system_covers(observing->base, access) || is_declared(observing, access) ||
        table_find_upwards(&observing->made, end, strlen(end)) || is_not_of_host(observing, end))
        return;
    const char *path = name_that_counts(observing, access);
    ObservedInput__Aspect aspect = aspect_of(observing, access);
    if (path_is_in_pycache(path)) {
        path = access_read(access) ? path_of_python_source(observing->arena, path) : NULL;
        end = path;
    }
    ObservedInput *input = path && !adds_nothing(observing, access, path, aspect)
                               ? place(observing, path, aspect)
                               : NULL;
    if (!input)
        return;
    input->found = access_found(access) && !path_is_in_pycache(access->requested);
    if (aspect == OBSERVED_INPUT__ASPECT__CONTENTS && !string_equal(path, end))
        input->resolved = layout_host_path(&observing->layout, end);
    add(observing, input);
}

static bool makes_name(const Access *access)
{
    return !access->error &&
           (access->created || access->truncated || access->operation == ACCESS__OPERATION__MKDIR ||
            access->operation == ACCESS__OPERATION__CREATE);
}

static void observe(Observing *observing, const Access *access)
{
    Layout *layout = &observing->layout;
    if (*access->requested != '/' || !access_is_lookup(access))
        return;
    const Input *input = layout_route(layout, access);
    if (input) {
        observe_input(observing, access, input);
        return;
    }
    const char *exec_path = layout_target(layout, access);
    if (exec_path && layout_input_over(layout, exec_path))
        return;
    if (exec_path && layout_locate(layout, access_path(access)).zone == ZONE_FOREST) {
        if (access_missed(access))
            add_twin(observing, exec_path);
        return;
    }
    observe_outside(observing, access);
}

/* Whoever has read a file knows its status too. */
static ObservedInputs without_repeats(Observing *observing)
{
    ObservedInputs inputs = {0};
    for (size_t i = 0, count = observing->inputs.count; i < count; i++) {
        ObservedInput *input = observing->inputs.entries[i].value;
        ObservedInput read = *input;
        read.aspect = OBSERVED_INPUT__ASPECT__CONTENTS;
        if (input->aspect != OBSERVED_INPUT__ASPECT__STATUS || !input->found ||
            !observed_input_insert(observing->arena, &observing->inputs, &read, NULL)->value)
            LIST_ADD(observing->arena, &inputs, input);
    }
    return inputs;
}

/* A file that was read before it was replaced is not the action's own. */
static void note_made(Observing *observing)
{
    const Trace *trace = observing->record->trace;
    Table found = {0};
    FOR_EACH_OF (const Access *access, trace, accesses) {
        const char *path = access_path(access);
        if (makes_name(access) && !table_find(&found, path))
            table_add(observing->arena, &observing->made, path);
        else if (access_read(access) && layout_is_shared(&observing->layout, path))
            table_add(observing->arena, &found, path);
    }
}

ObservedInputs observed_inputs_of(Arena *arena, const Record *record, const Rules *rules)
{
    Observing observing = {
        .arena = arena,
        .record = record,
        .layout = layout_of(arena, record),
        .programs = programs_new(arena, record, rules),
    };
    FOR_EACH_OF (Touched *touched, record->survey, touched)
        if (!*touched->output)
            table_insert(arena, &observing.declared, touched->path, NULL)->value =
                touched->n_inputs ? touched : NULL;
    observing.base = base_system_of(&observing.layout, observing.programs, &observing.declared);
    note_made(&observing);
    note_folders_passed(&observing);
    FOR_EACH_OF (const Access *access, record->trace, accesses)
        observe(&observing, access);

    /* Bazel takes the contents of what an output links to. */
    FOR_EACH_OF (const Touched *touched, record->survey, touched) {
        ObservedInput *input =
            *touched->output && !touched->n_inputs
                ? place(&observing, touched->path, OBSERVED_INPUT__ASPECT__CONTENTS)
                : NULL;
        if (input)
            add(&observing, input);
    }
    return without_repeats(&observing);
}
