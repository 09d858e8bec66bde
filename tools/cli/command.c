#include "tools/cli/command.h"

#include <ctype.h>

Flags command_flags(Arena *arena, const Command *command)
{
    Flags all = {0};
    FOR_EACH_IN (const Flag *table, command->flags, COUNT_OF(command->flags))
        for (const Flag *flag = table; flag && flag->name; flag++)
            LIST_ADD(arena, &all, flag);
    return all;
}

Strings flag_choices(Arena *arena, const Flag *flag)
{
    return strchr(flag->value ?: "", '|') ? strings_split(arena, flag->value, '|') : (Strings){0};
}

static const Flag *find_flag(Arena *arena, const Command *command, const char *name, Error *error)
{
    Strings names = {0};
    FOR_EACH (const Flag *flag, command_flags(arena, command)) {
        if (string_equal(flag->name, name))
            return flag;
        strings_add(arena, &names, flag->name);
    }
    const char *nearest = strings_nearest(names, name);
    if (nearest)
        return error_set_null(error, EINVAL, "unknown flag %s; did you mean %s?", name, nearest);
    return error_set_null(error, ERROR_MISUSED, "unknown flag %s", name);
}

static int store(Arena *arena, const Flag *flag, const char *value, Error *error)
{
    if (!*value)
        return error_set(error, EINVAL, "%s needs a value: %s", flag->name, flag->value);
    Strings choices = flag_choices(arena, flag);
    if (choices.count && !strings_contain(choices, value))
        return error_set(error, EINVAL, "%s takes %s, not \"%s\"", flag->name, flag->value, value);
    if (flag->number) {
        char *end;
        errno = 0;
        *flag->number = strtol(value, &end, 10);
        if (!isdigit((unsigned char)*value) || *end || errno)
            return error_set(error, EINVAL, "%s takes a whole number, not \"%s\"", flag->name,
                             value);
    } else if (flag->list) {
        strings_add(arena, flag->list, value);
    } else {
        *flag->string = value;
    }
    return 0;
}

/* Returns 1 if the next word was the flag's value, or else 0 or -1. */
static int parse_flag(Arena *arena, const Command *command, const char *word, const char *next,
                      Error *error)
{
    const char *equals = strchrnul(word, '=');
    const Flag *flag = find_flag(arena, command, arena_bytes(arena, word, equals - word), error);
    if (!flag)
        return -1;
    if (flag->on) {
        *flag->on = true;
        return *equals ? error_set(error, EINVAL, "%s takes no value", flag->name) : 0;
    }
    if (*equals)
        return store(arena, flag, equals + 1, error);
    return store(arena, flag, string_equal(next, "--") ? "" : next, error) < 0 ? -1 : 1;
}

int command_parse(Arena *arena, const Command *command, Strings arguments, Words *out, Error *error)
{
    Strings *words = &out->operands;
    bool takes_flags = !command->raw;
    for (size_t i = 0; i < arguments.count; i++) {
        const char *word = arguments.items[i];
        if (!takes_flags || word[0] != '-' || !word[1]) {
            strings_add(arena, words, word);
        } else if (string_equal(word, "--")) {
            words = &out->trailing;
            takes_flags = false;
        } else {
            const char *next = i + 1 < arguments.count ? arguments.items[i + 1] : "";
            int taken = parse_flag(arena, command, word, next, error);
            if (taken < 0)
                return -1;
            i += taken;
        }
    }
    return 0;
}
