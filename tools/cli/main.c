/* Finds the command that was asked for, and runs it. */
#include <fcntl.h>
#include <signal.h>

#include "base/path.h"
#include "base/version.h"
#include "tools/cli/caller.h"
#include "tools/cli/console.h"
#include "tools/cli/flags.h"
#include "tools/cli/out_of_memory.h"

#ifdef ONLY_WRAP
extern const Command wrap_command;
static const Command *const commands[] = {&wrap_command, NULL};
#else
#define COMMAND(name) extern const Command name##_command;
#include "tools/cli/command_list.h"
#undef COMMAND

static const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "tools/cli/command_list.h"
    NULL,
};
#endif

/* Those that are not hidden; then NULL. */
static const Command *const *listed_commands(Arena *arena)
{
    const Command **listed = ARENA_ARRAY(arena, const Command *, COUNT_OF(commands));
    size_t count = 0;
    for (const Command *const *command = commands; *command; command++)
        if ((*command)->summary)
            listed[count++] = *command;
    return listed;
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

static const Command *find_command(const char *name)
{
    for (const Command *const *command = commands; *command; command++)
        if (string_equal((*command)->name, name))
            return *command;
    return NULL;
}

static int refuse_unknown(Arena *arena, const char *name, Error *error)
{
    Strings names = {0};
    strings_add(arena, &names, "--help");
    strings_add(arena, &names, "--version");
    for (const Command *const *command = listed_commands(arena); *command; command++)
        strings_add(arena, &names, (*command)->name);
    const char *nearest = strings_nearest(names.items, names.count, name);
    if (nearest)
        return error_set(error, EINVAL, "unknown command %s; did you mean %s?", name, nearest);
    return error_set(error, EINVAL, "unknown command %s; see `spinney --help`", name);
}

static int answer_without_command(Arena *arena, char **arguments, Error *error)
{
    Text text = text_new(arena);
    const char *word = arguments[0];
    if (!word) {
        help_overview(&text, listed_commands(arena));
        console_tell(&text);
        return STATUS_TROUBLE;
    }
    if (string_equal(word, "--version") || string_equal(word, "version")) {
        text_add(&text, "spinney " SPINNEY_VERSION "\n");
    } else if (strings_contain((const char *[]){"--help", "-h", "help"}, 3, word)) {
        const Command *topic = arguments[1] ? find_command(arguments[1]) : NULL;
        if (topic)
            help_command(&text, topic);
        else
            help_overview(&text, listed_commands(arena));
    } else {
        return refuse_unknown(arena, word, error);
    }
    return console_print(&text, error);
}

static int invoke(Arena *arena, const Command *command, char **arguments, Error *error)
{
    if (command->raw ? arguments[0] && string_equal(arguments[0], "--help")
                     : flags_ask_for_help(arguments)) {
        Text text = text_new(arena);
        help_command(&text, command);
        return console_print(&text, error);
    }
    Invocation invocation = {.arena = arena, .command = command, .listed = listed_commands(arena)};
    if (flags_parse(&invocation, arguments, error) < 0)
        return -1;
    return command->main(&invocation, error);
}

int main(int argc, char **argv)
{
    char **arguments = argv + (argc > 0);
    const Command *command = NULL;
    if (argc > 0 && string_equal(path_name(argv[0]), "linux-sandbox"))
        command = find_command("linux-sandbox");
    else if (*arguments && (command = find_command(*arguments)))
        arguments++;

    int failure_status = (command ? command->failure_status : 0) ?: STATUS_TROUBLE;
    out_of_memory_set_status(failure_status);
    Arena arena = {.exhausted = out_of_memory};
    caller_from_environment(&arena);
    Error error = {0};
    int status = prepare_process(&error);
    if (status == 0)
        status = command ? invoke(&arena, command, arguments, &error)
                         : answer_without_command(&arena, arguments, &error);
    if (status < 0)
        console_say(&arena, "%s", error.message);
    /* Nothing is buffered, and freeing the arena would only make the caller wait. */
    _exit(status < 0 ? failure_status : status);
}
