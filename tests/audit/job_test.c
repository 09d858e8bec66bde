#include "audit/job/job.h"

#include "base/path.h"
#include "proto/action.h"
#include "proto/codec/spec.h"
#include "tests/support/fixture.h"

TestSuite(job, .init = fixture_start, .fini = fixture_end);

static Job run(const char *spec, JobOptions *options)
{
    Job job = {.arena = arena, .options = options};
    job.action = spec_decode(arena, spec, strlen(spec), error);
    cr_assert_not_null(job.action, "%s", error->message);
    assert_ok(action_settle(arena, job.action, scratch, error));
    assert_ok(job_start(&job, error));
    job_finish(&job, true);
    return job;
}

Test(job, an_action_runs_and_is_diagnosed_without_the_command_line)
{
    fixture_write("src/declared", "");
    fixture_write("src/beside", "found");
    JobOptions options = {.fail_on = "error",
                          .pipeline.sandbox_base = path_join(arena, scratch, "sandboxes")};
    Job job =
        run("{\"args\": [\"/bin/sh\", \"-c\", \"cat $(dirname $(realpath a))/beside > out\"],"
            " \"workspace\": \"src\", \"inputs\": [{\"path\": \"a\", \"source\": \"declared\"}],"
            " \"outputs\": [{\"path\": \"out\"}]}",
            &options);
    cr_assert_str_eq(fixture_read("src/out"), "found");
    cr_assert_str_eq(job.diagnosis->findings[0]->rule, "undeclared-read");
    cr_assert_str_eq(job.diagnosis->findings[0]->path, "beside");
    cr_assert_eq(job_status(&job), JOB_FAIL_ON_MET);
}

Test(job, a_command_that_needs_approval_is_refused_when_there_is_nobody_to_ask)
{
    fixture_write("spinney.rules", "prefix_rule(pattern = [\"true\"], decision = \"prompt\")");
    const char *spec = "{\"args\": [\"true\"]}";
    Job job = {.arena = arena, .options = &(JobOptions){0}};
    job.action = spec_decode(arena, spec, strlen(spec), error);
    assert_ok(action_settle(arena, job.action, scratch, error));
    assert_fails(job_start(&job, error), "refused");
}
