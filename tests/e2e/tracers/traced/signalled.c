/* signalled WAY: makes calls while signals arrive. Exits with 0 if all went as without a tracer. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

enum {
    ENOUGH_SIGNALS = 300,
    MILLISECOND = 1000,
};

static _Atomic int caught;
static _Atomic int last_code;

static void fail(const char *what)
{
    fprintf(stderr, "%s: %s\n", what, strerror(errno));
    _exit(1);
}

static void count(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)context;
    last_code = info->si_code;
    caught++;
}

static void catch_without_restart(int signal)
{
    struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(signal, &action, NULL) == 0);
}

static void start_alarms(long first, long interval)
{
    catch_without_restart(SIGALRM);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, first}}, NULL) == 0);
}

static void expect_success(pid_t child)
{
    int status;
    CHECK(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0);
}

static void *use_files(void *unused)
{
    struct stat status;
    while (caught < ENOUGH_SIGNALS) {
        CHECK(stat("/etc/passwd", &status) == 0);
        CHECK(close(open("/dev/null", O_WRONLY)) == 0);
        CHECK(mkdir(".", 0755) < 0 && errno == EEXIST);
    }
    return unused;
}

static void files(void)
{
    start_alarms(500, 500);
    use_files(NULL);
}

/* The threads are older than the handler, and only they take the signal. */
static void threads(void)
{
    pthread_t others[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&others[i], NULL, use_files, NULL);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    start_alarms(500, 500);
    for (int i = 0; i < 3; i++)
        pthread_join(others[i], NULL);
}

/* The child installs no handler of its own. */
static void inherited(void)
{
    catch_without_restart(SIGALRM);
    pid_t child = fork();
    if (child == 0) {
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
        use_files(NULL);
        _exit(0);
    }
    expect_success(child);
}

static void spawns(void)
{
    start_alarms(500, 500);
    for (int i = 0; i < 30; i++) {
        pid_t child;
        CHECK(posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0);
        expect_success(child);
    }
}

/* These calls could block, but never have to. */
static void sockets(void)
{
    int ends[2];
    char byte = 0;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1};
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    start_alarms(500, 500);
    while (caught < ENOUGH_SIGNALS) {
        CHECK(sendmsg(ends[0], &message, 0) == 1);
        CHECK(recv(ends[1], &byte, 1, MSG_DONTWAIT) == 1);
        CHECK(recv(ends[1], &byte, 1, MSG_DONTWAIT) < 0);
    }
}

static void blocked_open(void)
{
    CHECK(mkfifo("fifo", 0600) == 0);
    start_alarms(20 * MILLISECOND, 200 * MILLISECOND);
    CHECK(open("fifo", O_RDONLY) < 0 && errno == EINTR);
    CHECK(caught > 0 && last_code == SI_KERNEL);
}

static void blocked_connect(void)
{
    struct sockaddr_un address = {AF_UNIX, "socket"};
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(listener, (void *)&address, sizeof(address)) == 0 && listen(listener, 0) == 0);
    CHECK(connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof(address)) == 0);
    start_alarms(20 * MILLISECOND, 200 * MILLISECOND);
    CHECK(connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof(address)) < 0);
    CHECK(errno == EINTR && last_code == SI_KERNEL);
}

static void blocked_read(void)
{
    int ends[2];
    char byte;
    CHECK(pipe(ends) == 0);
    start_alarms(20 * MILLISECOND, 200 * MILLISECOND);
    CHECK(read(ends[0], &byte, 1) < 0 && errno == EINTR);
}

/* SIGCHLD is ignored, so the children's ends must disturb nothing. */
static void start_short_lived_children(void)
{
    catch_without_restart(SIGINT);
    for (int i = 1; i <= 3; i++) {
        if (fork() == 0) {
            usleep(20 * MILLISECOND * i);
            _exit(0);
        }
    }
}

static void ignored_in_wait(void)
{
    start_short_lived_children();
    CHECK(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 200) == 0);
}

static void ignored_in_write(void)
{
    static unsigned numbers[1 << 18];
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t reader = fork();
    if (reader == 0) {
        usleep(200 * MILLISECOND);
        close(ends[1]);
        FILE *stream = fdopen(ends[0], "r");
        CHECK(fread(numbers, sizeof(numbers), 1, stream) == 1 && getc(stream) == EOF);
        for (unsigned i = 0; i < 1 << 18; i++)
            CHECK(numbers[i] == i);
        _exit(0);
    }
    for (unsigned i = 0; i < 1 << 18; i++)
        numbers[i] = i;
    start_short_lived_children();
    CHECK(write(ends[1], numbers, sizeof(numbers)) == sizeof(numbers));
    close(ends[1]);
    expect_success(reader);
}

static pid_t start_sleeper(void)
{
    catch_without_restart(SIGINT);
    pid_t child = fork();
    if (child != 0)
        return child;
    for (;;)
        pause();
}

static void stops(void)
{
    int status;
    pid_t child = start_sleeper();
    for (int i = 0; i < 20; i++) {
        kill(child, SIGSTOP);
        CHECK(waitpid(child, &status, WUNTRACED) == child && WSTOPSIG(status) == SIGSTOP);
        kill(child, SIGCONT);
        CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    }
    kill(child, SIGTERM);
    CHECK(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGTERM);
}

static void attaches(void)
{
    int status;
    for (int stopped = 0; stopped < 2; stopped++) {
        pid_t child = start_sleeper();
        if (stopped)
            CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
        CHECK(ptrace(PTRACE_ATTACH, child, NULL, NULL) == 0);
        CHECK(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
        kill(child, SIGKILL);
    }
}

/* Each new handler makes the tracer want the child back, while its parent is still attaching. */
static void attaches_to_busy(void)
{
    for (int round = 0; round < 100; round++) {
        int ready[2];
        CHECK(pipe(ready) == 0);
        pid_t child = fork();
        if (child == 0) {
            catch_without_restart(SIGUSR1);
            close(ready[1]);
            for (;;)
                catch_without_restart(SIGUSR1);
        }
        close(ready[1]);
        CHECK(read(ready[0], &(char){0}, 1) == 0 && close(ready[0]) == 0);
        CHECK(ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0);
        CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
    }
}

/* The child installs its handler once the debugger has let go of it, and is only waiting. */
static void after_debugger(void)
{
    int detached[2];
    CHECK(pipe(detached) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(read(detached[0], &(char){0}, 1) == 1);
        files();
        _exit(0);
    }
    CHECK(ptrace(PTRACE_ATTACH, child, NULL, NULL) == 0 && waitpid(child, NULL, 0) == child);
    CHECK(ptrace(PTRACE_DETACH, child, NULL, NULL) == 0 && write(detached[1], "", 1) == 1);
    expect_success(child);
}

static void *become_true(void *unused)
{
    execlp("true", "true", NULL);
    return unused;
}

static void thread_execs(void)
{
    catch_without_restart(SIGINT);
    pthread_create(&(pthread_t){0}, NULL, become_true, NULL);
    while (access("/etc/passwd", F_OK) == 0) {
    }
    exit(1);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {
        {"files", files},
        {"threads", threads},
        {"inherited", inherited},
        {"spawns", spawns},
        {"sockets", sockets},
        {"blocked-open", blocked_open},
        {"blocked-connect", blocked_connect},
        {"blocked-read", blocked_read},
        {"ignored-in-wait", ignored_in_wait},
        {"ignored-in-write", ignored_in_write},
        {"stops", stops},
        {"attaches", attaches},
        {"attaches-to-busy", attaches_to_busy},
        {"after-debugger", after_debugger},
        {"thread-execs", thread_execs},
    };
    for (size_t i = 0; count > 1 && i < sizeof(ways) / sizeof(*ways); i++) {
        if (strcmp(arguments[1], ways[i].name) == 0) {
            ways[i].run();
            return 0;
        }
    }
    return 2;
}
