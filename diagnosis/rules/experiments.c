#include "diagnosis/rules/experiments.h"

#include "diagnosis/redact.h"
#include "diagnosis/rules/rule.h"

/* Rewords what the rerun read as what the first run lacked. With it, a `cured` action succeeds. */
static void word_as_lacking(const DiagnosisBuilder *builder, Finding *finding, bool cured)
{
    const RuleSummary *rule = &finding_rules[cured ? RULE_MISSING_INPUT : RULE_ABSENT_INPUT];
    finding->rule = rule->name;
    finding->level = rule->level;
    finding->proof = cured ? FINDING__PROOF__FAILS : finding->proof;
    finding->message = arena_printf(builder->arena, "%s %s without %s, which is not an input",
                                    builder->subject, cured ? "failed" : "did", finding->path);
    finding->why = cured
                       ? "Run again with undeclared files visible, it used this one and succeeded."
                       : "Run again with undeclared files visible, it used this one.";
    finding->via = "";
}

/* A tool reads some files only because they are there, as clang does with module maps. */
static bool is_optional(const DiagnosisBuilder *builder, const Finding *finding)
{
    const Tool *tool = knowledge_of_program(&builder->programs->knowledge, finding->program);
    return KNOWN_PATH(tool, harmless_probes, finding->path);
}

/* Adds the undeclared files that the rerun read, and returns whether there were any. */
static bool add_discovered(DiagnosisBuilder *builder, const Diagnosis *discovered, bool cured)
{
    Diagnosis *diagnosis = builder->diagnosis;
    Table needed = {0};
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (finding->need != FINDING__NEED__NONE && !finding->guess)
            table_add(builder->arena, &needed, finding->path);
    const char *cause = NULL; /* the files that one action lacks are mostly one mistake */
    FOR_EACH_OF (Finding *finding, discovered, findings) {
        if (!finding_is(finding, RULE_UNDECLARED_READ) || table_find(&needed, finding->path) ||
            is_optional(builder, finding))
            continue;
        word_as_lacking(builder, finding, cured);
        finding->cause = cause =
            cause ?: arena_printf(builder->arena, "%s %s", finding->rule, finding->path);
        FIELD_ADD(builder->arena, diagnosis, findings, finding);
    }
    return cause != NULL;
}

/* Isolation refuses connections, and cannot copy a file that another user or group owns. */
static bool was_hindered_by_isolation(const Trace *trace)
{
    FOR_EACH_OF (const Access *access, trace, accesses) {
        bool refused = access->operation == ACCESS__OPERATION__CONNECT && access->error &&
                       access->error != ENOENT;
        if (refused || access->error == EOVERFLOW)
            return true;
    }
    return false;
}

bool experiments_refute_missing_input(const Record *record)
{
    const Record *discovery = record->discovery;
    return discovery && !record_succeeded(discovery) &&
           discovery->outcome->ending != OUTCOME__ENDING__TIMED_OUT &&
           !was_hindered_by_isolation(discovery->trace);
}

void experiments_apply_discovery(DiagnosisBuilder *builder, const Diagnosis *discovered)
{
    const Record *record = builder->record;
    bool cured = !record_succeeded(record) && record_succeeded(record->discovery);
    const Finding *guess = diagnosis_guess(builder->diagnosis);
    bool found = add_discovered(builder, discovered, cured);
    if (!guess || (discovered->n_gaps && !found))
        return;
    /*
     * If the rerun succeeded without reading a file, as when only a folder must exist, the guess is
     * still the best that is known. If it failed again, that refutes only a guess about an input.
     */
    bool settled = cured ? found
                         : finding_is(guess, RULE_PROBABLE_MISSING_INPUT) &&
                               (found || record_succeeded(record->discovery) ||
                                experiments_refute_missing_input(record));
    if (settled)
        diagnosis_drop_guesses(builder->diagnosis);
}

static void apply_absences(DiagnosisBuilder *builder, RuleId rule, Absence *const *absences,
                           size_t count)
{
    static const Finding__Proof proofs[] = {
        [ABSENCE__RESULT__SAME] = FINDING__PROOF__SAME,
        [ABSENCE__RESULT__DIFFERS] = FINDING__PROOF__DIFFERS,
        [ABSENCE__RESULT__FAILS] = FINDING__PROOF__FAILS,
    };
    FOR_EACH_IN (const Absence *absence, absences, count) {
        Finding *finding = diagnosis_find(builder, rule, absence->path);
        if (!finding)
            continue;
        finding->proof = proofs[absence->result];
        finding->level = finding->proof == FINDING__PROOF__SAME ? FINDING__LEVEL__WARNING
                                                                : FINDING__LEVEL__ERROR;
    }
}

void experiments_apply_proofs(DiagnosisBuilder *builder)
{
    const Record *record = builder->record;
    FOR_EACH_OF (const Experiment *experiment, record, experiments)
        apply_absences(builder, RULE_CONFIG_DISCOVERY, experiment->absences,
                       experiment->n_absences);
    if (record->verification)
        apply_absences(builder, RULE_UNDECLARED_READ, record->verification->absences,
                       record->verification->n_absences);
}

static bool builds_a_tool(const Action *action)
{
    const char *output = action->n_outputs ? action->outputs[0]->path : "";
    const char *rest = exec_path_within_configuration(output);
    return rest && memmem(output, rest - output, "-exec", strlen("-exec"));
}

static const char *cure_for_variable(Arena *arena, const Record *record,
                                     const NeededVariable *variable)
{
    const char *name = variable->name, *value = variable->standard_value;
    const char *flag =
        arena_printf(arena, "--%saction_env=%s%s%s", builds_a_tool(record->action) ? "host_" : "",
                     name, *value ? "=" : "", value);
    const char *entry = arena_printf(arena, "env = {\"%s\": \"%s\"}", name, *value ? value : "...");
    if (record_is_test(record) && *value)
        return arena_printf(arena, "give the test %s", entry);
    if (record_is_test(record))
        return arena_printf(arena, "give the test env_inherit = [\"%s\"], or pass --test_env=%s",
                            name, name);
    /* A rule that does not ask for the default shell environment gets nothing from --action_env. */
    if (action_getenv(record->action, "PATH"))
        return arena_printf(arena, "set %s in the action's command, or pass %s", name, flag);
    if (string_equal(name, "PATH") && *value)
        return "give the rule's action use_default_shell_env = True";
    return arena_printf(arena,
                        "give the rule's action %s; or use_default_shell_env = True, and pass %s",
                        entry, flag);
}

void review_needed_variables(const Evidence *evidence, Reporter *out)
{
    const Record *record = evidence->record;
    const Experiment *experiment = experiments_find(record, EXPERIMENT__KIND__ENVIRONMENT);
    if (!experiment || !experiment->n_variables)
        return;
    /* A variable cures the failure, so it was also a wrong guess that the host lacks a program. */
    FOR_EACH_OF (Finding *finding, out->builder->diagnosis, findings)
        finding->guess |= finding_is(finding, RULE_MISSING_HOST_FILE);
    diagnosis_drop_guesses(out->builder->diagnosis);
    FOR_EACH_OF (const NeededVariable *variable, experiment, variables) {
        Finding *finding = rule_report(out, NULL, variable->name,
                                       action_getenv(record->action, variable->name)
                                           ? "failed because its %s is not your shell's"
                                           : "failed because Bazel does not pass it %s",
                                       variable->name);
        if (*variable->standard_value)
            finding->why = "Run again with that variable, it succeeded. A fixed value is enough.";
        finding->fix = cure_for_variable(evidence->arena, record, variable);
    }
}

void review_kept_inputs(const Evidence *evidence, Reporter *out)
{
    const Experiment *experiment = experiments_find(evidence->record, EXPERIMENT__KIND__WORKER);
    if (!experiment)
        return;
    FOR_EACH_OF (const char *path, experiment, kept_inputs) {
        rule_report(out, NULL, path, "has a worker that keeps %s from one request to the next",
                    path);
        rule_fix(out, "move it from the action's inputs to its tools, so that an edit restarts the "
                      "worker; or have the worker read it for each request");
    }
}

const Experiment *experiments_find(const Record *record, Experiment__Kind kind)
{
    FOR_EACH_OF (const Experiment *experiment, record, experiments)
        if (experiment->kind == kind)
            return experiment;
    return NULL;
}

Strings experiments_omitted_in_words(Arena *arena, const Record *record)
{
    static const char *const changes[] = {
        [EXPERIMENT__KIND__DISCOVERY] = "with undeclared files visible",
        [EXPERIMENT__KIND__PROOF] = "without the settings that it found",
        [EXPERIMENT__KIND__ENVIRONMENT] = "with your shell's variables",
        [EXPERIMENT__KIND__WORKER] = "as a live worker",
    };
    Strings sentences = {0};
    FOR_EACH_OF (const Experiment *experiment, record, experiments)
        if (*experiment->obstacle)
            strings_addf(arena, &sentences, "not tested %s: %s", changes[experiment->kind],
                         redact_text(arena, record, experiment->obstacle));
    return sentences;
}
