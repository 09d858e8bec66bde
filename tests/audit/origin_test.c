#include "audit/build/origin.h"

#include "tests/support/fixture.h"

TestSuite(origin, .init = fixture_start, .fini = fixture_end);

static const char *shown(const char *line)
{
    Strings words = strings_split(arena, line, ' ');
    BazelCommand command;
    cr_assert(bazel_command_parse(arena, &words, &command));
    return origin_show_command(arena, &command);
}

Test(origin, a_command_keeps_its_patterns_and_its_harmless_values)
{
    const char *line = "bazel test -k //... -c opt --config=ci pkg:all -- -//slow/...";
    cr_assert_str_eq(shown(line), line);
}

Test(origin, a_command_shows_no_value_that_may_be_a_credential)
{
    const char *lines[] = {
        "env KEY=hunter2 bazel --host_jvm_args=-Dp=hunter2 build //...",
        "bazel build --remote_header=x-key=hunter2 //...",
        "bazel build --remote_cache https://me:hunter2@cache.example //...",
        "bazel build --//my:flag=hunter2 --test_arg hunter2 //...",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        cr_assert_null(strstr(shown(lines[i]), "hunter2"), "%s", lines[i]);
        cr_assert(string_ends_with(shown(lines[i]), " //..."));
    }
}
