/*
 * Folders of the workspace that the user's own Bazel leaves out of `//...`, and the audit's would
 * not. Bazel passes over a link such as `bazel-bin` only if it leads into its own output base, and
 * over a vendor folder only if that is its own --vendor_dir.
 *
 * No option ignores a folder. But Bazel reads the .bazelignore of the first root of --package_path
 * that has one, so an audit adds a root that holds nothing else.
 */
#include <fcntl.h>

#include "audit/build/plan.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/client/top_level.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"

#define IGNORE_FILE ".bazelignore"

enum {
    LARGEST_IGNORE_FILE = 64 << 20
};

static void add_links_in(Arena *arena, const char *workspace, const char *folder, Strings *links)
{
    FOR_EACH (const char *entry, folder_names(arena, AT_FDCWD, folder)) {
        const char *path = path_join(arena, folder, entry);
        const char *target = file_read_link(arena, AT_FDCWD, path);
        const char *name = path_beneath(path, workspace);
        if (name && target && *target == '/' && exec_root_holding(arena, target))
            strings_add(arena, links, name);
    }
}

/* The links that the user's builds have left, as paths within the workspace. */
static Strings find_links(Arena *arena, const BazelOptions *rc, const char *workspace)
{
    Strings links = {0};
    add_links_in(arena, workspace, workspace, &links);
    FOR_EACH (const char *prefix, bazel_options_mentioned(rc, "--symlink_prefix")) {
        const char *bin = path_join(arena, workspace, arena_printf(arena, "%sbin", prefix));
        add_links_in(arena, workspace, path_parent(arena, path_normalize(arena, bin)), &links);
    }
    strings_sort_unique(&links);
    return links;
}

/* The absolute folder that a word such as "//a/...:all" or "..." has Bazel walk, or NULL. */
static const char *walked_folder(Arena *arena, const char *workspace, const char *word)
{
    if (*word == '-') /* an option, or a pattern that takes targets away */
        return NULL;
    Label label;
    bool is_absolute = label_parse(arena, word, &label);
    const char *package = is_absolute ? label.package : label_package(arena, word);
    if (!string_equal(path_name(package), "..."))
        return NULL;
    const char *start = is_absolute ? workspace : path_absolute(arena, ".", &(Error){0});
    return path_normalize(arena, path_join(arena, start ?: workspace, path_parent(arena, package)));
}

/* Whether a recursive pattern of the command may lead Bazel to one of those paths. */
static bool are_reached(const AuditPlan *plan, Strings paths)
{
    Arena *arena = plan->arena;
    if (paths.count && bazel_options_last(&plan->rc, "--target_pattern_file"))
        return true;
    FOR_EACH (const OptionLine *line, plan->rc.lines) {
        FOR_EACH (const char *word, line->words) {
            const char *folder = walked_folder(arena, plan->workspace, word);
            FOR_EACH (const char *path, paths)
                if (folder && path_beneath(path_join(arena, plan->workspace, path), folder))
                    return true;
        }
    }
    return false;
}

static int write_ignore_file(Arena *arena, const char *workspace, const char *root,
                             const Strings *paths, Error *error)
{
    Text text = text_new(arena);
    const char *own = path_join(arena, workspace, IGNORE_FILE);
    if (file_read(arena, own, LARGEST_IGNORE_FILE, &text, error) < 0 && error->code != ENOENT)
        return -1;
    FOR_EACH (const char *path, *paths)
        text_printf(&text, "\n%s", path);
    return file_write_atomically(arena, path_join(arena, root, IGNORE_FILE), text.bytes,
                                 text.length, error);
}

/*
 * With a second root Bazel no longer builds while it still analyses, which takes longer. So the
 * build gets that root only if it has to.
 */
int audit_plan_ignore_folders(AuditPlan *plan, const char *vendor, Error *error)
{
    Arena *arena = plan->arena;
    const char *base = plan->audit->output_base;
    Strings paths = find_links(arena, &plan->rc, plan->workspace);
    bool build_needs_it = are_reached(plan, paths);
    const char *vendor_inside = vendor ? path_beneath(vendor, plan->workspace) : NULL;
    if (vendor_inside && *vendor_inside) {
        strings_add(arena, &paths, vendor_inside);
        build_needs_it = true; /* a glob may reach it too */
    }
    bool stops_merging = build_needs_it && plan->release.major >= 7;
    if (top_level_request(arena, base, stops_merging, error) < 0)
        return -1;
    if (!paths.count)
        return 0;

    const char *root = path_join(arena, base, "spinney-audit.ignore");
    if (strchr(root, ':'))
        return error_set(error, EINVAL,
                         "%s has a \":\", which Bazel's --package_path cannot hold; choose another "
                         "folder with --output-base",
                         base);
    const char *others = bazel_options_last(&plan->rc, "--package_path") ?: "%workspace%";
    strings_addf(arena, build_needs_it ? &plan->loading : &plan->searching, "--package_path=%s:%s",
                 root, others);
    if (stops_merging) /* without this option Bazel does the same, and warns */
        strings_add(arena, &plan->building, "--noexperimental_merged_skyframe_analysis_execution");
    return write_ignore_file(arena, plan->workspace, root, &paths, error);
}
