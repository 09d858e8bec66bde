/* Rules about a cache key that differs on every machine, or that should and does not. */
#include "diagnosis/rules/rule.h"

void review_machine_specific_inputs(const Evidence *evidence, Reporter *out)
{
    const Survey *survey = evidence->record->survey;
    FOR_EACH_OF (const EmbeddedPath *embedded, survey, paths_in_inputs) {
        bool is_workspace = embedded->place == EMBEDDED_PATH__PLACE__WORKSPACE;
        Finding *finding =
            rule_report(out, NULL, embedded->output, "has the input %s, which holds the path of %s",
                        embedded->output, is_workspace ? "the workspace" : "the output base");
        finding->where =
            arena_printf(evidence->arena, "at byte %llu", (unsigned long long)embedded->offset);
        finding->fix = "make its repository rule write a relative path, or find the file through "
                       "runfiles";
    }
    FOR_EACH_OF (const char *path, survey, local_bytecode) {
        Finding *finding = rule_report(
            out, NULL, path, "has the input %s, which Python wrote on this machine", path);
        finding->fix = "add \"**/__pycache__/**\" to the exclude of the glob that takes it";
        finding->cause = arena_printf(evidence->arena, "%s bytecode of %s", finding->rule,
                                      path_repository(evidence->arena, path) ?: "the workspace");
    }
}

static const Advice *processor_flag(const Tool *tool, const char *argument)
{
    FOR_EACH_OF (const Advice *flag, tool, host_processor_flags)
        if (string_ends_with(argument, flag->subject))
            return flag;
    return NULL;
}

static void check_arguments(const Evidence *evidence, Reporter *out, size_t process, Strings words)
{
    const Tool *any = evidence_any_tool(evidence);
    for (size_t i = 1; i < words.count; i++) {
        if (!processor_flag(any, words.items[i]))
            continue;
        const Advice *flag =
            processor_flag(programs_tool(evidence->programs, process), words.items[i]);
        if (flag)
            rule_report(out, access_standing_for(evidence->arena, process), flag->subject,
                        "built for this machine's processor, with %s", flag->subject)
                ->fix = flag->text;
    }
}

void review_host_processor(const Evidence *evidence, Reporter *out)
{
    const Action *action = evidence->record->action;
    const Trace *trace = evidence->record->trace;
    /* Nothing is built from what a test compiles. */
    for (size_t i = 0; i < trace->n_processes && !record_is_test(evidence->record); i++) {
        const Process *process = trace->processes[i];
        check_arguments(evidence, out, i, STRINGS_OF(process, args));
        /* A trace has only the first arguments, and a wrapper passes on those of the action. */
        if (!process->forked && action->n_args > process->n_args &&
            (i == 0 || trace->processes[process->parent]->parent < 0))
            check_arguments(evidence, out, i, STRINGS_OF(action, args));
    }
}
