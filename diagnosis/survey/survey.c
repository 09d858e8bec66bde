#include "diagnosis/survey/survey.h"

#include "diagnosis/survey/stamps.h"
#include "diagnosis/survey/surveyor.h"

enum {
    REVISION = 1
};

Surveyor surveyor_of(Arena *arena, Arena *scratch, const Record *record,
                     const SurveyOptions *options)
{
    return (Surveyor){
        .arena = arena,
        .scratch = scratch,
        .record = record,
        .options = options,
        .survey = record->survey,
        .layout = layout_of(arena, record),
        .programs = programs_new(arena, record, options->rules),
        .failed = !record_succeeded(record),
    };
}

/* What the checkout has that the action might have wanted. */
static void survey_checkout(Surveyor *surveyor)
{
    if (surveyor->failed)
        surveyor->mentions = mentions_of(surveyor->scratch, surveyor->record);
    survey_twins(surveyor);
    if (surveyor->visits.count)
        survey_shadowed(surveyor);
    if (surveyor->visits.count && surveyor->failed)
        survey_named(surveyor);
}

void survey_twins_again(Arena *arena, Record *record, const SurveyOptions *options)
{
    record->survey->n_twins = 0;
    record->survey->n_neighbours = 0;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Surveyor surveyor = surveyor_of(arena, &scratch, record, options);
    survey_checkout(&surveyor);
}

void survey_action(Arena *arena, Record *record, const SurveyOptions *options)
{
    record->survey = message_new(arena, &survey__descriptor);
    record->survey->revision = REVISION;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Surveyor surveyor = surveyor_of(arena, &scratch, record, options);
    if (!options->remote) {
        survey_host_paths(&surveyor);
        survey_listeners(&surveyor);
    }
    if (!record_declares_inputs(record))
        return;

    survey_touched(&surveyor);
    survey_owners(&surveyor);
    survey_checkout(&surveyor);
    if (surveyor.failed)
        survey_failure(&surveyor);
    survey_paths_in_inputs(&surveyor);
    survey_bytecode(&surveyor);
    if (options->output_root && !surveyor.failed)
        survey_embedded_paths(&surveyor);
}

void survey_complete(Arena *arena, Record *record)
{
    if (!record_declares_inputs(record) || record->survey->stamps)
        return;
    record->survey->stamps = stamps_take(arena, record);
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Surveyor surveyor = surveyor_of(arena, &scratch, record, &(SurveyOptions){0});
    survey_host_inputs(&surveyor);
}
