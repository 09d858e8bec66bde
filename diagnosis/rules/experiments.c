#include "diagnosis/rules/experiments.h"

#include "bazel/names/exec_root.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/knowledge.h"
#include "diagnosis/redact.h"
#include "diagnosis/rules/varying.h"
#include "spawn/policy/finding_rules.h"

/* The paths that some finding already asks to be declared, other than by a guess. */
static Table paths_needed(Arena *arena, const Diagnosis *diagnosis)
{
    Table paths = {0};
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (finding->need != FINDING__NEED__NONE && !finding->guess)
            table_add(arena, &paths, finding->path);
    }
    return paths;
}

static void word_as_missing(const DiagnosisBuilder *builder, Finding *finding)
{
    finding->rule = finding_rules[RULE_MISSING_INPUT].name;
    finding->level = FINDING__LEVEL__ERROR;
    finding->proof = FINDING__PROOF__FAILS;
    finding->message = arena_printf(builder->arena, "%s failed without %s, which is not an input",
                                    builder->subject, finding->path);
    finding->why = "Run again with undeclared files visible, it used this one and succeeded.";
}

static void word_as_absent(const DiagnosisBuilder *builder, Finding *finding)
{
    finding->rule = finding_rules[RULE_ABSENT_INPUT].name;
    finding->level = FINDING__LEVEL__WARNING;
    finding->message = arena_printf(builder->arena, "%s did without %s, which is not an input",
                                    builder->subject, finding->path);
    finding->why = "Run again with undeclared files visible, it used this one.";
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
    Table needed = paths_needed(builder->arena, diagnosis);
    const char *cause = NULL; /* the files that one action lacks are mostly one mistake */
    for (size_t i = 0; i < discovered->n_findings; i++) {
        Finding *finding = discovered->findings[i];
        if (!finding_is(finding, RULE_UNDECLARED_READ) || table_find(&needed, finding->path) ||
            is_optional(builder, finding))
            continue;
        if (cured)
            word_as_missing(builder, finding);
        else
            word_as_absent(builder, finding);
        finding->via = "";
        cause = cause ?: arena_printf(builder->arena, "%s %s", finding->rule, finding->path);
        finding->cause = cause;
        ARENA_PUSH(builder->arena, diagnosis->findings, diagnosis->n_findings, finding);
    }
    return cause != NULL;
}

/* Isolation refuses connections, and cannot copy a file that another user or group owns. */
static bool was_hindered_by_isolation(const Trace *trace)
{
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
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

static void apply_discovery(DiagnosisBuilder *builder, const Diagnosis *discovered)
{
    const Record *record = builder->record;
    bool cured = !record_succeeded(record) && record_succeeded(record->discovery);
    const Finding *guess = diagnosis_guess(builder->diagnosis);
    bool found = add_discovered(builder, discovered, cured);
    if (!guess || (discovered->n_gaps && !found))
        return;
    /*
     * A cure without a read, as for an action that only needs a folder to be there, leaves the
     * guess as the best that is known. A second failure refutes only a guess about an input.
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
    for (size_t i = 0; i < count; i++) {
        Finding *finding = diagnosis_find(builder, rule, absences[i]->path);
        if (!finding)
            continue;
        finding->proof = proofs[absences[i]->result];
        finding->level = finding->proof == FINDING__PROOF__SAME ? FINDING__LEVEL__WARNING
                                                                : FINDING__LEVEL__ERROR;
    }
}

/* A rule that does not ask for the default shell environment gets nothing from --action_env. */
static bool takes_shell_environment(const Record *record)
{
    return action_getenv(record->action, "PATH") != NULL;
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
    if (takes_shell_environment(record))
        return arena_printf(arena, "set %s in the action's command, or pass %s", name, flag);
    if (string_equal(name, "PATH") && *value)
        return "give the rule's action use_default_shell_env = True";
    return arena_printf(arena,
                        "give the rule's action %s; or use_default_shell_env = True, and pass %s",
                        entry, flag);
}

/* The program or the library that was not found is on the host after all. */
static void drop_host_files(Diagnosis *diagnosis)
{
    size_t kept = 0;
    for (size_t i = 0; i < diagnosis->n_findings; i++)
        if (!finding_is(diagnosis->findings[i], RULE_MISSING_HOST_FILE))
            diagnosis->findings[kept++] = diagnosis->findings[i];
    diagnosis->n_findings = kept;
}

static void report_variable(DiagnosisBuilder *builder, const NeededVariable *variable)
{
    Arena *arena = builder->arena;
    const RuleSummary *rule = &finding_rules[RULE_MISSING_VARIABLE];
    Finding *finding = diagnosis_add(builder, rule->name, rule->level, variable->name, NULL);
    if (!finding)
        return;
    bool has_another = action_getenv(builder->record->action, variable->name) != NULL;
    finding->message = arena_printf(arena,
                                    has_another ? "%s failed because its %s is not your shell's"
                                                : "%s failed because Bazel does not pass it %s",
                                    builder->subject, variable->name);
    finding->why = *variable->standard_value
                       ? "Run again with that variable, it succeeded. A fixed value is enough."
                       : "Run again with your value, it succeeded. Passing it on makes it part of "
                         "the cache key.";
    finding->fix = cure_for_variable(arena, builder->record, variable);
}

static void report_kept_input(DiagnosisBuilder *builder, const char *path)
{
    const RuleSummary *rule = &finding_rules[RULE_KEPT_BY_WORKER];
    Finding *finding = diagnosis_add(builder, rule->name, rule->level, path, NULL);
    if (!finding)
        return;
    finding->message =
        arena_printf(builder->arena, "%s has a worker that keeps %s from one request to the next",
                     builder->subject, path);
    finding->why = "After an edit, a worker that is still running uses the old contents.";
    finding->fix = "move it from the action's inputs to its tools, so that an edit restarts the "
                   "worker; or have the worker read it for each request";
}

static void apply_experiment(DiagnosisBuilder *builder, const Experiment *experiment)
{
    apply_absences(builder, RULE_CONFIG_DISCOVERY, experiment->absences, experiment->n_absences);
    if (experiment->n_variables) {
        diagnosis_drop_guesses(builder->diagnosis);
        drop_host_files(builder->diagnosis);
    }
    for (size_t i = 0; i < experiment->n_variables; i++)
        report_variable(builder, experiment->variables[i]);
    for (size_t i = 0; i < experiment->n_kept_inputs; i++)
        report_kept_input(builder, experiment->kept_inputs[i]);
}

void experiments_apply(DiagnosisBuilder *builder, const Rules *rules, const Diagnosis *discovered)
{
    const Record *record = builder->record;
    const Verification *verification = record->verification;
    if (discovered)
        apply_discovery(builder, discovered);
    for (size_t i = 0; i < record->n_experiments; i++)
        apply_experiment(builder, record->experiments[i]);
    if (verification) {
        apply_absences(builder, RULE_UNDECLARED_READ, verification->absences,
                       verification->n_absences);
        varying_apply(builder, rules);
    }
}

const Experiment *experiments_find(const Record *record, Experiment__Kind kind)
{
    for (size_t i = 0; i < record->n_experiments; i++)
        if (record->experiments[i]->kind == kind)
            return record->experiments[i];
    return NULL;
}

uint32_t experiments_count_runs(const Record *record)
{
    uint32_t runs = record->verification ? record->verification->runs : 0;
    for (size_t i = 0; i < record->n_experiments; i++)
        runs += record->experiments[i]->runs;
    return runs;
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
    for (size_t i = 0; i < record->n_experiments; i++) {
        const Experiment *experiment = record->experiments[i];
        if (*experiment->obstacle)
            strings_add(arena, &sentences,
                        arena_printf(arena, "not tested %s: %s", changes[experiment->kind],
                                     redact_text(arena, record, experiment->obstacle)));
    }
    return sentences;
}
