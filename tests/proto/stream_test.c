#include "proto/codec/stream.h"

#include <fcntl.h>

#include "base/file.h"
#include "tests/support/fixture.h"

TestSuite(stream, .init = fixture_start, .fini = fixture_end);

/* The pipe stays open and does not block, so a read beyond these bytes fails. */
static Stream pipe_holding(const char *bytes, size_t length)
{
    int ends[2];
    cr_assert_eq(pipe2(ends, O_NONBLOCK), 0);
    cr_assert_eq(fd_write_all(ends[1], bytes, length), 0);
    return stream_borrow(arena, ends[0]);
}

Test(stream, a_short_message_is_given_without_waiting_for_more)
{
    Wire message;
    Stream binary = pipe_holding("\x02\x08\x01\x00", 4);
    cr_assert_eq(stream_next_delimited(&binary, 100, &message, error), 1);
    cr_assert_eq(wire_left(&message), 2);
    cr_assert_eq(stream_next_delimited(&binary, 100, &message, error), 1);
    cr_assert_eq(wire_left(&message), 0);

    Stream json = pipe_holding("\n{\"a\":\"}\"}", 10);
    cr_assert_eq(stream_next_json(&json, 100, &message, error), 1);
    cr_assert_eq(wire_left(&message), 9);
}

Test(stream, a_length_over_the_limit_is_refused_unread)
{
    Stream stream = pipe_holding("\x81\x80\x40", 3);
    assert_fails(stream_next_delimited(&stream, 1 << 20, &(Wire){0}, error), "limit of 1 MiB");
}
