#include "audit/build/gather.h"

#include "diagnosis/report/judge.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "tests/support/fixture.h"
#include "tests/support/sample.h"

TestSuite(gather, .init = fixture_start, .fini = fixture_end);

static void store(const Record *record, const char *folder)
{
    cr_assert(record_store(arena, record, folder, error), "%s", error->message);
}

static void log_action(AuditIndex *index, const Record *record, const char *runner)
{
    LoggedAction *action = message_new(arena, &logged_action__descriptor);
    action->label = record->action->label;
    action->mnemonic = record->action->mnemonic;
    action->key = record_action_key(record->action);
    action->runner = runner;
    action->cached = strstr(runner, "cache") != NULL;
    ARENA_PUSH(arena, index->actions, index->n_actions, action);
}

static AuditIndex *new_index(Coverage__Build build)
{
    AuditIndex *index = message_new(arena, &audit_index__descriptor);
    index->build = build;
    return index;
}

static ReportBuilder gather_all(size_t max_untraced)
{
    RecordSources sources = {0};
    assert_ok(record_sources_add(arena, &sources, ".", error));
    return gather(arena, &sources, &(GatherOptions){.max_untraced = max_untraced});
}

Test(gather, every_logged_action_is_in_exactly_one_state)
{
    AuditIndex *index = new_index(COVERAGE__BUILD__SUCCEEDED);
    const char *runners[] = {"spinney", "spinney", "worker", "local", "disk cache hit"};
    for (size_t i = 0; i < COUNT_OF(runners); i++)
        log_action(index, sample_record("//a:b", "M", arena_printf(arena, "%zu", i)), runners[i]);
    store(sample_record("//a:b", "M", "0"), "shard");
    assert_ok(record_folder_write_index(arena, "shard", index, error));

    const Coverage *coverage = gather_all(2).report->coverage;
    cr_assert(coverage->traced == 1 && coverage->unrecorded == 1);
    cr_assert(coverage->elsewhere == 2 && coverage->cached == 1);
    cr_assert_eq(coverage->n_shortfalls, 2);
    coverage = gather_all(3).report->coverage;
    cr_assert_eq(coverage->n_shortfalls, 1);
    cr_assert_str_eq(coverage->shortfalls[0], "1 action left no record");
}

Test(gather, an_action_that_one_shard_traced_is_traced)
{
    Record *record = sample_record("//a:b", "M", "out");
    AuditIndex *index = new_index(COVERAGE__BUILD__SUCCEEDED);
    log_action(index, record, "remote cache hit");
    assert_ok(record_folder_write_index(arena, "shard-1", index, error));
    store(record, "shard-2");
    store(record, "shard-3");

    const Report *report = gather_all(0).report;
    cr_assert(report->coverage->traced == 1 && report->coverage->n_uncovered == 0);
    cr_assert_eq(report->staging->mnemonics[0]->actions, 1);
}

Test(gather, only_what_ran_in_full_is_vouched_for)
{
    Record *failed = sample_record("//a:failed", "M", "2");
    failed->outcome->command_exit_code = 1;
    store(failed, "shard");
    store(sample_record("//a:failed", "M", "1"), "shard");
    store(sample_record("//a:whole", "M", "1"), "shard");
    store(sample_record("//a:half", "M", "1"), "shard");
    AuditIndex *index = new_index(COVERAGE__BUILD__SUCCEEDED);
    log_action(index, sample_record("//a:half", "M", "2"), "worker");
    assert_ok(record_folder_write_index(arena, "shard", index, error));

    ReportBuilder builder = gather_all(1);
    cr_assert(coverage_vouches_for(&builder.coverage, "//a:whole", "M", false));
    cr_assert_not(coverage_vouches_for(&builder.coverage, "//a:whole", "TestRunner", false));
    cr_assert_not(coverage_vouches_for(&builder.coverage, "//a:half", "M", false));
    cr_assert_not(coverage_vouches_for(&builder.coverage, "//a:failed", "M", false));

    index->build = COVERAGE__BUILD__FAILED;
    assert_ok(record_folder_write_index(arena, "shard", index, error));
    builder = gather_all(1);
    cr_assert_not(coverage_vouches_for(&builder.coverage, "//a:whole", "M", false));
}

Test(gather, one_mistake_in_4000_targets_is_one_cause_and_comes_first)
{
    for (int i = 0; i < 4000; i++) {
        Record *record = sample_record(arena_printf(arena, "//a:t%d", i), "M", "out");
        sample_add_read(record, i ? "/opt/launcher/run" : "/opt/another/run");
        store(record, "shard");
    }
    ReportBuilder builder = gather_all(0);
    const Report *report = judge(&builder, &(BaselineOptions){0});
    cr_assert_eq(report->n_findings, 4000);
    cr_assert_eq(report->n_causes, 2);
    cr_assert_eq(report->causes[0]->targets, 3999);
    cr_assert_str_eq(report->findings[0]->path, "/opt/launcher/run");
}

Test(gather, a_host_file_that_few_records_read_still_reaches_the_inventory)
{
    for (int i = 0; i < 500; i++) {
        Record *record = sample_record(arena_printf(arena, "//a:t%d", i), "M", "out");
        if (i % 10 == 0)
            sample_add_read(record, arena_printf(arena, "/opt/no-such-sdk-%d/bin/tool", i));
        store(record, "shard");
    }
    const Report *report = gather_all(0).report;
    cr_assert_eq(report->coverage->traced, 500);
    cr_assert_eq(report->n_host_roots, 50);
    cr_assert_eq(report->n_findings, 50);
    for (size_t i = 0; i < report->n_findings; i++)
        cr_assert_str_eq(report->findings[i]->rule, "unowned-host-read");
}
