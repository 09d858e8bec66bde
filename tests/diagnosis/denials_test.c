/* What `exec --log-denials` shows: the findings that have a Denial. */
#include "base/text.h"
#include "spawn/policy/settings.h"
#include "tests/diagnosis/story.h"

TestSuite(denials, .init = story_start, .fini = fixture_end);

/* A run in place with a network of its own, in which the host is as `host` says. */
static void run_under(const char *host)
{
    Settings settings = settings_new(arena);
    settings_put(&settings, "host", host, LAYER_BUILT_IN, "test");
    settings_put(&settings, "network", "loopback", LAYER_BUILT_IN, "test");
    settings_put(&settings, "readable", "/tmp", LAYER_BUILT_IN, "test");
    record->confinement = settings_confine(&settings);
    record->presentation->method = PRESENTATION__METHOD__IN_PLACE;
}

/* A line for each denial: its subject, and the flag that would allow it. */
static const char *denials(void)
{
    const Diagnosis *diagnosis = story_diagnose(&(DiagnoseOptions){0});
    Text text = text_new(arena);
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        const Denial *denial = diagnosis->findings[i]->denial;
        if (denial)
            text_printf(&text, "%s: %s\n", denial->subject, denial->flag);
    }
    return text.bytes;
}

Test(denials, the_commands_own_server_is_no_denied_connection)
{
    run_under("read-only");
    DO(CONNECT, NULL, ECONNREFUSED)->address = "127.0.0.1:8080";
    DO(BIND, NULL, 0)->address = "0.0.0.0:8080";
    DO(CONNECT, NULL, EINPROGRESS)->address = "127.0.0.1:8080";
    DO(CONNECT, NULL, EINPROGRESS)->address = "127.0.0.1:5432";
    cr_assert_str_eq(denials(), "127.0.0.1:5432: --network shared\n");
}

Test(denials, an_absent_path_was_denied_only_if_the_sandbox_left_it_out)
{
    DO(READ, "/etc/passwd", ENOENT);
    DO(READ, "/etc/nowhere", ENOENT);
    run_under("absent");
    cr_assert_str_eq(denials(), "/etc/passwd: --readable /etc/passwd\n");
    run_under("read-only");
    cr_assert_str_eq(denials(), "");
}

Test(denials, changing_a_file_takes_the_file_and_removing_it_takes_its_folder)
{
    fixture_write("a/changed", "");
    fixture_write("a/removed", "");
    run_under("read-only");
    DO(WRITE, "a/changed", EROFS);
    DO(REMOVE, "a/removed", EROFS);
    const char *folder = story_path("a");
    cr_assert_str_eq(denials(),
                     arena_printf(arena,
                                  "%s/changed: --writable %s/changed\n%s/removed: --writable %s\n",
                                  folder, folder, folder, folder));
}
