#include "diagnosis/survey/declared.h"

#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/survey/real_paths.h"
#include "proto/action.h"

typedef struct InputResolver {
    Arena *arena;
    Surveyor *surveyor;
    Suspect **open; /* those that are still unexplained */
    size_t open_count;
    Table learnt;  /* the inputs that have been resolved, by address */
    Table folders; /* from a folder as sources spell it to the real one */
    Table inputs;  /* from a real path to the Strings of its exec paths */
    RealPaths paths;
} InputResolver;

static const char *resolve_source(InputResolver *resolver, const char *source)
{
    Arena *arena = resolver->arena;
    const char *exec_root = resolver->surveyor->record->action->exec_root;
    const char *name = path_name(source);
    TableEntry *folder = table_insert_bytes(arena, &resolver->folders, source, name - source, NULL);
    if (!folder->value)
        folder->value =
            (void *)real_path(&resolver->paths, path_join(arena, exec_root, folder->key));
    return real_path_step(&resolver->paths, folder->value, name);
}

/* Resolves one input. A folder's members are not resolved, since their links declare nothing. */
static void learn(InputResolver *resolver, const Input *input)
{
    Arena *arena = resolver->arena;
    const char *source = input ? input_source(input) : NULL;
    bool added = false;
    if (source)
        table_insert_number(arena, &resolver->learnt, (uintptr_t)input, &added);
    if (!added)
        return;
    const char *real = resolve_source(resolver, source);
    strings_add(arena, table_obtain(arena, &resolver->inputs, real, sizeof(Strings)), input->path);
}

static bool settle(const InputResolver *resolver, Suspect *suspect)
{
    const TableEntry *entry =
        table_find_upwards(&resolver->inputs, suspect->path, strlen(suspect->path));
    if (entry)
        suspect->inputs = *(const Strings *)entry->value;
    else if (suspect->passage)
        suspect->on_the_way = real_paths_passed(&resolver->paths, suspect->path);
    return suspect_is_declared(suspect);
}

/* Returns whether any suspect is left. */
static bool close_settled(InputResolver *resolver)
{
    size_t kept = 0;
    for (size_t i = 0; i < resolver->open_count; i++)
        if (!settle(resolver, resolver->open[i]))
            resolver->open[kept++] = resolver->open[i];
    resolver->open_count = kept;
    return kept > 0;
}

static const char *name_of(const InputResolver *resolver, size_t suspect)
{
    return layout_locate(&resolver->surveyor->layout, resolver->open[suspect]->path).name;
}

static void try_same_exec_path(InputResolver *resolver)
{
    Layout *layout = &resolver->surveyor->layout;
    for (size_t i = 0; i < resolver->open_count; i++) {
        const char *name = name_of(resolver, i);
        const Input *input = layout_input_over(layout, name);
        if (!input && resolver->open[i]->passage) {
            size_t count;
            Input *const *beneath = layout_inputs_beneath(layout, name, &count);
            input = count ? beneath[0] : NULL;
        }
        learn(resolver, input);
    }
}

/* A tool that canonicalises a path reads the input's link on its way to the real file. */
static void try_links_passed(InputResolver *resolver)
{
    const Layout *layout = &resolver->surveyor->layout;
    const Trace *trace = resolver->surveyor->record->trace;
    FOR_EACH_OF (const Access *access, trace, accesses) {
        const Input *input = access->error ? NULL : layout_entrance(layout, access);
        if (input &&
            (access->operation == ACCESS__OPERATION__READLINK || !layout_route(layout, access)))
            learn(resolver, input);
    }
}

/* Links give a library several names, such as libz.so and libz.so.1, which agree up to the dot. */
static size_t stem_length(const char *name)
{
    return *name ? 1 + strcspn(name + 1, "./") : 0;
}

static void learn_matching(InputResolver *resolver, const Table *wanted, bool by_name)
{
    const Action *action = resolver->surveyor->record->action;
    FOR_EACH_OF (const Input *input, action, inputs) {
        const char *source = input_source(input);
        const char *key = source && by_name ? path_name(source) : source;
        if (key && table_find_bytes(wanted, key, by_name ? stem_length(key) : strlen(key)))
            learn(resolver, input);
    }
}

/* In runfiles, and in a forest that Bazel made, the source tells what the exec path does not. */
static void try_same_source(InputResolver *resolver)
{
    Arena *arena = resolver->surveyor->scratch;
    const char *exec_root = resolver->surveyor->record->action->exec_root;
    Table sources = {0};
    for (size_t i = 0; i < resolver->open_count; i++) {
        const char *name = name_of(resolver, i);
        while (*name && !string_equal(name, "/") && table_add(arena, &sources, name)) {
            table_add(arena, &sources, path_join(arena, exec_root, name));
            name = path_parent(arena, name);
        }
    }
    learn_matching(resolver, &sources, false);
}

/* The input may be the file, or a folder above it. */
static void try_same_name(InputResolver *resolver)
{
    Table names = {0};
    for (size_t i = 0; i < resolver->open_count; i++)
        for (const char *slash = resolver->open[i]->path; (slash = strchr(slash, '/')); slash++)
            table_insert_bytes(resolver->surveyor->scratch, &names, slash + 1,
                               stem_length(slash + 1), NULL);
    learn_matching(resolver, &names, true);
}

static void try_all(InputResolver *resolver)
{
    const Action *action = resolver->surveyor->record->action;
    bool matters = false;
    for (size_t i = 0; i < resolver->open_count; i++)
        matters = matters || resolver->open[i]->matters;
    for (size_t i = 0; matters && i < action->n_inputs; i++)
        learn(resolver, action->inputs[i]);
}

void declared_identify(Surveyor *surveyor, Suspect *const *suspects, size_t count)
{
    static void (*const guesses[])(InputResolver *) = {
        try_same_exec_path, try_links_passed, try_same_source, try_same_name, try_all,
    };
    Arena *arena = surveyor->arena;
    if (count == 0)
        return;
    if (!surveyor->resolver) {
        surveyor->resolver = ARENA_NEW(arena, InputResolver);
        *surveyor->resolver =
            (InputResolver){.arena = arena, .surveyor = surveyor, .paths = {.arena = arena}};
    }
    InputResolver *resolver = surveyor->resolver;
    resolver->open = ARENA_ARRAY(surveyor->scratch, Suspect *, count);
    resolver->open_count = count;
    memcpy(resolver->open, suspects, count * sizeof(Suspect *));
    /* Guessing pays only where there are more inputs than suspects. */
    const Action *action = surveyor->record->action;
    bool guess = action->n_inputs > count;
    for (size_t i = 0; !guess && i < action->n_inputs; i++)
        learn(resolver, action->inputs[i]);
    for (size_t i = 0; guess && i < COUNT_OF(guesses) && close_settled(resolver); i++)
        guesses[i](resolver);
    close_settled(resolver);
}
