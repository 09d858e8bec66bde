/* For LD_PRELOAD: the kernel seems to have no tracepoints for io_uring. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/bpf.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...)
{
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);

    if (number == SYS_bpf && (int)arguments[0] == BPF_RAW_TRACEPOINT_OPEN) {
        const char *name = (const char *)((union bpf_attr *)arguments[1])->raw_tracepoint.name;
        if (name && strstr(name, "io_uring")) {
            errno = ENOENT;
            return -1;
        }
    }
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                arguments[5]);
}
