#include "bpf/service/account.h"

#include <string.h>
#include <sys/epoll.h>

#include "base/file.h"

enum {
    MOST_CENSUS_BYTES = 16 << 20
};

/* An epoll set does not keep its files alive, and lists those that somebody else does. */
int account_add_ring(Account *account, int ring, Error *error)
{
    if (epoll_ctl(account->census, EPOLL_CTL_ADD, ring, &(struct epoll_event){0}) < 0)
        return error_errno(error, "cannot account for a ring");
    account->rings++;
    return 0;
}

void account_remove_ring(Account *account, int ring)
{
    if (epoll_ctl(account->census, EPOLL_CTL_DEL, ring, NULL) == 0)
        account->rings--;
}

static int recount(const Arena *model, Account *account, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(model);
    Text census;
    const char *path = arena_printf(&scratch, "/proc/self/fdinfo/%d", account->census);
    if (file_read(&scratch, path, MOST_CENSUS_BYTES, &census, error) < 0)
        return -1;
    account->rings = 0;
    for (const char *line = census.bytes; (line = strstr(line, "\ntfd:")); line++)
        account->rings++;
    return 0;
}

Account *account_admit(Arena *arena, Accounts *accounts, uid_t user, size_t limit, Error *error)
{
    TableEntry *entry = table_insert_bytes(arena, &accounts->table, &user, sizeof(user), NULL);
    if (!entry->value) {
        int census = epoll_create1(EPOLL_CLOEXEC);
        if (census < 0) {
            error_describe_errno(error, "cannot open an account");
            return NULL;
        }
        entry->value = ARENA_NEW(arena, Account);
        ((Account *)entry->value)->census = census;
    }
    Account *account = entry->value;
    if (account->rings >= limit && recount(arena, account, error) < 0)
        return NULL;
    if (account->connections >= limit || account->rings >= limit) {
        error_describe(error, EDQUOT, "user %u is at the limit of %zu sandboxes (--user-limit)",
                       user, limit);
        return NULL;
    }
    account->connections++;
    return account;
}

void accounts_close(Accounts *accounts)
{
    for (size_t i = 0; i < accounts->table.count; i++) {
        Account *account = accounts->table.entries[i].value;
        if (account)
            fd_close(&account->census);
    }
}
