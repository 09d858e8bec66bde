#include "bazel/client/checked_in.h"

#include "base/string_list.h"
#include "tests/support/fixture.h"

TestSuite(checked_in, .init = fixture_start, .fini = fixture_end);

#define AGENT "tools/spinney/spinney.jar=0a1b"

static const char *edited(const char *rc, bool upgrades)
{
    Text old = text_new(arena), out = text_new(arena);
    text_add(&old, rc);
    cr_assert_eq(checked_in_edit_rc(&old, AGENT, &out), upgrades, "%s", rc);
    return out.bytes;
}

Test(checked_in, our_lines_come_before_the_teams_and_only_once)
{
    const char *teams[] = {
        "",
        "build -c opt",
        "build -c opt\r\ntry-import user.bazelrc\r\n",
        "# startup --host_jvm_args=-javaagent:/old/spinney.jar\n",
        "startup --batch # once with -javaagent:/old/spinney.jar\n",
        "startup --host_jvm_args=-javaagent:/other/spinney.jar.old\n",
        "startup --host_jvm_args=-javaagent:/other/profiler.jar\n",
    };
    for (size_t i = 0; i < COUNT_OF(teams); i++) {
        const char *once = edited(teams[i], false);
        const char *eol = strchr(teams[i], '\r') ? "\r\n" : "\n";
        cr_assert(string_ends_with(once, teams[i]));
        cr_assert(strstr(once, arena_printf(arena, "-javaagent:" AGENT "%sbuild --spinney", eol)));
        cr_assert_str_eq(edited(once, true), once);
    }
}

Test(checked_in, an_upgrade_changes_only_the_path_of_the_agent)
{
    const char *cases[][2] = {
        {"startup --host_jvm_args=-javaagent:tools/spinney/spinney.jar=ffff\r\nbuild:ci --spinney",
         "startup --host_jvm_args=-javaagent:" AGENT "\r\nbuild:ci --spinney"},
        {"startup --host_jvm_args=-javaagent:/my\\ home/spinney.jar --batch # ours\n",
         "startup --host_jvm_args=-javaagent:" AGENT " --batch # ours\n"},
        {"startup --host_jvm_args=-javaagent:p.jar '--host_jvm_args=-javaagent:/a b/spinney.jar'",
         "startup --host_jvm_args=-javaagent:p.jar '--host_jvm_args=-javaagent:" AGENT "'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_str_eq(edited(cases[i][0], true), cases[i][1]);
}
