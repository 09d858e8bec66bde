/* The output of `bazel query --output=proto`, as far as the index that fixes are chosen from. */
#include "bazel/client/query.h"
#include "diagnosis/fixes/fixes.h"
#include "proto/codec/message.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    const QueryResult *result =
        message_decode(&arena, &query_result__descriptor, data, size, &(Error){0});
    if (!result)
        return 0;
    BazelQuestions questions = {0};
    table_add(&arena, &questions.sources, "//lib:a.h");
    table_add(&arena, &questions.generated, "lib/made.h");
    table_add(&arena, &questions.text_attributes, "includes");

    BazelFacts facts = BAZEL_FACTS__INIT;
    query_take_targets(&(Asking){.arena = &arena, .questions = &questions, .facts = &facts},
                       result);
    if (facts.n_targets > result->n_targets)
        abort();
    fixes_index(&arena, &facts);
    return 0;
}
