/* What --help prints. */
#include "base/text.h"
#include "tools/cli/command.h"

enum {
    HELP_COLUMN = 26
};

const char *help_overview(Arena *arena)
{
    Text out = text_new(arena);
    text_add(&out,
             "Spinney runs build actions in a sandbox, watches what they touch, and says what\n"
             "they needed but did not declare.\n\n"
             "usage: spinney COMMAND [ARGUMENTS...]\n\n");
    FOR_EACH (const Command *command, commands_listed(arena))
        text_printf(&out, "  %-14s %s\n", command->name, command->summary);
    text_add(&out,
             "\nStart with `spinney audit -- bazel build //...`. Each command has --help, and\n"
             "`spinney --version` prints the release.\n");
    return out.bytes;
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
                flag->list ? " (repeatable)" : "");
}

const char *help_command(Arena *arena, const Command *command)
{
    Text out = text_new(arena);
    Flags flags = command_flags(arena, command);
    text_printf(&out, "usage: spinney %s%s%s%s\n\n%s\n%s", command->name,
                flags.count ? " [FLAGS]" : "", *command->synopsis ? " " : "", command->synopsis,
                command->description, flags.count ? "\nflags:\n" : "");
    FOR_EACH (const Flag *flag, flags)
        add_flag(&out, flag);
    text_add(&out, "\nexample:\n");
    FOR_EACH (const char *line, strings_split(arena, command->example, '\n'))
        text_printf(&out, "  %s\n", line);
    return out.bytes;
}
