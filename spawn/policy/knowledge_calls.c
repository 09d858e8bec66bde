/* tool() and rule_kind(). Their arguments are the fields of Tool and RuleKind. */
#include <regex.h>

#include "proto/codec/field.h"
#include "proto/codec/message.h"
#include "proto/experiment.pb-c.h"
#include "spawn/policy/calls.h"
#include "spawn/policy/syntax/arguments.h"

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
    Strings causes = enum_choices(arena, &condition__descriptor);
    return choice_check(arena, "cause", value->string, &causes, value->position, error);
}

/* Checks one string of an argument; of a pair, the first. */
static int check_string(Arena *arena, const char *argument, const Value *value, Error *error)
{
    static const struct {
        const char *argument;
        StringCheck *check;
    } checks[] = {
        {"own_libraries", check_name},
        {"searches_upwards", check_name},
        {"programs", check_name},
        {"name", check_name},
        {"package_folders", check_name},
        {"library_files", check_name},
        {"kinds", check_name},
        {"missing_modules", check_expression},
        {"missing_symbols", check_expression},
        {"recognised_by", calls_check_glob},
        {"by_products", calls_check_glob},
        {"harmless_probes", calls_check_glob},
        {"never_declared", calls_check_glob},
        {"home_files", calls_check_glob},
        {"implicit_inputs", calls_check_glob},
        {"library_folders", calls_check_glob},
        {"host_settings", calls_check_glob},
        {"failure_messages", calls_check_glob},
        {"logs", calls_check_glob},
        {"base_files", calls_check_glob},
        {"distribution_probes", calls_check_glob},
        {"system_sockets", calls_check_glob},
        {"missing_module_messages", check_template},
        {"module_paths", check_template},
        {"varies", check_cause},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (string_equal(checks[i].argument, argument))
            return checks[i].check(arena, value, error);
    return 0;
}

static int read_string(Arena *arena, const Value *value, ProtobufCMessage *message, Field *field,
                       Error *error)
{
    if (value_expect(value, VALUE_STRING, field->name, error) < 0 ||
        check_string(arena, field->name, value, error) < 0)
        return -1;
    *(const char **)field_slot(arena, message, field) = value->string;
    return 0;
}

static int read_advice(Arena *arena, const Value *pair, ProtobufCMessage *message, Field *field,
                       Error *error)
{
    if (pair->kind != VALUE_LIST || pair->count != 2)
        return syntax_fail(error, pair->position, "%s takes a list of pairs: [[\"...\", \"...\"]]",
                           field->name);
    if (value_expect_strings(pair, field->name, error) < 0 ||
        check_string(arena, field->name, &pair->items[0], error) < 0)
        return -1;
    Advice *advice = message_new(arena, &advice__descriptor);
    advice->subject = pair->items[0].string;
    advice->text = pair->items[1].string;
    *(Advice **)field_slot(arena, message, field) = advice;
    return 0;
}

static int read_field(Arena *arena, const Value *value, ProtobufCMessage *message, Field *field,
                      Error *error)
{
    if (field->type == PROTOBUF_C_TYPE_BOOL) {
        if (value_expect(value, VALUE_BOOLEAN, field->name, error) < 0)
            return -1;
        field_store_bits(field, field_slot(arena, message, field),
                         string_equal(value->string, "true"));
        return 0;
    }
    __auto_type read_one = field->type == PROTOBUF_C_TYPE_MESSAGE ? read_advice : read_string;
    /* One string stands for a list of it. */
    if (field->label != PROTOBUF_C_LABEL_REPEATED || value->kind != VALUE_LIST)
        return read_one(arena, value, message, field, error);
    for (size_t i = 0; i < value->count; i++)
        if (read_one(arena, &value->items[i], message, field, error) < 0)
            return -1;
    return 0;
}

static void *read_message(Arena *arena, const PolicyCall *call,
                          const ProtobufCMessageDescriptor *type, Error *error)
{
    ProtobufCMessage *message = message_new(arena, type);
    for (size_t i = 0; i < call->count; i++) {
        const Argument *argument = &call->arguments[i];
        const char *name = string_equal(argument->name, "kind") ? "kinds" : argument->name;
        Field *field = protobuf_c_message_descriptor_get_field_by_name(type, name);
        if (read_field(arena, &argument->value, message, field, error) < 0)
            return NULL;
    }
    return message;
}

int call_tool(Layers *layers, const PolicyCall *call, const char *layer, Error *error)
{
    (void)layer;
    Tool *tool = read_message(layers->arena, call, &tool__descriptor, error);
    if (!tool)
        return -1;
    ARENA_PUSH(layers->arena, layers->rules->tools, layers->rules->n_tools, tool);
    return 0;
}

int call_rule_kind(Layers *layers, const PolicyCall *call, const char *layer, Error *error)
{
    (void)layer;
    RuleKind *kind = read_message(layers->arena, call, &rule_kind__descriptor, error);
    if (!kind)
        return -1;
    ARENA_PUSH(layers->arena, layers->rules->rule_kinds, layers->rules->n_rule_kinds, kind);
    return 0;
}
