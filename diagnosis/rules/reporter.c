#include "diagnosis/rules/rule.h"

static void judge_untaken(Reporter *out)
{
    Observations *untaken = &out->untaken[out->rule->kind];
    size_t kept = 0;
    FOR_EACH (const Observation *observation, *untaken)
        if (!out->rule->judge(out->evidence, out, observation))
            untaken->items[kept++] = observation;
    untaken->count = kept;
}

void rules_apply(DiagnosisBuilder *builder, const DiagnoseOptions *options, unsigned run)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    const Evidence *evidence =
        evidence_gather(&scratch, &builder->layout, builder->programs, options);
    Reporter out = {.evidence = evidence, .builder = builder};
    for (ObservationKind kind = 0; kind < OBSERVATION_KINDS; kind++)
        FOR_EACH (const Observation *observation, evidence->observations[kind])
            LIST_ADD(&scratch, &out.untaken[kind], observation);

    const Diagnosis *diagnosis = builder->diagnosis;
    for (out.rule = rule_table; out.rule->runs; out.rule++) {
        if (!(out.rule->runs & run))
            continue;
        size_t first = diagnosis->n_findings;
        judge_untaken(&out);
        if (out.rule->review)
            out.rule->review(evidence, &out);
        for (size_t i = first; i < diagnosis->n_findings; i++)
            out.failure_explained |= diagnosis->findings[i]->level == FINDING__LEVEL__ERROR;
    }
}

Finding *rule_report(Reporter *out, const Access *access, const char *path, const char *format, ...)
{
    const RuleSummary *about = &finding_rules[out->rule->id];
    Finding *finding = diagnosis_add(out->builder, about->name, about->level, path, access);
    out->access = access;
    out->kept = finding ?: diagnosis_find(out->builder, out->rule->id, path);
    if (!finding) {
        finding__init(&out->repeat);
        return out->finding = &out->repeat;
    }

    SCOPED_ARENA Arena scratch = arena_like(out->evidence->arena);
    va_list arguments;
    va_start(arguments, format);
    const char *rest = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    finding->message = arena_printf(out->evidence->arena, "%s %s", out->builder->subject, rest);
    finding->why = out->rule->why;
    return out->finding = finding;
}

void rule_fix(Reporter *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    out->finding->fix =
        strchr(format, '%') ? arena_vprintf(out->evidence->arena, format, arguments) : format;
    va_end(arguments);
}

const char *rule_share(Reporter *out, const char *text)
{
    return table_insert(out->evidence->arena, &out->texts, text, NULL)->key;
}

const Finding *rule_reported(const Reporter *out, const char *path)
{
    const Finding *finding = NULL;
    for (RuleId rule = 0; rule < RULE_COUNT && !finding; rule++)
        if (out->rule->yields_to & (UINT64_C(1) << rule))
            finding = diagnosis_find(out->builder, rule, path);
    return finding;
}

bool rule_claim(Reporter *out, Claim kind, const char *key)
{
    return table_add(out->evidence->arena, &out->claims[kind], key);
}

bool rule_claimed(const Reporter *out, Claim kind, const char *key)
{
    if (kind == CLAIM_SUBTREE)
        return table_find_upwards(&out->claims[kind], key, strlen(key));
    return table_find(&out->claims[kind], key);
}

void rule_claim_process(Reporter *out, Claim kind)
{
    uintptr_t key = (uintptr_t)evidence_process(out->evidence, out->access);
    TableEntry *entry = table_insert_number(out->evidence->arena, &out->claims[kind], key, NULL);
    entry->value = entry->value ?: out->kept;
}

const Finding *rule_claimed_process(const Reporter *out, Claim kind, const Access *access)
{
    uintptr_t key = (uintptr_t)evidence_process(out->evidence, access);
    const TableEntry *entry = table_find_number(&out->claims[kind], key);
    return entry ? entry->value : NULL;
}

void rule_follow_read(Reporter *out)
{
    const Finding *read = rule_claimed_process(out, CLAIM_READER, out->access);
    if (read && out->finding == out->kept)
        LIST_ADD(out->builder->arena, &out->builder->followers, (Follower){out->finding, read});
}

void rule_mark_guess(Reporter *out)
{
    out->finding->guess = true;
    out->finding->level = FINDING__LEVEL__WARNING;
    out->failure_explained = true;
}

void rule_group(Reporter *out, const char *subject)
{
    out->finding->cause = arena_printf(out->evidence->arena, "%s %s", out->finding->rule, subject);
}

void rule_group_by_program(Reporter *out)
{
    rule_group(out, arena_printf(out->evidence->scratch, "by %s", out->finding->program));
}

/* A folder of installed packages is one place however deep it is, and so is "~/.cache/tool". */
static const char *place_of(Arena *arena, const Evidence *evidence, const char *path)
{
    size_t length = rule_package_folder(evidence, path);
    if (length)
        return arena_bytes(arena, path, length);
    const char *end = string_after(path, "~/");
    if (!end)
        return path_parent(arena, path);
    end = strchrnul(end, '/');
    return arena_bytes(arena, path, (*end ? strchrnul(end + 1, '/') : end) - path);
}

void rule_group_by_folder(Reporter *out)
{
    const Evidence *evidence = out->evidence;
    Finding *finding = out->finding;
    SCOPED_ARENA Arena scratch = arena_like(evidence->arena);
    /* What a repository's glob leaves out is one mistake, whichever program comes across it. */
    const char *repository = path_repository(&scratch, finding->path);
    /* Each target has a launcher of its own name, so only the host's programs tell causes apart. */
    const char *program = evidence_process(evidence, out->access)->program;
    bool of_host =
        !repository && *program == '/' && layout_zone(evidence->layout, program) > ZONE_TREE;
    const char *path = path_without_configuration(finding->path);
    finding->cause =
        rule_share(out, arena_printf(&scratch, "%s %s/%s%s", finding->rule,
                                     repository ?: place_of(&scratch, evidence, path),
                                     of_host ? " by " : "", of_host ? path_name(program) : ""));
}

static Finding__Need need_of(const Record *record, const Access *access)
{
    if (exec_path_within_runfiles(access->requested) || record_is_test(record) ||
        record_has_own_runfiles(record))
        return FINDING__NEED__DATA;
    return access->operation == ACCESS__OPERATION__EXEC ? FINDING__NEED__TOOL
                                                        : FINDING__NEED__SOURCE;
}

void rule_need_file(Reporter *out, const char *label)
{
    const Evidence *evidence = out->evidence;
    Finding *finding = out->finding;
    const char *instead = KNOWN_ADVICE(evidence_any_tool(evidence), never_declared, finding->path);
    if (instead) {
        finding->fix = instead;
        finding->cause = arena_printf(evidence->arena, "%s: %s", finding->rule, instead);
        return;
    }
    rule_group_by_folder(out);
    finding->file_label = label;
    finding->need = need_of(evidence->record, out->access);
    finding->tool = fixes_tool_behind(out->builder, out->access);
}
