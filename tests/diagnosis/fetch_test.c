#include "diagnosis/survey/survey.h"
#include "proto/codec/message.h"
#include "tests/diagnosis/story.h"

TestSuite(fetch, .init = story_start, .fini = fixture_end);

Test(fetch, what_the_links_in_a_watched_tree_lead_to_is_watched)
{
    static const char *const files[] = {"ws/real/a", "ws/real/b", "ws/shared/c", "ws/deeper/d"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        fixture_write(files[i], "");
        DO(READ, files[i], 0);
    }
    fixture_write("ws/conf/plain", "");
    cr_assert_eq(symlink("../real/a", "ws/conf/a"), 0);
    cr_assert_eq(symlink("../shared", "ws/conf/shared"), 0);
    cr_assert_eq(symlink("../deeper", "ws/shared/deeper"), 0);
    cr_assert_eq(symlink("../conf", "ws/deeper/loop"), 0);

    Fetch *fetch = record->action->fetch = message_new(arena, &fetch__descriptor);
    fetch->repository = "r";
    ARENA_PUSH(arena, fetch->watched_trees, fetch->n_watched_trees, story_path("ws/conf"));
    record->presentation->method = PRESENTATION__METHOD__IN_PLACE;
    survey_fetch(arena, record);
    cr_assert_str_eq(story_findings(diagnose(arena, record, &(DiagnoseOptions){0})),
                     "warning unwatched-read real/b\n");
}
