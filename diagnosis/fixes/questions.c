/* What Bazel has to be asked so that a diagnosis gets exact fixes. */
#include "diagnosis/fixes/candidate.h"
#include "diagnosis/knowledge/names.h"

/* The questions about one diagnosis. */
typedef struct {
    Arena *arena;
    Arena *scratch;
    BazelQuestions *questions;
    RuleKinds kinds;
    const char *label;
} Inquiry;

static void note_tool(const Inquiry *inquiry, const char *tool)
{
    if (*tool)
        table_add(inquiry->arena, &inquiry->questions->tools, path_without_configuration(tool));
}

/* Has the sources of a language searched, in the packages that the target depends on. */
static void search_sources(const Inquiry *inquiry, const RuleKind *kind)
{
    BazelQuestions *questions = inquiry->questions;
    table_add_all(inquiry->arena, &questions->source_globs, STRINGS_OF(kind, source_files));
    table_add_all(inquiry->arena, &questions->source_globs, STRINGS_OF(kind, header_files));
    table_add(inquiry->arena, &questions->wanting, inquiry->label);
}

/* Who includes a header or imports a module shows which library it belongs to. */
static void note_users_of(const Inquiry *inquiry, const char *path)
{
    const char *name = path_name(path);
    FOR_EACH (const RuleKind *kind, inquiry->kinds) {
        bool is_header = KNOWN_NAME(kind, header_files, name);
        if (!is_header && !(*kind->module_separator && KNOWN_NAME(kind, source_files, name)))
            continue;
        table_add(inquiry->arena, &inquiry->questions->mentions,
                  is_header ? name : name_stem(inquiry->scratch, name));
        search_sources(inquiry, kind);
        table_add_all(inquiry->arena, &inquiry->questions->text_attributes,
                      STRINGS_OF(kind, import_roots));
    }
}

static void note_finding(const Inquiry *inquiry, const Finding *finding)
{
    Arena *arena = inquiry->arena;
    BazelQuestions *questions = inquiry->questions;
    const char *generated = exec_path_within_configuration(finding->path);
    if (generated)
        table_add(arena, &questions->generated, generated);
    if (*finding->file_label)
        table_add(arena, &questions->sources,
                  label_normalize(inquiry->scratch, finding->file_label));
    if (*finding->listed_folder)
        table_add(arena, &questions->folders, finding->listed_folder);
    note_tool(inquiry, finding->tool);
    note_users_of(inquiry, finding->path);
}

static void note_language(const Inquiry *inquiry, const RuleKind *kind, const Wanted *wanted)
{
    Arena *arena = inquiry->arena;
    BazelQuestions *questions = inquiry->questions;
    if (wanted->kind == WANTED__KIND__RESOURCE)
        table_add_all(arena, &questions->resource_calls, STRINGS_OF(kind, resource_calls));
    if (wanted->kind != WANTED__KIND__MODULE || table_find(&questions->mentions, wanted->name))
        search_sources(inquiry, kind);
    if (wanted->kind != WANTED__KIND__MODULE)
        return;
    table_add_all(arena, &questions->archive_attributes, STRINGS_OF(kind, archives));
    table_add_all(arena, &questions->module_attributes, STRINGS_OF(kind, module_names));
    Table *texts = &questions->text_attributes;
    table_add_all(arena, texts, STRINGS_OF(kind, module_names));
    table_add_all(arena, texts, STRINGS_OF(kind, import_roots));
    table_add_all(arena, texts, STRINGS_OF(kind, import_prefixes));
}

static void note_module(const Inquiry *inquiry, const Wanted *wanted)
{
    Arena *arena = inquiry->arena;
    BazelQuestions *questions = inquiry->questions;
    const RuleKind *naming = module_naming(&inquiry->kinds, wanted->language);
    const char *path = module_path(inquiry->scratch, naming, wanted->name);
    table_add(arena, &questions->wanting, inquiry->label);
    if (!*path)
        return;
    table_add(arena, &questions->modules, path_name(path));
    table_add(arena, &questions->members, path);
    /* A target supplies a whole package, which may be any part at the start of the name. */
    for (; naming->n_module_targets && *path && *path != '.';
         path = path_parent(inquiry->scratch, path))
        table_add(arena, &questions->modules, path_name(path));
}

static void note_wanted(const Inquiry *inquiry, const Wanted *wanted)
{
    note_tool(inquiry, wanted->tool);
    note_users_of(inquiry, wanted->name);
    if (wanted->kind == WANTED__KIND__FILE)
        table_add(inquiry->arena, &inquiry->questions->generated, wanted->name);
    else if (wanted->kind == WANTED__KIND__SYMBOL)
        table_add(inquiry->arena, &inquiry->questions->symbols, wanted->name);
    else if (wanted->kind == WANTED__KIND__MODULE)
        note_module(inquiry, wanted);
    FOR_EACH (const RuleKind *kind, inquiry->kinds)
        if (*wanted->language && string_equal(kind->language, wanted->language))
            note_language(inquiry, kind, wanted);
}

static void note_if_from_host(const Inquiry *inquiry, const Finding *finding)
{
    Wanted wanted;
    if (!wanted_from_host(inquiry->scratch, &inquiry->kinds, finding, &wanted))
        return;
    wanted.tool = finding->tool;
    table_add(inquiry->arena, &inquiry->questions->mentions, wanted.name);
    note_wanted(inquiry, &wanted);
}

void questions_note_target(Arena *arena, BazelQuestions *questions, const char *label)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    if (label_parse(&scratch, label, &(Label){0}))
        table_add(arena, &questions->targets, label_normalize(&scratch, label));
}

void questions_note(Arena *arena, BazelQuestions *questions, const Rules *rules,
                    const Diagnosis *diagnosis)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    if (!label_parse(&scratch, diagnosis->label, &(Label){0}))
        return;
    /* Bazel is asked about every failed target, to learn whether it has been deleted since. */
    if (diagnosis->exit_code == 0 && diagnosis->verdict == DIAGNOSIS__VERDICT__CLEAN)
        return;
    Inquiry inquiry = {arena, &scratch, questions, knowledge_rule_kinds(&scratch, rules),
                       label_normalize(&scratch, diagnosis->label)};
    if (diagnosis->exit_code)
        table_add(arena, &questions->targets, inquiry.label);
    FOR_EACH_OF (const Finding *finding, diagnosis, findings) {
        if (finding->level == FINDING__LEVEL__NOTE)
            continue;
        table_add(arena, &questions->targets, inquiry.label);
        if (finding->need != FINDING__NEED__NONE)
            note_finding(&inquiry, finding);
        else
            note_if_from_host(&inquiry, finding);
    }
    if (!failure_is_explained(diagnosis))
        FOR_EACH_OF (const Wanted *wanted, diagnosis, wanted)
            note_wanted(&inquiry, wanted);
}
