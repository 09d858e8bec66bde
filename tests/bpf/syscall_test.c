#include <seccomp.h>

#include "base/scope.h"
#include "tests/support/fixture.h"

enum {
    NONE = -1,
    FIRST_COMMON_NUMBER = 424, /* from here on, all architectures agree */
};

static const struct {
    const char *name;
    int x86_64, arm64;
} rows[] = {
#define CALL(name, x86_64, arm64, ...) {#name, x86_64, arm64},
#define LEGACY(name, x86_64, ...) {#name, x86_64, NONE},
#define URING(...)
#include "bpf/syscall_table.h"
};

static int number_in_libseccomp(uint32_t architecture, const char *name)
{
    int number = seccomp_syscall_resolve_name_arch(architecture, name);
    return number < 0 ? NONE : number;
}

Test(syscall, both_columns_agree_with_libseccomp)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *name = rows[i].name;
        if (rows[i].x86_64 >= FIRST_COMMON_NUMBER)
            cr_expect_eq(rows[i].arm64, rows[i].x86_64, "%s", name);
        if (rows[i].x86_64 >= FIRST_COMMON_NUMBER &&
            number_in_libseccomp(SCMP_ARCH_X86_64, name) == NONE)
            continue; /* newer than this libseccomp */
        cr_expect_eq(rows[i].x86_64, number_in_libseccomp(SCMP_ARCH_X86_64, name), "%s", name);
        cr_expect_eq(rows[i].arm64, number_in_libseccomp(SCMP_ARCH_AARCH64, name), "%s", name);
    }
}
