#include "tests/support/fixture.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"

Arena *const arena = &(Arena){0};
Error *const error = &(Error){0};
const char *scratch;

void fixture_start(void)
{
    char *folder = arena_printf(arena, "%s/spinney-XXXXXX", getenv("TEST_TMPDIR") ?: "/var/tmp");
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    scratch = path_resolve(arena, folder);
}

void fixture_end(void)
{
    assert_ok(folder_remove_path(arena, scratch, error));
    arena_release(arena);
}

void fixture_write(const char *path, const char *text)
{
    assert_ok(file_write_atomically(arena, path, text, strlen(text), error));
}

const char *fixture_read(const char *path)
{
    Text text = text_new(arena);
    assert_ok(file_read(arena, path, 1 << 30, &text, error));
    return text.bytes;
}
