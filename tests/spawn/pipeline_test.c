#include "spawn/pipeline.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/caller.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/program.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "spawn/policy/mount_table.h"
#include "spawn/policy/policy.h"
#include "tests/support/fixture.h"

TestSuite(pipeline, .init = fixture_start, .fini = fixture_end);

enum {
    SOURCE_TIME = 1700000000,
    ENOUGH_FOR_A_LAYER = 300,
};

static PolicyFlags flags;
static Record *record;
static const char *tracer = "none";

static const char *in_scratch(const char *path)
{
    return path_join(arena, path_resolve(arena, scratch), path);
}

static void add_input(Action *action, const char *path)
{
    const char *source = path_join(arena, "ws", path);
    fixture_write(source, path);
    cr_assert_eq(chmod(source, 0644), 0);
    cr_assert_eq(
        utimensat(AT_FDCWD, source, (struct timespec[]){{SOURCE_TIME, 0}, {SOURCE_TIME, 0}}, 0), 0);
    Input *input = message_new(arena, &input__descriptor);
    input->path = path;
    ARENA_PUSH(arena, action->inputs, action->n_inputs, input);
}

static Action *make_action(const char *script, int more_inputs)
{
    Action *action = message_new(arena, &action__descriptor);
    const char *args[] = {"/bin/sh", "-c", script};
    for (size_t i = 0; i < COUNT_OF(args); i++)
        ARENA_PUSH(arena, action->args, action->n_args, args[i]);
    action_setenv(arena, action, "PATH", "/usr/bin:/bin");
    action_setenv(arena, action, "WS", in_scratch("ws"));
    add_input(action, "src/a");
    add_input(action, "bazel-out/k8/bin/made");
    for (int i = 0; i < more_inputs; i++)
        add_input(action, arena_printf(arena, "src/more%d", i));
    action->output_base = in_scratch("base");
    assert_ok(folder_make(arena, action->output_base, 0777, error));
    assert_ok(action_settle(arena, action, in_scratch("ws"), error));
    return action;
}

/* What the command printed, or NULL if Spinney failed. */
static const char *run_action(Action *action, PipelineOptions options)
{
    caller.layer_cache = in_scratch("cache");
    SCOPED_FD int log = open("log", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    options.descriptors = (int[]){log, log, log};
    options.tracer = tracer;
    options.sandbox_base = in_scratch("sandboxes");
    PolicyResult policy;
    assert_ok(policy_resolve(arena, &flags, action, NULL, &policy, error));
    Pipeline *pipeline = pipeline_stage(arena, action, policy.confinement, &options, error);
    if (!pipeline)
        return NULL;
    if (pipeline_run(pipeline, error) < 0) {
        assert_ok(pipeline_dispose(pipeline, &(Error){0}));
        return NULL;
    }
    assert_ok(pipeline_collect(pipeline, error));
    assert_ok(pipeline_dispose(pipeline, error));
    record = pipeline_record(pipeline);
    return fixture_read("log");
}

static const char *run(const char *script, RunVariation variation)
{
    return run_action(make_action(script, 0), (PipelineOptions){.variation = variation});
}

Test(pipeline, the_execroot_and_the_sources_can_be_shown_elsewhere)
{
    fixture_write("ws/src/secret", "");
    strings_add(arena, &flags.hidden, in_scratch("ws/src/secret"));
    const char *script = "pwd; realpath src/a; cat src/a;"
                         "test -f /mirror$WS/src/secret || echo ' hidden'";
    RunVariation variation = {.exec_root = "/other/execroot/_main", .mirror = "/mirror"};
    cr_assert_str_eq(run(script, variation),
                     arena_printf(arena, "/other/execroot/_main\n/mirror%s\nsrc/a hidden\n",
                                  in_scratch("ws/src/a")));
}

Test(pipeline, real_files_can_have_other_times_and_modes_than_their_sources)
{
    const char *script = "stat -c '%F %a %Y' src/a bazel-out/k8/bin/made";
    for (int more = 0; more <= ENOUGH_FOR_A_LAYER; more += ENOUGH_FOR_A_LAYER) {
        PipelineOptions same = {.variation = {.real_files = true}};
        PipelineOptions other = {.variation = {.reversed_times = true, .other_modes = true}};
        cr_assert_str_eq(run_action(make_action(script, more), same),
                         "regular file 644 1700000000\nregular file 644 1700000000\n");
        cr_assert_str_eq(run_action(make_action(script, more), other),
                         "regular file 775 750000000\nregular file 644 750000000\n");
    }
    struct stat source;
    cr_assert_eq(stat("ws/src/a", &source), 0);
    cr_assert((source.st_mode & 0777) == 0644 && source.st_mtime == SOURCE_TIME);
}

Test(pipeline, an_absent_file_is_neither_found_nor_listed_and_its_neighbours_are)
{
    fixture_write("ws/src/gone", "");
    fixture_write("ws/src/sub/gone", "");
    fixture_write("ws/src/sub/kept", "kept");
    cr_assert_eq(symlink("sub/kept", "ws/src/link"), 0);
    const char *absent[] = {in_scratch("ws/src/sub/gone"), in_scratch("ws/src/gone"), "/etc",
                            in_scratch("ws/never/there")};
    const char *script = "cd $WS/src; ls . sub; cat link; cat gone; test -e /etc || echo no etc";
    cr_assert_str_eq(run(script, (RunVariation){.absent = {absent, COUNT_OF(absent)}}),
                     ".:\na\nlink\nsub\n\nsub:\nkept\nkept"
                     "cat: gone: No such file or directory\nno etc\n");
    MountTable table = mount_table_of(arena, record);
    cr_assert_eq(mount_table_find(&table, "/etc/passwd")->kind, SANDBOX_MOUNT__KIND__ABSENT);
}

Test(pipeline, variations_work_together_under_each_profile_for_actions)
{
    const char *profiles[] = {"bazel", "sealed", "hermetic"}, *absent[] = {"/usr/bin/tac"};
    RunVariation all = {"/v/execroot/_main", "/m", true, 1, true, {absent, 1}};
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        flags.profile = profiles[i];
        cr_assert_str_eq(run("realpath src/a; stat -c %Y src/a; ls /usr/bin | grep -cx tac", all),
                         "/v/execroot/_main/src/a\n750000000\n0\n");
    }
}

Test(pipeline, a_variation_that_needs_mounts_is_refused_without_them)
{
    flags.backend = "landlock";
    cr_assert_null(run("true", (RunVariation){.exec_root = "/other/execroot/_main"}));
    cr_assert_eq(error->code, ENOTSUP);
}

Test(pipeline, the_record_has_the_mounts_that_were_made_and_no_others)
{
    fixture_write("open/closed/file", "");
    fixture_write("scratch/file", "");
    strings_add(arena, &flags.writable, in_scratch("open"));
    strings_add(arena, &flags.readable, in_scratch("open/closed"));
    strings_add(arena, &flags.readable, in_scratch("open/absent"));
    strings_add(arena, &flags.tmpfs, in_scratch("scratch"));
    const char *paths[] = {in_scratch("open/new"),
                           in_scratch("open/closed/new"),
                           in_scratch("open/absent"),
                           in_scratch("scratch/new"),
                           in_scratch("ws/new"),
                           "/tmp/new",
                           "/usr/new"};
    const char *script =
        arena_printf(arena, "for p in %s; do touch $p 2>/dev/null && printf y || printf n; done",
                     strings_join(arena, STRINGS_IN(paths), " "));
    const char *wrote = run(script, (RunVariation){0});
    cr_assert_str_eq(wrote, "ynyynyn");

    MountTable table = mount_table_of(arena, record);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        cr_assert_eq(mount_table_may_write(&table, paths[i]), wrote[i] == 'y', "%s", paths[i]);
        cr_assert_eq(mount_table_is_scratch(&table, paths[i]), i == 3 || i == 5, "%s", paths[i]);
    }
    cr_assert_eq(mount_table_find(&table, record->presentation->exec_root)->kind,
                 SANDBOX_MOUNT__KIND__FOREST);

    /* A Record of the first release lists no mounts. */
    record->n_mounts = 0;
    table = mount_table_of(arena, record);
    cr_assert(mount_table_may_write(&table, paths[0]) && !mount_table_may_write(&table, paths[1]));
    cr_assert(mount_table_is_scratch(&table, paths[3]) && !mount_table_may_write(&table, paths[4]));
}

Test(pipeline, an_unsandboxed_action_runs_in_the_shared_execroot_and_leaves_its_outputs_there)
{
    flags.profile = "unconfined";
    fixture_write("ws/undeclared", "seen ");
    Action *action = make_action("cat undeclared; pwd; touch out", 0);
    Output *output = message_new(arena, &output__descriptor);
    output->path = "out";
    ARENA_PUSH(arena, action->outputs, action->n_outputs, output);
    cr_assert_str_eq(run_action(action, (PipelineOptions){.place = PLACE_UNSANDBOXED}),
                     arena_printf(arena, "seen %s\n", in_scratch("ws")));
    cr_assert_eq(record->outcome->products[0]->type, PRODUCT__TYPE__FILE);
    cr_assert_eq(access("ws/out", F_OK), 0);
}

Test(pipeline, a_source_that_changes_during_a_build_is_never_used_with_its_old_size)
{
    flags.stage = "files";
    tracer = "seccomp";
    PipelineOptions first = {.build_id = "first"}, second = {.build_id = "second"};
    Action *reader = make_action("stat -c %s src/more7; cat src/more7", ENOUGH_FOR_A_LAYER);
    Action *bystander = make_action("cat src/more8", ENOUGH_FOR_A_LAYER);
    cr_assert_str_eq(run_action(reader, first), "9\nsrc/more7");

    fixture_write("ws/src/more7", "short");
    cr_assert_str_eq(run_action(bystander, first), "src/more8");
    cr_assert_null(run_action(reader, first));
    assert_contains(error->message, "src/more7 changed during the build");
    cr_assert_str_eq(run_action(reader, first), "5\nshort");

    fixture_write("ws/src/more7", "much longer");
    cr_assert_str_eq(run_action(reader, second), "11\nmuch longer");
    Strings builds;
    assert_ok(folder_list(arena, AT_FDCWD, "base/spinney/memo", &builds, error));
    cr_assert_eq(builds.count, 1);
}

static void remove_from_layer(const char *path)
{
    glob_t found;
    cr_assert_eq(glob(path_join(arena, "cache/layer*/tree", path), 0, NULL, &found), 0);
    cr_assert_eq(unlink(found.gl_pathv[0]), 0);
    globfree(&found);
}

Test(pipeline, damage_to_a_layer_during_a_build_fails_only_an_action_that_could_notice)
{
    const char *scripts[] = {"cat src/more7; true", "ls src", "cd src; test -e more7 || true"};
    tracer = "seccomp";
    PipelineOptions build = {.build_id = "build"};
    Action *bystander = make_action("echo fine", ENOUGH_FOR_A_LAYER);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        Action *user = make_action(scripts[i], ENOUGH_FOR_A_LAYER);
        for (int turn = 0; turn < 2; turn++) /* it is built, and then checked */
            cr_assert_not_null(run_action(user, build));
        remove_from_layer("src/more7");
        cr_assert_str_eq(run_action(bystander, build), "fine\n");
        cr_assert_null(run_action(user, build), "%s", scripts[i]);
        assert_contains(error->message, "was changed or removed while in use");
    }

    Action *reader = make_action("cat src/more7", ENOUGH_FOR_A_LAYER);
    cr_assert_str_eq(run_action(reader, build), "src/more7");
    remove_from_layer("src/more7");
    cr_assert_str_eq(run_action(reader, (PipelineOptions){.build_id = "next"}), "src/more7");
}

#define DESCRIBE "find . -printf '%p %y %m %l\\n' | sort"

static Action *with_output(Action *action, const char *path)
{
    Output *output = message_new(arena, &output__descriptor);
    output->path = output->destination = path;
    output->optional = true;
    ARENA_PUSH(arena, action->outputs, action->n_outputs, output);
    return action;
}

static const char *only_spare(void)
{
    glob_t found;
    if (glob("base/spinney/spares/*/*", 0, NULL, &found) != 0)
        return NULL;
    cr_assert_eq(found.gl_pathc, 1);
    const char *path = arena_string(arena, found.gl_pathv[0]);
    globfree(&found);
    return path;
}

Test(pipeline, a_reused_forest_is_the_same_as_a_new_one_whatever_befell_it)
{
    const char *mishaps[] = {
        "true",
        "ln -sfn /etc/passwd src/a",
        "rm src/a; echo > src/a",
        "rm src/a; mkdir -p src/a/b",
        "mv src was; ln -s was src",
        "chmod 500 src",
        "chmod 700 .",
        "mkdir -p bazel-out/k8/bin/new/out ../beside; touch src/.hidden",
    };
    tracer = "seccomp";
    PipelineOptions build = {.reuse_forests = true};
    Action *next = with_output(make_action(DESCRIBE "; ls ..", 2), "bazel-out/k8/bin/new/out");
    const char *fresh = run_action(next, (PipelineOptions){0});
    cr_assert_null(only_spare());
    for (size_t i = 0; i < COUNT_OF(mishaps); i++) {
        Action *first = make_action("echo > bazel-out/k8/bin/old/out", 5);
        cr_assert_str_eq(run_action(with_output(first, "bazel-out/k8/bin/old/out"), build), "");
        const char *script = arena_printf(arena, "cd %s && %s", only_spare(), mishaps[i]);
        Program shell = {.argv = (const char *[]){"sh", "-c", script, NULL}};
        cr_assert_eq(program_capture(arena, &shell, &(Text){0}, error), 0);
        cr_assert_str_eq(run_action(next, build), fresh, "%s", mishaps[i]);
        cr_assert(i > 0 || record->presentation->reused_entries == 4);
    }
}

Test(pipeline, a_forest_is_not_kept_for_reuse_if_its_action_may_have_left_something)
{
    PipelineOptions build = {.reuse_forests = true};
    cr_assert_not_null(run_action(make_action("true", 0), build));
    cr_assert_null(only_spare(), "it was not traced");
    tracer = "seccomp";
    cr_assert_not_null(run_action(make_action("echo secret > src/scratch", 0), build));
    cr_assert_null(only_spare());
    flags.stage = "symlink";
    cr_assert_not_null(run_action(make_action("true", 0), build));
    cr_assert_null(only_spare());
}

Test(pipeline, a_large_sandbox_is_removed_later_and_a_small_one_at_once)
{
    PipelineOptions later = {.dispose_later = true};
    cr_assert_str_eq(run_action(make_action("touch few", 0), later), "");
    cr_assert_lt(access(record->presentation->sandbox, F_OK), 0);

    cr_assert_str_eq(run_action(make_action("seq 2000 | xargs touch", 0), later), "");
    for (int waited = 0; access(record->presentation->sandbox, F_OK) == 0; waited++) {
        cr_assert_lt(waited, 6000, "the sandbox is still there");
        usleep(10000);
    }
}
