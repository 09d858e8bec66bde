/* Finds the command that was asked for, and runs it. */
#include <fcntl.h>
#include <signal.h>

#include "base/path.h"
#include "base/version.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"
#include "tools/cli/process.h"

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
    if (!arguments.count) {
        console_tell(help_overview(arena));
        return STATUS_TROUBLE;
    }
    const char *word = arguments.items[0];
    if (strings_contain(STRINGS("--version", "version"), word))
        return console_print("spinney " SPINNEY_VERSION "\n", error);
    if (strings_contain(STRINGS("--help", "-h", "help"), word)) {
        const Command *topic = arguments.count > 1 ? command_named(arguments.items[1]) : NULL;
        return console_print(topic ? help_command(arena, topic) : help_overview(arena), error);
    }

    Strings names = {0};
    strings_add_all(arena, &names, STRINGS("--help", "--version"));
    FOR_EACH (const Command *command, commands_listed(arena))
        strings_add(arena, &names, command->name);
    const char *nearest = strings_nearest(names, word);
    if (nearest)
        return error_set(error, EINVAL, "unknown command %s; did you mean %s?", word, nearest);
    return error_set(error, EINVAL, "unknown command %s; see `spinney --help`", word);
}

static bool asks_for_help(const Command *command, Strings arguments)
{
    if (command->raw)
        return arguments.count && string_equal(arguments.items[0], "--help");
    for (size_t i = 0; i < arguments.count && !string_equal(arguments.items[i], "--"); i++)
        if (strings_contain(STRINGS("--help", "-h"), arguments.items[i]))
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
    Words words = {0};
    if (command_parse(arena, command, arguments, &words, error) < 0)
        return -1;
    return command->main(arena, words.operands, words.trailing, error);
}

int main(int argc, char **argv)
{
    int first = argc > 0;
    const Command *command = NULL;
    if (argc > 0 && string_equal(path_name(argv[0]), "linux-sandbox"))
        command = command_named("linux-sandbox");
    else if (argc > 1 && (command = command_named(argv[1])))
        first++;

    int failure_status = (command ? command->failure_status : 0) ?: STATUS_TROUBLE;
    out_of_memory_status = failure_status;
    Arena arena = {.exhausted = out_of_memory};
    caller_from_environment(&arena);
    Error error = {0};
    int status =
        invoke(&arena, command, (Strings){(const char **)argv + first, argc - first}, &error);
    if (status < 0 && command && error.code == ERROR_MISUSED)
        console_say(&arena, "%s; see `spinney %s --help`", error.message, command->name);
    else if (status < 0)
        console_say(&arena, "%s", error.message);
    /* Nothing is buffered, and freeing the arena would only make the caller wait. */
    _exit(status < 0 ? failure_status : status);
}
