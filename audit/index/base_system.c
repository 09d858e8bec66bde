#include "audit/index/base_system.h"

#include <xxhash.h>

#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"

typedef enum {
    PROGRAM_OF_HOST,
    PROGRAM_OF_BASE,
    PROGRAM_DECLARED,
} Provenance;

typedef struct {
    Provenance provenance;
    bool has_started; /* the loader has mapped what the program was linked with */
    bool links;       /* it takes the host's libraries as material */
    bool only_launches;
} Image;

struct BaseSystem {
    Layout *layout;
    Programs *programs;
    const Trace *trace;
    Image *images; /* by process; a fork's is not used */
    Table files;   /* from a path to 1 if it is among the base files, or else 2 */
};

static bool is_among_system_programs(const char *path)
{
    FOR_EACH (const char *folder, STRINGS("/bin", "/usr/bin", "/sbin", "/usr/sbin"))
        if (path_beneath(path, folder) == path_name(path))
            return true;
    return false;
}

static bool is_base_program(const BaseSystem *base, const char *path)
{
    return is_among_system_programs(path) &&
           knowledge_of_program(&base->programs->knowledge, path_name(path))->base_system;
}

static bool is_base_file(BaseSystem *base, const char *path)
{
    TableEntry *known = table_insert(base->layout->arena, &base->files, path, NULL);
    if (!known->number) {
        bool listed = KNOWN_PATH(programs_any_tool(base->programs), base_files, path);
        known->number = listed || is_base_program(base, path) ? 1 : 2;
    }
    return known->number == 1;
}

static Provenance provenance_of(const BaseSystem *base, const Table *declared, size_t process)
{
    Executables run = programs_executables(base->programs, (int64_t)process);
    if (run.count == 0)
        return PROGRAM_OF_HOST;
    const Access *program = run.items[run.count - 1]; /* a script's interpreter comes last */
    if (layout_locate(base->layout, program->requested).zone <= ZONE_TREE ||
        table_get(declared, access_path(program)))
        return PROGRAM_DECLARED;
    return is_base_program(base, program->requested) ? PROGRAM_OF_BASE : PROGRAM_OF_HOST;
}

static bool is_python(const BaseSystem *base, int64_t process)
{
    return programs_tool(base->programs, process)->python_finder;
}

/* Bazel's launcher is a generated script, and replaces itself with the declared interpreter. */
static void note_launcher(BaseSystem *base, size_t interpreter)
{
    const Process *process = base->trace->processes[interpreter];
    int64_t before = programs_image(base->trace, process->parent);
    if (before < 0 || base->images[interpreter].provenance != PROGRAM_DECLARED ||
        !is_python(base, (int64_t)interpreter) || !is_python(base, before))
        return;
    const Process *launcher = base->trace->processes[before];
    bool runs_built_file = launcher->n_args > 1 && !string_ends_with(launcher->args[1], ".py") &&
                           (strstr(launcher->args[1], BAZEL_OUT "/") || *launcher->args[1] == '.');
    base->images[before].only_launches |= runs_built_file;
}

static bool is_linked_against(const Access *access)
{
    return access_read(access) && path_is_of_system(access->requested) &&
           string_ends_with_any(access->requested, STRINGS(".so", ".a", ".o"));
}

BaseSystem *base_system_of(Layout *layout, Programs *programs, const Table *declared)
{
    const Trace *trace = layout->record->trace;
    BaseSystem *base = ARENA_NEW(layout->arena, BaseSystem);
    *base = (BaseSystem){
        .layout = layout,
        .programs = programs,
        .trace = trace,
        .images = ARENA_ARRAY(layout->arena, Image, trace->n_processes),
    };
    for (size_t i = 0; i < trace->n_processes; i++) {
        if (trace->processes[i]->forked)
            continue;
        base->images[i].provenance = provenance_of(base, declared, i);
        note_launcher(base, i);
    }
    FOR_EACH_OF (const Access *access, trace, accesses)
        if (is_linked_against(access) && !is_base_file(base, access->requested))
            base->images[programs_image(trace, access->process)].links = true;
    return base;
}

static bool is_mapped_by_loader(const BaseSystem *base, const Image *image, const Access *access)
{
    if (!path_is_shared_library(access->requested) || !path_is_of_system(access->requested))
        return false;
    if (image->provenance == PROGRAM_DECLARED)
        return !image->links;
    const Process *process = programs_process(base->trace, access);
    return image->provenance == PROGRAM_OF_BASE && !image->has_started &&
           !FIELD_HAS(process, args, access->requested);
}

/* What such a program goes on to read there, such as the host's C++ headers, does count. */
static bool probes_distribution(const BaseSystem *base, const Image *image, const Access *access)
{
    const char *path = access->requested;
    bool names_release = string_after(path, "/etc/") || string_ends_with(path, "/os-release");
    return image->provenance == PROGRAM_DECLARED && (!access_read(access) || names_release) &&
           KNOWN_PATH(programs_tool(base->programs, access->process), distribution_probes, path);
}

bool base_system_covers(BaseSystem *base, const Access *access)
{
    int64_t process = programs_image(base->trace, access->process);
    Image *image = &base->images[process];
    if (programs_is_watchdog(base->programs, process) || is_base_file(base, access->requested) ||
        is_mapped_by_loader(base, image, access))
        return true;
    image->has_started |= access_found(access) && access->operation != ACCESS__OPERATION__EXEC;
    if (image->only_launches)
        return layout_locate(base->layout, access->requested).zone != ZONE_TREE;
    return probes_distribution(base, image, access);
}

static uint64_t hash_all(uint64_t hash, Strings strings)
{
    FOR_EACH (const char *string, strings)
        hash = XXH3_64bits_withSeed(string, strlen(string) + 1, hash);
    return hash;
}

uint64_t base_system_digest(const Rules *rules)
{
    uint64_t hash = 0;
    for (size_t i = 0; rules && i < rules->n_tools; i++) {
        const Tool *tool = rules->tools[i];
        hash = hash_all(hash, STRINGS_OF(tool, base_files));
        hash = hash_all(hash, STRINGS_OF(tool, distribution_probes));
        hash = hash_all(hash, STRINGS_OF(tool, watchdog_programs));
        if (tool->base_system || tool->n_distribution_probes || string_after(tool->name, "base-"))
            hash = hash_all(hash_all(hash, STRINGS(tool->name)), STRINGS_OF(tool, programs));
    }
    return hash;
}
