#include "tests/diagnosis/story.h"

TestSuite(leaks, .init = story_start, .fini = fixture_end);

Test(leaks, the_own_sandbox_behind_a_prefix_is_not_an_earlier_one)
{
    record->presentation->sandbox = "/base/sandbox/7";
    DO(READ, "/destination/base/sandbox/7/execroot/_main/out", ENOENT);
    assert_findings("");
    DO(READ, "/base/sandbox/6/execroot/_main/out", ENOENT);
    assert_contains(story_findings(story_diagnose(&(DiagnoseOptions){0})), "leaked-path");
}
