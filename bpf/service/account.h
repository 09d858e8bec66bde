/*
 * What each user of the tracer service holds. A ring takes kernel memory for as long as anybody
 * has it open or mapped, so it counts until then, and not just until its connection ends.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/table.h"

typedef struct {
    size_t connections;
    size_t rings; /* at most; it is recounted when it matters */
    int census;
} Account;

/* By uid. A zeroed one is empty. */
typedef struct {
    Table table;
} Accounts;

/* Counts a new connection, unless the user has `limit` sandboxes already. NULL on failure. */
Account *account_admit(Arena *arena, Accounts *accounts, uid_t user, size_t limit, Error *error);

int account_add_ring(Account *account, int ring, Error *error);

/* For a ring that the user has given back. */
void account_remove_ring(Account *account, int ring);

void accounts_close(Accounts *accounts);
