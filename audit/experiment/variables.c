/* Finds the variables of the user's shell for want of which an action fails. */

#include "audit/experiment/kinds.h"
#include "base/caller.h"
#include "base/file.h"
#include "base/path.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "spawn/needs.h"

enum {
    MOST_NEEDED = 6,
    /* A flaky action would otherwise be explained by whichever variable it was last tried with. */
    CONFIRMATIONS = 2,
};

/* The usual causes, which are tried first. Any other is tried only if the action lacks it. */
static const struct {
    const char *name;
    const char *standard_value; /* that needs nothing of the user's; or NULL */
    bool is_search_path;
} suspects[] = {
    {"PATH", "/bin:/usr/bin:/usr/local/bin", true},
    {"HOME", "/tmp", false},
    {"LANG", "C.UTF-8", false},
    {"LC_ALL", "C.UTF-8", false},
    {"LC_CTYPE", "C.UTF-8", false},
    {"LD_LIBRARY_PATH", NULL, true},
};

/* A shell sets these by itself, and the sandbox sets TMPDIR. */
static const char *const never_passed[] = {"_", "PWD", "OLDPWD", "SHLVL", "TMPDIR"};

typedef struct {
    const char *name, *value;
    const char *standard_value;
} Variable;

typedef struct {
    RerunSeries *series;
    const char *home; /* the user's, or NULL */
    LIST(Variable) candidates;
    size_t tried; /* so many candidates are passed, besides the needed */
    Variable needed[MOST_NEEDED];
    size_t needed_count;
    const char *obstacle; /* of the first run that could not be made */
} Search;

static void list_candidates(Search *search)
{
    Arena *arena = search->series->arena;
    const Action *action = search->series->record->action;
    Action users = ACTION__INIT;
    action_inherit_environment(arena, &users);

    Table seen = {0};
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        const char *name = suspects[i].name;
        const char *value = action_getenv(&users, name), *own = action_getenv(action, name);
        table_add(arena, &seen, name);
        if (!value || (own && string_equal(own, value)))
            continue;
        if (own && suspects[i].is_search_path)
            value = arena_printf(arena, "%s:%s", value, own);
        LIST_ADD(arena, &search->candidates, (Variable){name, value, suspects[i].standard_value});
    }
    FOR_EACH_OF (const Action__EnvEntry *entry, &users, env)
        if (!action_getenv(action, entry->key) && !table_find(&seen, entry->key) &&
            !STRING_AMONG(entry->key, never_passed))
            LIST_ADD(arena, &search->candidates, (Variable){entry->key, entry->value, NULL});
}

/*
 * Tools write caches in the home folder, which in an isolated run is a scratch copy. Every run of
 * the search gets that, so that the variables are the only difference between them.
 */
static void lend_home(const Search *search, Job *job)
{
    Confinement *confinement = job->policy.confinement;
    if (!search->home || confinement->host == CONFINEMENT__HOST__ABSENT)
        return;
    FIELD_ADD(job->arena, confinement, writable, search->home);
    FOR_EACH (const char *folder, needs_tree_folders(job->arena, job->action))
        if (!confinement->hide_workspace && path_beneath(folder, search->home))
            FIELD_ADD(job->arena, confinement, readable, folder);
}

static int pass_variables(const void *context, Job *job, Error *error)
{
    (void)error;
    const Search *search = context;
    lend_home(search, job);
    FOR_EACH_IN (const Variable *variable, search->candidates.items, search->tried)
        action_setenv(job->arena, job->action, variable->name, variable->value);
    FOR_EACH_IN (const Variable *variable, search->needed, search->needed_count)
        action_setenv(job->arena, job->action, variable->name, variable->value);
    return 0;
}

/* Runs the action with the needed variables and the first `count` candidates. */
static bool succeeds_with(Search *search, size_t count)
{
    search->tried = count;
    const Rerun *rerun = rerun_series_run(search->series, pass_variables, search);
    rerun_discard(search->series->arena, rerun);
    search->obstacle = search->obstacle ?: rerun->obstacle;
    return rerun->ending == RERUN_SUCCEEDED;
}

/*
 * The action fails with no candidate and succeeds with the first `enough`. Returns the index of
 * the one that makes the difference. The steps start small, since the suspects come first.
 */
static size_t find_last_needed(Search *search, size_t enough)
{
    size_t too_few = 0;
    while (enough - too_few > 1) {
        size_t half = (enough - too_few) / 2, step = too_few + 1;
        size_t count = too_few + (step < half ? step : half);
        if (succeeds_with(search, count))
            enough = count;
        else
            too_few = count;
    }
    return enough - 1;
}

static bool is_repeatable(Search *search)
{
    size_t count = search->needed_count;
    for (int i = 0; i < CONFIRMATIONS; i++) {
        search->needed_count = 0;
        bool succeeds_anyway = succeeds_with(search, 0);
        search->needed_count = count;
        if (succeeds_anyway || !succeeds_with(search, 0))
            return false;
    }
    return true;
}

/* Leaves `needed` empty unless some variables are shown to be the cause. */
static void narrow(Search *search)
{
    size_t left = search->candidates.count;
    if (!left || !succeeds_with(search, left))
        return;
    bool cured;
    while (!(cured = succeeds_with(search, 0)) && left && search->needed_count < MOST_NEEDED) {
        left = find_last_needed(search, left);
        search->needed[search->needed_count++] = search->candidates.items[left];
    }
    if (!cured || !search->needed_count || !is_repeatable(search))
        search->needed_count = 0;
}

/* A value that is the same for everybody keeps the action's key the same for everybody. */
static bool standard_value_serves(Search *search, Variable *variable)
{
    const char *users = variable->value;
    if (!variable->standard_value)
        return false;
    variable->value = variable->standard_value;
    if (succeeds_with(search, 0))
        return true;
    variable->value = users;
    return false;
}

static const char *usable_home(Arena *arena, const char *home)
{
    if (!home || !file_is_folder(home))
        return NULL;
    home = path_resolve(arena, home);
    return string_equal(home, "/") ? NULL : home;
}

int variables_find_needed(RerunSeries *series, Experiment *experiment, Error *error)
{
    Arena *arena = series->arena;
    Search search = {.series = series, .home = usable_home(arena, caller.home)};
    if (rerun_series_open(series, error) < 0)
        return -1;
    list_candidates(&search);
    narrow(&search);
    for (size_t i = search.needed_count; !search.obstacle && i-- > 0;) {
        NeededVariable *needed = message_new(arena, &needed_variable__descriptor);
        needed->name = search.needed[i].name;
        if (standard_value_serves(&search, &search.needed[i]))
            needed->standard_value = search.needed[i].standard_value;
        FIELD_ADD(arena, experiment, variables, needed);
    }
    return search.obstacle ? error_set(error, 0, "%s", search.obstacle) : 0;
}
