#include "tests/diagnosis/fixes_story.h"

#include "bazel/names/label.h"
#include "proto/codec/message.h"

BazelFacts *facts;
DiagnosisBuilder builder;

void fixes_start(void)
{
    story_start();
    facts = message_new(arena, &bazel_facts__descriptor);
}

BazelTarget *rule(const char *kind, const char *label, const char *attributes)
{
    BazelTarget *target = message_new(arena, &bazel_target__descriptor);
    target->kind = kind;
    target->label = label;
    ARENA_PUSH(arena, target->visibility, target->n_visibility, LABEL_PUBLIC);
    Strings words = strings_split(arena, attributes, ' ');
    for (size_t i = 0; *attributes && i < words.count; i++) {
        Strings sides = strings_split(arena, words.items[i], '=');
        Strings values = strings_split(arena, sides.items[1], ',');
        ARENA_PUSH(arena, target->attributes, target->n_attributes, sides.items[0]);
        BazelAttribute *attribute = message_new(arena, &bazel_attribute__descriptor);
        attribute->name = sides.items[0];
        attribute->values = values.items;
        attribute->n_values = *sides.items[1] ? values.count : 0;
        ARENA_PUSH(arena, target->values, target->n_values, attribute);
        for (size_t j = 0; j < attribute->n_values; j++)
            ARENA_PUSH(arena, target->dependencies, target->n_dependencies, values.items[j]);
    }
    ARENA_PUSH(arena, facts->targets, facts->n_targets, target);
    return target;
}

void begin(const char *label)
{
    record->action->label = label;
    builder = diagnosis_begin(arena, record);
}

Finding *lack(Finding__Need need, const char *file)
{
    Finding *finding = diagnosis_add(&builder, "undeclared-read", FINDING__LEVEL__ERROR,
                                     label_path(arena, file), NULL);
    finding->need = need;
    finding->file_label = file;
    return finding;
}

Finding *advise(void)
{
    fixes_advise(&builder, facts->n_targets ? fixes_index(arena, facts) : NULL, NULL);
    return builder.diagnosis->n_findings ? builder.diagnosis->findings[0] : NULL;
}

Finding *fix_for_file(const char *label, Finding__Need need, const char *file)
{
    begin(label);
    lack(need, file);
    return advise();
}

Finding *fix_for_failure(const char *label, const char *output)
{
    story_fail(output);
    begin(label);
    return advise();
}

void assert_best(const Finding *finding, const char *edits)
{
    cr_assert(finding && finding->n_candidates, "nothing is offered for %s", edits);
    cr_assert_str_eq(finding->candidates[0], edits, "%s, not %s", finding->candidates[0], edits);
}

SearchedFile *searched(const char *label, const char *words)
{
    SearchedFile *file = message_new(arena, &searched_file__descriptor);
    file->label = label;
    Strings all = strings_split(arena, words, ',');
    for (size_t i = 0; *words && i < all.count; i++) {
        const char *defined = string_after(all.items[i], "=");
        ARENA_PUSH(arena, file->words, file->n_words, defined ?: all.items[i]);
        if (defined)
            ARENA_PUSH(arena, file->definitions, file->n_definitions, defined);
        file->is_program |= defined && string_equal(defined, "main");
    }
    ARENA_PUSH(arena, facts->searched_files, facts->n_searched_files, file);
    return file;
}
