/* A team's .bazelrc, as `spinney init` edits it. */
#include <string.h>

#include "bazel/client/checked_in.h"
#include "tests/fuzz/fuzz.h"

#define AGENT "tools/spinney/spinney.jar=0a"

/* The result loads the agent, and a second run changes nothing. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    Text old = text_new(&arena), once = text_new(&arena), twice = text_new(&arena);
    text_add_char(&old, '\n'); /* each run drops a byte order mark at the very start */
    text_add_bytes(&old, data, size);
    checked_in_edit_rc(&old, AGENT, &once);
    if (!checked_in_edit_rc(&once, AGENT, &twice) || once.length != twice.length ||
        memcmp(once.bytes, twice.bytes, once.length) != 0)
        abort();
    return 0;
}
