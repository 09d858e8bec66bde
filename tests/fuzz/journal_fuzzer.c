/* The journal that `audit --fix` leaves when the machine stops, as the next audit reads it. */
#include "audit/build/repair_journal.h"
#include "base/file.h"
#include "proto/codec/message.h"
#include "tests/fuzz/fuzz.h"

static bool holds(Arena *arena, const char *path, ProtobufCBinaryData expected)
{
    Text text;
    return file_read(arena, path, 1 << 20, &text, &(Error){0}) == 0 &&
           text.length == expected.len &&
           (!text.length || memcmp(text.bytes, expected.data, text.length) == 0);
}

/* Puts each change on trial in a file of `folder`, whatever path the input gave it. */
static void put_on_trial(Arena *arena, RepairJournal *journal, const char *folder, Text *encoded)
{
    for (size_t i = 0; i < journal->n_changes; i++) {
        BuildFileChange *change = journal->changes[i];
        change->path = fuzz_write(arena, folder, arena_printf(arena, "BUILD.%zu", i),
                                  change->on_trial.data, change->on_trial.len);
    }
    message_encode(&journal->base, encoded);
}

/* A sound journal restores every file, and a damaged one is an error. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FOLDER const char *folder = fuzz_folder(&arena);
    Error error;
    Text encoded = text_new(&arena);
    RepairJournal *journal =
        message_decode(&arena, &repair_journal__descriptor, data, size, &error);
    if (journal)
        put_on_trial(&arena, journal, folder, &encoded);
    else
        text_add_bytes(&encoded, data, size);
    fuzz_write(&arena, folder, "spinney-fix.journal", encoded.bytes, encoded.length);

    if ((journal_revert(&arena, folder, &error) >= 0) != (journal != NULL))
        abort();
    for (size_t i = 0; journal && i < journal->n_changes; i++)
        if (!holds(&arena, journal->changes[i]->path, journal->changes[i]->checked))
            abort();
    return 0;
}
