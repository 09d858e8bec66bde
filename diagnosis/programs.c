#include "diagnosis/programs.h"

#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"

typedef struct ProgramImage {
    Strings found; /* the paths of its lookups that succeeded, and those of its forks */
    Executables executables;
    const Tool *tool;
} ProgramImage;

Programs *programs_new(Arena *arena, const Record *record, const Rules *rules)
{
    Programs *programs = ARENA_NEW(arena, Programs);
    programs->trace = record->trace;
    programs->knowledge = knowledge_new(arena, rules);
    return programs;
}

int64_t programs_image(const Trace *trace, int64_t index)
{
    if (index < 0 || (size_t)index >= trace->n_processes)
        return -1;
    while (trace->processes[index]->forked && trace->processes[index]->parent >= 0)
        index = trace->processes[index]->parent;
    return index;
}

const Process *programs_process(const Trace *trace, const Access *access)
{
    static const Process unknown = PROCESS__INIT;
    int64_t image = programs_image(trace, access->process);
    return image < 0 ? &unknown : trace->processes[image];
}

/* One more image, after the processes' own, serves for an index that is out of range. */
static ProgramImage *image_at(const Programs *programs, int64_t process)
{
    int64_t image = programs_image(programs->trace, process);
    return &programs->images[image < 0 ? programs->trace->n_processes : (size_t)image];
}

static ProgramImage *image_of(Programs *programs, int64_t process)
{
    Arena *arena = programs->knowledge.arena;
    const Trace *trace = programs->trace;
    if (programs->images)
        return image_at(programs, process);
    programs->images = ARENA_ARRAY(arena, ProgramImage, trace->n_processes + 1);
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (!access_found(access))
            continue;
        ProgramImage *image = image_at(programs, access->process);
        strings_add(arena, &image->found, access->requested);
        if (access->operation == ACCESS__OPERATION__EXEC &&
            !path_is_shared_library(access->requested))
            LIST_ADD(arena, &image->executables, access);
    }
    return image_at(programs, process);
}

/* With "#!/usr/bin/env bash", the interpreter is a second exec, whose operand is the script. */
static const char *script_behind_env(const Trace *trace, const Process *process)
{
    if (process->parent < 0 || process->n_args < 2)
        return NULL;
    const Process *before = trace->processes[process->parent];
    bool same = before->pid == process->pid && !before->forked &&
                string_equal(before->program, process->args[1]);
    return same ? before->program : NULL;
}

static Strings names_of(Programs *programs, const ProgramImage *image, int64_t process)
{
    Arena *arena = programs->knowledge.arena;
    Strings names = {0};
    int64_t index = programs_image(programs->trace, process);
    if (index >= 0) {
        const Process *started = programs->trace->processes[index];
        const char *script = script_behind_env(programs->trace, started);
        strings_add(arena, &names, path_name(started->program));
        if (script)
            strings_add(arena, &names, path_name(script));
    }
    FOR_EACH (const Access *executable, image->executables) {
        strings_add(arena, &names, path_name(executable->requested));
        strings_add(arena, &names, path_name(access_path(executable)));
    }
    const Tool *any = programs_any_tool(programs);
    FOR_EACH (const char *path, image->found) {
        if (KNOWN_PATH(any, recognised_by, path)) {
            strings_add(arena, &names, knowledge_recognise(&programs->knowledge, path));
            break;
        }
    }
    strings_sort_unique(&names);
    return names;
}

const Tool *programs_tool(Programs *programs, int64_t process)
{
    ProgramImage *image = image_of(programs, process);
    if (!image->tool) {
        Strings names = names_of(programs, image, process);
        image->tool = knowledge_of_programs(&programs->knowledge, &names);
    }
    return image->tool;
}

Executables programs_executables(Programs *programs, int64_t process)
{
    return image_of(programs, process)->executables;
}

bool programs_found_operand(Programs *programs, int64_t process)
{
    int64_t index = programs_image(programs->trace, process);
    if (index < 0 || programs->trace->processes[index]->n_args < 2)
        return false;
    const char *operand = programs->trace->processes[index]->args[1];
    operand = string_after(operand, "./") ?: operand;
    FOR_EACH (const char *path, image_of(programs, process)->found)
        if (path_ends_with(path, operand))
            return true;
    return false;
}

bool programs_is_watchdog(Programs *programs, int64_t process)
{
    const Process *started = programs->trace->processes[process];
    const char *name = path_name(started->program);
    return started->parent >= 0 &&
           KNOWN_NAME(programs_any_tool(programs), watchdog_programs, name) &&
           KNOWN_NAME(programs_tool(programs, started->parent), watchdog_programs, name);
}
