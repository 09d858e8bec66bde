#include "audit/job/admission.h"
#include "diagnosis/diagnose.h"
#include "tools/cli/console.h"
#include "tools/cli/print/explanation.h"
#include "tools/cli/subject_flags.h"

static ExplanationOptions options;
static const char *records, *policy_file;

static const Flag explain_flags[] = {
    {"--records", "DIR", "The folder of records", .string = &records},
    {"--path", "PATH", "Explain only this file or folder", .string = &options.path},
    {"--accesses", NULL, "List the accesses, one a line", .on = &options.accesses},
    {"--operation", "read|exec|stat|readlink|list|write|mkdir|create|remove|change|connect|bind",
     "Only accesses of this kind", .string = &options.operation},
    {"--program", "NAME", "Only accesses by this program", .string = &options.program},
    {"--failed", NULL, "Only accesses that failed", .on = &options.failed},
    {"--inputs", NULL, "List every input", .on = &options.all_inputs},
    {"--show-env", NULL, "Show the environment's values, and credentials", .on = &options.show_env},
    {"--policy", "FILE", "Load this policy file after the usual ones", .string = &policy_file},
    {0},
};

static int explain(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    if (trailing.count)
        return error_misused(error, "explain takes no command");
    const Subject *subject = subject_from_flags(arena, operands, records, error);
    if (!subject)
        return -1;

    Text text = text_new(arena);
    Explanation explanation = {
        .arena = arena,
        .out = &text,
        .options = &options,
        .subject = subject,
        .record = subject->record,
        .builder = diagnosis_begin(arena, subject->record),
        .redactor = redactor_of(arena, subject->record),
        .colour = console_wants_colour(STDOUT_FILENO),
    };
    if (subject_is_recorded(subject)) {
        Rules *rules;
        if (admission_load_rules(arena, &console_frontend, policy_file,
                                 subject->record->action->workspace, &rules, error) < 0)
            return -1;
        diagnosis_use_rules(&explanation.builder, rules);
        explanation.diagnosis =
            diagnose(arena, subject->record, &(DiagnoseOptions){.rules = rules});
    }

    bool filtered = options.operation || options.program || options.failed;
    if (options.accesses || (filtered && !options.path)) {
        if (!explanation.diagnosis)
            return error_set(error, ENOENT,
                             "%s has no trace; `spinney replay --record FILE` makes one",
                             subject->origin);
        if (subject->record->trace->n_gaps)
            console_say(arena, "warning: the trace is incomplete: %s",
                        subject->record->trace->gaps[0]->detail);
        explain_accesses(&explanation);
    } else if (options.path) {
        explain_path(&explanation);
    } else {
        explain_overview(&explanation);
    }
    return console_print(text.bytes, error);
}

const Command explain_command = {
    .name = "explain",
    .synopsis = SUBJECT_SYNOPSIS,
    .summary = "Say what one action declared, was given, was allowed, and did",
    .description = SUBJECT_HELP
    "\n\nAnswers four questions: what was declared, how it was presented, what the kernel\n"
    "enforced, and what was observed. --path asks them about one file. --accesses\n"
    "lists the trace, narrowed by --path, --operation, --program and --failed.",
    .example = "spinney explain //py:gen\n"
               "spinney explain //py:gen --path py/util.py\n"
               "spinney explain //py:gen --accesses --failed --program python3",
    .flags = {subject_flags, explain_flags},
    .main = explain,
};
