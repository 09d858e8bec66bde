#include "bazel/client/query_targets.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

/* Attributes of all rules that take labels, and yet give no files to the rule's actions. */
static const char *const common_attributes[] = {
    "applicable_licenses", "aspect_hints",  "compatible_with",        "exec_compatible_with",
    "package_metadata",    "restricted_to", "target_compatible_with", "toolchains",
    "transitive_configs",  "visibility",
};

static const char *name_of(const QueryTarget *target)
{
    if (target->rule)
        return target->rule->name;
    if (target->source_file)
        return target->source_file->name;
    return target->package_group ? target->package_group->name : "";
}

QueryTargets query_targets_index(Arena *arena, const QueryResult *result)
{
    QueryTargets targets = {.arena = arena};
    FOR_EACH_OF (QueryTarget *target, result, targets) {
        const char *label = label_normalize(arena, name_of(target));
        table_put(arena, &targets.all, label, target);
        for (size_t j = 0; target->rule && j < target->rule->n_outputs; j++) {
            const char *output = label_normalize(arena, target->rule->outputs[j]);
            table_put(arena, &targets.generators, output, label);
        }
    }
    return targets;
}

static void expand_visibility(const QueryTargets *targets, BazelTarget *target, const char *entry,
                              Table *seen)
{
    Arena *arena = targets->arena;
    if (!table_add(arena, seen, entry))
        return;
    if (!label_is_package_group(entry)) {
        FIELD_ADD(arena, target, visibility, entry);
        return;
    }
    const QueryTarget *named = table_get(&targets->all, entry);
    const QueryPackageGroup *group = named ? named->package_group : NULL;
    if (!group)
        return;
    FOR_EACH_OF (const char *package, group, contained_packages)
        FIELD_ADD(arena, target, visibility, label_visibility_of_member(arena, package));
    FOR_EACH_OF (const char *included_package_group, group, included_package_groups)
        expand_visibility(targets, target, label_normalize(arena, included_package_group), seen);
}

static void set_visibility(const QueryTargets *targets, BazelTarget *target, const char **entries,
                           size_t count)
{
    Table seen = {0};
    for (size_t i = 0; i < count; i++) {
        const char *entry = label_normalize(targets->arena, entries[i]);
        FIELD_ADD(targets->arena, target, declared_visibility, entry);
        expand_visibility(targets, target, entry, &seen);
    }
}

static void keep_values(Arena *arena, BazelTarget *target, const QueryAttribute *attribute,
                        bool are_labels)
{
    BazelAttribute *kept = message_new(arena, &bazel_attribute__descriptor);
    kept->name = attribute->name;
    if (*attribute->string_value)
        FIELD_ADD(arena, kept, values, attribute->string_value);
    for (size_t i = 0; i < attribute->n_string_list_value; i++)
        FIELD_ADD(arena, kept, values, attribute->string_list_value[i]);
    for (size_t i = 0; are_labels && i < kept->n_values; i++)
        kept->values[i] = label_normalize(arena, kept->values[i]);
    if (kept->n_values)
        FIELD_ADD(arena, target, values, kept);
}

/* Nothing else of a genrule's command is kept, since it may hold a secret. */
static bool passes_all_sources(const QueryAttribute *attribute)
{
    bool is_command =
        string_equal(attribute->name, "cmd") || string_equal(attribute->name, "cmd_bash");
    return is_command &&
           (strstr(attribute->string_value, "$(SRCS)") || strstr(attribute->string_value, "$<"));
}

static void take_attribute(const QueryTargets *targets, const BazelQuestions *questions,
                           BazelTarget *target, const QueryAttribute *attribute)
{
    Arena *arena = targets->arena;
    const char *name = attribute->name;
    if (string_equal(name, "visibility"))
        set_visibility(targets, target, attribute->string_list_value,
                       attribute->n_string_list_value);
    else if (string_equal(name, "generator_name"))
        target->macro_name = attribute->string_value;
    else if (string_equal(name, "testonly"))
        target->testonly = attribute->boolean_value;
    else if (passes_all_sources(attribute))
        keep_values(arena, target, &(QueryAttribute){.name = "cmd", .string_value = "$(SRCS)"},
                    false);

    bool is_public = isalpha((unsigned char)*name);
    if (!is_public || STRING_AMONG(name, common_attributes))
        return;
    bool is_list = attribute->type == QUERY_ATTRIBUTE__TYPE__LABEL_LIST;
    bool has_labels = is_list || attribute->type == QUERY_ATTRIBUTE__TYPE__LABEL;
    if (is_list)
        FIELD_ADD(arena, target, attributes, name);
    if (has_labels || table_find(&questions->text_attributes, name))
        keep_values(arena, target, attribute, has_labels);
}

/* The location's folder is particular to this machine, and the label says the same. */
static void set_location(Arena *arena, BazelTarget *target, const char *location)
{
    Label parts;
    const char *folder =
        label_parse(arena, target->label, &parts) ? label_folder(arena, &parts) : "";
    const char *name = path_name(location);
    size_t length = strcspn(name, ":");
    target->build_file = path_join(arena, folder, arena_bytes(arena, name, length));
    target->build_line = name[length] ? strtoul(name + length + 1, NULL, 10) : 0;
}

/* Bazel gives a file of the workspace by a relative path, and any other by an absolute one. */
static const char *definition_of(Arena *arena, const QueryRule *rule)
{
    if (!rule->n_definition_stack)
        return "";
    const char *frame = rule->definition_stack[rule->n_definition_stack - 1];
    const char *external = strstr(frame, "/" BAZEL_EXTERNAL "/");
    if (*frame == '/' && !external)
        return "";
    frame = *frame == '/' ? external + 1 : frame;
    const char *line = strstr(frame, ".bzl:");
    if (!line)
        return "";
    line += strlen(".bzl:");
    return arena_bytes(arena, frame, line + strspn(line, "0123456789") - frame);
}

static void describe_rule(const QueryTargets *targets, const BazelQuestions *questions,
                          BazelTarget *target, const QueryRule *rule)
{
    Arena *arena = targets->arena;
    target->kind = rule->rule_class;
    target->definition = definition_of(arena, rule);
    set_location(arena, target, rule->location);
    FOR_EACH_OF (const QueryAttribute *attribute, rule, attributes)
        take_attribute(targets, questions, target, attribute);
    FOR_EACH_OF (const char *output, rule, outputs)
        FIELD_ADD(arena, target, outputs, label_path(arena, output));
    for (size_t i = 0; i < rule->n_inputs; i++) {
        const char *input = label_normalize(arena, rule->inputs[i]);
        input = table_get(&targets->generators, input) ?: input;
        const QueryTarget *dependency = table_get(&targets->all, input);
        if (dependency && dependency->rule)
            FIELD_ADD(arena, target, dependencies, input);
    }
}

static bool is_asked_about(Arena *arena, const BazelQuestions *questions, const char *file)
{
    return table_find(&questions->sources, file) ||
           table_find(&questions->generated, label_path(arena, file));
}

void query_targets_describe(const QueryTargets *targets, const BazelQuestions *questions,
                            BazelFacts *facts)
{
    Arena *arena = targets->arena;
    FOR_EACH_ENTRY (entry, &targets->all) {
        const char *label = entry->key;
        const QueryTarget *answer = entry->value;
        const QuerySourceFile *file = answer->source_file;
        if (!answer->rule && !(file && is_asked_about(arena, questions, label)))
            continue;
        BazelTarget *target = message_new(arena, &bazel_target__descriptor);
        target->label = label;
        if (answer->rule)
            describe_rule(targets, questions, target, answer->rule);
        else
            set_visibility(targets, target, file->visibility_labels, file->n_visibility_labels);
        FIELD_ADD(arena, facts, targets, target);
    }
}
