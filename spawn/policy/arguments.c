#include "spawn/policy/arguments.h"

#include <regex.h>

#include "base/path.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"
#include "proto/experiment.pb-c.h"
#include "proto/policy.pb-c.h"
#include "spawn/policy/finding_rules.h"

int choice_check(Arena *arena, const char *what, const char *word, const Strings *choices,
                 Position position, Error *error)
{
    if (strings_contain(choices->items, choices->count, word))
        return 0;
    const char *nearest = strings_nearest(choices->items, choices->count, word);
    if (nearest)
        return syntax_fail(error, position, "unknown %s \"%.200s\"; did you mean \"%s\"?", what,
                           word, nearest);
    return syntax_fail(error, position, "unknown %s \"%.200s\"; the choices are %s", what, word,
                       strings_join(arena, choices->items, choices->count, ", "));
}

const Value *argument_find(const PolicyCall *call, const char *name)
{
    FOR_EACH_IN (const Argument *argument, call->arguments, call->count)
        if (string_equal(argument->name, name))
            return &argument->value;
    return NULL;
}

int value_expect(const Value *value, ValueKind kind, const char *what, Error *error)
{
    static const char *const kinds[] = {
        [VALUE_STRING] = "a string",
        [VALUE_BOOLEAN] = "True or False",
        [VALUE_LIST] = "a list",
    };
    if (value->kind == kind)
        return 0;
    return syntax_fail(error, value->position, "%s takes %s here, not %s", what, kinds[kind],
                       kinds[value->kind]);
}

int value_expect_field(Arena *arena, const Value *value, Field *field, const char *what,
                       Error *error)
{
    ValueKind kind = field->type == PROTOBUF_C_TYPE_BOOL ? VALUE_BOOLEAN : VALUE_STRING;
    if (value_expect(value, kind, what, error) < 0)
        return -1;
    if (field->type != PROTOBUF_C_TYPE_ENUM)
        return 0;
    Strings choices = message_enum_names(arena, field->descriptor);
    return choice_check(arena, what, value->string, &choices, value->position, error);
}

int value_strings(Arena *arena, const Value *value, const char *what, Strings *out, Error *error)
{
    if (value_expect(value, VALUE_LIST, what, error) < 0)
        return -1;
    *out = (Strings){0};
    for (size_t i = 0; i < value->count; i++) {
        if (value_expect(&value->items[i], VALUE_STRING, what, error) < 0)
            return -1;
        strings_add(arena, out, value->items[i].string);
    }
    return 0;
}

int argument_string(const PolicyCall *call, const char *name, const char **out, Error *error)
{
    const Value *value = argument_find(call, name);
    if (!value)
        return 0;
    if (value_expect(value, VALUE_STRING, name, error) < 0)
        return -1;
    *out = value->string;
    return 0;
}

static int check_name(Arena *arena, const Value *value, Error *error)
{
    (void)arena;
    if (*value->string && !strchr(value->string, '/'))
        return 0;
    return syntax_fail(error, value->position, "\"%.200s\" is not a name without a folder",
                       value->string);
}

static int check_template(Arena *arena, const Value *value, Error *error)
{
    (void)arena;
    const char *mark = strstr(value->string, "{}");
    if (mark && !strstr(mark + 1, "{}"))
        return 0;
    return syntax_fail(error, value->position, "\"%.200s\" needs one {}, for the module",
                       value->string);
}

static int check_expression(Arena *arena, const Value *value, Error *error)
{
    (void)arena;
    regex_t expression;
    int code = regcomp(&expression, value->string, REG_EXTENDED);
    if (code != 0) {
        char cause[200];
        regerror(code, &expression, cause, sizeof(cause));
        return syntax_fail(error, value->position, "this is no regular expression: %s", cause);
    }
    size_t groups = expression.re_nsub;
    regfree(&expression);
    if (groups == 0)
        return syntax_fail(error, value->position, "this needs a group, around what is missing");
    return 0;
}

static int check_cause(Arena *arena, const Value *value, Error *error)
{
    Strings causes = message_enum_names(arena, &condition__descriptor);
    return choice_check(arena, "cause", value->string, &causes, value->position, error);
}

static int check_glob(Arena *arena, const Value *value, Error *error)
{
    const char *glob = value->string, *normal = path_normalize(arena, glob);
    if (!*normal)
        return syntax_fail(error, value->position, "this glob is empty; \"**\" is the workspace");
    if (*glob == '$' || *glob == '%')
        return syntax_fail(error, value->position,
                           "a glob is not expanded; it starts at the workspace, at ~/ or at /");
    if (!string_equal(glob, normal))
        return syntax_fail(error, value->position,
                           "no path is spelt as this glob is; did you mean \"%.200s%s\"?", normal,
                           string_ends_with(glob, "/") ? "/**" : "");
    for (const char *stars = glob; (stars = strstr(stars, "**")); stars += 2)
        if ((stars > glob && stars[-1] != '/') || (stars[2] && stars[2] != '/'))
            return syntax_fail(error, value->position,
                               "** must stand alone between slashes, as in \"a/**/*.h\"");
    return 0;
}

static int check_label(Arena *arena, const Value *value, Error *error)
{
    const char *pattern = string_after(value->string, "-") ?: value->string;
    if (label_parse(arena, pattern, &(Label){0}))
        return 0;
    return syntax_fail(error, value->position,
                       "\"%.200s\" is no target pattern, such as //pkg:name or //pkg/...", pattern);
}

static int check_program(Arena *arena, const Value *value, Error *error)
{
    (void)arena;
    if (!strchr(value->string, '/'))
        return 0;
    return syntax_fail(error, value->position, "program takes a name; did you mean \"%.200s\"?",
                       path_name(value->string));
}

static int check_finding_rule(Arena *arena, const Value *value, Error *error)
{
    Strings names = {0};
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        if (rule != RULE_PATH_RULE) /* a path rule cannot select its own findings */
            strings_add(arena, &names, finding_rules[rule].name);
    return choice_check(arena, "finding rule", value->string, &names, value->position, error);
}

/* Checks one string of an argument; of a pair, the first. */
static int check_string(Arena *arena, const char *argument, const Value *value, Error *error)
{
    static const struct {
        int (*check)(Arena *arena, const Value *value, Error *error);
        const char *arguments[20];
    } checks[] = {
        {check_name,
         {"name", "kind", "programs", "own_libraries", "searches_upwards", "package_folders",
          "library_files"}},
        {check_glob,
         {"glob", "exclude", "recognised_by", "by_products", "harmless_probes", "never_declared",
          "home_files", "implicit_inputs", "library_folders", "host_settings", "failure_messages",
          "logs", "base_files", "distribution_probes", "system_sockets"}},
        {check_expression, {"missing_modules", "missing_symbols"}},
        {check_template, {"missing_module_messages", "module_paths"}},
        {check_cause, {"varies"}},
        {check_label, {"label"}},
        {check_program, {"program"}},
        {check_finding_rule, {"rule"}},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        for (const char *const *name = checks[i].arguments; *name; name++)
            if (string_equal(*name, argument))
                return checks[i].check(arena, value, error);
    return 0;
}

static int read_advice(Arena *arena, const Value *pair, const char *name, Advice **out,
                       Error *error)
{
    Strings both;
    if (pair->kind != VALUE_LIST || pair->count != 2)
        return syntax_fail(error, pair->position, "%s takes a list of pairs: [[\"...\", \"...\"]]",
                           name);
    if (value_strings(arena, pair, name, &both, error) < 0)
        return -1;
    *out = message_new(arena, &advice__descriptor);
    (*out)->subject = both.items[0];
    (*out)->text = both.items[1];
    return check_string(arena, name, &pair->items[0], error);
}

static int read_value(Arena *arena, const Value *value, const char *name, ProtobufCMessage *message,
                      Field *field, Error *error)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return read_advice(arena, value, name, field_slot(arena, message, field), error);
    if (value_expect_field(arena, value, field, name, error) < 0)
        return -1;
    message_store_word(arena, message, field, value->string);
    return check_string(arena, name, value, error);
}

void *arguments_read(Arena *arena, const PolicyCall *call, const ProtobufCMessageDescriptor *type,
                     Error *error)
{
    ProtobufCMessage *message = message_new(arena, type);
    FOR_EACH_IN (const Argument *argument, call->arguments, call->count) {
        const char *name = argument->name;
        Field *field =
            field_named(type, name) ?: field_named(type, arena_printf(arena, "%ss", name));
        if (!field ||
            (field->type == PROTOBUF_C_TYPE_MESSAGE && field->descriptor != &advice__descriptor))
            continue;
        const Value *value = &argument->value;
        bool several = field->label == PROTOBUF_C_LABEL_REPEATED && value->kind == VALUE_LIST;
        for (size_t j = 0; j < (several ? value->count : 1); j++)
            if (read_value(arena, several ? &value->items[j] : value, name, message, field, error) <
                0)
                return NULL;
    }
    return message;
}
