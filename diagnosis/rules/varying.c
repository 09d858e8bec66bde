#include "diagnosis/rules/varying.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/text.h"
#include "bazel/names/exec_root.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/knowledge.h"
#include "diagnosis/rules/rule.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "spawn/policy/finding_rules.h"

static const struct {
    const char *change; /* what --verify does to it */
    const char *fix;    /* for a program of which nothing is known */
} conditions[] = {
    [CONDITION__CLOCK] = {"change the date",
                          "use a fixed time; many tools take one from SOURCE_DATE_EPOCH"},
    [CONDITION__CHANCE] = {"change chance",
                           "give random numbers a seed, sort what comes out of a hash "
                           "table, and keep temporary names out of the output"},
    [CONDITION__PATH] = {"change the execroot's path", "write paths relative to the execroot"},
    [CONDITION__HOST_NAME] = {"change the host name",
                              "leave the host name out, or take it from Bazel's workspace status"},
    [CONDITION__USER] = {"change the user",
                         "write a fixed owner, or take the user from Bazel's workspace status"},
    [CONDITION__TIME_ZONE] = {"change the time zone", "set TZ=UTC for this action"},
    [CONDITION__CPU_COUNT] = {"change the number of processors", "pass a fixed number of threads"},
    [CONDITION__INPUT_TIMES] = {"change the inputs' times",
                                "write a fixed time in place of each input's"},
    [CONDITION__INPUT_MODES] = {"change the inputs' modes",
                                "write a fixed mode in place of each input's"},
    [CONDITION__LISTING_ORDER] = {"change the order of listings",
                                  "sort the names in each folder before using them"},
    [CONDITION__LINKS] = {"make the inputs real files",
                          "have the tool follow links, or stage real files with --stage files"},
};

const char *verification_skip_in_words(Arena *arena, const Verification *verification)
{
    const char *detail = verification->skip_detail;
    switch (verification->skip) {
    case VERIFICATION__SKIP__USES_NETWORK:
        return arena_printf(arena, "it uses the network (%s)", detail);
    case VERIFICATION__SKIP__WRITES_OUTSIDE:
        return arena_printf(arena, "it writes outside the sandbox (%s)", detail);
    case VERIFICATION__SKIP__NO_SANDBOX:
        return "it runs without a sandbox";
    case VERIFICATION__SKIP__STAMPED:
        return arena_printf(arena, "it is stamped on purpose (%s)", detail);
    case VERIFICATION__SKIP__NOT_REPEATABLE:
        return detail;
    default:
        return NULL;
    }
}

const char *verification_unchanged_in_words(Arena *arena, const UnchangedCondition *unchanged)
{
    return arena_printf(arena, "could not %s: %s", conditions[unchanged->condition].change,
                        unchanged->reason);
}

/* A file has one name in the forest and may have another where it ends up. */
static const char *name_in_forest(Arena *arena, const Action *action, const char *path)
{
    for (size_t i = 0; i < action->n_outputs; i++) {
        const char *rest = path_beneath(path, output_destination(action->outputs[i]));
        if (rest)
            return path_join(arena, action->outputs[i]->path, rest);
    }
    return path;
}

/* The last access that wrote the file, under that name or one from which it was renamed. */
static const Access *find_write(const DiagnosisBuilder *builder, const char *exec_path)
{
    const Trace *trace = builder->record->trace;
    const char *path = path_join(builder->arena, builder->layout.forest.path, exec_path);
    const Access *named = NULL;
    for (size_t i = trace->n_accesses; i-- > 0;) {
        const Access *access = trace->accesses[i];
        const char *rest = access->error ? NULL : path_beneath(path, access_path(access));
        if (rest && !*rest && access->operation == ACCESS__OPERATION__WRITE)
            return access;
        if (!rest || access->operation != ACCESS__OPERATION__CREATE)
            continue;
        named = named ?: access;
        if (*access->other == '/')
            path = path_join(builder->arena, access->other, rest);
    }
    return named;
}

/* A shell opens the file of `tool > FILE` itself, and only then becomes the tool. */
static const Access *attribute_to_tool(const DiagnosisBuilder *builder, const Access *write)
{
    const Trace *trace = builder->record->trace;
    Access *copy = ARENA_NEW(builder->arena, Access);
    *copy = *write;
    for (size_t i = write->process + 1; i < trace->n_processes; i++)
        if (!trace->processes[i]->forked && trace->processes[i]->parent == (int32_t)copy->process &&
            trace->processes[i]->pid == trace->processes[copy->process]->pid)
            copy->process = i;
    return copy;
}

/* The writer often only copies what an earlier program made, so those are asked too. */
static const char *find_fix(const DiagnosisBuilder *builder, const Rules *rules, const char *writer,
                            Condition condition)
{
    Arena *arena = builder->arena;
    const Trace *trace = builder->record->trace;
    const char *cause = message_enum_name(arena, &condition__descriptor, condition);
    const char *fix = knowledge_varying_fix(arena, rules, writer, cause);
    Table asked = {0};
    for (size_t i = trace->n_processes; !fix && i-- > 0;) {
        const char *program = path_name(trace->processes[i]->program);
        if (table_add(arena, &asked, program))
            fix = knowledge_varying_fix(arena, rules, program, cause);
    }
    fix = fix ?: conditions[condition].fix;
    return condition == CONDITION__PATH ? rule_or_seal(arena, builder->record, fix) : fix;
}

/* Where the usual advice for a condition is about outputs, and would not help; or NULL. */
static const char *particular_fix(Arena *arena, const Variation *variation, Condition condition)
{
    if (condition == CONDITION__LINKS && variation->n_aliases)
        return arena_printf(arena,
                            "%s are one file here, and separate files on a remote worker: reach it "
                            "by only one of these paths",
                            strings_join(arena, variation->aliases, variation->n_aliases, " and "));
    if (!variation->fails)
        return NULL;
    switch (condition) {
    case CONDITION__LINKS:
        return "do not rely on inputs being links: on a remote worker they are regular files";
    case CONDITION__INPUT_TIMES:
        return "do not rely on which input is newer: touch copies in the order that the tool "
               "needs, or turn off its check of times";
    case CONDITION__INPUT_MODES:
        return "do not rely on an input's mode: on a remote worker every input is executable";
    default:
        return NULL;
    }
}

/* "4,512". */
static const char *with_commas(Arena *arena, int64_t number)
{
    if (number < 1000)
        return arena_printf(arena, "%" PRId64, number);
    return arena_printf(arena, "%s,%03d", with_commas(arena, number / 1000), (int)(number % 1000));
}

static const char *describe_place(Arena *arena, const Variation *variation)
{
    Strings parts = {0};
    if (variation->n_members)
        strings_add(arena, &parts,
                    strings_join(arena, variation->members, variation->n_members, " > "));
    if (*variation->part)
        strings_add(arena, &parts, variation->part);
    if (variation->offset >= 0)
        strings_add(arena, &parts,
                    arena_printf(arena, "at byte %s", with_commas(arena, variation->offset)));
    return strings_join(arena, parts.items, parts.count, ", ");
}

static void word_variation(const DiagnosisBuilder *builder, const Variation *variation,
                           Finding *finding)
{
    Arena *arena = builder->arena;
    const char *subject = builder->subject;
    bool by_chance = variation->n_conditions == 1 && variation->conditions[0] == CONDITION__CHANCE;
    if (variation->fails && by_chance) {
        finding->message = arena_printf(arena, "%s is flaky: it passes only sometimes", subject);
        finding->why = "Bazel caches the run that passed, and hides the others.";
        finding->fix = "find the race or the random choice; `spinney replay` runs it again";
    } else if (variation->fails) {
        finding->message = arena_printf(
            arena, "%s fails when something changes that it does not declare", subject);
        finding->why =
            *variation->complaint
                ? arena_printf(arena, "It may fail on another machine. The rerun said: %s",
                               variation->complaint)
                : "It may fail on another machine.";
    } else {
        const char *name = exec_path_within_configuration(variation->path) ?: variation->path;
        const char *more = variation->more_files ? arena_printf(arena, " and %u more files there",
                                                                variation->more_files)
                                                 : "";
        finding->message = arena_printf(arena, "%s makes a different %s%s from build to build",
                                        subject, name, more);
        finding->why = "Everything that depends on it misses the cache.";
    }
    if (!variation->n_conditions)
        finding->fix = "no single condition does it; compare two builds' outputs at that place";
}

static void report_variation(DiagnosisBuilder *builder, const Rules *rules,
                             const Variation *variation)
{
    Arena *arena = builder->arena;
    const char *exec_path = name_in_forest(arena, builder->record->action, variation->path);
    const Access *write = variation->fails ? NULL : find_write(builder, exec_path);
    const RuleSummary *rule = &finding_rules[RULE_VARYING_OUTPUT];
    Finding *finding = diagnosis_add(builder, rule->name, rule->level, variation->path,
                                     write ? attribute_to_tool(builder, write) : NULL);
    if (!finding)
        return;

    Strings fixes = {0};
    for (size_t i = 0; i < variation->n_conditions; i++) {
        ARENA_PUSH(arena, finding->depends_on, finding->n_depends_on,
                   message_enum_name(arena, &condition__descriptor, variation->conditions[i]));
        const char *fix =
            particular_fix(arena, variation, variation->conditions[i])
                ?: find_fix(builder, rules, finding->program, variation->conditions[i]);
        if (!strings_contain(fixes.items, fixes.count, fix))
            strings_add(arena, &fixes, fix);
    }
    finding->fix = strings_join(arena, fixes.items, fixes.count, "; ");
    finding->where = describe_place(arena, variation);
    finding->excerpts = variation->excerpts;
    finding->n_excerpts = variation->n_excerpts;
    word_variation(builder, variation, finding);
    /* Targets of one rule class share a cause. Each genrule has a command of its own. */
    if (!variation->fails && !string_equal(finding->mnemonic, "Genrule"))
        finding->cause =
            arena_printf(arena, "%s %s by %s: %s", rule->name, finding->mnemonic, finding->program,
                         strings_join(arena, finding->depends_on, finding->n_depends_on, " "));
}

void varying_apply(DiagnosisBuilder *builder, const Rules *rules)
{
    Verification *verification = builder->record->verification;
    builder->diagnosis->verification = verification;
    for (size_t i = 0; i < verification->n_variations; i++)
        report_variation(builder, rules, verification->variations[i]);
}
