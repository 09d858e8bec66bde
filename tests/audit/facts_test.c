#include "audit/investigate/facts.h"

#include "proto/codec/message.h"
#include "tests/support/fixture.h"
#include "tests/support/sample.h"

TestSuite(facts, .init = fixture_start, .fini = fixture_end);

static void install(Facts *facts, const char *name, const char *version)
{
    HostPackage package = HOST_PACKAGE__INIT;
    package.name = name;
    package.version = version;
    facts_add_package(facts, &package);
}

Test(facts, a_package_differs_by_every_version_that_the_shards_had)
{
    Facts before = {.arena = arena}, after = {.arena = arena};
    install(&before, "bash", "5.2");
    install(&before, "gcc", "12.2");
    install(&after, "gcc", "13.1");
    install(&after, "bash", "5.2");
    install(&after, "gcc", "12.2");
    install(&after, "bash", "5.2");
    Strings lines = facts_differences(&before, &after, TOPIC_PACKAGES);
    cr_assert_eq(lines.count, 1);
    cr_assert_str_eq(lines.items[0], "gcc: 12.2 -> 12.2,13.1");
}

Test(facts, the_settings_of_a_fetch_are_not_the_builds)
{
    Facts none = {.arena = arena};
    Facts facts = {.arena = arena};
    Record *record = sample_record("//a:b", "Fetch", "out");
    record->action->fetch = message_new(arena, &fetch__descriptor);
    facts_add_action(&facts, record);
    cr_assert_eq(facts_differences(&none, &facts, TOPIC_SETTINGS).count, 0);
    record->action->fetch = NULL;
    facts_add_action(&facts, record);
    cr_assert_gt(facts_differences(&none, &facts, TOPIC_SETTINGS).count, 0);
}
