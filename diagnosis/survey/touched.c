/* The real files and folders that an action reached other than by their links in the forest. */
#include <sys/stat.h>

#include "diagnosis/survey/surveyor.h"

/* What was done to a path, over all accesses. */
enum {
    WAS_READ = 1,
    WAS_LISTED = 2,
    WAS_CHANGED = 4,
    WAS_PROBED = 8,
    KNOWN_FILE = 16,
    LED_ELSEWHERE = 32, /* it is a name in the tree, and a link on the way was followed */
};

/* A Touched in the making. */
typedef struct {
    const char *path;   /* as the trace has it */
    const char *output; /* that is a link to it, or NULL */
    size_t uses;
    bool folder, dangling;
    Suspect end; /* what the path leads to */
    /* The last link of the tree on the way, and the whole path as it is spelt from that link on. */
    Suspect link;
    const char *through_link;
} UsedPath;

typedef struct {
    Surveyor *surveyor;
    Arena *arena; /* the surveyor's scratch */
    Layout *layout;
    RealPaths paths;
    LIST(UsedPath *) candidates;
    Table *link_inputs; /* the names of the inputs that are links and nothing else */
} TouchedSurvey;

static size_t uses_of(const Access *access)
{
    size_t known = access->type == ACCESS__TYPE__FILE ? KNOWN_FILE : 0;
    if (access_is_change(access))
        return access->error == ENOENT || access->error == EEXIST ? 0 : WAS_CHANGED;
    if (access_listed(access))
        return WAS_LISTED;
    if (!access_found(access))
        return 0;
    return known | (access_read(access) ? WAS_READ : WAS_PROBED);
}

/* Whether a probe of this folder could be a finding: it holds sources, or a search ends at it. */
static bool is_notable_folder(TouchedSurvey *survey, const char *path)
{
    const char *name = path_name(path);
    const Action *action = survey->surveyor->record->action;
    if (*name == '.' &&
        KNOWN_NAME(programs_any_tool(survey->surveyor->programs), searches_upwards, name))
        return true;
    Location location = layout_locate(survey->layout, path);
    if (location.zone != ZONE_TREE || !*location.name || path_beneath(location.name, BAZEL_OUT) ||
        string_equal(location.name, BAZEL_EXTERNAL))
        return false;
    return !path_beneath(path, action->exec_root) ||
           string_equal(action->exec_root, action->workspace);
}

static bool is_of_interest(TouchedSurvey *survey, const Access *access, size_t uses)
{
    const char *path = access_path(access);
    Zone zone = layout_zone(survey->layout, path);
    if (zone <= ZONE_SCRATCH)
        return false;
    /* A repository may lie anywhere but among the system's own files. */
    bool expected = zone == ZONE_TOOLCHAIN || (zone == ZONE_HOST && path_is_of_system(path));
    if (expected && !(uses & WAS_CHANGED) && !layout_entrance(survey->layout, access))
        return false;
    if (layout_route(survey->layout, access))
        return false;
    bool probed_folder = access->type == ACCESS__TYPE__FOLDER && uses == WAS_PROBED;
    return !probed_folder || is_notable_folder(survey, path);
}

static void add_uses(TouchedSurvey *survey, Table *paths, const char *path, size_t uses)
{
    UsedPath *used = table_obtain(survey->arena, paths, path, sizeof(UsedPath));
    used->path = path;
    used->uses |= uses;
}

/* A UsedPath for each path. */
static Table collect_uses(TouchedSurvey *survey)
{
    Table paths = {0};
    FOR_EACH_OF (const Access *access, survey->surveyor->record->trace, accesses) {
        size_t uses = layout_tested_mode(survey->layout, access) ? WAS_PROBED : uses_of(access);
        if (uses && is_of_interest(survey, access, uses))
            add_uses(survey, &paths, access_path(access), uses);
        if (layout_passed_link(survey->layout, access) && !layout_entrance(survey->layout, access))
            add_uses(survey, &paths, access->requested,
                     (uses & ~(size_t)KNOWN_FILE) | LED_ELSEWHERE);
    }
    return paths;
}

/* A generated link that is an input has no source, so only its name tells that it is declared. */
static bool is_link_input(TouchedSurvey *survey, const char *name)
{
    if (!survey->link_inputs) {
        survey->link_inputs = ARENA_NEW(survey->arena, Table);
        FOR_EACH_OF (const Input *input, survey->surveyor->record->action, inputs)
            if (input->origin_case == INPUT__ORIGIN_SYMLINK_TARGET)
                table_add(survey->arena, survey->link_inputs, path_name(input->path));
    }
    return table_find(survey->link_inputs, name);
}

/* Bazel's own links join the parts of the tree. Any other is a file that has to be declared. */
static bool must_be_declared(TouchedSurvey *survey, const char *link, const char *target)
{
    const Action *action = survey->surveyor->record->action;
    Location location = layout_locate(survey->layout, link);
    const char *folder = path_parent(survey->arena, location.name);
    if (location.zone != ZONE_TREE || string_equal(folder, BAZEL_EXTERNAL) ||
        exec_path_within_runfiles(location.name))
        return false;
    if (exec_path_within_configuration(location.name))
        return !is_link_input(survey, path_name(link));
    if (*folder)
        return true;
    bool in_exec_root = path_beneath(link, action->exec_root) &&
                        !string_equal(action->exec_root, action->workspace);
    return !in_exec_root && !path_beneath(target, action->output_base);
}

/* Resolves the candidate's path, and notes the last link on the way that has to be declared. */
static const char *follow_links(TouchedSurvey *survey, UsedPath *candidate, const char *path)
{
    Arena *arena = survey->arena;
    const char *folder = "/";
    for (const char *name = path + 1, *end; *name; name = *end ? end + 1 : end) {
        end = strchrnul(name, '/');
        const char *step = arena_bytes(arena, name, end - name);
        const char *here = path_join(arena, folder, step);
        folder = real_path(&survey->paths, folder, step);
        bool link = !string_equal(step, "..") && !string_equal(folder, here);
        if (link && must_be_declared(survey, here, folder)) {
            candidate->link = (Suspect){.path = here, .passage = true, .matters = true};
            candidate->through_link = path_normalize(arena, arena_printf(arena, "%s%s", here, end));
        }
    }
    return folder;
}

/* Finds what the path is. Returns false if nothing about it could be a finding. */
static bool examine(TouchedSurvey *survey, UsedPath *candidate)
{
    size_t uses = candidate->uses;
    const char *file = layout_host_path(survey->layout, candidate->path);
    struct stat status = {.st_mode = uses & WAS_LISTED ? S_IFDIR : S_IFREG};
    if (!(uses & (KNOWN_FILE | WAS_LISTED)) && lstat(file, &status) < 0 && !(uses & WAS_READ))
        return false;
    if (S_ISLNK(status.st_mode) || uses & LED_ELSEWHERE) {
        file = follow_links(survey, candidate, file);
        candidate->dangling = stat(file, &status) < 0;
    }
    candidate->folder = !candidate->dangling && S_ISDIR(status.st_mode);
    const char *source = path_of_python_source(survey->arena, file);
    if (source && access(source, F_OK) == 0)
        file = real_path(&survey->paths, "/", source);
    candidate->end = (Suspect){.path = file, .passage = candidate->folder};

    if (candidate->link.path)
        return true;
    if (candidate->folder)
        return uses & WAS_LISTED || is_notable_folder(survey, file);
    return !candidate->dangling && S_ISREG(status.st_mode);
}

static void consider(TouchedSurvey *survey, UsedPath *candidate)
{
    if (examine(survey, candidate))
        LIST_ADD(survey->arena, &survey->candidates, candidate);
}

/* Bazel takes the contents of what an output links to, unless the output is declared as a link. */
static void consider_output_links(TouchedSurvey *survey)
{
    Arena *arena = survey->arena;
    const Record *record = survey->surveyor->record;
    FOR_EACH_OF (const OutputLink *link, record->outcome, links) {
        if (link->into_sandbox || link->dangling ||
            layout_is_declared_link(survey->layout, link->path))
            continue;
        const char *folder =
            path_parent(arena, path_join(arena, record->action->exec_root, link->path));
        const char *target =
            path_normalize(survey->surveyor->arena, path_join(arena, folder, link->target));
        UsedPath *used = ARENA_NEW(arena, UsedPath);
        *used =
            (UsedPath){.path = target, .output = link->path, .uses = WAS_LISTED | LED_ELSEWHERE};
        if (!layout_is_output(survey->layout, layout_locate(survey->layout, target).name))
            consider(survey, used);
    }
}

static void identify(TouchedSurvey *survey)
{
    Suspects suspects = {0};
    FOR_EACH (UsedPath *candidate, survey->candidates) {
        Zone zone = layout_zone(survey->layout, candidate->end.path);
        bool could_be_finding = zone == ZONE_TREE || zone == ZONE_HOME || candidate->output;
        candidate->end.matters = could_be_finding && !candidate->dangling;
        LIST_ADD(survey->arena, &suspects, &candidate->end);
        if (candidate->link.path)
            LIST_ADD(survey->arena, &suspects, &candidate->link);
    }
    suspects_identify(survey->surveyor, suspects);
}

/* What looked like the host's, or the workspace's own, may turn out to lie in a repository. */
static void widen_tree(TouchedSurvey *survey)
{
    Strings undeclared = {0};
    FOR_EACH (const UsedPath *candidate, survey->candidates) {
        const Suspect *end = &candidate->end;
        bool listed_elsewhere = candidate->uses & WAS_LISTED && !end->inputs.count &&
                                layout_zone(survey->layout, end->path) != ZONE_TREE;
        if ((!suspect_is_declared(end) || listed_elsewhere) && !path_is_of_system(end->path))
            strings_add(survey->arena, &undeclared, end->path);
    }
    if (undeclared.count == 0)
        return;
    survey_widen_tree(survey->surveyor, undeclared);
    identify(survey);
}

/* The file or folder that would have to be declared. */
static const char *subject_of(const TouchedSurvey *survey, const UsedPath *candidate)
{
    const Suspect *end = &candidate->end;
    Zone zone = layout_zone(survey->layout, end->path);
    bool stands_alone = !candidate->dangling && !suspect_is_declared(end) && zone == ZONE_TREE;
    if (stands_alone || !candidate->link.path || suspect_is_declared(&candidate->link))
        return end->path;
    return candidate->through_link;
}

Touched *survey_add_touched(Surveyor *surveyor, const char *path, const char *file, Strings inputs)
{
    Touched *touched = message_new(surveyor->arena, &touched__descriptor);
    touched->path = path;
    touched->file = string_equal(file, path) ? "" : arena_string(surveyor->arena, file);
    touched->type = ACCESS__TYPE__FILE;
    FIELD_SET(touched, inputs, inputs);
    SURVEY_ADD(surveyor, touched, touched);
    return touched;
}

static void add_touched(TouchedSurvey *survey, const UsedPath *candidate)
{
    const char *subject = subject_of(survey, candidate);
    bool is_link = subject != candidate->end.path;
    Location location = layout_locate(survey->layout, subject);
    Strings inputs = is_link ? (Strings){0} : candidate->end.inputs;
    /* Of the host's files, the rules only need to know which are inputs. */
    bool of_host = location.zone != ZONE_TREE && location.zone != ZONE_HOME;
    if ((of_host && !inputs.count) || (candidate->dangling && !is_link))
        return;

    Touched *touched = survey_add_touched(survey->surveyor, candidate->path, subject, inputs);
    touched->type = candidate->folder ? ACCESS__TYPE__FOLDER : ACCESS__TYPE__FILE;
    touched->on_the_way = !is_link && candidate->end.on_the_way;
    touched->output = candidate->output ?: "";
    if (location.zone == ZONE_TREE && !inputs.count && !candidate->folder)
        touched->label = survey_label(survey->surveyor, location.name, subject);
}

void survey_touched(Surveyor *surveyor)
{
    TouchedSurvey survey = {
        .surveyor = surveyor,
        .arena = surveyor->scratch,
        .layout = &surveyor->layout,
        .paths = {.arena = surveyor->scratch},
    };
    Table paths = collect_uses(&survey);
    FOR_EACH_ENTRY (entry, &paths)
        consider(&survey, entry->value);
    consider_output_links(&survey);
    identify(&survey);
    widen_tree(&survey);
    FOR_EACH (const UsedPath *candidate, survey.candidates)
        add_touched(&survey, candidate);
}
