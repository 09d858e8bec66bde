/* Every command of this program. */
#include "tools/cli/command.h"

#ifdef ONLY_WRAP
extern const Command wrap_command;
static const Command *const commands[] = {&wrap_command};
#else
#define COMMAND(name) extern const Command name##_command;
#include "tools/cli/command_list.h"
#undef COMMAND

static const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "tools/cli/command_list.h"
};
#endif

Commands commands_listed(Arena *arena)
{
    Commands listed = {0};
    FOR_EACH_IN (const Command *command, commands, COUNT_OF(commands))
        if (command->summary)
            LIST_ADD(arena, &listed, command);
    return listed;
}

const Command *command_named(const char *name)
{
    FOR_EACH_IN (const Command *command, commands, COUNT_OF(commands))
        if (string_equal(command->name, name))
            return command;
    return NULL;
}
