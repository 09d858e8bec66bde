#include "diagnosis/rules/denials.h"

#include "base/path.h"
#include "proto/codec/message.h"
#include "spawn/policy/settings.h"
#include "tests/support/fixture.h"

TestSuite(denials, .init = fixture_start, .fini = fixture_end);

/* A run with a network of its own, in which the host is as `host` says. */
static Record *record_under(const char *host)
{
    Settings settings = settings_new(arena);
    settings_put(&settings, "host", host, LAYER_BUILT_IN, "test");
    settings_put(&settings, "network", "loopback", LAYER_BUILT_IN, "test");
    Record *record = message_new(arena, &record__descriptor);
    record->confinement = settings_confine(&settings);
    record->trace = message_new(arena, &trace__descriptor);
    ARENA_PUSH(arena, record->trace->processes, record->trace->n_processes,
               message_new(arena, &process__descriptor));
    return record;
}

static void observe(Record *record, Access__Operation operation, const char *subject, int failure)
{
    Access *access = message_new(arena, &access__descriptor);
    access->operation = operation;
    access->error = failure;
    if (operation >= ACCESS__OPERATION__CONNECT)
        access->address = subject;
    else
        access->requested = path_join(arena, scratch, subject);
    ARENA_PUSH(arena, record->trace->accesses, record->trace->n_accesses, access);
}

Test(denials, the_commands_own_server_is_no_denied_connection)
{
    Record *record = record_under("read-only");
    observe(record, ACCESS__OPERATION__CONNECT, "127.0.0.1:8080", ECONNREFUSED);
    observe(record, ACCESS__OPERATION__BIND, "0.0.0.0:8080", 0);
    observe(record, ACCESS__OPERATION__CONNECT, "127.0.0.1:8080", EINPROGRESS);
    observe(record, ACCESS__OPERATION__CONNECT, "127.0.0.1:5432", EINPROGRESS);
    Denials denials = denials_find(arena, record);
    cr_assert_eq(denials.count, 1);
    cr_assert_str_eq(denials.items[0].subject, "127.0.0.1:5432");
}

Test(denials, an_absent_path_was_denied_only_if_the_sandbox_left_it_out)
{
    fixture_write("on-host", "");
    Record *records[] = {record_under("absent"), record_under("read-only")};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        observe(records[i], ACCESS__OPERATION__READ, "on-host", ENOENT);
        observe(records[i], ACCESS__OPERATION__READ, "nowhere", ENOENT);
    }
    Denials denials = denials_find(arena, records[0]);
    cr_assert_eq(denials.count, 1);
    cr_assert_str_eq(denials.items[0].flag, arena_printf(arena, "--readable %s/on-host", scratch));
    cr_assert_eq(denials_find(arena, records[1]).count, 0);
}

Test(denials, changing_a_file_takes_the_file_and_removing_it_takes_its_folder)
{
    fixture_write("a/changed", "");
    fixture_write("a/removed", "");
    Record *record = record_under("read-only");
    observe(record, ACCESS__OPERATION__WRITE, "a/changed", EROFS);
    observe(record, ACCESS__OPERATION__REMOVE, "a/removed", EROFS);
    Denials denials = denials_find(arena, record);
    cr_assert_eq(denials.count, 2);
    cr_assert_str_eq(denials.items[0].flag,
                     arena_printf(arena, "--writable %s/a/changed", scratch));
    cr_assert_str_eq(denials.items[1].flag, arena_printf(arena, "--writable %s/a", scratch));
}
