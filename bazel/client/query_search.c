/* The search of the workspace's files; see query_search_files. */
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/client/query.h"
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
    bool only_lists; /* every file is noted, and none is read */
    size_t entries_left;
    Table found;           /* from a label to its SearchedFile */
    KeptSources programs;  /* that define `main`, if that is wanted */
    KeptSources namesakes; /* that are named after a wanting target, under its label */
    Table namers;   /* from a name for a resource to the Strings of the sources that have it */
    Strings others; /* the labels of the files that are no sources */
} FileSearch;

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
    FOR_EACH_ENTRY (glob, &search->questions->source_globs)
        if (fnmatch(glob->key, name, 0) == 0)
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

/* "Buffer::size" is in a file that has both words. */
static void note_symbol(FileSearch *search, const char *label, const SourceWords *words,
                        const char *symbol)
{
    const char *colons = strstr(symbol, "::");
    const char *name = colons ? colons + strlen("::") : symbol;
    if (!table_find(&words->used, name) ||
        (colons && !table_find_bytes(&words->used, symbol, colons - symbol)))
        return;
    SearchedFile *file = note_file(search, label);
    FIELD_ADD(search->arena, file, words, symbol);
    if (table_find(&words->defined, name))
        FIELD_ADD(search->arena, file, definitions, symbol);
}

static void note_mention(FileSearch *search, const char *label, const char *word)
{
    const TableEntry *sought = table_find(&search->questions->mentions, word);
    if (!sought)
        return;
    SearchedFile *file = note_file(search, label);
    FIELD_ADD(search->arena, file, words, sought->key);
}

static void add_namer(FileSearch *search, const char *name, const char *label)
{
    Strings *list = table_obtain(search->arena, &search->namers, name, sizeof(Strings));
    strings_add(search->arena, list, label);
}

/* Notes the names that a source may have for resources, and its own in a list of services. */
static void note_resource_names(FileSearch *search, Arena *scratch, const char *label,
                                const SourceWords *words)
{
    const char *name = path_name(label_name(label));
    add_namer(search, arena_printf(scratch, "provider %.*s", (int)strcspn(name, "."), name), label);
    if (!has_any(&words->used, &search->questions->resource_calls))
        return;
    FOR_EACH_ENTRY (path, &words->quoted)
        add_namer(search, path->key + strspn(path->key, "/"), label);
    FOR_EACH_ENTRY (entry, &words->used)
        add_namer(search, arena_printf(scratch, "%s.class", entry->key), label);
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
    Arena *arena = search->arena;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const BazelQuestions *questions = search->questions;
    Text text;
    if (file_read(&scratch, path, LARGEST_SOURCE, &text, &(Error){0}) < 0)
        return;
    SourceWords words = source_words(&scratch, text.bytes);
    FOR_EACH_ENTRY (entry, &questions->symbols)
        note_symbol(search, label, &words, entry->key);
    if (questions->mentions.count) {
        FOR_EACH_ENTRY (header, &words.quoted)
            note_mention(search, label, path_name(header->key));
        FOR_EACH_ENTRY (module, &words.used)
            note_mention(search, label, module->key);
    }
    if (questions->resource_calls.count)
        note_resource_names(search, &scratch, label, &words);

    SearchedFile *found = table_get(&search->found, label);
    if (found)
        found->is_program = table_find(&words.defined, PROGRAM_ENTRY) != NULL;
    if (!table_find(&questions->symbols, PROGRAM_ENTRY))
        return;
    const TableEntry *target = table_find(&questions->wanting, namesake_of(&scratch, *file));
    if (found && found->is_program)
        LIST_ADD(arena, &search->programs, (KeptSource){label, source_words(arena, text.bytes)});
    else if (target)
        LIST_ADD(arena, &search->namesakes,
                 (KeptSource){target->key, source_words(arena, text.bytes)});
}

static void consider_file(FileSearch *search, const Label *file, const char *path)
{
    const char *name = path_name(path);
    const char *label = label_format(search->arena, file);
    const Table *modules = &search->questions->modules;
    if (table_find(modules, name) || table_find_bytes(modules, name, strcspn(name, ".")))
        note_file(search, label);
    if (is_source(search, name))
        read_source(search, file, label, path);
    else if (search->questions->resource_calls.count)
        strings_add(search->arena, &search->others, label);
}

/* `folder` is a label whose name is the path of a folder within the package. */
static void walk(FileSearch *search, Label folder)
{
    Arena *arena = search->arena;
    const char *relative = path_join(arena, folder.package, folder.name);
    const char *real = path_join(arena, search->workspace, relative);
    if (*folder.name && workspace_build_file(arena, real)) {
        if (search->everywhere)
            table_add(arena, &search->packages, relative);
        return;
    }
    FOR_EACH (const char *name, folder_names(arena, AT_FDCWD, real)) {
        if (!search->entries_left)
            return;
        search->entries_left--;
        Label entry = {folder.repository, folder.package, path_join(arena, folder.name, name)};
        const char *path = path_join(arena, real, name);
        struct stat status;
        /* A glob also takes links and what is hidden, so a listing must show those. */
        if ((*name == '.' && !search->only_lists) || lstat(path, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode))
            walk(search, entry);
        else if (search->only_lists)
            note_file(search, label_format(arena, &entry));
        else if (S_ISREG(status.st_mode))
            consider_file(search, &entry, path);
    }
}

static void note_callees(FileSearch *search, const KeptSource *program)
{
    SearchedFile *file = note_file(search, program->label);
    FOR_EACH (const KeptSource *namesake, search->namesakes)
        if (has_any(&program->words.called, &namesake->words.defined) &&
            !has_any(&program->words.defined, &namesake->words.defined))
            FIELD_ADD(search->arena, file, callees, namesake->label);
}

/* Adds a resource to the sources that have `name` for it, and are perhaps its providers. */
static void add_to_namers(FileSearch *search, const char *name, const char *resource, bool provide)
{
    const Strings *labels = table_get(&search->namers, name);
    FOR_EACH (const char *label, labels ? *labels : (Strings){0}) {
        SearchedFile *source = note_file(search, label);
        FIELD_ADD(search->arena, source, resources, resource);
        if (provide)
            FIELD_ADD(search->arena, source, definitions, resource);
    }
}

/* Adds a file to the `resources` of the sources that name it, and of the providers in it. */
static void note_resource(FileSearch *search, const char *label)
{
    SCOPED_ARENA Arena scratch = arena_like(search->arena);
    const char *path = label_path(&scratch, label);
    FOR_EACH (const char *name, resource_names(&scratch, path))
        add_to_namers(search, name, label, false);
    Text list;
    if (!resource_lists_services(path) ||
        file_read(&scratch, path_join(&scratch, search->workspace, path), LARGEST_SOURCE, &list,
                  &(Error){0}) < 0)
        return;
    Table providers = source_words(&scratch, list.bytes).used;
    FOR_EACH_ENTRY (provider, &providers)
        add_to_namers(search, arena_printf(&scratch, "provider %s", provider->key), label, true);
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
        table_add_all(arena, &reached, STRINGS_OF(rule, dependencies));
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

/* A listing that was cut short is dropped: a glob might match unused files that it lacks. */
static void list_folder(FileSearch *search, const char *label)
{
    FileSearch listing = {search->arena, search->workspace, .only_lists = true,
                          .entries_left = MOST_ENTRIES};
    Label folder;
    if (!label_parse(search->arena, label, &folder))
        return;
    folder.name = path_normalize(search->arena, folder.name);
    walk(&listing, folder);
    if (listing.entries_left)
        FOR_EACH_ENTRY (file, &listing.found)
            note_file(search, file->key)->is_in_listed_folder = true;
}

Strings query_search_files(const Asking *asking)
{
    Arena *arena = asking->arena;
    const BazelQuestions *questions = asking->questions;
    FileSearch search = {
        .arena = arena,
        .workspace = asking->client->workspace,
        .questions = questions,
        .everywhere = questions->symbols.count || questions->resource_calls.count,
        .entries_left = MOST_ENTRIES,
    };
    add_packages_in_use(&search, asking->facts);
    size_t used = search.packages.count;
    if (search.everywhere)
        table_add(arena, &search.packages, "");
    FOR_EACH_ENTRY (package, &search.packages)
        walk(&search, (Label){"", package->key, ""});
    FOR_EACH (const KeptSource *program, search.programs)
        note_callees(&search, program);
    FOR_EACH (const char *other, search.others)
        note_resource(&search, other);
    FOR_EACH_ENTRY (folder, &questions->folders)
        list_folder(&search, folder->key);

    Strings strangers = {0};
    FOR_EACH_ENTRY (entry, &search.found) {
        SearchedFile *file = entry->value;
        FIELD_ADD(arena, asking->facts, searched_files, file);
        if (file->n_definitions)
            note_stranger(&search, used, file->label, &strangers);
        FOR_EACH_OF (const char *resource, file, resources)
            note_stranger(&search, used, resource, &strangers);
    }
    return strangers;
}
