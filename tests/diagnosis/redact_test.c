#include "diagnosis/redact.h"

#include "proto/action.h"
#include "proto/codec/message.h"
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
        "git clone ssh://git@example.org/a; sign --token=$TOKEN",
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
    cr_assert_str_eq(strings_join(arena, shown, " "), "upload.sh *** --secret *** -u ci:*** file");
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

static const char *shown(const char *text)
{
    Redactor redactor = redactor_of(arena, record);
    return redactor_apply(&redactor, text);
}

Test(redact, the_shape_of_a_value_does_not_excuse_it)
{
    action_setenv(arena, record->action, "A_SECRET", "/k3jd8w/x0");
    action_setenv(arena, record->action, "PASSWORD_FOR_CI", "hunter2.txt");
    action_setenv(arena, record->action, "TOKEN_FILE", "/run/token");
    cr_assert_str_eq(shown("/k3jd8w/x0 hunter2.txt /run/token"), "*** *** /run/token");
    cr_assert_str_eq(redact_text(arena, record, "sign --key=/Zq/81"), "sign --key=***");
}

Test(redact, a_value_that_names_an_older_file_is_no_secret)
{
    fixture_write("home/key.json", "");
    action_setenv(arena, record->action, "APP_CREDENTIALS", story_path("home/key.json"));
    action_setenv(arena, record->action, "APP_SECRET", story_path("home/opensesame"));
    DO(READ, "home/key.json", 0);
    DO(WRITE, "home/opensesame", 0)->created = true;
    DO(READ, "home/opensesame", 0);
    cr_assert_str_eq(shown(story_path("home/key.json")), story_path("home/key.json"));
    cr_assert_str_eq(shown(story_path("home/opensesame")), "***");
}

Test(redact, a_part_of_a_long_secret_is_hidden_too)
{
    action_setenv(arena, record->action, "SIGNING_KEY",
                  "firstlineofthekey\nsecond//halfofthesecret");
    cr_assert_str_eq(shown("a firstlineofthekey b"), "a *** b");
    cr_assert_str_eq(shown("/x/halfofthesecret/y"), "/x/***/y");
    cr_assert_str_eq(shown("cut: firstlineofth"), "cut: ***");
}

Test(redact, a_word_that_the_checkout_has_stays_in_paths_and_goes_from_commands)
{
    action_setenv(arena, record->action, "DB_PASSWORD", "postgres");
    fixture_write("ws/py/BUILD", "");
    fixture_write("ws/py/postgres.sql", "");
    DO(READ, "ws/py/postgres.sql", 0);
    const Finding *finding = story_diagnose(&(DiagnoseOptions){0})->findings[0];
    cr_assert_str_eq(finding->edits[0], "add srcs postgres.sql|//py:gen");
    cr_assert_str_eq(redact_text(arena, record, "login postgres"), "login ***");
}

Test(redact, every_field_of_a_message_is_covered_and_the_original_is_left_alone)
{
    action_setenv(arena, record->action, "DEPLOY_TOKEN", "opensesame");
    Access *access = DO(CREATE, "@/a", 0);
    access->other = "/tmp/opensesame";
    Redactor redactor = redactor_of(arena, record);
    const Record *copy = redactor_apply_to_message(&redactor, record);
    Text bytes = text_new(arena);
    message_encode(&copy->base, &bytes);
    cr_assert_null(memmem(bytes.bytes, bytes.length, "opensesame", strlen("opensesame")));
    cr_assert_str_eq(copy->trace->accesses[0]->other, "/tmp/***");
    cr_assert_str_eq(record->trace->accesses[0]->other, "/tmp/opensesame");
    cr_assert_eq(copy->outcome, record->outcome);
}
