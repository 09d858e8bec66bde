#include "base/program.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "base/caller.h"
#include "base/file.h"

enum {
    LARGEST_OUTPUT = 1 << 30
};

static int plan_descriptors(posix_spawn_file_actions_t *actions, const Program *program, int output)
{
    int failure = posix_spawn_file_actions_adddup2(actions, output, STDOUT_FILENO);
    if (!failure && program->quiet)
        failure = posix_spawn_file_actions_addopen(actions, 2, "/dev/null", O_WRONLY, 0);
    if (!failure && program->one_stream)
        failure = posix_spawn_file_actions_adddup2(actions, output, STDERR_FILENO);
    if (!failure && program->directory)
        failure = posix_spawn_file_actions_addchdir_np(actions, program->directory);
    return failure;
}

/* A search gives EACCES also if it only passed a closed folder, as on root's PATH after `su`. */
static bool is_nowhere_on_path(const char *name)
{
    if (strchr(name, '/'))
        return false;
    for (const char *at = caller.search_path ?: "", *end; *at; at = *end ? end + 1 : end) {
        char path[PATH_MAX];
        end = strchrnul(at, ':');
        snprintf(path, sizeof(path), "%.*s/%s", (int)(end - at), at, name);
        if (access(path, F_OK) == 0)
            return false;
    }
    return true;
}

int program_start(const Program *program, int output, pid_t *out, Error *error)
{
    /* In glibc, only adding a file action can fail. */
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    int failure = plan_descriptors(&actions, program, output);
    if (!failure)
        failure = posix_spawnp(out, program->argv[0], &actions, &attributes,
                               (char *const *)program->argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = failure == EACCES && is_nowhere_on_path(program->argv[0]) ? ENOENT : failure;
    return failure ? error_errno(error, "run %s", program->argv[0]) : 0;
}

int program_exit_code(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int program_wait(pid_t pid, Error *error)
{
    int status;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return error_errno(error, "wait for process %d", pid);
    return program_exit_code(status);
}

int program_capture(Arena *arena, const Program *program, Text *output, Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "make a pipe for %s", program->argv[0]);
    SCOPED_FD int reader = ends[0], writer = ends[1];
    pid_t pid;
    if (program_start(program, writer, &pid, error) < 0)
        return -1;
    fd_close(&writer);

    int read_result = fd_read_all(arena, reader, program->argv[0], LARGEST_OUTPUT, output, error);
    fd_close(&reader);
    int status = program_wait(pid, error);
    return read_result < 0 ? -1 : status;
}
