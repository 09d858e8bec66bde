/*
 * Which inputs some real files are. Resolving every input would cost a system call each, so ever
 * wider guesses are tried, and only a file that is in fact undeclared pays for them all.
 */
#include "diagnosis/survey/surveyor.h"

typedef struct InputResolver {
    Arena *arena, *scratch;
    const Layout *layout;
    const Action *action;
    Suspects open; /* those that are still unexplained */
    Table learnt;  /* the inputs that have been resolved, by address */
    Table folders; /* from a folder as sources spell it to the real one */
    Table inputs;  /* from a real path to the Strings of its exec paths */
    RealPaths paths;
} InputResolver;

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
    const char *name = path_name(source);
    TableEntry *folder = table_insert_bytes(arena, &resolver->folders, source, name - source, NULL);
    if (!folder->value)
        folder->value = (void *)real_path(
            &resolver->paths, "/", path_join(arena, resolver->action->exec_root, folder->key));
    const char *real = real_path(&resolver->paths, folder->value, name);
    strings_add(arena, table_obtain(arena, &resolver->inputs, real, sizeof(Strings)), input->path);
}

/* Answers for those suspects that what has been learnt explains. Returns whether any is left. */
static bool settle(InputResolver *resolver)
{
    size_t kept = 0;
    FOR_EACH (Suspect *suspect, resolver->open) {
        const TableEntry *entry =
            table_find_upwards(&resolver->inputs, suspect->path, strlen(suspect->path));
        if (entry)
            suspect->inputs = *(const Strings *)entry->value;
        else if (suspect->passage)
            suspect->on_the_way = table_find(&resolver->paths.steps, suspect->path);
        if (!suspect_is_declared(suspect))
            resolver->open.items[kept++] = suspect;
    }
    resolver->open.count = kept;
    return kept > 0;
}

static void try_same_exec_path(InputResolver *resolver)
{
    FOR_EACH (const Suspect *suspect, resolver->open) {
        const char *name = layout_locate(resolver->layout, suspect->path).name;
        const Input *input = layout_input_over(resolver->layout, name);
        if (!input && suspect->passage) {
            size_t count;
            Input *const *beneath = layout_inputs_beneath(resolver->layout, name, &count);
            input = count ? beneath[0] : NULL;
        }
        learn(resolver, input);
    }
}

/* A tool that canonicalises a path reads the input's link on its way to the real file. */
static void try_links_passed(InputResolver *resolver)
{
    const Layout *layout = resolver->layout;
    FOR_EACH_OF (const Access *access, layout->record->trace, accesses) {
        const Input *input = access->error ? NULL : layout_entrance(layout, access);
        if (input &&
            (access->operation == ACCESS__OPERATION__READLINK || !layout_route(layout, access)))
            learn(resolver, input);
    }
}

/* In runfiles, and in a forest that Bazel made, the source tells what the exec path does not. */
static void try_same_source(InputResolver *resolver)
{
    Arena *arena = resolver->scratch;
    Table sources = {0};
    FOR_EACH (const Suspect *suspect, resolver->open) {
        const char *name = layout_locate(resolver->layout, suspect->path).name;
        while (*name && !string_equal(name, "/") && table_add(arena, &sources, name)) {
            table_add(arena, &sources, path_join(arena, resolver->action->exec_root, name));
            name = path_parent(arena, name);
        }
    }
    FOR_EACH_OF (const Input *input, resolver->action, inputs)
        if (table_find(&sources, input_source(input) ?: ""))
            learn(resolver, input);
}

/* Links give a library several names, such as libz.so and libz.so.1, which agree up to the dot. */
static size_t stem_length(const char *name)
{
    return *name ? 1 + strcspn(name + 1, "./") : 0;
}

/* The input may be the file, or a folder above it. */
static void try_same_name(InputResolver *resolver)
{
    Table names = {0};
    FOR_EACH (const Suspect *suspect, resolver->open)
        for (const char *slash = suspect->path; (slash = strchr(slash, '/')); slash++)
            table_insert_bytes(resolver->scratch, &names, slash + 1, stem_length(slash + 1), NULL);
    FOR_EACH_OF (const Input *input, resolver->action, inputs) {
        const char *name = path_name(input_source(input) ?: "");
        if (table_find_bytes(&names, name, stem_length(name)))
            learn(resolver, input);
    }
}

void suspects_identify(Surveyor *surveyor, Suspects suspects)
{
    static void (*const guesses[])(InputResolver *) = {try_same_exec_path, try_links_passed,
                                                       try_same_source, try_same_name};
    Arena *arena = surveyor->arena;
    const Action *action = surveyor->record->action;
    if (!suspects.count)
        return;
    if (!surveyor->resolver) {
        surveyor->resolver = ARENA_NEW(arena, InputResolver);
        *surveyor->resolver = (InputResolver){arena, surveyor->scratch, &surveyor->layout, action,
                                              .paths.arena = arena};
    }
    InputResolver *resolver = surveyor->resolver;
    resolver->open = suspects;
    /* Guessing pays only where there are more inputs than suspects. */
    bool learn_all = action->n_inputs <= suspects.count;
    for (size_t i = 0; !learn_all && settle(resolver) && i < COUNT_OF(guesses); i++)
        guesses[i](resolver);
    FOR_EACH (const Suspect *suspect, resolver->open)
        learn_all |= suspect->matters;
    for (size_t i = 0; learn_all && i < action->n_inputs; i++)
        learn(resolver, action->inputs[i]);
    settle(resolver);
}
