#include "diagnosis/survey/declared.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/survey/stamps.h"
#include "proto/action.h"

typedef struct {
    Arena *arena;
    Surveyor *surveyor;
    Suspect *open; /* those that are still unexplained */
    size_t open_count;
    Table learnt;  /* the inputs that have been resolved, by address */
    Table folders; /* from a folder as sources spell it to the real one */
    Table inputs;  /* from a real path to the Strings of its exec paths */
    Table holders; /* real folders with a resolved input directly in them */
} InputResolver;

static const char *resolve_source(InputResolver *resolver, const char *source)
{
    Arena *arena = resolver->arena;
    const char *exec_root = resolver->surveyor->record->action->exec_root;
    const char *name = path_name(source);
    TableEntry *folder = table_insert_bytes(arena, &resolver->folders, source, name - source, NULL);
    if (!folder->value)
        folder->value = (void *)path_resolve(arena, path_join(arena, exec_root, folder->key));
    const char *path = path_join(arena, folder->value, name);
    return *name == '.' || file_read_link(arena, AT_FDCWD, path) ? path_resolve(arena, path) : path;
}

static void learn(InputResolver *resolver, const Input *input)
{
    Arena *arena = resolver->arena;
    const char *source = input ? input_source(input) : NULL;
    bool added = false;
    if (source)
        table_insert_bytes(arena, &resolver->learnt, &input, sizeof(input), &added);
    if (!added)
        return;
    const char *real = resolve_source(resolver, source);
    TableEntry *entry = table_insert(arena, &resolver->inputs, real, NULL);
    entry->value = entry->value ?: ARENA_NEW(arena, Strings);
    strings_add(arena, entry->value, input->path);
    table_insert_bytes(arena, &resolver->holders, real, path_name(real) - real, NULL);
}

/* An input may be a folder, which declares all that it holds. */
static bool explain(InputResolver *resolver, Touched *touched, const char *path)
{
    const TableEntry *entry = table_find_upwards(&resolver->inputs, path, strlen(path));
    if (entry) {
        const Strings *inputs = entry->value;
        touched->inputs = inputs->items;
        touched->n_inputs = inputs->count;
    }
    return entry;
}

/* Inputs do not lie in other inputs, so a folder that holds one is not itself declared. */
static bool is_settled(InputResolver *resolver, Touched *touched)
{
    return explain(resolver, touched, touched_file(touched)) ||
           explain(resolver, touched, touched->path) ||
           (touched->type == ACCESS__TYPE__FOLDER &&
            table_find(&resolver->holders, arena_printf(resolver->arena, "%s/", touched->path)));
}

/* Returns whether any suspect is left. */
static bool close_settled(InputResolver *resolver)
{
    size_t kept = 0;
    for (size_t i = 0; i < resolver->open_count; i++)
        if (!is_settled(resolver, resolver->open[i].touched))
            resolver->open[kept++] = resolver->open[i];
    resolver->open_count = kept;
    return kept;
}

static const char *name_of(const InputResolver *resolver, size_t suspect)
{
    const char *file = touched_file(resolver->open[suspect].touched);
    return layout_locate(&resolver->surveyor->layout, file).name;
}

static void try_same_exec_path(InputResolver *resolver)
{
    for (size_t i = 0; i < resolver->open_count; i++)
        learn(resolver, layout_input_over(&resolver->surveyor->layout, name_of(resolver, i)));
}

/* A tool that canonicalises a path reads the input's link on its way to the real file. */
static void try_links_read(InputResolver *resolver)
{
    const Trace *trace = resolver->surveyor->record->trace;
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        if (access->operation == ACCESS__OPERATION__READLINK && !access->error)
            learn(resolver, layout_route(&resolver->surveyor->layout, access));
    }
}

static void learn_matching(InputResolver *resolver, const Table *wanted, bool by_name)
{
    const Record *record = resolver->surveyor->record;
    for (size_t i = 0, count = record_input_count(record); i < count; i++) {
        const Input *input = record_input(record, i);
        const char *source = input_source(input);
        if (source && table_find(wanted, by_name ? path_name(source) : source))
            learn(resolver, input);
    }
}

/* In runfiles, and in a forest that Bazel made, the source tells what the exec path does not. */
static void try_same_source(InputResolver *resolver)
{
    Arena *arena = resolver->arena;
    const char *exec_root = resolver->surveyor->record->action->exec_root;
    Table sources = {0};
    for (size_t i = 0; i < resolver->open_count; i++) {
        for (const char *name = name_of(resolver, i); strlen(name) > (*name == '/');
             name = path_parent(arena, name)) {
            table_add(arena, &sources, name);
            table_add(arena, &sources, path_join(arena, exec_root, name));
        }
    }
    learn_matching(resolver, &sources, false);
}

static void try_same_name(InputResolver *resolver)
{
    Table names = {0};
    for (size_t i = 0; i < resolver->open_count; i++)
        table_add(resolver->arena, &names, path_name(touched_file(resolver->open[i].touched)));
    learn_matching(resolver, &names, true);
}

static void try_all(InputResolver *resolver)
{
    const Record *record = resolver->surveyor->record;
    bool matters = false;
    for (size_t i = 0; i < resolver->open_count; i++)
        matters = matters || resolver->open[i].matters;
    for (size_t i = 0; matters && i < record_input_count(record); i++)
        learn(resolver, record_input(record, i));
}

void declared_identify(Surveyor *surveyor, const Suspect *suspects, size_t count)
{
    static void (*const guesses[])(InputResolver *) = {
        try_same_exec_path, try_links_read, try_same_source, try_same_name, try_all,
    };
    if (!count)
        return;
    InputResolver resolver = {.arena = surveyor->arena, .surveyor = surveyor, .open_count = count};
    resolver.open =
        memcpy(ARENA_ARRAY(surveyor->arena, Suspect, count), suspects, count * sizeof(*suspects));
    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        guesses[i](&resolver);
        if (!close_settled(&resolver))
            return;
    }
}
