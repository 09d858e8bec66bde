#include "bazel/client/query_search.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/client/query_words.h"
#include "bazel/client/workspace.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

enum {
    MOST_ENTRIES = 50000,
    MOST_STRANGERS = 200,
    LARGEST_SOURCE = 4 << 20,
};

/* A source whose words are needed again once all files have been seen. */
typedef struct {
    const char *label;
    SourceWords words;
} KeptSource;

typedef LIST(KeptSource) KeptSources;

typedef struct {
    Arena *arena;
    const char *workspace;
    const BazelQuestions *questions;
    Table packages; /* to search, in order */
    bool everywhere;
    size_t entries_left;
    Table found;           /* from a label to its SearchedFile */
    KeptSources programs;  /* that define `main`, if that is wanted */
    KeptSources namesakes; /* that are named after a wanting target */
    Table namers;   /* from a name for a resource to the Strings of the sources that have it */
    Strings others; /* the labels of the files that are no sources */
} FileSearch;

typedef void FileVisitor(FileSearch *search, const Label *file, const char *path);

static SearchedFile *note_file(FileSearch *search, const char *label)
{
    TableEntry *entry = table_insert(search->arena, &search->found, label, NULL);
    if (!entry->value) {
        SearchedFile *file = message_new(search->arena, &searched_file__descriptor);
        file->label = entry->key;
        entry->value = file;
    }
    return entry->value;
}

static bool is_source(const FileSearch *search, const char *name)
{
    const Table *globs = &search->questions->source_globs;
    FOR_EACH_ENTRY (entry, globs)
        if (fnmatch(entry->key, name, 0) == 0)
            return true;
    return false;
}

static bool has_any(const Table *words, const Table *sought)
{
    FOR_EACH_ENTRY (entry, sought)
        if (table_find(words, entry->key))
            return true;
    return false;
}

static void note_word(FileSearch *search, const char *label, const char *word)
{
    SearchedFile *file = note_file(search, label);
    FIELD_ADD(search->arena, file, words, word);
}

/* "Buffer::size" is in a file that has both words. */
static void note_symbol(FileSearch *search, const char *label, const SourceWords *words,
                        const char *symbol)
{
    const char *colons = strstr(symbol, "::");
    const char *name = colons ? colons + strlen("::") : symbol;
    if (!table_find(&words->used, name) ||
        (colons && !table_find_bytes(&words->used, symbol, colons - symbol)))
        return;
    note_word(search, label, symbol);
    SearchedFile *file = note_file(search, label);
    if (table_find(&words->defined, name))
        FIELD_ADD(search->arena, file, definitions, symbol);
}

static void note_mentions(FileSearch *search, const char *label, const SourceWords *words)
{
    const Table *mentions = &search->questions->mentions;
    for (size_t i = 0; mentions->count && i < words->quoted.count; i++) {
        const TableEntry *header = table_find(mentions, path_name(words->quoted.entries[i].key));
        if (header)
            note_word(search, label, header->key);
    }
    for (size_t i = 0; mentions->count && i < words->used.count; i++) {
        const TableEntry *module = table_find(mentions, words->used.entries[i].key);
        if (module)
            note_word(search, label, module->key);
    }
}

static void add_namer(FileSearch *search, const char *name, const char *label)
{
    Strings *list = table_obtain(search->arena, &search->namers, name, sizeof(Strings));
    strings_add(search->arena, list, label);
}

/* Notes the names that a source may have for resources, and how a list of services would name it.
 */
static void note_resource_names(FileSearch *search, Arena *scratch, const char *label,
                                const SourceWords *words)
{
    const char *name = path_name(label_name(label));
    add_namer(search, arena_printf(scratch, "provider %.*s", (int)strcspn(name, "."), name), label);
    if (!has_any(&words->used, &search->questions->resource_calls))
        return;
    FOR_EACH_ENTRY (entry, &words->quoted) {
        const char *path = entry->key;
        add_namer(search, path + strspn(path, "/"), label);
    }
    FOR_EACH_ENTRY (entry, &words->used)
        add_namer(search, arena_printf(scratch, "%s.class", entry->key), label);
}

static void keep_source(FileSearch *search, KeptSources *list, const char *label, const Text *text)
{
    KeptSource source = {label, source_words(search->arena, text->bytes)};
    LIST_ADD(search->arena, list, source);
}

/* "//a:a_test" for "//a:tests/a_test.c". */
static const char *namesake_of(Arena *arena, Label file)
{
    const char *name = path_name(file.name);
    file.name = arena_bytes(arena, name, strcspn(name, "."));
    return label_format(arena, &file);
}

static void read_source(FileSearch *search, const Label *file, const char *label, const char *path)
{
    SCOPED_ARENA Arena scratch = arena_like(search->arena);
    const BazelQuestions *questions = search->questions;
    Text text;
    Error ignored;
    if (file_read(&scratch, path, LARGEST_SOURCE, &text, &ignored) < 0)
        return;
    SourceWords words = source_words(&scratch, text.bytes);
    FOR_EACH_ENTRY (entry, &questions->symbols)
        note_symbol(search, label, &words, entry->key);
    note_mentions(search, label, &words);
    if (questions->resource_calls.count)
        note_resource_names(search, &scratch, label, &words);

    SearchedFile *found = table_get(&search->found, label);
    if (found)
        found->is_program = table_find(&words.defined, PROGRAM_ENTRY) != NULL;
    if (!table_find(&questions->symbols, PROGRAM_ENTRY))
        return;
    if (found && found->is_program)
        keep_source(search, &search->programs, label, &text);
    else if (table_find(&questions->wanting, namesake_of(&scratch, *file)))
        keep_source(search, &search->namesakes, label, &text);
}

static void consider_file(FileSearch *search, const Label *file, const char *path)
{
    const char *name = path_name(path);
    if (*name == '.')
        return;
    const char *label = label_format(search->arena, file);
    const Table *modules = &search->questions->modules;
    if (table_find(modules, name) || table_find_bytes(modules, name, strcspn(name, ".")))
        note_file(search, label);
    if (is_source(search, name))
        read_source(search, file, label, path);
    else if (search->questions->resource_calls.count)
        strings_add(search->arena, &search->others, label);
}

static void list_file(FileSearch *search, const Label *file, const char *path)
{
    (void)path;
    note_file(search, label_format(search->arena, file));
}

/* `folder` is a label whose name is the path of a folder within the package. */
static void walk(FileSearch *search, Label folder, FileVisitor *visit)
{
    Arena *arena = search->arena;
    const char *relative = path_join(arena, folder.package, folder.name);
    const char *real = path_join(arena, search->workspace, relative);
    if (*folder.name && workspace_build_file(arena, real)) {
        if (search->everywhere)
            table_add(arena, &search->packages, relative);
        return;
    }
    Strings names = folder_names(arena, AT_FDCWD, real);
    for (size_t i = 0; i < names.count && search->entries_left; i++) {
        search->entries_left--;
        Label entry = folder;
        entry.name = path_join(arena, folder.name, names.items[i]);
        const char *path = path_join(arena, real, names.items[i]);
        struct stat status;
        if (lstat(path, &status) < 0)
            continue;
        /* A glob also takes links and what is hidden, so a listing must show those. */
        bool lists = visit == list_file;
        if (S_ISDIR(status.st_mode) && (lists || *names.items[i] != '.'))
            walk(search, entry, visit);
        else if (lists || S_ISREG(status.st_mode))
            visit(search, &entry, path);
    }
}

static void note_callees(FileSearch *search, const KeptSource *program)
{
    SearchedFile *file = note_file(search, program->label);
    FOR_EACH (const KeptSource *source, search->namesakes) {
        Label label;
        if (has_any(&program->words.called, &source->words.defined) &&
            !has_any(&program->words.defined, &source->words.defined) &&
            label_parse(search->arena, source->label, &label))
            FIELD_ADD(search->arena, file, callees, namesake_of(search->arena, label));
    }
}

/* Adds a file to the `resources` of the sources that name it, and of the providers that it lists.
 */
static void note_resource(FileSearch *search, const char *label)
{
    SCOPED_ARENA Arena scratch = arena_like(search->arena);
    const char *path = label_path(&scratch, label);
    Strings names = resource_names(&scratch, path);
    size_t first_provider = names.count;
    Text list;
    Error ignored;
    if (resource_lists_services(path) &&
        file_read(&scratch, path_join(&scratch, search->workspace, path), LARGEST_SOURCE, &list,
                  &ignored) == 0) {
        Table providers = source_words(&scratch, list.bytes).used;
        FOR_EACH_ENTRY (entry, &providers)
            strings_addf(&scratch, &names, "provider %s", entry->key);
    }
    for (size_t i = 0; i < names.count; i++) {
        const Strings *sources = table_get(&search->namers, names.items[i]);
        for (size_t j = 0; sources && j < sources->count; j++) {
            SearchedFile *source = note_file(search, sources->items[j]);
            FIELD_ADD(search->arena, source, resources, label);
            if (i >= first_provider)
                FIELD_ADD(search->arena, source, definitions, label);
        }
    }
}

/* Breadth first, so that the nearest packages are searched before the limit is reached. */
static void add_packages_in_use(FileSearch *search, const BazelFacts *facts)
{
    Arena *arena = search->arena;
    Table rules = {0};
    FOR_EACH_OF (const BazelTarget *target, facts, targets)
        table_put(arena, &rules, target->label, target);
    Table reached = {0};
    FOR_EACH_ENTRY (entry, &search->questions->wanting)
        table_add(arena, &reached, entry->key);
    FOR_EACH_ENTRY (entry, &reached) {
        const BazelTarget *rule = table_get(&rules, entry->key);
        Label label;
        if (!rule || !label_parse(arena, rule->label, &label) || *label.repository)
            continue;
        FOR_EACH_OF (const char *dependency, rule, dependencies)
            table_add(arena, &reached, dependency);
        table_add(arena, &search->packages, label.package);
    }
}

/* The first `used` of the search's packages are those that Bazel has described. */
static void note_stranger(const FileSearch *search, size_t used, const char *file, Strings *list)
{
    Label label;
    if (list->count >= MOST_STRANGERS || !label_parse(search->arena, file, &label))
        return;
    const TableEntry *package = table_find(&search->packages, label.package);
    if (package && (size_t)(package - search->packages.entries) >= used)
        strings_add(search->arena, list, file);
}

/* A listing that was cut short is dropped: a glob might match unused files that it does not show.
 */
static void list_folders(FileSearch *search)
{
    const Table *folders = &search->questions->folders;
    FOR_EACH_ENTRY (entry, folders) {
        FileSearch listing = {
            .arena = search->arena, .workspace = search->workspace, .entries_left = MOST_ENTRIES};
        Label folder;
        if (!label_parse(search->arena, entry->key, &folder))
            continue;
        folder.name = path_normalize(search->arena, folder.name);
        walk(&listing, folder, list_file);
        for (size_t j = 0; listing.entries_left && j < listing.found.count; j++)
            note_file(search, listing.found.entries[j].key)->is_in_listed_folder = true;
    }
}

Strings query_search(Arena *arena, const char *workspace, const BazelQuestions *questions,
                     BazelFacts *facts)
{
    FileSearch search = {
        .arena = arena,
        .workspace = workspace,
        .questions = questions,
        .everywhere = questions->symbols.count || questions->resource_calls.count,
        .entries_left = MOST_ENTRIES,
    };
    add_packages_in_use(&search, facts);
    size_t used = search.packages.count;
    if (search.everywhere)
        table_add(arena, &search.packages, "");
    FOR_EACH_ENTRY (entry, &search.packages)
        walk(&search, (Label){"", entry->key, ""}, consider_file);
    for (size_t i = 0; i < search.programs.count; i++)
        note_callees(&search, &search.programs.items[i]);
    for (size_t i = 0; i < search.others.count; i++)
        note_resource(&search, search.others.items[i]);
    list_folders(&search);

    Strings strangers = {0};
    FOR_EACH_ENTRY (entry, &search.found) {
        SearchedFile *file = entry->value;
        FIELD_ADD(arena, facts, searched_files, file);
        if (file->n_definitions)
            note_stranger(&search, used, file->label, &strangers);
        FOR_EACH_OF (const char *resource, file, resources)
            note_stranger(&search, used, resource, &strangers);
    }
    return strangers;
}
