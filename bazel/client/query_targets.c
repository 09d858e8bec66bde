/* From the answer to a query to the BazelTargets that are stored with an audit. */
#include <ctype.h>
#include <stdlib.h>

#include "base/path.h"
#include "bazel/client/query.h"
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

static void index_answer(Asking *asking, const QueryResult *result)
{
    Arena *arena = asking->arena;
    asking->answer = asking->generators = (Table){0};
    FOR_EACH_OF (QueryTarget *target, result, targets) {
        const char *label = label_normalize(arena, name_of(target));
        table_put(arena, &asking->answer, label, target);
        if (target->rule)
            FOR_EACH_OF (const char *output, target->rule, outputs)
                table_put(arena, &asking->generators, label_normalize(arena, output), label);
    }
}

static void expand_visibility(const Asking *asking, BazelTarget *target, const char *entry,
                              Table *seen)
{
    Arena *arena = asking->arena;
    if (!table_add(arena, seen, entry))
        return;
    if (!label_is_package_group(entry)) {
        FIELD_ADD(arena, target, visibility, entry);
        return;
    }
    const QueryTarget *named = table_get(&asking->answer, entry);
    const QueryPackageGroup *group = named ? named->package_group : NULL;
    if (!group)
        return;
    FOR_EACH_OF (const char *package, group, contained_packages)
        FIELD_ADD(arena, target, visibility, label_visibility_of_member(arena, package));
    FOR_EACH_OF (const char *included, group, included_package_groups)
        expand_visibility(asking, target, label_normalize(arena, included), seen);
}

static void set_visibility(const Asking *asking, BazelTarget *target, Strings entries)
{
    Table seen = {0};
    FOR_EACH (const char *written, entries) {
        const char *entry = label_normalize(asking->arena, written);
        FIELD_ADD(asking->arena, target, declared_visibility, entry);
        expand_visibility(asking, target, entry, &seen);
    }
}

static void keep_values(Arena *arena, BazelTarget *target, const char *name, Strings values,
                        bool are_labels)
{
    BazelAttribute *kept = message_new(arena, &bazel_attribute__descriptor);
    kept->name = name;
    FOR_EACH (const char *value, values)
        FIELD_ADD(arena, kept, values, are_labels ? label_normalize(arena, value) : value);
    if (values.count)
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

static void take_attribute(const Asking *asking, BazelTarget *target,
                           const QueryAttribute *attribute)
{
    Arena *arena = asking->arena;
    const char *name = attribute->name;
    Strings values = *attribute->string_value ? STRINGS(attribute->string_value)
                                              : STRINGS_OF(attribute, string_list_value);
    if (string_equal(name, "visibility"))
        set_visibility(asking, target, values);
    else if (string_equal(name, "generator_name"))
        target->macro_name = attribute->string_value;
    else if (string_equal(name, "testonly"))
        target->testonly = attribute->boolean_value;
    else if (passes_all_sources(attribute))
        keep_values(arena, target, "cmd", STRINGS("$(SRCS)"), false);

    bool is_public = isalpha((unsigned char)*name);
    if (!is_public || STRING_AMONG(name, common_attributes))
        return;
    bool is_list = attribute->type == QUERY_ATTRIBUTE__TYPE__LABEL_LIST;
    bool has_labels = is_list || attribute->type == QUERY_ATTRIBUTE__TYPE__LABEL;
    if (is_list)
        FIELD_ADD(arena, target, attributes, name);
    if (has_labels || table_find(&asking->questions->text_attributes, name))
        keep_values(arena, target, name, values, has_labels);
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

static void describe_rule(const Asking *asking, BazelTarget *target, const QueryRule *rule)
{
    Arena *arena = asking->arena;
    target->kind = rule->rule_class;
    target->definition = definition_of(arena, rule);
    set_location(arena, target, rule->location);
    FOR_EACH_OF (const QueryAttribute *attribute, rule, attributes)
        take_attribute(asking, target, attribute);
    FOR_EACH_OF (const char *output, rule, outputs)
        FIELD_ADD(arena, target, outputs, label_path(arena, output));
    FOR_EACH_OF (const char *input, rule, inputs) {
        input = label_normalize(arena, input);
        input = table_get(&asking->generators, input) ?: input;
        const QueryTarget *dependency = table_get(&asking->answer, input);
        if (dependency && dependency->rule)
            FIELD_ADD(arena, target, dependencies, input);
    }
}

void query_take_targets(Asking *asking, const QueryResult *result)
{
    Arena *arena = asking->arena;
    const BazelQuestions *questions = asking->questions;
    index_answer(asking, result);
    asking->facts->n_targets = 0;
    FOR_EACH_ENTRY (entry, &asking->answer) {
        const char *label = entry->key;
        const QueryTarget *answer = entry->value;
        bool is_asked_about =
            answer->source_file && (table_find(&questions->sources, label) ||
                                    table_find(&questions->generated, label_path(arena, label)));
        if (!answer->rule && !is_asked_about)
            continue;
        BazelTarget *target = message_new(arena, &bazel_target__descriptor);
        target->label = label;
        if (answer->rule)
            describe_rule(asking, target, answer->rule);
        else
            set_visibility(asking, target, STRINGS_OF(answer->source_file, visibility_labels));
        FIELD_ADD(arena, asking->facts, targets, target);
    }
}
