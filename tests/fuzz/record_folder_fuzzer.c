/*
 * An audit's folder and a policy, from the files to every format of report.
 *
 * No mutation gets past a checksum, so the input holds the messages, and their frames are made
 * here. It is a series of files, each after SEPARATOR and a letter: a FrameKind, POLICY, or any
 * other for a file that is written as it is. The shared parts are named 00...00, 00...01 and so on.
 */
#include "audit/build/gather.h"
#include "diagnosis/report/judge.h"
#include "proto/store/record_file.h"
#include "spawn/policy/calls.h"
#include "tests/fuzz/fuzz.h"

#define SEPARATOR "\n=== "

enum {
    POLICY = 'P',
    MOST_FILES = 16,
};

typedef struct {
    Arena *arena;
    const char *path;
    size_t records, parts;
    const Rules *rules;
} AuditFolder;

static void load_policy(AuditFolder *folder, const Text *text)
{
    Layers layers = layers_new(folder->arena, "/workspace");
    Error error;
    if (calls_load(&layers, "spinney.rules", LAYER_SYSTEM, text->bytes, text->length, &error) == 0)
        folder->rules = layers.rules;
}

static void add_file(AuditFolder *folder, char kind, const Text *contents)
{
    Arena *arena = folder->arena;
    const char *name = RECORD_FOLDER_INDEX;
    if (kind == FRAME_SHARED_PART)
        name = arena_printf(arena, "shared/%032zu", folder->parts++);
    else if (kind != FRAME_AUDIT)
        name = arena_printf(arena, "%zu" RECORD_SUFFIX, folder->records++);

    Text bytes = text_new(arena);
    if (kind != FRAME_AUDIT && kind != FRAME_RECORD && kind != FRAME_SHARED_PART)
        bytes = *contents;
    else if (frame_encode((FrameHeader){kind, folder->records}, contents, &bytes, &(Error){0}) < 0)
        abort();
    fuzz_write(arena, folder->path, name, bytes.bytes, bytes.length);
}

static void unpack(AuditFolder *folder, const char *at, const char *end)
{
    size_t length = strlen(SEPARATOR);
    at = memmem(at, end - at, SEPARATOR, length);
    for (size_t i = 0; at && at + length < end && i < MOST_FILES; i++) {
        char kind = at[length];
        const char *start = at + length + 1;
        at = memmem(start, end - start, SEPARATOR, length);
        Text contents = text_new(folder->arena);
        text_add_bytes(&contents, start, (at ?: end) - start);
        if (kind == POLICY)
            load_policy(folder, &contents);
        else
            add_file(folder, kind, &contents);
    }
}

static void report_on(const AuditFolder *folder)
{
    Arena *arena = folder->arena;
    RecordSources sources = {0};
    if (record_sources_add(arena, &sources, folder->path, &(Error){0}) < 0)
        abort();
    ReportBuilder builder = gather(arena, &sources, &(GatherOptions){.rules = folder->rules});
    builder.workspace = "/nonexistent"; /* where BUILD files are looked for */
    const Report *report = judge(&builder, &(BaselineOptions){0});
    if (report->coverage->n_damaged && report->verdict == REPORT__VERDICT__CLEAN)
        abort();

    fuzz_write_every_format(arena, report);
}

/* A folder with a damaged file is never clean. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FOLDER const char *path = fuzz_folder(&arena);
    AuditFolder folder = {.arena = &arena, .path = path};
    const char *input = arena_bytes(&arena, data, size);
    unpack(&folder, input, input + size);

    /* Without an inventory, the report would look on this host for the paths in the Records. */
    AuditIndex *index = NULL;
    if (record_folder_read_index(&arena, path, &index, &(Error){0}) == 0 && index &&
        index->inventory)
        report_on(&folder);
    return 0;
}
