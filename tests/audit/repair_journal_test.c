#include "audit/build/repair_journal.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "proto/codec/message.h"
#include "tests/support/fixture.h"

TestSuite(repair_journal, .init = fixture_start, .fini = fixture_end);

#define CHECKED "rule(name = 'a')\n"
#define ON_TRIAL "rule(name = 'a', deps = [':b'])\n"

static int begin_trial(void)
{
    BuildFileChange *change = message_new(arena, &build_file_change__descriptor);
    change->path = path_join(arena, scratch, "ws/BUILD");
    change->checked = (ProtobufCBinaryData){strlen(CHECKED), (uint8_t *)CHECKED};
    change->on_trial = (ProtobufCBinaryData){strlen(ON_TRIAL), (uint8_t *)ON_TRIAL};
    RepairJournal journal = REPAIR_JOURNAL__INIT;
    journal.changes = &change;
    journal.n_changes = 1;
    return journal_begin(arena, scratch, &journal, error);
}

Test(repair_journal, only_what_is_committed_stays)
{
    fixture_write("ws/BUILD", CHECKED);
    assert_ok(begin_trial());
    cr_assert_str_eq(fixture_read("ws/BUILD"), ON_TRIAL);
    cr_assert_eq(journal_revert(arena, scratch, error), 1);
    cr_assert_str_eq(fixture_read("ws/BUILD"), CHECKED);

    assert_ok(begin_trial());
    assert_ok(journal_commit(arena, scratch, error));
    cr_assert_eq(journal_revert(arena, scratch, error), 0);
    cr_assert_str_eq(fixture_read("ws/BUILD"), ON_TRIAL);
}

Test(repair_journal, a_file_that_somebody_else_changed_is_not_overwritten)
{
    fixture_write("ws/BUILD", CHECKED);
    assert_ok(begin_trial());
    fixture_write("ws/BUILD", "theirs\n");
    assert_fails(journal_revert(arena, scratch, error), "ws/BUILD was changed");
    assert_fails(begin_trial(), "ws/BUILD was changed");
    cr_assert_str_eq(fixture_read("ws/BUILD"), "theirs\n");
}

Test(repair_journal, a_file_whose_end_somebody_deleted_is_not_overwritten)
{
    fixture_write("ws/BUILD", CHECKED);
    assert_ok(begin_trial());
    fixture_write("ws/BUILD", "rule(name");
    assert_fails(journal_revert(arena, scratch, error), "ws/BUILD was changed");
    cr_assert_str_eq(fixture_read("ws/BUILD"), "rule(name");
}

Test(repair_journal, a_file_that_a_power_cut_emptied_is_restored)
{
    fixture_write("ws/BUILD", CHECKED);
    assert_ok(begin_trial());
    fixture_write("ws/BUILD", "");
    assert_ok(journal_revert(arena, scratch, error));
    cr_assert_str_eq(fixture_read("ws/BUILD"), CHECKED);
}

static void fill_the_disk(void)
{
    SCOPED_FD int fd = open("ws/filler", O_WRONLY | O_CREAT | O_APPEND, 0666);
    static const char block[4096];
    while (fd_write_all(fd, block, sizeof(block)) == 0) {
    }
}

static bool map_self(const char *file, unsigned id)
{
    SCOPED_FD int fd = open(file, O_WRONLY);
    const char *line = arena_printf(arena, "%u %u 1", id, id);
    return fd_write_all(fd, line, strlen(line)) == 0;
}

static bool mount_small_disk(void)
{
    unsigned user = getuid();
    unsigned group = getgid();
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
        return false;
    SCOPED_FD int fd = open("/proc/self/setgroups", O_WRONLY);
    return fd_write_all(fd, "deny", strlen("deny")) == 0 && map_self("/proc/self/uid_map", user) &&
           map_self("/proc/self/gid_map", group) &&
           mount("tmpfs", "ws", "tmpfs", 0, "size=64k") == 0;
}

enum {
    RESTORED,
    NOT_RESTORED,
    NO_NAMESPACE
};

static bool is_checked(void)
{
    Text text;
    return file_read(arena, "ws/BUILD", 4096, &text, error) == 0 &&
           string_equal(text.bytes, CHECKED);
}

static int try_on_full_disk(void)
{
    if (!mount_small_disk())
        return NO_NAMESPACE;
    if (file_write_atomically(arena, "ws/BUILD", CHECKED, strlen(CHECKED), error) < 0 ||
        begin_trial() < 0)
        return NOT_RESTORED;
    fill_the_disk();
    if (journal_revert(arena, scratch, error) != 1 || !is_checked())
        return NOT_RESTORED;
    bool refused = begin_trial() < 0 && error->code == ENOSPC;
    return refused && is_checked() ? RESTORED : NOT_RESTORED;
}

Test(repair_journal, a_full_disk_neither_takes_an_edit_nor_keeps_one)
{
    cr_assert_eq(mkdir("ws", 0777), 0);
    pid_t pid = fork(); /* a user namespace needs a process with one thread */
    if (pid == 0)
        _exit(try_on_full_disk());
    int status;
    cr_assert_eq(waitpid(pid, &status, 0), pid);
    cr_assert(WIFEXITED(status));
    if (WEXITSTATUS(status) == NO_NAMESPACE)
        cr_skip_test("this host gives no user namespace, in which to mount a small disk");
    cr_assert_eq(WEXITSTATUS(status), RESTORED);
}
