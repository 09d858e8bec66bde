#include "audit/job/admission.h"
#include "diagnosis/diagnose.h"
#include "tools/cli/console.h"
#include "tools/cli/print/explanation.h"
#include "tools/cli/subject_flags.h"

typedef struct {
    SubjectOptions subject;
    ExplanationOptions explanation;
    const char *policy_file;
} ExplainOptions;

#define AT(member) offsetof(ExplainOptions, member)

static const Flag explain_flags[] = {
    {"--records", FLAG_STRING, AT(subject.records), "DIR", "The folder of records"},
    {"--path", FLAG_STRING, AT(explanation.path), "PATH", "Explain only this file or folder"},
    {"--accesses", FLAG_SWITCH, AT(explanation.accesses), NULL, "List the accesses, one a line"},
    {"--operation", FLAG_CHOICE, AT(explanation.operation),
     "read|exec|stat|readlink|list|write|mkdir|create|remove|change|connect|bind",
     "Only accesses of this kind"},
    {"--program", FLAG_STRING, AT(explanation.program), "NAME", "Only accesses by this program"},
    {"--failed", FLAG_SWITCH, AT(explanation.failed), NULL, "Only accesses that failed"},
    {"--inputs", FLAG_SWITCH, AT(explanation.all_inputs), NULL, "List every input"},
    {"--show-env", FLAG_SWITCH, AT(explanation.show_env), NULL,
     "Show the environment's values, and credentials"},
    {"--policy", FLAG_STRING, AT(policy_file), "FILE",
     "Load this policy file after the usual ones"},
    {0},
};

static int explain(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    const ExplainOptions *options = invocation->options;
    Subject subject;
    if (invocation->trailing.count)
        return command_misused(invocation, error, "explain takes no command");
    if (subject_from_flags(invocation, &options->subject, &subject, error) < 0)
        return -1;

    Text text = text_new(arena);
    Explanation explanation = {
        .out = &text,
        .options = &options->explanation,
        .subject = &subject,
        .builder = diagnosis_begin(arena, subject.record),
        .redactor = redactor_of(arena, subject.record),
        .colour = console_wants_colour(STDOUT_FILENO),
    };
    if (subject_is_recorded(&subject)) {
        Rules *rules;
        if (admission_load_rules(arena, &console_frontend, options->policy_file,
                                 subject.record->action->workspace, &rules, error) < 0)
            return -1;
        diagnosis_use_rules(&explanation.builder, rules);
        explanation.diagnosis = diagnose(arena, subject.record, &(DiagnoseOptions){.rules = rules});
    }

    const ExplanationOptions *wish = &options->explanation;
    bool filtered = wish->operation || wish->program || wish->failed;
    if (wish->accesses || (filtered && !wish->path)) {
        if (!explanation.diagnosis)
            return error_set(error, ENOENT,
                             "%s has no trace; `spinney replay --record FILE` makes one",
                             subject.origin);
        if (subject.record->trace->n_gaps)
            console_say(arena, "warning: the trace is incomplete: %s",
                        subject.record->trace->gaps[0]->detail);
        explain_accesses(&explanation);
    } else if (wish->path) {
        explain_path(&explanation);
    } else {
        explain_overview(&explanation);
    }
    return console_print(&text, error);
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
    .groups = {{subject_flags, AT(subject)}, {explain_flags, 0}},
    .options_size = sizeof(ExplainOptions),
    .main = explain,
};
