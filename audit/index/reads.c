#include "audit/index/reads.h"

#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/layout.h"
#include "diagnosis/programs.h"

typedef struct {
    Arena *arena;
    Layout layout;
    const Tool *any_tool;
    Table own_addresses; /* and the paths of its own sockets and files */
    Table used;          /* by exec path */
} Reading;

static const char *port_of(const char *address)
{
    return *address == '@' ? address : strrchr(address, ':') ?: address;
}

static void note_own(Reading *reading, const Access *access)
{
    if (access->error)
        return;
    if (access->operation == ACCESS__OPERATION__BIND && *access->address)
        table_add(reading->arena, &reading->own_addresses,
                  port_of(*access->bound ? access->bound : access->address));
    else if (access->created || access->operation == ACCESS__OPERATION__BIND ||
             access->operation == ACCESS__OPERATION__MKDIR ||
             access->operation == ACCESS__OPERATION__CREATE)
        table_add(reading->arena, &reading->own_addresses, access_path(access));
}

/* A server outside may read inputs on the action's behalf, and no trace shows that. */
static bool reaches_server(const Reading *reading, const Access *access)
{
    const char *address = access->address, *path = access_path(access);
    if (access->operation == ACCESS__OPERATION__CONNECT && *address) {
        bool local = *address == '@' || string_after(address, "127.") ||
                     string_after(address, "[::1]") || string_after(address, "[::ffff:127.");
        return !local || !table_find(&reading->own_addresses, port_of(address));
    }
    bool talks = access->operation == ACCESS__OPERATION__CONNECT ||
                 (access->type == ACCESS__TYPE__SPECIAL && !access->error &&
                  (access->operation == ACCESS__OPERATION__WRITE ||
                   access->operation == ACCESS__OPERATION__READ));
    return talks && layout_locate(&reading->layout, path).zone > ZONE_SCRATCH &&
           !table_find(&reading->own_addresses, path) &&
           !KNOWN_PATH(reading->any_tool, system_sockets, path);
}

/* Under its new name, an input that is a real file could be read unnoticed. */
static bool moves_inputs(Reading *reading, const Access *access)
{
    if (access->operation != ACCESS__OPERATION__REMOVE || access->error || !*access->other)
        return false;
    const char *exec_path = layout_target(&reading->layout, access);
    size_t count = 0;
    if (exec_path)
        layout_inputs_beneath(&reading->layout, exec_path, &count);
    return count > 0;
}

/* The eBPF tracer follows a probe's links only afterwards, and cannot if one is gone by then. */
static bool removes_foreign_name(const Reading *reading, const Access *access)
{
    return access->operation == ACCESS__OPERATION__REMOVE && !access->error &&
           layout_is_shared(&reading->layout, access_path(access)) &&
           !table_find(&reading->own_addresses, access_path(access));
}

/* Whether the call succeeded does not matter: seccomp only forecasts that. */
static void use(Reading *reading, const char *path)
{
    const char *exec_path = layout_exec_path(&reading->layout, path);
    if (exec_path && path_goes_up(exec_path))
        exec_path = path_normalize(reading->arena, exec_path);
    const Input *input = exec_path ? layout_input_over(&reading->layout, exec_path) : NULL;
    if (input)
        table_insert(reading->arena, &reading->used, input->path, NULL)->value = (void *)input;
}

static const char *follow_trace(Reading *reading, const Trace *trace)
{
    FOR_EACH_OF (const Access *access, trace, accesses)
        note_own(reading, access);
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (reaches_server(reading, access))
            return "it talks to something outside its sandbox";
        if (moves_inputs(reading, access))
            return "it renames a folder of inputs";
        if (removes_foreign_name(reading, access))
            return "it removes a file of the host";
        use(reading, access->requested);
        use(reading, access->resolved);
        use(reading, access->other);
    }
    return NULL;
}

static void use_named(Reading *reading, const char *exec_path)
{
    use(reading, path_join(reading->arena, reading->layout.forest.path, exec_path));
}

/* Bazel takes the contents of an input to which an output links. */
static void use_linked(Reading *reading, const Outcome *outcome)
{
    FOR_EACH_OF (const OutputLink *link, outcome, links) {
        const char *folder = path_parent(reading->arena, link->path);
        use_named(reading, path_join(reading->arena, folder, link->target));
    }
}

const char *reads_of(Arena *arena, const Record *record, const Rules *rules, ObservedInputs *out)
{
    Knowledge knowledge = knowledge_new(arena, rules);
    Reading reading = {
        .arena = arena,
        .layout = layout_of(arena, record),
        .any_tool = knowledge_of_all(&knowledge),
    };
    if (record->trace->n_gaps)
        return "its trace has a gap";
    const char *doubt = follow_trace(&reading, record->trace);
    if (doubt)
        return doubt;
    use_linked(&reading, record->outcome);
    for (size_t i = 0; i < record->survey->n_touched; i++)
        FOR_EACH_OF (const char *input, record->survey->touched[i], inputs)
            use_named(&reading, input);

    ObservedInputs reads = {0};
    FOR_EACH_ENTRY (entry, &reading.used) {
        const Input *input = entry->value;
        if (!input_source(input)) /* its bytes are in the key, with the names */
            continue;
        if (!input->digest)
            return "it reads a folder that is given as one input";
        LIST_ADD(arena, &reads,
                 observed_input_new(arena, OBSERVED_INPUT__PLACE__INPUT,
                                    OBSERVED_INPUT__ASPECT__CONTENTS, input->path));
    }
    *out = reads;
    return NULL;
}
