#include "diagnosis/fixes/questions.h"

#include "base/path.h"
#include "bazel/names/label.h"
#include "diagnosis/fixes/modules.h"

static void add_all(Arena *arena, Table *set, const char *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_add(arena, set, items[i]);
}

static void note_tool(Arena *arena, BazelQuestions *questions, const char *tool)
{
    if (*tool)
        table_add(arena, &questions->tools, exec_path_within_configuration(tool) ?: tool);
}

static void note_finding(Arena *arena, Arena *scratch, BazelQuestions *questions,
                         const Finding *finding)
{
    const char *generated = exec_path_within_configuration(finding->path);
    if (generated)
        table_add(arena, &questions->generated, generated);
    if (*finding->file_label)
        table_add(arena, &questions->sources, label_normalize(scratch, finding->file_label));
    note_tool(arena, questions, finding->tool);
}

static void note_language(Arena *arena, BazelQuestions *questions, const RuleKind *kind,
                          const Wanted *wanted)
{
    if (wanted->kind == WANTED__KIND__SYMBOL) {
        add_all(arena, &questions->source_globs, kind->source_files, kind->n_source_files);
        return;
    }
    add_all(arena, &questions->module_attributes, kind->module_names, kind->n_module_names);
    Table *texts = &questions->text_attributes;
    add_all(arena, texts, kind->module_names, kind->n_module_names);
    add_all(arena, texts, kind->import_roots, kind->n_import_roots);
    add_all(arena, texts, kind->import_prefixes, kind->n_import_prefixes);
}

static void note_module(Arena *arena, Arena *scratch, BazelQuestions *questions,
                        const RuleKinds *kinds, const Wanted *wanted)
{
    const RuleKind *naming = module_naming(kinds, wanted->language);
    const char *path = module_path(scratch, naming, wanted->name);
    if (*path)
        table_add(arena, &questions->modules, path_name(path));
    /* A target supplies a whole package, which may be any part at the start of the name. */
    for (; naming->n_module_targets && *path && *path != '.'; path = path_parent(scratch, path))
        table_add(arena, &questions->modules, path_name(path));
}

static void note_wanted(Arena *arena, Arena *scratch, BazelQuestions *questions,
                        const RuleKinds *kinds, const Wanted *wanted)
{
    note_tool(arena, questions, wanted->tool);
    if (wanted->kind == WANTED__KIND__FILE) {
        table_add(arena, &questions->generated, wanted->name);
        return;
    }
    if (wanted->kind == WANTED__KIND__SYMBOL)
        table_add(arena, &questions->symbols, wanted->name);
    else
        note_module(arena, scratch, questions, kinds, wanted);
    for (size_t i = 0; i < kinds->count; i++)
        if (string_equal(kinds->items[i]->language, wanted->language))
            note_language(arena, questions, kinds->items[i], wanted);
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
    /* A failure's Record is of no account once its target has been deleted. */
    if (diagnosis->exit_code)
        questions_note_target(arena, questions, diagnosis->label);
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (finding->level == FINDING__LEVEL__NOTE)
            continue;
        questions_note_target(arena, questions, diagnosis->label);
        if (finding->need != FINDING__NEED__NONE)
            note_finding(arena, &scratch, questions, finding);
    }

    if (!diagnosis->n_wanted || fixes_is_explained(diagnosis))
        return;
    RuleKinds kinds = knowledge_rule_kinds(&scratch, rules);
    for (size_t i = 0; i < diagnosis->n_wanted; i++) {
        note_wanted(arena, &scratch, questions, &kinds, diagnosis->wanted[i]);
        if (diagnosis->wanted[i]->kind != WANTED__KIND__FILE)
            table_add(arena, &questions->wanting, label_normalize(&scratch, diagnosis->label));
    }
}
