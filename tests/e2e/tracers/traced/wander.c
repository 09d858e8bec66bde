/*
 * wander SEED STEPS: a random tree of processes and threads that make, rename, remove and look up
 * a few names, over and over. Before each step it asks the kernel where the name leads, and prints
 * "CALL PID ERRNO REQUESTED RESOLVED" with "?" for what it cannot know; or "fork PID PARENT".
 *
 * Steps use other system calls than the asking does, so that the two can be told apart.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATH_BYTES = 4096
};

static char top[PATH_BYTES];

/* Up to three components, starting at the working directory or at the top. */
static void invent(char *path)
{
    static const char *const names[] = {"a", "b", "c", "a", "b", "c", "input", ".."};
    const char *start = "";
    if (rand() % 3 == 0)
        start = rand() % 2 ? top : "/proc/self/cwd";
    int length = sprintf(path, "%s", start);
    for (int i = rand() % 6 / 4 + rand() % 2; i >= 0; i--)
        length += sprintf(path + length, "%s%s", length ? "/" : "", names[rand() % (i ? 8 : 7)]);
}

static void ask(const char *path, int flags, char *out)
{
    char link[64];
    int fd = openat(AT_FDCWD, path, O_PATH | flags);
    sprintf(link, "/proc/self/fd/%d", fd);
    ssize_t length = fd < 0 ? -1 : readlinkat(AT_FDCWD, link, out, PATH_BYTES - 1);
    snprintf(out + (length < 0 ? 0 : length), 2, "%s", length < 0 ? "?" : "");
    if (fd >= 0)
        close(fd);
}

static int is_inside(const char *path)
{
    return strncmp(path, top, strlen(top)) == 0;
}

static void *step(void *unused)
{
    static const char *const calls[] = {"statx",   "statx",     "statx",     "openat2",  "mkdirat",
                                        "mkdirat", "symlinkat", "renameat2", "unlinkat", "chdir"};
    char path[PATH_BYTES + 64], other[PATH_BYTES + 64], resolved[PATH_BYTES], cwd[PATH_BYTES];
    int choice = rand() % 10, follow = choice < 2 || choice == 3 || choice == 9;
    struct open_how how = {.flags = O_RDONLY};
    struct statx status;
    invent(path);
    invent(other);
    ask(path, follow ? 0 : O_NOFOLLOW, resolved);
    ask(".", 0, cwd);
    /* Keep the working directory in place, and inside. */
    if (strstr(cwd, " (deleted)"))
        return unused;
    if ((choice == 7 || choice == 8) && (strcmp(cwd, top) != 0 || strstr(other, "..")))
        return unused;
    if (choice > 3 &&
        (strstr(path, "..") || strstr(other, "..") || (*resolved == '/' && !is_inside(resolved))))
        return unused;

    long result = choice < 3 ? statx(AT_FDCWD, path, follow ? 0 : AT_SYMLINK_NOFOLLOW, 0, &status)
                  : choice == 3 ? syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how))
                  : choice < 6  ? mkdirat(AT_FDCWD, path, 0755)
                  : choice == 6 ? symlinkat(other, AT_FDCWD, path)
                  : choice == 7 ? syscall(SYS_renameat2, AT_FDCWD, path, AT_FDCWD, other,
                                          RENAME_EXCHANGE * (rand() % 2))
                  : choice == 8 ? unlinkat(AT_FDCWD, path, rand() % 2 ? AT_REMOVEDIR : 0)
                                : chdir(path);
    int error = result < 0 ? errno : 0;
    if (choice == 3 && !error)
        close(result);
    if (choice > 3 && choice < 7 && !error)
        ask(path, O_NOFOLLOW, resolved);
    dprintf(STDOUT_FILENO, "%s %d %d %s%s%s %s\n", calls[choice], getpid(), error,
            *path == '/' ? "" : cwd, *path == '/' ? "" : "/", path, resolved);
    return unused;
}

static void wander(int steps)
{
    pthread_t thread;
    for (; steps > 0; steps--) {
        int choice = rand() % 40, seed = rand();
        if (choice == 0 && steps > 20) {
            if (fork() == 0) {
                dprintf(STDOUT_FILENO, "fork %d %d\n", getpid(), getppid());
                srand(seed);
                wander(steps / 8);
                _exit(0);
            }
            wait(NULL);
        } else if (choice < 4 && pthread_create(&thread, NULL, step, NULL) == 0) {
            pthread_join(thread, NULL);
        } else if (choice > 8 || fchdir(open(top, O_PATH)) < 0) {
            step(NULL);
        }
    }
}

int main(int count, char **arguments)
{
    if (count != 3 || !getcwd(top, sizeof(top)))
        return 2;
    srand(strtol(arguments[1], NULL, 10));
    wander(strtol(arguments[2], NULL, 10));
    return 0;
}
