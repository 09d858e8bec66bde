/* A seccomp filter for the system calls that lead out of a sandbox in spite of its namespaces. */
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "spawn/launch.h"

/*
 * Nobody may type into a terminal, since its shell would obey. An experiment may neither open a
 * socket to a hypervisor nor add keys to the caller's keyrings.
 */
static int add_rules(scmp_filter_ctx filter, bool sees_terminal, bool isolated)
{
    static const unsigned requests[] = {TIOCSTI, TIOCLINUX};
    /* A 32-bit program would otherwise be killed, or slip past. */
#if defined(__x86_64__)
    static const uint32_t others[] = {SCMP_ARCH_X86, SCMP_ARCH_X32};
#else
    static const uint32_t others[] = {SCMP_ARCH_ARM};
#endif
    int result = 0;
    /* This comes before i386 is added, where socketcall hides the family from a filter. */
    if (isolated)
        result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket), 1,
                                  SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, AF_VSOCK));
    for (size_t i = 0; result == 0 && i < COUNT_OF(others); i++)
        result = seccomp_arch_add(filter, others[i]);
    if (result == 0 && isolated)
        result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(add_key), 0);
    /* The kernel ignores the upper half of the request, so the filter must too. */
    for (size_t i = 0; result == 0 && sees_terminal && i < COUNT_OF(requests); i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ioctl), 1,
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, requests[i]));
    return result;
}

int forbid_calls(const Launch *launch, Error *error)
{
    bool sees_terminal = launch->session != SESSION_OWN || isatty(0) || isatty(1) || isatty(2);
    if (!sees_terminal && !launch->options.isolated)
        return 0;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = filter ? add_rules(filter, sees_terminal, launch->options.isolated) : -ENOMEM;
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result < 0 ? error_errno(error, "load the sandbox's seccomp filter") : 0;
}
