/* Records of other kinds of run: without a sandbox, and of release 1.0. */
#include "diagnosis/survey/host/packages.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/store/migration.h"
#include "proto/store/record_file.h"
#include "tests/diagnosis/story.h"

TestSuite(modes, .init = story_start, .fini = fixture_end);

static void run_unsandboxed(void)
{
    story_without_sandbox();
    Output *output = message_new(arena, &output__descriptor);
    output->path = "bazel-out/bin/out";
    ARENA_PUSH(arena, record->action->outputs, record->action->n_outputs, output);
    fixture_write("ws/bazel-out/bin/out", "");
    fixture_write("ws/p/in", "");
    fixture_write("ws/p/other", "");
    story_input("p/in");
}

Test(modes, without_a_sandbox_inputs_outputs_and_scratch_files_are_no_findings)
{
    run_unsandboxed();
    DO(STAT, "ws/p", 0);
    DO(READ, "ws/p/in", 0);
    DO(WRITE, "ws/p/scratch", 0)->created = true;
    DO(READ, "ws/p/scratch", 0);
    DO(REMOVE, "ws/p/scratch", 0);
    DO(WRITE, "ws/bazel-out/bin/out", 0)->created = true;
    DO(READ, "ws/bazel-out/bin/out", 0);
    assert_findings("");
}

Test(modes, without_a_sandbox_every_undeclared_use_is_one)
{
    run_unsandboxed();
    DO(READ, "ws/p/other", 0);
    DO(WRITE, "ws/p/in", 0);
    DO(WRITE, "ws/p/stamp", 0)->created = true;
    assert_findings("error input-write p/in\n"
                    "error undeclared-read p/other\n"
                    "warning shared-state p/stamp\n");
}

Test(modes, without_a_sandbox_a_test_may_list_only_its_own_folders)
{
    run_unsandboxed();
    record->action->mnemonic = "TestRunner";
    action_setenv(arena, record->action, "TEST_UNDECLARED_OUTPUTS_ANNOTATIONS_DIR",
                  "bazel-out/notes");
    fixture_write("ws/bazel-out/notes/a", "");
    DO(LIST, "ws/bazel-out/notes", 0);
    assert_findings("");
    DO(LIST, "ws/p", 0);
    assert_findings("warning source-listing p\n");
}

Test(modes, a_record_of_release_1_0_takes_a_written_file_for_its_own_and_is_never_clean)
{
    fixture_write("home/cache/db", "");
    DO(READ, "home/cache/db", 0);
    DO(WRITE, "home/cache/db", 0);
    assert_findings("error home-read ~/cache/db\n");

    record->spinney_version = "1.0.0";
    assert_ok(record_check(arena, record, error));
    const Diagnosis *diagnosis = diagnose(arena, record, &(DiagnoseOptions){0});
    cr_assert_str_eq(story_findings(diagnosis), "");
    cr_assert_eq(diagnosis->verdict, DIAGNOSIS__VERDICT__INCOMPLETE);
    cr_assert_str_eq(diagnosis->gaps[0]->kind, "old-record");
}

Test(modes, a_record_of_release_1_0_gets_its_owners_from_its_audit)
{
    HostPackage *folder = package_new(arena, "/opt/sdk", "");
    FIELD_ADD(arena, folder, files, "/opt/sdk/a");
    HostInventory *inventory = message_new(arena, &host_inventory__descriptor);
    inventory->manager = "dpkg";
    FIELD_ADD(arena, inventory, packages, folder);
    DO(READ, "/opt/sdk/a", 0);
    record->survey = message_new(arena, &survey__descriptor);
    story_keeps_survey = true;

    record->survey->revision = 1;
    record_migrate_owners(record, inventory);
    assert_findings("");
    record->survey->revision = 0;
    record_migrate_owners(record, inventory);
    assert_findings("warning unowned-host-read /opt/sdk/a\n");
}

Test(modes, a_chain_leaves_out_wrappers_and_fits_a_line)
{
    fixture_write("ws/secret", "");
    story_exec("external/bazel_tools/tools/test/test-setup.sh");
    story_exec("/usr/bin/make");
    DO(READ, "ws/secret", 0);
    const Finding *finding = story_diagnose(&(DiagnoseOptions){0})->findings[0];
    cr_assert_str_eq(strings_join(arena, STRINGS_OF(finding, chain), " > "), "bash > make");

    for (int i = 0; i < 10; i++)
        story_exec("/usr/bin/a-program-with-a-long-name");
    record->trace->accesses[0]->process = record->trace->n_processes - 1;
    finding = story_diagnose(&(DiagnoseOptions){0})->findings[0];
    cr_assert_str_eq(finding->chain[0], "...");
    cr_assert_lt(strlen(strings_join(arena, STRINGS_OF(finding, chain), " > ")), 100);
}
