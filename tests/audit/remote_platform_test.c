#include <criterion/criterion.h>

#include "audit/remote/platform.h"
#include "proto/codec/message.h"

static Arena arena;

static void release(void)
{
    arena_release(&arena);
}

TestSuite(remote_platform, .fini = release);

static Action *action_with(const char *key, const char *value)
{
    Action *action = message_new(&arena, &action__descriptor);
    Action__PlatformEntry *entry = message_new(&arena, &action__platform_entry__descriptor);
    entry->key = key;
    entry->value = value;
    ARENA_PUSH(&arena, action->platform, action->n_platform, entry);
    return action;
}

static const char *obstacle(const char *constraint, const char *key, const char *value)
{
    RemotePlatform platform = REMOTE_PLATFORM__INIT;
    platform.constraints = &constraint;
    platform.n_constraints = 1;
    return remote_platform_obstacle(&arena, &platform, action_with(key, value), "x86_64") ?: "";
}

Test(remote_platform, a_constraint_names_another_machine)
{
    cr_assert_str_eq(obstacle("@@platforms//cpu:aarch64", "", ""),
                     "its worker's architecture is aarch64");
    cr_assert_str_eq(obstacle("@@platforms+//os:osx", "", ""), "its worker's system is osx");
    cr_assert_str_eq(obstacle("@platforms//cpu:x86_64", "", ""), "");
    cr_assert_str_eq(obstacle("@@platforms_of_ours//cpu:fast", "", ""), "");
}

Test(remote_platform, a_property_wins_over_a_constraint)
{
    cr_assert_str_eq(obstacle("@@platforms//cpu:aarch64", "Arch", "amd64"), "");
    cr_assert_str_eq(obstacle("@@platforms//os:linux", "osfamily", "Windows"),
                     "its worker's system is Windows");
    cr_assert_str_eq(obstacle("@@platforms//os:osx", "OSFamily", "Linux"), "");
}

Test(remote_platform, its_name_has_the_image_and_no_other_property)
{
    RemotePlatform platform = REMOTE_PLATFORM__INIT;
    platform.label = "//:rbe";
    cr_assert_str_eq(remote_platform_name(&arena, &platform, action_with("container-image", "a:1")),
                     "//:rbe (a:1)");
    cr_assert_str_eq(remote_platform_name(&arena, &platform, action_with("password", "secret")),
                     "//:rbe");
}
