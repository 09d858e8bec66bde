#include "tests/diagnosis/story.h"

#include "base/path.h"
#include "base/string_list.h"
#include "diagnosis/survey/survey.h"
#include "proto/codec/message.h"

Record *record;
DiagnoseOptions story_options;
bool story_keeps_survey;

void story_start(void)
{
    fixture_start();
    record = message_new(arena, &record__descriptor);
    record->home = story_path("home");
    record->action = message_new(arena, &action__descriptor);
    record->action->label = "//py:gen";
    record->action->mnemonic = "Genrule";
    record->action->workspace = record->action->exec_root = story_path("ws");
    record->presentation = message_new(arena, &presentation__descriptor);
    record->presentation->sandbox = "/box";
    record->presentation->exec_root = "/box/_main";
    record->confinement = message_new(arena, &confinement__descriptor);
    record->confinement->profile = "bazel";
    record->confinement->private_tmp = true;
    record->outcome = message_new(arena, &outcome__descriptor);
    record->trace = message_new(arena, &trace__descriptor);
    story_exec("/bin/bash");
}

Input *story_input(const char *path)
{
    Input *input = message_new(arena, &input__descriptor);
    input->path = path;
    ARENA_PUSH(arena, record->action->inputs, record->action->n_inputs, input);
    return input;
}

void story_without_sandbox(void)
{
    record->presentation->method = PRESENTATION__METHOD__UNSANDBOXED;
    record->presentation->sandbox = "";
    record->presentation->exec_root = record->action->exec_root;
    record->confinement->private_tmp = false;
    record->confinement->host = CONFINEMENT__HOST__WRITABLE;
}

void story_fail(const char *output)
{
    record->outcome->exit_code = record->outcome->command_exit_code = 1;
    record->outcome->output_tail = (ProtobufCBinaryData){strlen(output), (uint8_t *)output};
}

const char *story_path(const char *path)
{
    const char *exec_path = string_after(path, "@/");
    return exec_path ? path_join(arena, "/box/_main", exec_path) : path_join(arena, scratch, path);
}

Access *story_access(Access__Operation operation, const char *path, int error_number)
{
    Access *access = message_new(arena, &access__descriptor);
    access->process = record->trace->n_processes - 1;
    access->operation = operation;
    access->requested = path ? story_path(path) : "";
    access->error = error_number;
    ARENA_PUSH(arena, record->trace->accesses, record->trace->n_accesses, access);
    return access;
}

void story_exec(const char *program)
{
    Process *process = message_new(arena, &process__descriptor);
    process->parent = (int)record->trace->n_processes - 1;
    process->program = program;
    ARENA_PUSH(arena, record->trace->processes, record->trace->n_processes, process);
}

void story_survey(void)
{
    if (record->action->fetch)
        survey_fetch(arena, record);
    else
        survey_action(arena, record, &(SurveyOptions){0});
    survey_complete(arena, record);
}

Diagnosis *story_diagnose(const DiagnoseOptions *options)
{
    if (!story_keeps_survey)
        story_survey();
    return diagnose(arena, record, options);
}

const char *story_findings(const Diagnosis *diagnosis)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (finding->level != FINDING__LEVEL__NOTE)
            text_printf(&text, "%s %s %s\n",
                        message_enum_name(arena, &finding__level__descriptor, finding->level),
                        finding->rule, finding->path);
    }
    return text.bytes;
}
