#include <criterion/criterion.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "tests/fuzz/fuzz.h"

Test(fuzzer, survives_every_input_of_its_corpus)
{
    SCOPED_ARENA Arena arena = {0};
    Error error;
    Strings names = {0};
    const char *corpus = path_absolute(&arena, getenv("CORPUS") ?: "", &error);
    cr_assert(corpus && folder_list(&arena, AT_FDCWD, corpus, &names, &error) == 0);
    cr_assert_gt(names.count, 0);
    for (size_t i = 0; i < names.count; i++) {
        Text input = {0};
        const char *path = path_join(&arena, corpus, names.items[i]);
        cr_assert_eq(file_read(&arena, path, 1 << 20, &input, &error), 0, "%s", error.message);
        cr_assert_eq(LLVMFuzzerTestOneInput((const uint8_t *)input.bytes, input.length), 0);
    }
}
