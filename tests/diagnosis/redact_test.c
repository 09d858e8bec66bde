#include "diagnosis/redact.h"

#include "proto/action.h"
#include "tests/diagnosis/story.h"

TestSuite(redact, .init = story_start, .fini = fixture_end);

Test(redact, credentials_are_hidden_by_their_name_or_their_form)
{
    static const char *const texts[][2] = {
        {"curl https://ci:hunter2@example.org/a", "curl https://ci:***@example.org/a"},
        {"git clone https://t0k3n@example.org/a", "git clone https://***@example.org/a"},
        {"get 'https://example.org/?a=1&token=abc&b=2'",
         "get 'https://example.org/?a=1&token=***&b=2'"},
        {"API_KEY='two words' make", "API_KEY='***' make"},
        {"push --password abc --token=def x", "push --password *** --token=*** x"},
        {"curl -H 'Authorization: Bearer abc' x", "curl -H 'Authorization: ***' x"},
        {"curl -u ci:abc x", "curl -u ci:*** x"},
        {"upload ghp_abcdefgh1234 x", "upload *** x"},
        {"upload q7Zr2LpX9vTb4KmW8sYd x", "upload *** x"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_expect_str_eq(redact_text(arena, record, texts[i][0]), texts[i][1]);
}

Test(redact, ordinary_commands_stay_as_they_are)
{
    static const char *const texts[] = {
        "gcc -c lexer/token.c -DTOKEN_COUNT=3 -o bazel-out/k8-opt-exec-ST-d57f47055a04/bin/token.o",
        "git clone ssh://git@example.org/a; sign --key=/etc/key.pem --token=$TOKEN",
        "javac AbstractHttp2ConnectionHandlerBuilder.java @node_modules/a@1.0/args",
        "sha256sum e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_expect_str_eq(redact_text(arena, record, texts[i]), texts[i]);
}

Test(redact, a_secret_of_the_environment_is_hidden_wherever_it_stands)
{
    action_setenv(arena, record->action, "DEPLOY_TOKEN", "opensesame");
    const char *words[] = {"upload.sh", "opensesame", "--secret", "x y", "-u", "ci:z", "file"};
    Strings shown = redact_arguments(arena, record, words, COUNT_OF(words));
    cr_assert_str_eq(strings_join(arena, shown.items, shown.count, " "),
                     "upload.sh *** --secret *** -u ci:*** file");
}

Test(redact, the_value_of_an_option_is_hidden_in_a_finding)
{
    const char *words[] = {"upload", "--token", "opensesame"};
    record->action->args = words;
    record->action->n_args = COUNT_OF(words);
    DO(WRITE, "home/opensesame.lock", EROFS);
    assert_findings("warning write-denied ~/***.lock\n");
}

Test(redact, a_module_that_a_failure_names_is_no_way_out_for_a_secret)
{
    action_setenv(arena, record->action, "NPM_TOKEN_2", "opensesame");
    story_fail("Error: Cannot find module 'cache/opensesame'\n");
    const Diagnosis *diagnosis = story_diagnose(&(DiagnoseOptions){0});
    cr_assert_str_eq(diagnosis->wanted[0]->name, "cache/***");
}

Test(redact, a_piece_of_an_output_keeps_its_random_words_and_loses_its_passwords)
{
    Redactor redactor = redactor_of(arena, record);
    cr_assert_str_eq(redactor_apply_to_contents(&redactor, "password=abc id=q7Zr2LpX9vTb4KmW8sYd"),
                     "password=*** id=q7Zr2LpX9vTb4KmW8sYd");
}
