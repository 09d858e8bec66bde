#include "diagnosis/diagnose.h"
#include "diagnosis/report/judge.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "tests/fuzz/fuzz.h"

static void report_on(Arena *arena, Record *record)
{
    record->action->workspace = "/nonexistent"; /* where BUILD files are looked for */
    ReportBuilder builder = report_begin(arena);
    report_add_record(&builder, record,
                      diagnose(arena, record, &(DiagnoseOptions){.unused_inputs = true}), NULL);
    report_close(&builder);
    coverage_close(&builder.coverage, 0);
    const Report *report = judge(&builder, &(BaselineOptions){0});

    fuzz_write_every_format(arena, report);
}

/* No mutation gets past the checksum, so the bytes are also tried as the message inside a frame. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    Error error;
    Record *record = frame_decode(&arena, FRAME_RECORD, &record__descriptor, data, size, &error)
                         ?: message_decode(&arena, &record__descriptor, data, size, &error);
    if (record && record_check(&arena, record, &error) == 0)
        report_on(&arena, record);
    return 0;
}
