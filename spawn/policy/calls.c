#include "spawn/policy/calls.h"

#include <pwd.h>

#include "base/path.h"
#include "spawn/policy/arguments.h"

/* Makes a path of a policy file absolute. NULL on failure. */
static const char *expand_path(const Layers *layers, const Value *value, Error *error)
{
    Arena *arena = layers->arena;
    const char *path = value->string, *start = path_parent(arena, value->position.file), *rest;
    const char *mistake = NULL;
    if ((rest = path_beneath(path, "~"))) {
        start = layers->home;
        mistake = start ? NULL : "starts at the home folder, but HOME is not set";
    } else if ((rest = path_beneath(path, "%workspace%"))) {
        start = layers->workspace;
    } else if (!*path) {
        mistake = "is empty; write \".\" for this file's folder";
    } else if (strchr("~$%", *path)) {
        mistake = "is not expanded; a path may start with ~/ or %workspace%/";
    } else if (strchr(path, '*')) {
        mistake = "has a wildcard; name a file or a folder";
    }
    if (mistake) {
        syntax_fail(error, value->position, "the path \"%.200s\" %s", path, mistake);
        return NULL;
    }
    return path_normalize(arena, path_join(arena, start, rest ? rest + strspn(rest, "/") : path));
}

static void add_setting(const Layers *layers, SettingList *list, const char *name, const char *word,
                        Position position)
{
    Arena *arena = layers->arena;
    LIST_ADD(arena, list,
             setting_new(arena, name, word, layers->layer, position_source(arena, position)));
}

/* Adds Settings of an argument's name, if it was given. It is written as the setting `like` is. */
static int read_setting(const Layers *layers, const PolicyCall *call, const char *name,
                        const char *like, SettingList *list, Error *error)
{
    const Value *value = argument_find(call, name);
    if (!value)
        return 0;
    if (!setting_is_list(like)) {
        if (value_expect_field(layers->arena, value, setting_field(like), name, error) < 0)
            return -1;
        add_setting(layers, list, name, value->string, value->position);
        return 0;
    }

    if (value_strings(layers->arena, value, name, &(Strings){0}, error) < 0)
        return -1;
    for (size_t i = 0; i < value->count; i++) {
        const char *path = expand_path(layers, &value->items[i], error);
        if (!path)
            return -1;
        add_setting(layers, list, name, path, value->items[i].position);
    }
    return 0;
}

static int check_new_name(const Layers *layers, const Profile *profile, Error *error)
{
    if (!*profile->name)
        return syntax_fail(error, profile->name_position, "a profile's name cannot be empty");
    if (layers->profiles.count >= PROFILES_MOST)
        return syntax_fail(error, profile->name_position, "there are more than %d profiles",
                           PROFILES_MOST);
    FOR_EACH_IN (const Profile *other, layers->profiles.defined, layers->profiles.count)
        if (string_equal(other->name, profile->name) &&
            string_equal(other->name_position.file, profile->name_position.file))
            return syntax_fail(error, profile->name_position,
                               "profile \"%s\" is already defined, on line %u", profile->name,
                               other->name_position.line);
    return 0;
}

static int call_profile(Layers *layers, const PolicyCall *call, Error *error)
{
    Profile *profile = ARENA_NEW(layers->arena, Profile);
    profile->name_position = argument_find(call, "name")->position;
    if (argument_string(call, "name", &profile->name, error) < 0 ||
        argument_string(call, "extends", &profile->extends, error) < 0 ||
        check_new_name(layers, profile, error) < 0)
        return -1;
    if (profile->extends)
        profile->extends_position = argument_find(call, "extends")->position;

    /* In the table's order, since buildifier sorts arguments and must not change the meaning. */
    for (const SettingType *type = setting_types; type->name; type++)
        if (type->in_files &&
            read_setting(layers, call, type->name, type->name, &profile->settings, error) < 0)
            return -1;
    ARENA_PUSH(layers->arena, layers->profiles.defined, layers->profiles.count, profile);
    return 0;
}

/* A copy of the layers with the account's home folder, which no variable can move. */
static Layers with_accounts_home(const Layers *layers)
{
    Layers copy = *layers;
    const struct passwd *account = getpwuid(getuid());
    if (account && *account->pw_dir == '/' && account->pw_dir[1])
        copy.home = arena_string(layers->arena, account->pw_dir);
    return copy;
}

static int call_require(Layers *layers, const PolicyCall *call, Error *error)
{
    static const struct {
        const char *name, *written_like;
        bool also_in_home; /* "~" means $HOME too, where that only tightens */
    } arguments[] = {
        {"network", "network", false},
        {"confined", "private_tmp", false},
        {"hidden", "hidden", true},
        {"read_only", "readable", true},
        {"writable_within", "writable", false},
    };
    if (!string_equal(layers->layer, LAYER_SYSTEM))
        return syntax_fail(error, call->position,
                           "require() is only for the system's file, " POLICY_SYSTEM_FILE);

    Requirement requirement = {.source = position_source(layers->arena, call->position)};
    requirement.limits_writable = argument_find(call, "writable_within") != NULL;
    if (argument_string(call, "justification", &requirement.justification, error) < 0)
        return -1;
    Layers account = with_accounts_home(layers);
    for (size_t i = 0; i < COUNT_OF(arguments); i++) {
        const char *name = arguments[i].name, *like = arguments[i].written_like;
        if (read_setting(&account, call, name, like, &requirement.terms, error) < 0 ||
            (arguments[i].also_in_home && layers->home &&
             read_setting(layers, call, name, like, &requirement.terms, error) < 0))
            return -1;
    }
    LIST_ADD(layers->arena, &layers->requirements, requirement);
    return 0;
}

static int call_tool(Layers *layers, const PolicyCall *call, Error *error)
{
    Tool *tool = arguments_read(layers->arena, call, &tool__descriptor, error);
    if (tool)
        FIELD_ADD(layers->arena, layers->rules, tools, tool);
    return tool ? 0 : -1;
}

static int call_rule_kind(Layers *layers, const PolicyCall *call, Error *error)
{
    RuleKind *kind = arguments_read(layers->arena, call, &rule_kind__descriptor, error);
    if (kind)
        FIELD_ADD(layers->arena, layers->rules, rule_kinds, kind);
    return kind ? 0 : -1;
}

typedef struct {
    const char *name;
    int (*load)(Layers *layers, const PolicyCall *call, Error *error); /* may be NULL */
    const char *required;
    const char *optional;
    bool takes_settings;
    const ProtobufCMessageDescriptor *fields; /* each is an argument too; may be NULL */
} CallType;

static const CallType call_types[] = {
    {"profile", call_profile, "name", "extends", true, NULL},
    {"defaults", NULL, NULL, "action_profile exec_profile", false, NULL},
    {"require", call_require, NULL,
     "confined network hidden read_only writable_within justification", false, NULL},
    {"prefix_rule", call_prefix_rule, "pattern", "decision profile justification match not_match",
     false, NULL},
    {"path_rule", call_path_rule, "glob",
     "exclude decision label mnemonic program rule justification match not_match", false, NULL},
    {"untraced_rule", call_untraced_rule, "justification", "label mnemonic", false, NULL},
    {"tool", call_tool, "name", NULL, false, &tool__descriptor},
    {"rule_kind", call_rule_kind, "kind", NULL, false, &rule_kind__descriptor},
};

static Strings argument_names(Arena *arena, const CallType *type)
{
    Strings names = {0};
    if (type->fields) {
        /* The first field is the required argument, whatever the schema calls it. */
        strings_add(arena, &names, type->required);
        for (size_t i = 1; i < type->fields->n_fields; i++)
            strings_add(arena, &names, type->fields->fields[i].name);
        return names;
    }
    names = strings_split(arena, type->optional, ' ');
    if (type->required)
        strings_add(arena, &names, type->required);
    for (const SettingType *setting = setting_types; setting->name; setting++)
        if (type->takes_settings && setting->in_files)
            strings_add(arena, &names, setting->name);
    return names;
}

static int check_arguments(Arena *arena, const CallType *type, const Strings *names,
                           const PolicyCall *call, Error *error)
{
    FOR_EACH_IN (const Argument *argument, call->arguments, call->count) {
        if (choice_check(arena, "argument", argument->name, names, argument->position, error) < 0)
            return -1;
        if (argument_find(call, argument->name) != &argument->value)
            return syntax_fail(error, argument->position, "%s is given twice", argument->name);
    }
    if (type->required && !argument_find(call, type->required))
        return syntax_fail(error, call->position, "%s() needs the argument `%s`", type->name,
                           type->required);
    return 0;
}

/* A profile may be defined in a later file, so its name is only checked once all are loaded. */
static int note_profile_uses(Layers *layers, const PolicyCall *call, Error *error)
{
    static const char *const naming[] = {"profile", "action_profile", "exec_profile"};
    for (const Argument *each = call->arguments; each < call->arguments + call->count; each++) {
        if (!STRING_AMONG(each->name, naming))
            continue;
        if (value_expect(&each->value, VALUE_STRING, each->name, error) < 0)
            return -1;
        ARENA_PUSH(layers->arena, layers->uses, layers->use_count,
                   (ProfileUse){each, layers->layer});
    }
    return 0;
}

/* `arguments` remembers the names that each type of call takes. */
static int load_call(Layers *layers, const PolicyCall *call, Strings *arguments, Error *error)
{
    const char *names[COUNT_OF(call_types)];
    for (size_t i = 0; i < COUNT_OF(call_types); i++) {
        const CallType *type = &call_types[i];
        names[i] = type->name;
        if (!string_equal(type->name, call->name))
            continue;
        if (!arguments[i].count)
            arguments[i] = argument_names(layers->arena, type);
        if (check_arguments(layers->arena, type, &arguments[i], call, error) < 0 ||
            note_profile_uses(layers, call, error) < 0)
            return -1;
        return type->load ? type->load(layers, call, error) : 0;
    }
    return choice_check(layers->arena, "call", call->name, &(Strings){names, COUNT_OF(names)},
                        call->position, error);
}

int calls_load(Layers *layers, const char *file, const char *layer, const char *bytes,
               size_t length, Error *error)
{
    PolicyCalls calls;
    Strings arguments[COUNT_OF(call_types)] = {0};
    if (syntax_parse(layers->arena, file, bytes, length, &calls, error) < 0)
        return -1;
    layers->layer = layer;
    FOR_EACH_IN (const PolicyCall *call, calls.calls, calls.count)
        if (load_call(layers, call, arguments, error) < 0)
            return -1;
    return 0;
}
