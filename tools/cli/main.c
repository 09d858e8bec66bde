/* Finds the command that was asked for, and runs it. */
#include <fcntl.h>
#include <signal.h>

#include "base/path.h"
#include "base/version.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"
#include "tools/cli/process.h"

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

static Commands listed_commands(Arena *arena)
{
    Commands listed = {0};
    FOR_EACH_IN (const Command *command, commands, COUNT_OF(commands))
        if (command->summary)
            LIST_ADD(arena, &listed, command);
    return listed;
}

static const Command *find_command(const char *name)
{
    FOR_EACH_IN (const Command *command, commands, COUNT_OF(commands))
        if (string_equal(command->name, name))
            return command;
    return NULL;
}

/* Undoes what a caller may have left in a state that would mislead us. */
static int prepare_process(Error *error)
{
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, children vanish without a status */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a write past the limit then fails, with a message */
    /* Otherwise the next file to be opened would be taken for a standard stream. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && errno == EBADF && open("/dev/null", O_RDWR) < 0)
            return error_errno(error, "open /dev/null");
    if (getuid() != geteuid() || getgid() != getegid())
        return error_set(error, EPERM, "Spinney must not be installed setuid or setgid");
    return 0;
}

static int answer_without_command(Arena *arena, Strings arguments, Error *error)
{
    Commands listed = listed_commands(arena);
    if (!arguments.count) {
        console_tell(help_overview(arena, listed));
        return STATUS_TROUBLE;
    }
    const char *word = arguments.items[0];
    if (strings_have(STRINGS("--version", "version"), word))
        return console_print("spinney " SPINNEY_VERSION "\n", error);
    if (strings_have(STRINGS("--help", "-h", "help"), word)) {
        const Command *topic = arguments.count > 1 ? find_command(arguments.items[1]) : NULL;
        return console_print(topic ? help_command(arena, topic) : help_overview(arena, listed),
                             error);
    }

    Strings names = strings_split(arena, "--help --version", ' ');
    FOR_EACH (const Command *command, listed)
        strings_add(arena, &names, command->name);
    const char *nearest = strings_nearest(names.items, names.count, word);
    if (nearest)
        return error_set(error, EINVAL, "unknown command %s; did you mean %s?", word, nearest);
    return error_set(error, EINVAL, "unknown command %s; see `spinney --help`", word);
}

static bool asks_for_help(const Command *command, Strings arguments)
{
    if (command->raw)
        return arguments.count && string_equal(arguments.items[0], "--help");
    for (size_t i = 0; i < arguments.count && !string_equal(arguments.items[i], "--"); i++)
        if (strings_have(STRINGS("--help", "-h"), arguments.items[i]))
            return true;
    return false;
}

static int invoke(Arena *arena, const Command *command, Strings arguments, Error *error)
{
    if (prepare_process(error) < 0)
        return -1;
    if (!command)
        return answer_without_command(arena, arguments, error);
    if (asks_for_help(command, arguments))
        return console_print(help_command(arena, command), error);
    Invocation invocation = {.arena = arena, .command = command, .listed = listed_commands(arena)};
    return command_parse(&invocation, arguments, error) < 0 ? -1
                                                            : command->main(&invocation, error);
}

int main(int argc, char **argv)
{
    int first = argc > 0;
    const Command *command = NULL;
    if (argc > 0 && string_equal(path_name(argv[0]), "linux-sandbox"))
        command = find_command("linux-sandbox");
    else if (argc > 1 && (command = find_command(argv[1])))
        first++;

    int failure_status = (command ? command->failure_status : 0) ?: STATUS_TROUBLE;
    out_of_memory_status = failure_status;
    Arena arena = {.exhausted = out_of_memory};
    caller_from_environment(&arena);
    Error error = {0};
    int status =
        invoke(&arena, command, (Strings){(const char **)argv + first, argc - first}, &error);
    if (status < 0)
        console_say(&arena, "%s", error.message);
    /* Nothing is buffered, and freeing the arena would only make the caller wait. */
    _exit(status < 0 ? failure_status : status);
}
