/*
 * The host's programs and files that repository rules used. Bazel watches none of them, so after a
 * compiler's upgrade it goes on with its old configuration of that compiler.
 */
#include <fcntl.h>

#include "audit/job/fetch.h"
#include "audit/job/request.h"
#include "audit/keeper/steps.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "diagnosis/access.h"
#include "proto/store/record_file.h"

/* Bazel writes it anew with each fetch, so it also tells of those that Spinney did not see. */
static uint64_t marker_stamp(const Keeper *keeper, Arena *arena, const char *name)
{
    return state_stamp(arena_printf(arena, "%s/" BAZEL_EXTERNAL "/%s.marker",
                                    keeper->index->places.output_base, name));
}

/* What changed during the fetch is most likely its own doing, and is left out. */
static void enter_fetch(Keeper *keeper, Arena *arena, const char *name, bool configures,
                        const ObservedInputs *used, int64_t start_unix_micros)
{
    Index *index = keeper->index;
    ObservedInputs steady = {0};
    FOR_EACH (ObservedInput *input, *used)
        if (take_states(keeper, &(ObservedInputs){&input, 1}, start_unix_micros))
            LIST_ADD(arena, &steady, input);
    IndexedSpawn spawn = INDEXED_SPAWN__INIT;
    spawn.primary_output = name;
    spawn.build = index->build;
    spawn.configures = configures;
    index_set_facts(index, arena, &spawn, &steady);
    index_put_spawn(index, &spawn);
    index_settle(index, name, index->build, marker_stamp(keeper, arena, name));
}

static const char *command_to_fetch(Arena *arena, const char *repository)
{
    const char *word = escape_for_shell(arena, repository);
    bool from_module = strpbrk(repository, "~+");
    return from_module ? arena_printf(arena, "bazel fetch --force --repo=@@%s", word)
                       : arena_printf(arena, "bazel sync --only=%s", word);
}

static void review_fetch(Keeper *keeper, Arena *arena, const IndexedAction *fetch,
                         KeeperReply *reply)
{
    const IndexedSpawn *spawn = fetch->spawns.items[0];
    const char *repository = fetch->primary_output + 1;
    uint64_t marker = marker_stamp(keeper, arena, fetch->primary_output);
    if (marker && marker != fetch->identity) {
        /* A command such as `bazel fetch` made it anew. It will have used the same files. */
        ObservedInputs inputs = index_facts_of(keeper->index, arena, spawn);
        enter_fetch(keeper, arena, fetch->primary_output, spawn->configures, &inputs,
                    clock_wall_micros());
        return;
    }
    const ObservedInput *input = marker ? first_outdated(keeper, spawn, false) : NULL;
    if (!input)
        return;
    const char *news = arena_printf(arena, "%s has changed since the repository @%s used it",
                                    state_display(arena, input), repository);
    if (spawn->configures || keeper->audits) {
        FIELD_ADD(arena, reply, refetch, repository);
        notices_inform(arena, reply->reply, "spinney: %s, so that is fetched again", news);
    } else {
        notices_warn(arena, reply->reply, "%s. To fetch that again, run: %s", news,
                     command_to_fetch(arena, repository));
    }
}

void review_fetches(Keeper *keeper, Arena *arena, KeeperReply *reply)
{
    FOR_EACH_ENTRY (entry, &keeper->index->actions) {
        const IndexedAction *action = entry->value;
        if (*action->primary_output == '@' && action->spawns.count)
            review_fetch(keeper, arena, action, reply);
    }
}

typedef struct {
    Arena *arena;
    Table inputs;
    Table written; /* the folders that any of its commands wrote in */
    int64_t start_unix_micros;
} FetchUse;

static void add_command(Keeper *keeper, FetchUse *use, const Record *record)
{
    Arena *arena = use->arena;
    if (!use->start_unix_micros || record->start_unix_micros < use->start_unix_micros)
        use->start_unix_micros = record->start_unix_micros;
    ObservedInputs inputs =
        observed_inputs_of(arena, record, keeper->profiles.usual.resolved.rules);
    FOR_EACH (ObservedInput *input, inputs)
        if (observed_input_is_of_host(input) && input->aspect == OBSERVED_INPUT__ASPECT__CONTENTS)
            observed_input_insert(arena, &use->inputs, input, NULL)->value = input;
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        const char *in_home = path_beneath(access_path(access), record->home);
        if (in_home && access_wrote(access) && *in_home == '.' && strchr(in_home, '/'))
            table_insert_bytes(arena, &use->written, in_home, strcspn(in_home, "/"), NULL);
    }
}

/* A package manager's cache changes with every use, and is there to change nothing. */
static bool is_in_cache(const FetchUse *use, const ObservedInput *input)
{
    return input->place == OBSERVED_INPUT__PLACE__HOME &&
           (path_beneath(input->path, ".cache") ||
            table_find_bytes(&use->written, input->path, strcspn(input->path, "/")));
}

void note_fetch(Keeper *keeper, const FinishedFetch *fetch)
{
    SCOPED_ARENA Arena scratch = arena_like(keeper->arena);
    Index *index = keeper->index;
    const char *name = arena_printf(&scratch, "@%s", fetch->repository);
    const char *folder =
        arena_printf(&scratch, "%s/" STORE_FETCHES "/%s", index->places.output_base, name);
    Error ignored; /* nothing is then known of that command, as of one that Spinney never saw */
    FetchUse use = {.arena = &scratch};
    FOR_EACH (const char *file, folder_names(&scratch, AT_FDCWD, folder)) {
        const char *path = path_join(&scratch, folder, file);
        const Record *record =
            string_ends_with(path, RECORD_SUFFIX) ? record_read(&scratch, path, &ignored) : NULL;
        if (record)
            add_command(keeper, &use, record);
    }

    ObservedInputs inputs = {0};
    FOR_EACH_ENTRY (entry, &use.inputs)
        if (!is_in_cache(&use, entry->value))
            LIST_ADD(&scratch, &inputs, entry->value);
    enter_fetch(keeper, &scratch, name, fetch->configures, &inputs, use.start_unix_micros);
}
