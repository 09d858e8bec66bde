#include "audit/job/drop_in.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

enum {
    STATUS_SET_UP_FAILED = 1
};

static int linux_sandbox(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    SandboxCall call;
    (void)trailing;
    if (sandbox_call_parse(arena, &operands, &call, error) == 0)
        return drop_in_run(arena, &console_frontend, &call, error);
    error->code = ERROR_MISUSED;
    return -1;
}

const Command linux_sandbox_command = {
    .name = "linux-sandbox",
    .synopsis = "[FLAG|@FILE]... -- COMMAND...",
    .summary = "Stand in for Bazel's linux-sandbox program",
    .description =
        "Takes the command line of Bazel's program, also when started under its name.\n"
        "`spinney bazelrc --route drop-in` makes Bazel use it. Each action's Record goes\n"
        "to spinney/records in the output base. Paths are absolute.\n\n"
        "  -W DIR         Working directory, which is writable\n"
        "  -T N, -t N     Seconds until SIGTERM, and from then until SIGKILL\n"
        "  -i             Treat SIGINT as SIGTERM\n"
        "  -l F, -L F     Write standard output, standard error to this file\n"
        "  -w PATH        Make this writable\n"
        "  -e DIR         Mount an empty tmpfs here\n"
        "  -M S [-m T]    Show S, at T if given; read-only unless also under -w\n"
        "  -S F, -D F     Write resource usage, a debug log to this file\n"
        "  -n, -N         A network of its own, with loopback down, or up\n"
        "  -R, -U         Be root, be nobody\n"
        "  -P             Be in the group tty, with /dev/pts writable\n"
        "  -H             Make the host name \"localhost\"\n"
        "  -C DIR         Join this control group\n"
        "  -h DIR         Make this the root, with only the -M mounts in it\n"
        "  -p             Outlive the thread that started it\n"
        "  @FILE          Read arguments from this file, one a line\n\n"
        "The exit status is the command's own or 128 + signal, also after a timeout; or\n"
        "1 for bad usage and when the command could not be started.",
    .example = "spinney linux-sandbox -N -w /tmp -T 60 -- make check",
    .raw = true,
    .failure_status = STATUS_SET_UP_FAILED,
    .main = linux_sandbox,
};
