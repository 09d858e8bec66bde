/* What --help prints. */
#include "tools/cli/flags.h"

enum {
    HELP_COLUMN = 26
};

void help_overview(Text *out, const Command *const *listed)
{
    text_add(out,
             "Spinney runs build actions in a sandbox, watches what they touch, and says what\n"
             "they needed but did not declare.\n\n"
             "usage: spinney COMMAND [ARGUMENTS...]\n\n");
    for (size_t i = 0; listed[i]; i++)
        text_printf(out, "  %-14s %s\n", listed[i]->name, listed[i]->summary);
    text_add(out,
             "\nStart with `spinney audit -- bazel build //...`. Each command has --help, and\n"
             "`spinney --version` prints the release.\n");
}

static void add_flag(Text *out, const Flag *flag)
{
    size_t start = out->length;
    text_printf(out, "  %s%s%s", flag->name, flag->value ? " " : "", flag->value ?: "");
    int width = out->length - start;
    if (width > HELP_COLUMN - 2) {
        text_add_char(out, '\n');
        width = 0;
    }
    text_printf(out, "%*s%s%s\n", HELP_COLUMN - width, "", flag->help,
                flag->kind == FLAG_LIST ? " (repeatable)" : "");
}

void help_command(Text *out, const Command *command)
{
    bool has_flags = command->groups[0].flags;
    text_printf(out, "usage: spinney %s%s%s%s\n\n%s\n", command->name, has_flags ? " [FLAGS]" : "",
                *command->synopsis ? " " : "", command->synopsis, command->description);
    text_add(out, has_flags ? "\nflags:\n" : "");
    for (const Flag *flag = flags_of(out->arena, command); flag->name; flag++)
        add_flag(out, flag);

    text_add(out, "\nexample:\n");
    FOR_EACH (const char *line, strings_split(out->arena, command->example, '\n'))
        text_printf(out, "  %s\n", line);
}
