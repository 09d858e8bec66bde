#include "bazel/client/query_unlisted.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/client/workspace.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

enum {
    MOST_ENTRIES = 50000,
    LARGEST_SOURCE = 4 << 20,
};

typedef struct {
    Arena *arena;
    const char *workspace;
    const BazelQuestions *questions;
    BazelFacts *facts;
    Table listed; /* labels */
    size_t entries_left;
} FileSearch;

static bool is_identifier_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static bool has_identifier(const char *text, const char *identifier)
{
    for (const char *at = text; (at = strstr(at, identifier)); at++)
        if ((at == text || !is_identifier_byte(at[-1])) &&
            !is_identifier_byte(at[strlen(identifier)]))
            return true;
    return false;
}

static bool is_source(const FileSearch *search, const char *name)
{
    const Table *globs = &search->questions->source_globs;
    for (size_t i = 0; i < globs->count; i++)
        if (fnmatch(globs->entries[i].key, name, 0) == 0)
            return true;
    return false;
}

static void find_symbols(const FileSearch *search, const char *path, UnlistedFile *file)
{
    SCOPED_ARENA Arena scratch = arena_like(search->arena);
    const Table *symbols = &search->questions->symbols;
    Text text;
    Error ignored;
    if (file_read(&scratch, path, LARGEST_SOURCE, &text, &ignored) < 0)
        return;
    for (size_t i = 0; i < symbols->count; i++)
        if (has_identifier(text.bytes, symbols->entries[i].key))
            ARENA_PUSH(search->arena, file->symbols, file->n_symbols, symbols->entries[i].key);
}

static void consider_file(FileSearch *search, const char *label, const char *path)
{
    if (table_find(&search->listed, label))
        return;
    UnlistedFile *file = message_new(search->arena, &unlisted_file__descriptor);
    file->label = label;
    const char *name = path_name(path);
    if (is_source(search, name))
        find_symbols(search, path, file);
    const Table *modules = &search->questions->modules;
    if (file->n_symbols || table_find(modules, name) ||
        table_find_bytes(modules, name, strcspn(name, ".")))
        ARENA_PUSH(search->arena, search->facts->unlisted_files, search->facts->n_unlisted_files,
                   file);
}

/* `folder` is a label whose name is the path of a folder within the package. */
static void search_folder(FileSearch *search, Label folder)
{
    Arena *arena = search->arena;
    const char *package = path_join(arena, search->workspace, folder.package);
    const char *real = path_join(arena, package, folder.name);
    Strings names = {0};
    Error ignored;
    if ((*folder.name && workspace_build_file(arena, real)) ||
        folder_list(arena, AT_FDCWD, real, &names, &ignored) < 0)
        return;
    for (size_t i = 0; i < names.count && search->entries_left; i++) {
        search->entries_left--;
        Label entry = folder;
        entry.name = path_join(arena, folder.name, names.items[i]);
        const char *path = path_join(arena, real, names.items[i]);
        struct stat status;
        if (*names.items[i] == '.' || lstat(path, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode))
            search_folder(search, entry);
        else if (S_ISREG(status.st_mode))
            consider_file(search, label_format(arena, &entry), path);
    }
}

/* Many packages have a filegroup of all their files, which says nothing of who builds them. */
static void note_listed(FileSearch *search, const BazelTarget *rule)
{
    if (string_equal(rule->kind, "filegroup"))
        return;
    for (size_t i = 0; i < rule->n_values; i++)
        for (size_t j = 0; j < rule->values[i]->n_values; j++)
            table_add(search->arena, &search->listed, rule->values[i]->values[j]);
}

void query_unlisted_find(Arena *arena, const char *workspace, const BazelQuestions *questions,
                         BazelFacts *facts)
{
    if (!questions->modules.count && !questions->symbols.count)
        return;
    FileSearch search = {arena, workspace, questions, facts, .entries_left = MOST_ENTRIES};
    Table rules = {0};
    for (size_t i = 0; i < facts->n_targets; i++) {
        table_insert(arena, &rules, facts->targets[i]->label, NULL)->value = facts->targets[i];
        note_listed(&search, facts->targets[i]);
    }

    /* Breadth first, so that the nearest packages are searched before the limit is reached. */
    Table reached = {0};
    Table packages = {0};
    for (size_t i = 0; i < questions->wanting.count; i++)
        table_add(arena, &reached, questions->wanting.entries[i].key);
    for (size_t i = 0; i < reached.count; i++) {
        const BazelTarget *rule = table_get(&rules, reached.entries[i].key);
        Label label;
        if (!rule || !label_parse(arena, rule->label, &label) || *label.repository)
            continue;
        for (size_t j = 0; j < rule->n_dependencies; j++)
            table_add(arena, &reached, rule->dependencies[j]);
        label.name = "";
        if (table_add(arena, &packages, label.package))
            search_folder(&search, label);
    }
}
