/* Reads a call's arguments as the types that it wants, and checks their strings. */
#include <regex.h>

#include "bazel/names/label.h"
#include "spawn/policy/calls.h"
#include "spawn/policy/finding_rules.h"

void choice_check(Mistakes *mistakes, const char *what, const char *word, Strings choices,
                  Position position)
{
    if (strings_contain(choices, word))
        return;
    const char *nearest = strings_nearest(choices, word);
    if (nearest)
        mistake_at(mistakes, position, "unknown %s \"%.200s\"; did you mean \"%s\"?", what, word,
                   nearest);
    else
        mistake_at(mistakes, position, "unknown %s \"%.200s\"; the choices are %s", what, word,
                   strings_join(mistakes->arena, choices, ", "));
}

const Value *argument_find(const PolicyCall *call, const char *name)
{
    FOR_EACH (const Argument *argument, call->arguments)
        if (string_equal(argument->name, name))
            return &argument->value;
    return NULL;
}

void value_expect(Mistakes *mistakes, const Value *value, ValueKind kind, const char *what)
{
    static const char *const kinds[] = {
        [VALUE_STRING] = "a string",
        [VALUE_BOOLEAN] = "True or False",
        [VALUE_LIST] = "a list",
    };
    if (value->kind != kind)
        mistake_at(mistakes, value->position, "%s takes %s here, not %s", what, kinds[kind],
                   kinds[value->kind]);
}

void value_expect_field(Mistakes *mistakes, const Value *value, Field *field, const char *what)
{
    value_expect(mistakes, value,
                 field->type == PROTOBUF_C_TYPE_BOOL ? VALUE_BOOLEAN : VALUE_STRING, what);
    if (field->type == PROTOBUF_C_TYPE_ENUM)
        choice_check(mistakes, what, value->string,
                     message_enum_names(mistakes->arena, field->descriptor), value->position);
}

Strings value_strings(Mistakes *mistakes, const Value *value, const char *what)
{
    Strings strings = {0};
    value_expect(mistakes, value, VALUE_LIST, what);
    FOR_EACH (const Value *item, *value) {
        value_expect(mistakes, item, VALUE_STRING, what);
        strings_add(mistakes->arena, &strings, item->string);
    }
    return strings;
}

const char *argument_string(Mistakes *mistakes, const PolicyCall *call, const char *name)
{
    const Value *value = argument_find(call, name);
    if (value)
        value_expect(mistakes, value, VALUE_STRING, name);
    return value ? value->string : NULL;
}

static void check_name(Mistakes *mistakes, Position at, const char *name)
{
    if (!*name || strchr(name, '/'))
        mistake_at(mistakes, at, "\"%.200s\" is not a name without a folder", name);
}

static void check_template(Mistakes *mistakes, Position at, const char *text)
{
    const char *mark = strstr(text, "{}");
    if (!mark || strstr(mark + 1, "{}"))
        mistake_at(mistakes, at, "\"%.200s\" needs one {}, for the module", text);
}

static void check_expression(Mistakes *mistakes, Position at, const char *text)
{
    regex_t expression;
    int code = regcomp(&expression, text, REG_EXTENDED);
    if (code != 0) {
        char cause[200];
        regerror(code, &expression, cause, sizeof(cause));
        mistake_at(mistakes, at, "this is no regular expression: %s", cause);
        return;
    }
    if (expression.re_nsub == 0)
        mistake_at(mistakes, at, "this needs a group, around what is missing");
    regfree(&expression);
}

static void check_cause(Mistakes *mistakes, Position at, const char *cause)
{
    choice_check(mistakes, "cause", cause,
                 message_enum_names(mistakes->arena, &condition__descriptor), at);
}

static void check_glob(Mistakes *mistakes, Position at, const char *glob)
{
    const char *normal = path_normalize(mistakes->arena, glob);
    if (!*normal)
        mistake_at(mistakes, at, "this glob is empty; \"**\" is the workspace");
    if (*glob == '$' || *glob == '%')
        mistake_at(mistakes, at,
                   "a glob is not expanded; it starts at the workspace, at ~/ or at /");
    if (!string_equal(glob, normal))
        mistake_at(mistakes, at, "no path is spelt as this glob is; did you mean \"%.200s%s\"?",
                   normal, string_ends_with(glob, "/") ? "/**" : "");
    for (const char *stars = glob; (stars = strstr(stars, "**")); stars += 2)
        if ((stars > glob && stars[-1] != '/') || (stars[2] && stars[2] != '/'))
            mistake_at(mistakes, at, "** must stand alone between slashes, as in \"a/**/*.h\"");
}

static void check_label(Mistakes *mistakes, Position at, const char *pattern)
{
    pattern = string_after(pattern, "-") ?: pattern;
    if (!label_parse(mistakes->arena, pattern, &(Label){0}))
        mistake_at(mistakes, at, "\"%.200s\" is no target pattern, such as //pkg:name or //pkg/...",
                   pattern);
}

static void check_program(Mistakes *mistakes, Position at, const char *name)
{
    if (strchr(name, '/'))
        mistake_at(mistakes, at, "program takes a name; did you mean \"%.200s\"?", path_name(name));
}

static void check_finding_rule(Mistakes *mistakes, Position at, const char *name)
{
    Strings names = {0};
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        if (rule != RULE_PATH_RULE) /* a path rule cannot select its own findings */
            strings_add(mistakes->arena, &names, finding_rules[rule].name);
    choice_check(mistakes, "finding rule", name, names, at);
}

/* Checks one string of an argument; of a pair, the first. */
static void check_string(Mistakes *mistakes, const char *argument, const Value *value)
{
    static const struct {
        void (*check)(Mistakes *mistakes, Position at, const char *text);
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
                checks[i].check(mistakes, value->position, value->string);
}

static Advice *read_advice(Mistakes *mistakes, const Value *pair, const char *name)
{
    if (pair->kind != VALUE_LIST || pair->count != 2) {
        mistake_at(mistakes, pair->position, "%s takes a list of pairs: [[\"...\", \"...\"]]",
                   name);
        return NULL;
    }
    value_strings(mistakes, pair, name);
    check_string(mistakes, name, &pair->items[0]);
    Advice *advice = message_new(mistakes->arena, &advice__descriptor);
    advice->subject = pair->items[0].string;
    advice->text = pair->items[1].string;
    return advice;
}

void *arguments_read(Mistakes *mistakes, const PolicyCall *call,
                     const ProtobufCMessageDescriptor *type)
{
    Arena *arena = mistakes->arena;
    ProtobufCMessage *message = message_new(arena, type);
    FOR_EACH (const Argument *argument, call->arguments) {
        const char *name = argument->name;
        Field *field =
            field_named(type, name) ?: field_named(type, arena_printf(arena, "%ss", name));
        if (!field)
            continue;
        const Value *given = &argument->value;
        bool several = field->label == PROTOBUF_C_LABEL_REPEATED && given->kind == VALUE_LIST;
        FOR_EACH_IN (const Value *value, several ? given->items : given,
                     several ? given->count : 1) {
            if (field->descriptor == &advice__descriptor) {
                *(Advice **)field_slot(arena, message, field) = read_advice(mistakes, value, name);
            } else if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
                value_expect_field(mistakes, value, field, name);
                check_string(mistakes, name, value);
                if (!mistakes->first)
                    message_store_word(arena, message, field, value->string);
            }
        }
    }
    return message;
}
