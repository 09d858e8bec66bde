#include "diagnosis/survey/survey.h"

#include "diagnosis/access.h"
#include "diagnosis/survey/stamps.h"
#include "diagnosis/survey/surveyor.h"
#include "proto/codec/message.h"

void survey_take(Arena *arena, Record *record, bool to_store)
{
    record->survey = message_new(arena, &survey__descriptor);
    if (record->presentation->method == PRESENTATION__METHOD__IN_PLACE)
        return;
    if (to_store)
        record->survey->stamps = stamps_take(arena, record);

    Surveyor surveyor = {
        .arena = arena,
        .record = record,
        .survey = record->survey,
        .layout = layout_of(arena, record),
    };
    survey_touched(&surveyor, to_store);
    FolderVisits visits = survey_twins(&surveyor);
    if (visits.count)
        survey_shadowed(&surveyor, &visits);
    if (visits.count && !record_succeeded(record))
        survey_named(&surveyor, &visits);
}
