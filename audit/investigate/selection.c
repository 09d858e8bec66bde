#include "audit/investigate/selection.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"
#include "base/table.h"
#include "bazel/log/action.h"
#include "bazel/log/exec_log.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "bazel/names/mnemonic.h"
#include "diagnosis/stable.h"
#include "forest/inputs.h"
#include "proto/action.h"
#include "proto/store/record_file.h"
#include "proto/store/record_folder.h"

enum {
    MOST_LISTED = 40
};

typedef struct {
    const char *label, *mnemonic, *program;
    const char *output; /* its first, or "" */
    void *found;        /* a Record's path; or a LoggedSpawn, if it may yet be chosen */
} Candidate;

typedef struct {
    const Selection *selection;
    Arena *arena;
    size_t seen;
    Candidate *fitting; /* sorted as far as any can be listed or picked */
    size_t count;
} Search;

/* People name an output by its exec path, by the end of it, or through bazel-bin. */
static bool is_output(Arena *arena, const char *typed, const char *output)
{
    if (string_after(typed, "bazel-bin/") || string_after(typed, "bazel-testlogs/"))
        typed = string_after(typed, "bazel-");
    return path_beneath(typed, output) ||
           string_ends_with(output, arena_printf(arena, "/%s", typed));
}

/* Bazel says "@@zlib+//:z" where people, and baselines, write "@zlib//:z". */
static bool is_label(Arena *arena, const char *typed, const char *label)
{
    typed = label_normalize(arena, typed);
    return string_equal(typed, label_normalize(arena, label)) ||
           string_equal(typed, stable_label(arena, label));
}

static bool fits(Arena *arena, const Selection *wanted, const Action *action)
{
    if (wanted->mnemonic && !string_equal(wanted->mnemonic, action->mnemonic))
        return false;
    if (wanted->label && !is_label(arena, wanted->label, action->label))
        return false;
    /* After a test, Bazel turns its log into XML under the same label. That is rarely meant. */
    if (!wanted->output)
        return !wanted->label || !action->n_args ||
               !string_ends_with(action->args[0], "/generate-xml.sh");
    FOR_EACH_OF (const Output *output, action, outputs)
        if (is_output(arena, path_normalize(arena, wanted->output), output_destination(output)))
            return true;
    return false;
}

static bool is_test(const Candidate *candidate)
{
    return mnemonic_is_test(candidate->mnemonic);
}

/* Tests come first, and shard 2 comes before shard 10. */
static int compare_candidates(const Candidate *a, const Candidate *b)
{
    if (is_test(a) != is_test(b))
        return is_test(a) ? -1 : 1;
    return strcmp(a->label, b->label) ?: strverscmp(a->output, b->output);
}

/* Puts an action that fits in its place, and returns that if it may yet be chosen. */
static Candidate *admit(Search *search, const Action *action)
{
    Arena *arena = search->arena;
    Candidate copy = {
        .label = arena_string(arena, action->label),
        .mnemonic = arena_string(arena, action->mnemonic),
        .program = arena_string(arena, action->n_args ? path_name(action->args[0]) : ""),
        .output =
            arena_string(arena, action->n_outputs ? output_destination(action->outputs[0]) : ""),
    };
    size_t pick = search->selection->pick ?: 1;
    size_t place = MIN(search->count, MAX(pick, MOST_LISTED));
    ARENA_PUSH(arena, search->fitting, search->count, copy);
    for (; place > 0 && compare_candidates(&copy, &search->fitting[place - 1]) < 0; place--)
        search->fitting[place] = search->fitting[place - 1];
    search->fitting[place] = copy;
    return place < pick ? &search->fitting[place] : NULL;
}

static void list_candidates(const Search *search, Text *out)
{
    for (size_t i = 0; i < search->count && i < MOST_LISTED; i++) {
        const Candidate *candidate = &search->fitting[i];
        const char *line = arena_printf(out->arena, "%s  %s  %s  (%s)",
                                        *candidate->label ? candidate->label : "no label",
                                        candidate->mnemonic, candidate->output, candidate->program);
        text_printf(out, "%4zu  %s\n", i + 1, escape_for_display(out->arena, line));
    }
    if (search->count > MOST_LISTED)
        text_printf(out, "      and %zu more\n", search->count - MOST_LISTED);
}

/* Returns what was found of the one candidate that is meant, or NULL. */
static void *conclude(const Search *search, const char *place, Error *error)
{
    const Selection *selection = search->selection;
    size_t pick = selection->pick;
    if (search->count == 0)
        return error_set_null(error, ENOENT, "no action in %s matches, of the %zu that it has",
                              place, search->seen);
    /* A test's label means the test, and not the actions that build it. */
    bool only_one = search->count == 1 || (selection->label && is_test(&search->fitting[0]) &&
                                           !is_test(&search->fitting[1]));
    if (!pick && only_one)
        return search->fitting[0].found;
    if (pick && pick <= search->count)
        return search->fitting[pick - 1].found;

    list_candidates(search, selection->candidates);
    if (pick)
        return error_set_null(error, EINVAL, "--pick %zu: the candidates end at %zu", pick,
                              search->count);
    return error_set_null(
        error, EINVAL,
        "ambiguous: %zu actions in %s match; choose one with a label, --mnemonic, "
        "--output or --pick NUMBER",
        search->count, place);
}

/* 0 if there is no such file. */
static mode_t type_in(Arena *arena, const char *forest, const char *path)
{
    struct stat status;
    return lstat(path_join(arena, forest, path), &status) < 0 ? 0 : status.st_mode & S_IFMT;
}

/*
 * Whether Bazel made this forest for this spawn: it has the folders of its outputs, all of its
 * inputs and no other link to a file. Returns 1, 0 or -1.
 */
static int fits_forest(Arena *arena, ExecLog *log, const LoggedSpawn *spawn, const char *forest,
                       const Inputs *entries, Error *error)
{
    bool mapped = logged_maps_paths(spawn);
    FOR_EACH_OF (const char *path, spawn, listed_outputs) {
        path = path_parent(arena, mapped ? exec_path_mapped(arena, path) : path);
        if (type_in(arena, forest, path) != S_IFDIR && !strstr(path, "/testlogs/"))
            return 0;
    }
    if (exec_log_expand(log, error) < 0)
        return -1;
    Table known = {0};
    FOR_EACH_OF (const LoggedFile *file, spawn, inputs) {
        const char *path = mapped ? exec_path_mapped(arena, file->path) : file->path;
        if (file->digest && !type_in(arena, forest, path))
            return 0;
        table_add(arena, &known, path);
    }
    FOR_EACH (const Input *entry, *entries) {
        bool staged = entry->origin_case == INPUT__ORIGIN_SOURCE &&
                      strstr(entry->source, "/" BAZEL_EXEC_ROOTS "/") &&
                      !path_beneath(entry->source, forest);
        if (staged && !table_find(&known, entry->path) &&
            file_is_regular(path_join(arena, forest, entry->path)))
            return 0;
    }
    return 1;
}

LoggedSpawn *select_spawn(Arena *arena, const Selection *selection, const char *path,
                          const char *forest, Error *error)
{
    Inputs entries = {0};
    if (forest && scan_forest(arena, forest, &entries, error) < 0)
        return NULL;
    SCOPED(exec_log_close) ExecLog *log = exec_log_open(arena, path, error);
    if (!log)
        return NULL;

    Search search = {.selection = selection, .arena = arena};
    int more;
    for (const LoggedSpawn *spawn; (more = exec_log_next(log, &spawn, error)) > 0; search.seen++) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        Action action = ACTION__INIT;
        logged_outline_action(&scratch, spawn, &action);
        int fit = fits(&scratch, selection, &action);
        if (fit && forest)
            fit = fits_forest(&scratch, log, spawn, forest, &entries, error);
        if (fit < 0)
            return NULL;
        Candidate *likely = fit ? admit(&search, &action) : NULL;
        if (likely && !(likely->found = exec_log_keep(log, error)))
            return NULL;
    }
    return more < 0 ? NULL : conclude(&search, path, error);
}

static int64_t written_at(const char *path)
{
    struct stat status;
    return stat(path, &status) < 0 ? 0 : status.st_mtime;
}

/* An action's Record has the same name in every folder. */
static void keep_newer(Arena *arena, Table *newest, const char *path)
{
    bool is_keyed = strlen(path_name(path)) == strlen(record_path(arena, "", "", 0));
    TableEntry *entry = table_insert(arena, newest, is_keyed ? path_name(path) : path, NULL);
    if (!entry->value || written_at(path) > written_at(entry->value))
        entry->value = (void *)path;
}

/* The target keys that a label's Records may have. It is empty if any Record may be one of them. */
static Table keys_of_label(Arena *arena, const char *label)
{
    Table keys = {0};
    Label parts;
    if (!label || !label_parse(arena, label, &parts) ||
        (*parts.repository && !label_repository_is_canonical(parts.repository)))
        return keys;
    const char *normal = label_format(arena, &parts);
    const char *plain = normal + strspn(normal, "@");
    const char *spellings[] = {label, plain, arena_printf(arena, "@%s", plain),
                               arena_printf(arena, "@@%s", plain)};
    FOR_EACH_IN (const char *spelling, spellings, COUNT_OF(spellings))
        table_insert_number(arena, &keys, record_target_key(spelling), NULL);
    return keys;
}

/* Leaves out the Records whose headers show that they are of another target. */
static int list_records(Search *search, const char *folder, Table *newest, Error *error)
{
    Arena *arena = search->arena;
    RecordSources sources = {0};
    if (record_sources_add(arena, &sources, folder, error) < 0)
        return -1;
    Table keys = keys_of_label(arena, search->selection->label);
    FOR_EACH (const RecordSource *source, sources) {
        search->seen += source->count;
        FOR_EACH_IN (const RecordEntry *entry, source->entries, source->count)
            if (!keys.count || table_find_number(&keys, entry->target))
                keep_newer(arena, newest, entry->path);
    }
    return 0;
}

const char *select_record(Arena *arena, const Selection *selection, const Strings *folders,
                          Error *error)
{
    Search search = {.selection = selection, .arena = arena};
    Table paths = {0};
    FOR_EACH (const char *folder, *folders)
        if (list_records(&search, folder, &paths, error) < 0)
            return NULL;
    FOR_EACH_ENTRY (entry, &paths) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        const Record *record = record_read(&scratch, entry->value, error);
        if (!record)
            return NULL;
        Candidate *likely =
            fits(&scratch, selection, record->action) ? admit(&search, record->action) : NULL;
        if (likely)
            likely->found = entry->value;
    }
    return conclude(&search, strings_join(arena, *folders, " or "), error);
}
