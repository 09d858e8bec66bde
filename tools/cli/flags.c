#include "tools/cli/flags.h"

#include <ctype.h>
#include <stdlib.h>

const Flag *flags_of(Arena *arena, const Command *command)
{
    Flag *all = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(command->groups); i++) {
        for (const Flag *flag = command->groups[i].flags; flag && flag->name; flag++) {
            ARENA_PUSH(arena, all, count, *flag);
            all[count - 1].offset += command->groups[i].offset;
        }
    }
    ARENA_PUSH(arena, all, count, (Flag){0});
    return all;
}

bool flags_ask_for_help(char *const *arguments)
{
    for (; *arguments && !string_equal(*arguments, "--"); arguments++)
        if (string_equal(*arguments, "--help") || string_equal(*arguments, "-h"))
            return true;
    return false;
}

int command_misused(const Invocation *invocation, Error *error, const char *complaint)
{
    return error_set(error, EINVAL, "%s; see `spinney %s --help`", complaint,
                     invocation->command->name);
}

static int refuse_unknown(const Invocation *invocation, const Flag *flags, const char *name,
                          Error *error)
{
    Strings names = {0};
    for (const Flag *flag = flags; flag->name; flag++)
        strings_add(invocation->arena, &names, flag->name);
    const char *nearest = strings_nearest(names.items, names.count, name);
    if (nearest)
        return error_set(error, EINVAL, "unknown flag %s; did you mean %s?", name, nearest);
    return command_misused(invocation, error,
                           arena_printf(invocation->arena, "unknown flag %s", name));
}

static int store_number(const Flag *flag, long *variable, const char *value, Error *error)
{
    char *end;
    errno = 0;
    long number = strtol(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end || errno)
        return error_set(error, EINVAL, "%s takes a whole number, not \"%s\"", flag->name, value);
    *variable = number;
    return 0;
}

static int store(Arena *arena, const Flag *flag, void *variable, const char *value, Error *error)
{
    if (!value || !*value)
        return error_set(error, EINVAL, "%s needs a value: %s", flag->name, flag->value);
    if (flag->kind == FLAG_NUMBER)
        return store_number(flag, variable, value, error);
    if (flag->kind == FLAG_CHOICE) {
        Strings choices = strings_split(arena, flag->value, '|');
        if (!strings_contain(choices.items, choices.count, value))
            return error_set(error, EINVAL, "%s takes %s, not \"%s\"", flag->name, flag->value,
                             value);
    }
    if (flag->kind == FLAG_LIST)
        strings_add(arena, variable, value);
    else
        *(const char **)variable = value;
    return 0;
}

/* Returns how many arguments the flag took up. */
static int parse_flag(Invocation *invocation, const Flag *flags, char *const *arguments,
                      Error *error)
{
    const char *equals = strchrnul(arguments[0], '=');
    const char *name = arena_bytes(invocation->arena, arguments[0], equals - arguments[0]);
    const Flag *flag = flags;
    while (flag->name && !string_equal(flag->name, name))
        flag++;
    if (!flag->name)
        return refuse_unknown(invocation, flags, name, error);

    void *variable = (char *)invocation->options + flag->offset;
    if (flag->kind == FLAG_SWITCH) {
        *(bool *)variable = true;
        return *equals ? error_set(error, EINVAL, "%s takes no value", name) : 1;
    }
    const char *value = *equals ? equals + 1 : arguments[1];
    if (!*equals && value && string_equal(value, "--"))
        value = NULL;
    if (store(invocation->arena, flag, variable, value, error) < 0)
        return -1;
    return *equals ? 1 : 2;
}

int flags_parse(Invocation *invocation, char *const *arguments, Error *error)
{
    Arena *arena = invocation->arena;
    const Flag *flags = flags_of(arena, invocation->command);
    bool raw = invocation->command->raw;
    invocation->options = arena_allocate(arena, 1, invocation->command->options_size);
    while (*arguments && (raw || !string_equal(*arguments, "--"))) {
        int taken = 1;
        if (raw || (*arguments)[0] != '-' || !(*arguments)[1])
            strings_add(arena, &invocation->operands, *arguments);
        else if ((taken = parse_flag(invocation, flags, arguments, error)) < 0)
            return -1;
        arguments += taken;
    }
    if (*arguments) /* the "--" */
        arguments++;
    for (; *arguments; arguments++)
        strings_add(arena, &invocation->trailing, *arguments);
    return 0;
}
