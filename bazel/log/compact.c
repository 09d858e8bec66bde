#include "bazel/log/compact.h"

#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "proto/codec/message.h"

enum {
    MOST_FILES = 10 * 1000 * 1000 /* of one spawn; a few sets can multiply into far more */
};

typedef LIST(const CompactEntry *) Entries;
typedef LIST(const uint32_t) Ids;

#define IDS_OF(message, field) ((Ids){(message)->field, (message)->n_##field})

/* The files of one spawn by their paths. A later one replaces an earlier one. */
typedef struct {
    Arena *arena;
    const CompactIndex *index;
    Table files;
    size_t placed;
    Error *error;
} Expansion;

int compact_add(Arena *arena, CompactIndex *index, CompactEntry *entry, Error *error)
{
    if (entry->kind_case == COMPACT_ENTRY__KIND_INVOCATION)
        index->invocation = entry->invocation;
    if (!index->invocation)
        return error_set(error, EINVAL, "a compact log starts by describing the invocation");
    if (entry->id)
        table_insert_number(arena, &index->entries, entry->id, NULL)->value = entry;
    return 0;
}

static const CompactEntry *look_up(const CompactIndex *index, uint32_t id, Error *error)
{
    const TableEntry *found = table_find_number(&index->entries, id);
    if (!found)
        error_describe(error, EINVAL, "entry %u is referred to, but was not given", id);
    return found ? found->value : NULL;
}

/* NULL unless the entry is a file, a folder or a link. */
static const char *path_of(const CompactEntry *entry, Error *error)
{
    if (entry->kind_case == COMPACT_ENTRY__KIND_FILE)
        return entry->file->path;
    if (entry->kind_case == COMPACT_ENTRY__KIND_DIRECTORY)
        return entry->directory->path;
    if (entry->kind_case == COMPACT_ENTRY__KIND_SYMLINK)
        return entry->symlink->path;
    return error_set_null(error, EINVAL, "entry %u is referred to as a file, but is none",
                          entry->id);
}

static uint32_t id_of_output(const CompactEntry__Output *output)
{
    /* They are alternatives, so at most one is set. */
    return output->output_id | output->file_id | output->directory_id |
           output->unresolved_symlink_id;
}

LoggedSpawn *compact_outline(Arena *arena, const CompactIndex *index,
                             const CompactEntry__Spawn *entry, Error *error)
{
    LoggedSpawn *spawn = message_new(arena, &logged_spawn__descriptor);
    FIELD_SET(spawn, command_args, STRINGS_OF(entry, args));
    spawn->environment_variables = entry->env_vars;
    spawn->n_environment_variables = entry->n_env_vars;
    spawn->platform = entry->platform;
    spawn->timeout_millis = entry->timeout_millis;
    spawn->mnemonic = entry->mnemonic;
    spawn->runner = entry->runner;
    spawn->cache_hit = entry->cache_hit;
    spawn->status = entry->status;
    spawn->exit_code = entry->exit_code;
    spawn->target_label = entry->target_label;
    FOR_EACH_OF (const CompactEntry__Output *output, entry, outputs) {
        const char *path = output->invalid_output_path;
        uint32_t id = id_of_output(output);
        const CompactEntry *made = id ? look_up(index, id, error) : NULL;
        if (id && (!made || !(path = path_of(made, error))))
            return NULL;
        FIELD_ADD(arena, spawn, listed_outputs, path);
    }
    return spawn;
}

static bool is_first_visit(Arena *arena, Table *seen, uint32_t id)
{
    bool added;
    table_insert_number(arena, seen, id, &added);
    return added;
}

/*
 * Lists the sets that `id` reaches, each once and after those that it includes. They can nest too
 * deeply for recursion.
 */
static int flatten(Expansion *expansion, uint32_t id, CompactEntry__KindCase kind, Entries *out)
{
    typedef struct {
        const CompactEntry *set;
        size_t done;
    } Step;
    LIST(Step) stack = {0};
    Table seen = {0};
    for (;;) {
        if (id && is_first_visit(expansion->arena, &seen, id)) {
            const CompactEntry *set = look_up(expansion->index, id, expansion->error);
            if (!set)
                return -1;
            if (set->kind_case != kind)
                return error_set(expansion->error, EINVAL, "entry %u is not the set it should be",
                                 id);
            LIST_ADD(expansion->arena, &stack, (Step){set, 0});
        }
        if (!stack.count)
            return 0;
        Step *top = &stack.items[stack.count - 1];
        Ids inner = kind == COMPACT_ENTRY__KIND_LINK_SET
                        ? IDS_OF(top->set->link_set, transitive_set_ids)
                        : IDS_OF(top->set->input_set, transitive_set_ids);
        id = 0;
        if (top->done < inner.count)
            id = inner.items[top->done++];
        else
            LIST_ADD(expansion->arena, out, stack.items[--stack.count].set);
    }
}

static int members_of(Expansion *expansion, uint32_t set_id, Entries *out)
{
    Entries sets = {0};
    Table seen = {0};
    if (flatten(expansion, set_id, COMPACT_ENTRY__KIND_INPUT_SET, &sets) < 0)
        return -1;
    FOR_EACH (const CompactEntry *entry, sets) {
        const CompactEntry__InputSet *set = entry->input_set;
        Ids lists[] = {IDS_OF(set, input_ids), IDS_OF(set, file_ids), IDS_OF(set, directory_ids),
                       IDS_OF(set, unresolved_symlink_ids)};
        FOR_EACH_IN (const Ids *ids, lists, COUNT_OF(lists))
            FOR_EACH (uint32_t id, *ids) {
                const CompactEntry *member = look_up(expansion->index, id, expansion->error);
                if (!member)
                    return -1;
                if (is_first_visit(expansion->arena, &seen, id))
                    LIST_ADD(expansion->arena, out, member);
            }
    }
    return 0;
}

static LoggedFile *put(Expansion *expansion, const char *path, const char *source,
                       LoggedDigest *digest)
{
    LoggedFile *file = message_new(expansion->arena, &logged_file__descriptor);
    file->path = path;
    if (source && !string_equal(source, path))
        file->source = source;
    file->digest = digest;
    if (digest)
        digest->hash_function_name = expansion->index->invocation->hash_function_name;
    table_put(expansion->arena, &expansion->files, path, file);
    expansion->placed++;
    return file;
}

/* Puts a file, a folder or a link at `path`, or where it really is if that is NULL. */
static int place(Expansion *expansion, const CompactEntry *entry, const char *path)
{
    const char *source = path_of(entry, expansion->error);
    if (!source)
        return -1;
    if (expansion->placed > MOST_FILES)
        return error_set(expansion->error, EINVAL, "the spawn has more than %d files", MOST_FILES);
    path = path ?: source;
    if (entry->kind_case == COMPACT_ENTRY__KIND_FILE) {
        put(expansion, path, source, entry->file->digest);
    } else if (entry->kind_case == COMPACT_ENTRY__KIND_SYMLINK) {
        put(expansion, path, source, NULL)->symlink_target_path = entry->symlink->target_path;
    } else {
        put(expansion, path, source, NULL)->folder = true;
        FOR_EACH_OF (const CompactEntry__File *file, entry->directory, files)
            put(expansion, path_join(expansion->arena, path, file->path),
                path_join(expansion->arena, source, file->path), file->digest);
    }
    return 0;
}

/* `name` starts at the main repository's folder in the tree, and with "../" for any other. */
static const char *in_tree(const Expansion *expansion, const CompactEntry__RunfilesTree *tree,
                           const char *name)
{
    const char *other = string_after(name, "../");
    const char *main = expansion->index->invocation->workspace_runfiles_directory;
    return path_join(expansion->arena, tree->path,
                     other ?: path_join(expansion->arena, main, name));
}

static int place_links(Expansion *expansion, const CompactEntry__RunfilesTree *tree, bool at_root)
{
    Entries sets = {0};
    uint32_t id = at_root ? tree->root_symlinks_id : tree->symlinks_id;
    if (flatten(expansion, id, COMPACT_ENTRY__KIND_LINK_SET, &sets) < 0)
        return -1;
    FOR_EACH (const CompactEntry *set, sets) {
        FOR_EACH_OF (const CompactEntry__LinkSet__DirectEntriesEntry *entry, set->link_set,
                     direct_entries) {
            const char *name = entry->key;
            const CompactEntry *target = look_up(expansion->index, entry->value, expansion->error);
            const char *path = at_root ? path_join(expansion->arena, tree->path, name)
                                       : in_tree(expansion, tree, name);
            if (!target || place(expansion, target, path) < 0)
                return -1;
        }
    }
    return 0;
}

static int place_artifacts(Expansion *expansion, const CompactEntry__RunfilesTree *tree)
{
    Entries members = {0};
    if (members_of(expansion, tree->input_set_id, &members) < 0)
        return -1;
    FOR_EACH (const CompactEntry *member, members) {
        const char *path = path_of(member, expansion->error);
        if (!path)
            return -1;
        const char *name = exec_path_within_configuration(path) ?: path; /* Bazel's "short path" */
        const char *other = exec_path_within_external(name);
        if (other && place(expansion, member, path_join(expansion->arena, tree->path, other)) < 0)
            return -1;
        if ((!other || tree->legacy_external_runfiles) &&
            place(expansion, member, in_tree(expansion, tree, name)) < 0)
            return -1;
    }
    return 0;
}

/* The parts are placed in the order in which Bazel lets them replace each other. */
static int place_runfiles(Expansion *expansion, const CompactEntry__RunfilesTree *tree)
{
    size_t first = expansion->files.count;
    if (place_links(expansion, tree, false) < 0 || place_artifacts(expansion, tree) < 0)
        return -1;
    FOR_EACH_OF (const char *file, tree, empty_files)
        put(expansion, in_tree(expansion, tree, file), NULL, NULL);
    if (place_links(expansion, tree, true) < 0)
        return -1;
    if (tree->repo_mapping_manifest)
        put(expansion, path_join(expansion->arena, tree->path, "_repo_mapping"), NULL,
            tree->repo_mapping_manifest->digest);

    /* Bazel sees to it that the main repository has a folder, since tests start there. */
    const char *main = in_tree(expansion, tree, "");
    for (size_t i = first; i < expansion->files.count; i++)
        if (path_beneath(expansion->files.entries[i].key, main))
            return 0;
    put(expansion, in_tree(expansion, tree, ".runfile"), NULL, NULL);
    return 0;
}

static int place_set(Expansion *expansion, uint32_t set_id)
{
    Entries members = {0};
    if (members_of(expansion, set_id, &members) < 0)
        return -1;
    FOR_EACH (const CompactEntry *member, members) {
        bool is_tree = member->kind_case == COMPACT_ENTRY__KIND_RUNFILES_TREE;
        int placed = is_tree ? place_runfiles(expansion, member->runfiles_tree)
                             : place(expansion, member, NULL);
        if (placed < 0)
            return -1;
    }
    return 0;
}

int compact_expand(Arena *arena, const CompactIndex *index, const CompactEntry__Spawn *entry,
                   LoggedSpawn *spawn, Error *error)
{
    if (index->invocation->sibling_repository_layout)
        return error_set(error, ENOTSUP,
                         "--experimental_sibling_repository_layout is not supported");
    Expansion inputs = {.arena = arena, .index = index, .error = error};
    Expansion tools = inputs;
    if (place_set(&inputs, entry->input_set_id) < 0 || place_set(&tools, entry->tool_set_id) < 0)
        return -1;
    FOR_EACH_ENTRY (placed, &inputs.files) {
        LoggedFile *file = placed->value;
        file->is_tool = table_find(&tools.files, file->path) != NULL;
        FIELD_ADD(arena, spawn, inputs, file);
    }
    return compact_expand_outputs(arena, index, entry, spawn, error);
}

int compact_expand_outputs(Arena *arena, const CompactIndex *index,
                           const CompactEntry__Spawn *entry, LoggedSpawn *spawn, Error *error)
{
    Expansion outputs = {.arena = arena, .index = index, .error = error};
    spawn->n_actual_outputs = 0;
    FOR_EACH_OF (const CompactEntry__Output *output, entry, outputs) {
        uint32_t id = id_of_output(output);
        const CompactEntry *made = id ? look_up(index, id, error) : NULL;
        if (id && (!made || place(&outputs, made, NULL) < 0))
            return -1;
    }
    FOR_EACH_ENTRY (placed, &outputs.files)
        FIELD_ADD(arena, spawn, actual_outputs, placed->value);
    return 0;
}
