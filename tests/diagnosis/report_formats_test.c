#include <jansson.h>

#include "diagnosis/report/formats.h"
#include "diagnosis/report/judge.h"
#include "diagnosis/report/print.h"
#include "proto/codec/message.h"
#include "tests/support/fixture.h"
#include "tests/support/sample.h"

TestSuite(report_formats, .init = fixture_start, .fini = fixture_end);

static Finding *new_finding(const char *label, const char *rule, const char *path)
{
    Finding *finding = message_new(arena, &finding__descriptor);
    finding->level = FINDING__LEVEL__WARNING;
    finding->label = label;
    finding->rule = rule;
    finding->path = path;
    finding->message = arena_printf(arena, "%s used %s", label, path);
    finding->cause = arena_printf(arena, "%s %s", rule, path);
    return finding;
}

static void add(ReportBuilder *builder, const Record *record, Finding *finding)
{
    Diagnosis diagnosis = DIAGNOSIS__INIT;
    diagnosis.verdict = finding ? DIAGNOSIS__VERDICT__FINDINGS : DIAGNOSIS__VERDICT__CLEAN;
    diagnosis.findings = &finding;
    diagnosis.n_findings = finding != NULL;
    report_add_record(builder, record, &diagnosis, NULL);
}

static void add_finding(ReportBuilder *builder, Finding *finding)
{
    add(builder, sample_record(finding->label, "M", "out"), finding);
}

static const Report *finish(ReportBuilder *builder)
{
    report_close(builder);
    coverage_close(&builder->coverage, 0);
    return judge(builder, &(BaselineOptions){0});
}

static int format_summary(Arena *memory, int fd, const void *report)
{
    Text text = text_new(memory);
    print_summary(&text, report, (Screen){.rows = 100});
    return fd_write_all(fd, text.bytes, text.length);
}

static const char *written(FileWriter *write, const Report *report)
{
    Text text;
    assert_ok(file_write_with(arena, "report", write, report, error));
    assert_ok(file_read(arena, "report", 1 << 30, &text, error));
    return text.bytes;
}

static void assert_every_format_says(const Report *report, const char *const *phrases, size_t count)
{
    FileWriter *const writers[] = {format_summary, format_sarif, format_junit};
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        const char *text = written(writers[i], report);
        for (size_t j = 0; j < count; j++)
            cr_assert(strstr(text, phrases[j]), "no \"%s\" in %s", phrases[j], text);
    }
}

Test(report_formats, every_format_shows_guesses_proofs_and_what_an_output_depends_on)
{
    ReportBuilder builder = report_begin(arena);
    Finding *varying = new_finding("//a:rpm", "varying-output", "a/app.rpm");
    varying->depends_on = (const char *[]){"clock", "host-name"};
    varying->n_depends_on = 2;
    varying->where = "at byte 4,512";
    varying->excerpts = (const char *[]){"built on Monday", "built on Friday"};
    varying->n_excerpts = 2;
    add_finding(&builder, varying);
    Finding *proved = new_finding("//a:gen", "undeclared-read", "a/x");
    proved->proof = FINDING__PROOF__FAILS;
    add_finding(&builder, proved);
    Finding *guess = new_finding("//a:lib", "absent-input", "a/y");
    guess->guess = true;
    add_finding(&builder, guess);

    const char *const phrases[] = {
        "the clock, the host's name",
        "at byte 4,512",
        "built on Monday",
        "built on Friday",
        "without this file, the action fails",
        "inferred, and not seen",
    };
    assert_every_format_says(finish(&builder), phrases, COUNT_OF(phrases));
}

Test(report_formats, every_format_says_what_verification_left_out)
{
    ReportBuilder builder = report_begin(arena);
    Record *skipped = sample_record("//a:download", "M", "out");
    skipped->verification = message_new(arena, &verification__descriptor);
    skipped->verification->skip = VERIFICATION__SKIP__USES_NETWORK;
    add(&builder, skipped, NULL);
    Record *verified = sample_record("//a:gen", "M", "out");
    UnchangedCondition *unchanged = message_new(arena, &unchanged_condition__descriptor);
    unchanged->reason = "no such luck";
    verified->verification = message_new(arena, &verification__descriptor);
    ARENA_PUSH(arena, verified->verification->unchanged, verified->verification->n_unchanged,
               unchanged);
    add(&builder, verified, NULL);

    const Report *report = finish(&builder);
    const char *const phrases[] = {"1 action run again, 1 skipped",
                                   "//a:download M: it uses the network", "no such luck"};
    assert_every_format_says(report, phrases, COUNT_OF(phrases));
    cr_assert_eq(report->verdict, REPORT__VERDICT__CLEAN);
}

Test(report_formats, a_host_library_is_one_entry_that_lists_every_target)
{
    ReportBuilder builder = report_begin(arena);
    add_finding(&builder, new_finding("//b:b", "host-library", "/usr/include/zlib.h"));
    add_finding(&builder, new_finding("//a:a", "host-library", "/usr/include/zlib.h"));
    add_finding(&builder, new_finding("//c:c", "host-library", "/usr/include/png.h"));

    const Report *report = finish(&builder);
    cr_assert_eq(report->n_causes, 2);
    cr_assert(report->findings[1]->n_labels == 2 && report->findings[2]->n_labels == 1);
    assert_every_format_says(report, (const char *[]){"//a:a, //b:b"}, 1);
}

static Record *failed_record(const char *label)
{
    Record *record = sample_record(label, "M", "out");
    record->outcome->exit_code = record->outcome->command_exit_code = 7;
    return record;
}

Test(report_formats, a_traced_build_that_fails_is_neither_clean_nor_incomplete)
{
    ReportBuilder builder = report_begin(arena);
    builder.report->coverage->build = COVERAGE__BUILD__FAILED;
    add(&builder, failed_record("//a:typo"), NULL);
    add(&builder, failed_record("//b:typo"), NULL);
    add(&builder, failed_record("//c:flaky"), NULL);
    add(&builder, sample_record("//c:flaky", "M", "out"), NULL);

    const Report *report = finish(&builder);
    cr_assert_eq(report->verdict, REPORT__VERDICT__FAILED);
    cr_assert_eq(report->status, REPORT__STATUS__BUILD_FAILED);
    cr_assert_eq(report->coverage->n_failures, 2);
    const char *const phrases[] = {"//a:typo M: exit status 7", "//b:typo M: exit status 7"};
    assert_every_format_says(report, phrases, COUNT_OF(phrases));
}

Test(report_formats, what_broke_the_build_comes_before_a_wider_and_graver_cause)
{
    ReportBuilder builder = report_begin(arena);
    for (int i = 0; i < 3; i++) {
        Finding *wide = new_finding(arena_printf(arena, "//a:%d", i), "r", "shared");
        wide->level = FINDING__LEVEL__ERROR;
        add_finding(&builder, wide);
    }
    add(&builder, failed_record("//z:broken"), new_finding("//z:broken", "r", "missing"));

    const Report *report = finish(&builder);
    cr_assert_str_eq(report->findings[0]->label, "//z:broken");
    cr_assert_eq(report->causes[0]->failed_actions, 1);
}

static void add_machine(Report *report, const char *name, const char *version)
{
    HostInventory *inventory = message_new(arena, &host_inventory__descriptor);
    HostPackage *package = message_new(arena, &host_package__descriptor);
    package->name = name;
    package->version = version;
    ARENA_PUSH(arena, inventory->packages, inventory->n_packages, package);
    ARENA_PUSH(arena, report->inventories, report->n_inventories, inventory);
}

Test(report_formats, the_console_names_the_host_and_the_cache_key_only_when_there_is_work_to_do)
{
    ReportBuilder builder = report_begin(arena);
    Report *report = builder.report;
    add_machine(report, "gcc", "12");
    add_machine(report, "perl", "5");
    finish(&builder);
    report->coverage->user_path_actions = 1;
    const char *quiet = written(format_summary, report);
    cr_assert(!strstr(quiet, "host") && !strstr(quiet, "cache key"), "%s", quiet);

    add_machine(report, "gcc", "13");
    Origin *origin = message_new(arena, &origin__descriptor);
    origin->has_cache = true;
    ARENA_PUSH(arena, report->coverage->origins, report->coverage->n_origins, origin);
    const char *loud = written(format_summary, report);
    cr_assert(strstr(loud, "different versions of gcc;") && strstr(loud, "cache key"), "%s", loud);
}

static Record *test_record(const char *label, uint64_t seconds)
{
    Record *record = sample_record(label, "TestRunner", "out");
    record->timings->run_micros = seconds * 1000 * 1000;
    return record;
}

Test(report_formats, a_saving_weighs_each_action_by_its_time_and_counts_it_once)
{
    ReportBuilder builder = report_begin(arena);
    for (int shard = 0; shard < 2; shard++)
        unread_add_action(&builder, test_record("//a:slow", 9), 10, 8);
    unread_add_action(&builder, test_record("//a:quick", 1), 10, 0);
    unread_add_action(&builder, test_record("//a:bare", 50), 0, 0);

    const Report *report = finish(&builder);
    cr_assert_eq(report->n_key_on_reads, 1);
    cr_assert_eq(report->key_on_reads[0]->actions, 2);
    cr_assert(strstr(written(format_summary, report), "TestRunner would skip about 72%"));
}

static void add_unused(ReportBuilder *builder, const char *label, uint64_t seconds,
                       const char *entry)
{
    add(builder, test_record(label, seconds), NULL);
    report_add_unused(builder, &(InputUsage){.label = label, .unused = {&entry, 1}},
                      &(Strings){&entry, 1});
}

Test(report_formats, an_unused_entry_is_listed_once_however_it_is_written_and_the_dearest_first)
{
    ReportBuilder builder = report_begin(arena);
    add_unused(&builder, "//app:one", 5, "data big.csv");
    add_unused(&builder, "//lib:own", 3, "deps :lib");
    add_unused(&builder, "//app:two", 4, "deps //lib");

    const char *summary = written(format_summary, finish(&builder));
    cr_assert(strstr(summary, "unused     deps //lib:lib in //app:two, //lib:own\n"
                              "           data //app:big.csv in //app:one\n"),
              "%s", summary);
}

/* Adds a Record whose arena then ends, and returns whether the builder took that over. */
static bool add_from_own_arena(ReportBuilder *builder, const char *label, size_t count)
{
    SCOPED_ARENA Arena holder = arena_like(arena);
    Diagnosis diagnosis = DIAGNOSIS__INIT;
    for (size_t i = 0; i < count; i++) {
        Finding *finding = new_finding(label, "r", arena_printf(arena, "%zu", i));
        ARENA_PUSH(&holder, diagnosis.findings, diagnosis.n_findings,
                   message_copy(&holder, &finding->base));
    }
    report_add_record(builder, sample_record(label, "M", "out"), &diagnosis, &holder);
    return holder.size == 0;
}

Test(report_formats, findings_outlive_their_record_whether_they_are_copied_or_taken_over)
{
    ReportBuilder builder = report_begin(arena);
    cr_assert_not(add_from_own_arena(&builder, "//a:few", 2));
    cr_assert(add_from_own_arena(&builder, "//a:many", 11000));

    const Report *report = finish(&builder);
    cr_assert_eq(report->n_findings, 11002);
    const char *junit = written(format_junit, report);
    cr_assert(strstr(junit, "//a:few used 1") && strstr(junit, "//a:many used 10999"));
}

Test(report_formats, sarif_stays_within_githubs_limits_and_says_what_it_left_out)
{
    ReportBuilder builder = report_begin(arena);
    const Record *record = sample_record("//a:a", "M", "out");
    for (int i = 0; i < 6000; i++)
        add(&builder, record, new_finding("//a:a", "r", arena_printf(arena, "%d", i)));
    Finding *gravest = new_finding("//z:z", "r", "last");
    gravest->level = FINDING__LEVEL__ERROR;
    add_finding(&builder, gravest);

    const char *text = written(format_sarif, finish(&builder));
    cr_assert_lt(strlen(text), 10 * 1000 * 1000);
    json_t *log = json_loads(text, 0, NULL);
    json_t *results = json_object_get(json_array_get(json_object_get(log, "runs"), 0), "results");
    size_t count = json_array_size(results);
    json_decref(log);
    cr_assert(count == 5000);
    cr_assert(strstr(text, "//z:z used last"));
    cr_assert(strstr(text, arena_printf(arena, "%zu findings did not fit", 6001 - count)));
}
