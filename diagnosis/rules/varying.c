/* The rule about what --verify found to vary, and what it left out in words. */
#include <inttypes.h>

#include "diagnosis/rules/experiments.h"
#include "diagnosis/rules/rule.h"

static const struct {
    const char *change;          /* what --verify does to it */
    const char *fix;             /* for a program of which nothing is known */
    const char *fix_for_failure; /* if the action fails, and advice on outputs would not help */
} conditions[] = {
    [CONDITION__CLOCK] = {"change the date",
                          .fix = "use a fixed time; many tools take one from SOURCE_DATE_EPOCH"},
    [CONDITION__CHANCE] = {"change chance",
                           .fix = "give random numbers a seed, sort what comes out of a hash "
                                  "table, and keep temporary names out of the output"},
    [CONDITION__PATH] = {"change the execroot's path",
                         .fix = "write paths relative to the execroot"},
    [CONDITION__HOST_NAME] =
        {"change the host name",
         .fix = "leave the host name out, or take it from Bazel's workspace status"},
    [CONDITION__USER] = {"change the user",
                         .fix =
                             "write a fixed owner, or take the user from Bazel's workspace status"},
    [CONDITION__TIME_ZONE] = {"change the time zone", .fix = "set TZ=UTC for this action"},
    [CONDITION__CPU_COUNT] = {"change the number of processors",
                              .fix = "pass a fixed number of threads"},
    [CONDITION__INPUT_TIMES] = {"change the inputs' times",
                                .fix = "write a fixed time in place of each input's",
                                "do not rely on which input is newer: touch copies in the order "
                                "that the tool needs, or turn off its check of times"},
    [CONDITION__INPUT_MODES] =
        {"change the inputs' modes", .fix = "write a fixed mode in place of each input's",
         "do not rely on an input's mode: on a remote worker every input is executable"},
    [CONDITION__LISTING_ORDER] = {"change the order of listings",
                                  .fix = "sort the names in each folder before using them"},
    [CONDITION__LINKS] =
        {"make the inputs real files",
         .fix = "have the tool follow links, or stage real files with --stage files",
         "do not rely on inputs being links: on a remote worker they are regular files"},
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
    FOR_EACH_OF (const Output *output, action, outputs) {
        const char *rest = path_beneath(path, output_destination(output));
        if (rest)
            return path_join(arena, output->path, rest);
    }
    return path;
}

/* The last access that wrote the file, under that name or one from which it was renamed. */
static const Access *find_write(const Evidence *evidence, const char *exec_path)
{
    const Trace *trace = evidence->record->trace;
    const char *path = path_join(evidence->arena, evidence->layout->forest.path, exec_path);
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
            path = path_join(evidence->arena, access->other, rest);
    }
    return named;
}

/* A shell opens the file of `tool > FILE` itself, and only then becomes the tool. */
static const Access *attribute_to_tool(const Evidence *evidence, const Access *write)
{
    const Trace *trace = evidence->record->trace;
    Access *copy = ARENA_NEW(evidence->arena, Access);
    *copy = *write;
    for (size_t i = write->process + 1; i < trace->n_processes; i++)
        if (!trace->processes[i]->forked && trace->processes[i]->parent == (int32_t)copy->process &&
            trace->processes[i]->pid == trace->processes[copy->process]->pid)
            copy->process = i;
    return copy;
}

/* The writer often only copies what an earlier program made, so those are asked too. */
static const char *find_fix(const Evidence *evidence, const char *writer, Condition condition)
{
    Arena *arena = evidence->arena;
    const Trace *trace = evidence->record->trace;
    const Rules *rules = evidence->options->rules;
    const char *cause = message_enum_name(arena, &condition__descriptor, condition);
    const char *fix = knowledge_varying_fix(arena, rules, writer, cause);
    Table asked = {0};
    for (size_t i = trace->n_processes; !fix && i-- > 0;) {
        const char *program = path_name(trace->processes[i]->program);
        if (table_add(arena, &asked, program))
            fix = knowledge_varying_fix(arena, rules, program, cause);
    }
    fix = fix ?: conditions[condition].fix;
    return condition == CONDITION__PATH ? rule_or_sealed_profile(evidence, fix) : fix;
}

static bool is_flaky(const Variation *variation)
{
    return variation->fails && variation->n_conditions == 1 &&
           variation->conditions[0] == CONDITION__CHANCE;
}

/* Advice that fits this variation better than what is known of the program; or NULL. */
static const char *particular_fix(Arena *arena, const Variation *variation, Condition condition)
{
    if (condition == CONDITION__LINKS && variation->n_aliases)
        return arena_printf(arena,
                            "%s are one file here, and separate files on a remote worker: reach it "
                            "by only one of these paths",
                            strings_join(arena, STRINGS_OF(variation, aliases), " and "));
    if (is_flaky(variation))
        return "find the race or the random choice; `spinney replay` runs it again";
    return variation->fails ? conditions[condition].fix_for_failure : NULL;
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
        strings_add(arena, &parts, strings_join(arena, STRINGS_OF(variation, members), " > "));
    if (*variation->part)
        strings_add(arena, &parts, variation->part);
    if (variation->offset >= 0)
        strings_addf(arena, &parts, "at byte %s", with_commas(arena, variation->offset));
    return strings_join(arena, parts, ", ");
}

static Finding *word_variation(const Evidence *evidence, Reporter *out, const Variation *variation)
{
    Arena *arena = evidence->arena;
    const char *path = variation->path;
    if (!variation->fails) {
        const Access *write =
            find_write(evidence, name_in_forest(arena, evidence->record->action, path));
        const char *more = variation->more_files ? arena_printf(arena, " and %u more files there",
                                                                variation->more_files)
                                                 : "";
        return rule_report(out, write ? attribute_to_tool(evidence, write) : NULL, path,
                           "makes a different %s%s from build to build",
                           path_without_configuration(path), more);
    }
    if (is_flaky(variation)) {
        Finding *finding = rule_report(out, NULL, path, "is flaky: it passes only sometimes");
        finding->why = "Bazel caches the run that passed, and hides the others.";
        return finding;
    }
    Finding *finding =
        rule_report(out, NULL, path, "fails when something changes that it does not declare");
    finding->why =
        arena_printf(arena, "It may fail on another machine.%s%s",
                     *variation->complaint ? " The rerun said: " : "", variation->complaint);
    return finding;
}

static void report_variation(const Evidence *evidence, Reporter *out, const Variation *variation)
{
    Arena *arena = evidence->arena;
    Finding *finding = word_variation(evidence, out, variation);
    Strings fixes = {0};
    FOR_EACH_OF (Condition condition, variation, conditions) {
        FIELD_ADD(arena, finding, depends_on,
                  message_enum_name(arena, &condition__descriptor, condition));
        const char *fix = particular_fix(arena, variation, condition)
                              ?: find_fix(evidence, finding->program, condition);
        if (!strings_contain(fixes, fix))
            strings_add(arena, &fixes, fix);
    }
    finding->fix = fixes.count
                       ? strings_join(arena, fixes, "; ")
                       : "no single condition does it; compare two builds' outputs at that place";
    finding->where = describe_place(arena, variation);
    FIELD_SET(finding, excerpts, STRINGS_OF(variation, excerpts));
    /* Targets of one rule class share a cause. Each genrule has a command of its own. */
    if (!variation->fails && !string_equal(finding->mnemonic, "Genrule"))
        rule_group(out, arena_printf(arena, "%s by %s: %s", finding->mnemonic, finding->program,
                                     strings_join(arena, STRINGS_OF(finding, depends_on), " ")));
}

void review_variations(const Evidence *evidence, Reporter *out)
{
    Verification *verification = evidence->record->verification;
    out->builder->diagnosis->verification = verification;
    for (size_t i = 0; verification && i < verification->n_variations; i++)
        report_variation(evidence, out, verification->variations[i]);
}
