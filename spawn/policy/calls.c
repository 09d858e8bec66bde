#include "spawn/policy/calls.h"

#include <pwd.h>

/* Makes a path of a policy file absolute. There may be no `home`. */
static const char *expand_path(Layers *layers, const Value *value, const char *home)
{
    Arena *arena = layers->arena;
    const char *path = value->string, *start = path_parent(arena, value->position.file), *rest;
    const char *mistake = NULL;
    if ((rest = path_beneath(path, "~"))) {
        start = home ?: "";
        mistake = home ? NULL : "starts at the home folder, but HOME is not set";
    } else if ((rest = path_beneath(path, "%workspace%"))) {
        start = layers->workspace;
    } else if (!*path) {
        mistake = "is empty; write \".\" for this file's folder";
    } else if (strchr("~$%", *path)) {
        mistake = "is not expanded; a path may start with ~/ or %workspace%/";
    } else if (strchr(path, '*')) {
        mistake = "has a wildcard; name a file or a folder";
    }
    if (mistake)
        mistake_at(&layers->mistakes, value->position, "the path \"%.200s\" %s", path, mistake);
    return path_normalize(arena, path_join(arena, start, rest ? rest + strspn(rest, "/") : path));
}

/* Adds Settings of an argument's name, if it was given. It is written as the setting `like` is. */
static void read_setting(Layers *layers, const PolicyCall *call, const char *name, const char *like,
                         const char *home, SettingList *list)
{
    Arena *arena = layers->arena;
    const Value *given = argument_find(call, name);
    if (!given)
        return;
    bool of_paths = setting_is_list(like);
    if (of_paths)
        value_strings(&layers->mistakes, given, name);
    else
        value_expect_field(&layers->mistakes, given, setting_field(like), name);
    FOR_EACH_IN (const Value *value, of_paths ? given->items : given, of_paths ? given->count : 1) {
        const char *word = of_paths ? expand_path(layers, value, home) : value->string;
        LIST_ADD(
            arena, list,
            setting_new(arena, name, word, layers->layer, position_source(arena, value->position)));
    }
}

static void call_profile(Layers *layers, const PolicyCall *call)
{
    Mistakes *mistakes = &layers->mistakes;
    Position at = argument_find(call, "name")->position;
    Profile profile = {.name = argument_string(mistakes, call, "name"), .name_position = at};
    profile.extends = argument_string(mistakes, call, "extends");
    if (profile.extends)
        profile.extends_position = argument_find(call, "extends")->position;
    if (!*profile.name)
        mistake_at(mistakes, at, "a profile's name cannot be empty");
    if (layers->profiles.count >= PROFILES_MOST)
        mistake_at(mistakes, at, "there are more than %d profiles", PROFILES_MOST);
    FOR_EACH (const Profile *other, layers->profiles)
        if (string_equal(other->name, profile.name) &&
            string_equal(other->name_position.file, at.file))
            mistake_at(mistakes, at, "profile \"%s\" is already defined, on line %u", profile.name,
                       other->name_position.line);

    /* In the table's order, since buildifier sorts arguments and must not change the meaning. */
    for (const SettingType *type = setting_types; type->name; type++)
        if (type->in_files)
            read_setting(layers, call, type->name, type->name, layers->home, &profile.settings);
    LIST_ADD(layers->arena, &layers->profiles, profile);
}

static void call_require(Layers *layers, const PolicyCall *call)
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
        mistake_at(&layers->mistakes, call->position,
                   "require() is only for the system's file, " POLICY_SYSTEM_FILE);
    Requirement requirement = {
        .limits_writable = argument_find(call, "writable_within") != NULL,
        .source = position_source(layers->arena, call->position),
        .justification = argument_string(&layers->mistakes, call, "justification"),
    };
    /* No variable can move the account's own home folder. */
    const struct passwd *account = getpwuid(getuid());
    bool has_home = account && *account->pw_dir == '/' && account->pw_dir[1];
    const char *home = has_home ? arena_string(layers->arena, account->pw_dir) : layers->home;
    for (size_t i = 0; i < COUNT_OF(arguments); i++) {
        const char *name = arguments[i].name, *like = arguments[i].written_like;
        read_setting(layers, call, name, like, home, &requirement.terms);
        if (arguments[i].also_in_home && layers->home)
            read_setting(layers, call, name, like, layers->home, &requirement.terms);
    }
    LIST_ADD(layers->arena, &layers->requirements, requirement);
}

static void call_tool(Layers *layers, const PolicyCall *call)
{
    Tool *tool = arguments_read(&layers->mistakes, call, &tool__descriptor);
    FIELD_ADD(layers->arena, layers->rules, tools, tool);
}

static void call_rule_kind(Layers *layers, const PolicyCall *call)
{
    RuleKind *kind = arguments_read(&layers->mistakes, call, &rule_kind__descriptor);
    FIELD_ADD(layers->arena, layers->rules, rule_kinds, kind);
}

typedef struct {
    const char *name;
    CallLoader *load; /* may be NULL */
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
    Strings names = type->optional ? strings_split(arena, type->optional, ' ') : (Strings){0};
    if (type->required)
        strings_add(arena, &names, type->required);
    /* The first field is the required argument, whatever the schema calls it. */
    for (size_t i = 1; type->fields && i < type->fields->n_fields; i++)
        strings_add(arena, &names, type->fields->fields[i].name);
    for (const SettingType *setting = setting_types; setting->name; setting++)
        if (type->takes_settings && setting->in_files)
            strings_add(arena, &names, setting->name);
    return names;
}

static void load_call(Layers *layers, const PolicyCall *call, const CallType *type, Strings names)
{
    Mistakes *mistakes = &layers->mistakes;
    for (size_t i = 0; i < call->arguments.count && !mistakes->first; i++) {
        const Argument *argument = &call->arguments.items[i];
        choice_check(mistakes, "argument", argument->name, names, argument->position);
        if (argument_find(call, argument->name) != &argument->value)
            mistake_at(mistakes, argument->position, "%s is given twice", argument->name);
    }
    if (type->required && !argument_find(call, type->required))
        mistake_at(mistakes, call->position, "%s() needs the argument `%s`", type->name,
                   type->required);

    /* A profile may be defined in a later file, so its name is only checked once all are loaded. */
    FOR_EACH (const Argument *argument, call->arguments) {
        if (!strings_contain(STRINGS("profile", "action_profile", "exec_profile"), argument->name))
            continue;
        value_expect(mistakes, &argument->value, VALUE_STRING, argument->name);
        LIST_ADD(layers->arena, &layers->uses, (ProfileUse){argument, layers->layer});
    }
    if (type->load && !mistakes->first)
        type->load(layers, call);
}

int calls_load(Layers *layers, const char *file, const char *layer, const char *bytes,
               size_t length, Error *error)
{
    Strings names = {0}, arguments[COUNT_OF(call_types)] = {0}; /* each made when it is needed */
    FOR_EACH_IN (const CallType *type, call_types, COUNT_OF(call_types))
        strings_add(layers->arena, &names, type->name);
    layers->layer = layer;
    FOR_EACH (const PolicyCall *call, syntax_parse(&layers->mistakes, file, bytes, length)) {
        choice_check(&layers->mistakes, "call", call->name, names, call->position);
        if (layers->mistakes.first)
            break;
        size_t i = 0;
        while (!string_equal(names.items[i], call->name))
            i++;
        if (!arguments[i].count)
            arguments[i] = argument_names(layers->arena, &call_types[i]);
        load_call(layers, call, &call_types[i], arguments[i]);
    }
    return layers_fail_if_mistaken(layers, error);
}
