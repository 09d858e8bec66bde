#include "diagnosis/survey.h"

#include "diagnosis/survey/stamps.h"
#include "proto/message.h"

void survey_take(Arena *arena, Record *record, bool to_store)
{
    record->survey = message_new(arena, &survey__descriptor);
    if (to_store)
        record->survey->stamps = stamps_take(arena, record);
}
