#include "audit/build/log_import.h"

#include "base/caller.h"
#include "base/path.h"
#include "bazel/log/action.h"
#include "bazel/log/exec_log.h"
#include "diagnosis/report/coverage.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "proto/store/record_folder.h"

/* What actions get under --incompatible_strict_action_env. */
#define BAZELS_OWN_PATH "/bin:/usr/bin:/sbin:/usr/sbin:/usr/local/bin"
#define BAZELS_EARLIER_PATH "/bin:/usr/bin:/usr/local/bin"

typedef struct {
    Arena *arena;
    AuditIndex *index;
    const Audit *audit;
    Table positions;  /* from an action's two keys to 1 + its place in the index */
    Table unlabelled; /* from the key of a command to a RecordEntry; see command_key */
} Import;

/* No audit ran such a build, so the folder's Records may be of an earlier one. */
static bool is_foreign(const Audit *audit)
{
    return !audit->output_base;
}

/* A remote executor adds variables of its own, so a command is also known without any. */
static uint64_t command_key(const Action *action, bool with_environment)
{
    Action command = {.mnemonic = "", .args = action->args, .n_args = action->n_args};
    if (with_environment) {
        command.env = action->env;
        command.n_env = action->n_env;
    }
    return record_action_key(&command);
}

static void note_unlabelled(Import *import, uint64_t key, RecordEntry *entry)
{
    bool added;
    TableEntry *slot = table_insert_number(import->arena, &import->unlabelled, key, &added);
    if (added)
        slot->value = entry;
    else if (slot->value != entry)
        slot->value = NULL; /* a key that several Records have identifies none */
}

static int find_unlabelled(Import *import, Error *error)
{
    RecordSource source;
    if (record_folder_list(import->arena, import->audit->folder, &source, error) < 0)
        return -1;
    FOR_EACH_IN (RecordEntry *entry, source.entries, source.count) {
        if (entry->target != record_target_key(""))
            continue;
        SCOPED_ARENA Arena scratch = arena_like(import->arena);
        Error ignored; /* the report will name it */
        const Record *record = record_read(&scratch, entry->path, &ignored);
        if (!record)
            continue;
        note_unlabelled(import, command_key(record->action, true), entry);
        note_unlabelled(import, command_key(record->action, false), entry);
    }
    return 0;
}

static RecordEntry *match_unlabelled(const Import *import, const Action *action)
{
    for (int exact = 1; exact >= 0; exact--) {
        uint64_t key = command_key(action, exact);
        const TableEntry *slot = table_find_number(&import->unlabelled, key);
        RecordEntry *entry = slot ? slot->value : NULL;
        if (entry && entry->path)
            return entry;
    }
    return NULL;
}

static int label_record(Arena *arena, const char *folder, RecordEntry *entry, const Action *logged,
                        Error *error)
{
    Record *record = record_read(arena, entry->path, error);
    if (!record)
        return -1;
    record->action->label = logged->label;
    record->action->mnemonic = logged->mnemonic;
    record->action->outputs = logged->outputs;
    record->action->n_outputs = logged->n_outputs;
    const char *path = record_store(arena, record, folder, error);
    if (!path)
        return -1;
    if (!string_equal(path, entry->path) && unlink(entry->path) < 0)
        return error_errno(error, "remove %s", entry->path);
    entry->path = NULL;
    return 0;
}

static void place(Import *import, LoggedAction *action)
{
    AuditIndex *index = import->index;
    uint64_t key[] = {record_target_key(action->label), action->key};
    TableEntry *slot =
        table_insert_bytes(import->arena, &import->positions, key, sizeof(key), NULL);
    if (!slot->number) {
        FIELD_ADD(import->arena, index, actions, action);
        slot->number = index->n_actions;
    }
    index->actions[slot->number - 1] = action;
}

/* Whether one list of folders is a run within another. */
static bool is_within(Arena *arena, const char *part, const char *whole)
{
    return strstr(arena_printf(arena, ":%s:", whole), arena_printf(arena, ":%s:", part));
}

const char *log_user_path(Arena *arena, const BazelOptions *rc)
{
    const char *path = caller.search_path;
    if (!path || is_within(arena, path, BAZELS_OWN_PATH) ||
        is_within(arena, path, BAZELS_EARLIER_PATH))
        return NULL;
    FOR_EACH (const char *variable, bazel_options_in_effect(rc, "--action_env")) {
        const char *fixed = string_after(variable, "PATH=");
        if (fixed && is_within(arena, path, fixed))
            return NULL;
    }
    return path;
}

static uint64_t hash_file(const LoggedFile *file, const char *name_in_output)
{
    const char *content = file->digest ? file->digest->hash : file->symlink_target_path;
    return string_hash(string_hash(0, name_in_output), content);
}

/* A folder's files are summed, so that their order in the log does not matter. */
static void add_digests(Arena *arena, const LoggedSpawn *spawn, LoggedAction *logged)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Table outputs = {0};
    table_add_all(&scratch, &outputs, STRINGS_OF(spawn, listed_outputs));
    FOR_EACH_OF (const LoggedFile *file, spawn, actual_outputs) {
        const TableEntry *listed = table_find_upwards(&outputs, file->path, strlen(file->path));
        if (!listed || file->folder)
            continue;
        OutputDigest *output = listed->value;
        if (!output) {
            output = message_new(arena, &output_digest__descriptor);
            output->path = arena_string(arena, listed->key);
            table_put(&scratch, &outputs, output->path, output);
            FIELD_ADD(arena, logged, outputs, output);
        }
        output->digest += hash_file(file, path_beneath(file->path, output->path));
    }
}

LoggedAction *log_describe_spawn(Arena *arena, const LoggedSpawn *spawn, const Action *action)
{
    LoggedAction *logged = message_new(arena, &logged_action__descriptor);
    logged->label = arena_string(arena, action->label);
    logged->mnemonic = arena_string(arena, action->mnemonic);
    logged->output = arena_string(arena, record_first_output(action));
    logged->key = record_action_key(action);
    logged->runner = arena_string(arena, spawn->runner);
    logged->cached = spawn->cache_hit;
    add_digests(arena, spawn, logged);
    return logged;
}

/* Whether the folder's Record is of another version of the action, and does not cover this one. */
static bool record_is_outdated(Arena *arena, const char *folder, const LoggedSpawn *spawn,
                               const LoggedAction *logged)
{
    Error absent; /* the coverage names one that is damaged */
    const char *path = record_path(arena, folder, logged->label, logged->key);
    const Record *record = record_read(arena, path, &absent);
    if (!record)
        return false;
    Action *action = message_new(arena, &action__descriptor);
    logged_key_action(arena, spawn, action);
    Table digests = {0};
    FOR_EACH_OF (const Input *input, action, inputs)
        table_insert(arena, &digests, input->path, NULL)->number = input->digest;
    size_t compared = 0, sources = 0;
    FOR_EACH_OF (const Input *input, record->action, inputs) {
        const TableEntry *now = table_find(&digests, input->path);
        if (now && input->digest && now->number && now->number != input->digest)
            return true;
        compared += now && input->digest;
        sources += input_source(input) && !input->directory;
    }
    if (spawn->cache_hit && sources && !compared)
        return true;
    Action then = *record->action;
    then.n_env = action->n_env = then.n_outputs = action->n_outputs = 0;
    then.mnemonic = action->mnemonic;
    return record_action_key(&then) != record_action_key(action);
}

static int import_spawn(Import *import, const LoggedSpawn *spawn, Error *error)
{
    Arena *arena = import->arena;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Action *action = message_new(&scratch, &action__descriptor);
    logged_outline_action(&scratch, spawn, action);
    RecordEntry *entry = spawn->cache_hit ? NULL : match_unlabelled(import, action);
    if (entry && label_record(&scratch, import->audit->folder, entry, action, error) < 0)
        return -1;

    LoggedAction *logged = log_describe_spawn(arena, spawn, action);
    if (import->audit->drop_in && string_equal(spawn->runner, "linux-sandbox"))
        logged->runner = STRATEGY_RUNNER;
    /* Bazelisk and other wrappers put folders of their own around the user's. */
    const char *path = action_getenv(action, "PATH"), *user_path = import->audit->user_path;
    logged->user_path = path && user_path && is_within(&scratch, user_path, path);
    if (is_foreign(import->audit) && !entry)
        logged->record_outdated =
            record_is_outdated(&scratch, import->audit->folder, spawn, logged);
    place(import, logged);
    return 0;
}

int log_import(Arena *arena, AuditIndex *index, const Audit *audit, Table *labels, Error *error)
{
    Import import = {.arena = arena, .index = index, .audit = audit};
    size_t earlier = index->n_actions;
    index->n_actions = 0;
    for (size_t i = 0; i < earlier; i++)
        place(&import, index->actions[i]);

    SCOPED_ARENA Arena scratch = arena_like(arena);
    SCOPED(exec_log_close) ExecLog *reader = exec_log_open(&scratch, audit->execution_log, error);
    if (!reader || find_unlabelled(&import, error) < 0)
        return -1;
    int more;
    for (const LoggedSpawn *spawn; (more = exec_log_next(reader, &spawn, error)) > 0;) {
        table_add(arena, labels, spawn->target_label);
        int expanded = is_foreign(audit) ? exec_log_expand(reader, error)
                                         : exec_log_expand_outputs(reader, error);
        if (expanded < 0 || import_spawn(&import, spawn, error) < 0)
            return -1;
    }
    return more;
}
