/* The real files and folders that an action reached other than through their links in the forest.
 */
#include <sys/stat.h>

#include "base/path.h"
#include "base/string_list.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/survey/declared.h"
#include "proto/codec/message.h"

/* What was done to a path, over all accesses. */
enum {
    WAS_READ = 1,
    WAS_LISTED = 2,
    WAS_CHANGED = 4,
    WAS_PROBED = 8,
    KNOWN_FILE = 16,
    LED_TO_HOST = 32,
};

static size_t uses_of(const Access *access)
{
    size_t known = access->type == ACCESS__TYPE__FILE ? KNOWN_FILE : 0;
    if (access_is_change(access))
        return access->error == ENOENT || access->error == EEXIST ? 0 : WAS_CHANGED;
    if (access_listed(access))
        return WAS_LISTED;
    if (!access_found(access))
        return 0;
    if (access->type == ACCESS__TYPE__FOLDER)
        return name_is_searched_upwards(path_name(access_path(access))) ? WAS_PROBED : 0;
    return known | (access_read(access) ? WAS_READ : WAS_PROBED);
}

static bool is_of_interest(const Surveyor *surveyor, const char *path, size_t uses, bool all_hosts)
{
    switch (layout_locate(&surveyor->layout, path).zone) {
    case ZONE_TREE:
    case ZONE_HOME:
        return true;
    case ZONE_HOST:
        /* An external repository may lie anywhere but among the system's own files. */
        return uses & WAS_CHANGED || !path_is_of_system(path) || (all_hosts && uses & WAS_READ);
    case ZONE_TOOLCHAIN:
        return uses & WAS_CHANGED || (all_hosts && uses & WAS_READ);
    default:
        return false;
    }
}

static Table collect_uses(Surveyor *surveyor, bool all_hosts)
{
    const Trace *trace = surveyor->record->trace;
    Table paths = {0};
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        size_t uses = uses_of(access);
        if (uses && is_of_interest(surveyor, access_path(access), uses, all_hosts) &&
            !layout_route(&surveyor->layout, access))
            table_insert(surveyor->arena, &paths, access_path(access), NULL)->number |= uses;
        if (layout_led_to_host(&surveyor->layout, access))
            table_insert(surveyor->arena, &paths, access->requested, NULL)->number |=
                uses | LED_TO_HOST;
    }
    return paths;
}

/*
 * A link counts as what it leads to. So each hop on the way to an input is declared, and a link to
 * a folder is of as little interest as a folder.
 */
static Touched *examine(Arena *arena, const char *path, size_t uses)
{
    struct stat status = {.st_mode = uses & WAS_LISTED ? S_IFDIR : S_IFREG};
    const char *file = path;
    if (!(uses & (KNOWN_FILE | WAS_LISTED)) && lstat(path, &status) < 0 && !(uses & WAS_READ))
        return NULL;
    if (S_ISLNK(status.st_mode) || uses & LED_TO_HOST) {
        file = path_resolve(arena, path);
        if (stat(file, &status) < 0)
            return NULL;
    }
    bool notable = uses & WAS_LISTED || name_is_searched_upwards(path_name(path));
    if (!S_ISREG(status.st_mode) && !(S_ISDIR(status.st_mode) && notable))
        return NULL;

    const char *source = path_of_python_source(arena, file);
    if (source && access(source, F_OK) == 0)
        file = path_resolve(arena, source);
    Touched *touched = message_new(arena, &touched__descriptor);
    touched->path = path;
    touched->file = file == path ? "" : file;
    touched->type = S_ISDIR(status.st_mode) ? ACCESS__TYPE__FOLDER : ACCESS__TYPE__FILE;
    return touched;
}

static bool would_be_finding(const Surveyor *surveyor, const Touched *touched, size_t uses)
{
    Zone zone = layout_locate(&surveyor->layout, touched->path).zone;
    return touched->type == ACCESS__TYPE__FILE &&
           (zone == ZONE_TREE || (zone == ZONE_HOME && uses & (WAS_READ | WAS_CHANGED)));
}

static bool may_be_in_repository(const Surveyor *surveyor, const Touched *touched)
{
    Zone zone = layout_locate(&surveyor->layout, touched->path).zone;
    if (zone == ZONE_TREE)
        return !touched->n_inputs && touched->type == ACCESS__TYPE__FILE;
    return !touched->n_inputs && !path_is_of_system(touched->path);
}

static void identify(Surveyor *surveyor, Suspect *suspects, const size_t *uses)
{
    const Survey *survey = surveyor->survey;
    size_t count = survey->n_touched;
    bool elsewhere = false;
    for (size_t i = 0; i < count; i++)
        suspects[i] =
            (Suspect){survey->touched[i], would_be_finding(surveyor, survey->touched[i], uses[i])};
    declared_identify(surveyor, suspects, count);
    for (size_t i = 0; i < count; i++)
        elsewhere = elsewhere || may_be_in_repository(surveyor, survey->touched[i]);
    if (!elsewhere)
        return;

    /* What looked like the host's may turn out to be in a repository, and then it matters. */
    survey_repositories(surveyor);
    size_t again = 0;
    for (size_t i = 0; i < count; i++) {
        Touched *touched = survey->touched[i];
        if (!touched->n_inputs && !suspects[i].matters &&
            would_be_finding(surveyor, touched, uses[i]))
            suspects[again++] = (Suspect){touched, true};
    }
    declared_identify(surveyor, suspects, again);
}

/* Of the host's files, the rules only need to know which are inputs. */
static void label_and_prune(Surveyor *surveyor, const size_t *uses)
{
    Survey *survey = surveyor->survey;
    size_t kept = 0;
    for (size_t i = 0; i < survey->n_touched; i++) {
        Touched *touched = survey->touched[i];
        if (uses[i] & LED_TO_HOST && !touched->n_inputs)
            touched->file = ""; /* it is the link that has to be declared */
        Location location = layout_locate(&surveyor->layout, touched_file(touched));
        if (location.zone == ZONE_TREE && !touched->n_inputs)
            touched->label = survey_label(surveyor, location.name, touched_file(touched));
        if (touched->n_inputs || location.zone == ZONE_TREE || location.zone == ZONE_HOME)
            survey->touched[kept++] = touched;
    }
    survey->n_touched = kept;
}

void survey_touched(Surveyor *surveyor, bool all_hosts)
{
    Arena *arena = surveyor->arena;
    Survey *survey = surveyor->survey;
    Table paths = collect_uses(surveyor, all_hosts);
    size_t *uses = ARENA_ARRAY(arena, size_t, paths.count);
    for (size_t i = 0; i < paths.count; i++) {
        Touched *touched = examine(arena, paths.entries[i].key, paths.entries[i].number);
        if (!touched)
            continue;
        uses[survey->n_touched] = paths.entries[i].number;
        ARENA_PUSH(arena, survey->touched, survey->n_touched, touched);
    }
    identify(surveyor, ARENA_ARRAY(arena, Suspect, survey->n_touched), uses);
    label_and_prune(surveyor, uses);
}
