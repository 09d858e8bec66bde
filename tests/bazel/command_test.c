#include "bazel/client/command.h"

#include "tests/support/fixture.h"

TestSuite(bazel_command, .init = fixture_start, .fini = fixture_end);

static BazelCommand parsed(const char *line)
{
    Strings words = strings_split(arena, line, ' ');
    BazelCommand command;
    cr_assert(bazel_command_parse(arena, &words, &command));
    return command;
}

static const char *joined(Strings words)
{
    return strings_join(arena, words, " ");
}

Test(bazel_command, added_options_stand_after_the_users_and_before_negative_patterns)
{
    BazelCommand command = parsed("npx bazelisk --bazelrc ci.rc test -c opt -- test -//slow:all");
    strings_add(arena, &command.startup, "--ours");
    strings_add(arena, &command.arguments, "--also");
    cr_assert_str_eq(joined(bazel_command_words(arena, &command)),
                     "npx bazelisk --bazelrc ci.rc --ours test -c opt --also -- test -//slow:all");
}

Test(bazel_command, an_argument_of_another_verb_is_not_the_verb)
{
    Strings words = strings_split(arena, "tools/bazel --batch run //:deploy -- build", ' ');
    cr_assert_not(bazel_command_parse(arena, &words, &(BazelCommand){0}));
    cr_assert_str_eq(parsed("docker run image bazel build //...").verb, "build");
}

Test(bazel_command, an_options_value_is_told_from_a_pattern)
{
    BazelCommand command = parsed("bazel build --config ci lib --keep_going //a/... -k b "
                                  "--platforms //p --define x=y:z --verbose_failures c:d -- -//e");
    BazelClient client = bazel_command_client(arena, &command, "/ws");
    cr_assert_str_eq(joined(client.build_options),
                     "--config ci --keep_going -k --platforms //p --define x=y:z "
                     "--verbose_failures");
}

Test(bazel_command, a_bazelrc_word_survives_spaces_quotes_and_comment_marks)
{
    cr_assert_str_eq(bazel_rc_word(arena, "/a b/c#'d\\"), "/a\\ b/c\\#\\'d\\\\");
}
